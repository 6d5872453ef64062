//! Whether a test that is gone only repeated one that stays.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Bound;

use super::LocatedTest;
use crate::PathKind;
use crate::analysis::{File, Repository};
use crate::languages::Language;
use crate::model::{self, Atoms, Helpers, Test};
use crate::path::{extension, folder};
use crate::syntax::Kind;

const MAX_CANDIDATES: usize = 96;
const MAX_SUBFOLDERS: usize = 4;
const MAX_NEEDLES: usize = 32;
/// Past this many bytes of searching, a test that is gone is not taken for a duplicate.
const MAX_SEARCH: usize = 1 << 30;

/// Enough of a test to tell a duplicate of it.
pub(super) struct Fingerprint {
    /// Sorted, with a claim as often as it is made.
    claims: Vec<u64>,
    /// Sorted.
    literals: Vec<u64>,
    /// Sorted. Equal claims about changing state say nothing of what changed it.
    callees: Vec<u64>,
    /// Sorted, with a call as often as it is made again.
    repeats: Vec<u64>,
}

impl Fingerprint {
    pub(super) fn new(test: &Test, atoms: &Atoms) -> Self {
        let mut claims: Vec<_> = test.live_checks().map(|check| check.claim.key()).collect();
        claims.sort_unstable();
        let (calls, mut made) = (test.steps.iter().map(|step| step.call.id()), HashSet::new());
        let mut repeats: Vec<_> = calls.filter(|call| !made.insert(*call)).collect();
        repeats.sort_unstable();
        let literals = atoms.literals.iter().copied().collect();
        Self { claims, literals, callees: atoms.callees.iter().copied().collect(), repeats }
    }

    fn covers(&self, other: &Self) -> bool {
        let holds = |all: &[u64], some: &[u64]| {
            let mut rest = all.iter();
            some.iter().all(|wanted| rest.any(|item| item == wanted))
        };
        holds(&self.claims, &other.claims)
            && holds(&self.literals, &other.literals)
            && holds(&self.callees, &other.callees)
            && holds(&self.repeats, &other.repeats)
    }
}

struct Unparsed<'a> {
    path: &'a str,
    text: String,
}

pub(super) struct Duplicates<'a> {
    repo: &'a Repository<'a>,
    staying: Vec<Fingerprint>,
    /// For each claim, the indices in `staying` of the tests that make it.
    makers: HashMap<u64, Vec<usize>>,
    /// By folder, the unchanged test files that have not been read. Listed on first use.
    unread: Option<HashMap<&'a str, Vec<&'a str>>>,
    /// By folder, those that have been read and not parsed.
    unparsed: HashMap<String, Vec<Unparsed<'a>>>,
    /// The folders of the test files that have changed and are still there.
    edited_folders: BTreeSet<&'a str>,
    /// How many more bytes may be searched.
    budget: usize,
}

impl<'a> Duplicates<'a> {
    pub(super) fn new(
        unchanged: Vec<Fingerprint>,
        changed: &[LocatedTest],
        files: &[File<'a>],
        repo: &'a Repository<'a>,
    ) -> Self {
        let edited =
            files.iter().filter(|file| file.kind == PathKind::Test && file.after.is_some());
        let mut duplicates = Self {
            repo,
            staying: Vec::new(),
            makers: HashMap::new(),
            unread: None,
            unparsed: HashMap::new(),
            edited_folders: edited.map(|file| folder(file.path)).collect(),
            budget: MAX_SEARCH,
        };
        let changed = changed.iter().map(|new| Fingerprint::new(&new.test, &new.atoms));
        unchanged.into_iter().chain(changed).for_each(|fingerprint| duplicates.add(fingerprint));
        duplicates
    }

    /// Whether a test in a changed file, or in a file beside `path`, does all that `gone` did. Where
    /// the change also edits tests in subfolders, they may be on their way there.
    pub(super) fn cover(&mut self, gone: &LocatedTest, path: &str) -> bool {
        let (fingerprint, own) = (Fingerprint::new(&gone.test, &gone.atoms), folder(path));
        let start = format!("{own}/");
        let beneath = self
            .edited_folders
            .range::<str, _>((Bound::Included(&*start), Bound::Unbounded))
            .take_while(|it| it.starts_with(&start));
        let folders =
            Vec::from_iter([own].into_iter().chain(beneath.take(MAX_SUBFOLDERS).copied()));
        for folder in folders {
            if !self.holds(&fingerprint) {
                self.parse_in(folder, path, &gone.test);
            }
        }
        self.holds(&fingerprint)
    }

    fn add(&mut self, fingerprint: Fingerprint) {
        for claim in &fingerprint.claims {
            self.makers.entry(*claim).or_default().push(self.staying.len());
        }
        self.staying.push(fingerprint);
    }

    fn holds(&self, gone: &Fingerprint) -> bool {
        let makers =
            gone.claims.iter().map(|claim| self.makers.get(claim).map_or(&[][..], Vec::as_slice));
        let fewest = makers.min_by_key(|makers| makers.len()).unwrap_or_default();
        fewest.iter().take(MAX_CANDIDATES).any(|at| self.staying[*at].covers(gone))
    }

    /// Only a file that holds all of a test's plain words can hold its duplicate.
    fn parse_in(&mut self, folder: &str, path: &str, gone: &Test) {
        let Some(language) = Language::of(path) else { return };
        let unread = self.unread.get_or_insert_with(|| test_files_by_folder(self.repo));
        let paths = unread.remove(folder).unwrap_or_default();
        let beside = self.unparsed.entry(folder.into()).or_default();
        beside
            .extend(self.repo.texts(paths.into_iter()).map(|(path, text)| Unparsed { path, text }));

        let needles = plain_words(gone);
        let may_hold = |file: &mut Unparsed<'_>| {
            self.budget = self.budget.saturating_sub(file.text.len());
            self.budget > 0
                && extension(file.path) == extension(path)
                && needles.iter().all(|needle| file.text.contains(needle))
        };
        for file in beside.extract_if(.., may_hold).collect::<Vec<_>>() {
            let parsed = self.repo.parse(&file.text, language);
            let suite =
                parsed.and_then(|it| model::read(file.path, &it.root, language, &Helpers::new()));
            for test in suite.unwrap_or_default().tests {
                self.add(Fingerprint::new(&test, &test.atoms()));
            }
        }
    }
}

fn test_files_by_folder<'a>(repo: &'a Repository<'a>) -> HashMap<&'a str, Vec<&'a str>> {
    let mut folders: HashMap<_, Vec<_>> = HashMap::new();
    for path in repo.unchanged(PathKind::Test).filter(|path| Language::of(path).is_some()) {
        folders.entry(folder(path)).or_default().push(path);
    }
    folders
}

/// The functions that a test checks, and the words of its strings that need no escapes.
fn plain_words(test: &Test) -> HashSet<&str> {
    let terms = test
        .live_checks()
        .flat_map(|check| check.claim.subject.walk().chain(check.claim.expected.walk()));
    let words =
        terms.filter(|term| term.kind() == Kind::Text).flat_map(|text| text.text().split(' '));
    let is_plain =
        |word: &&str| word.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    words.filter(is_plain).chain(test.subjects()).take(MAX_NEEDLES).collect()
}
