//! Holds a ledger to how it was last seen, so that quitting cannot pass for finishing.

use super::criteria::Left;
use super::memory::Draft;
use super::terms::another_claim;
use super::{Change, ChangeKind, Comparison, Past, Scene, Subject};
use crate::baseline::{Agreed, Rigour, Seen, SeenGate, Standing, Whereabouts};
use crate::lineage::is_another_claim;
use crate::{Caveat, CaveatKind, Gate, Ledger, Outline};

/// What has become of a gate.
enum Fate<'a> {
    /// It is this gate of the ledger at this path, and asks no less.
    Kept(&'a str, &'a Gate),
    /// It is this gate of its own ledger, and asks less.
    Weakened(&'a Gate, Box<Change>),
    /// It is gone, and nobody need answer for that.
    Released,
    /// It is in `git stash`.
    Parked,
    /// It had been given up, for this reason, and its ledger is gone.
    GivenUp(String),
    Dropped,
}

/// Whether the ledger of a task goes on.
#[derive(Clone, Copy, PartialEq)]
enum Course {
    GoesOn,
    /// The next task's ledger has taken its place.
    Succeeded,
    Gone,
}

/// The change for a gate that is no longer anywhere.
pub(super) fn loss(subject: &Subject<'_>, id: &str) -> Change {
    let detail = subject.live.map_or("its ledger is gone", |_| "it is gone from its ledger");
    Change::new(ChangeKind::Dropped, id, detail)
}

impl<'a> Scene<'a> {
    /// What the subject's ledger asks less than when it was last seen. What is to be remembered
    /// of it goes in `found`.
    pub(super) fn against_seen(
        &self,
        subject: &Subject<'a>,
        criteria: Left,
        found: &mut Comparison,
    ) -> Vec<Change> {
        let first_sight = match &subject.task.agreed {
            Agreed::Was(agreed) if subject.task.seen.is_none() && self.is_working() => {
                Seen::of(agreed)
            }
            _ => Seen::default(),
        };
        let seen = subject.task.seen.as_ref().unwrap_or(&first_sight);
        let nothing = Ledger::parse("");
        let lineage = seen.trace(subject.heir().map_or(&nothing, |heir| heir.ledger));
        let course = match subject.live {
            Some(_) if subject.archived.is_none() && !lineage.is_new_task() => Course::GoesOn,
            Some(_) => Course::Succeeded,
            None => Course::Gone,
        };
        let mut draft = Draft::new(subject, seen);
        let mut has_work_left = subject.task.criteria.is_open() && criteria.roll.is_open();
        let (mut changes, mut given_up) = (Vec::new(), criteria.given_up);
        for (old, at) in seen.gates.iter().zip(lineage.successors) {
            let successor = subject.heir().zip(at).map(|(heir, at)| &heir.ledger.gates()[at]);
            match self.fate(subject, course, old, successor) {
                Fate::Kept(path, gate) => {
                    let claim = met_under_another_claim(old, gate);
                    found.caveats.extend(claim.as_ref().map(|old| {
                        let message =
                            format!("it was met as \"{old}\", and is now \"{}\"", gate.title);
                        Caveat::about(CaveatKind::Retitled, path, gate, message)
                    }));
                    has_work_left |= old.standing == Standing::Open && path == subject.path();
                    draft.note_claim(path, gate, claim);
                    found.note_past(subject, old, path, gate);
                }
                Fate::Weakened(gate, change) => {
                    let change = Change { successor: Some(gate.id.clone()), ..*change };
                    let change = self.described(subject, old, change);
                    found.note_past(subject, old, subject.path(), gate);
                    if !change.accepted || change.kind != ChangeKind::Rewritten {
                        draft.hold(gate, carried(old, &change));
                    }
                    changes.push(change);
                }
                Fate::Dropped => {
                    let change = self.described(subject, old, loss(subject, &old.outline.id));
                    draft.carry(carried(old, &change));
                    changes.push(change);
                }
                Fate::Parked => {
                    let message =
                        format!("\"{}\" is unfinished, and in `git stash`", old.outline.title);
                    found.caveats.push(Caveat::new(
                        CaveatKind::Parked,
                        subject.from,
                        &old.outline.id,
                        message,
                    ));
                    has_work_left = true;
                    draft.carry(old.clone());
                }
                Fate::GivenUp(reason) => {
                    given_up.push([old.outline.id.clone(), old.outline.title.clone(), reason]);
                }
                Fate::Released => {}
            }
        }
        has_work_left |=
            changes.iter().filter_map(Change::standing).any(|(r, _)| r.state().is_open());
        let is_renamed =
            subject.live.is_some_and(|live| live.ledger.heading() != seen.heading.as_deref());
        if (course != Course::GoesOn || is_renamed) && !has_work_left && subject.task.seen.is_some()
        {
            draft.end_task(seen);
        }
        draft.seen.criteria = criteria.roll;
        changes.extend(self.handoffs(subject, &mut draft, given_up, found));
        draft.finish(subject, found);
        changes
    }

