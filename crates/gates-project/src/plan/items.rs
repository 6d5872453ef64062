//! What waves and plans add to a verdict.

use gates_core::internal::{Cover, Coverage, Facts};
use gates_core::text::list;
use gates_core::{Criterion, GateStatus, Kind, Reason};

use super::names::{self, Ledgers};
use super::{Disposition, Plan, WaveState, Waves};
use crate::{Error, LedgerFile, Project, Scope, Selection};

/// Adds to `facts` what keeps each scope that `selection` covers as a whole from being finished:
/// waves that are not complete, outcomes that no gate observes or that were given up, and planned
/// leaves with no ledger. A wave file or plan that cannot be read is an error.
///
/// A selection made by naming ledgers gains nothing, so a leaf can be met while its wave is open.
pub(crate) fn add_facts(project: &Project, selection: &Selection, facts: &mut Facts) {
    if !selection.is_whole() {
        return;
    }
    let scopes = project.scopes().unwrap_or_else(|error| {
        facts.diagnostics.push(error.into());
        Vec::new()
    });
    for scope in scopes.iter().filter(|scope| selection.covers(&Waves::path(scope))) {
        for found in [waves(project, scope), outcomes(project, scope, selection)] {
            match found {
                Ok(statuses) => facts.others.extend(statuses),
                Err(error) => facts.diagnostics.push(error.into()),
            }
        }
    }
}

/// The outcomes or the waves in a `text` of the plan's file at `path`, with the gates that
/// they name among `ledgers`. `None` if the text cannot be read.
pub(crate) fn read_items(path: &str, text: &str, ledgers: &[LedgerFile]) -> Option<Vec<Coverage>> {
    let scope = Scope::holding(path)?;
    match path == Waves::path(&scope) {
        true => Some(wave_items(&scope, &Waves::parse(text).ok()?)),
        false => {
            let plan = Some(Plan::parse(text)).filter(|plan| plan.unclosed.is_none())?;
            Some(outcome_items(&scope, &plan, &Ledgers::of(&scope, ledgers)))
        }
    }
}

fn wave_items(scope: &Scope, waves: &Waves) -> Vec<Coverage> {
    let items = waves.waves.iter().map(|(id, wave)| {
        let cover = match wave.state() {
            WaveState::Complete => Cover::Done,
            WaveState::Abandoned => Cover::GivenUp(wave.reason().unwrap_or_default().to_owned()),
            WaveState::Open => Cover::Open(format!("open, {}", wave.progress())),
            WaveState::Sealed => Cover::Open(format!("sealed, {}", wave.progress())),
        };
        let wave = Criterion::new(id, &format!("the wave of {}", list(wave.leaves(), 5)), 1);
        Coverage::planned(Kind::Wave, &Waves::path(scope), wave, cover)
    });
    items.collect()
}

fn outcome_items(scope: &Scope, plan: &Plan, ledgers: &Ledgers<'_>) -> Vec<Coverage> {
    let items = plan.outcomes.iter().map(|outcome| {
        let cover = match outcome.disposition() {
            Disposition::Removed => Cover::Withdrawn(outcome.disposition.clone()),
            Disposition::GivenUp => Cover::GivenUp(outcome.disposition.clone()),
            Disposition::Active => outcome.gap(ledgers).map_or(Cover::Gates, Cover::Open),
        };
        let gates = match cover {
            Cover::Gates | Cover::Open(_) => outcome.gates(ledgers),
            _ => Vec::new(),
        };
        let criterion = Criterion::new(&outcome.id, &outcome.text, outcome.line);
        let mut item = Coverage::planned(Kind::Outcome, &Plan::path(scope), criterion, cover);
        item.gates = gates;
        item
    });
    items.collect()
}

fn waves(project: &Project, scope: &Scope) -> Result<Vec<GateStatus>, Error> {
    let items = wave_items(scope, &Waves::read(project, scope)?);
    Ok(items.iter().filter_map(Coverage::status).collect())
}

fn outcomes(
    project: &Project,
    scope: &Scope,
    selection: &Selection,
) -> Result<Vec<GateStatus>, Error> {
    let Some(plan) = Plan::read(project, scope)? else { return Ok(Vec::new()) };
    let ledgers = Ledgers::of(scope, selection.files());
    let items = outcome_items(scope, &plan, &ledgers);
    let statuses = items.iter().filter_map(Coverage::status);
    let unwritten = plan.rows_without_a_ledger(&ledgers).map(|row| {
        let id = names::leaf_stem(&row.id);
        let mut status = GateStatus::new(Kind::Outcome, Plan::path(scope), id, Reason::Unchecked);
        status.line = row.line;
        status.described("a planned leaf", "it has no ledger")
    });
    Ok(statuses.chain(unwritten).collect())
}
