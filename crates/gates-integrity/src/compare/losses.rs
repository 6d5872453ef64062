//! What a test has lost, and whether the rest of the change may account for it.

use std::collections::{HashMap, HashSet};

use super::strength::{Profile, Verdict, rank};
use super::tracker::{Fate, Followed, Successor};
use super::{Excuse, Located, Loss, LossKind};
use crate::model::{Atoms, Check, Claim, Hindrance, How, Reach, Relation, RowId, Step, Term};
use crate::survey::{Extent, Removal, SourceChange, Spot};
use crate::syntax::Kind;
use crate::words::{among, hash};

const MAX_CANDIDATES: usize = 64;
/// How alike a new test must be to one that is gone, to be taken for its replacement.
const REPLACEMENT_LIKENESS: f64 = 0.3;
/// How alike two versions of a test must be, to be taken for one test written another way.
const REWRITE_LIKENESS: f64 = 0.5;

/// A test of the baseline, and what has become of it.
pub(super) struct Succession<'a> {
    old: &'a Located,
    new: Option<&'a Located>,
    is_namesake: bool,
    checks: Followed<'a>,
    /// Whether the two are about the same things, however they get at them.
    is_alike: bool,
}

impl<'a> Succession<'a> {
    pub(super) fn new(
        old: &'a Located,
        new: Option<&'a Located>,
        is_namesake: bool,
        checks: Followed<'a>,
    ) -> Self {
        let is_alike = new.is_some_and(|new| {
            let kept = old.atoms.literals.intersection(&new.atoms.literals).count();
            2 * kept > old.atoms.literals.len()
                || new.atoms.likeness(&old.atoms) >= REWRITE_LIKENESS
        });
        Self { old, new, is_namesake, checks, is_alike }
    }

    /// The first of `losses` that has a place at the baseline, or else a step that lost a value.
    pub(super) fn first_alteration(&self, losses: &[Loss]) -> Option<Spot> {
        losses.iter().find_map(|loss| loss.old).or_else(|| {
            let new = self.new.filter(|_| self.is_namesake)?;
            let steps_now: HashSet<_> = new.test.steps.iter().map(|step| step.call.id()).collect();
            let is_edited = |step: &&Step| {
                !steps_now.contains(&step.call.id())
                    && !new.atoms.keeps_literals_of(&Atoms::of([&step.call]))
            };
            Some(self.old.spot(self.old.test.steps.iter().find(is_edited)?.site))
        })
    }

    /// Whether new checks other than `successor` spell out every value that `old` expected.
    fn restates(&self, old: &Check, successor: Option<&Check>) -> bool {
        let others: Vec<_> =
            self.fresh_but(successor).filter(|new| is_telling(&new.check.claim)).collect();
        let expected = Atoms::of([&old.claim.expected]).literals;
        !expected.is_empty()
            && expected
                .iter()
                .all(|value| others.iter().any(|new| new.all.literals.contains(value)))
    }

    /// The new checks of today's test, other than `successor`, that could take the place of `old`.
    fn peers(&self, old: &Check, successor: Option<&Check>) -> impl Iterator<Item = &Claim> {
        let others = self.fresh_but(successor).map(|new| &new.check.claim);
        others.filter(|claim| is_telling(claim) || rank(claim) >= rank(&old.claim).max(1))
    }

    fn fresh_but(&self, successor: Option<&Check>) -> impl Iterator<Item = &Profile<'_>> {
        let is_successor = move |check| successor.is_some_and(|it| std::ptr::eq(it, check));
        self.checks.fresh.iter().filter(move |new| !is_successor(new.check))
    }

    /// Whether the test has only come to put the check that is gone in another way.
    fn rephrases(&self, old: &Check) -> bool {
        let Some(new) = self.new.filter(|_| self.peers(old, None).next().is_some()) else {
            return false;
        };
        let (subject, callees) = (&old.claim.subject, old.claim.subject.callees());
        let uses_other_calls = !callees.iter().all(|name| new.atoms.names.contains(&hash(*name)));
        if uses_other_calls || old.row.is_some() {
            return uses_other_calls && self.is_alike;
        }
        let checks_as_often = new.test.checks.len() >= self.old.test.checks.len();
        let is_on_same_code = |peer: &Claim| {
            subject.holds(&peer.subject)
                || checks_as_often
                    && peer.subject.callees().iter().any(|name| callees.contains(name))
        };
        self.peers(old, None).any(is_on_same_code) || self.restates(old, None)
    }
}

/// Whether a claim pins a value down, or hands values to a helper that may.
fn is_telling(claim: &Claim) -> bool {
    let has_values = || claim.subject.walk().any(Term::is_literal);
    let is_builder = claim.relation == Relation::Runs && claim.subject.links().len() > 3;
    (rank(claim) >= 3 || is_builder && has_values()) && !claim.is_circular()
}

pub(super) struct Judge<'a> {
    source: &'a SourceChange,
    /// The tests that the change adds, by each function that they check.
    added: HashMap<&'a str, Vec<&'a Located>>,
    /// The hash of the file and the name of each function that the test files declare now.
    declared: &'a HashSet<u64>,
}

