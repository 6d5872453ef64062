//! Whose work a ledger is.

use gates_core::text::decode;

use super::owners::{Claim, INVOLVED, OWNER};
use crate::places::{self, MAIN_LEDGER};
use crate::{Project, Records, Selection, files};

/// Whose work a ledger is, from one session's point of view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ownership {
    /// This session has checked it, or is bound to its scope.
    Own,
    /// Only other sessions have.
    Foreign,
    /// None has, since it was written for its present task.
    Unowned,
}

/// Answers who owns the ledgers of a selection.
#[derive(Clone, Copy, Debug)]
pub struct Owners<'a> {
    project: &'a Project,
    records: &'a Records,
    selection: &'a Selection,
}

impl<'a> Owners<'a> {
    /// The owners as `records` and the scopes' `session` files have them.
    pub fn new(project: &'a Project, records: &'a Records, selection: &'a Selection) -> Self {
        Self { project, records, selection }
    }

    /// Whose the ledger, plan or dispatch file at `path` is, as `session` sees it.
    ///
    /// Whoever is bound to a scope or has checked its `GATES.md` owns all of it. Until someone
    /// has, a file of the scope that has no owner goes with those that do.
    pub fn ownership(&self, path: &str, session: &str) -> Ownership {
        let mut owners = self.sessions(OWNER, path);
        if let Some(folder) = places::scope_folder(path) {
            owners.extend(self.bound_to(folder));
            owners.extend(self.sessions(OWNER, &format!("{folder}/{MAIN_LEDGER}")));
            if owners.is_empty() {
                let prefix = format!("{OWNER}{folder}/");
                let siblings = self.records.keys(&prefix);
                owners.extend(
                    siblings.flat_map(|it| self.sessions(OWNER, &format!("{folder}/{it}"))),
                );
            }
        }
        match owners.iter().any(|owner| owner == session) {
            true => Ownership::Own,
            false if owners.is_empty() => Ownership::Unowned,
            false => Ownership::Foreign,
        }
    }

    /// Whether other sessions have taken up the ledger at `path`, and `session` has not.
    pub fn involves_only_others(&self, path: &str, session: &str) -> bool {
        let involved = self.sessions(INVOLVED, path);
        !involved.is_empty() && involved.iter().all(|other| other != session)
    }

    /// Whether the ledger at `path` has ever been checked or watched in this work tree.
    pub fn was_worked_on(&self, path: &str) -> bool {
        let is_this = |key: &str| key.split_once(':').is_some_and(|(_, seen)| seen == path);
        self.records.keys("seen:").any(is_this)
            || self.records.keys(&format!("runs:{path}:")).next().is_some()
    }

    /// The sessions of the claim under `prefix` and `path`, unless the ledger now holds another task.
    fn sessions(&self, prefix: &str, path: &str) -> Vec<String> {
        let claim = self.records.get::<Claim>(&format!("{prefix}{path}"));
        let holds =
            |claim: &Claim| !self.selection.ledger(path).is_some_and(|it| claim.has_lapsed(it));
        claim.filter(holds).map(|claim| claim.sessions).unwrap_or_default()
    }

    fn bound_to(&self, folder: &str) -> Option<String> {
        let bytes = files::read_up_to(&self.project.root().join(folder).join("session"), 4096);
        Some(decode(bytes.ok()?).trim().to_owned()).filter(|id| !id.is_empty())
    }
}
