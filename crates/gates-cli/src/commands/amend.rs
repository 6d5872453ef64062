//! `gates amend`.

use clap::Args;
use gates_core::text::one_line;
use gates_report::Commands;
use serde_json::json;

use super::edit;
use crate::context::Context;
use crate::exit::{Exit, Outcome};

#[derive(Debug, Args)]
pub(crate) struct Amend {
    /// A gate's id or a protected path, after `stem:` or `path:` if there are several ledgers
    #[arg(value_name = "ID-or-PATH")]
    subject: String,
    /// Why it had to change
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: String,
    /// The live gate that takes its place, so that this is no handoff
    #[arg(long, value_name = "ID")]
    replaced_by: Option<String>,
}

impl Amend {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let (project, query) = context.open_to_edit(&[])?;
        let errors = project.select(&query)?.errors();
        if !errors.is_empty() {
            return Ok(context.console.faults(Some(&project), errors));
        }
        let replacement = self.replaced_by.as_deref();
        let (ledger, subject) = project.place_amendment(&query, &self.subject, replacement)?;
        let gates = edit::apply(context, &project, &ledger, &subject, |edit| {
            edit.amend(&subject, replacement, &self.reason)
        })?;
        let text = context.console.text(Commands::default());
        context.console.report(
            &json!({"ok": true, "ledger": ledger, "subject": subject, "gates": gates}),
            || {
                let lines: String = gates.iter().map(|gate| text.gate(gate)).collect();
                format!("AMENDED {}\n{lines}", one_line(&format!("{subject} in {ledger}")))
            },
        );
        Ok(Exit::Done)
    }
}
