//! Which agent sessions are working on which ledgers, and which the stop hook has released.
//!
//! `gates check` calls [`claim`]; the stop hook reads [`Owners`] and calls [`record_release`].

mod caller;
mod pause;
mod roster;

use std::collections::{BTreeSet, HashSet};
use std::time::SystemTime;

use gates_core::text::list;
use gates_core::{Assessment, Facts, Ledger, Lineage, Notice, NoticeKind, Outline};
use serde::{Deserialize, Serialize};

pub use self::caller::{Caller, announce};
pub use self::pause::{pause, take_pause};
pub use self::roster::{keep_owners, roots_of};
use crate::layout::MAIN_LEDGER;
use crate::{Error, Project, Query, Records, Scope, Selection, Transaction, files};

const OWNER: &str = "owner:";
const RELEASED: &str = "released:";
const INVOLVED: &str = "involved:";
/// Owns what was checked from a shell that names no session, until the hook learns the name.
const UNNAMED: &str = "(unnamed)";
/// How long a user may take to confirm a command that the hook has seen coming.
const ANNOUNCEMENT_SECONDS: u64 = 600;
const MOST_OWNERS: usize = 32;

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

/// The sessions that have checked a ledger, latest last, and the task that it then held.
#[derive(Default, Serialize, Deserialize)]
struct Claim {
    sessions: Vec<String>,
    heading: Option<String>,
    gates: Vec<Outline>,
}

impl Claim {
    fn has(&self, session: &str) -> bool {
        self.sessions.iter().any(|owner| owner == session)
    }

    /// Whether `ledger` has been rewritten for a new task.
    fn has_lapsed(&self, ledger: &Ledger) -> bool {
        // The usual case needs no digests.
        let titles = ledger.gates().iter().map(|gate| &gate.title);
        if self.heading.as_deref() == ledger.heading()
            && titles.eq(self.gates.iter().map(|gate| &gate.title))
        {
            return false;
        }
        let is_blank = self.gates.is_empty() || ledger.gates().is_empty();
        !is_blank && Lineage::trace(self.heading.as_deref(), &self.gates, ledger).is_new_task()
    }

    /// Whether `ledger` is the very one that was claimed, perhaps with more gates.
    fn is_for(&self, ledger: &Ledger) -> bool {
        if self.gates.is_empty() || self.heading.as_deref() != ledger.heading() {
            return false;
        }
        let now: Vec<Outline> = ledger.gates().iter().map(Outline::of).collect();
        let now: HashSet<_> = now.iter().map(|gate| (&gate.title, gate.substance())).collect();
        self.gates.iter().all(|gate| now.contains(&(&gate.title, gate.substance())))
    }
}

/// Makes `caller` an owner of each ledger that `selection` asks about.
pub fn claim(records: &mut Records, selection: &Selection, caller: &Caller) {
    if selection.files().is_empty() {
        return;
    }
    let sessions = caller.identify(records);
    let sessions: Vec<&str> = sessions.iter().map(String::as_str).collect();
    if sessions.is_empty() {
        return;
    }
    let loaded = selection.files().iter().map(|file| file.path.clone());
    // A scope's owners are kept with its main ledger, whether or not that exists.
    let scopes = selection.files().iter().filter_map(|file| file.scope());
    let mains = scopes.map(|scope| format!("{}/{MAIN_LEDGER}", scope.folder));
    let mut paths: BTreeSet<String> = loaded.chain(mains).filter(|p| selection.covers(p)).collect();
    let named: HashSet<&String> = selection.gates().map(|(file, _)| &file.path).collect();
    paths.extend(named.into_iter().cloned());
    follow_moves(records, selection);
    records.update(|records| {
        for path in &paths {
            add_owners(records, selection, path, &sessions);
        }
    });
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
    let ledger = selection.file(path).map(|file| &file.ledger);
    renew(records, &format!("{OWNER}{path}"), ledger, sessions);
}

