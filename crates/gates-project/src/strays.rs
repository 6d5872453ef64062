//! Files that look like ledgers, and lie near the places where ledgers are read but not in them.

use std::path::Path;

use gates_core::Diagnostic;
use gates_core::observe::LedgerAt;
use gates_core::observe::places::{self, MAIN_LEDGER, SCOPE_HOMES};

use crate::layout::{self, names_in};
use crate::{LedgerFile, Scope};

/// What is to be said of each such file in the scope `id`, or else in the project.
pub(crate) fn find(root: &Path, id: Option<&str>) -> Vec<Diagnostic> {
    let mut scopes = layout::scopes(root).unwrap_or_default();
    scopes.retain(|scope| id.is_none_or(|id| id == scope.id));
    let mut paths = Vec::new();
    if id.is_none() {
        scopes.push(Scope::root());
        paths.extend(SCOPE_HOMES.iter().flat_map(|home| markdown_in(root, home)));
    }
    paths.extend(scopes.iter().flat_map(|scope| near(root, scope)));
    let files = paths.iter().filter_map(|path| LedgerFile::read(root, path).ok());
    files.filter_map(|file| file.as_a_stray()).collect()
}

fn near(root: &Path, scope: &Scope) -> Vec<String> {
    let mut names = names_in(&root.join(&scope.folder)).unwrap_or_default();
    // Where the file system ignores case, `gates.md` is read as the main ledger.
    let ignores_case = !names.iter().any(|name| name == MAIN_LEDGER)
        && root.join(scope.path(MAIN_LEDGER)).exists();
    names.retain(|name| {
        let is_read = name == MAIN_LEDGER || ignores_case && name.eq_ignore_ascii_case(MAIN_LEDGER);
        let is_suspect = !scope.is_root() || name.to_lowercase().contains("gates");
        places::is_ledger_name(name) && name != "PLAN.md" && !is_read && is_suspect
    });
    let folders = names_in(&root.join(scope.path("gates"))).unwrap_or_default().into_iter();
    let folders = folders.filter(|name| name != "archive" && !places::is_ledger_name(name));
    let below = folders.flat_map(|name| markdown_in(root, &scope.path(&format!("gates/{name}"))));
    names.iter().map(|name| scope.path(name)).chain(below).collect()
}

fn markdown_in(root: &Path, folder: &str) -> Vec<String> {
    let names = names_in(&root.join(folder)).unwrap_or_default();
    names
        .iter()
        .filter(|it| places::is_ledger_name(it))
        .map(|it| format!("{folder}/{it}"))
        .collect()
}
