//! `gates archive`.

use clap::Args;
use gates_core::text::one_line;
use gates_report::Commands;
use serde_json::json;

use crate::context::Context;
use crate::exit::{Exit, Outcome};

#[derive(Debug, Args)]
pub(crate) struct Archive {
    /// The ledger's path or stem [default: the only ledger, or GATES.md]
    ledger: Option<String>,
    /// Why it is unfinished. Its open gates are abandoned for this reason
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
}

impl Archive {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let (project, query) = context.open_to_edit(self.ledger.as_slice())?;
        let archived =
            project.archive(&project.ledger_to_archive(&query)?, self.reason.as_deref())?;
        let text = context.console.text(Commands::default());
        let object = json!({"ok": true, "from": archived.from, "to": archived.to, "gates": archived.handed_off});
        context.console.report(&object, || {
            let place = archived
                .to
                .as_ref()
                .map_or(", which was already deleted".to_owned(), |to| format!(" as {to}"));
            let mut handoff = gates_core::Assessment::default();
            handoff.gates.clone_from(&archived.handed_off);
            let handoff =
                if handoff.gates.is_empty() { String::new() } else { text.status(&handoff) };
            format!("ARCHIVED {}\n{handoff}", one_line(&format!("{}{place}", archived.from)))
        });
        Ok(Exit::Done)
    }
}
