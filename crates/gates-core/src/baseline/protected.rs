//! PROTECT: files that must stay as they were.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Content;

/// What a ledger's protected files held when each glob was first seen. This is stored.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Protected {
    /// The globs whose files have been taken in.
    pub globs: Vec<String>,
    /// The files.
    pub files: BTreeMap<String, Content>,
    /// For a path, how many AMEND lines named it, and what it held when the last appeared.
    pub(crate) amended: BTreeMap<String, (usize, Option<Content>)>,
}

/// What was done to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Touch {
    /// It is new.
    Added,
    /// It holds something else.
    Changed,
    /// It is gone.
    Deleted,
}

/// A file that PROTECT has covered.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GuardedFile {
    /// What the task has done to it, if anything.
    pub touch: Option<Touch>,
    /// What it holds now.
    pub holds: Option<Content>,
}

/// What a task has promised to leave alone, and whether it has.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Guard {
    /// The globs that have been in its PROTECT, without the exclusions.
    pub globs: Vec<String>,
    /// The files that they covered, by path. `None` where only the ledgers' text is known.
    pub files: Option<BTreeMap<String, GuardedFile>>,
}
