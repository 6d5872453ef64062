//! What follows from where a ledger lies.

use std::collections::HashMap;
use std::fmt::Debug;
use std::path::{Path, PathBuf};

use super::{paths, places};
use crate::{Diagnostic, Evidence, Gate, Ledger};

/// A loaded ledger, and how it was reached.
pub trait LedgerAt: Clone + Debug {
    fn new(path: &str, ledger: Ledger) -> Self;

    /// From the project root; absolute if it is outside.
    fn path(&self) -> &str;

    fn ledger(&self) -> &Ledger;

    /// For each gate with CHILDREN, by id, the paths that they resolve to.
    fn children(&self) -> &HashMap<String, Vec<String>>;

    /// Whether it was named by its path, which makes its folder the base for CWD.
    fn is_named(&self) -> bool;

    /// Whether it is a file under `gates/` that is no ledger at all.
    fn is_passed_over(&self) -> bool {
        self.ledger().is_prose() && places::within_scope(self.path()) != places::MAIN_LEDGER
    }

    /// Whether its gates' inputs default to its OWNS, as a leaf's do in a scope.
    fn is_leaf(&self) -> bool {
        let place = places::within_scope(self.path());
        !self.ledger().owns().is_empty()
            && place != self.path()
            && place.starts_with("gates/")
            && !place.starts_with("gates/node-")
            && self.children().is_empty()
    }

    /// If it looks like a ledger, a warning that it lies where none is read. That is an error for
    /// open gates directly under `.gates/` or `.unlazy/`, which can be meant as nothing else.
    fn as_a_stray(&self) -> Option<Diagnostic> {
        let (path, gates) = (self.path(), self.ledger().gates());
        gates.iter().find(|gate| gate.check.is_some() || gate.evidence.is_some())?;
        let is_open = |gate: &Gate| !gate.ticked && gate.abandoned.is_none();
        let in_home =
            path.rsplit_once('/').is_some_and(|(it, _)| places::SCOPE_HOMES.contains(&it));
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

    /// Whether its evidence says that the root, and not its own folder, was the base for CWD.
    /// Where that does not say, it is so for a ledger in one of the usual places. `shown` says how
    /// evidence would name a folder that is given from the root.
    fn last_ran_from_root(&self, shown: impl Fn(&str) -> String) -> bool {
        let said = self.ledger().gates().iter().find_map(|gate| {
            let cwd = Evidence::of(gate).automatic()?.cwd.filter(|cwd| !paths::is_outside(cwd))?;
            Some(cwd == shown(gate.cwd.as_deref().unwrap_or(".")))
        });
        self.path().contains('/') && said.unwrap_or_else(|| places::is_ledger_place(self.path()))
    }

    /// Where `gate` runs in the project at `root`.
    fn folder_of(&self, gate: &Gate, root: &Path) -> PathBuf {
        let file = root.join(self.path());
        let base = file.parent().filter(|_| self.is_named()).unwrap_or(root);
        paths::normalize(&base.join(gate.cwd.as_deref().unwrap_or(".")))
    }
}
