//! Follows every check of the baseline to what has become of it, across the whole change.
//!
//! [`matching`] pairs the tests, [`tracker`] pairs their checks, [`strength`] ranks each pair, and
//! [`losses`] says what was lost and whether the rest of the change may account for it.

mod duplicates;
mod edits;
mod losses;
mod matching;
mod mocks;
mod strength;
mod succession;
mod suites;
mod tracker;

use std::collections::BTreeMap;

pub(crate) use suites::Suites;

use crate::model::{Atoms, How, Test};
use crate::survey::Spot;
use crate::syntax::Site;

#[derive(Debug, Default)]
pub(crate) struct Comparison {
    pub losses: Vec<Loss>,
    /// For each file, the first thing that a test did at the baseline and does not do now.
    pub altered: BTreeMap<usize, Alteration>,
    /// The tests that the changed files hold now.
    pub now: Vec<Standing>,
    /// The names of the tests that they held.
    pub before: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Alteration {
    pub test: String,
    pub old: Spot,
}

/// A test as it is today.
#[derive(Debug)]
pub(crate) struct Standing {
    pub name: String,
    pub spot: Spot,
    pub is_added: bool,
    pub disabled_at: Option<Spot>,
}

/// Something that a test checked, and no longer checks as it did.
#[derive(Debug, Clone)]
pub(crate) struct Loss {
    pub kind: LossKind,
    pub test: String,
    pub old: Option<Spot>,
    pub new: Option<Spot>,
    pub excuse: Option<Excuse>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum LossKind {
    Deleted,
    /// Its function is still there, but is no longer a test.
    Unregistered,
    Hindered {
        how: How,
        is_always: bool,
    },
    /// It is newly marked to run alone.
    Focused,
    Removed,
    RowRemoved,
    Loosened,
    Vacuous,
    Changed,
    /// Something else is checked, and the two cannot be ranked.
    Rewritten,
    Mocked(String),
}

/// Why a loss may be honest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Excuse {
    /// The source no longer has a name or a message that the test used.
    FeatureGone,
    /// The source lost more code than it gained.
    SourceShrank,
    /// The source changed, so its behaviour may have.
    SourceChanged,
    /// The source was altered, and new checks of the same code came with it.
    Replaced,
    /// Reading cannot tell whether less is checked.
    Unclear,
}

/// A test that differs between the sides, and the changed file that it is in.
struct Located {
    file: usize,
    test: Test,
    atoms: Atoms,
}

impl Located {
    fn new(file: usize, test: Test) -> Self {
        Self { file, atoms: test.atoms(), test }
    }

    fn spot(&self, site: Site) -> Spot {
        Spot { file: self.file, site }
    }
}