    pub(super) fn is_working(&self) -> bool {
        self.baseline.rigour == Rigour::Working
    }

    fn fate(
        &self,
        subject: &Subject<'a>,
        course: Course,
        old: &SeenGate,
        successor: Option<&'a Gate>,
    ) -> Fate<'a> {
        let unknown = Whereabouts::default();
        let elsewhere = subject.task.whereabouts.as_ref().unwrap_or(&unknown);
        let has_ended = course != Course::GoesOn && old.standing != Standing::Open;
        match successor {
            Some(copy) if subject.archived.is_some() => match &copy.abandoned {
                // A reviewer is told of these by the archive itself.
                _ if !self.is_working() => Fate::Released,
                Some(reason) => Fate::GivenUp(reason.clone()),
                None if subject.task.seen.is_none() && crate::assess::is_met_as_written(copy) => {
                    Fate::Released
                }
                None => self.fate_of_missing(subject, course, old, elsewhere),
            },
            Some(gate) if !has_ended || old.standing == Standing::Placeholder => {
                match weakening(old, gate, subject)
                    .filter(|_| !elsewhere.was_removed_upstream(&old.outline))
                {
                    Some(change) => Fate::Weakened(gate, Box::new(change)),
                    None => Fate::Kept(subject.path(), gate),
                }
            }
            // The next task may well run the same command, and its evidence is still this gate's.
            Some(gate) if old.outline.digest.is_some() && old.outline.is(gate) => {
                Fate::Kept(subject.path(), gate)
            }
            _ => self.fate_of_missing(subject, course, old, elsewhere),
        }
    }

    fn fate_of_missing(
        &self,
        subject: &Subject<'a>,
        course: Course,
        old: &SeenGate,
        elsewhere: &Whereabouts,
    ) -> Fate<'a> {
        let gate = &old.outline;
        let is_in = |versions: &[Ledger]| versions.iter().any(|ledger| gate.is_in(ledger));
        let was_committed = || was_committed(subject, gate);
        if let Some((path, moved)) = self.moved(subject, gate) {
            return Fate::Kept(path, moved);
        }
        if elsewhere.was_removed_upstream(gate)
            || (is_in(&elsewhere.on_other_branches) && !was_committed())
        {
            return Fate::Released;
        }
        let has_passed =
            gate.digest.as_ref().is_some_and(|digest| elsewhere.passed.contains(digest));
        match (old.standing, course) {
            (Standing::Placeholder, _) => Fate::Released,
            (Standing::Done | Standing::Stale, Course::Succeeded | Course::Gone) => Fate::Released,
            (Standing::Open, Course::Succeeded | Course::Gone) if has_passed => Fate::Released,
            (Standing::Done, Course::GoesOn) if !was_committed() => Fate::Released,
            _ if is_in(&elsewhere.stashed) && (course != Course::GoesOn || !was_committed()) => {
                Fate::Parked
            }
            (Standing::HandedOff, Course::Succeeded) if self.is_working() => Fate::Released,
            (Standing::HandedOff, Course::Succeeded | Course::Gone) => {
                Fate::GivenUp("it was handed off, and then its ledger was deleted".to_owned())
            }
            _ => Fate::Dropped,
        }
    }

    /// The gate of another ledger that `old` has become, unless that ledger always had one like it.
    pub(super) fn moved(
        &self,
        subject: &Subject<'_>,
        old: &Outline,
    ) -> Option<(&'a str, &'a Gate)> {
        let mut others = self.now.ledgers().filter(|other| other.path != subject.path());
        others.find_map(|other| {
            let gate = other.ledger.gates().iter().find(|gate| old.is(gate))?;
            let always_held = self.baseline.task(other.path).is_some_and(|task| {
                let mut seen =
                    task.seen.iter().flat_map(|seen| &seen.gates).filter(|_| self.is_working());
                seen.any(|earlier| earlier.outline.substance() == old.substance())
                    || task
                        .agreed(Some(other.ledger))
                        .is_some_and(|agreed| agreed.gates().iter().any(|g| old.is(g)))
            });
            (!always_held).then_some((other.path, gate))
        })
    }

    /// `change` with all that is known of the gate, and the amendment that accounts for it.
    fn described(&self, subject: &Subject<'_>, old: &SeenGate, change: Change) -> Change {
        let mut change = Change {
            ledger: subject.path().to_owned(),
            title: old.outline.title.clone(),
            unfinished: old.standing != Standing::Done,
            is_orphan: subject.live.is_none() && self.is_working(),
            ..change
        };
        self.account_for_gate(subject, &mut change, old.outline.digest.is_some());
        change
    }
}

