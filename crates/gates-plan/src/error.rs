//! Why a step was not taken.

use gates_core::Diagnostic;

use crate::Conflict;

/// Why a step was not taken.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error(transparent)]
    Project(#[from] gates_project::Error),
    /// The step is not possible as things stand. Nothing was changed.
    #[error("{cause}")]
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

/// A `gates` command that would move things on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Next {
    /// The subcommand, such as `plan accept`.
    pub name: &'static str,
    /// Its arguments, unquoted.
    pub args: Vec<String>,
}

impl Next {
    pub(crate) fn new<T: AsRef<str>>(name: &'static str, args: &[T], scope: &str) -> Self {
        let args = args.iter().map(AsRef::as_ref).chain(["--scope", scope]);
        Self { name, args: args.map(str::to_owned).collect() }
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
