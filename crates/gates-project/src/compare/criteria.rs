//! Holds a ledger or a plan to the criteria that it has had in its task.

use std::collections::HashSet;

use gates_core::internal::{Cover, Coverage};
use gates_core::text::clip;
use gates_core::{Caveat, CaveatKind, Change, ChangeKind, Criterion, GateStatus, Kind, Reason};

use super::amendments::account;
use super::{Comparer, Comparison, TaskLedgers};
use crate::baseline::{
    CriteriaHistory, LedgerRef, Owed, PlanFile, TrackedCriterion, is_another_claim,
};

const MOST_QUOTED_BYTES: usize = 160;

/// What is left of a task's criteria after a comparison.
#[derive(Default)]
pub(super) struct RemainingCriteria {
    /// What to remember of them.
    pub history: CriteriaHistory,
    /// The key, text and reason of each that had been given up when its ledger went.
    pub given_up: Vec<[String; 3]>,
}

impl<'a> Comparer<'a> {
    /// Adds to `found` how the task's criteria stand.
    pub(super) fn against_criteria(
        &self,
        task: &TaskLedgers<'a>,
        found: &mut Comparison,
    ) -> RemainingCriteria {
        let mut left = RemainingCriteria {
            history: task.base.criteria.clone(),
            ..RemainingCriteria::default()
        };
        let reading =
            task.holder().map(|holder| left.history.read(holder, self.criteria_of(holder)));
        let mut reading = reading.unwrap_or_default();
        if task.live.is_some() && task.archived.is_none() {
            let present: HashSet<&usize> = reading.places.iter().collect();
            let lost =
                left.history.0.iter_mut().enumerate().filter(|(at, _)| !present.contains(at));
            lost.for_each(|(_, known)| self.lost_criterion(task, known, found));
        } else {
            self.lost_ledger(task, &mut left, found);
            // Whatever has taken the place of an archived ledger begins afresh.
            let next =
                task.live.map(|next| CriteriaHistory::default().read(next, self.criteria_of(next)));
            reading = next.unwrap_or_default();
        }
        found.changes.extend(self.newly_given_up(task, &reading.items));
        found.demands.extend(reading.items.iter().filter_map(Coverage::status));
        found.diagnostics.extend(reading.diagnostics);
        found.take_criteria(reading.items);
        left
    }

    /// Compares the criteria of a ledger that has gone. Its gates speak for those that they covered.
    fn lost_ledger(
        &self,
        task: &TaskLedgers<'a>,
        left: &mut RemainingCriteria,
        found: &mut Comparison,
    ) {
        let is_old = |key: &str| {
            !self.is_working()
                && task.agreed().is_some_and(|it| it.abandoned_criterion(key).is_some())
        };
        left.history.0.retain_mut(|known| {
            let Criterion { key, text, .. } = known.last.clone();
            let reason = task.holder().and_then(|holder| holder.ledger.abandoned_criterion(&key));
            match known.owed {
                _ if is_old(&key) => {}
                owed if owed == Owed::HandedOff || reason.is_some() => {
                    let reason = reason.unwrap_or("it was handed off, and then its ledger went");
                    left.given_up.push([key, text, reason.to_owned()]);
                }
                owed if owed == Owed::Open || known.is_disputed => {
                    self.lost_criterion(task, known, found);
                    return true;
                }
                _ => {}
            }
            false
        });
    }

