//! How the work tree differs from a commit.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use gates_core::Ledger;

use super::{BaseCommit, WorkTree};
use crate::baseline::Agreed;
use crate::git::{Changes, FileChange};
use crate::memo::Memo;
use crate::{Error, files, names, paths, places};

/// A task's base, and what has been done to the files since.
#[derive(Debug)]
pub(crate) struct BaseDiff {
    pub base: BaseCommit,
    pub changes: Changes,
    /// What the ledgers that have changed held then.
    pub ledgers: HashMap<String, Ledger>,
}

/// The differences that have been worked out. Many tasks share one.
#[derive(Debug, Default)]
pub(super) struct Diffs {
    by_commit: Memo<String, Rc<Changes>>,
    by_base: Memo<BaseCommit, Rc<BaseDiff>>,
    by_start: Memo<(String, Vec<String>), Option<Rc<BaseDiff>>>,
}

impl WorkTree<'_> {
    /// What the work tree has that `commit` had not, untracked files included.
    pub(crate) fn changes_since(&self, commit: &str) -> Result<Rc<Changes>, Error> {
        let Some(git) = self.repository.git else { return Ok(Rc::default()) };
        self.diffs.by_commit.get_or(commit.to_owned(), || {
            let (untracked, prefix) = (&self.listing()?.untracked, git.prefix());
            let mut uncommitted = self.repository.status()?.clone();
            for path in untracked {
                uncommitted.entry(paths::beside_folder(&prefix, path)).or_default().is_present =
                    true;
            }
            let mut skipped = self.repository.index()?.skipped.clone();
            if self.repository.is_sparse()? {
                skipped.retain(|path| git.top().join(names::path(path)).exists());
            }
            let head = self.repository.head()?.commit.as_deref().unwrap_or_default();
            let changes = git.changes(commit, head, &uncommitted, &skipped)?.into_iter();
            Ok(Rc::new(
                changes.map(|(path, how)| (paths::from_folder(&prefix, path), how)).collect(),
            ))
        })
    }

    /// What a task has done that began at `commit` and made the `own` commits. `None` outside git,
    /// and before the first commit.
    pub(crate) fn diff_of_task(
        &self,
        commit: &str,
        own: &[String],
    ) -> Result<Option<Rc<BaseDiff>>, Error> {
        self.diffs.by_start.get_or((commit.to_owned(), own.to_vec()), || {
            self.repository.base_commit(commit, own)?.map(|base| self.diff(base)).transpose()
        })
    }

    pub(crate) fn diff(&self, base: BaseCommit) -> Result<Rc<BaseDiff>, Error> {
        self.diffs.by_base.get_or(base.clone(), || {
            let mut changes = Changes::clone(&*self.changes_since(&base.commit)?);
            changes.retain(|path, _| !base.arrived.contains_key(path));
            for revision in BTreeSet::from_iter(base.arrived.values()) {
                let later = Changes::clone(&*self.changes_since(revision)?).into_iter();
                changes.extend(later.filter(|(path, _)| base.arrived.get(path) == Some(revision)));
            }
            let edited = changes
                .iter()
                .filter(|&(path, &how)| how != FileChange::Added && places::is_ledger_place(path));
            let versions = Vec::from_iter(edited.map(|(path, _)| base.version(path)));
            let ledgers = self.repository.ledgers(&versions)?.into_iter().zip(versions);
            let ledgers = ledgers.filter_map(|(ledger, it)| Some((it.path, ledger?))).collect();
            Ok(Rc::new(BaseDiff { base, changes, ledgers }))
        })
    }

    /// The ledger at `path` as the base of `diff` has it.
    pub(crate) fn agreed(&self, diff: &BaseDiff, path: &str) -> Result<Agreed, Error> {
        let real = files::real_path(&self.full(path));
        let real = real.map_or(path.to_owned(), |real| self.project.relative(&real));
        let is_ordinary = real == path && places::is_ledger_place(path);
        let change = diff.changes.get(path).or(diff.changes.get(&real));
        let then = match (change, diff.ledgers.get(path)) {
            (Some(FileChange::Added), _) => return Ok(Agreed::Absent),
            (_, Some(ledger)) => Some(ledger.clone()),
            // A ledger that git ignores is in no commit, and shows as no change.
            (None, _) if is_ordinary => {
                let is_committed = self.repository.is_committed(path)?;
                return Ok(if is_committed { Agreed::Unchanged } else { Agreed::Absent });
            }
            _ if paths::is_outside(&real) => None,
            _ => self.repository.ledgers(&[diff.base.version(&real)])?.pop().flatten(),
        };
        match (then, change) {
            (Some(ledger), Some(_)) => Ok(Agreed::Was(Box::new(ledger))),
            (Some(_), None) => Ok(Agreed::Unchanged),
            (None, None) => Ok(Agreed::Absent),
            (None, Some(_)) => {
                let cause = format!("it cannot give {}", diff.base.version(path));
                Err(Error::Git { command: "cat-file".into(), cause })
            }
        }
    }
}
