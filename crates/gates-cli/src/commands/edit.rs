//! `gates attest` and `gates abandon`.

use clap::Args;
use gates_core::{EditError, Editor, GateStatus};
use gates_project::{Project, Query, Selection};
use gates_report::Commands;
use serde_json::json;

use crate::context::Context;
use crate::exit::{Exit, Fault, Outcome};

#[derive(Debug, Args)]
pub(crate) struct Attest {
    /// The gate: an id, `stem:id` or `path:id`
    id: String,
    /// What was seen, and where
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    evidence: String,
}

impl Attest {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        edit_gate(context, &self.id, |edit, id| edit.attest(id, &self.evidence))
    }
}

#[derive(Debug, Args)]
pub(crate) struct Abandon {
    /// The gate: an id, `stem:id` or `path:id`
    id: String,
    /// Why it cannot be met
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: String,
}

impl Abandon {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        edit_gate(context, &self.id, |edit, id| edit.abandon(id, &self.reason))
    }
}

/// The ledger's path and the id of the one gate that `selection` holds.
pub(super) fn only_gate(selection: &Selection, target: &str) -> Result<(String, String), Fault> {
    let mut gates = selection.gates();
    match (gates.next(), gates.next()) {
        (Some((file, gate)), None) => Ok((file.path.clone(), gate.id.clone())),
        _ => Err(Fault::new(format!(
            "`{target}` is a whole ledger; name one gate, as `{target}:ID`"
        ))),
    }
}

fn edit_gate(
    context: &Context,
    target: &str,
    change: impl Fn(&mut Editor<'_>, &str) -> Result<(), EditError>,
) -> Outcome {
    let (project, query) = context.open_to_edit(&[target.to_owned()])?;
    let selection = project.select(&query)?;
    if !selection.errors().is_empty() {
        return Ok(context.console.faults(Some(&project), selection.errors()));
    }
    let (path, id) = only_gate(&selection, target)?;
    let gates = apply(&project, &path, |edit| change(edit, &id))?;
    let edited: Vec<GateStatus> = gates.into_iter().filter(|gate| gate.id == id).collect();
    let text = context.console.text(Commands::default());
    context.console.report(&json!({"ok": true, "gates": edited}), || {
        edited.iter().map(|gate| text.gate(gate)).collect()
    });
    Ok(Exit::Done)
}

/// Edits the ledger at `path`, notes how it looks now, and says where its gates stand.
pub(super) fn apply(
    project: &Project,
    path: &str,
    change: impl Fn(&mut Editor<'_>) -> Result<(), EditError>,
) -> Result<Vec<GateStatus>, Fault> {
    project.update(path, |ledger| {
        let mut edit = ledger.edit();
        change(&mut edit)?;
        edit.finish()
    })?;
    let selection = project.select(&Query::new([path]))?;
    let mut tracker = gates_project::Tracker::new(project);
    let loaded = selection.assess_loaded(&tracker.facts(&selection));
    tracker.remember(&selection, &loaded);
    Ok(selection.narrow(loaded).gates)
}
