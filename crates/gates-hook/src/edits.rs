//! Tells whether the files have changed since a session began.

use std::path::PathBuf;

use gates_core::GlobList;
use gates_core::baseline::SETTINGS;
use gates_project::Tracker;
use serde::{Deserialize, Serialize};

use gates_core::text::short_hash;

/// Marks of what the project's files held at one moment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Files {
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

impl Files {
    /// `None` if they cannot be read.
    pub(crate) fn now(tracker: &mut Tracker<'_>) -> Option<Self> {
        let required = GlobList::new(&tracker.settings().policy.require).ok()?;
        let settings =
            std::fs::read_to_string(tracker.project().root().join(SETTINGS)).unwrap_or_default();
        let all = short_hash(&(tracker.mark_of_files(None).ok()? + &settings));
        let root = tracker.project().root().to_owned();
        Some(Self { root, all, required: tracker.mark_of_files(Some(&required)).ok()? })
    }

    pub(crate) fn edits_since(&self, then: &Self) -> Edits {
        Edits { any: self.all != then.all, required: self.required != then.required }
    }
}
