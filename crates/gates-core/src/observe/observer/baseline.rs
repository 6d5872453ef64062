//! Finds where each task began, and fills in the baseline from there.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::Ledger;
use crate::baseline::{Agreed, Baseline, Rigour, Seen, Task, Touch};

use super::{Footing, Observer, Since};
use crate::observe::{LedgerAt, Workspace, places};

const MOST_OWN_COMMITS: usize = 200;

/// Where one task began.
#[derive(Clone, Debug, Default)]
pub(super) struct Start {
    /// `None` outside git, and before the first commit.
    pub footing: Option<Rc<Footing>>,
    /// The task's own commits, as far as they are known.
    pub own_commits: Vec<String>,
    /// Whether its ledger is open, or is new or changed since then.
    pub is_under_way: bool,
    /// Whether it is first seen now, and was written here.
    pub is_new: bool,
    pub is_remembered: bool,
}

impl<W: Workspace> Observer<'_, W> {
    /// The baseline of the loaded ledgers, and of those that the selection would hold if they were there.
    pub(super) fn baseline(&mut self) -> Result<Baseline, W::Error> {
        let rigour = match self.since {
            Since::Commit { rigour, .. } => *rigour,
            Since::Handout(_) => Rigour::Review,
            Since::Memory | Since::Nothing => Rigour::Working,
        };
        let mut baseline = Baseline { rigour, ..Baseline::default() };
        let loaded = self.selection.files().iter().filter(|file| file.ledger().is_valid());
        let gone = self.gone()?;
        let subjects = loaded
            .map(|file| (file.path(), Some(file.ledger())))
            .chain(gone.iter().map(|path| (path.as_str(), None)));
        for (path, ledger) in subjects {
            baseline.tasks.insert(path.to_owned(), self.task(path, ledger)?);
        }
        // What was never seen here is known by the commits that hold it.
        if let Some(fork) = self.fork()? {
            let began_there = |start: &Start| {
                start.footing.as_ref().is_some_and(|own| own.origin.commit == fork.origin.commit)
            };
            let unseen = baseline.tasks.iter().filter(|(path, task)| {
                task.seen.is_none() && self.starts.get(*path).is_some_and(began_there)
            });
            let unseen: BTreeSet<String> = unseen.map(|(path, _)| path.clone()).collect();
            if !unseen.is_empty() {
                for step in self.steps_since(&fork.origin.commit, |path| unseen.contains(path))? {
                    baseline.replay(&step.ledgers, &step.archived);
                }
            }
        }
        for (path, task) in &mut baseline.tasks {
            task.guard = self.guard(path, task)?;
        }
        baseline.judges = self.judges(&baseline)?;
        self.add_criteria(&mut baseline)?;
        self.add_plans(&mut baseline)?;
        Ok(baseline)
    }

    /// With nothing to compare with, the ledgers are still held to their criteria.
    pub(super) fn no_baseline(&mut self) -> Result<Baseline, W::Error> {
        let (mut baseline, mut task) = (Baseline::default(), Task::default());
        task.agreed = Agreed::Unchanged;
        let held = self.selection.files().iter().filter(|it| it.ledger().criteria_from().is_some());
        baseline.tasks.extend(held.map(|file| (file.path().to_owned(), task.clone())));
        self.add_plans(&mut baseline)?;
        Ok(baseline)
    }

    /// The footing of whatever has no start of its own: the merge base, or failing that HEAD.
    pub(super) fn fork(&mut self) -> Result<Option<Rc<Footing>>, W::Error> {
        let position = self.position.clone();
        let commit = match self.since {
            Since::Commit { commit, .. } => Some(commit.clone()),
            Since::Handout(handout) => handout.commit.clone(),
            Since::Memory | Since::Nothing => position.fork.or(position.head),
        };
        commit.map_or(Ok(None), |commit| self.footing(&commit, &[]))
    }

    /// The ledgers that are remembered or committed, and no longer there.
    fn gone(&mut self) -> Result<BTreeSet<String>, W::Error> {
        if !self.selection.is_whole() {
            return Ok(BTreeSet::new());
        }
        let mut paths = self.memory.paths(self.records);
        if let Some(fork) = self.fork()? {
            paths.extend(
                fork.changes
                    .iter()
                    .filter(|&(path, &touch)| {
                        touch != Touch::Added && places::is_ledger_place(path)
                    })
                    .map(|(path, _)| path.clone()),
            );
            paths.extend(
                self.commits_since(&fork.origin.commit)?
                    .into_iter()
                    .flat_map(|commit| commit.paths),
            );
        }
        paths.retain(|path| {
            self.selection.file(path).is_none()
                && places::is_ledger_place(path)
                && self.selection.covers(path)
                && !self.selection.is_unreadable(path)
                && !self.memory.seen(self.records, path, None).is_some_and(|seen| seen.is_blank())
                && !self.inputs.tree.is_left_out(path).unwrap_or_default()
        });
        Ok(paths)
    }

    /// The task at `path`, less its guard.
    pub(super) fn task(&mut self, path: &str, now: Option<&Ledger>) -> Result<Task, W::Error> {
        let mut task = Task { seen: self.memory.seen(self.records, path, now), ..Task::default() };
        let known = task
            .seen
            .as_ref()
            .filter(|seen| !seen.is_blank() && !now.is_some_and(|now| seen.gives_way_to(now)));
        let is_at_rest =
            known.is_some_and(|seen| !seen.is_current) && self.is_at_rest(path, now)?;
        let began = known
            .filter(|seen| is_at_rest || seen.is_current || seen.unfinished().next().is_some());
        let mut start = Start { is_remembered: task.seen.is_some(), ..Start::default() };
        start.own_commits = began.map(|seen| seen.own_commits.clone()).unwrap_or_default();
        start.footing = match (self.since, began.and_then(|seen| seen.commit.as_deref())) {
            (Since::Commit { .. }, _) => self.fork()?,
            (Since::Handout(handout), _) if handout.commit.is_some() => self.fork()?,
            (_, Some(commit)) => self.footing(commit, &start.own_commits)?,
            (_, None) => self.first_sight(path, now)?,
        };
        let has_ended = is_at_rest && began.is_some_and(|seen| seen.commit.is_some());
        task.agreed = match (self.since, &start.footing) {
            (Since::Handout(handout), _) if handout.path == path => {
                Agreed::Was(Box::new(handout.ledger.clone()))
            }
            _ if has_ended => Agreed::Unchanged,
            (_, Some(footing)) => self.agreed(&Rc::clone(footing), path)?,
            (_, None) => Agreed::Absent,
        };
        start.is_under_way =
            known.is_some_and(|seen| seen.is_current) || task.agreed.is_under_way_in(now);
        let begins = |now: &Ledger| !now.gates().is_empty() && !task.agreed.goes_on_in(now);
        start.is_new = known.is_none() && now.is_some_and(begins);
        self.starts.insert(path.to_owned(), start);
        Ok(task)
    }

    /// Whether the ledger at `path` is finished and committed.
    pub(super) fn is_at_rest(
        &mut self,
        path: &str,
        now: Option<&Ledger>,
    ) -> Result<bool, W::Error> {
        Ok(now.is_some_and(Ledger::is_settled) && matches!(self.at_head(path)?, Agreed::Unchanged))
    }

    pub(super) fn at_head(&mut self, path: &str) -> Result<Agreed, W::Error> {
        self.footing_at_head()?.map_or(Ok(Agreed::Absent), |head| self.agreed(&head, path))
    }

    /// HEAD for a task that is not committed yet, and otherwise the merge base.
    fn first_sight(
        &mut self,
        path: &str,
        now: Option<&Ledger>,
    ) -> Result<Option<Rc<Footing>>, W::Error> {
        match now {
            Some(now) if !now.gates().is_empty() && !self.at_head(path)?.goes_on_in(now) => {
                self.footing_at_head()
            }
            _ => self.fork(),
        }
    }

    /// The ledgers that the tasks have put in an archive.
    pub(super) fn archived(&mut self) -> Result<Vec<W::File>, W::Error> {
        let fork = self.fork()?;
        let mut footings: Vec<&Rc<Footing>> = self
            .starts
            .values()
            .filter(|start| start.is_under_way)
            .flat_map(|start| &start.footing)
            .chain(&fork)
            .collect();
        footings.dedup_by(|one, other| Rc::ptr_eq(one, other));
        let changes = footings.into_iter().flat_map(|footing| &footing.changes);
        let added =
            changes.filter(|&(path, &touch)| touch == Touch::Added && places::is_archived(path));
        let paths: BTreeSet<&String> = added.map(|(path, _)| path).collect();
        Ok(paths.into_iter().filter_map(|path| self.inputs.tree.read(path)).collect())
    }

    /// Stores where the task at `path` began, if it is under way or protects files. Any other
    /// goes on being held to the merge base, wherever that moves.
    pub(super) fn note_start(
        &mut self,
        path: &str,
        now: Option<&Ledger>,
        seen: &mut Seen,
    ) -> Result<(), W::Error> {
        let Some(mut start) = self.starts.get(path).cloned() else { return Ok(()) };
        start.is_under_way |= seen.criteria.is_open();
        seen.is_current = start.is_under_way;
        if start.is_under_way || now.is_some_and(|ledger| !ledger.protect().is_empty()) {
            seen.commit = start.footing.map(|footing| footing.origin.commit.clone());
        }
        seen.own_commits = start.own_commits;
        let position = self.position.clone();
        if let Some((head, fork)) = position
            .head
            .zip(position.fork)
            .filter(|(head, fork)| start.is_under_way && head != fork)
        {
            let unpushed = self.inputs.tree.commits_between(&fork, &head)?;
            seen.own_commits.retain(|commit| !unpushed.contains(commit));
            seen.own_commits.extend(unpushed);
            seen.own_commits.drain(..seen.own_commits.len().saturating_sub(MOST_OWN_COMMITS));
        }
        Ok(())
    }

    /// A task ends when its ledger is finished and committed, and another begins.
    pub(super) fn end_earlier_tasks(
        &mut self,
        memories: &mut BTreeMap<String, Seen>,
    ) -> Result<(), W::Error> {
        if !self.starts.values().any(|start| start.is_new) {
            return Ok(());
        }
        for path in
            self.memory.paths(self.records).into_iter().filter(|it| !places::is_plan_file(it))
        {
            let seen = memories
                .get(&path)
                .cloned()
                .or_else(|| self.memory.seen(self.records, &path, None));
            let Some(seen) = seen.filter(|seen| seen.is_current && seen.may_end()) else {
                continue;
            };
            let now = self.inputs.tree.read(&path);
            if !self.starts.get(&path).is_some_and(|start| start.is_new)
                && self.is_at_rest(&path, now.as_ref().map(LedgerAt::ledger))?
            {
                memories.insert(path, seen.ended());
            }
        }
        Ok(())
    }
}
