//! Follows every check of the baseline to what has become of it, across the whole change.

mod checks;
mod matching;
mod strength;

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use crate::model::{How, Suite, Test};
use crate::survey::{File, Project, Removal, Sides, SourceChange, Spot};
use crate::words::hash;

#[derive(Debug, Default)]
pub(crate) struct Comparison {
    pub losses: Vec<Loss>,
    /// For each file, the first thing that a test did at the baseline and does not do now.
    pub altered: BTreeMap<usize, Alteration>,
    /// The tests that the changed files hold now, and the names of those that they held.
    pub now: Vec<Standing>,
    pub before: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Alteration {
    pub test: String,
    pub old: Spot,
}

#[derive(Debug)]
pub(crate) struct Standing {
    pub name: String,
    pub spot: Spot,
    pub is_added: bool,
    pub disabled_at: Option<Spot>,
}

/// Something that a test checked, and no longer checks as it did.
#[derive(Debug, Clone)]
pub(crate) struct Loss {
    pub kind: LossKind,
    pub test: String,
    pub old: Option<Spot>,
    pub new: Option<Spot>,
    /// Whether the rest of the change may account for it.
    pub is_excusable: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum LossKind {
    Deleted,
    /// Its function is still there, but is no longer a test.
    Unregistered,
    Hindered {
        how: How,
        is_always: bool,
    },
    Removed,
    RowRemoved,
    Loosened,
    Vacuous,
    Changed,
    /// Something else is checked, and the two cannot be ranked.
    Rewritten,
    Mocked(String),
}

/// A test, and the changed file that it is in.
pub(super) struct Located {
    pub file: usize,
    pub test: Test,
}

/// All that is kept of a test that is the same on both sides: enough to tell a duplicate of it.
#[derive(Default)]
struct Steady {
    claims: HashSet<u64>,
    literals: Vec<u64>,
}

impl Steady {
    fn new(test: &Test) -> Self {
        Self {
            claims: test.live_checks().map(|check| check.claim.key()).collect(),
            literals: test.atoms().literals.into_iter().collect(),
        }
    }

    fn covers(&self, other: &Self) -> bool {
        other.claims.is_subset(&self.claims)
            && other.literals.iter().all(|literal| self.literals.binary_search(literal).is_ok())
    }
}

/// The tests of all the changed files.
#[derive(Default)]
pub(crate) struct Suites {
    differing: Sides<Vec<Located>>,
    steady: Vec<Steady>,
    /// The functions that the files declare, each by the hash of its name and of its file and name.
    declared: Sides<HashSet<u64>>,
    pub names_in_use: HashSet<u64>,
    comparison: Comparison,
}

impl Suites {
    pub(crate) fn add(&mut self, file: usize, suites: Sides<Suite>) {
        let Sides { before, after } = suites;
        self.declared.before.extend(before.declared.iter().map(hash));
        self.declared.after.extend(after.declared.iter().map(|name| hash(&(file, name))));
        self.hooks(file, &before, &after);
        self.comparison.before.extend(before.tests.iter().map(|test| test.name.clone()));
        let mut twins: HashMap<u64, VecDeque<usize>> = HashMap::new();
        before
            .tests
            .iter()
            .enumerate()
            .for_each(|(at, test)| twins.entry(digest(test)).or_default().push_back(at));
        let mut before: Vec<_> = before.tests.into_iter().map(Some).collect();
        for test in after.tests {
            self.names_in_use.extend(test.atoms().names);
            match twins.get_mut(&digest(&test)).and_then(VecDeque::pop_front) {
                Some(twin) => {
                    before[twin] = None;
                    self.steady.push(Steady::new(&test));
                    self.comparison.now.extend(standing(file, &test, false));
                }
                None => self.differing.after.push(Located { file, test }),
            }
        }
        self.differing
            .before
            .extend(before.into_iter().flatten().map(|test| Located { file, test }));
    }

    /// A hook in a file with no tests, or Go's `TestMain`, bears on the tests of other files.
    fn hooks(&mut self, file: usize, before: &Suite, after: &Suite) {
        let has_tests = after.tests.iter().any(|test| !test.is_helper);
        let loss = |kind, site, is_excusable| Loss {
            kind,
            test: String::new(),
            old: None,
            new: Some(Spot { file, site }),
            is_excusable,
        };
        for hook in after
            .hooks
            .checks
            .iter()
            .filter(|hook| !has_tests || hook.claim.subject.text() == "TestMain")
        {
            let is_known =
                before.hooks.checks.iter().any(|old| old.claim.key() == hook.claim.key());
            if let Some(skip) = hook.hindrances.last().filter(|_| !is_known) {
                let kind = LossKind::Hindered { how: skip.how, is_always: !hook.is_live() };
                self.comparison.losses.push(loss(kind, skip.site, false));
            }
        }
        let is_new = |name: &str| before.hooks.mocks.iter().all(|old| old.name != name);
        let mocks =
            after.hooks.mocks.iter().take(64).filter(|mock| !has_tests && is_new(&mock.name));
        self.comparison
            .losses
            .extend(mocks.map(|mock| loss(LossKind::Mocked(mock.name.clone()), mock.site, true)));
    }

