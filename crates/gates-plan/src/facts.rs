//! What waves and plans add to a verdict.

use gates_core::text::list;
use gates_core::{Facts, GateStatus, Kind, Reason};
use gates_project::{Project, Scope, Selection, Tracker};

use crate::dispatch::{self, Waves};
use crate::names::{self, Ledgers};
use crate::plan::{self, Disposition, Plan};
use crate::{Error, WaveState};

/// Everything beside their text that bears on the ledgers of `selection`. Every verdict starts here.
pub fn observe(tracker: &mut Tracker<'_>, selection: &Selection) -> Facts {
    let mut facts = tracker.facts(selection);
    add_facts(tracker.project(), selection, &mut facts);
    facts
}

/// Adds to `facts` what keeps each scope that `selection` covers as a whole from being finished:
/// waves that are not complete, outcomes that no gate observes or that were given up, and planned
/// leaves with no ledger. A wave file or plan that cannot be read is an error.
///
/// A selection made by naming ledgers gains nothing, so a leaf can be met while its wave is open.
pub fn add_facts(project: &Project, selection: &Selection, facts: &mut Facts) {
    if !selection.is_whole() {
        return;
    }
    let scopes = project.scopes().unwrap_or_else(|error| {
        facts.diagnostics.push(error.into());
        Vec::new()
    });
    for scope in scopes.iter().filter(|scope| selection.covers(&dispatch::path(scope))) {
        for found in [waves(project, scope), outcomes(project, scope, selection)] {
            match found {
                Ok(statuses) => facts.others.extend(statuses),
                Err(error) => facts.diagnostics.push(error.into()),
            }
        }
    }
}

fn waves(project: &Project, scope: &Scope) -> Result<Vec<GateStatus>, Error> {
    let statuses = Waves::read(project, scope)?.waves.into_iter().filter_map(|(id, wave)| {
        let (reason, detail) = match wave.state() {
            WaveState::Complete => return None,
            WaveState::Abandoned => (Reason::Abandoned, wave.reason()?.to_owned()),
            WaveState::Open => (Reason::Unchecked, format!("open, {}", wave.progress())),
            WaveState::Sealed => (Reason::Unchecked, format!("sealed, {}", wave.progress())),
        };
        let status = GateStatus::new(Kind::Wave, dispatch::path(scope), id, reason);
        Some(status.described(format!("the wave of {}", list(wave.leaves(), 5)), detail))
    });
    Ok(statuses.collect())
}

fn outcomes(
    project: &Project,
    scope: &Scope,
    selection: &Selection,
) -> Result<Vec<GateStatus>, Error> {
    let Some(plan) = Plan::read(project, scope)? else { return Ok(Vec::new()) };
    let ledgers = Ledgers::of(scope, selection.files());
    let statuses = plan.outcomes.iter().filter_map(|outcome| {
        let (reason, detail) = match outcome.disposition() {
            Disposition::Removed => return None,
            Disposition::GivenUp => (Reason::Abandoned, outcome.disposition.clone()),
            Disposition::Active => (Reason::Unchecked, outcome.gap(&ledgers)?),
        };
        let mut status = GateStatus::new(Kind::Outcome, plan::path(scope), &outcome.id, reason);
        status.line = outcome.line;
        Some(status.described(&outcome.text, detail))
    });
    let unwritten = plan.rows.iter().filter(|row| ledgers.leaf(&row.id).is_none()).map(|row| {
        let id = names::leaf_stem(&row.id);
        let mut status = GateStatus::new(Kind::Outcome, plan::path(scope), id, Reason::Unchecked);
        status.line = row.line;
        status.described("a planned leaf", "it has no ledger")
    });
    Ok(statuses.chain(unwritten).collect())
}
