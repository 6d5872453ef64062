//! Reads each plan's outcomes and waves, as they are and as the task has had them.

use std::collections::{BTreeMap, BTreeSet};

use gates_core::baseline::{Baseline, Planned, Seen};
use gates_core::text::decode;
use gates_core::{Coverage, Kind, Roll};

use super::{Footing, Observer};
use crate::layout::{self, PLAN_FILES};
use crate::tree::Origin;
use crate::{Error, LedgerFile, Scope};

/// Gives the outcomes or waves in a text of the plan's file at a path, with the gates that they
/// name among some ledgers. `None` means that the text cannot be read.
pub type PlanReader = fn(path: &str, text: &str, ledgers: &[LedgerFile]) -> Option<Vec<Coverage>>;

impl Observer<'_, '_> {
    /// Gives `baseline` each file of a plan that the selection covers, there or not.
    pub(super) fn add_plans(&mut self, baseline: &mut Baseline) -> Result<(), Error> {
        let Some(read) = self.plans.filter(|_| self.selection.is_whole()) else { return Ok(()) };
        for path in self.plan_paths()? {
            let project = self.inputs.tree.project;
            // Whoever reads the plan for its own entries tells of a file that cannot be read.
            let Ok(bytes) = project.contents(&path) else { continue };
            let seal = gates_core::Amendment::seal_of(bytes.as_deref());
            let mut plan = Planned::default();
            plan.kind = if path.ends_with(PLAN_FILES[0]) { Kind::Outcome } else { Kind::Wave };
            plan.items =
                match bytes.map(|bytes| read(&path, &decode(bytes), self.selection.files())) {
                    Some(None) => continue,
                    items => items.flatten(),
                };
            plan.roll = self.plan_roll(&path, read)?;
            if plan.items.is_none() {
                self.add_archive(&path, &mut plan, read);
            }
            baseline.judges.seals.insert(path.clone(), seal);
            baseline.plans.insert(path, plan);
        }
        Ok(())
    }

    fn plan_paths(&mut self) -> Result<BTreeSet<String>, Error> {
        let mut paths = self.memory.paths(self.records);
        for scope in self.inputs.tree.project.scopes().unwrap_or_default() {
            paths.extend(PLAN_FILES.map(|name| format!("{}/{name}", scope.folder)));
        }
        if let Some(fork) = self.fork()? {
            paths.extend(fork.changes.keys().filter(|path| layout::is_plan_file(path)).cloned());
            let commits = self.commits_since(&fork.origin.commit)?;
            paths.extend(commits.into_iter().flat_map(|commit| commit.paths));
        }
        paths.retain(|path| layout::is_plan_file(path) && self.selection.covers(path));
        Ok(paths)
    }

    fn plan_roll(&mut self, path: &str, read: PlanReader) -> Result<Roll, Error> {
        let seen = self.memory.seen(self.records, path, None);
        let began = seen.as_ref().and_then(|seen| seen.commit.as_deref());
        let footing = match began {
            Some(commit) => self.footing(commit, &[])?,
            None => self.fork()?,
        };
        let is_remembered = seen.as_ref().is_some_and(|seen| seen.is_current);
        let mut roll = seen.map(|seen| seen.criteria).unwrap_or_default();
        let Some(footing) = footing else { return Ok(roll) };
        let mut names = Vec::new();
        if is_remembered && footing.origin.arrived.contains_key(path) {
            names
                .extend([Origin::at(&footing.origin.commit).name(path), footing.origin.name(path)]);
        } else if !is_remembered {
            let commits = self.own_commits(&footing, &[path])?;
            names.extend(footing.changes.contains_key(path).then(|| footing.origin.name(path)));
            names.extend(commits.iter().map(|commit| Origin::at(commit).name(path)));
        }
        if names.is_empty() {
            return Ok(roll);
        }
        let ledgers = self.ledgers_with_lost(&footing);
        let texts = self.inputs.tree.texts(&names)?.into_iter();
        let versions =
            texts.map(|text| read(path, &text?, &ledgers)).map(Option::unwrap_or_default);
        if is_remembered {
            let criteria =
                |items: Vec<Coverage>| Vec::from_iter(items.into_iter().map(|it| it.criterion));
            if let [before, after] = &Vec::from_iter(versions.map(criteria))[..] {
                roll.accept(before, after);
            }
        } else {
            versions.for_each(|items| roll.take_plan(&items));
        }
        Ok(roll)
    }

    /// The loaded ledgers, and those that `footing` had and that are gone.
    fn ledgers_with_lost(&self, footing: &Footing) -> Vec<LedgerFile> {
        let lost = footing.ledgers.iter().filter(|(path, _)| self.selection.file(path).is_none());
        let lost = lost.map(|(path, ledger)| LedgerFile::new(path, ledger.clone()));
        self.selection.files().iter().cloned().chain(lost).collect()
    }

    /// Takes in how things stood when the file at `path` was last archived, if it was.
    fn add_archive(&self, path: &str, plan: &mut Planned, read: PlanReader) {
        let (project, name) = (self.inputs.tree.project, layout::within_scope(path));
        let Some(scope) = Scope::holding(path).filter(|_| !plan.roll.is_empty()) else { return };
        let folder = format!("{}/gates/archive", scope.folder);
        let names = layout::names_in(&project.root().join(&folder)).unwrap_or_default();
        let paths = || names.iter().map(|entry| format!("{folder}/{entry}"));
        let ledgers = paths().filter(|path| layout::is_archived(path));
        let ledgers: Vec<LedgerFile> =
            ledgers.filter_map(|path| project.read(&path).ok()).collect();
        let gates = ledgers.iter().flat_map(|file| file.ledger.gates());
        plan.given_up =
            gates.filter(|it| it.abandoned.is_some()).map(|it| it.title.clone()).collect();
        let copy =
            paths().rev().find_map(|entry| project.contents(&format!("{entry}/{name}")).ok()?);
        plan.roll.take_plan(
            &copy.and_then(|bytes| read(path, &decode(bytes), &ledgers)).unwrap_or_default(),
        );
    }

    /// What to remember of each file of a plan. It is kept for as long as something in it is owed,
    /// or a task in its scope is under way.
    pub(super) fn plan_memories(
        &mut self,
        rolls: BTreeMap<String, Roll>,
    ) -> Result<BTreeMap<String, Seen>, Error> {
        let mut memories = BTreeMap::new();
        for (path, roll) in rolls {
            let (scope, earlier) =
                (Scope::holding(&path), self.memory.seen(self.records, &path, None));
            let mut starts = self.starts.iter();
            let mut seen = Seen::default();
            if roll.is_open()
                || starts.any(|(ledger, it)| it.is_under_way && Scope::holding(ledger) == scope)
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
