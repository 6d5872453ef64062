//! Which agent sessions are working on which ledgers, and which the stop hook has released.
//!
//! `gates check` calls [`claim`]; the stop hook reads [`Owners`] and calls [`record_release`].

mod caller;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gates_core::Ledger;
use gates_core::observe::owners::{self, UNNAMED};
use gates_core::observe::releases;

pub use self::caller::{Caller, announce};
use crate::{Error, Project, Query, Records, Scope, Selection, Transaction, files};

/// Whose work a ledger is, from one session's point of view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ownership {
    /// This session has checked it, or is bound to its scope.
    Own,
    /// Only other sessions have.
    Foreign,
    /// None has, since it was written for its present task.
    Unowned,
}

/// Makes `caller` an owner of each ledger that `selection` asks about.
pub fn claim(records: &mut Records, selection: &Selection, caller: &Caller) {
    if selection.files().is_empty() {
        return;
    }
    let sessions = caller.identify(records);
    if !sessions.is_empty() {
        owners::claim(records, &selection.0, &Vec::from_iter(sessions.iter().map(String::as_str)));
    }
}

/// Makes `caller` an owner of the whole of `scope`, as a parent that hands out its leaves is.
pub fn claim_scope(project: &Project, scope: &Scope, caller: &Caller) -> Result<(), Error> {
    let selection = project.select(&Query { scope: Some(scope.id.clone()), ..Query::default() })?;
    let mut records = Records::open(project);
    claim(&mut records, &selection, caller);
    keep_owners(project, &mut records);
    Ok(())
}

/// Makes `sessions` owners of the ledger at `path`, beside any others that it has.
pub fn add_owners(
    records: &mut Transaction<'_>,
    selection: &Selection,
    path: &str,
    sessions: &[&str],
) {
    owners::add(records, &selection.0, path, sessions);
}

/// Lets each ledger that has been moved within `selection` keep its owners, and says whether there
/// was one.
pub fn follow_moves(records: &mut Records, selection: &Selection) -> bool {
    owners::follow_moves(records, &selection.0)
}

/// Notes that `session` has taken up the ledger at `path` without checking it: it wrote it, or had
/// to answer for it at a stop.
pub fn note_involvement(records: &mut Records, path: &str, ledger: &Ledger, session: &str) {
    owners::note_involvement(records, path, ledger, session);
}

/// Notes that `caller` wrote `ledger`, at `path`.
pub fn note_author(project: &Project, path: &str, ledger: &Ledger, caller: &Caller) {
    let mut records = Records::open(project);
    for session in caller.identify(&mut records).iter().filter(|session| *session != UNNAMED) {
        note_involvement(&mut records, path, ledger, session);
    }
}

/// Makes `heir` an owner of all in `records` that is owned by a session for which `is_giver` holds.
pub fn hand_over(records: &mut Records, is_giver: impl Fn(&str) -> bool, heir: &str) {
    owners::hand_over(records, is_giver, heir);
}

/// Gives `session` whatever was checked, unannounced, from a shell that named no session.
pub fn adopt_unnamed(records: &mut Records, session: &str) {
    owners::adopt_unnamed(records, session);
}

/// Copies the owners into the repository's own records, where they outlive `git clean` and can be
/// found from any work tree. If the local `records` have been deleted, it first brings them back.
pub fn keep_owners(project: &Project, records: &mut Records) {
    if let Some(mut shared) = project.git().map(Records::of_repository) {
        owners::keep_copy(project.root(), records, &mut shared, Path::exists);
    }
}

/// The roots of the projects in which `session` owns a ledger, by a repository's `shared` records.
pub fn roots_of(shared: &Records, session: &str) -> BTreeSet<PathBuf> {
    owners::roots_of(shared, session).into_iter().filter(|root| root.is_dir()).collect()
}

/// Lets the next stop of `caller`'s session through, so that it can put `question` to the user.
pub fn pause(project: &Project, caller: &Caller, question: &str) -> Result<(), Error> {
    let sessions = caller.identify(&mut Records::open(project));
    let mut records = Records::lasting(project);
    owners::pause(&mut records, sessions, question, now());
    records.trouble().map_or(Ok(()), |why| Err(Error::NotStored(why.to_owned())))
}

/// Uses up the pause of `session`'s that `records` hold, and gives its question.
pub fn take_pause(records: &mut Records, session: &str) -> Option<String> {
    owners::take_pause(records, session, now())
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
        let owners = owners::of(self.records, &self.selection.0, path, |it| self.bound_to(it));
        match owners.iter().any(|owner| owner == session) {
            true => Ownership::Own,
            false if owners.is_empty() => Ownership::Unowned,
            false => Ownership::Foreign,
        }
    }

    /// Whether other sessions have taken up the ledger at `path`, and `session` has not.
    pub fn involves_only_others(&self, path: &str, session: &str) -> bool {
        let involved = owners::involved_in(self.records, &self.selection.0, path);
        !involved.is_empty() && involved.iter().all(|other| other != session)
    }

    /// Whether the ledger at `path` has ever been checked or watched in this work tree.
    pub fn was_worked_on(&self, path: &str) -> bool {
        owners::was_worked_on(self.records, path)
    }

    fn bound_to(&self, folder: &str) -> Option<String> {
        let bytes = files::read_up_to(&self.project.root().join(folder).join("session"), 4096);
        Some(gates_core::text::decode(bytes.ok()?).trim().to_owned()).filter(|id| !id.is_empty())
    }
}

/// Records that an agent was let go after `blocks` blocks, with the gates `open` in the ledger at
/// `path`; none if the ledger was invalid. Assessments carry a notice until it has nothing open.
pub fn record_release(records: &mut Transaction<'_>, path: &str, open: &[&str], blocks: u32) {
    releases::record(records, path, open, blocks);
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
