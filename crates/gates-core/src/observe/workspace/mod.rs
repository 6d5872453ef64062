//! The questions that the rules put to a project. Paths start at its root, unless they are said to
//! be full.

mod commits;
mod files;
mod judges;
mod records;

use std::fmt::Debug;

pub use self::commits::{Changes, Commit, Commits, Position, Version};
pub use self::files::{Files, LARGEST_READ, Listing, Sight, Stamp};
pub use self::judges::{FileChange, Judge, Recovery, Role, Settings, Shell};
pub use self::records::{Journal, Recall, Store};
use super::LedgerAt;
use crate::Criterion;

/// What the rules find wrong with an answer, or with a request.
#[derive(Debug)]
pub enum Fault {
    Unreadable {
        action: &'static str,
        path: String,
        cause: String,
    },
    /// Git says that a ledger has changed, and cannot give what it held.
    Lost(Version),
    /// A base that cannot be compared with, and the command that would mend that.
    Base {
        cause: String,
        remedy: String,
    },
    /// A name that means nothing here.
    Unknown(String),
    Ambiguous {
        target: String,
        candidates: Vec<String>,
    },
    /// A ledger's error, which may be why a name means nothing.
    Invalid(Box<crate::Diagnostic>),
    /// A ledger with open gates, which was to be archived for no reason.
    Unfinished {
        ledger: String,
        open: Vec<String>,
    },
    /// The name of a gate that cannot stand in another's place.
    BadReplacement(String),
}

/// A project, with its files, its commits and its judges.
pub trait Workspace: Files + Commits + Judge + Debug {
    type Records: Journal + Debug;

    /// The settings in the work tree.
    fn settings(&self) -> &Self::Settings;

    /// The ledger at `path`, if it can be read.
    fn read(&self, path: &str) -> Option<Self::File>;

    /// The paths at which the root and the scopes may have ledgers.
    fn ledger_paths(&self) -> Result<Vec<String>, Self::Error>;

    /// Every ledger that can be read.
    fn all_ledgers(&self) -> Result<Vec<Self::File>, Self::Error> {
        let files = self.ledger_paths()?.into_iter().filter_map(|path| self.read(&path));
        Ok(files.filter(|file| !file.is_passed_over()).collect())
    }

    /// The folder of each scope.
    fn scope_folders(&self) -> Vec<String>;

    /// Whether `folder` is the root of another project.
    fn is_a_root(&self, folder: &str) -> bool;

    /// Whether a pipeline could have the file at `path` too.
    fn can_hold(&self, path: &str) -> bool;

    /// The criteria in the file at `path`. It is an error if there are none.
    fn criteria_at(&self, path: &str) -> Result<Vec<Criterion>, Self::Error>;

    /// The criteria in `text`, if it has any.
    fn criteria_in(&self, text: String) -> Vec<Criterion>;
}
