//! `gates diff`.

use clap::Args;
use gates_engine::Engine;
use serde_json::json;

use crate::args::{RunFlags, Targets};
use crate::context::Context;
use crate::exit::{Exit, Outcome};

#[derive(Debug, Args)]
pub(crate) struct Diff {
    #[command(flatten)]
    targets: Targets,
    /// Compare the work tree with its merge base with this reference
    #[arg(long, value_name = "REF")]
    base: String,
    /// Accept no AMEND line and no retired ledger
    #[arg(long)]
    no_amend: bool,
}

impl Diff {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let (project, query) = context.open(&self.targets.names)?;
        let (selection, console) =
            (project.select_for_review(&query, Some(&self.base))?, &context.console);
        let errors = selection.errors();
        if !errors.is_empty() {
            return Ok(console.faults(Some(&project), errors));
        }
        let diff = Engine::new(&project).diff(&selection, &self.base, self.no_amend)?;
        let ok = diff.changes.iter().all(|change| change.accepted);
        let mut text = console.text(context.commands(&project, &query, &RunFlags::default()));
        text.commands.no_amend = self.no_amend;
        let object = json!({"ok": ok, "base": diff.base, "changes": diff.changes, "gates": diff.statuses(), "diagnostics": []});
        console.report(&object, || text.diff(&diff.base, &diff.changes));
        Ok(Exit::unless(!ok))
    }
}
