//! `gates completions`.

use clap::Args;
use clap_complete::Shell;
use serde_json::json;

use crate::context::Context;
use crate::exit::{CommandResult, Exit};

#[derive(Debug, Args)]
pub(crate) struct Completions {
    shell: Shell,
}

impl Completions {
    pub(crate) fn run(self, context: &Context) -> CommandResult {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::command(), "gates", &mut script);
        let script = String::from_utf8_lossy(&script);
        context.console.report(&json!({"script": script}), || script.to_string());
        Ok(Exit::Done)
    }
}
