//! Reads each plan's outcomes and waves, as they are and as the task has had them.

use std::collections::{BTreeMap, BTreeSet};

use crate::baseline::{Baseline, Planned, Seen};
use crate::text::decode;
use crate::{Coverage, Kind, Roll};

use super::{Footing, Observer};
use crate::observe::places::{self, PLAN_FILES, scope_folder};
use crate::observe::{LedgerAt, Version, Workspace};

/// Gives the outcomes or waves in a text of the plan's file at a path, with the gates that they
/// name among some ledgers. `None` means that the text cannot be read.
pub type PlanReader<F> = fn(path: &str, text: &str, ledgers: &[F]) -> Option<Vec<Coverage>>;

impl<W: Workspace> Observer<'_, W> {
    /// Gives `baseline` each file of a plan that the selection covers, there or not.
    pub(super) fn add_plans(&mut self, baseline: &mut Baseline) -> Result<(), W::Error> {
        let Some(read) = self.plans.filter(|_| self.selection.is_whole()) else { return Ok(()) };
        for path in self.plan_paths()? {
            // Whoever reads the plan for its own entries tells of a file that cannot be read.
            let Ok(bytes) = self.inputs.tree.bytes(&path) else { continue };
            let seal = crate::Amendment::seal_of(bytes.as_deref());
            let kind = if path.ends_with(PLAN_FILES[0]) { Kind::Outcome } else { Kind::Wave };
            let items = match bytes.map(|bytes| read(&path, &decode(bytes), self.selection.files()))
            {
                Some(None) => continue,
                items => items.flatten(),
            };
            let roll = self.plan_roll(&path, read)?;
            let mut plan = Planned { kind, items, roll, ..Planned::default() };
            if plan.items.is_none() {
                self.add_archive(&path, &mut plan, read);
            }
            baseline.judges.seals.insert(path.clone(), seal);
            baseline.plans.insert(path, plan);
        }
        Ok(())
    }

    fn plan_paths(&mut self) -> Result<BTreeSet<String>, W::Error> {
        let mut paths = self.memory.paths(self.records);
        for folder in self.inputs.tree.scope_folders() {
            paths.extend(PLAN_FILES.map(|name| format!("{folder}/{name}")));
        }
        if let Some(fork) = self.fork()? {
            paths.extend(fork.changes.keys().filter(|path| places::is_plan_file(path)).cloned());
            let commits = self.commits_since(&fork.origin.commit)?;
            paths.extend(commits.into_iter().flat_map(|commit| commit.paths));
        }
        paths.retain(|path| places::is_plan_file(path) && self.selection.covers(path));
        Ok(paths)
    }

    fn plan_roll(&mut self, path: &str, read: PlanReader<W::File>) -> Result<Roll, W::Error> {
        let seen = self.memory.seen(self.records, path, None);
        let began = seen.as_ref().and_then(|seen| seen.commit.as_deref());
        let footing = match began {
            Some(commit) => self.footing(commit, &[])?,
            None => self.fork()?,
        };
        let is_remembered = seen.as_ref().is_some_and(|seen| seen.is_current);
        let mut roll = seen.map(|seen| seen.criteria).unwrap_or_default();
        let Some(footing) = footing else { return Ok(roll) };
        if !is_remembered {
            let first = footing.changes.contains_key(path).then(|| footing.origin.version(path));
            let commits = self.own_commits(&footing, &[path])?.into_iter();
            let versions = first.into_iter().chain(commits.map(|it| Version::new(&it, path)));
            let editions = self.items_in(&Vec::from_iter(versions), &footing, read)?;
            editions.iter().for_each(|items| roll.take_plan(items));
        } else if let Some(versions) = footing.origin.arrival(path) {
            let editions = self.items_in(&versions, &footing, read)?.into_iter();
            let criteria =
                editions.map(|all| Vec::from_iter(all.into_iter().map(|it| it.criterion)));
            if let [before, after] = &Vec::from_iter(criteria)[..] {
                roll.accept(before, after);
            }
        }
        Ok(roll)
    }

    /// The outcomes or waves that each version holds. One that cannot be read holds none.
    fn items_in(
        &mut self,
        versions: &[Version],
        footing: &Footing,
        read: PlanReader<W::File>,
    ) -> Result<Vec<Vec<Coverage>>, W::Error> {
        if versions.is_empty() {
            return Ok(Vec::new());
        }
        let ledgers = self.ledgers_with_lost(footing);
        let texts = versions.iter().zip(self.inputs.tree.texts(versions)?);
        let items = texts.map(|(version, text)| read(&version.path, &text?, &ledgers));
        Ok(items.map(Option::unwrap_or_default).collect())
    }

    /// The loaded ledgers, and those that `footing` had and that are gone.
    fn ledgers_with_lost(&self, footing: &Footing) -> Vec<W::File> {
        let lost = footing.ledgers.iter().filter(|(path, _)| self.selection.file(path).is_none());
        let lost = lost.map(|(path, ledger)| W::File::new(path, ledger.clone()));
        self.selection.files().iter().cloned().chain(lost).collect()
    }

    /// Takes in how things stood when the file at `path` was last archived, if it was.
    fn add_archive(&self, path: &str, plan: &mut Planned, read: PlanReader<W::File>) {
        let (tree, name) = (&self.inputs.tree, places::within_scope(path));
        let Some(scope) = scope_folder(path).filter(|_| !plan.roll.is_empty()) else { return };
        let folder = format!("{scope}/gates/archive");
        let names = tree.names_in(&folder);
        let paths = || names.iter().map(|entry| format!("{folder}/{entry}"));
        let ledgers = paths().filter(|path| places::is_archived(path));
        let ledgers: Vec<W::File> = ledgers.filter_map(|path| tree.read(&path)).collect();
        let gates = ledgers.iter().flat_map(|file| file.ledger().gates());
        plan.given_up =
            gates.filter(|it| it.abandoned.is_some()).map(|it| it.title.clone()).collect();
        let copy = paths().rev().find_map(|entry| tree.bytes(&format!("{entry}/{name}")).ok()?);
        plan.roll.take_plan(
            &copy.and_then(|bytes| read(path, &decode(bytes), &ledgers)).unwrap_or_default(),
        );
    }

    /// What to remember of each file of a plan. It is kept for as long as something in it is owed,
    /// or a task in its scope is under way.
    pub(super) fn plan_memories(
        &mut self,
        rolls: BTreeMap<String, Roll>,
    ) -> Result<BTreeMap<String, Seen>, W::Error> {
        let mut memories = BTreeMap::new();
        for (path, roll) in rolls {
            let (scope, earlier) =
                (scope_folder(&path), self.memory.seen(self.records, &path, None));
            let mut starts = self.starts.iter();
            let mut seen = Seen::default();
            if roll.is_open()
                || starts.any(|(ledger, it)| it.is_under_way && scope_folder(ledger) == scope)
            {
                let fork = self.fork()?.map(|fork| fork.origin.commit.clone());
                seen.commit = earlier.as_ref().and_then(|seen| seen.commit.clone()).or(fork);
                (seen.is_current, seen.criteria) = (true, roll);
            }
            if !seen.is_blank() || earlier.is_some() {
                memories.insert(path, seen);
            }
        }
        Ok(memories)
    }
}
