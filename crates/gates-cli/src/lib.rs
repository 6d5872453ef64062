//! The code behind the `gates` command. Its flags, exit codes and JSON are the stable interface;
//! to embed gates, use `gates-core` or `gates-engine`.

mod args;
mod commands;
mod console;
mod context;
#[doc(hidden)]
pub mod environment;
mod exit;
mod help;
mod progress;
mod signals;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use gates_core::Diagnostic;

use crate::args::Cli;
use crate::console::Console;
use crate::context::Context;

/// The definition of the command line, for completions, man pages and tests.
#[doc(hidden)]
pub fn command() -> clap::Command {
    help::grouped(Cli::command())
}

/// Runs the command line `args`, whose first is the program's name.
#[doc(hidden)]
pub fn run(args: Vec<OsString>) -> ExitCode {
    environment::start_logging();
    let matches = command().try_get_matches_from(&args);
    let cli = match matches.and_then(|mut matches| Cli::from_arg_matches_mut(&mut matches)) {
        Ok(cli) => cli,
        Err(error) => return usage_error(&error, &args),
    };
    let context = Context::new(cli.common);
    let exit = cli.command.run(&context).unwrap_or_else(|fault| context.console.fault(fault));
    signals::exit_code().unwrap_or(context.console.close(exit).into())
}

fn usage_error(error: &clap::Error, args: &[OsString]) -> ExitCode {
    let wants_json = args.iter().take_while(|arg| *arg != "--").any(|arg| arg == "--json");
    let (console, text) = (Console::new(wants_json), error.render().to_string());
    if !error.use_stderr() {
        console::note(error.print());
        return console.close(exit::Exit::Done).into();
    }
    if wants_json {
        let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        return console.fault(Diagnostic::error(gates_core::text::one_line(cause)).into()).into();
    }
    console.err(&console::printable(&text));
    exit::Exit::Error.into()
}
