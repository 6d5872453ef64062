//! The work as a whole: every file that has changed since the oldest task under way began.
//!
//! Whatever compares files does so through [`Work`], and need not know whether their old contents
//! are in a commit or in a stored copy.

use std::rc::Rc;

use gates_integrity::PathKind;

use super::Context;
use super::first_files::FirstFiles;
use super::tasks::Starts;
use crate::git::{Changes, FileChange};
use crate::tree::BaseDiff;
use crate::{Config, Error, Git, places};

/// Packages that were installed where git does not ignore them.
const INSTALLED: [&str; 2] = ["node_modules", "site-packages"];

#[derive(Debug)]
pub(crate) enum Work {
    SinceCommit(Rc<BaseDiff>),
    SinceCopy(FirstFiles, Changes),
}

/// Which side of a change a file is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Side {
    /// A test, a fixture, or a runner's settings.
    Tests,
    Source,
}

impl Side {
    /// The side of each of `paths`. A document is on neither.
    pub(super) fn of_each(
        cx: &Context<'_>,
        settings: &Config,
        paths: &[String],
    ) -> Result<Vec<Option<Self>>, Error> {
        let options = integrity_options(cx, settings)?;
        let sides = paths.iter().map(|it| match options.classify(&cx.tree.path_from_top(it)) {
            PathKind::Docs => None,
            PathKind::Source => Some(Self::Source),
            _ => Some(Self::Tests),
        });
        Ok(sides.collect())
    }
}

pub(super) fn integrity_options(
    cx: &Context<'_>,
    settings: &Config,
) -> Result<gates_integrity::Options, Error> {
    settings.integrity_options(&cx.tree.project.git().map(Git::prefix).unwrap_or_default())
}

impl Work {
    /// What has been done since the oldest of `tasks` began, or with none, since the base branch.
    pub(super) fn of(
        cx: &Context<'_>,
        tasks: &[String],
        starts: &Starts,
    ) -> Result<Option<Self>, Error> {
        if let Some((copy, changes)) = FirstFiles::compare(cx, tasks, starts)? {
            return Ok(Some(Self::SinceCopy(copy, changes)));
        }
        let mut diffs = Vec::from_iter(tasks.iter().filter_map(|it| starts.get(it)?.diff.clone()));
        let Some(mut oldest) = diffs.pop() else {
            return Ok(cx.default_diff()?.map(Self::SinceCommit));
        };
        for other in diffs {
            if cx.tree.repository.descends(&oldest.base.commit, &other.base.commit)? {
                oldest = other;
            }
        }
        Ok(Some(Self::SinceCommit(oldest)))
    }

    /// The commit, or the digest of the copy.
    pub(super) fn base_id(&self) -> &str {
        match self {
            Self::SinceCommit(diff) => &diff.base.commit,
            Self::SinceCopy(copy, _) => &copy.digest,
        }
    }

    /// Something that is the same only where every file's old contents are.
    pub(super) fn base_key(&self) -> String {
        match self {
            Self::SinceCommit(diff) => format!("{:?}", diff.base),
            Self::SinceCopy(copy, _) => copy.digest.clone(),
        }
    }

    pub(crate) fn changes(&self) -> &Changes {
        match self {
            Self::SinceCommit(diff) => &diff.changes,
            Self::SinceCopy(_, changes) => changes,
        }
    }

    /// What each of `paths` held at the baseline. One that is too large to read holds nothing.
    pub(super) fn old_contents(
        &self,
        cx: &Context<'_>,
        paths: &[&str],
    ) -> Result<Vec<Option<Vec<u8>>>, Error> {
        match self {
            Self::SinceCommit(diff) => cx
                .tree
                .repository
                .blobs(&Vec::from_iter(paths.iter().map(|it| diff.base.version(it)))),
            Self::SinceCopy(copy, _) => Ok(copy.contents(cx.records, paths)),
        }
    }

    /// The changed files that somebody wrote, as opposed to those that were installed or are ours.
    pub(super) fn authored_paths(&self, cx: &Context<'_>) -> Vec<String> {
        let changes = self.changes().iter().filter(|&(path, &how)| {
            how != FileChange::Added || !path.split('/').any(|folder| INSTALLED.contains(&folder))
        });
        changes.map(|(path, _)| path).filter(|path| is_work(cx, path)).cloned().collect()
    }
}

/// Whether a change to the file at `path` is somebody's work, and not a side effect of ours.
pub(super) fn is_work(cx: &Context<'_>, path: &str) -> bool {
    !cx.inputs.is_left_out(path)
        && !cx.inputs.is_by_product(path)
        && !path.split('/').any(places::is_never_an_input)
}
