//! Tells whether the files have changed since a session began.

use std::path::PathBuf;

use gates_core::internal::SETTINGS;
use gates_project::{GlobList, Policy, Tracker};
use serde::{Deserialize, Serialize};

use gates_core::text::short_hash;

/// Hashes of what the project's files held at one moment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FileHashes {
    pub root: PathBuf,
    pub all: String,
    /// Of those that the policy wants a task for.
    required: String,
}

/// Which files have changed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edits {
    pub any: bool,
    pub required: bool,
}

impl Edits {
    pub(crate) fn all(has_changed: bool) -> Self {
        Self { any: has_changed, required: has_changed }
    }
}

impl FileHashes {
    /// `None` if they cannot be read.
    pub(crate) fn now(tracker: &Tracker<'_>, policy: &Policy) -> Option<Self> {
        let required = GlobList::new(&policy.require).ok()?;
        let settings =
            std::fs::read_to_string(tracker.project().root().join(SETTINGS)).unwrap_or_default();
        let all = short_hash(tracker.hash_of_files(None).ok()? + &settings);
        let root = tracker.project().root().to_owned();
        Some(Self { root, all, required: tracker.hash_of_files(Some(&required)).ok()? })
    }

    pub(crate) fn edits_since(&self, then: &Self) -> Edits {
        Edits { any: self.all != then.all, required: self.required != then.required }
    }
}
