//! What to remember after a comparison, and for how long a handoff outlives its ledger.

use std::collections::{BTreeMap, HashMap};

use super::{Change, ChangeKind, Comparison, Past, Scene, Subject};
use crate::baseline::{Agreed, Archive, Baseline, Now, Placed, Seen, SeenGate, Standing};
use crate::{Assessment, Definition, Gate, GateStatus, Ledger, Notice, NoticeKind};

/// What will be remembered of a ledger, once it is known where its gates stand.
#[derive(Clone, Debug, Default)]
pub(super) struct Draft {
    /// All but the ledger's present gates.
    pub seen: Seen,
    path: String,
    present: Vec<SeenGate>,
    /// By the id of a present gate that asks less: what it was before.
    held: HashMap<String, SeenGate>,
    /// By the id of a present gate: the title under which it was met.
    claims: HashMap<String, String>,
    /// Whether the task that was there has ended, so that any ledger there now begins another.
    pub is_over: bool,
}

impl Draft {
    pub(super) fn new(subject: &Subject<'_>, old: &Seen) -> Self {
        let ledger = subject.live.map(|live| live.ledger);
        let heading = ledger.map_or(old.heading.as_deref(), Ledger::heading).map(str::to_owned);
        Self {
            seen: Seen { heading, gates: Vec::new(), ..old.clone() },
            path: subject.path().to_owned(),
            present: ledger.map(|ledger| Seen::of(ledger).gates).unwrap_or_default(),
            ..Self::default()
        }
    }

    /// Lets go of all that belonged to the task that was `old`.
    pub(super) fn end_task(&mut self, old: &Seen) {
        let Seen { heading, gates, archive, .. } = std::mem::take(&mut self.seen);
        // An archive is told of until the task that followed it has ended too.
        let archive = archive.filter(|_| old.gates.is_empty());
        (self.seen, self.is_over) = (Seen { heading, gates, archive, ..Seen::default() }, true);
    }

    pub(super) fn carry(&mut self, gate: SeenGate) {
        self.seen.gates.push(gate);
    }

    pub(super) fn hold(&mut self, gate: &Gate, before: SeenGate) {
        self.held.insert(gate.id.clone(), before);
    }

    pub(super) fn note_claim(&mut self, path: &str, gate: &Gate, claim: Option<String>) {
        self.claims
            .extend(claim.filter(|_| path == self.path).map(|claim| (gate.id.clone(), claim)));
    }

    pub(super) fn finish(self, subject: &Subject<'_>, found: &mut Comparison) {
        if subject.from != self.path {
            found.drafts.insert(subject.from.to_owned(), Self::default());
            found.drafts.entry(self.path.clone()).or_insert(self);
        } else {
            found.drafts.insert(self.path.clone(), self);
        }
    }
}

impl Comparison {
    /// What to remember of each ledger that was compared, given where its gates stand. A gate that
    /// `assessment` lacks is taken at its text.
    pub fn memories(&self, assessment: &Assessment) -> BTreeMap<String, Seen> {
        let gates = assessment.gates.iter().filter(|status| status.kind.is_gate());
        let statuses: HashMap<(&str, &str), &GateStatus> =
            gates.map(|status| ((&*status.ledger, &*status.id), status)).collect();
        let memories = self.drafts.iter().map(|(path, draft)| {
            let present = draft.present.iter().map(|gate| {
                let id = gate.outline.id.as_str();
                let status = statuses.get(&(path.as_str(), id));
                let mut gate = SeenGate { met_as: draft.claims.get(id).cloned(), ..gate.clone() };
                if let Some(status) = status.filter(|_| gate.standing != Standing::Placeholder) {
                    gate.standing = Standing::of(status.reason);
                    gate.failed_as = failed_as(status, self.past(path, id));
                }
                draft.held.get(id).cloned().unwrap_or(gate)
            });
            let mut seen = draft.seen.clone();
            seen.gates.splice(..0, present);
            if seen.gates.is_empty() && seen.criteria.is_empty() {
                seen = Seen { archive: seen.archive, ..Seen::default() };
            }
            (path.clone(), seen)
        });
        memories.collect()
    }
}

