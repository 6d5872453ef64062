//! Which ledgers are history: over, and just as the base branch has them.
//!
//! A scope is history only as a whole, with its plan and its waves.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::observer::Memory;
use super::places::{self, unit_of};
use super::{LedgerAt, Settings, Tree, Workspace, mark};
use crate::{GlobList, Ledger, Policy};

/// The ledgers of one commit. They are read once, and then known by their marks.
#[derive(Default, Serialize, Deserialize)]
pub struct Merged {
    standing: Option<Vec<String>>,
    /// By unit: a mark of its files, if it has nothing open.
    units: BTreeMap<String, Option<u64>>,
}

/// Whose view of history is wanted.
pub enum Viewer<'a, R> {
    /// Whoever works here with these records, for whom the last task stays current.
    Worker(&'a R),
    Reviewer,
}

/// A project's ledgers, parted at a commit.
#[derive(Debug, Default)]
pub struct Split {
    /// The paths of those that count.
    pub present: Vec<String>,
    /// The units that do not.
    pub history: BTreeSet<String>,
}

/// Marks add up, so that their order is of no account. Nor are line ends.
fn mark_of(path: &str, mut bytes: Vec<u8>) -> u64 {
    if memchr::memchr(b'\r', &bytes).is_some() {
        bytes.retain(|&byte| byte != b'\r');
    }
    mark((path, bytes))
}

fn is_over(path: &str, bytes: &[u8]) -> bool {
    let ledger = places::is_ledger_place(path).then(|| Ledger::from_bytes(bytes));
    ledger.is_none_or(|ledger| ledger.is_settled() || ledger.is_prose())
}

impl Merged {
    /// Whether a file at `path` belongs to a unit.
    pub fn wants(path: &str) -> bool {
        places::is_ledger_place(path) || places::is_plan_file(path)
    }

    /// A commit with this `policy`, and these paths and contents.
    pub fn new(policy: &Policy, files: impl Iterator<Item = (String, Option<Vec<u8>>)>) -> Self {
        let mut units = BTreeMap::new();
        for (path, bytes) in files {
            let own = bytes.filter(|it| is_over(&path, it)).map(|bytes| mark_of(&path, bytes));
            let sum = units.entry(unit_of(&path).to_owned()).or_insert(Some(0_u64));
            *sum = sum.zip(own).map(|(sum, own)| sum.wrapping_add(own));
        }
        Self { standing: policy.standing.clone(), units }
    }

    /// The units that are over, less those that hold one of `ledgers` that stands.
    pub(super) fn ended(&self, now: &Policy, ledgers: &[String]) -> BTreeSet<&str> {
        let Some((then, now)) = self.standing.as_ref().zip(now.standing.as_ref()) else {
            return BTreeSet::new();
        };
        let globs = [then, now].map(|globs| GlobList::new(globs).unwrap_or_default());
        let standing = ledgers.iter().filter(|path| globs.iter().any(|globs| globs.matches(path)));
        let standing: BTreeSet<&str> = standing.map(|path| unit_of(path)).collect();
        let ended = self.units.iter().filter(|(_, mark)| mark.is_some());
        ended.map(|(unit, _)| unit.as_str()).filter(|unit| !standing.contains(unit)).collect()
    }
}

impl<W: Workspace> Tree<W> {
    /// Parts the ledgers at `fork`, the merge base with the base branch.
    pub fn split_at(
        &mut self,
        fork: Option<&str>,
        viewer: Viewer<'_, W::Records>,
    ) -> Result<Split, W::Error> {
        let merged = fork.map(|fork| self.merged(fork)).transpose()?.unwrap_or_default();
        let paths = self.ledger_paths()?;
        let mut history = self.unchanged_and_over(&merged, &paths);
        let (mut over, mut present): (Vec<String>, Vec<String>) =
            paths.into_iter().partition(|path| history.contains(unit_of(path)));
        if let Viewer::Worker(records) = viewer {
            let current = self.current_units(records, &present, &merged)?;
            present.extend(over.extract_if(.., |path| current.contains(unit_of(path))));
            history.retain(|unit| !current.contains(unit));
        }
        Ok(Split { present, history })
    }

    fn unchanged_and_over(&self, merged: &Merged, ledgers: &[String]) -> BTreeSet<String> {
        let ended = merged.ended(self.settings().policy(), ledgers);
        let scopes = ended.iter().filter(|unit| !places::is_ledger_place(unit));
        let plans =
            scopes.flat_map(|folder| places::PLAN_FILES.map(|name| format!("{folder}/{name}")));
        let mut marks: BTreeMap<String, u64> = BTreeMap::new();
        for path in ledgers.iter().cloned().chain(plans) {
            let own = match self.contents(&path, Ledger::MAX_BYTES) {
                Ok(None) if !places::is_ledger_place(&path) && self.stamp(&path).is_none() => {
                    continue;
                }
                bytes => mark_of(&path, bytes.ok().flatten().unwrap_or_default()),
            };
            let sum = marks.entry(unit_of(&path).to_owned()).or_default();
            *sum = sum.wrapping_add(own);
        }
        marks.retain(|unit, mark| {
            ended.contains(unit.as_str()) && merged.units.get(unit) == Some(&Some(*mark))
        });
        marks.into_keys().collect()
    }

    /// The units of the task that was last checked here, unless another has just begun.
    fn current_units(
        &mut self,
        records: &W::Records,
        present: &[String],
        merged: &Merged,
    ) -> Result<BTreeSet<String>, W::Error> {
        let memory = Memory::open(self, records)?;
        let seen = |path: &str| memory.seen(records, path, None).filter(|seen| !seen.is_blank());
        let another_begins = present.iter().any(|path| {
            !merged.units.contains_key(unit_of(path))
                && seen(path).is_none()
                && self.read(path).is_some_and(|file| !file.ledger().gates().is_empty())
        });
        let paths = memory.paths(records).into_iter();
        let current = paths.filter(|path| !places::is_plan_file(path)).filter(|path| {
            seen(path).is_some_and(|seen| seen.is_current && !(another_begins && seen.may_end()))
        });
        Ok(current.map(|path| unit_of(&path).to_owned()).collect())
    }
}
