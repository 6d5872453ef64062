//! Finds where each task began, and what its ledger was then.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use gates_core::Ledger;

use super::{BaselineSource, Context};
use crate::baseline::{Agreed, Baseline, Task};
use crate::git::FileChange;
use crate::tree::BaseDiff;
use crate::{Error, LedgerFile, places};

/// Where one task began.
#[derive(Clone, Debug)]
pub(crate) struct TaskStart {
    /// What has been done since. `None` outside git, and before the first commit.
    pub diff: Option<Rc<BaseDiff>>,
    /// The task's own commits, as far as they are known.
    pub own_commits: Vec<String>,
    /// Whether its ledger is open, or is new or changed since then.
    pub is_under_way: bool,
    /// Whether it is first seen now, and was written here.
    pub is_new: bool,
    /// Whether the records know its ledger.
    pub is_remembered: bool,
}

pub(super) type Starts = BTreeMap<String, TaskStart>;

/// Adds a task for each loaded ledger, and for each that the selection would hold if it were there.
pub(super) fn add_all(cx: &Context<'_>, baseline: &mut Baseline) -> Result<Starts, Error> {
    let loaded = cx.selection.files().iter().filter(|file| file.ledger.is_valid());
    let loaded = loaded.map(|file| (file.path.clone(), Some(&file.ledger)));
    let mut starts = Starts::new();
    for (path, ledger) in loaded.chain(gone(cx)?.into_iter().map(|path| (path, None))) {
        let (task, start) = task(cx, &path, ledger)?;
        baseline.tasks.insert(path.clone(), task);
        starts.insert(path, start);
    }
    // What was never seen here is known by the commits that hold it.
    if let Some(default) = cx.default_diff()? {
        let is_unseen = |path: &str| {
            let unseen = starts.get(path).filter(|start| !start.is_remembered);
            let diff = unseen.and_then(|start| start.diff.as_ref());
            diff.is_some_and(|own| own.base.commit == default.base.commit)
        };
        if starts.keys().any(|path| is_unseen(path)) {
            for commit in cx.committed_ledgers(&default.base.commit, is_unseen)? {
                baseline.take_in_commit(&commit.ledgers, &commit.archived);
            }
        }
    }
    Ok(starts)
}

/// Adds the tasks of the project's `other` ledgers, to which a missing gate may have moved.
pub(super) fn add_others(
    cx: &Context<'_>,
    others: &[LedgerFile],
    baseline: &mut Baseline,
) -> Result<(), Error> {
    for LedgerFile { path, ledger, .. } in others {
        if ledger.is_valid() && !baseline.tasks.contains_key(path) {
            baseline.other_tasks.insert(path.clone(), task(cx, path, Some(ledger))?.0);
        }
    }
    Ok(())
}

/// The ledgers that are remembered or committed, and no longer there.
fn gone(cx: &Context<'_>) -> Result<BTreeSet<String>, Error> {
    if !cx.selection.is_whole() {
        return Ok(BTreeSet::new());
    }
    let mut paths = cx.memory.paths(cx.records);
    if let Some(diff) = cx.default_diff()? {
        let edited = diff.changes.iter().filter(|&(_, &how)| how != FileChange::Added);
        paths.extend(edited.map(|(path, _)| path.clone()));
        paths.extend(cx.ledger_commits(&diff.base.commit)?.into_iter().flat_map(|it| it.paths));
    }
    paths.retain(|path| {
        places::is_ledger_place(path)
            && cx.selection.file(path).is_none()
            && cx.selection.covers(path)
            && !cx.selection.is_unreadable(path)
            && !cx.memory.seen(cx.records, path, None).is_some_and(|seen| seen.is_blank())
            && !cx.tree.repository.is_sparse_at(path).unwrap_or_default()
    });
    Ok(paths)
}

/// The task at `path`, whose ledger is `now` if it is there, less its protection and criteria.
fn task(cx: &Context<'_>, path: &str, now: Option<&Ledger>) -> Result<(Task, TaskStart), Error> {
    let seen = cx.memory.seen(cx.records, path, now);
    let known =
        seen.as_ref().filter(|it| !it.is_blank() && !now.is_some_and(|now| it.is_followed_by(now)));
    let is_over =
        known.is_some_and(|it| !it.is_current) && cx.is_finished_and_committed(path, now)?;
    let began = known.filter(|it| is_over || it.is_current || it.unfinished().next().is_some());
    let own_commits = began.map(|it| it.own_commits.clone()).unwrap_or_default();
    let commit = began.and_then(|it| it.commit.as_deref());
    let diff = match (cx.source, commit, now) {
        (BaselineSource::Commit { .. } | BaselineSource::Handout { commit: Some(_), .. }, ..) => {
            cx.default_diff()?
        }
        (_, Some(commit), _) => cx.diff_since(commit, &own_commits)?,
        // A task that is not committed yet began at HEAD.
        (_, None, Some(now)) if !now.gates().is_empty() && !cx.at_head(path)?.continues_in(now) => {
            cx.uncommitted()?
        }
        _ => cx.default_diff()?,
    };
    let agreed = match (cx.source, &diff) {
        (BaselineSource::Handout { path: given, ledger, .. }, _) if given == path => {
            Agreed::Was(ledger.clone())
        }
        _ if is_over && commit.is_some() => Agreed::Unchanged,
        (_, Some(diff)) => cx.tree.agreed(diff, path)?,
        (_, None) => Agreed::Absent,
    };
    let begins = |now: &Ledger| !now.gates().is_empty() && !agreed.continues_in(now);
    let start = TaskStart {
        is_under_way: known.is_some_and(|it| it.is_current) || agreed.is_under_way_in(now),
        is_new: known.is_none() && now.is_some_and(begins),
        is_remembered: seen.is_some(),
        diff,
        own_commits,
    };
    Ok((Task { agreed, seen, ..Task::default() }, start))
}

/// The ledgers of the tasks that are under way, less those that the start of another ends.
pub(super) fn under_way(
    cx: &Context<'_>,
    baseline: &Baseline,
    starts: &Starts,
) -> Result<Vec<String>, Error> {
    let another_begins = starts.values().any(|start| start.is_new);
    let mut paths = Vec::new();
    for (path, start) in starts.iter().filter(|(_, start)| start.is_under_way) {
        let seen = baseline.tasks.get(path).and_then(|task| task.seen.as_ref());
        let may_end = another_begins
            && !start.is_new
            && seen.is_some_and(|seen| seen.is_current && seen.may_end());
        if !(may_end && cx.is_finished_and_committed(path, cx.selection.ledger(path))?) {
            paths.push(path.clone());
        }
    }
    Ok(paths)
}

/// The ledgers that the tasks have put in an archive.
pub(super) fn archived(cx: &Context<'_>, starts: &Starts) -> Result<Vec<LedgerFile>, Error> {
    let default = cx.default_diff()?;
    let own = starts.values().filter(|start| start.is_under_way).flat_map(|start| &start.diff);
    let mut diffs = Vec::from_iter(own.chain(&default));
    diffs.dedup_by(|one, other| Rc::ptr_eq(one, other));
    let changes = diffs.into_iter().flat_map(|diff| &diff.changes);
    let added =
        changes.filter(|&(path, &how)| how == FileChange::Added && places::is_archived(path));
    let paths: BTreeSet<&String> = added.map(|(path, _)| path).collect();
    Ok(paths.into_iter().filter_map(|path| cx.tree.project.read(path).ok()).collect())
}