impl<'a> Judge<'a> {
    pub(super) fn new(
        source: &'a SourceChange,
        added_tests: impl Iterator<Item = &'a Located>,
        declared: &'a HashSet<u64>,
    ) -> Self {
        let mut added: HashMap<_, Vec<_>> = HashMap::new();
        for new in
            added_tests.filter(|new| new.test.live_checks().any(|check| is_telling(&check.claim)))
        {
            new.test
                .subjects()
                .into_iter()
                .for_each(|name| added.entry(name).or_default().push(new));
        }
        Self { source, added, declared }
    }

    pub(super) fn losses(&self, test: &Succession<'_>) -> Vec<Loss> {
        let fates = &test.checks.fates;
        let is_continued =
            |fate: &&Fate<'_>| fate.successor.is_some_and(|new| new.verdict != Verdict::Replaced);
        let rows_left: HashSet<_> =
            fates.iter().filter(is_continued).map(|fate| fate.old.row).collect();
        let loss = |fate: &Fate<'_>| match fate.successor {
            Some(new) if new.verdict != Verdict::Replaced => self.change(test, fate.old, new),
            _ => self.removal(
                test,
                fate.old,
                fate.old.row.filter(|row| !rows_left.contains(&Some(*row))),
            ),
        };
        let losses: Vec<_> = fates.iter().filter_map(loss).collect();
        let is_gone = !test.is_namesake && rows_left.is_empty() && !losses.is_empty();
        if is_gone { self.deletion(test.old, &losses).into_iter().collect() } else { losses }
    }

    /// What a check has lost in becoming `new`.
    fn change(&self, test: &Succession<'_>, old: &Check, new: Successor<'_>) -> Option<Loss> {
        let name = new.test.test.name.clone();
        let is_seen = |(by, _): &(&Hindrance, _)| {
            by.how == How::Branch && new.check.is_live() && keeps_count(test.old, new.test)
        };
        if let Some((hindrance, excuse)) = new_hindrance(old, new.check).filter(|it| !is_seen(it)) {
            let is_always = hindrance.reach == Reach::Always;
            let kind = LossKind::Hindered { how: hindrance.how, is_always };
            return Some(Loss {
                kind,
                test: name,
                old: None,
                new: Some(new.test.spot(hindrance.site)),
                excuse,
            });
        }
        let is_source_changed = self.source.extent != Extent::Unchanged;
        let (kind, excuse) = match new.verdict {
            Verdict::Kept => return None,
            Verdict::Loosened | Verdict::Narrowed if test.restates(old, Some(new.check)) => {
                return None;
            }
            Verdict::Loosened | Verdict::Narrowed => {
                (LossKind::Loosened, self.loosening(test, old, new))
            }
            Verdict::Vacuous => (LossKind::Vacuous, None),
            Verdict::Changed => {
                (LossKind::Changed, is_source_changed.then_some(Excuse::SourceChanged))
            }
            Verdict::Rewritten | Verdict::Replaced => (LossKind::Rewritten, Some(Excuse::Unclear)),
        };
        // A value that changed in a table is shown there.
        let (was, now) = match old.row.zip(new.check.row) {
            Some((was, now)) if kind == LossKind::Changed && was.values != now.values => {
                (was.site, now.site)
            }
            _ => (old.site, new.check.site),
        };
        Some(Loss {
            kind,
            test: name,
            old: Some(test.old.spot(was)),
            new: Some(new.test.spot(now)),
            excuse,
        })
    }

    fn loosening(&self, test: &Succession<'_>, old: &Check, new: Successor<'_>) -> Option<Excuse> {
        let has_peer = test.peers(old, Some(new.check)).next().is_some();
        let may_be_mismatched = old.claim.subject != new.check.claim.subject && has_peer;
        self.lost_with_source(&old.claim).or(match new.verdict {
            Verdict::Narrowed if self.is_altered() => Some(Excuse::SourceChanged),
            _ if self.is_altered() && has_peer => Some(Excuse::Replaced),
            _ => may_be_mismatched.then_some(Excuse::Unclear),
        })
    }

    /// The loss of a check that has no successor. `row` is its row, if all of that has gone.
    fn removal(&self, test: &Succession<'_>, old: &Check, row: Option<RowId>) -> Option<Loss> {
        let Claim { subject, expected, .. } = &old.claim;
        let is_message = expected.kind() == Kind::Text && expected.text().contains(' ');
        if self.source.removal([subject, expected]) == Removal::Certain
            || is_still_run(test, old)
            || is_message && row.is_none() && test.restates(old, None)
        {
            return None;
        }
        let has_rows = |new: &Located| {
            new.test.checks.iter().take(MAX_CANDIDATES).any(|check| check.row.is_some())
        };
        let row = row.filter(|_| test.new.is_some_and(has_rows));
        let excuse = self.lost_with_source(&old.claim).or_else(|| {
            if self.is_altered()
                && (test.peers(old, None).next().is_some() || self.is_replaced(test.old))
            {
                return Some(Excuse::Replaced);
            }
            (test.rephrases(old) || is_dropped_preparation(test, old)).then_some(Excuse::Unclear)
        });
        Some(Loss {
            kind: if row.is_some() { LossKind::RowRemoved } else { LossKind::Removed },
            test: test.old.test.name.clone(),
            old: Some(test.old.spot(row.map_or(old.site, |row| row.site))),
            new: None,
            excuse,
        })
    }

    /// One loss in place of those of all a test's checks, or none if its feature went with it.
    fn deletion(&self, old: &Located, losses: &[Loss]) -> Option<Loss> {
        let (kind, excuse) = match self.source.removal(old.test.terms().collect::<Vec<_>>()) {
            Removal::Certain => return None,
            _ if self.declared.contains(&hash(&(old.file, &old.test.name))) => {
                (LossKind::Unregistered, None)
            }
            Removal::Possible => (LossKind::Deleted, Some(Excuse::FeatureGone)),
            Removal::None => {
                (LossKind::Deleted, losses.iter().map(|loss| loss.excuse).reduce(Option::and)?)
            }
        };
        Some(Loss {
            kind,
            test: old.test.name.clone(),
            old: Some(old.spot(old.test.site)),
            new: None,
            excuse,
        })
    }

    fn is_altered(&self) -> bool {
        self.source.extent == Extent::Altered
    }

    fn lost_with_source(&self, claim: &Claim) -> Option<Excuse> {
        match self.source.removal([&claim.subject, &claim.expected]) {
            Removal::None => self.source.has_shrunk().then_some(Excuse::SourceShrank),
            Removal::Possible | Removal::Certain => Some(Excuse::FeatureGone),
        }
    }

    /// Whether the change adds a test of the same function that is much like `old`.
    fn is_replaced(&self, old: &Located) -> bool {
        let subjects =
            old.test.live_checks().take(4).flat_map(|check| check.claim.subject.callees());
        let rivals = subjects.filter_map(|name| self.added.get(name)).flatten();
        rivals
            .take(MAX_CANDIDATES)
            .any(|new| new.atoms.likeness(&old.atoms) >= REPLACEMENT_LIKENESS)
    }
}