    fn criteria_of(&self, holder: LedgerRef<'_>) -> &'a [Criterion] {
        let file = holder.ledger.criteria_from();
        file.and_then(|file| self.baseline.specifications.get(file)).map_or(&[], Vec::as_slice)
    }

    /// Reports a criterion that has left its file, or whose ledger has gone while it was owed.
    fn lost_criterion(
        &self,
        task: &TaskLedgers<'a>,
        known: &mut TrackedCriterion,
        found: &mut Comparison,
    ) {
        let ledger = task.holder().map(|holder| holder.ledger);
        let key = &known.last.key;
        let given_up =
            ledger.and_then(|it| known.keys().find_map(|key| it.abandoned_criterion(key)));
        if let Some(reason) = given_up {
            let status = GateStatus::new(Kind::Criterion, task.path(), key, Reason::Abandoned);
            found.demands.push(status.described(&known.last.text, reason));
            (known.owed, known.is_disputed) = (Owed::HandedOff, false);
            return;
        }
        let detail = match ledger.map(|ledger| ledger.criteria_from()) {
            None => "its ledger is gone".to_owned(),
            _ if task.archived.is_some() => {
                "its ledger was archived with no gate for it".to_owned()
            }
            Some(None) => "its ledger has lost its CRITERIA-FROM line".to_owned(),
            Some(Some(file)) => format!("it is not in {file}"),
        };
        let mut covered = ledger.iter().flat_map(|it| it.gates()).flat_map(|gate| &gate.covers);
        let mut change = Change {
            unfinished: !covered.any(|covered| covered == key),
            is_orphan: task.live.is_none() && self.is_working(),
            ..loss(task.path(), known, detail)
        };
        self.account_for_gate(task, &mut change, false);
        self.settle(change, known, found);
    }

    /// Adds `change`, for which an amendment of the criterion's whole file will also do.
    fn settle(&self, mut change: Change, known: &mut TrackedCriterion, found: &mut Comparison) {
        if !change.accepted {
            account(&mut change, self.amendment_of_file(&known.file, found));
        }
        known.is_disputed = !change.accepted;
        if change.accepted {
            known.owed =
                if change.unresolved().is_some() { Owed::HandedOff } else { Owed::Covered };
        }
        found.disputed_files.extend(known.is_disputed.then(|| known.file.clone()));
        found.changes.push(change);
    }

    /// A reviewer is told of these as of an abandoned gate. Their own entries speak for them.
    fn newly_given_up(&self, task: &TaskLedgers<'a>, items: &[Coverage]) -> Vec<Change> {
        let changes = items.iter().filter(|_| !self.is_working()).filter_map(|item| {
            let (key, Cover::GivenUp(reason)) = (&item.criterion.key, &item.cover) else {
                return None;
            };
            let is_old = task.agreed().is_some_and(|it| it.abandoned_criterion(key).is_some());
            (!is_old).then(|| Change {
                ledger: item.holder.clone(),
                title: item.criterion.text.clone(),
                successor: Some(key.clone()),
                unfinished: true,
                ..Change::new(ChangeKind::Abandoned, key, reason)
            })
        });
        changes.collect()
    }

    /// The criteria that a task left with no gate in a ledger that it both began and archived.
    pub(super) fn archived_uncovered(&self, tasks: &[TaskLedgers<'a>], found: &mut Comparison) {
        let is_followed = |copy: &&LedgerRef<'_>| {
            tasks.iter().any(|it| it.archived.is_some_and(|own| own.path == copy.path))
        };
        for copy in self.now.archived.iter().filter(|it| !self.is_working() && !is_followed(it)) {
            let items = CriteriaHistory::default().read(*copy, self.criteria_of(*copy)).items;
            found.changes.extend(items.iter().filter_map(Coverage::status).map(|status| Change {
                ledger: status.ledger,
                title: status.title,
                unfinished: true,
                ..Change::new(ChangeKind::Abandoned, status.id, status.detail)
            }));
        }
    }

    /// Adds to `found` what the plan's file at `path` has lost, and what to remember of it.
    pub(super) fn against_plan(&self, path: &str, plan: &PlanFile, found: &mut Comparison) {
        let (mut history, mut items) =
            (plan.history.clone(), plan.items.clone().unwrap_or_default());
        let places = history.take(path, &Vec::from_iter(items.iter().map(|item| &item.criterion)));
        history.note_owed(&places, &items);
        history.note_rewordings(&places, &mut items);
        for (item, &place) in items.iter().zip(&places) {
            if let (Cover::Withdrawn(why), Owed::HandedOff) = (&item.cover, history.0[place].owed) {
                let caveat = Caveat::new(CaveatKind::Amended, path, &item.criterion.key, why);
                found.caveats.push(caveat.at(path, item.criterion.line));
            }
        }
        let present: HashSet<usize> = places.into_iter().collect();
        let mut place = 0;
        history.0.retain_mut(|known| {
            place += 1;
            let is_told = plan.given_up.iter().any(|it| !is_another_claim(it, &known.last.text));
            let has_ended =
                plan.items.is_none() && known.owed == Owed::Covered && !known.is_disputed;
            let is_lost = !present.contains(&(place - 1));
            if is_lost && (is_told || has_ended || known.owed == Owed::Nothing) {
                return false;
            }
            if is_lost {
                let change = Change {
                    unfinished: known.owed != Owed::Covered,
                    planned: Some(plan.kind),
                    ..loss(path, known, "it is gone from its plan".to_owned())
                };
                self.settle(change, known, found);
            }
            true
        });
        found.take_criteria(items);
        found.plans.insert(path.to_owned(), history);
    }
}

fn loss(holder: &str, known: &TrackedCriterion, detail: String) -> Change {
    let change = Change::new(ChangeKind::Dropped, &known.last.key, detail);
    Change { ledger: holder.to_owned(), title: known.last.text.clone(), ..change }
}

impl Comparison {
    /// Adds `items`, and a caveat for each gate of one that has been reworded.
    fn take_criteria(&mut self, items: Vec<Coverage>) {
        for item in &items {
            let Some(was) = &item.was else { continue };
            let (key, [was, now]) = (&item.criterion.key, differing(was, &item.criterion.text));
            let message = format!("{key} was \"{was}\", and is \"{now}\"");
            self.caveats.extend(item.gates.iter().map(|gate| {
                Caveat::new(CaveatKind::CriterionChanged, &gate.ledger, &gate.id, &message)
                    .at(&item.file, item.criterion.line)
            }));
        }
        self.criteria.extend(items);
    }
}

/// Two texts, each cut down to where they start to differ if either is long.
fn differing(old: &str, new: &str) -> [String; 2] {
    let shared = old.bytes().zip(new.bytes()).take_while(|(old, new)| old == new).count();
    let is_long = old.len().max(new.len()) > MOST_QUOTED_BYTES;
    let start = if is_long { shared.saturating_sub(MOST_QUOTED_BYTES / 4) } else { 0 };
    let (start, dots) = (old.floor_char_boundary(start), if start > 0 { "..." } else { "" });
    [old, new].map(|text| format!("{dots}{}", clip(&text[start..], MOST_QUOTED_BYTES)))
}
