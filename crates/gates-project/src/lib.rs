//! A project on disk: finds its ledgers, writes them safely, and gathers the facts that
//! [`gates_core::assess`] needs. It never runs a CHECK.
//!
//! - [`Project`] is a root folder with its [`Config`].
//! - [`Project::select`] turns targets into a [`Selection`] of loaded ledgers.
//! - [`Tracker`] holds the [`Records`] of earlier runs and compares them with the files as they are.
//! - [`Project::update`] edits a ledger under a lock and replaces it atomically.
//! - [`Project::diff`] lists what was weakened since a git commit.
//!
//! ```
//! use gates_core::Verdict;
//! use gates_project::{Project, Query, Tracker};
//!
//! let folder = tempfile::tempdir()?;
//! std::fs::write(folder.path().join("GATES.md"), "- [ ] G1: the notes are reviewed\n")?;
//!
//! let project = Project::open(folder.path())?;
//! let selection = project.select(&Query::default())?;
//! assert_eq!(Tracker::new(&project).assess(&selection).verdict(), Verdict::Unmet);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod amend;
mod archive;
mod config;
mod criteria;
mod diff;
mod disk;
mod error;
pub mod files;
mod git;
mod globs;
mod layout;
mod ledger_file;
mod project;
mod records;
mod selection;
pub mod sessions;
mod snapshot;
mod strays;
mod targets;
mod template;
mod tracker;

pub use amend::FileAmendment;
pub use archive::Archived;
pub use config::{Config, EvidenceConfig, HookConfig, IntegrityConfig};
pub use criteria::HeldCriterion;
pub use diff::Diff;
pub use error::Error;
pub use gates_core::observe::{Circumstances, Examination, Handout, Surroundings};
pub use git::Git;
pub use globs::Globs;
pub use layout::{Scope, is_ours};
pub use ledger_file::LedgerFile;
pub use project::Project;
pub use records::{Keepsake, Records, Transaction};
pub use selection::Selection;
pub use targets::Query;
pub use tracker::{Fingerprint, Finished, PlanReader, Review, RunRecord, Site, Tracker};
