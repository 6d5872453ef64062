//! The other versions of a ledger that git holds, by which a missing gate may be innocent.

use gates_core::{Evidence, Ledger, Outcome};

use super::Context;
use super::tasks::{Starts, TaskStart};
use crate::Error;
use crate::baseline::{Baseline, CompareMode, LedgerEdit, OtherVersions};
use crate::compare::Comparison;
use crate::git::Version;
use crate::records::runs::runs_key;

/// Adds them to each task that has lost a gate with nothing to say why. A reviewer allows for none.
pub(super) fn add_where_unexplained(
    cx: &Context<'_>,
    comparison: &Comparison,
    starts: &Starts,
    baseline: &mut Baseline,
) -> Result<(), Error> {
    for path in comparison.unexplained.iter().filter(|_| baseline.mode == CompareMode::Working) {
        if let Some((task, start)) = baseline.tasks.get_mut(path).zip(starts.get(path)) {
            task.other_versions = Some(other_versions(cx, path, start)?);
        }
    }
    Ok(())
}

fn other_versions(cx: &Context<'_>, path: &str, start: &TaskStart) -> Result<OtherVersions, Error> {
    let mut found = OtherVersions::default();
    for id in cx.records.keys(&runs_key(path, "")) {
        if let Some(Outcome::Pass(pass)) = cx.records.runs(path, id).runs.pop().map(|it| it.outcome)
            && let Evidence::Automatic(line) = Evidence::read(&pass.evidence)
        {
            found.passed.insert(line.definition_sha256.to_owned());
        }
    }
    let Some(began) = start.diff.as_ref().map(|diff| diff.base.commit.as_str()) else {
        return Ok(found);
    };
    let repository = &cx.tree.repository;
    let read = |revisions: Vec<String>| {
        repository.ledgers(&Vec::from_iter(revisions.iter().map(|it| Version::new(it, path))))
    };
    let merged = repository.merged_since(began, &start.own_commits, &[path])?.into_iter();
    let others: Vec<String> = merged.filter(|it| !it.is_own).map(|it| it.commit.id).collect();
    let own = cx.committed_ledgers(began, |touched| touched == path)?.into_iter();
    let own = own.filter(|it| !others.contains(&it.commit));
    found.committed = own.flat_map(|it| it.ledgers.into_values().flatten()).collect();

    let edges = read(others.into_iter().flat_map(|id| [format!("{id}^"), id]).collect())?;
    let edges = Vec::from_iter(edges.into_iter().map(|it| it.unwrap_or_else(|| Ledger::parse(""))));
    let edits = edges.as_chunks().0.iter().cloned();
    found.arrivals = edits.map(|[before, after]| LedgerEdit { before, after }).collect();
    found
        .on_other_branches
        .extend(read(repository.unmerged_branches(began)?)?.into_iter().flatten());
    found.stashed.extend(read(repository.stashes()?)?.into_iter().flatten());
    Ok(found)
}
