//! Which check of today each check of the baseline has become.

use std::collections::{HashMap, HashSet};

use super::matching::Partner;
use super::strength::{self, Verdict};
use super::{Located, Loss, LossKind};
use crate::model::{Atoms, Check, Claim, How, Reach, Relation};
use crate::survey::{Extent, Removal, Sides, SourceChange, Spot};
use crate::syntax::{Kind, Site};
use crate::words::hash;

/// How many checks are weighed as the successor of one, which keeps the work linear.
const MAX_CANDIDATES: usize = 64;

/// A check of today, by the place of its test and its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct At {
    test: usize,
    check: usize,
}

#[derive(Default)]
pub(super) struct Outcome {
    pub losses: Vec<Loss>,
    /// How many of the test's checks have a successor.
    pub found: usize,
    pub altered_at: Option<Site>,
}

pub(super) struct Tracker<'a> {
    tests: &'a Sides<Vec<Located>>,
    atoms: &'a Sides<Vec<Atoms>>,
    partners: &'a [Option<Partner>],
    source: &'a SourceChange,
    /// For each check of the baseline, the check of today that makes the same claim.
    same: Vec<Vec<Option<At>>>,
    taken: HashSet<At>,
    /// The checks that are new in this change, by their subjects.
    fresh: HashMap<u64, Vec<At>>,
}

impl<'a> Tracker<'a> {
    pub(super) fn new(
        tests: &'a Sides<Vec<Located>>,
        atoms: &'a Sides<Vec<Atoms>>,
        partners: &'a [Option<Partner>],
        source: &'a SourceChange,
    ) -> Self {
        let same = tests.before.iter().map(|old| vec![None; old.test.checks.len()]).collect();
        let mut tracker = Self {
            tests,
            atoms,
            partners,
            source,
            same,
            taken: HashSet::new(),
            fresh: HashMap::new(),
        };
        tracker.match_same(|test, check| {
            Some(hash(&(test?, check.claim.key(), check.circumstances, check.is_live())))
        });
        tracker.match_same(|test, check| Some(hash(&(test?, check.claim.key(), check.is_live()))));
        // A claim that names its input is the same wherever it has moved to.
        let is_particular =
            |check: &Check| check.claim.subject.walk().any(|part| part.is_literal());
        tracker.match_same(|_, check| {
            is_particular(check).then(|| hash(&(check.claim.key(), check.is_live())))
        });
        tracker.match_same(|_, check| {
            Some(hash(&(check.claim.key(), check.circumstances, check.is_live())))
        });
        tracker.match_same(|test, check| Some(hash(&(test?, check.claim.key()))));
        for (at, check) in tracker.free().collect::<Vec<_>>() {
            tracker.fresh.entry(check.claim.subject.id()).or_default().push(at);
        }
        tracker
    }

    fn free(&self) -> impl DoubleEndedIterator<Item = (At, &'a Check)> {
        let all = self.tests.after.iter().enumerate().flat_map(|(test, new)| {
            new.test.checks.iter().enumerate().map(move |(check, each)| (At { test, check }, each))
        });
        all.filter(|(at, _)| !self.taken.contains(at))
    }

    /// Pairs checks that have equal keys. The key is given the place of today's test.
    fn match_same(&mut self, key: impl Fn(Option<usize>, &Check) -> Option<u64>) {
        let mut free: HashMap<u64, Vec<At>> = HashMap::new();
        for (at, check) in self.free().rev() {
            key(Some(at.test), check)
                .into_iter()
                .for_each(|key| free.entry(key).or_default().push(at));
        }
        for ((old, same), partner) in
            self.tests.before.iter().zip(&mut self.same).zip(self.partners)
        {
            for (check, same) in old.test.checks.iter().zip(same).filter(|(_, same)| same.is_none())
            {
                *same = key(partner.map(|partner| partner.index), check)
                    .and_then(|key| free.get_mut(&key)?.pop());
                self.taken.extend(*same);
            }
        }
    }

