//! How a command ends.

use std::process::ExitCode;

use gates_core::{Diagnostic, Verdict};

/// The exit codes, which are public API.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Exit {
    /// All met, or done.
    Done = 0,
    /// Unmet, handoff or findings.
    No = 1,
    /// Usage, parse or infrastructure: there is no answer.
    Error = 2,
    /// A lease is in the way.
    Conflict = 3,
}

impl Exit {
    pub(crate) fn unless(fails: bool) -> Self {
        if fails { Self::No } else { Self::Done }
    }
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::AllMet | Verdict::PartitionMet | Verdict::Retired => Self::Done,
            Verdict::Unmet | Verdict::Handoff => Self::No,
            _ => Self::Error,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// Whatever stopped a command from doing its job.
#[derive(Debug)]
pub(crate) struct Fault(pub Box<Diagnostic>);

impl<T: Into<Diagnostic>> From<T> for Fault {
    fn from(error: T) -> Self {
        Self(Box::new(error.into()))
    }
}

impl Fault {
    pub(crate) fn new(cause: impl ToString) -> Self {
        Diagnostic::error(cause.to_string()).into()
    }
}

pub(crate) type CommandResult = Result<Exit, Fault>;
