//! `gates diff`.

use clap::Args;
use gates_project::{BaselineSource, Tracker};
use serde_json::json;

use crate::args::{RunFlags, Targets};
use crate::context::Context;
use crate::exit::{CommandResult, Exit};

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
    pub(crate) fn run(self, context: &Context) -> CommandResult {
        let (project, query) = context.open(&self.targets.names)?;
        let source = BaselineSource::for_review(&project, Some(&self.base))?;
        let mut tracker = Tracker::with_source(&project, source);
        let (selection, console) = (tracker.select(&query)?, &context.console);
        let errors = selection.errors();
        if !errors.is_empty() {
            return Ok(console.faults(Some(&project), errors));
        }
        let compared = tracker.compare_once(&selection)?;
        let (base, mut changes) =
            (compared.base().unwrap_or_default(), compared.changes().to_vec());
        changes.iter_mut().for_each(|change| change.accepted &= !self.no_amend);
        let refused = changes.iter().filter(|change| !change.accepted);
        let gates = Vec::from_iter(refused.map(|it| it.status(it.kind.reason(), &it.detail)));
        let ok = gates.is_empty();
        let mut text = console.text(context.commands(&project, &query, &RunFlags::default()));
        text.commands.no_amend = self.no_amend;
        let object =
            json!({"ok": ok, "base": base, "changes": changes, "gates": gates, "diagnostics": []});
        console.report(&object, || text.diff(base, &changes));
        Ok(Exit::unless(!ok))
    }
}