    fn check(&self, at: At) -> &'a Check {
        &self.tests.after[at.test].test.checks[at.check]
    }

    /// What has become of the checks of the baseline's test at this place.
    pub(super) fn follow(&mut self, place: usize) -> Outcome {
        let (old, partner) =
            (&self.tests.before[place], self.partners[place].map(|partner| partner.index));
        let (mut outcome, mut lost) = (Outcome::default(), Vec::new());
        for (check, same) in old
            .test
            .checks
            .iter()
            .zip(self.same[place].clone())
            .filter(|(check, _)| check.is_live())
        {
            match same {
                Some(at) => self.record(old, check, at, Verdict::Kept, &mut outcome),
                None => lost.push(check),
            }
        }
        let own = partner.into_iter().flat_map(|test| {
            (0..self.tests.after[test].test.checks.len()).map(move |check| At { test, check })
        });
        let mut own: Vec<_> = own
            .filter(|at| !self.taken.contains(at))
            .map(|at| Candidate::new(at, self.check(at)))
            .collect();
        let mut lost: Vec<_> = lost
            .into_iter()
            .map(|check| Candidate::new(At { test: place, check: 0 }, check))
            .collect();
        let now = partner.map(|partner| &self.atoms.after[partner]);

        for stage in [
            Stage::Implied,
            Stage::SameSubject,
            Stage::SameExpectation,
            Stage::Overlap,
            Stage::Anything,
        ] {
            let mut cursor = 0;
            lost.retain(|old_check| {
                let Some((at, verdict)) = self.successor(
                    stage,
                    old_check,
                    &own[cursor.min(own.len().saturating_sub(MAX_CANDIDATES))..],
                    now,
                ) else {
                    cursor += 1;
                    return true;
                };
                if stage != Stage::Implied
                    || self.check(at).claim.relation == old_check.check.claim.relation
                        && self.check(at).claim.subject == old_check.check.claim.subject
                {
                    self.taken.insert(at);
                    own.retain(|candidate| candidate.at != at);
                }
                if verdict != Verdict::Kept {
                    outcome.altered_at.get_or_insert(old_check.check.site);
                }
                self.record(old, old_check.check, at, verdict, &mut outcome);
                false
            });
        }
        for gone in lost {
            outcome.losses.extend(
                self.removal(place, gone.check)
                    .inspect(|_| _ = outcome.altered_at.get_or_insert(gone.check.site)),
            );
        }
        let steps_now: HashSet<_> = partner
            .iter()
            .flat_map(|new| &self.tests.after[*new].test.steps)
            .map(|step| step.call.id())
            .collect();
        let is_edited = |step: &&crate::model::Step| {
            !steps_now.contains(&step.call.id())
                && now.is_some_and(|now| !now.keeps_literals_of(&Atoms::of([&step.call])))
        };
        outcome.altered_at = outcome.altered_at.or(old
            .test
            .steps
            .iter()
            .find(is_edited)
            .filter(|_| self.partners[place].is_some_and(|partner| partner.is_namesake))
            .map(|step| step.site));
        outcome
    }

    fn successor(
        &self,
        stage: Stage,
        old: &Candidate<'_>,
        own: &[Candidate<'_>],
        now: Option<&Atoms>,
    ) -> Option<(At, Verdict)> {
        let claim = &old.check.claim;
        let own = own.iter().take(MAX_CANDIDATES);
        let keeps_inputs = now.is_some_and(|now| now.keeps_literals_of(&old.inputs));
        let likeness = |new: &&Candidate<'_>| {
            (
                new.check.is_live(),
                (old.all.likeness(&new.all) * 1e3) as u32,
                std::cmp::Reverse(new.at.check),
            )
        };
        let best = |wanted: &dyn Fn(&Candidate<'_>) -> bool| {
            own.clone().filter(|new| wanted(new)).max_by_key(likeness)
        };
        let new = match stage {
            Stage::Implied => {
                let elsewhere =
                    self.fresh.get(&claim.subject.id()).filter(|_| !old.inputs.literals.is_empty());
                let mut elsewhere = elsewhere.into_iter().flatten().take(MAX_CANDIDATES).copied();
                let stronger = |at: &At| {
                    self.check(*at).is_live()
                        && strength::same_subject(claim, &self.check(*at).claim) == Verdict::Kept
                };
                let at = best(&|new| {
                    new.check.is_live()
                        && strength::implies(
                            &new.check.claim,
                            &new.all,
                            claim,
                            &old.all,
                            keeps_inputs,
                        )
                })
                .map(|new| new.at);
                return Some((at.or_else(|| elsewhere.find(stronger))?, Verdict::Kept));
            }
            Stage::SameSubject => best(&|new| new.check.claim.subject == claim.subject)?,
            Stage::SameExpectation => best(&|new| {
                let Claim { relation, expected, .. } = &new.check.claim;
                *relation == claim.relation
                    && *expected == claim.expected
                    && (keeps_inputs || old.all.likeness(&new.all) >= 0.5)
            })?,
            Stage::Overlap => best(&|new| {
                new.check.claim.subject.holds(&claim.subject)
                    || claim.subject.holds(&new.check.claim.subject)
            })?,
            Stage::Anything => best(&|_| true)?,
        };
        let verdict = strength::judge(
            claim,
            &new.check.claim,
            keeps_inputs,
            now.is_some_and(|now| now.keeps_literals_of(&old.all)),
        );
        // Code that has only grown is no reason to check something else instead.
        let is_unrelated = verdict == Verdict::Replaced && self.source.extent != Extent::Altered;
        (!is_unrelated).then_some((new.at, verdict))
    }

    fn record(
        &self,
        old: &Located,
        check: &Check,
        at: At,
        verdict: Verdict,
        outcome: &mut Outcome,
    ) {
        let (new, now) = (&self.tests.after[at.test], self.check(at));
        let spots = |file: usize, check: &Check, other: &Check| {
            let by_row = check.row.filter(|_| {
                other.row.is_some()
                    && matches!(
                        verdict,
                        Verdict::Changed | Verdict::InputChanged | Verdict::Replaced
                    )
            });
            Some(Spot { file, site: by_row.unwrap_or(check.site) })
        };
        let mut loss = Loss {
            kind: LossKind::Rewritten,
            test: new.test.name.clone(),
            old: spots(old.file, check, now),
            new: spots(new.file, now, check),
            is_excusable: false,
        };
        outcome.found +=
            usize::from(verdict != Verdict::Replaced || new.test.name == old.test.name);
        if let Some(hindered) = hindered(check, now) {
            let new = Some(Spot { file: new.file, site: hindered.site });
            return outcome.losses.push(Loss {
                kind: hindered.kind,
                old: None,
                new,
                is_excusable: hindered.is_excusable,
                ..loss
            });
        }
        let is_source_altered = self.source.extent == Extent::Altered;
        (loss.kind, loss.is_excusable) = match verdict {
            Verdict::Kept => return,
            Verdict::Loosened => (
                LossKind::Loosened,
                self.source.removal([&check.claim.subject, &check.claim.expected]) != Removal::None,
            ),
            Verdict::Narrowed => (LossKind::Loosened, is_source_altered),
            Verdict::Vacuous => (LossKind::Vacuous, false),
            Verdict::Changed | Verdict::InputChanged => {
                (LossKind::Changed, self.source.extent != Extent::Unchanged)
            }
            Verdict::Rewritten | Verdict::Replaced => (LossKind::Rewritten, true),
        };
        outcome.losses.push(loss);
    }

    /// The loss of a check that has no successor, unless its feature went with it.
    fn removal(&self, place: usize, check: &Check) -> Option<Loss> {
        let (old, Claim { relation, subject, expected, .. }) =
            (&self.tests.before[place], &check.claim);
        let partner = self.partners[place].map(|partner| {
            (&self.tests.after[partner.index].test, &self.atoms.after[partner.index])
        });
        let removal = self.source.removal([subject, expected]);
        let keeps_all =
            partner.is_some_and(|(_, atoms)| atoms.keeps_literals_of(&self.atoms.before[place]));
        let still_checks = partner
            .is_some_and(|(new, _)| new.checks.iter().take(MAX_CANDIDATES).any(Check::is_live));
        if removal == Removal::Certain
            || *relation == Relation::Runs
                && still_checks
                && keeps_all
                && partner.is_some_and(|(new, _)| {
                    new.checks.len() >= old.test.checks.len()
                        || new.steps.iter().take(256).any(|step| step.call == *subject)
                })
        {
            return None;
        }
        // A check that a preparation went well goes when the preparation does.
        let is_called =
            |name: &&str| partner.is_some_and(|(_, atoms)| atoms.names.contains(&hash(*name)));
        let is_preparation = (*relation == Relation::Runs
            || *relation == Relation::Equal && expected.is_null() && subject.kind() == Kind::Index)
            && still_checks
            && check.row.is_none()
            && !subject.callees().iter().all(is_called);
        let is_row = check.row.is_some()
            && partner.is_some_and(|(new, _)| {
                new.checks.iter().take(MAX_CANDIDATES).any(|now| now.row.is_some())
            });
        let site = if is_row { check.row.unwrap_or(check.site) } else { check.site };
        Some(Loss {
            kind: if is_row { LossKind::RowRemoved } else { LossKind::Removed },
            test: old.test.name.clone(),
            old: Some(Spot { file: old.file, site }),
            new: None,
            is_excusable: removal == Removal::Possible || is_preparation,
        })
    }
}

