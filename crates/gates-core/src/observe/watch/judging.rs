//! Questions about the work as a whole, for the commands that give no verdict.

use std::collections::BTreeSet;

use crate::baseline::{Agreed, TestChange};
use crate::{Change, ChangeKind, GlobList};

use super::Watch;
use crate::observe::inputs::{Choice, files_in};
use crate::observe::{LedgerAt, Settings, Subject, Workspace, mark, places};

/// What the work has done to whatever judges it, whether or not a task is under way.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Examination {
    /// The commit, or the first sight, that the files were compared with. `None` if there is none.
    pub base: Option<String>,
    /// The ledger that answers for the work, if a task is under way.
    pub task: Option<String>,
    /// What has been done to the tests.
    pub tests: Vec<TestChange>,
    /// The tests, settings, protected files, specifications and plans that are changed, and that nothing accounts for.
    pub flagged: BTreeSet<String>,
    /// Every file that has changed.
    pub changed: BTreeSet<String>,
}

impl<W: Workspace> Watch<W> {
    /// Compares the tests and the settings with those of the baseline. This writes nothing.
    pub fn examine(&mut self, selection: &Subject<W::File>) -> Result<Examination, W::Error> {
        let mut observer = self.observer(selection)?;
        observer.is_thorough = true;
        let compared = observer.compare()?;
        let (tests, judges) = (compared.comparison.tests, compared.baseline.judges);
        let is_flagged = |change: &&Change| {
            let is_the_policys = judges.protected.contains_key(&change.subject);
            !change.accepted && (change.kind == ChangeKind::PolicyChanged || is_the_policys)
        };
        let others =
            compared.comparison.changes.iter().filter(is_flagged).map(|change| &change.subject);
        let flagged = tests.iter().filter(|test| test.amended.is_none()).map(|test| &test.file);
        let flagged =
            flagged.chain(others).chain(&compared.comparison.disputed_files).cloned().collect();
        let (base, changed) = observer.changed_files().unzip();
        Ok(Examination {
            base,
            task: judges.task,
            tests,
            flagged,
            changed: changed.unwrap_or_default(),
        })
    }

    /// The ledgers of `selection` whose valid evidence is to be left alone: those that are as the
    /// base branch has them, while some other is new or changed or a policy names standing ones.
    /// Rewriting them would only make parallel branches conflict.
    pub fn spared_ledgers(
        &mut self,
        selection: &Subject<W::File>,
    ) -> Result<BTreeSet<String>, W::Error> {
        let mut observer = self.observer(selection)?;
        let Some(fork) = observer.base_branch()? else { return Ok(BTreeSet::new()) };
        let mut unchanged = BTreeSet::new();
        for file in selection.files() {
            if matches!(observer.agreed(&fork, file.path())?, Agreed::Unchanged) {
                unchanged.insert(file.path().to_owned());
            }
        }
        let tree = &self.inputs.tree;
        let is_a_ledger = |path: &String| {
            places::is_ledger_place(path) && tree.read(path).is_some_and(|it| !it.is_passed_over())
        };
        let are_shared = tree.settings().policy().standing.is_some()
            || unchanged.len() < selection.files().len()
            || fork.changes.keys().any(is_a_ledger);
        Ok(if are_shared { unchanged } else { BTreeSet::new() })
    }

    /// A mark of what the project's files hold, by which an edit can be told. With `globs`, it is
    /// of their files alone.
    pub fn mark_of_files(&mut self, globs: Option<&GlobList>) -> Result<String, W::Error> {
        let all = self.inputs.manifest(&Choice::default())?;
        let Some(globs) = globs else { return Ok(all.digest.clone()) };
        let files = files_in(&all.bytes).into_iter().filter(|(path, _)| globs.matches(path));
        Ok(mark(Vec::from_iter(files)).to_string())
    }

    /// Every file that git does not ignore, less ledgers and plans, with what it holds.
    pub fn snapshot(&mut self) -> Result<Vec<u8>, W::Error> {
        Ok(self.inputs.manifest(&Choice::default())?.bytes.clone())
    }

    /// The files added, edited or deleted since `snapshot`, other than the by-products of checks.
    pub fn changed_since(&mut self, snapshot: &[u8]) -> Result<Vec<String>, W::Error> {
        let now = self.inputs.manifest(&Choice::default())?;
        Ok(self.inputs.differing(snapshot, &now))
    }
}
