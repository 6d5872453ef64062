//! Counts of tests: for each gate, for each suite or file within one, and summed over gates.

use std::collections::HashMap;

use gates_core::internal::TestSummary;

use super::{Actual, Location, locations};
use crate::text::Word;

/// The most runs, and the most parts, that a claim is compared with.
const LIMIT: usize = 256;
/// Up to this many runs, the sum of any of them is a fair total.
const COMBINED_LIMIT: usize = 5;

/// Which tests a number counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TestStatus {
    Passed,
    Failed,
    Skipped,
    /// All of them, with or without the skipped ones.
    Any,
}

#[derive(Clone, Debug)]
pub(crate) struct Tally<'a> {
    passed: u64,
    failed: u64,
    skipped: u64,
    filtered: u64,
    other: u64,
    /// `None` for a file, whose runner is not known.
    runner: Option<Word>,
    /// Its runner, kind of suite or file.
    pub(crate) names: Vec<Word>,
    pub(crate) loc: Location<'a>,
}

#[derive(Default)]
pub(crate) struct TestRuns<'a> {
    /// One for each runner in each gate.
    pub(crate) runs: Vec<Tally<'a>>,
    /// Binaries, packages, files and kinds of suite within a run.
    pub(crate) parts: Vec<Tally<'a>>,
    /// Sums of two or more runs that cannot overlap.
    pub(crate) sums: Vec<Tally<'a>>,
    /// All the tests, if each runner's largest run holds its others; and if no two runs share a test.
    pub(crate) at_least: Option<Tally<'a>>,
    pub(crate) at_most: Option<Tally<'a>>,
    /// Whether two gates use the same runner.
    pub(crate) overlap: bool,
    /// Whether tests ran that are not counted here.
    pub(crate) incomplete: bool,
    /// Whether the report may be splitting one run into "unit" and "integration" tests.
    pub(crate) report_names_several_suites: bool,
}

impl<'a> Tally<'a> {
    fn of(summary: &TestSummary, loc: Location<'a>) -> Self {
        let &TestSummary { passed, failed, skipped, filtered, other, .. } = summary;
        let names = vec![Word::new(&summary.runner)];
        let runner = Some(Word::new(&summary.runner.replace("nextest", "cargo")));
        Self { passed, failed, skipped, filtered, other, runner, names, loc }
    }

    fn part(name: Word, passed: u64, skipped: u64, loc: Location<'a>) -> Self {
        Self {
            passed,
            failed: 0,
            skipped,
            filtered: 0,
            other: 0,
            runner: None,
            names: vec![name],
            loc,
        }
    }

    /// Whether the two may count the same tests, as two gates with one runner do.
    pub(crate) fn may_overlap(&self, other: &Self) -> bool {
        self.loc.gate != other.loc.gate && self.runner == other.runner
    }

    /// The sum has the location of its first term, or of its first failure.
    pub(crate) fn sum<'t>(tallies: impl IntoIterator<Item = &'t Self>) -> Option<Self>
    where
        'a: 't,
    {
        tallies.into_iter().cloned().reduce(|sum, tally| sum.plus(&tally))
    }

    fn plus(mut self, other: &Self) -> Self {
        if self.failed == 0 && other.failed > 0 {
            self.loc = other.loc;
        }
        self.passed = self.passed.saturating_add(other.passed);
        self.failed = self.failed.saturating_add(other.failed);
        self.skipped = self.skipped.saturating_add(other.skipped);
        self.filtered = self.filtered.saturating_add(other.filtered);
        self.other = self.other.saturating_add(other.other);
        self
    }

    /// The fair values for `outcome`, the plainest first.
    pub(crate) fn counts(&self, outcome: TestStatus) -> [u64; 4] {
        let ran = self.passed.saturating_add(self.failed).saturating_add(self.other);
        let total = ran.saturating_add(self.skipped);
        let skipped_or = |more| self.skipped.saturating_add(more);
        match outcome {
            TestStatus::Passed => [self.passed; 4],
            TestStatus::Failed => [self.failed; 4],
            TestStatus::Skipped => {
                [self.skipped, skipped_or(self.filtered), skipped_or(self.other), self.skipped]
            }
            TestStatus::Any => [total, ran, self.passed, total.saturating_add(self.filtered)],
        }
    }

    pub(crate) fn actual(&self, count: u64) -> Actual<'a> {
        Actual::count(count, Some(self.loc))
    }
}

impl<'a> TestRuns<'a> {
    /// Reads one gate's output, which holds `summaries`.
    pub(super) fn read(&mut self, gate: usize, output: &'a str, summaries: &[TestSummary]) {
        if summaries.is_empty() {
            return;
        }
        let by_line: HashMap<_, _> = summaries.iter().map(|s| (s.line, s)).collect();
        let (mut tallies, mut binaries) = (Vec::new(), Vec::new());
        let mut go_subtests = 0;
        for loc in locations(gate, output) {
            if let Some(summary) = by_line.get(&loc.line) {
                self.incomplete |= !summary.counted;
                if summary.counted {
                    tallies.push(Tally::of(summary, loc));
                }
            } else if let Some(names) = cargo_binary(loc.text) {
                binaries.push(names);
            } else if loc.text.starts_with("--- PASS: ") && loc.text.contains('/') {
                go_subtests += 1;
            } else if self.parts.len() < LIMIT {
                self.parts.extend(file_tally(loc));
            }
        }
        self.add_runs(&tallies);
        if let Some(run) = self.runs.last().filter(|_| go_subtests > 0) {
            let subtests = Tally::part(Word::new("subtest"), go_subtests, 0, run.loc);
            self.sums.push(run.clone().plus(&subtests));
            self.parts.push(subtests);
        }
        if tallies.len() > 1 || !binaries.is_empty() {
            self.add_binaries(tallies, binaries);
        }
    }

