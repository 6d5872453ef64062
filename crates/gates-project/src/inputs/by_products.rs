//! Untracked files that a run wrote, which are no change to any gate's inputs.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use super::stamp::Hash;
use super::tree::Tree;
use crate::{Globs, Project, Selection};

pub(super) const KEY: &str = "by-products";

/// While a file holds what a run left in it, it counts as what it held before any run wrote it.
/// So runs change no fingerprint, and an edit made before or after one still does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct ByProduct {
    /// `None` stands for no file.
    pub left: Option<Hash>,
    pub counts_as: Option<Hash>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct ByProducts(pub BTreeMap<String, ByProduct>);

impl ByProducts {
    /// What the file at `path` counts as, given what it holds.
    pub(super) fn effective(&self, path: &str, holds: Option<Hash>) -> Option<Hash> {
        self.0.get(path).filter(|known| known.left == holds).map_or(holds, |known| known.counts_as)
    }

    /// The new entry, or `None` for no entry, of each path that needs one after a run took the
    /// files from `before` to `after`. `ledgers` are those whose gates ran.
    pub(super) fn after_run(
        &self,
        project: &Project,
        before: &Tree,
        after: &mut Tree,
        ledgers: &HashSet<String>,
    ) -> Vec<(String, Option<ByProduct>)> {
        let root = project.root();
        let mut changed = Vec::new();
        for position in 0..after.entries.len() {
            let now = &after.entries[position];
            let old = before.position(&now.path).map(|at| &before.entries[at]);
            let held = match old {
                Some(old) if old.stamp == now.stamp && old.hash == now.hash => continue,
                // Never hashed, so no gate depends on it.
                Some(old) if old.hash.is_none() && !self.0.contains_key(&old.path) => continue,
                Some(old) => old.hash,
                None => None,
            };
            let (path, holds) = (now.path.clone(), Some(after.hash(root, position)));
            if holds != held {
                changed.push((path, held, holds));
            }
        }
        let mut updates = Vec::new();
        for (path, known) in &self.0 {
            let held = before.position(path).map(|at| before.entries[at].hash);
            match (held, after.position(path)) {
                (Some(held), None) if held == known.left => {
                    changed.push((path.clone(), held, None))
                }
                // Something else has edited or deleted it.
                (Some(Some(held)), _) if Some(held) != known.left => {
                    updates.push((path.clone(), None))
                }
                (None, _) if known.left.is_some() => updates.push((path.clone(), None)),
                _ => {}
            }
        }
        let tracked = project
            .git()
            .filter(|_| !changed.is_empty())
            .map(|git| git.fields(&["ls-files", "-z"]));
        let tracked: HashSet<String> = tracked.and_then(Result::ok).into_iter().flatten().collect();
        // Leaves work side by side, so what appears among another leaf's files is its work.
        let all = (!changed.is_empty()).then(|| project.all_ledgers(None).ok()).flatten();
        let others = all
            .iter()
            .flat_map(Selection::files)
            .filter(|file| file.is_leaf() && !ledgers.contains(&file.path));
        let theirs: Vec<Globs> =
            others.filter_map(|file| Globs::new(file.ledger.owns()).ok()).collect();
        for (path, held, left) in changed {
            let counts_as = self.effective(&path, held);
            let is_work = tracked.contains(&path) || theirs.iter().any(|owns| owns.matches(&path));
            let is_by_product = !is_work && counts_as != left;
            updates.push((path, is_by_product.then_some(ByProduct { left, counts_as })));
        }
        updates
    }
}
