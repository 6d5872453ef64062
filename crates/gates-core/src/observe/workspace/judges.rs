//! Questions for lint and for test integrity, whose parsers this crate does without.

use std::fmt::Debug;

use super::{Files, Listing};
use crate::baseline::TestChange;
use crate::observe::LedgerAt;
use crate::{Gate, Policy};

/// A project's `gates.toml`.
pub trait Settings: Clone + Debug + Default {
    /// The settings in `bytes`, if they are valid.
    fn from_bytes(bytes: Vec<u8>) -> Option<Self>;

    fn is_strict(&self) -> bool;

    fn policy(&self) -> &Policy;

    /// What is wrong with the `[lint]` table, if anything.
    fn lint_fault(&self) -> Option<String>;

    /// A mark of the `[integrity]` table.
    fn integrity_mark(&self) -> u64;

    /// Each way in which these settings ask less than those of `baseline`.
    fn loosenings(&self, baseline: &Self) -> Vec<String>;

    /// What governs a change from `baseline` to these: they apply, except where they ask less.
    #[must_use]
    fn with_all_of(&self, baseline: &Self) -> Self;
}

/// Reads gates and tests, under the settings that govern.
pub trait Judge: Files {
    type File: LedgerAt;
    type Settings: Settings;

    /// The lint rule, if any, by which `gate` passes whatever the work.
    fn cannot_fail(
        &self,
        settings: &Self::Settings,
        file: &Self::File,
        gate: &Gate,
        shell: Shell,
    ) -> Option<String>;

    /// What each of `paths` is to the tests.
    fn roles(&self, settings: &Self::Settings, paths: &[String]) -> Result<Vec<Role>, Self::Error>;

    /// What `changes` have done to the tests, in a work tree of this `listing`.
    fn examine_tests(
        &mut self,
        settings: &Self::Settings,
        changes: Vec<FileChange>,
        recoveries: Vec<Recovery>,
        listing: &Listing,
    ) -> Result<Vec<TestChange>, Self::Error>;

    /// The names of the tests that `changes` add.
    fn added_tests(
        &mut self,
        settings: &Self::Settings,
        changes: Vec<FileChange>,
    ) -> Result<Vec<String>, Self::Error>;

    /// What was last given to [`keep_memo`](Self::keep_memo), in this process or an earlier one.
    fn memo(&self) -> Vec<u8>;

    fn keep_memo(&mut self, memo: Vec<u8>);
}

/// Whether lint can read a shell's language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shell {
    Posix,
    Foreign,
}

impl Shell {
    /// This platform's own.
    pub(crate) const NATIVE: Self = if cfg!(windows) { Self::Foreign } else { Self::Posix };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// A test, a fixture, or a runner's settings.
    Judge,
    Source,
    Document,
}

/// One file that differs from the baseline.
#[derive(Debug)]
pub struct FileChange {
    pub path: String,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
}

/// What the runs show of a gate that failed and now passes.
#[derive(Debug, Default)]
pub struct Recovery {
    /// The tests that failed.
    pub failed: Vec<String>,
    /// The tests that the task had added by then.
    pub written: Vec<String>,
    pub passed: Vec<String>,
    pub skipped: Vec<String>,
    /// The files that its CHECK names.
    pub named_files: Vec<String>,
}