/// Adds `sessions` to the claim under `key`, and binds it to `ledger` as that is now.
fn renew(records: &mut Transaction<'_>, key: &str, ledger: Option<&Ledger>, sessions: &[&str]) {
    let mut claim: Claim = records.get(key).unwrap_or_default();
    if let Some(ledger) = ledger {
        if claim.has_lapsed(ledger) {
            claim.sessions.clear();
        }
        claim.heading = ledger.heading().map(str::to_owned);
        claim.gates = ledger.gates().iter().map(Outline::of).collect();
    }
    for &session in sessions {
        claim.sessions.retain(|earlier| earlier != session);
        claim.sessions.push(session.to_owned());
    }
    claim.sessions.drain(..claim.sessions.len().saturating_sub(MOST_OWNERS));
    records.put(key, &claim);
}

/// Lets each ledger that has been moved within `selection` keep its owners, and says whether there
/// was one.
pub fn follow_moves(records: &mut Records, selection: &Selection) -> bool {
    let is_moved = !moves(records, selection).is_empty();
    if is_moved {
        records.update(|records| {
            let moves = moves(records, selection);
            moves.iter().for_each(|(from, ..)| records.remove(&format!("{OWNER}{from}")));
            moves.iter().for_each(|(_, to, claim)| records.put(&format!("{OWNER}{to}"), claim));
        });
    }
    is_moved
}

/// The claims that have lost their ledger and fit one that has none, with the old and new paths.
fn moves<'s>(records: &Records, selection: &'s Selection) -> Vec<(String, &'s str, Claim)> {
    let (mut taken, mut lost) = (HashSet::new(), Vec::new());
    for path in records.keys(OWNER) {
        let Some(claim) = records.get::<Claim>(&format!("{OWNER}{path}")) else { continue };
        let is_lost = match selection.file(path) {
            Some(file) => claim.has_lapsed(&file.ledger),
            None => selection.covers(path) && !selection.is_unreadable(path),
        };
        match is_lost {
            true => lost.push((path, claim)),
            false => _ = taken.insert(path),
        }
    }
    let moves = lost.into_iter().filter_map(|(from, claim)| {
        let mut files = selection.files().iter();
        let to = files.find(|file| !taken.contains(&*file.path) && claim.is_for(&file.ledger))?;
        taken.insert(&to.path);
        Some((from.to_owned(), to.path.as_str(), claim))
    });
    moves.collect()
}

/// Notes that `session` has taken up the ledger at `path` without checking it: it wrote it, or had
/// to answer for it at a stop.
pub fn note_involvement(records: &mut Records, path: &str, ledger: &Ledger, session: &str) {
    let key = format!("{INVOLVED}{path}");
    if !records.get::<Claim>(&key).is_some_and(|it| it.has(session) && !it.has_lapsed(ledger)) {
        records.update(|records| renew(records, &key, Some(ledger), &[session]));
    }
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
    let is_given = |claim: Claim| claim.sessions.iter().any(|owner| is_giver(owner));
    let owned = |records: &Records| -> Vec<String> {
        let keys = records.keys(OWNER).map(|path| format!("{OWNER}{path}"));
        keys.filter(|key| records.get(key).is_some_and(is_given)).collect()
    };
    if !owned(records).is_empty() {
        records.update(|records| {
            owned(records).iter().for_each(|key| renew(records, key, None, &[heir]));
        });
    }
}

