//! Which current test each test of the baseline has become.

use std::collections::{BTreeSet, HashMap};

use super::LocatedTest;
use crate::analysis::Sides;
use crate::words::{hash, words};

/// How many tests are weighed as the successor of one, which keeps the work linear.
const MAX_CANDIDATES: usize = 96;
const MIN_LIKENESS: f64 = 0.6;

#[derive(Debug, Clone, Copy)]
pub(super) struct TestMatch {
    pub index: usize,
    /// Whether it was found by name, rather than by what it does.
    pub has_same_name: bool,
}

/// What two tests can have in common, from the surest sign that they are one to the weakest.
#[derive(Clone, Copy)]
enum TestKey {
    Place,
    NameAndClaims,
    FileAndName,
    Body,
    Name,
}

impl TestKey {
    const ALL: [Self; 5] =
        [Self::Place, Self::NameAndClaims, Self::FileAndName, Self::Body, Self::Name];

    fn key(self, LocatedTest { file, test, .. }: &LocatedTest) -> u64 {
        let claims = || test.checks.iter().map(|check| check.claim.key()).collect::<Vec<_>>();
        let steps = || test.steps.iter().map(|step| step.call.id()).collect::<Vec<_>>();
        // `test_half`, `TestHalf` and "half" are one name. A file's top level has none.
        let name = || {
            let mut name = words(&test.name);
            name.retain(|word| word != "test");
            (name, test.is_helper, test.name.is_empty().then_some(file))
        };
        match self {
            Self::Place => hash(&(file, &test.scope, &test.name, test.is_helper)),
            Self::NameAndClaims => hash(&(name(), claims())),
            Self::FileAndName => hash(&(file, name())),
            Self::Body => hash(&(claims(), steps())),
            Self::Name => hash(&name()),
        }
    }
}

/// For each test of the baseline, the current test that matches it.
pub(super) fn partners(tests: &Sides<Vec<LocatedTest>>) -> Vec<Option<TestMatch>> {
    let mut matcher = TestMatcher {
        tests,
        partners: vec![None; tests.before.len()],
        is_taken: vec![false; tests.after.len()],
    };
    TestKey::ALL.into_iter().for_each(|test_key| matcher.pair_by(test_key));
    matcher.pair_the_rest();
    matcher.partners
}

struct TestMatcher<'a> {
    tests: &'a Sides<Vec<LocatedTest>>,
    partners: Vec<Option<TestMatch>>,
    is_taken: Vec<bool>,
}

impl TestMatcher<'_> {
    fn pair_by(&mut self, test_key: TestKey) {
        let Sides { before, after } = self.tests;
        let mut free: HashMap<u64, Vec<usize>> = HashMap::new();
        for at in (0..after.len()).rev().filter(|at| !self.is_taken[*at]) {
            free.entry(test_key.key(&after[at])).or_default().push(at);
        }
        let has_same_name = !matches!(test_key, TestKey::Body | TestKey::Name);
        for (old, partner) in
            before.iter().zip(&mut self.partners).filter(|(_, partner)| partner.is_none())
        {
            let Some(alike) = free.get_mut(&test_key.key(old)) else { continue };
            let score = |index: &usize| old.atoms.similarity(&after[alike[*index]].atoms);
            let indices = alike.len().saturating_sub(MAX_CANDIDATES)..alike.len();
            if let Some(best) = indices.max_by(|a, b| score(a).total_cmp(&score(b))) {
                let index = alike.remove(best);
                *partner = Some(TestMatch { index, has_same_name });
                self.is_taken[index] = true;
            }
        }
    }

    /// What is left may have been renamed and edited, or merged with others into one test.
    fn pair_the_rest(&mut self) {
        let Sides { before, after } = self.tests;
        let mut holders: HashMap<u64, Vec<usize>> = HashMap::new();
        for (at, new) in after.iter().enumerate().filter(|(_, new)| !new.test.is_helper) {
            new.atoms.all().for_each(|atom| holders.entry(atom).or_default().push(at));
        }
        for (at, old) in before.iter().enumerate() {
            if self.partners[at].is_some() || old.test.is_helper {
                continue;
            }
            let mut rarest_first: Vec<_> =
                old.atoms.all().filter_map(|atom| holders.get(&atom)).collect();
            rarest_first.sort_by_key(|tests| tests.len());
            let candidates: BTreeSet<_> =
                rarest_first.into_iter().flatten().take(MAX_CANDIDATES).collect();
            let scored = candidates.into_iter().map(|new| (*new, self.score(old, *new)));
            let best = scored
                .filter(|(_, score)| *score >= MIN_LIKENESS)
                .max_by(|a, b| a.1.total_cmp(&b.1));
            self.partners[at] = best.map(|(index, _)| TestMatch { index, has_same_name: false });
        }
    }

    /// A test that is matched already can match this one too only if it holds all of it.
    fn score(&self, old: &LocatedTest, candidate: usize) -> f64 {
        let new = &self.tests.after[candidate];
        let (was, now) = (&old.atoms, &new.atoms);
        let has_most_names = 2 * was.names.intersection(&now.names).count() >= was.names.len();
        let keeps_values = !was.literals.is_empty() && now.keeps_literals_of(was);
        if has_most_names && (keeps_values || keeps_phrases(old, new)) {
            1.0 + was.similarity(now)
        } else if self.is_taken[candidate] {
            0.0
        } else {
            was.similarity(now)
        }
    }
}

/// Whether `old` expected phrases, and `new` expects each of them.
fn keeps_phrases(old: &LocatedTest, new: &LocatedTest) -> bool {
    let phrases = |it: &LocatedTest| -> BTreeSet<_> {
        let claims = it.test.live_checks().take(MAX_CANDIDATES).map(|check| &check.claim);
        claims.filter(|claim| claim.expects_a_phrase()).map(|claim| claim.expected.id()).collect()
    };
    let wanted = phrases(old);
    !wanted.is_empty() && wanted.is_subset(&phrases(new))
}