/// The ways of finding a successor, from the surest to the loosest.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Implied,
    SameSubject,
    SameExpectation,
    Overlap,
    Anything,
}

struct Candidate<'a> {
    at: At,
    check: &'a Check,
    inputs: Atoms,
    all: Atoms,
}

impl<'a> Candidate<'a> {
    fn new(at: At, check: &'a Check) -> Self {
        let Claim { subject, expected, .. } = &check.claim;
        Self { at, check, inputs: Atoms::of([subject]), all: Atoms::of([subject, expected]) }
    }
}

struct Hindered {
    kind: LossKind,
    site: Site,
    is_excusable: bool,
}

/// What newly stands between a check and the exit status.
fn hindered(old: &Check, new: &Check) -> Option<Hindered> {
    let is_known = |how: How, condition: u64| {
        old.hindrances
            .iter()
            .any(|known| known.condition == condition && (condition != 0 || known.how == how))
    };
    let mut unknown = new.hindrances.iter().filter(|each| !is_known(each.how, each.condition));
    let (hindrance, is_excusable) = match new.stopped_by() {
        Some(stop) => (stop, false),
        None if new.doubt() > old.doubt() => {
            (unknown.next_back().or(new.hindrances.last())?, false)
        }
        None if new.doubt() == old.doubt() => {
            (unknown.find(|each| each.how == How::Skipped)?, true)
        }
        None => return None,
    };
    let kind =
        LossKind::Hindered { how: hindrance.how, is_always: hindrance.reach == Reach::Always };
    Some(Hindered { kind, site: hindrance.site, is_excusable })
}

/// The stand-ins that today's test has, and the baseline's had not, for what it checks.
pub(super) fn mocks(old: &Located, new: &Located, declared_before: &HashSet<u64>) -> Vec<Loss> {
    let subjects = old.test.subjects();
    let roots = old
        .test
        .live_checks()
        .take(MAX_CANDIDATES)
        .filter_map(|check| Some(check.claim.subject.links().first()?.name));
    let roots: HashSet<_> = roots.collect();
    let known: HashSet<_> = old.test.mocks.iter().map(|mock| &mock.name).collect();
    let mocked = new.test.mocks.iter().filter(|mock| {
        !known.contains(&mock.name)
            && (subjects.contains(&*mock.name) || roots.contains(&*mock.name))
    });
    let shadowed = new.test.helpers.iter().filter(|own| {
        subjects.contains(&*own.name)
            && roots.contains(&*own.name)
            && !declared_before.contains(&hash(&own.name))
    });
    let loss = |mock: &crate::model::Mock| Loss {
        kind: LossKind::Mocked(mock.name.clone()),
        test: new.test.name.clone(),
        old: None,
        new: Some(Spot { file: new.file, site: mock.site }),
        is_excusable: false,
    };
    mocked.chain(shadowed).take(1).map(loss).collect()
}
