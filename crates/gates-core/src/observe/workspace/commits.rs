//! Questions about commits. Outside git, each answer is empty.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Files;
use crate::Ledger;
use crate::baseline::Touch;
use crate::observe::{Merged, Moment};

/// By path, what has been done to each file since some commit.
pub type Changes = BTreeMap<String, Touch>;

/// What git knows.
pub trait Commits: Files {
    /// Whether `error` is git's own failure, which no gate is to be blamed for.
    fn is_gits(error: &Self::Error) -> bool;

    fn position(&mut self) -> Result<Position, Self::Error>;

    /// The commit that is checked out, which costs less to find than the whole position.
    fn head(&mut self) -> Result<Option<String>, Self::Error>;

    /// The commit that `revision` names, if it names one.
    fn resolve(&mut self, revision: &str) -> Result<Option<String>, Self::Error>;

    /// The latest commit that both hold. `None` too if git no longer has one of them.
    fn common_ancestor(&mut self, one: &str, other: &str) -> Result<Option<String>, Self::Error>;

    /// The commits after `since` and up to `tip`, oldest first, merges included.
    fn commits_between(&mut self, since: &str, tip: &str) -> Result<Vec<String>, Self::Error>;

    /// Those of them that are no merge and touch `places`, or with no place, anything.
    fn log(&mut self, since: &str, tip: &str, places: &[&str]) -> Result<Vec<Commit>, Self::Error>;

    /// The latest commit that touched `path`.
    fn last_commit_of(&mut self, path: &str) -> Result<Option<String>, Self::Error>;

    /// Whether `branch` may once have been at `commit`, as it may if git keeps no log of it.
    fn may_have_been_at(&mut self, branch: &str, commit: &str) -> Result<bool, Self::Error>;

    /// The tips of the branches that hold `commit`, and that HEAD does not hold.
    fn unmerged_branches(&mut self, commit: &str) -> Result<Vec<String>, Self::Error>;

    /// The revisions in which stashes keep their files, tracked or not.
    fn stashes(&mut self) -> Result<Vec<String>, Self::Error>;

    fn user_email(&mut self) -> Result<Option<String>, Self::Error>;

    /// The files that differ between two commits.
    fn changed_between(&mut self, old: &str, new: &str) -> Result<Vec<String>, Self::Error>;

    /// What the work tree, as `now` sees it, has that `commit` had not.
    fn changes_from(&mut self, commit: &str, now: &mut Moment) -> Result<Changes, Self::Error>;

    /// Whether the file at `path` is absent only because a sparse checkout leaves it out.
    fn is_sparse_at(&mut self, path: &str, now: &mut Moment) -> Result<bool, Self::Error>;

    /// The files that HEAD holds in the places of ledgers.
    fn committed_ledgers(&mut self) -> Result<BTreeSet<String>, Self::Error>;

    /// The ledgers, plans and settings of `commit`.
    fn merged(&mut self, commit: &str) -> Result<Merged, Self::Error>;

    /// The ledger that each version holds, if it is there.
    fn ledgers(&mut self, versions: &[Version]) -> Result<Vec<Option<Ledger>>, Self::Error>;

    /// The text that each version holds, if it is there. One larger than a ledger holds none.
    fn texts(&mut self, versions: &[Version]) -> Result<Vec<Option<String>>, Self::Error>;

    /// What each version holds, if it is there. One over [`LARGEST_READ`](super::LARGEST_READ)
    /// holds nothing.
    fn blobs(&self, versions: &[Version]) -> Result<Vec<Option<Vec<u8>>>, Self::Error>;
}

/// Where HEAD is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Position {
    /// `None` before the first commit.
    pub head: Option<String>,
    /// `None` when HEAD is detached.
    pub branch: Option<String>,
    /// The latest commit of the base branch that HEAD holds.
    pub fork: Option<String>,
    /// Whether others' work can arrive from there, as it cannot into a base branch with no remote.
    pub has_upstream: bool,
    pub is_on_base: bool,
}

/// A commit, with the paths that it touched among those asked about.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Commit {
    pub id: String,
    pub committer: String,
    pub paths: Vec<String>,
}

/// A file as one revision has it.
#[derive(Clone, Debug, Hash)]
pub struct Version {
    pub revision: String,
    pub path: String,
}

impl Version {
    pub fn new(revision: &str, path: &str) -> Self {
        Self { revision: revision.to_owned(), path: path.to_owned() }
    }
}

/// As git names it.
impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:./{}", self.revision, self.path)
    }
}
