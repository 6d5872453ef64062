//! The innocent and the accounted-for ways in which an open gate can leave its ledger.

use gates_core::{Amendment, Gate, Ledger, Outline, Reason, stem};

use super::Witness;
use super::seen::{Seen, SeenGate, Standing};
use crate::Selection;
use crate::records::{GateRuns, runs_key};

type State = Option<(Reason, String)>;

/// How a departed gate goes on being remembered: open until an AMEND accounts for it.
pub(super) fn carry(old: &SeenGate, state: &State) -> SeenGate {
    let is_unsettled = state.as_ref().is_some_and(|(reason, _)| reason.state().is_open());
    let standing = if is_unsettled { old.standing } else { Standing::Parked };
    SeenGate { outline: old.outline.clone(), standing }
}

impl Witness<'_> {
    /// The state of a gate that was dropped, or downgraded to `successor`. `None` if an AMEND
    /// names a live gate in its place.
    pub(super) fn departure(
        &self,
        path: &str,
        ledger: &Ledger,
        old: &SeenGate,
        successor: Option<&Gate>,
        (reason, how): (Reason, &str),
    ) -> State {
        let ids = [Some(old.outline.id.as_str()), successor.map(|gate| gate.id.as_str())];
        let names_it =
            |amendment: &&Amendment, is_own: bool| match amendment.subject.rsplit_once(':') {
                Some((name, id)) => (name == path || name == stem(path)) && ids.contains(&Some(id)),
                None => is_own && ids.contains(&Some(&amendment.subject)),
            };
        let own =
            ledger.amendments().iter().rfind(|a| names_it(a, true)).map(|found| (found, ledger));
        let elsewhere = || {
            let mut files = self.everything()?.files().iter();
            files.find_map(|file| {
                Some((file.ledger.amendments().iter().rfind(|a| names_it(a, false))?, &file.ledger))
            })
        };
        let Some((amendment, holder)) = own.or_else(elsewhere) else {
            // Giving the gate up is as honest as an AMEND.
            let given_up = successor.and_then(|gate| gate.abandoned.clone());
            return Some(given_up.map_or((reason, how.to_owned()), |why| (Reason::Abandoned, why)));
        };
        let replacement = amendment
            .replacement
            .as_deref()
            .and_then(|name| replacement(name, holder, self.everything()?));
        let is_live = |gate: &Gate| {
            gate.abandoned.is_none() && successor.is_none_or(|own| !std::ptr::eq(own, gate))
        };
        (!replacement.is_some_and(is_live)).then(|| (Reason::Amended, amendment.reason.clone()))
    }

    /// Whether the gate's latest run passed, as on a branch that has since been merged.
    pub(super) fn has_passed_since(&self, path: &str, old: &Outline) -> bool {
        let runs: GateRuns = self.records.get(&runs_key(path, &old.id)).unwrap_or_default();
        let latest = runs.runs.iter().rfind(|run| Some(run.definition.digest()) == old.digest);
        latest.is_some_and(|run| run.passed())
            && runs.history.cannot_fail.is_none_or(|_| !self.project.config().strict)
    }

    /// Whether a commit since the ledger was first seen has the gate as met. Automatic evidence
    /// counts only in somebody else's, and an attestation once the next task has begun.
    pub(super) fn was_finished_elsewhere(
        &self,
        path: &str,
        seen: &Seen,
        old: &Outline,
        is_new_task: bool,
    ) -> bool {
        let Some((git, since)) = self.project.git().zip(seen.commit.as_deref()) else {
            return false;
        };
        let may_be_attested = is_new_task && old.digest.is_none();
        let commits =
            git.arrivals(since, path).into_iter().filter(|&(_, theirs)| theirs || may_be_attested);
        commits.take(20).filter_map(|(commit, _)| git.file_at(&commit, path)).any(|bytes| {
            let gates = Ledger::from_bytes(bytes).assess().gates;
            gates.iter().any(|gate| {
                gate.state == gates_core::State::Met && gate.id == old.id && gate.title == old.title
            })
        })
    }

    /// Whether a missing gate is in another ledger now, or left uncommitted with a new branch.
    pub(super) fn has_moved(&self, path: &str, old: &Outline) -> bool {
        let holds = |ledger: &Ledger| {
            ledger.gates().iter().map(Outline::of).any(|new| {
                new.substance() == old.substance()
                    && (new.id == old.id || new.title == old.title)
                    && old.downgrade(&new).is_none()
            })
        };
        let always_held = |path: &str| {
            self.last_seen(path).is_some_and(|seen| {
                seen.gates.iter().any(|gate| gate.outline.substance() == old.substance())
            })
        };
        let mut others = self.everything().map(Selection::files).unwrap_or_default().iter();
        if others.any(|file| file.path != path && holds(&file.ledger) && !always_held(&file.path)) {
            return true;
        }
        let Some(git) = self.project.git() else { return false };
        let held_at = |revision: &str| {
            git.file_at(revision, path).map(Ledger::from_bytes).is_some_and(|ledger| {
                holds(&ledger) || ledger.gate(&old.id).is_some_and(|gate| gate.title == old.title)
            })
        };
        git.offshoots(&self.source).iter().any(|commit| held_at(commit)) && !held_at("HEAD")
    }
}

/// The gate that an AMEND in `holder` names after its arrow.
pub(crate) fn replacement<'a>(
    name: &str,
    holder: &'a Ledger,
    all: &'a Selection,
) -> Option<&'a Gate> {
    let Some((ledger, id)) = name.rsplit_once(':') else { return holder.gate(name) };
    let mut named =
        all.files().iter().filter(|file| file.path == ledger || stem(&file.path) == ledger);
    named.find_map(|file| file.ledger.gate(id))
}
