//! Which check of today each check of the baseline has become.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::Located;
use super::matching::Partner;
use super::strength::{self, Profile, Verdict};
use crate::model::{Atoms, Check};
use crate::survey::Sides;
use crate::words::hash;

/// How many checks are weighed as the successor of one, which keeps the work linear.
const MAX_CANDIDATES: usize = 64;

/// What has become of the live checks of one test.
pub(super) struct Followed<'a> {
    pub fates: Vec<Fate<'a>>,
    /// The live checks of today's test that the baseline did not have in that form.
    pub fresh: Vec<Profile<'a>>,
}

pub(super) struct Fate<'a> {
    pub old: &'a Check,
    pub successor: Option<Successor<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct Successor<'a> {
    pub test: &'a Located,
    pub check: &'a Check,
    pub verdict: Verdict,
}

/// A check of today, by the place of its test and its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct At {
    test: usize,
    check: usize,
}

/// The ways in which two checks that make one claim can be the same check, from the surest.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sameness {
    TestAndCircumstances,
    Test,
    Circumstances,
    /// It has moved.
    Claim,
    /// Today's can no longer fail the run.
    TestButNotLife,
}

impl Sameness {
    const ALL: [Self; 5] = [
        Self::TestAndCircumstances,
        Self::Test,
        Self::Circumstances,
        Self::Claim,
        Self::TestButNotLife,
    ];

    /// `test` is the place of today's test, which for a check of the baseline is its partner.
    fn key(self, test: Option<usize>, check: &Check) -> Option<u64> {
        let claim = (check.claim.key(), check.is_live());
        Some(match self {
            Self::TestAndCircumstances => hash(&(claim, test?, check.circumstances)),
            Self::Test => hash(&(claim, test?)),
            Self::Claim => hash(&claim),
            Self::Circumstances => hash(&(claim, check.circumstances)),
            Self::TestButNotLife => hash(&(check.claim.key(), test?)),
        })
    }
}

/// The ways of finding a successor that makes another claim, from the surest to the loosest.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Implied,
    SameSubject,
    SameCalls,
    SameExpectation,
    Overlap,
    Anything,
}

impl Stage {
    const ALL: [Self; 6] = [
        Self::Implied,
        Self::SameSubject,
        Self::SameCalls,
        Self::SameExpectation,
        Self::Overlap,
        Self::Anything,
    ];

    /// `now` is all that today's test holds.
    fn admits(self, old: &Profile<'_>, new: &Profile<'_>, now: &Atoms) -> bool {
        let (was, is) = (&old.check.claim, &new.check.claim);
        match self {
            Self::Implied => new.check.is_live() && strength::implies(new, old, now),
            Self::SameSubject => is.subject == was.subject || was.swapped_with(is).is_some(),
            Self::SameCalls => {
                is.relation == was.relation
                    && is.expected == was.expected
                    && !was.subject.callees().is_empty()
                    && is.subject.callees() == was.subject.callees()
            }
            Self::SameExpectation => {
                is.relation == was.relation
                    && is.expected == was.expected
                    && (now.keeps_literals_of(&old.inputs)
                        || old.all.likeness(&new.all) >= 0.5
                        || was.expects_a_phrase())
            }
            Self::Overlap => is.subject.holds(&was.subject) || was.subject.holds(&is.subject),
            Self::Anything => true,
        }
    }
}

struct Candidate<'a> {
    at: At,
    profile: Profile<'a>,
}

pub(super) struct Tracker<'a> {
    tests: &'a Sides<Vec<Located>>,
    partners: &'a [Option<Partner>],
    /// For each check of the baseline, the check of today that makes the same claim.
    same: Vec<Vec<Option<At>>>,
    taken: HashSet<At>,
    /// The checks that are new in this change, by their subjects.
    by_subject: HashMap<u64, Vec<At>>,
}

impl<'a> Tracker<'a> {
    pub(super) fn new(tests: &'a Sides<Vec<Located>>, partners: &'a [Option<Partner>]) -> Self {
        let same = tests.before.iter().map(|old| vec![None; old.test.checks.len()]).collect();
        let mut tracker =
            Self { tests, partners, same, taken: HashSet::new(), by_subject: HashMap::new() };
        Sameness::ALL.into_iter().for_each(|sameness| tracker.pair_by(sameness));
        tracker.by_subject = tracker.free_by(|_, check| Some(check.claim.subject.id()));
        tracker
    }

