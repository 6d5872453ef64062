//! Works out the facts of a verdict: which baseline each task has, what a pass depends on, and
//! whether that still holds.
//!
//! Every rule is here, and no I/O. The rules put their questions to a workspace, which
//! `gates-project` answers from the disk and from git. That seam between the two crates is hidden
//! from these pages, and may change in any release. The types that are shown are those that
//! `gates_project::Tracker` takes and gives.

#![expect(missing_docs, reason = "in the hidden seam, what a name says is not said again")]

mod amending;
mod branches;
mod history;
mod inputs;
mod ledger_at;
mod naming;
mod observer;
mod origin;
mod retiring;
mod runs;
mod subject;
mod tree;
mod watch;
mod workspace;

#[doc(hidden)]
pub mod names;
#[doc(hidden)]
pub mod owners;
#[doc(hidden)]
pub mod paths;
#[doc(hidden)]
pub mod places;
#[doc(hidden)]
pub mod releases;

pub use self::observer::Handout;
pub use self::runs::{Circumstances, Site};
pub use self::watch::{Examination, Surroundings};
#[doc(hidden)]
pub use self::{
    amending::Amending,
    branches::{Ref, base_among, unknown_base},
    history::{Merged, Split, Viewer},
    inputs::Print,
    ledger_at::LedgerAt,
    naming::{Meant, ToArchive, is_called},
    observer::{BASELINE_FILES, BASELINE_KEYS, PlanReader, Since},
    retiring::Retirement,
    runs::RunRecord,
    subject::{Extent, Pick, Subject},
    tree::{Moment, Tree, mark},
    watch::{Completed, Watch},
    workspace::*,
};
