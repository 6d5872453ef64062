//! The ways in which plans and command lines name a scope's ledgers.

use std::collections::HashMap;

use crate::{LedgerFile, Scope};
use gates_core::internal::stem;

/// The stems that `name` may stand for: `1.2`, `leaf-1.2` and `gates/leaf-1.2.md` are one leaf.
pub fn stems(name: &str) -> [String; 2] {
    let name = if name.to_lowercase().ends_with(".md") { stem(name) } else { name };
    [name.to_owned(), format!("leaf-{name}")]
}

/// The stem that a leaf's ledger would have.
pub fn leaf_stem(name: &str) -> String {
    let [plain, prefixed] = stems(name);
    if plain.starts_with("leaf-") { plain } else { prefixed }
}

/// What plans call the scope's own `GATES.md`.
const ROOT_NAMES: [&str; 3] = ["root", "parent", "gates"];

/// One scope's ledgers, by stem.
#[derive(Debug, Default)]
pub struct Ledgers<'a> {
    by_stem: HashMap<&'a str, &'a LedgerFile>,
    /// `leaf-1.1-cart` under `leaf-1.1`. `None` where several ledgers start alike.
    by_number: HashMap<&'a str, Option<&'a LedgerFile>>,
}

impl<'a> Ledgers<'a> {
    pub fn of(scope: &Scope, files: &'a [LedgerFile]) -> Self {
        let mut ledgers = Self::default();
        for file in files.iter().rev().filter(|file| is_in(scope, file)) {
            ledgers.by_stem.insert(stem(&file.path), file);
            if let Some(number) = without_slug(stem(&file.path)) {
                ledgers.by_number.entry(number).and_modify(|it| *it = None).or_insert(Some(file));
            }
        }
        ledgers
    }

    /// The ledger of the leaf called `name`.
    pub fn leaf(&self, name: &str) -> Option<&'a LedgerFile> {
        self.first_of(&stems(name))
    }

    /// The ledger of the leaf, branch or root called `name`.
    pub fn any(&self, name: &str) -> Option<&'a LedgerFile> {
        let [plain, leaf] = stems(name);
        let is_root = ROOT_NAMES.iter().any(|root| root.eq_ignore_ascii_case(&plain));
        self.first_of(&[plain, leaf, format!("node-{name}")])
            .or_else(|| self.by_stem.get("GATES").copied().filter(|_| is_root))
    }

    fn first_of(&self, stems: &[String]) -> Option<&'a LedgerFile> {
        let exact = stems.iter().find_map(|stem| self.by_stem.get(stem.as_str()).copied());
        exact.or_else(|| stems.iter().find_map(|stem| *self.by_number.get(stem.as_str())?))
    }
}

/// The `leaf-1.1` of `leaf-1.1-cart`.
fn without_slug(stem: &str) -> Option<&str> {
    let starts_slug = |run: &[u8]| {
        run[0].is_ascii_digit() && b"-_.".contains(&run[1]) && run[2].is_ascii_alphabetic()
    };
    stem.get(..=stem.as_bytes().windows(3).position(starts_slug)?)
}

pub fn is_in(scope: &Scope, file: &LedgerFile) -> bool {
    match scope.is_root() {
        true => file.scope().is_none(),
        false => file.path.strip_prefix(&scope.folder).is_some_and(|rest| rest.starts_with('/')),
    }
}

/// Whether the ledger joins the work of others, as the root's and a branch's do.
pub fn is_branch(file: &LedgerFile) -> bool {
    let name = stem(&file.path);
    name == "GATES" || name.starts_with("node-") || !file.children.is_empty()
}
