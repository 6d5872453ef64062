//! An agent loop that ends on a verdict, with its own executor, cancellation and events. Nothing
//! here reads or writes a home folder.

#![expect(clippy::print_stdout, reason = "an example")]

use std::error::Error;
use std::fs;

use gates_engine::{Approved, Cancel, Ending, Engine, Event, Project, Query, Run, Verdict};

fn work_until_done(project: &Project, cancel: Cancel) -> Result<Verdict, Box<dyn Error>> {
    let mut engine = Engine::new(project);
    engine.executor = &run_in_sandbox;
    engine.cancel = cancel;
    // The sandbox is what makes it safe to agree to every command.
    engine.options.approve = true;
    for _turn in 0..5 {
        let assessment = engine.check(&Query::default(), &mut |event: Event<'_>| {
            if let Event::Finished(gate) = event {
                println!("{}: {}", gate.name(), gate.reason);
            }
        })?;
        match assessment.verdict() {
            Verdict::AllMet | Verdict::Handoff => return Ok(assessment.verdict()),
            _ => ask_model(project, &gates_core::feedback(&assessment, 2000))?,
        }
    }
    Ok(Verdict::Unmet)
}

/// Stands for a container: it knows one command, which prints a file. A plain function does not
/// say which files it sees, so each `check` runs every gate; see `Executor::files`.
fn run_in_sandbox(approved: &Approved, cancel: &Cancel) -> Option<Run> {
    let file = approved.invocation().cwd.join(approved.command().trim_start_matches("cat "));
    (!cancel.is_cancelled()).then(|| match fs::read(file) {
        Ok(bytes) => Run::new(Ending::Exited(0), bytes, ""),
        Err(error) => Run::new(Ending::Exited(1), "", error.to_string()),
    })
}

/// Stands for a model that is told what is wrong, and mends it.
fn ask_model(project: &Project, feedback: &str) -> std::io::Result<()> {
    println!("to the model:\n{feedback}");
    fs::write(project.root().join("greeting.txt"), "hello\n")
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let ledger = "- [ ] G1: it greets\n  CHECK: cat greeting.txt\n  EXPECT: hello\n";
    fs::write(folder.path().join("GATES.md"), ledger)?;
    let verdict = work_until_done(&Project::open(folder.path())?, Cancel::default())?;
    println!("verdict: {verdict}");
    Ok(())
}