    pub(crate) fn compare(
        mut self,
        files: &[File<'_>],
        source: &SourceChange,
        project: &Project<'_>,
    ) -> Comparison {
        let Sides { before: olds, after: news } = &self.differing;
        let atoms = self
            .differing
            .map(|tests| tests.iter().map(|located| located.test.atoms()).collect::<Vec<_>>());
        let partners = matching::partners(&self.differing, &atoms);
        let mut tracker = checks::Tracker::new(&self.differing, &atoms, &partners, source);
        let mut duplicates = matching::Duplicates::new(&self.steady, news, project);
        let deleted_stems: HashSet<_> = files
            .iter()
            .filter(|file| file.after.is_none())
            .flat_map(|file| file.path.split(['/', '.']))
            .collect();
        for (at, old) in olds.iter().enumerate() {
            let partner = partners[at].map(|partner| &news[partner.index]);
            let mut outcome = tracker.follow(at);
            let is_gone = partners[at].is_none_or(|partner| !partner.is_namesake)
                && !outcome.losses.is_empty();
            let includes_deleted = old.test.steps.first().is_some_and(|step| {
                step.call.last_name() == crate::languages::rust::INCLUDE_MODULE
            }) && deleted_stems.contains(&*old.test.name);
            if is_gone
                && (old.test.is_helper
                    || includes_deleted
                    || duplicates.cover(&old.test, files[old.file].path))
            {
                continue;
            }
            if is_gone && outcome.found == 0 {
                outcome.losses = self.deletion(old, source, outcome.losses).into_iter().collect();
            }
            if let Some(new) = partner {
                let mocks = checks::mocks(old, new, &self.declared.before);
                if !mocks.is_empty() {
                    outcome.losses = mocks;
                }
            }
            if let Some(site) = outcome.altered_at {
                let alteration =
                    Alteration { test: old.test.name.clone(), old: Spot { file: old.file, site } };
                self.comparison.altered.entry(old.file).or_insert(alteration);
            }
            self.comparison.losses.append(&mut outcome.losses);
        }
        let continued: HashSet<_> =
            partners.iter().flatten().map(|partner| partner.index).collect();
        let standings = news
            .iter()
            .enumerate()
            .filter_map(|(at, new)| standing(new.file, &new.test, !continued.contains(&at)));
        self.comparison.now.extend(standings);
        self.comparison
    }

    /// One loss in place of those of all its checks, or none if its feature went with it.
    fn deletion(&self, old: &Located, source: &SourceChange, losses: Vec<Loss>) -> Option<Loss> {
        let Located { file, test } = old;
        let terms: Vec<_> = test
            .checks
            .iter()
            .flat_map(|check| [&check.claim.subject, &check.claim.expected])
            .chain(test.steps.iter().map(|step| &step.call))
            .collect();
        let removal = source.removal(terms.iter().copied());
        let is_declared = self.declared.after.contains(&hash(&(*file, &test.name)));
        (removal != Removal::Certain).then(|| Loss {
            kind: if is_declared { LossKind::Unregistered } else { LossKind::Deleted },
            test: test.name.clone(),
            old: Some(Spot { file: *file, site: test.site }),
            new: None,
            is_excusable: !is_declared
                && (removal == Removal::Possible || losses.iter().all(|loss| loss.is_excusable)),
        })
    }
}

fn standing(file: usize, test: &Test, is_added: bool) -> Option<Standing> {
    let spot = |site| Spot { file, site };
    let disabled_at = test.disabled_by().map(|hindrance| spot(hindrance.site));
    (!test.is_helper).then(|| Standing {
        name: test.name.clone(),
        spot: spot(test.site),
        is_added,
        disabled_at,
    })
}

/// The same for two tests of one name that do the same.
fn digest(test: &Test) -> u64 {
    let checks = test.checks.iter().map(|check| {
        let hindrances: Vec<_> = check
            .hindrances
            .iter()
            .map(|each| (each.how, each.conditions(), each.condition))
            .collect();
        hash(&(check.claim.key(), hindrances))
    });
    let steps = test.steps.iter().map(|step| step.call.id());
    let replaced = test.mocks.iter().chain(&test.helpers).map(|mock| hash(&mock.name));
    hash(&(
        &test.scope,
        &test.name,
        test.is_helper,
        checks.chain(steps).chain(replaced).collect::<Vec<_>>(),
    ))
}
