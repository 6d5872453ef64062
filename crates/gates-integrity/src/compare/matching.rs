//! Which test of today each test of the baseline has become.

use std::collections::{HashMap, HashSet};

use super::{Located, Steady};
use crate::PathKind;
use crate::languages::Language;
use crate::model::{self, Atoms, Helpers, Test};
use crate::path::{extension, folder};
use crate::survey::{Project, Sides};
use crate::syntax::Tree;
use crate::words::{hash, words};

/// How many tests are weighed as the successor of one, which keeps the work linear.
const MAX_CANDIDATES: usize = 24;
/// Past this many bytes of searching, a test that is gone is not taken for a duplicate.
const MAX_SEARCH: usize = 1 << 30;
const MIN_LIKENESS: f64 = 0.6;

#[derive(Debug, Clone, Copy)]
pub(super) struct Partner {
    pub index: usize,
    /// Whether it was found by name, rather than by what it does.
    pub is_namesake: bool,
}

pub(super) fn partners(
    tests: &Sides<Vec<Located>>,
    atoms: &Sides<Vec<Atoms>>,
) -> Vec<Option<Partner>> {
    let (mut partners, mut taken) =
        (vec![None; tests.before.len()], vec![false; tests.after.len()]);
    let likeness = |old: usize, new: usize| atoms.before[old].likeness(&atoms.after[new]);
    let by_name = |located: &Located| {
        let mut name = words(&located.test.name);
        name.retain(|word| word != "test");
        hash(&(name, located.test.is_helper, located.test.name.is_empty().then_some(located.file)))
    };
    let by_claims = |located: &Located| {
        hash(&located.test.checks.iter().map(|check| check.claim.key()).collect::<Vec<_>>())
    };
    let keys: [(&dyn Fn(&Located) -> u64, bool); 5] = [
        (
            &|located| {
                hash(&(
                    located.file,
                    &located.test.scope,
                    &located.test.name,
                    located.test.is_helper,
                ))
            },
            true,
        ),
        (&|located| hash(&(by_name(located), by_claims(located))), true),
        (&|located| hash(&(located.file, by_name(located))), true),
        (
            &|located| {
                hash(&(
                    by_claims(located),
                    located.test.steps.iter().map(|step| step.call.id()).collect::<Vec<_>>(),
                ))
            },
            false,
        ),
        (&by_name, false),
    ];
    for (key, is_namesake) in keys {
        let mut free: HashMap<u64, Vec<usize>> = HashMap::new();
        for (at, new) in tests.after.iter().enumerate().rev().filter(|(at, _)| !taken[*at]) {
            free.entry(key(new)).or_default().push(at);
        }
        for (at, old) in tests.before.iter().enumerate() {
            let Some(same) = free.get_mut(&key(old)).filter(|_| partners[at].is_none()) else {
                continue;
            };
            let places = same.len().saturating_sub(MAX_CANDIDATES)..same.len();
            if let Some(place) =
                places.max_by(|a, b| likeness(at, same[*a]).total_cmp(&likeness(at, same[*b])))
            {
                let index = same.remove(place);
                (partners[at], taken[index]) = (Some(Partner { index, is_namesake }), true);
            }
        }
    }

    // What is left may have been renamed and edited, or merged with others into one test.
    let mut holders: HashMap<u64, Vec<usize>> = HashMap::new();
    for (at, new) in atoms.after.iter().enumerate() {
        new.literals
            .iter()
            .chain(&new.names)
            .for_each(|atom| holders.entry(*atom).or_default().push(at));
    }
    for (at, old) in
        atoms.before.iter().enumerate().filter(|(at, _)| !tests.before[*at].test.is_helper)
    {
        if partners[at].is_some() {
            continue;
        }
        let mut lists: Vec<_> =
            old.literals.iter().chain(&old.names).filter_map(|atom| holders.get(atom)).collect();
        lists.sort_by_key(|list| list.len());
        let score = |new: usize| {
            let holds_all = !old.literals.is_empty()
                && atoms.after[new].keeps_literals_of(old)
                && old.names.intersection(&atoms.after[new].names).count() * 2 >= old.names.len();
            if holds_all {
                1.0 + likeness(at, new)
            } else if taken[new] {
                0.0
            } else {
                likeness(at, new)
            }
        };
        let scored = lists
            .into_iter()
            .flatten()
            .take(4 * MAX_CANDIDATES)
            .copied()
            .collect::<std::collections::BTreeSet<_>>();
        let best = scored
            .into_iter()
            .filter(|new| !tests.after[*new].test.is_helper)
            .map(|new| (new, score(new)))
            .max_by(|a, b| a.1.total_cmp(&b.1));
        partners[at] = best
            .filter(|(_, score)| *score >= MIN_LIKENESS)
            .map(|(index, _)| Partner { index, is_namesake: false });
    }
    partners
}

