//! Questions about the work as a whole, for the commands that give no verdict.

use std::collections::{BTreeMap, BTreeSet};

use gates_core::baseline::{Agreed, TestChange};
use gates_core::{Change, ChangeKind, GlobList};

use super::Tracker;
use crate::inputs::{Choice, files_in};
use crate::observe::Observer;
use crate::{Error, Selection, layout};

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

impl Tracker<'_> {
    /// Compares the tests and the settings with those of the baseline. This writes nothing.
    pub fn examine(&mut self, selection: &Selection) -> Result<Examination, Error> {
        self.note_ledgers(selection);
        let mut observer = Observer::new(&mut self.inputs, &self.records, selection, &self.since)?;
        (observer.is_thorough, observer.plans) = (true, self.plans);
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
    pub fn spared_ledgers(&mut self, selection: &Selection) -> Result<BTreeSet<String>, Error> {
        let mut observer = Observer::new(&mut self.inputs, &self.records, selection, &self.since)?;
        let Some(fork) = observer.base_branch()? else { return Ok(BTreeSet::new()) };
        let is_a_ledger = |path: &String| {
            layout::is_ledger_place(path)
                && self.project.read(path).is_ok_and(|file| !file.is_passed_over())
        };
        let mut agreed = BTreeMap::new();
        for file in selection.files() {
            agreed.insert(
                file.path.clone(),
                matches!(observer.agreed(&fork, &file.path)?, Agreed::Unchanged),
            );
        }
        let are_shared = self.project.config().policy.standing.is_some()
            || agreed.values().any(|is_unchanged| !is_unchanged)
            || fork.changes.keys().any(is_a_ledger);
        Ok(agreed
            .into_iter()
            .filter(|&(_, is_unchanged)| are_shared && is_unchanged)
            .map(|(path, _)| path)
            .collect())
    }

    /// A mark of what the project's files hold, by which an edit can be told. With `globs`, it is
    /// of their files alone.
    pub fn mark_of_files(&mut self, globs: Option<&GlobList>) -> Result<String, Error> {
        let all = self.inputs.manifest(&Choice::default())?;
        let Some(globs) = globs else { return Ok(all.digest.clone()) };
        let files = files_in(&all.bytes).into_iter().filter(|(path, _)| globs.matches(path));
        Ok(crate::tree::mark(Vec::from_iter(files)).to_string())
    }
}
