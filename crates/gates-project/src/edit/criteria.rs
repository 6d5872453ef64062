//! Specifications on disk, and the ledger that answers for a criterion.

use std::io;
use std::path::Path;

use gates_criteria::{MAX_BYTES, Specification};

use crate::ledgers::Target;
use crate::{Error, Project, Query, Tracker, files};

const OUTSIDE: &str = "it is outside the project, so save a copy inside";

/// A criterion, and the ledger that is held to it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct HeldCriterion {
    /// The path of the ledger.
    pub ledger: String,
    /// The criterion's key.
    pub key: String,
}

impl Project {
    /// The criteria in the file at the root-relative `path`.
    pub fn specification(&self, path: &str) -> Result<Specification, Error> {
        let bytes = files::read_up_to(&self.root().join(path), MAX_BYTES);
        gates_criteria::read(bytes.map_err(Error::io("read", path))?)
            .map_err(|source| Error::Criteria { path: path.to_owned(), source })
    }

    /// As [`specification`](Self::specification), for a ledger, whose file must be one that a
    /// pipeline will have too.
    pub(crate) fn held_specification(&self, path: &str) -> Result<Specification, Error> {
        match self.can_hold(path) {
            true => self.specification(path),
            false => Err(Error::io("take criteria from", path)(io::Error::other(OUTSIDE))),
        }
    }

    /// Whether `path` is a relative one to a place in the git work tree, or else in the project.
    pub(crate) fn can_hold(&self, path: &str) -> bool {
        let top = self.git().map_or(self.root(), |git| git.top());
        !Path::new(path).has_root() && files::normalize(&self.root().join(path)).starts_with(top)
    }

    /// The criterion that `target` names in the ledgers of `query`, with or without `ledger:`
    /// before its key. It may have been deleted within the task.
    pub fn find_criterion(&self, query: &Query, target: &str) -> Result<HeldCriterion, Error> {
        let selection = self.select(query)?;
        let assessment = Tracker::new(self).assess(&selection);
        let Target { file, id } = selection.criterion(&assessment, target)?;
        Ok(HeldCriterion { ledger: file.path.clone(), key: id.unwrap_or(target).to_owned() })
    }
}
