//! Files that look like ledgers, and lie near the places where ledgers are read but not in them.

use std::path::Path;

use gates_core::{Diagnostic, Gate};

use crate::layout::{self, names_in};
use crate::places::{self, MAIN_LEDGER, SCOPE_HOMES};
use crate::{LedgerFile, Scope, paths};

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
    files.filter_map(|file| diagnostic(&file)).collect()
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

/// If `file` looks like a ledger, a warning that it lies where none is read. That is an error for
/// open gates directly under `.gates/` or `.unlazy/`, which can be meant as nothing else.
fn diagnostic(file: &LedgerFile) -> Option<Diagnostic> {
    let (path, gates) = (file.path.as_str(), file.ledger.gates());
    gates.iter().find(|gate| gate.check.is_some() || gate.evidence.is_some())?;
    let is_open = |gate: &Gate| !gate.ticked && gate.abandoned.is_none();
    let in_home = path.rsplit_once('/').is_some_and(|(it, _)| places::SCOPE_HOMES.contains(&it));
    let message = format!("{path} looks like a ledger, but is not where ledgers are read");
    let diagnostic = match in_home && gates.iter().any(is_open) {
        true => Diagnostic::error(message),
        false => Diagnostic::warning(message),
    };
    let home = places::scope_folder(path).filter(|_| places::scope_id(path) != Some("gates"));
    let folder = paths::join(home.unwrap_or_default(), "gates");
    let help = format!("move it into {folder}/, or into {folder}/archive/ if its work is over");
    Some(diagnostic.with_help(help).in_file(path))
}
