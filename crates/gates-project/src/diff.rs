//! What has been weakened since a git commit, across all of a project's ledgers.

use gates_core::{Change, GateStatus};

use crate::{Error, Project, Review, Selection, Tracker};

/// The changes between a merge base and the work tree.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diff {
    /// The merge base.
    pub base: String,
    /// Every change, accounted for or not. An amendment's `replacement` is kept only if it names
    /// a live gate.
    pub changes: Vec<Change>,
}

impl Diff {
    /// The changes that are not accounted for, each as the status of a gate or a path.
    pub fn statuses(&self) -> Vec<GateStatus> {
        self.changes
            .iter()
            .filter(|change| !change.accepted)
            .map(|change| change.status(change.kind.reason(), &change.detail))
            .collect()
    }
}

impl Project {
    /// Compares the ledgers of `selection` with the merge base of `reference` and HEAD.
    pub fn diff(&self, reference: &str, selection: &Selection) -> Result<Diff, Error> {
        Tracker::detached(self).diff(reference, selection)
    }
}

impl Tracker<'_> {
    /// As [`Project::diff`], with any plans that this tracker [reads](Self::read_plans_with).
    pub fn diff(mut self, reference: &str, selection: &Selection) -> Result<Diff, Error> {
        let base = self.hold_to_base(selection, &Review::since(reference))?;
        Ok(Diff { base, changes: self.facts(selection).changes })
    }
}
