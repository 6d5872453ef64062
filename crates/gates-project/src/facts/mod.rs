//! Everything beside their text that bears on the ledgers, in the form that
//! [`gates_core::internal::assess`] takes.

mod citations;
mod evidence;
mod gates;
mod wordings;

use gates_core::Diagnostic;
use gates_core::internal::Facts;

pub(crate) use self::evidence::{cited_contents, cited_key, new_citations};
pub(crate) use self::gates::{LastRuns, RunFinder};
pub(crate) use self::wordings::Wordings;
use crate::baseline::CompareMode;
use crate::observe::{Compared, Context};
use crate::{Environment, Error};

/// Adds to `facts` what the comparison, the runs, the evidence and lint say. Gives what the criteria
/// of each gate say now.
pub(crate) fn add_all<'s>(
    cx: &Context<'s>,
    compared: &Compared,
    last_runs: LastRuns<'s>,
    environment: &Environment,
    facts: &mut Facts,
) -> Result<Wordings, Error> {
    let Compared { settings, baseline, comparison, .. } = compared;
    facts.strict = settings.strict;
    facts.may_be_empty = cx.selection.may_be_empty()
        || (!cx.source.uses_records()
            && cx.selection.is_everything()
            && settings.policy.standing.is_some());
    if let Some(error) = settings.lint_options(true).err().filter(|_| settings.strict) {
        facts.diagnostics.push(Diagnostic::error(format!("gates.toml: {error}")));
    }
    gates::add_all(cx, compared, last_runs, environment, facts)?;
    let criteria = [comparison.criteria.clone(), wordings::outcomes_beside(cx)].concat();
    wordings::mark_reworded(cx, &criteria, facts)?;

    facts.diagnostics.extend(compared.diagnostics.iter().chain(&comparison.diagnostics).cloned());
    facts.caveats.extend_from_slice(&comparison.caveats);
    facts.others.extend_from_slice(&comparison.demands);
    facts.criteria.clone_from(&comparison.criteria);
    facts.changes.clone_from(&comparison.changes);
    facts.notices.clone_from(&comparison.notices);
    facts.lists_changes = baseline.mode != CompareMode::Working;
    for file in cx.selection.files() {
        baseline.mark_new_gates(&file.path, &file.ledger, facts);
    }
    Ok(Wordings::of(&criteria))
}