impl Comparison {
    fn note_past(&mut self, subject: &Subject<'_>, old: &SeenGate, path: &str, gate: &Gate) {
        let past = Past {
            ledger: subject.from.to_owned(),
            id: old.outline.id.clone(),
            digest: old.outline.digest.clone().filter(|_| old.standing != Standing::Placeholder),
            was_unmet: subject.task.seen.is_some() && !old.standing.has_passed(),
            failed_as: old.failed_as.clone(),
        };
        self.pasts.entry(path.to_owned()).or_default().insert(gate.id.clone(), past);
    }
}

/// Whether a commit holds `gate`. A met gate is its author's to tidy away only until then.
fn was_committed(subject: &Subject<'_>, gate: &Outline) -> bool {
    let Some(elsewhere) = &subject.task.whereabouts else { return true };
    elsewhere.committed.iter().chain(subject.task.agreed(None)).any(|ledger| gate.is_in(ledger))
}

/// How `gate` asks less than `old` did.
fn weakening(old: &SeenGate, gate: &Gate, subject: &Subject<'_>) -> Option<Change> {
    let downgrade = old.outline.weakening(&Outline::of(gate));
    match (old.standing, downgrade) {
        (Standing::Placeholder, _) => None,
        (Standing::Done, Some(_)) if !was_committed(subject, &old.outline) => None,
        (_, Some(how)) => Some(Change::new(ChangeKind::Downgraded, &old.outline.id, how)),
        (_, None) => old.vouches_for(gate).then(|| another_claim(&old.outline, gate))?,
    }
}

/// The title under which `gate` passed, if its check is the same and its claim is not.
fn met_under_another_claim(old: &SeenGate, gate: &Gate) -> Option<String> {
    let claim = old.met_as.as_ref().or(old.standing.has_passed().then_some(&old.outline.title))?;
    let is_retitled = is_another_claim(claim, &gate.title)
        && old.outline.digest.as_ref().is_some_and(|digest| *digest == gate.digest());
    is_retitled.then(|| claim.clone())
}

/// How a gate that asks less goes on being remembered: as it was, until an AMEND accounts for it.
fn carried(old: &SeenGate, change: &Change) -> SeenGate {
    let standing = match change.standing() {
        Some((reason, _)) if reason.state().is_open() => old.standing,
        Some(_) => Standing::HandedOff,
        None if old.standing == Standing::Done => Standing::Done,
        None => Standing::Stale,
    };
    SeenGate { standing, ..old.clone() }
}
