//! Ledgers as inputs: those that a CHECK names, and a gate's CHILDREN.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use gates_core::text::sha256_hex;
use gates_core::{Evidence, Gate};

use super::Inputs;
use crate::{Glob, LedgerFile, Selection};

impl Inputs<'_> {
    /// The ledgers and other files of ours that `gate` reads when it runs in `cwd`, each with its
    /// digest.
    pub(crate) fn ledgers_read_by(
        &self,
        selection: &Selection,
        file: &LedgerFile,
        gate: &Gate,
        cwd: &Path,
    ) -> BTreeMap<String, String> {
        let mut paths = descendants(selection, file, gate);
        for word in words(gate).filter(|word| word.ends_with(".md") || word.ends_with(".toml")) {
            let places =
                [cwd, self.tree.project.root()].map(|base| base.join(word.replace('\\', "/")));
            for path in places.map(|place| self.tree.project.relative(&place)) {
                if let Some(glob) = Glob::new(&path).ok().filter(|glob| glob.base() != path) {
                    let known = self.tree.project.ledger_paths(None).unwrap_or_default();
                    paths.extend(known.into_iter().filter(|known| glob.matches(known)));
                } else if self.is_ours(&path) && self.tree.stamp(&path).is_some() {
                    paths.insert(path);
                }
            }
        }
        paths.into_iter().map(|path| (path.clone(), self.digest(&path, &file.path))).collect()
    }

    /// What the file at `path` says. Of the `reader`'s own ledger only the definitions count, since
    /// recording the result changes the rest.
    pub(super) fn digest(&self, path: &str, reader: &str) -> String {
        let Ok(file) = self.tree.project.read(path) else { return String::new() };
        if file.ledger.gates().is_empty() {
            return sha256_hex(file.ledger.as_bytes());
        }
        let gates = file.ledger.gates().iter().map(|gate| {
            let kind = std::mem::discriminant(&Evidence::of(gate));
            let state = (path != reader).then_some((gate.ticked, &gate.abandoned, kind));
            let said = (&gate.id, &gate.title, gate.digest(), &gate.allow, &gate.signoff, state);
            format!("{said:?}")
        });
        sha256_hex(gates.collect::<String>())
    }
}

/// The children of `gate`, and theirs.
fn descendants(selection: &Selection, file: &LedgerFile, gate: &Gate) -> BTreeSet<String> {
    let mut paths = BTreeSet::new();
    let mut pending: Vec<&String> = file.children.get(&gate.id).into_iter().flatten().collect();
    while let Some(path) = pending.pop() {
        if let (true, Some(child)) = (paths.insert(path.clone()), selection.file(path)) {
            pending.extend(child.children.values().flatten());
        }
    }
    paths
}

/// The words of its CHECK and INPUTS. With `INPUTS: none` there are none.
fn words(gate: &Gate) -> impl Iterator<Item = &str> {
    let has_inputs = gate.inputs.as_ref().is_none_or(|globs| !globs.is_empty());
    let command = gate.check.as_deref().filter(|_| has_inputs).unwrap_or_default();
    let words = command.split(|c: char| c.is_whitespace() || "\"'`;|&()<>=,".contains(c));
    words.chain(gate.inputs.iter().flatten().map(String::as_str))
}
