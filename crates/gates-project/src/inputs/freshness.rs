//! Whether a run's inputs are still as it found them.

use std::collections::BTreeSet;

use gates_core::Gate;

use super::{InputSet, Inputs, Manifest, files_in};
use crate::{Environment, Error, LedgerFile, Records, StoredRun};

impl Inputs<'_> {
    /// The inputs of `gate` that are not as `run` found them.
    pub(crate) fn changes_since(
        &self,
        records: &Records,
        file: &LedgerFile,
        gate: &Gate,
        run: &StoredRun,
        environment: &Environment,
    ) -> Result<Vec<String>, Error> {
        if !run.disturbed.is_empty() {
            return Ok(run.disturbed.clone());
        }
        let now = self.manifest(&InputSet::of(file, gate))?;
        let mut changed = self.changes(records, &run.manifest, &now)?;
        changed.extend(run.named.changes(&self.reread(&run.named, environment)?));
        match run.unsettled {
            // The run that started this process will judge the files that its checks have created.
            Some(_) if environment.is_nested => {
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
            run.ledgers.iter().filter(|(path, then)| self.state_digest(path, &file.path) != **then);
        changed.extend(edited.map(|(path, _)| path.clone()));
        changed.sort();
        changed.dedup();
        Ok(changed)
    }

    /// The stored form of the manifest with this digest.
    fn bound_to(&self, records: &Records, digest: &str) -> Option<Vec<u8>> {
        self.bound
            .get(digest)
            .map(|manifest| manifest.bytes.clone())
            .or_else(|| records.blob(digest))
    }

    /// The files that differ between the manifest with the digest `then` and `now`.
    fn changes(&self, records: &Records, then: &str, now: &Manifest) -> Result<Vec<String>, Error> {
        if then == now.digest {
            return Ok(Vec::new());
        }
        self.differences.get_or([then.to_owned(), now.digest.clone()], || {
            let stored = self.bound_to(records, then);
            Ok(stored.map_or(vec!["its inputs".to_owned()], |old| self.differing(&old, now)))
        })
    }

    pub(crate) fn differing(&self, old: &[u8], now: &Manifest) -> Vec<String> {
        let (old, new) = (files_in(old), files_in(&now.bytes));
        let differs = |path: &&str| {
            let (held, holds) = (old.get(path).copied(), new.get(path).copied());
            // A file may have turned out to be a by-product, or to be ours, only since it was listed.
            held != holds
                && self.by_products.effective(path, held) != holds
                && !(holds.is_none() && self.is_left_out(path) && self.tree.state(path).exists())
        };
        let paths: BTreeSet<&str> = old.keys().chain(new.keys()).copied().filter(differs).collect();
        paths.into_iter().map(str::to_owned).collect()
    }
}
