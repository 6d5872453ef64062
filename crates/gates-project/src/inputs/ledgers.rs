//! Ledgers as inputs: those that a CHECK names, and a gate's CHILDREN.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use gates_core::text::sha256_hex;
use gates_core::{Evidence, Gate, Glob};

use crate::{LedgerFile, Project, Selection};

/// The ledgers and other files of ours that `gate` reads, each with its digest.
pub(crate) fn read_by(
    project: &Project,
    selection: &Selection,
    (file, gate): (&LedgerFile, &Gate),
    cwd: &Path,
    mut is_ours: impl FnMut(&str) -> bool,
) -> BTreeMap<String, String> {
    let mut paths = BTreeSet::new();
    let mut pending: Vec<&String> = file.children.get(&gate.id).into_iter().flatten().collect();
    while let Some(child) = pending.pop() {
        if paths.insert(child.clone()) {
            pending.extend(
                selection.file(child).iter().flat_map(|child| child.children.values().flatten()),
            );
        }
    }
    let command = gate
        .check
        .as_deref()
        .filter(|_| gate.inputs.as_ref().is_none_or(|globs| !globs.is_empty()));
    let words = command
        .unwrap_or_default()
        .split(|c: char| c.is_whitespace() || "\"'`;|&()<>=,".contains(c));
    let words = words.chain(gate.inputs.iter().flatten().map(String::as_str));
    for word in words.filter(|word| word.ends_with(".md") || word.ends_with(".toml")) {
        for path in
            [cwd, project.root()].map(|base| project.relative(&base.join(word.replace('\\', "/"))))
        {
            if let Some(glob) = Glob::new(&path).ok().filter(|glob| glob.base() != path) {
                let known = project.ledger_paths(None).unwrap_or_default();
                paths.extend(known.into_iter().filter(|known| glob.matches(known)));
            } else if is_ours(&path) && project.root().join(&path).is_file() {
                paths.insert(path);
            }
        }
    }
    paths.into_iter().map(|path| (path.clone(), digest(project, &path, &file.path))).collect()
}

/// What the file at `path` says. Of the `reader`'s own ledger only the definitions count, since
/// recording the result changes the rest.
pub(crate) fn digest(project: &Project, path: &str, reader: &str) -> String {
    let Ok(LedgerFile { ledger, .. }) = project.read(path) else { return String::new() };
    if ledger.gates().is_empty() {
        return sha256_hex(ledger.as_bytes());
    }
    let gates = ledger.gates().iter().map(|gate| {
        let kind = std::mem::discriminant(&Evidence::of(gate));
        let state = (path != reader).then_some((gate.ticked, &gate.abandoned, kind));
        format!("{:?}", (&gate.id, &gate.title, gate.digest(), &gate.allow, &gate.signoff, state))
    });
    sha256_hex(gates.collect::<String>())
}
