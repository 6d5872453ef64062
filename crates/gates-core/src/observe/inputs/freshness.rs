//! Whether a run's inputs are still as it found them.

use std::collections::BTreeSet;

use crate::Gate;

use super::{Choice, Inputs, Manifest, files_in};
use crate::observe::{LedgerAt, Recall, RunRecord, Surroundings, Workspace};

impl<W: Workspace> Inputs<W> {
    /// The inputs of `gate` that are not as `run` found them.
    pub(crate) fn changes_since(
        &mut self,
        records: &W::Records,
        file: &W::File,
        gate: &Gate,
        run: &RunRecord,
        around: &Surroundings,
    ) -> Result<Vec<String>, W::Error> {
        if !run.disturbed.is_empty() {
            return Ok(run.disturbed.clone());
        }
        let now = self.manifest(&Choice::of(file, gate))?;
        let mut changed = self.changes(records, &run.manifest, &now);
        changed.extend(run.named.changes(&self.anew(&run.named, around)?));
        match run.unsettled {
            // The run around this one will see what its checks have created.
            Some(_) if around.is_nested => {
                let then = self.bound_to(records, &run.manifest).unwrap_or_default();
                changed.retain(|path| files_in(&then).contains_key(path.as_str()));
            }
            // Nobody saw the run's end, so a file may have been edited and put back meanwhile.
            Some(newest)
                if changed.is_empty() && now.newest.max(self.newest_of(&run.named)) > newest =>
            {
                changed.push("its inputs".to_owned());
            }
            _ => {}
        }
        let edited =
            run.ledgers.iter().filter(|(path, then)| self.digest(path, file.path()) != **then);
        changed.extend(edited.map(|(path, _)| path.clone()));
        changed.sort();
        changed.dedup();
        Ok(changed)
    }

    /// The stored form of the manifest with this digest.
    fn bound_to(&self, records: &W::Records, digest: &str) -> Option<Vec<u8>> {
        self.bound
            .get(digest)
            .map(|manifest| manifest.bytes.clone())
            .or_else(|| records.blob(digest))
    }

    /// The files that differ between the manifest with the digest `then` and `now`.
    fn changes(&mut self, records: &W::Records, then: &str, now: &Manifest) -> Vec<String> {
        let key = [then.to_owned(), now.digest.clone()];
        if then != now.digest && !self.differences.contains_key(&key) {
            let stored = self.bound_to(records, then);
            let paths =
                stored.map_or(vec!["its inputs".to_owned()], |old| self.differing(&old, now));
            self.differences.insert(key.clone(), paths);
        }
        self.differences.get(&key).cloned().unwrap_or_default()
    }

    pub(crate) fn differing(&mut self, old: &[u8], now: &Manifest) -> Vec<String> {
        let (old, new) = (files_in(old), files_in(&now.bytes));
        let differs = |path: &&str| {
            let (held, holds) = (old.get(path).copied(), new.get(path).copied());
            // A file may have turned out to be a by-product, or to be ours, only since it was listed.
            held != holds
                && self.by_products.effective(path, held) != holds
                && !(holds.is_none()
                    && self.is_left_out(path)
                    && self.tree.look(path).is_something())
        };
        let paths: BTreeSet<&str> = old.keys().chain(new.keys()).copied().filter(differs).collect();
        paths.into_iter().map(str::to_owned).collect()
    }
}