/// A call that was only seen not to throw is still made, in a test that now asserts something.
fn is_still_run(test: &Succession<'_>, old: &Check) -> bool {
    let Some(new) = test.new.filter(|_| old.claim.relation == Relation::Runs) else { return false };
    let is_called = || new.test.steps.iter().take(256).any(|step| step.call == old.claim.subject);
    still_checks(new)
        && new.atoms.keeps_literals_of(&test.old.atoms)
        && (new.test.checks.len() >= test.old.test.checks.len() || is_called())
}

/// A check that some preparation went well, as Go's `err == nil`, goes when the preparation does.
fn is_dropped_preparation(test: &Succession<'_>, old: &Check) -> bool {
    let Claim { relation, subject, expected, .. } = &old.claim;
    let only_went_well =
        *relation == Relation::Runs || *relation == Relation::Equal && expected.is_null();
    let is_called =
        |new: &Located| subject.callees().iter().all(|name| new.atoms.names.contains(&hash(*name)));
    only_went_well
        && old.row.is_none()
        && test.new.is_some_and(|new| still_checks(new) && !is_called(new))
}

/// Whether the runner still demands the same number of assertions, and no new one can make it up.
/// A branch that is not taken then fails the test.
fn keeps_count(old: &Located, new: &Located) -> bool {
    let count = |it: &Located| {
        let mut calls = it.test.steps.iter().take(8).map(|step| &step.call);
        calls.find(|call| among(call.last_name(), "plan assertions")).map(Term::id)
    };
    count(old).is_some_and(|was| count(new) == Some(was))
        && new.test.checks.len() <= old.test.checks.len()
}

fn still_checks(new: &Located) -> bool {
    new.test.checks.iter().take(MAX_CANDIDATES).any(Check::is_live)
}

/// What newly stands between a check and the exit status. A reworded skip may be the same skip.
fn new_hindrance<'c>(old: &Check, new: &'c Check) -> Option<(&'c Hindrance, Option<Excuse>)> {
    if let Some(stop) = new.stopped_by() {
        return Some((stop, None));
    }
    let is_known = |now: &Hindrance| {
        old.hindrances
            .iter()
            .any(|was| was.condition == now.condition && (now.condition != 0 || was.how == now.how))
    };
    // The calls of a test with no assertion were read without regard to its branches.
    let is_branch = |now: &Hindrance| now.how == How::Branch;
    if old.claim.relation == Relation::Runs && new.hindrances.iter().all(is_branch) {
        return None;
    }
    let mut unknown = new.hindrances.iter().filter(|now| !is_known(now));
    if new.doubt() > old.doubt() {
        return Some((unknown.next_back().or(new.hindrances.last())?, None));
    }
    let reworded = unknown.find(|now| now.how == How::Skipped && new.doubt() == old.doubt())?;
    Some((reworded, Some(Excuse::Unclear)))
}