/// The first definition of a gate that really failed, until a run of that one passes.
fn failed_as(status: &GateStatus, past: Option<&Past>) -> Option<Definition> {
    let history = &status.history;
    let has_failed = history.failure.as_ref().is_some_and(|failure| !failure.could_not_start());
    let earlier = past.filter(|_| !Standing::of(status.reason).has_passed());
    (history.edited_from.clone())
        .or_else(|| has_failed.then(|| status.definition.clone()))
        .or_else(|| earlier?.failed_as.clone())
}

impl Baseline {
    /// Takes in ledgers that one of the task's own commits holds, as if they had been seen then.
    /// `None` stands for a ledger that the commit deletes.
    pub fn replay(
        &mut self,
        commit: &BTreeMap<String, Option<Ledger>>,
        archived: &[(String, Ledger)],
    ) {
        let is_readable = |ledger: &Option<Ledger>| ledger.as_ref().is_none_or(Ledger::is_valid);
        let touched = commit.iter().filter(|(_, ledger)| is_readable(ledger));
        let tasks = touched.filter_map(|(path, _)| self.tasks.remove_entry(path)).collect();
        let mut step = Self { rigour: self.rigour, tasks, ..Self::default() };
        let live = commit.iter().filter(|(path, _)| step.tasks.contains_key(*path));
        let mut now =
            Now::of(live.filter_map(|(path, ledger)| Some((path.as_str(), ledger.as_ref()?))));
        now.archived.extend(archived.iter().map(|(path, ledger)| Placed { path, ledger }));
        let memories = step.compare(&now).memories(&Assessment::default());
        for (path, seen) in memories {
            step.tasks.entry(path).or_default().seen = Some(seen);
        }
        self.tasks.extend(step.tasks);
    }

    /// What to remember of the ledger at `path` when it is archived with `gates` given up.
    pub fn archive(&self, path: &str, gates: &[GateStatus], now: &Now<'_>) -> Seen {
        let abandoned = gates.iter().map(|g| [g.id.clone(), g.title.clone(), g.detail.clone()]);
        let archive = (!gates.is_empty()).then(|| self.archive_of(path, abandoned.collect(), now));
        Seen { archive, ..Seen::default() }
    }

    fn archive_of(&self, path: &str, abandoned: Vec<[String; 3]>, now: &Now<'_>) -> Archive {
        let mut archive = Archive { abandoned, ..Archive::default() };
        for other in now.ledgers().filter(|other| other.path != path) {
            let is_untouched =
                self.task(other.path).is_some_and(|task| matches!(task.agreed, Agreed::Unchanged));
            let list = if is_untouched && other.ledger.is_finished() {
                &mut archive.over
            } else {
                &mut archive.beside
            };
            list.push((other.path.to_owned(), other.ledger.heading().map(str::to_owned)));
        }
        archive
    }
}

impl Archive {
    /// Whether the work that it belonged to is still the work in hand: no other has begun, or some
    /// of what went on beside it still does.
    fn is_in_hand(&self, now: &Now<'_>) -> bool {
        let is_among = |list: &[(String, Option<String>)], path: &str, ledger: &Ledger| {
            list.iter()
                .any(|(known, heading)| known == path && heading.as_deref() == ledger.heading())
        };
        now.ledgers().any(|live| is_among(&self.beside, live.path, live.ledger))
            || now.ledgers().all(|live| is_among(&self.over, live.path, live.ledger))
    }
}

impl Scene<'_> {
    /// The gates that went with their ledger: a handoff until other work begins, and a notice after
    /// that. `given_up` are those that have gone since the last sight.
    pub(super) fn handoffs(
        &self,
        subject: &Subject<'_>,
        draft: &mut Draft,
        given_up: Vec<[String; 3]>,
        found: &mut Comparison,
    ) -> Vec<Change> {
        if !given_up.is_empty() {
            draft.seen.archive = Some(self.baseline.archive_of(subject.from, given_up, self.now));
        }
        let Some(archive) = &draft.seen.archive else { return Vec::new() };
        let is_in_hand = !self.is_working() || archive.is_in_hand(self.now);
        let mut changes = Vec::new();
        for [id, title, reason] in &archive.abandoned {
            if is_in_hand {
                let change = Change::new(ChangeKind::Abandoned, id, reason);
                let (ledger, title) = (subject.from.to_owned(), title.clone());
                changes.push(Change { ledger, title, unfinished: true, is_orphan: true, ..change });
            } else {
                let text = format!("{id} was archived unfinished: {reason}");
                found.notices.push(Notice::new(NoticeKind::Retired, subject.from, text));
            }
        }
        changes
    }
}
