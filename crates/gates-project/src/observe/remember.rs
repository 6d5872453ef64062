//! What to store after a comparison, so that the next one has the same baseline.

use std::collections::BTreeMap;

use gates_core::{Assessment, ChangeKind, Ledger};

use super::tasks::{Starts, TaskStart};
use super::{Compared, Context, FailedTests, plans, protect, test_changes};
use crate::baseline::SeenLedger;
use crate::{Error, places};

const MOST_OWN_COMMITS: usize = 200;

/// By path, what to remember of each ledger and each file of a plan, given where the `loaded` gates
/// stand and which tests have just `failed`.
pub(crate) fn ledgers_to_remember(
    cx: &Context<'_>,
    compared: &Compared,
    loaded: &Assessment,
    failed: &FailedTests,
) -> Result<BTreeMap<String, SeenLedger>, Error> {
    let Compared { comparison, starts, .. } = compared;
    let mut all = comparison.memories(loaded);
    let is_disputed = comparison.changes.iter().any(|change| {
        !change.accepted
            && matches!(change.kind, ChangeKind::TestsWeakened | ChangeKind::PolicyChanged)
    });
    for (path, seen) in all.iter_mut().filter(|(_, seen)| !seen.is_blank()) {
        let ledger = cx.selection.ledger(path);
        if let Some(start) = starts.get(path) {
            note_start(cx, start, ledger, seen)?;
        }
        seen.is_held = is_disputed
            && seen.is_current
            && (seen.is_held || !cx.is_finished_and_committed(path, ledger)?);
        if let Some(ledger) = ledger {
            protect::note_new_globs(cx, path, ledger, &mut seen.protected)?;
        }
    }
    test_changes::note_failures(cx, compared, failed, &mut all)?;
    end_earlier_tasks(cx, starts, &mut all)?;
    all.extend(plans::to_remember(cx, compared)?);
    Ok(all)
}

/// Notes where a task began, if it is under way or protects files. Any other goes on being held to
/// the merge base, wherever that moves.
fn note_start(
    cx: &Context<'_>,
    start: &TaskStart,
    now: Option<&Ledger>,
    seen: &mut SeenLedger,
) -> Result<(), Error> {
    seen.is_current = start.is_under_way || seen.criteria.is_open();
    if seen.is_current || now.is_some_and(|ledger| !ledger.protect().is_empty()) {
        seen.commit = start.diff.as_ref().map(|diff| diff.base.commit.clone());
    }
    seen.own_commits.clone_from(&start.own_commits);
    let range = cx.head.merge_base.as_ref().zip(cx.head.commit.as_ref());
    if let Some((merge_base, head)) = range.filter(|(from, to)| seen.is_current && from != to) {
        let unpushed = cx.tree.repository.commits_between(merge_base, head)?;
        seen.own_commits.retain(|commit| !unpushed.contains(commit));
        seen.own_commits.extend(unpushed);
        seen.own_commits.drain(..seen.own_commits.len().saturating_sub(MOST_OWN_COMMITS));
    }
    Ok(())
}

/// A task ends when its ledger is finished and committed, and another begins.
fn end_earlier_tasks(
    cx: &Context<'_>,
    starts: &Starts,
    all: &mut BTreeMap<String, SeenLedger>,
) -> Result<(), Error> {
    if !starts.values().any(|start| start.is_new) {
        return Ok(());
    }
    for path in cx.memory.paths(cx.records).into_iter().filter(|it| !places::is_plan_file(it)) {
        let seen = all.get(&path).cloned().or_else(|| cx.memory.seen(cx.records, &path, None));
        let Some(seen) = seen.filter(|seen| seen.is_current && seen.may_end()) else { continue };
        let now = cx.tree.project.read(&path).ok().map(|file| file.ledger);
        if !starts.get(&path).is_some_and(|start| start.is_new)
            && cx.is_finished_and_committed(&path, now.as_ref())?
        {
            all.insert(path, seen.ended());
        }
    }
    Ok(())
}
