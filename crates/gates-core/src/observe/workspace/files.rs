//! Questions about the files of the work tree.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Fault;
use crate::{Content, GlobError};

/// A larger file is known only to have changed.
pub const LARGEST_READ: usize = 16 << 20;

/// The work tree as it is when each question is put.
pub trait Files {
    type Error: Display + From<Fault> + From<GlobError>;

    /// The full path of the project's root.
    fn root(&self) -> &Path;

    /// The full path of the folder whose files can bear on the project.
    fn extent(&self) -> &Path;

    /// How a `full` path is shown and stored.
    fn relative(&self, full: &Path) -> String;

    /// The full path of what is at `path`, with links resolved, if anything is.
    fn real_path(&self, path: &str) -> Option<PathBuf>;

    /// The stamp of what is at `path`, if anything is.
    fn stamp(&self, path: &str) -> Option<Stamp>;

    /// What the file at `path` holds, up to one byte past `limit`. `None` if there is no file.
    fn contents(&self, path: &str, limit: usize) -> Result<Option<Vec<u8>>, Self::Error>;

    /// The files that are tracked, or not ignored.
    fn list(&mut self) -> Result<Arc<Listing>, Self::Error>;

    /// What is at each of `paths`, as far as that can be told without reading it.
    fn glimpse(&self, paths: &[String]) -> Vec<Sight>;

    /// Adds to the glimpses of `paths` what each file holds.
    fn read_into(&mut self, paths: &[String], sights: &mut [Sight]);

    /// The names in `folder`, in natural order.
    fn names_in(&self, folder: &str) -> Vec<String>;

    /// The names in `folder` that are not those of folders.
    fn files_in(&self, folder: &str) -> Vec<String>;

    /// Every file beneath `folder`, ignored or not, and through links. `None` if it is no folder.
    fn files_beneath(&self, folder: &str) -> Result<Option<Vec<String>>, Self::Error>;

    /// Is told that anything may have changed since the last question.
    fn doubt(&mut self);

    /// Is told that answers will be wanted again, so that it pays to note what they rest on.
    fn expect_more(&mut self);
}

/// The files of a work tree.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Listing {
    /// In order.
    pub files: Vec<String>,
    pub untracked: HashSet<String>,
    /// The folders that could not be read, each with the cause.
    pub unreadable: BTreeMap<String, String>,
    /// The files that git has been told not to look at, from the top of the work tree.
    pub overlooked: Vec<String>,
    /// A digest of the entries of every index.
    pub index: String,
    /// A mark of that and of the files' names.
    pub mark: u64,
}

impl Listing {
    pub(crate) fn position(&self, path: &str) -> Option<usize> {
        self.files.binary_search_by(|listed| listed.as_str().cmp(path)).ok()
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.position(path).is_some()
    }

    pub(crate) fn is_tracked(&self, path: &str) -> bool {
        self.has(path) && !self.untracked.contains(path)
    }
}

/// Changes whenever a file's contents do, unless both changes fall in one tick of the clock. Its
/// times are in nanoseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "[u64; 4]", into = "[u64; 4]")]
pub struct Stamp {
    /// The last change of any kind, which on Unix no program can set back.
    pub changed: u64,
    pub modified: u64,
    pub size: u64,
    pub inode: u64,
}

impl From<[u64; 4]> for Stamp {
    fn from([changed, modified, size, inode]: [u64; 4]) -> Self {
        Self { changed, modified, size, inode }
    }
}

impl From<Stamp> for [u64; 4] {
    fn from(Stamp { changed, modified, size, inode }: Stamp) -> Self {
        [changed, modified, size, inode]
    }
}

/// What was at a path when it was looked at. The default is nothing, or nothing that is a file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sight {
    pub stamp: Stamp,
    pub content: Option<Content>,
    /// Why it could not be read.
    pub fault: Option<Box<str>>,
}

impl Sight {
    pub(crate) fn is_something(&self) -> bool {
        self.content.is_some() || self.fault.is_some()
    }

    /// What the file at `path` holds. It is an error if it cannot be read.
    pub(crate) fn readable(&self, path: &str) -> Result<Option<Content>, Fault> {
        self.fault.as_deref().map_or(Ok(self.content), |cause| {
            Err(Fault::Unreadable { action: "read", path: path.into(), cause: cause.into() })
        })
    }
}