    fn add_runs(&mut self, tallies: &[Tally<'a>]) {
        let first = self.runs.len();
        for tally in tallies {
            match self.runs[first..].iter_mut().find(|run| run.names == tally.names) {
                Some(run) => *run = run.clone().plus(tally),
                None => self.runs.push(tally.clone()),
            }
        }
    }

    /// Adds each summary as a part, and the sum for each kind of cargo binary.
    fn add_binaries(&mut self, mut tallies: Vec<Tally<'a>>, binaries: Vec<[Word; 2]>) {
        let mut kinds: Vec<Tally<'a>> = Vec::new();
        // cargo names its binaries on stderr, apart from their results but in the same order.
        let named = binaries.len() == tallies.len();
        for tally in &mut tallies {
            let package =
                tally.loc.text.strip_prefix("ok ").and_then(|rest| rest.split_whitespace().next());
            tally.names = package.map(Word::file).into_iter().collect();
        }
        for (tally, [kind, file]) in tallies.iter_mut().zip(binaries).filter(|_| named) {
            match kinds.iter_mut().find(|sum| sum.names.contains(&kind)) {
                Some(sum) => *sum = sum.clone().plus(tally),
                None => kinds.push(Tally { names: vec![kind], ..tally.clone() }),
            }
            tally.names = vec![file];
        }
        // People often leave the doc-tests out of the total.
        let compiled = kinds.iter().filter(|kind| !kind.names[0].is_any(&["doc"])).cloned();
        let compiled = compiled.reduce(|sum, kind| sum.plus(&kind));
        self.parts.extend(kinds);
        self.parts.extend(compiled.map(|sum| Tally { names: Vec::new(), ..sum }));
        self.parts.extend(tallies);
    }

    /// Works out the sums, once every gate is read.
    pub(super) fn finish(&mut self) {
        self.incomplete |= self.runs.len() > LIMIT;
        self.runs.truncate(LIMIT);
        self.parts.truncate(LIMIT);
        self.sums.truncate(LIMIT);
        if self.runs.len() <= COMBINED_LIMIT {
            let mut groups: Vec<Vec<&Tally<'a>>> = vec![Vec::new()];
            for run in &self.runs {
                let apart =
                    groups.iter().filter(|group| !group.iter().any(|it| it.may_overlap(run)));
                let joined: Vec<_> = apart.map(|group| [&group[..], &[run]].concat()).collect();
                groups.extend(joined);
            }
            self.sums
                .extend(groups.into_iter().filter(|group| group.len() > 1).filter_map(Tally::sum));
        }
        let mut largest: Vec<&Tally<'a>> = Vec::new();
        for run in &self.runs {
            match largest.iter_mut().find(|other| other.may_overlap(run)) {
                Some(other) if other.counts(TestStatus::Any) < run.counts(TestStatus::Any) => {
                    *other = run
                }
                Some(_) => {}
                None => largest.push(run),
            }
        }
        self.overlap = largest.len() < self.runs.len();
        self.at_least = Tally::sum(largest);
        self.at_most = Tally::sum(&self.runs);
        self.sums.extend(self.at_least.clone().filter(|_| self.runs.len() > COMBINED_LIMIT));
    }
}

/// The kind and file of the binary that a line of cargo's announces.
fn cargo_binary(line: &str) -> Option<[Word; 2]> {
    if line.starts_with("Doc-tests ") {
        return Some([Word::new("doc"), Word::new("doctest")]);
    }
    let (target, _) = line.strip_prefix("Running ")?.split_once(".rs (")?;
    let kind = if target.starts_with("unittests ") { "unit" } else { "integration" };
    Some([Word::new(kind), Word::file(target)])
}

/// vitest's "✓ cart.test.js (8 tests) 5ms" or pytest's "tests/test_cart.py ..s. [ 40%]".
fn file_tally(loc: Location<'_>) -> Option<Tally<'_>> {
    let mut fields = loc.text.trim_start_matches(['✓', ' ']).split_whitespace();
    let (path, second) = (fields.next()?, fields.next()?);
    let (passed, skipped) = if path.ends_with(".py") && second.chars().all(|c| ".sxX".contains(c)) {
        (second.matches('.').count() as u64, second.matches('s').count() as u64)
    } else if fields.next()?.starts_with("test") {
        let total: u64 = second.strip_prefix('(')?.parse().ok()?;
        let skipped = fields.nth(1).and_then(|count| count.parse().ok()).unwrap_or(0);
        (total.saturating_sub(skipped), skipped)
    } else {
        return None;
    };
    let mut tally = Tally::part(Word::file(path), passed, skipped, loc);
    let pieces = path.rsplit(['/', '.', '_']).skip(1).take(6).map(Word::new);
    tally.names.extend(pieces.filter(|piece| !piece.is_any(&["test", "src"])));
    Some(tally)
}
