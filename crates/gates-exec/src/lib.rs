//! Consent to run a gate's command, and running it.
//!
//! An [`Invocation`] is everything that consent is bound to. It becomes [`Approved`] through
//! stored [`Approvals`], or through a caller's own word, and only then can an [`Executor`] take it.
//! Approval is consent, not a sandbox: an approved command can do whatever its user can.
//!
//! ```
//! use gates_core::{Ending, Ledger};
//! use gates_exec::{Cancel, Executor, Invocation, Shell, ShellExecutor};
//!
//! let ledger = Ledger::parse("- [ ] G1: it greets\n  CHECK: echo hello\n");
//! let (folder, shell) = (std::env::temp_dir(), Shell::system());
//! let invocation = Invocation::new(folder.join("GATES.md"), &ledger.gates()[0], folder, shell);
//!
//! let run = ShellExecutor.run(&invocation.consent_given(), &Cancel::default());
//! assert_eq!(run.map(|run| run.ending), Some(Ending::Exited(0)));
//! ```

mod approvals;
mod executor;
mod invocation;
mod process;
mod shell;

pub use approvals::{Approval, Approvals, MissingApproval};
pub use executor::{Executor, Files, OnHost};
pub use invocation::{Approved, Invocation};
pub use process::{Cancel, ShellExecutor};
pub use shell::Shell;

/// Why approvals or a shell cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error(
        "the approval folder {0} is inside the project, where a checkout could forge it; set GATES_APPROVAL_DIR to a folder outside"
    )]
    StoreInsideProject(std::path::PathBuf),
    #[error("other users can write to the approval folder {0}; `chmod 700` it")]
    StoreNotPrivate(std::path::PathBuf),
    #[error("cannot use the approval folder {folder}: {source}")]
    Store { folder: std::path::PathBuf, source: std::io::Error },
    #[error("the shell `{0}` was not found")]
    NoShell(String),
}
