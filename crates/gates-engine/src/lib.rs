//! Whole jobs on a project: [`status`](Engine::status), [`check`](Engine::check),
//! [`ci`](Engine::ci), [`lint`](Engine::lint) and [`prove`](Engine::prove).
//!
//! An [`Engine`] prints nothing, and reads the environment only to mask its secrets. The caller
//! supplies the [`Executor`], the [`Cancel`] flag, any stored [`Approvals`], and an [`Observer`]
//! for [`Event`]s. By default no command is approved. Every type that appears in a signature is
//! re-exported, and so are the crates beneath this one.
//!
//! ```
//! use gates_core::Verdict;
//! use gates_engine::{Engine, Project, Query};
//!
//! let folder = tempfile::tempdir()?;
//! let ledger = "- [ ] G1: it greets\n  CHECK: echo hello\n  EXPECT: hello\n";
//! std::fs::write(folder.path().join("GATES.md"), ledger)?;
//!
//! let project = Project::open(folder.path())?;
//! let mut engine = Engine::new(&project);
//! assert_eq!(engine.check(&Query::default(), &mut ())?.verdict(), Verdict::Unmet);
//!
//! engine.options.approve = true;
//! assert_eq!(engine.check(&Query::default(), &mut ())?.verdict(), Verdict::AllMet);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod accept;
mod check;
mod ci;
mod consent;
mod engine;
mod event;
mod facts;
mod nesting;
mod prove;
mod running;
mod vigil;
mod workspace;

pub use ci::{Amendments, CiOptions, Partition, PartitionBy};
pub use engine::{Engine, Options};
pub use event::{Event, Observer, Request};
pub use facts::Linted;
pub use gates_core::{
    self, Assessment, Caveat, CaveatKind, Change, Class, Diagnostic, Ending, Failure, Finding,
    GateBuilder, GateStatus, Ledger, Level, Mask, Proof, Reason, Run, Setting, State, Verdict,
};
pub use gates_exec::{
    self, Approvals, Approved, Cancel, Executor, Files, Invocation, OnHost, Shell, ShellExecutor,
};
pub use gates_lint::{self, CustomRule, OptionsError};
pub use gates_plan::{self, Acceptance, Handback};
pub use gates_project::sessions::Caller;
pub use gates_project::{self, Diff, Project, Query, Selection, Tracker};
pub use nesting::Nesting;
pub use prove::{Breaks, Proofs, ProveOptions, Standard};
pub use vigil::Vigil;
pub use workspace::Workspace;

/// Why a job could not be done. A ledger's own errors are in its assessment instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The project could not be read or written.
    #[error(transparent)]
    Project(#[from] gates_project::Error),
    /// A leaf could not be settled.
    #[error(transparent)]
    Plan(#[from] gates_plan::Error),
    /// `[lint]` in `gates.toml` names an unknown rule or level.
    #[error("gates.toml: {0}")]
    LintOptions(#[from] gates_lint::OptionsError),
    /// A check asked, directly or not, for its own gate to be run.
    #[error(
        "gate {0} is already running, and its own CHECK led back to it; name the other gates or ledgers instead"
    )]
    Reentered(String),
    /// A [`Vigil`] could not put its baseline back.
    #[error("the baseline cannot be restored, since {0}")]
    NoBaseline(String),
    /// The executor answered with [`Run::outage`]. The results of finished gates are kept.
    #[error("the checks could not be run: {0}")]
    Outage(String),
    /// The [`Cancel`] flag was raised.
    #[error("interrupted; the results of finished gates are kept")]
    Cancelled,
}

impl From<Error> for gates_core::Diagnostic {
    fn from(error: Error) -> Self {
        match error {
            Error::Project(error) => error.into(),
            Error::Plan(error) => error.into(),
            other => Self::error(other.to_string()),
        }
    }
}
