//! Where a task began, and which changes since then are other people's.

use std::collections::{BTreeMap, BTreeSet};

use super::{Changes, Commit, Position, Tree, Version, Workspace};

/// The files as a task found them: a commit, and what has arrived from the base branch since.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Origin {
    pub commit: String,
    /// For each file that others have changed, the revision that holds their version.
    pub arrived: BTreeMap<String, String>,
}

/// A commit that has reached the base branch.
pub(super) struct Arrival {
    pub commit: Commit,
    /// Whether the task made it.
    pub is_own: bool,
}

impl Origin {
    pub(super) fn at(commit: &str) -> Self {
        Self { commit: commit.to_owned(), ..Self::default() }
    }

    /// The file at `path` as the task found it.
    pub(super) fn version(&self, path: &str) -> Version {
        Version::new(self.arrived.get(path).unwrap_or(&self.commit), path)
    }

    /// The file at `path` before and after others' changes arrived, if any did.
    pub(super) fn arrival(&self, path: &str) -> Option<[Version; 2]> {
        let revision = self.arrived.get(path)?;
        Some([Version::new(&self.commit, path), Version::new(revision, path)])
    }
}

impl<W: Workspace> Tree<W> {
    pub(super) fn descends(&mut self, commit: &str, from: &str) -> Result<bool, W::Error> {
        Ok(self.common_ancestor(from, commit)?.as_deref() == Some(from))
    }

    /// What the task that began at `origin` has done to the files.
    pub(super) fn changes(&mut self, origin: &Origin) -> Result<Changes, W::Error> {
        let mut changes = self.changes_since(&origin.commit)?;
        changes.retain(|path, _| !origin.arrived.contains_key(path));
        for revision in BTreeSet::from_iter(origin.arrived.values()) {
            let later = self.changes_since(revision)?.into_iter();
            changes.extend(later.filter(|(path, _)| origin.arrived.get(path) == Some(revision)));
        }
        Ok(changes)
    }

    /// The origin of a task that began at `commit` and made the `own` commits. If HEAD has left
    /// that commit behind, as after a rebase, it is where the two parted.
    pub(super) fn origin(
        &mut self,
        commit: &str,
        own: &[String],
    ) -> Result<Option<Origin>, W::Error> {
        let Position { head: Some(head), fork, has_upstream, .. } = self.position()? else {
            return Ok(None);
        };
        let start = self.common_ancestor(commit, &head)?.or(fork.clone()).unwrap_or(head);
        let mut origin = Origin::at(&start);
        if let Some(fork) = fork.filter(|_| has_upstream)
            && let Some(known) = self.common_ancestor(&start, &fork)?.filter(|it| *it != fork)
        {
            let paths = self.changed_between(&known, &fork)?.into_iter();
            origin.arrived = paths.map(|path| (path, fork.clone())).collect();
            // The task's own commits are not undone by having reached the base branch.
            for Arrival { commit, is_own } in self.arrivals(&start, own, &[])?.into_iter().rev() {
                let touched = commit.paths.into_iter().filter(|_| is_own);
                origin.arrived.extend(touched.map(|path| (path, format!("{}^", commit.id))));
            }
        }
        Ok(Some(origin))
    }

    /// The commits after `start` that touch `paths` and are in the base branch, oldest first.
    pub(super) fn arrivals(
        &mut self,
        start: &str,
        own: &[String],
        paths: &[&str],
    ) -> Result<Vec<Arrival>, W::Error> {
        let Position { fork: Some(fork), has_upstream: true, is_on_base, .. } = self.position()?
        else {
            return Ok(Vec::new());
        };
        let user = if is_on_base { self.user_email()? } else { None };
        let is_own =
            |commit: &Commit| own.contains(&commit.id) || user.as_ref() == Some(&commit.committer);
        let commits = self.log(start, &fork, paths)?.into_iter();
        Ok(commits.map(|commit| Arrival { is_own: is_own(&commit), commit }).collect())
    }
}
