//! `gates fmt`.

use clap::Args;
use gates_core::Ledger;
use gates_core::internal::Facts;
use gates_core::text::one_line;
use serde_json::json;

use crate::args::Targets;
use crate::context::Context;
use crate::exit::{CommandResult, Exit};

#[derive(Debug, Args)]
pub(crate) struct Fmt {
    #[command(flatten)]
    targets: Targets,
    /// Change nothing, and exit 1 if anything would change
    #[arg(long)]
    check: bool,
}

impl Fmt {
    pub(crate) fn run(self, context: &Context) -> CommandResult {
        let (project, query) = match self.check {
            true => context.open(&self.targets.names)?,
            false => context.open_to_edit(&self.targets.names)?,
        };
        let selection = project.select(&query)?;
        if selection.files().is_empty() || !selection.errors().is_empty() {
            return Ok(context
                .console
                .faults(Some(&project), selection.assess(&Facts::default()).diagnostics));
        }
        let mut changed = Vec::new();
        for file in selection.asked() {
            if file
                .ledger
                .canonical()
                .is_ok_and(|canonical| canonical.as_bytes() != file.ledger.as_bytes())
            {
                if !self.check {
                    project.update(&file.path, Ledger::canonical)?;
                }
                changed.push(&file.path);
            }
        }
        let ok = !self.check || changed.is_empty();
        let label = if self.check { "WOULD FORMAT" } else { "FORMATTED" };
        context.console.report(&json!({"ok": ok, "changed": changed}), || {
            changed.iter().map(|path| format!("{label} {}\n", one_line(path))).collect()
        });
        Ok(Exit::unless(!ok))
    }
}
