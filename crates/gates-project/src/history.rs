//! Which ledgers are history: over, and just as the base branch has them.
//!
//! A scope is history only as a whole, with its plan and its waves.

use std::collections::{BTreeMap, BTreeSet};

use gates_core::baseline::SETTINGS;
use gates_core::{GlobList, Ledger};
use serde::{Deserialize, Serialize};

use crate::observe::Memory;
use crate::selection::Pick;
use crate::tree::{Origin, Tree, mark};
use crate::{Config, Error, Project, Records, Scope, Selection, files, layout};

/// The ledgers of one commit. They are read once, and then known by their marks.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Merged {
    standing: Option<Vec<String>>,
    /// By unit: a mark of its files, if it has nothing open.
    units: BTreeMap<String, Option<u64>>,
}

/// The scope's folder, or the path itself if it is in none.
pub(crate) fn unit_of(path: &str) -> String {
    Scope::holding(path).map_or(path.to_owned(), |scope| scope.folder)
}

fn is_of_a_unit(path: &str) -> bool {
    layout::is_ledger_place(path) || layout::is_plan_file(path)
}

/// Marks add up, so that their order is of no account. Nor are line ends.
fn mark_of(path: &str, mut bytes: Vec<u8>) -> u64 {
    if memchr::memchr(b'\r', &bytes).is_some() {
        bytes.retain(|&byte| byte != b'\r');
    }
    mark((path, bytes))
}

impl Merged {
    /// The units that are over, less those that hold one of `ledgers` that stands.
    pub(crate) fn ended(&self, now: &Config, ledgers: &[String]) -> BTreeSet<String> {
        let Some((then, now)) = self.standing.as_ref().zip(now.policy.standing.as_ref()) else {
            return BTreeSet::new();
        };
        let globs = [then, now].map(|globs| GlobList::new(globs).unwrap_or_default());
        let standing = ledgers.iter().filter(|path| globs.iter().any(|globs| globs.matches(path)));
        let standing: BTreeSet<String> = standing.map(|path| unit_of(path)).collect();
        let ended =
            self.units.iter().filter(|(unit, mark)| mark.is_some() && !standing.contains(*unit));
        ended.map(|(unit, _)| unit.clone()).collect()
    }
}

impl Tree<'_> {
    pub(crate) fn merged(&mut self, commit: &str) -> Result<Merged, Error> {
        self.recall(&format!("merged {commit}"), |_, git| {
            let mut files = git.files_at(commit, &layout::PLACES)?;
            files.retain(|file| is_of_a_unit(&file.path));
            let names = files.iter().map(|file| file.name.clone());
            let settings = Origin::at(commit).name(SETTINGS);
            let mut blobs = git.blobs(&Vec::from_iter(names.chain([settings])))?;
            let settings = blobs.pop().flatten().and_then(|bytes| Config::parse(bytes).ok());
            let mut units = BTreeMap::new();
            for (path, bytes) in files.iter().map(|file| &file.path).zip(blobs) {
                let is_over = |bytes: &Vec<u8>| {
                    let ledger =
                        layout::is_ledger_place(path).then(|| Ledger::from_bytes(bytes.clone()));
                    ledger.is_none_or(|ledger| ledger.is_settled() || ledger.is_prose())
                };
                let own = bytes.filter(is_over).map(|bytes| mark_of(path, bytes));
                let sum = units.entry(unit_of(path)).or_insert(Some(0_u64));
                *sum = sum.zip(own).map(|(sum, own)| sum.wrapping_add(own));
            }
            Ok(Merged { standing: settings.and_then(|settings| settings.policy.standing), units })
        })
    }
}

/// Whose view of history is wanted.
#[derive(Clone, Copy)]
pub(crate) enum View<'a> {
    /// That of whoever works here, for whom the last task stays current.
    Local,
    /// A pipeline's, against this reference or else the base branch.
    Review(Option<&'a str>),
}

impl Project {
    /// Every ledger that is not history.
    pub(crate) fn present_ledgers(&self, view: View<'_>) -> Result<Selection, Error> {
        if self.config().policy.standing.is_none() {
            return self.all_ledgers(None);
        }
        let records = if let View::Local = view { Records::open(self) } else { Records::default() };
        let mut tree = Tree::new(self, &records);
        let fork = match view {
            View::Review(Some(reference)) => {
                Some(self.git().ok_or(Error::NotGit)?.merge_base(reference)?)
            }
            _ => tree.position()?.fork,
        };
        let merged = fork.map(|fork| tree.merged(&fork)).transpose()?.unwrap_or_default();
        let paths = self.ledger_paths(None)?;
        let mut units = self.history(&merged, &paths);
        let is_history = |path: &String| units.contains(&unit_of(path));
        let (history, present): (Vec<String>, Vec<String>) =
            paths.into_iter().partition(is_history);
        let mut selection = self.load(present, None);
        if let View::Local = view {
            let current = current_units(&mut tree, &records, &selection, &merged)?;
            for path in history.iter().filter(|path| current.contains(&unit_of(path))) {
                selection.add(self.read(path)?, Pick::All);
            }
            units.retain(|unit| !current.contains(unit));
        }
        selection.history = units;
        Ok(selection)
    }

    /// The units that are history.
    fn history(&self, merged: &Merged, ledgers: &[String]) -> BTreeSet<String> {
        let ended = merged.ended(self.config(), ledgers);
        let scopes = ended.iter().filter(|unit| !layout::is_ledger_place(unit));
        let plans =
            scopes.flat_map(|folder| layout::PLAN_FILES.map(|name| format!("{folder}/{name}")));
        let mut marks: BTreeMap<String, u64> = BTreeMap::new();
        for path in ledgers.iter().cloned().chain(plans) {
            let own = match files::read_up_to(&self.root().join(&path), Ledger::MAX_BYTES) {
                Err(error) if layout::is_absence(&error) && !layout::is_ledger_place(&path) => {
                    continue;
                }
                bytes => mark_of(&path, bytes.unwrap_or_default()),
            };
            let sum = marks.entry(unit_of(&path)).or_default();
            *sum = sum.wrapping_add(own);
        }
        marks.retain(|unit, mark| {
            ended.contains(unit) && merged.units.get(unit) == Some(&Some(*mark))
        });
        marks.into_keys().collect()
    }
}

/// The units of the task that was last checked here, unless another has just begun.
fn current_units(
    tree: &mut Tree<'_>,
    records: &Records,
    present: &Selection,
    merged: &Merged,
) -> Result<BTreeSet<String>, Error> {
    let memory = Memory::open(tree, records)?;
    let seen = |path: &str| memory.seen(records, path, None).filter(|seen| !seen.is_blank());
    let another_begins = present.files().iter().any(|file| {
        !merged.units.contains_key(&unit_of(&file.path))
            && !file.ledger.gates().is_empty()
            && seen(&file.path).is_none()
    });
    let paths = memory.paths(records).into_iter();
    let current = paths.filter(|path| !layout::is_plan_file(path)).filter(|path| {
        seen(path).is_some_and(|seen| seen.is_current && !(another_begins && seen.may_end()))
    });
    Ok(current.map(|path| unit_of(&path)).collect())
}
