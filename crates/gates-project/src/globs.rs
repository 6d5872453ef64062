//! The globs of INPUTS, OWNS and PROTECT.

use gates_core::{GlobError, GlobList};

use crate::Error;

/// A list of globs relative to the project root. `!` excludes, and a match on a folder covers
/// everything beneath it.
#[derive(Clone, Debug)]
pub struct Globs {
    list: GlobList,
}

impl Globs {
    /// Compiles `globs`.
    pub fn new<T: AsRef<str>>(globs: &[T]) -> Result<Self, Error> {
        Ok(Self { list: GlobList::new(globs)? })
    }

    /// Whether the root-relative `path` is included and not excluded.
    pub fn matches(&self, path: &str) -> bool {
        self.list.matches(path)
    }
}

impl From<GlobError> for Error {
    fn from(GlobError { glob, cause, .. }: GlobError) -> Self {
        Self::Glob { glob, cause }
    }
}