    /// What has become of the checks of the baseline's test at this place.
    pub(super) fn follow(&mut self, place: usize) -> Followed<'a> {
        let (mut fates, mut lost) = (Vec::new(), Vec::new());
        for (old, same) in self.tests.before[place].test.checks.iter().zip(&self.same[place]) {
            match same {
                _ if !old.is_live() => {}
                Some(at) => {
                    fates.push(Fate { old, successor: Some(self.successor(*at, Verdict::Kept)) })
                }
                None => lost.push(Profile::new(old)),
            }
        }
        let partner =
            self.partners[place].map(|partner| partner.index).filter(|_| !lost.is_empty());
        let mut candidates: Vec<_> = partner
            .into_iter()
            .flat_map(|test| self.free_in(test))
            .take(4 * lost.len() + MAX_CANDIDATES)
            .map(|at| Candidate { at, profile: Profile::new(self.check(at)) })
            .collect();
        let profiles = candidates.iter().map(|candidate| &candidate.profile);
        let fresh =
            profiles.filter(|new| new.check.is_live()).take(MAX_CANDIDATES).cloned().collect();

        for stage in Stage::ALL {
            // Checks mostly keep their order, so the candidates are those near the same place.
            let mut passed_over = 0;
            lost.retain(|old| {
                let start = passed_over.min(candidates.len().saturating_sub(MAX_CANDIDATES));
                let near = &candidates[start..candidates.len().min(start + MAX_CANDIDATES)];
                let Some((at, verdict)) = self.find(stage, old, near) else {
                    passed_over += 1;
                    return true;
                };
                // A stronger claim can stand for several.
                let (was, is) = (&old.check.claim, &self.check(at).claim);
                if stage != Stage::Implied
                    || is.relation == was.relation && is.subject == was.subject
                {
                    self.taken.insert(at);
                    if let Some(used) = near.iter().position(|candidate| candidate.at == at) {
                        candidates.remove(start + used);
                    }
                }
                fates.push(Fate { old: old.check, successor: Some(self.successor(at, verdict)) });
                false
            });
        }
        fates.extend(lost.into_iter().map(|old| Fate { old: old.check, successor: None }));
        Followed { fates, fresh }
    }

    fn find(
        &self,
        stage: Stage,
        old: &Profile<'_>,
        near: &[Candidate<'_>],
    ) -> Option<(At, Verdict)> {
        let now = |new: &Candidate<'_>| &self.tests.after[new.at.test].atoms;
        let best =
            near.iter().filter(|new| stage.admits(old, &new.profile, now(new))).max_by_key(|new| {
                let per_mille = (old.all.likeness(&new.profile.all) * 1e3) as u32;
                let is_as_sure = new.profile.check.doubt() <= old.check.doubt();
                (new.profile.check.is_live(), is_as_sure, per_mille, Reverse(new.at.check))
            });
        match (stage, best) {
            (Stage::Implied, Some(new)) => Some((new.at, Verdict::Kept)),
            (Stage::Implied, None) => self.elsewhere(old, Verdict::Kept),
            (Stage::SameSubject, None) => self.elsewhere(old, Verdict::Changed),
            (_, best) => best.map(|new| (new.at, strength::judge(old, &new.profile, now(new)))),
        }
    }

    /// A new check in any test that has the same subject, input included, and earns this verdict.
    fn elsewhere(&self, old: &Profile<'_>, verdict: Verdict) -> Option<(At, Verdict)> {
        let claim = &old.check.claim;
        let alike =
            self.by_subject.get(&claim.subject.id()).filter(|_| !old.inputs.literals.is_empty())?;
        let at = alike.iter().take(MAX_CANDIDATES).find(|at| {
            let new = self.check(**at);
            new.is_live() && strength::same_subject(claim, &new.claim) == verdict
        })?;
        Some((*at, verdict))
    }

    fn pair_by(&mut self, sameness: Sameness) {
        let mut free = self.free_by(|at, check| sameness.key(Some(at.test), check));
        for (place, old) in self.tests.before.iter().enumerate() {
            let partner = self.partners[place].map(|partner| partner.index);
            for (check, same) in old.test.checks.iter().zip(&mut self.same[place]) {
                if same.is_none() && (check.is_live() || sameness != Sameness::TestButNotLife) {
                    *same = sameness.key(partner, check).and_then(|key| free.get_mut(&key)?.pop());
                    self.taken.extend(*same);
                }
            }
        }
    }

    /// Today's checks that continue none so far, grouped by `key`, with the first of each last.
    fn free_by(&self, key: impl Fn(At, &Check) -> Option<u64>) -> HashMap<u64, Vec<At>> {
        let mut groups: HashMap<u64, Vec<At>> = HashMap::new();
        for at in (0..self.tests.after.len()).flat_map(|test| self.free_in(test)).rev() {
            if let Some(key) = key(at, self.check(at)) {
                groups.entry(key).or_default().push(at);
            }
        }
        groups
    }

    fn free_in(&self, test: usize) -> impl DoubleEndedIterator<Item = At> {
        let all =
            (0..self.tests.after[test].test.checks.len()).map(move |check| At { test, check });
        all.filter(|at| !self.taken.contains(at))
    }

    fn check(&self, at: At) -> &'a Check {
        &self.tests.after[at.test].test.checks[at.check]
    }

    fn successor(&self, at: At, verdict: Verdict) -> Successor<'a> {
        Successor { test: &self.tests.after[at.test], check: self.check(at), verdict }
    }
}