/// Tells whether a test that is gone only repeated one that stays.
pub(super) struct Duplicates<'a> {
    project: &'a Project<'a>,
    steady: &'a [Steady],
    others: Vec<Steady>,
    /// By claim, the places in `steady` and then in `others` of the tests that make it.
    index: HashMap<u64, Vec<usize>>,
    indexed: usize,
    /// The unchanged test files of each folder that has not been read yet.
    unread: Option<HashMap<&'a str, Vec<&'a str>>>,
    /// The texts that have been read and not parsed, by folder.
    unparsed: HashMap<String, Vec<(&'a str, String)>>,
    /// How many more bytes may be searched.
    allowance: usize,
}

impl<'a> Duplicates<'a> {
    pub(super) fn new(steady: &'a [Steady], changed: &[Located], project: &'a Project<'a>) -> Self {
        let others = changed.iter().map(|new| Steady::new(&new.test)).collect();
        Self {
            project,
            steady,
            others,
            index: HashMap::new(),
            indexed: 0,
            unread: None,
            unparsed: HashMap::new(),
            allowance: MAX_SEARCH,
        }
    }

    pub(super) fn cover(&mut self, test: &Test, path: &str) -> bool {
        let gone = Steady::new(test);
        self.holds(&gone) || {
            self.read_beside(path, test);
            self.holds(&gone)
        }
    }

    fn holds(&mut self, gone: &Steady) -> bool {
        let get =
            |at: usize| self.steady.get(at).unwrap_or_else(|| &self.others[at - self.steady.len()]);
        for at in self.indexed..self.steady.len() + self.others.len() {
            get(at).claims.iter().for_each(|claim| self.index.entry(*claim).or_default().push(at));
            self.indexed = at + 1;
        }
        let rarest = gone
            .claims
            .iter()
            .map(|claim| self.index.get(claim))
            .min_by_key(|list| list.map(Vec::len));
        rarest.flatten().is_some_and(|list| {
            list.iter().take(4 * MAX_CANDIDATES).any(|at| get(*at).covers(gone))
        })
    }

    /// Only a file that holds all of the test's plain strings can hold its duplicate.
    fn read_beside(&mut self, path: &str, test: &Test) {
        let project = self.project;
        let unread = self.unread.get_or_insert_with(|| {
            let mut folders: HashMap<_, Vec<_>> = HashMap::new();
            project
                .unchanged(PathKind::Test)
                .for_each(|path| folders.entry(folder(path)).or_default().push(path));
            folders
        });
        let Some(language) = Language::of(path) else { return };
        let beside = self.unparsed.entry(folder(path).into()).or_default();
        beside.extend(
            project.texts(
                unread
                    .remove(folder(path))
                    .into_iter()
                    .flatten()
                    .filter(|other| Language::of(other).is_some()),
            ),
        );
        let terms = test
            .live_checks()
            .flat_map(|check| check.claim.subject.walk().chain(check.claim.expected.walk()));
        let is_plain =
            |text: &&str| text.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        let texts = terms
            .filter(|term| term.kind() == crate::syntax::Kind::Text)
            .flat_map(|term| term.text().split(' '));
        let needles: HashSet<_> = texts.filter(is_plain).chain(test.subjects()).take(32).collect();
        let mut may_hold = |(other, text): &mut (&str, String)| {
            self.allowance = self.allowance.saturating_sub(text.len());
            self.allowance > 0
                && extension(other) == extension(path)
                && needles.iter().all(|needle| text.contains(needle))
        };
        for (other, text) in beside.extract_if(.., &mut may_hold) {
            if let Ok(tree) = Tree::parse(&text, language)
                && let Ok(suite) = model::read(other, &tree.root, language, &Helpers::new())
            {
                self.others.extend(suite.tests.iter().map(Steady::new));
            }
        }
    }
}
