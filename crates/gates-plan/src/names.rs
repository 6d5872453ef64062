//! The ways in which plans and command lines name a scope's ledgers.

use std::collections::HashMap;

use gates_core::stem;
use gates_project::{LedgerFile, Scope};

/// The stems that `name` may stand for: `1.2`, `leaf-1.2` and `gates/leaf-1.2.md` are one leaf.
pub(crate) fn stems(name: &str) -> [String; 2] {
    let name = if name.to_lowercase().ends_with(".md") { stem(name) } else { name };
    [name.to_owned(), format!("leaf-{name}")]
}

/// The stem that a leaf's ledger would have.
pub(crate) fn leaf_stem(name: &str) -> String {
    let [plain, prefixed] = stems(name);
    if plain.starts_with("leaf-") { plain } else { prefixed }
}

/// One scope's ledgers, by stem.
#[derive(Debug, Default)]
pub(crate) struct Ledgers<'a>(HashMap<&'a str, &'a LedgerFile>);

impl<'a> Ledgers<'a> {
    pub(crate) fn of(scope: &Scope, files: &'a [LedgerFile]) -> Self {
        let inside = files.iter().rev().filter(|file| is_in(scope, file));
        Self(inside.map(|file| (stem(&file.path), file)).collect())
    }

    /// The ledger of the leaf called `name`.
    pub(crate) fn leaf(&self, name: &str) -> Option<&'a LedgerFile> {
        stems(name).iter().find_map(|stem| self.0.get(stem.as_str()).copied())
    }

    /// The ledger of the leaf or branch called `name`.
    pub(crate) fn any(&self, name: &str) -> Option<&'a LedgerFile> {
        self.leaf(name).or_else(|| self.0.get(format!("node-{name}").as_str()).copied())
    }
}

pub(crate) fn is_in(scope: &Scope, file: &LedgerFile) -> bool {
    file.path.strip_prefix(&scope.folder).is_some_and(|rest| rest.starts_with('/'))
}

/// Whether the ledger joins the work of others, as the root's and a branch's do.
pub(crate) fn is_branch(file: &LedgerFile) -> bool {
    let name = stem(&file.path);
    name == "GATES" || name.starts_with("node-") || !file.children.is_empty()
}
