//! Evidence that no run here vouches for: what was recorded elsewhere, and what a person wrote.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::baseline::Agreed;
use crate::text::sha256_hex;
use crate::{Content, Gate, Pointers};

use super::{Footing, Observer, Since};
use crate::observe::inputs::Choice;
use crate::observe::origin::Origin;
use crate::observe::{LedgerAt, Recall, Surroundings, Workspace, paths};

/// What the files that an attestation cites held when it was first seen.
pub(crate) type Cited = BTreeMap<String, Content>;

pub(crate) fn cited_key(ledger: &str, gate: &Gate) -> String {
    format!("cited:{ledger}:{}", &sha256_hex(gate.evidence.as_deref().unwrap_or_default())[..16])
}

impl<W: Workspace> Observer<'_, W> {
    /// How the work tree differs from when the evidence of `gate` was committed, if it has been.
    pub(super) fn since_committed(
        &mut self,
        file: &W::File,
        gate: &Gate,
    ) -> Result<Option<Rc<Footing>>, W::Error> {
        if !self.dates.contains_key(file.path()) {
            let date = (self.at_head(file.path())?, self.date(file.path())?);
            self.dates.insert(file.path().to_owned(), date);
        }
        Ok(self.dates.get(file.path()).and_then(|(committed, footing)| match committed {
            Agreed::Unchanged => footing.clone(),
            Agreed::Was(ledger)
                if ledger.gates().iter().any(|old| old.evidence == gate.evidence) =>
            {
                footing.clone()
            }
            _ => None,
        }))
    }

    /// The ledger's last commit, or the merge base if the base branch already has that.
    fn date(&mut self, path: &str) -> Result<Option<Rc<Footing>>, W::Error> {
        let position = self.position.clone();
        let commit = match (self.since, &position.fork) {
            _ if position.head.is_none() || paths::is_outside(path) => None,
            (Since::Commit { commit: fork, .. }, _) | (_, Some(fork)) => {
                let own = self
                    .commits_since(fork)?
                    .into_iter()
                    .rfind(|commit| commit.paths.iter().any(|touched| touched == path));
                Some(own.map_or(fork.clone(), |commit| commit.id))
            }
            (_, None) => self.inputs.tree.last_commit_of(path)?,
        };
        commit.map_or(Ok(None), |commit| self.footing_at(Origin::at(&commit)).map(Some))
    }

    /// The inputs of `gate` that have changed since its evidence was committed.
    pub(crate) fn changed_since_recorded(
        &mut self,
        file: &W::File,
        gate: &Gate,
        around: &Surroundings,
    ) -> Result<Vec<String>, W::Error> {
        let Some(footing) =
            self.since_committed(file, gate)?.filter(|footing| !footing.changes.is_empty())
        else {
            return Ok(Vec::new());
        };
        let (choice, cwd) = (Choice::of(file, gate), file.folder_of(gate, self.inputs.tree.root()));
        let named = self.inputs.named_by(gate, &choice, &cwd, around)?;
        let mut changed = self.inputs.covered(&choice, footing.changes.keys())?;
        changed.extend(
            footing
                .changes
                .keys()
                .filter(|path| named.has(path) && !self.inputs.is_ours(path))
                .cloned(),
        );
        changed.sort();
        changed.dedup();
        Ok(changed)
    }

    /// The files that the attestation of `gate` cites, from the root or from beside its ledger.
    fn cited(&self, file: &W::File, pointers: &Pointers<'_>) -> BTreeMap<String, String> {
        let tree = &self.inputs.tree;
        let folder = file.path().rsplit_once('/').map_or("", |(folder, _)| folder);
        let found = pointers.files.iter().filter_map(|citation| {
            let places = [citation.path.to_owned(), paths::join(folder, citation.path)];
            let place = places.iter().find(|place| tree.stamp(place).is_some())?;
            Some((citation.path.to_owned(), tree.relative(&tree.root().join(place))))
        });
        found.collect()
    }

    /// What is to be remembered of the files that the attestation of `gate` cites.
    pub(crate) fn cited_contents(&mut self, file: &W::File, gate: &Gate) -> Cited {
        let paths = self
            .cited(file, &Pointers::of(gate.evidence.as_deref().unwrap_or_default()))
            .into_values();
        paths
            .filter_map(|path| Some((path.clone(), self.inputs.tree.look(&path).content?)))
            .collect()
    }

    /// The same, by key, for each attestation that is first seen now and that nothing casts doubt on.
    pub(crate) fn new_citations(&mut self) -> BTreeMap<String, Cited> {
        let mut new = BTreeMap::new();
        for file in self.selection.files() {
            for gate in file.ledger().gates().iter().filter(|gate| gate.is_manual() && gate.ticked)
            {
                let key = cited_key(file.path(), gate);
                if self.records.get::<Cited>(&key).is_none() && self.doubt(file, gate).is_none() {
                    new.insert(key, self.cited_contents(file, gate));
                }
            }
        }
        new
    }

    /// Why the attestation of `gate` gives a reader little to go on, if it does.
    pub(crate) fn doubt(&mut self, file: &W::File, gate: &Gate) -> Option<String> {
        let pointers = Pointers::of(gate.evidence.as_deref().unwrap_or_default());
        let found = self.cited(file, &pointers);
        let mut changed: Vec<&String> =
            found.values().filter(|path| !self.inputs.is_ours(path)).collect();
        match self.records.get::<Cited>(&cited_key(file.path(), gate)) {
            Some(then) => changed.retain(|path| {
                then.get(*path)
                    .is_some_and(|&held| self.inputs.tree.look(path).content != Some(held))
            }),
            None if changed.is_empty() => {}
            None => {
                // Only a caveat hangs on this, so git need not be able to answer.
                let footing = self.since_committed(file, gate).unwrap_or_default();
                changed.retain(|path| {
                    footing.as_ref().is_some_and(|footing| footing.changes.contains_key(*path))
                });
            }
        }
        pointers.doubt(|path| found.contains_key(path), changed.first().map(|path| path.as_str()))
    }
}
