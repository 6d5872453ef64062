//! `gates archive`.

use clap::Args;
use gates_core::Assessment;
use gates_plan::PlanScope;
use gates_project::Archived;
use gates_report::Commands;
use serde_json::json;

use super::scope_context::line;
use crate::context::Context;
use crate::exit::{CommandResult, Exit};

#[derive(Debug, Args)]
pub(crate) struct Archive {
    /// The ledger's path or stem [default: the only ledger, or GATES.md; with --scope, the whole plan]
    ledger: Option<String>,
    /// Why it is unfinished. Its open gates are abandoned for this reason
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
}

impl Archive {
    pub(crate) fn run(self, context: &Context) -> CommandResult {
        let (project, query) = context.open_to_edit(self.ledger.as_slice())?;
        let reason = self.reason.as_deref();
        let archived = match context.flags.scope.as_deref().filter(|_| self.ledger.is_none()) {
            Some(id) => PlanScope::open_or_new(&project, id)?.archive(reason)?,
            None => vec![project.archive(&project.ledger_to_archive(&query)?, reason)?],
        };
        let mut handoff = Assessment::default();
        handoff.gates = archived.iter().flat_map(|one| one.handed_off.clone()).collect();
        let places = |one: &Archived| json!({"from": one.from, "to": one.to});
        let object = json!({
            "ok": true,
            "from": archived.first().map(|first| &first.from),
            "to": archived.first().map(|first| &first.to),
            "gates": handoff.gates,
            "ledgers": Vec::from_iter(archived.iter().map(places)),
        });
        context.console.report(&object, || {
            let lines = archived.iter().map(|Archived { from, to, .. }| match to {
                Some(to) => line(&format!("ARCHIVED {from} as {to}")),
                None => line(&format!("ARCHIVED {from}, which was already deleted")),
            });
            let status = || context.console.text(Commands::default()).status(&handoff);
            lines.chain((!handoff.gates.is_empty()).then(status)).collect()
        });
        Ok(Exit::Done)
    }
}
