//! Which ledgers are history: over, and just as the base branch has them.
//!
//! A scope is history only as a whole, with its plan and its waves.

use std::collections::BTreeSet;

use crate::places::{self, unit_of};
use crate::records::BranchMemory;
use crate::tree::{LedgerUnits, WorkTree};
use crate::{BaselineSource, Error, Records};

/// A project's ledgers, parted into those that count and those that do not.
#[derive(Debug)]
pub(crate) struct Split {
    /// The paths of those that count.
    pub present: Vec<String>,
    /// The units that do not.
    pub history: BTreeSet<String>,
}

/// Parts the ledgers at a reviewer's commit, or else at the merge base with the base branch.
pub(crate) fn split_off_history(
    tree: &WorkTree<'_>,
    records: &Records,
    source: &BaselineSource,
) -> Result<Split, Error> {
    let base = match source {
        BaselineSource::Commit { commit, .. } => Some(commit),
        _ => tree.repository.head()?.merge_base.as_ref(),
    };
    let units = base.map(|commit| tree.units_at(commit)).transpose()?.unwrap_or_default();
    let over = units.iter().filter(|(_, unit)| unit.was_over && unit.is_unchanged);
    let mut history: BTreeSet<String> = over.map(|(path, _)| path.clone()).collect();
    let paths = tree.project.ledger_paths(None)?.into_iter();
    let (mut over, mut present): (Vec<_>, Vec<_>) =
        paths.partition(|it| history.contains(unit_of(it)));
    if source.uses_records() {
        let current = current_units(tree, records, &present, &units)?;
        present.extend(over.extract_if(.., |path| current.contains(unit_of(path))));
        history.retain(|unit| !current.contains(unit));
    }
    Ok(Split { present, history })
}

/// The units of the task that was last checked here, unless another has just begun.
fn current_units(
    tree: &WorkTree<'_>,
    records: &Records,
    present: &[String],
    merged: &LedgerUnits,
) -> Result<BTreeSet<String>, Error> {
    let memory = BranchMemory::open(&tree.repository, records)?;
    let seen = |path: &str| memory.seen(records, path, None).filter(|seen| !seen.is_blank());
    let another_begins = present.iter().any(|path| {
        !merged.contains_key(unit_of(path))
            && seen(path).is_none()
            && tree.project.read(path).is_ok_and(|file| !file.ledger.gates().is_empty())
    });
    let paths = memory.paths(records).into_iter();
    let current = paths.filter(|path| !places::is_plan_file(path)).filter(|path| {
        seen(path).is_some_and(|seen| seen.is_current && !(another_begins && seen.may_end()))
    });
    Ok(current.map(|path| unit_of(&path).to_owned()).collect())
}
