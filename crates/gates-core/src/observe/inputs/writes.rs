//! What was written while checks ran.

use std::collections::BTreeSet;

use crate::{ByProducts, GlobList, Round, Write};

use super::named::GIT_STATE;
use super::{BY_PRODUCTS, Choice, Inputs, Named, Print, files_in};
use crate::observe::{Journal, Moment, Recall, Sight, Store, Tree, Workspace, mark};

/// The writes of one round that the checks cannot be credited with.
#[derive(Debug, Default)]
pub(crate) struct Disturbance {
    paths: BTreeSet<String>,
    /// The tracked files among them that now hold something else, with when they changed.
    pub rewritten: Vec<(String, u64)>,
    /// Whether a change to git's index or HEAD counts.
    minds_git: bool,
}

impl Disturbance {
    /// What it did to a run whose inputs were `before` and are `after`.
    pub(crate) fn of(&self, before: &Print, after: &Print) -> Vec<String> {
        let mut found: Vec<String> = Vec::new();
        if !self.paths.is_empty() {
            let (old, new) = (files_in(&before.manifest.bytes), files_in(&after.manifest.bytes));
            let is_input = |path: &&String| {
                old.contains_key(path.as_str())
                    || new.contains_key(path.as_str())
                    || before.named.has(path)
            };
            found.extend(self.paths.iter().filter(is_input).cloned());
        }
        found.extend(
            before
                .named
                .changes(&after.named)
                .into_iter()
                .filter(|what| self.minds_git && what == GIT_STATE),
        );
        found
    }
}

impl<W: Workspace> Inputs<W> {
    /// Looks at the whole work tree, and forgets the by-products that something else has edited.
    pub(crate) fn begin_round(&mut self, records: &mut W::Records) -> Result<(), W::Error> {
        self.tree.expect_more();
        self.tree.listed()?;
        let mut known = self.by_products.clone();
        if !self.is_mid_run {
            known.forget_edited(|path| self.tree.look(path).content);
        }
        self.learn(records, known);
        Ok(())
    }

    /// Looks at the files again, and takes in what has been written since the last look. `choices`
    /// are those of the gates that ran, and `owned` gives what other leaves may be working on.
    pub(crate) fn end_round(
        &mut self,
        records: &mut W::Records,
        round: Round,
        choices: &[&Choice],
        owned: impl FnOnce(&Tree<W>) -> Vec<GlobList>,
    ) -> Result<Disturbance, W::Error> {
        let before = self.look_again();
        let (listing, _) = (self.tree.listing()?, self.tree.listed()?);
        // A choice that cannot be read fails its own gate.
        choices.iter().for_each(|choice| _ = self.manifest(choice));
        self.tree.include(&Vec::from_iter(before.paths().cloned()));
        let nothing = Sight::default();
        let written = self.tree.now.paths().filter_map(|path| {
            // A later gate may have looked at a new file, which was still not there at the start.
            let is_new = listing.has(path) && before.did_not_list(path);
            let then = before.get(path).filter(|_| !is_new).unwrap_or(&nothing);
            let now = self.tree.now.get(path)?;
            let write = || {
                // Git knows a file in a linked folder by its real path.
                let real = self.tree.real_path(path).and_then(|real| self.tree.locate(&real));
                let mut names = [path].into_iter().chain(&real);
                Write {
                    path: path.clone(),
                    held: then.content,
                    holds: now.content,
                    is_work: names
                        .clone()
                        .any(|it| listing.is_tracked(it) || before.was_tracked(it)),
                    is_ignored: now.content.is_some() && names.all(|it| !listing.has(it)),
                }
            };
            ((then.stamp, then.content) != (now.stamp, now.content)).then(write)
        });
        let mut writes: Vec<Write> = written.collect();
        writes.sort_by(|one, other| one.path.cmp(&other.path));
        writes.dedup();
        writes.retain(|write| !self.is_ours(&write.path) && !self.outputs.contains(&write.path));
        let rewritten = writes.iter().filter(|write| write.is_work && write.held != write.holds);
        let rewritten = rewritten
            .map(|write| (write.path.clone(), self.tree.look(&write.path).stamp.changed))
            .collect();
        if writes.iter().any(|write| !write.is_work) {
            let owned = owned(&self.tree);
            writes.iter_mut().for_each(|write| {
                write.is_work |= owned.iter().any(|globs| globs.matches(&write.path))
            });
        }
        let mut known = self.by_products.clone();
        let mut paths = known.after(round, &writes);
        self.learn(records, known);
        // A `gates` that a check started may have seen both runs of its own.
        paths.retain(|path| !self.is_by_product(path));
        Ok(Disturbance { paths, rewritten, minds_git: round != Round::Repeat })
    }

    /// A mark of what the work tree, `choice` and `named` hold at this instant. The round's own
    /// view of them is left as it was.
    pub(crate) fn glance(&mut self, choice: &Choice, named: &Named) -> Result<Glance, W::Error> {
        let (kept, manifests) = (self.tree.refresh(), std::mem::take(&mut self.manifests));
        let mut look = || {
            let named = self.anew(named, &Default::default())?;
            let shared = mark((&self.manifest(&Choice::default())?.digest, named.files));
            Ok(Glance { shared, own: self.manifest(choice)?.digest.clone() })
        };
        let glance = look();
        (self.tree.now, self.manifests) = (kept, manifests);
        glance
    }

    fn look_again(&mut self) -> Moment {
        self.manifests.clear();
        self.differences.clear();
        self.tree.refresh()
    }

    /// Takes `known` for the by-products, with whatever another process has learnt meanwhile.
    fn learn(&mut self, records: &mut W::Records, known: ByProducts) {
        if known != self.by_products {
            self.by_products = records.update(|records| {
                let mut stored = records.get(BY_PRODUCTS).unwrap_or_default();
                known.carry_over(&self.by_products, &mut stored);
                records.put(BY_PRODUCTS, &stored);
                stored
            });
            self.manifests.clear();
        }
    }
}

/// What [`Inputs::glance`] saw.
pub(crate) struct Glance {
    /// Of what every gate with the same command depends on.
    pub shared: u64,
    /// The digest of the chosen files.
    pub own: String,
}