/// Gives `session` whatever was checked, unannounced, from a shell that named no session.
pub fn adopt_unnamed(records: &mut Records, session: &str) {
    let adopted = |records: &Records| -> Vec<(String, Claim)> {
        let claims = records.keys(OWNER).filter_map(|path| {
            let key = format!("{OWNER}{path}");
            let mut claim: Claim = records.get(&key)?;
            *claim.sessions.iter_mut().find(|owner| *owner == UNNAMED)? = session.to_owned();
            Some((key, claim))
        });
        claims.collect()
    };
    if !adopted(records).is_empty() {
        records.update(|records| {
            adopted(records).iter().for_each(|(key, claim)| records.put(key, claim));
        });
    }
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
        let mut owners = self.claimants(path);
        if let Some(Scope { folder, .. }) = Scope::holding(path) {
            owners.extend(self.bound_to(&folder));
            owners.extend(self.claimants(&format!("{folder}/{MAIN_LEDGER}")));
            if owners.is_empty() {
                let prefix = format!("{OWNER}{folder}/");
                let siblings = self.records.keys(&prefix);
                owners
                    .extend(siblings.flat_map(|rest| self.claimants(&format!("{folder}/{rest}"))));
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
        let involved = self.sessions_under(INVOLVED, path);
        !involved.is_empty() && involved.iter().all(|other| other != session)
    }

    /// Whether the ledger at `path` has ever been checked or watched in this work tree.
    pub fn was_worked_on(&self, path: &str) -> bool {
        let is_this = |key: &str| key.split_once(':').is_some_and(|(_, seen)| seen == path);
        self.records.keys("seen:").any(is_this)
            || self.records.keys(&format!("runs:{path}:")).next().is_some()
    }

    fn claimants(&self, path: &str) -> Vec<String> {
        self.sessions_under(OWNER, path)
    }

    fn sessions_under(&self, prefix: &str, path: &str) -> Vec<String> {
        let claim = self.records.get::<Claim>(&format!("{prefix}{path}"));
        let has_lapsed =
            |claim: &Claim| self.selection.file(path).is_some_and(|f| claim.has_lapsed(&f.ledger));
        claim.filter(|claim| !has_lapsed(claim)).map(|claim| claim.sessions).unwrap_or_default()
    }

    fn bound_to(&self, folder: &str) -> Option<String> {
        let bytes = files::read_up_to(&self.project.root().join(folder).join("session"), 4096);
        Some(gates_core::text::decode(bytes.ok()?).trim().to_owned()).filter(|id| !id.is_empty())
    }
}

/// Records that an agent was let go after `blocks` blocks, with the gates `open` in the ledger at
/// `path`; none if the ledger was invalid. Assessments carry a notice until it has nothing open.
pub fn record_release(records: &mut Transaction<'_>, path: &str, open: &[&str], blocks: u32) {
    let left = match open {
        [] => "an error unmended".to_owned(),
        _ => format!("{} open", list(open, 5)),
    };
    let unit = if blocks == 1 { "block" } else { "blocks" };
    let text = format!("the stop hook released an agent after {blocks} {unit}, with {left}");
    records.put(&format!("{RELEASED}{path}"), &text);
}

pub(crate) fn add_releases(records: &Records, selection: &Selection, facts: &mut Facts) {
    let paths = records.keys(RELEASED);
    let asked = paths.filter(|path| selection.covers(path) || selection.file(path).is_some());
    facts.notices.extend(asked.filter_map(|path| {
        let text: String = records.get(&format!("{RELEASED}{path}"))?;
        Some(Notice::new(NoticeKind::Released, path, text))
    }));
}

/// Forgets the releases of ledgers in which nothing is open any more.
pub(crate) fn settle_releases(
    records: &mut Transaction<'_>,
    selection: &Selection,
    loaded: &Assessment,
) {
    let is_settled = |path: &&str| {
        (selection.covers(path) || selection.file(path).is_some())
            && !loaded.gates.iter().any(|gate| gate.ledger == *path && gate.state.is_open())
            && !loaded.diagnostics.iter().any(|error| error.file == *path && error.is_error())
    };
    let settled: Vec<String> =
        records.keys(RELEASED).filter(is_settled).map(|path| format!("{RELEASED}{path}")).collect();
    settled.iter().for_each(|key| records.remove(key));
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
