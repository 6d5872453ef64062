//! The commit at which a task began, and which changes since then are other people's.

use std::collections::BTreeMap;

use super::{Head, Repository};
use crate::git::{Commit, Version};
use crate::{Error, paths};

/// The files as a task found them: a commit, and what has arrived from the base branch since.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct BaseCommit {
    pub commit: String,
    /// For each file that others have changed, the revision that holds their version.
    pub arrived: BTreeMap<String, String>,
}

/// A commit that has reached the base branch.
pub(crate) struct MergedCommit {
    pub commit: Commit,
    /// Whether the task made it.
    pub is_own: bool,
}

impl BaseCommit {
    pub(crate) fn at(commit: &str) -> Self {
        Self { commit: commit.to_owned(), ..Self::default() }
    }

    /// The file at `path` as the task found it.
    pub(crate) fn version(&self, path: &str) -> Version {
        Version::new(self.arrived.get(path).unwrap_or(&self.commit), path)
    }

    /// The file at `path` before and after others' changes arrived, if any did.
    pub(crate) fn arrival(&self, path: &str) -> Option<[Version; 2]> {
        let revision = self.arrived.get(path)?;
        Some([Version::new(&self.commit, path), Version::new(revision, path)])
    }
}

impl Repository<'_> {
    /// The base of a task that began at `commit` and made the `own` commits. If HEAD has left that
    /// commit behind, as after a rebase, it is where the two parted.
    pub(super) fn base_commit(
        &self,
        commit: &str,
        own: &[String],
    ) -> Result<Option<BaseCommit>, Error> {
        let (Some(git), Head { commit: Some(head), merge_base, has_upstream, .. }) =
            (self.git, self.head()?)
        else {
            return Ok(None);
        };
        let start =
            self.common_ancestor(commit, head)?.or(merge_base.clone()).unwrap_or(head.clone());
        let mut base = BaseCommit::at(&start);
        if let Some(merge_base) = merge_base.as_ref().filter(|_| *has_upstream)
            && let Some(known) =
                self.common_ancestor(&start, merge_base)?.filter(|it| it != merge_base)
        {
            let (changed, prefix) = (git.between(&known, merge_base)?.into_keys(), git.prefix());
            base.arrived = changed
                .map(|path| (paths::from_folder(&prefix, path), merge_base.clone()))
                .collect();
            // The task's own commits are not undone by having reached the base branch.
            for MergedCommit { commit, is_own } in
                self.merged_since(&start, own, &[])?.into_iter().rev()
            {
                let touched = commit.paths.into_iter().filter(|_| is_own);
                base.arrived.extend(touched.map(|path| (path, format!("{}^", commit.id))));
            }
        }
        Ok(Some(base))
    }

    /// The commits after `start` that touch `paths` and are in the base branch, oldest first.
    pub(crate) fn merged_since(
        &self,
        start: &str,
        own: &[String],
        paths: &[&str],
    ) -> Result<Vec<MergedCommit>, Error> {
        let Head { merge_base: Some(merge_base), has_upstream: true, is_on_base, .. } =
            self.head()?
        else {
            return Ok(Vec::new());
        };
        let user = if *is_on_base { self.user_email()? } else { None };
        let is_own =
            |commit: &Commit| own.contains(&commit.id) || user.as_ref() == Some(&commit.committer);
        let commits = self.log(start, merge_base, paths)?.into_iter();
        Ok(commits.map(|commit| MergedCommit { is_own: is_own(&commit), commit }).collect())
    }
}
