//! Why a step was not taken.

use std::fmt;
use std::sync::Arc;

use gates_core::Diagnostic;
use serde::Serialize;

/// Why a step was not taken.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error(transparent)]
    Project(#[from] gates_project::Error),
    /// The step is not possible as things stand. Nothing was changed.
    #[error("{cause}")]
    #[non_exhaustive]
    Refused {
        /// Why.
        cause: String,
        /// What to do about it.
        next: Option<Next>,
    },
    /// Paths are held by other leases. Nothing was claimed.
    #[error("{}", .0.iter().map(Conflict::to_string).collect::<Vec<_>>().join("; "))]
    Conflict(Vec<Conflict>),
}

/// A claim that an existing lease stands in the way of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Conflict {
    /// The leaf that claimed.
    pub leaf: String,
    /// The glob that it wanted.
    pub glob: String,
    /// What is in the way: `scope/leaf`, or the path of a record that cannot be read.
    pub holder: String,
    /// The glob that is in the way. A record that cannot be read has none, and holds every path.
    pub held: Option<String>,
    /// The command that would free the path.
    #[serde(skip)]
    pub release: Option<Next>,
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { leaf, glob, holder, .. } = self;
        match &self.held {
            Some(held) => write!(f, "{glob} of {leaf} overlaps {held}, held by {holder}"),
            None => write!(f, "{holder} is no valid lease, so it holds every path until deleted"),
        }
    }
}

/// A `gates` command that would move things on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Next {
    subcommand: &'static str,
    /// Shared, since every leaf of an open wave has the one command that names them all.
    args: Arc<[String]>,
}

impl Next {
    /// The subcommand, such as `plan accept`.
    pub fn subcommand(&self) -> &str {
        self.subcommand
    }

    /// Its arguments, unquoted.
    pub fn args(&self) -> &[String] {
        &self.args
    }

    pub(crate) fn new<T: AsRef<str>>(subcommand: &'static str, args: &[T], scope: &str) -> Self {
        let args = args.iter().map(AsRef::as_ref).chain(["--scope", scope]);
        Self { subcommand, args: args.map(str::to_owned).collect() }
    }
}

impl Error {
    pub(crate) fn refused(cause: impl Into<String>) -> Self {
        Self::Refused { cause: cause.into(), next: None }
    }

    pub(crate) fn try_instead(cause: impl Into<String>, next: Next) -> Self {
        Self::Refused { cause: cause.into(), next: Some(next) }
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Project(gates_project::Error::Invalid(Box::new(diagnostic)))
    }
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        match error {
            Error::Project(error) => error.into(),
            other => Self::error(other.to_string()),
        }
    }
}
