//! Claims about tests: "all 17 tests pass", "unit: 41 passed, 1 skipped".

use super::{Lookup, Sentence};
use crate::measures::{Actual, Measures, Tally, TestStatus};
use crate::text::{Class, Fraction, Mention, Number, Unit, Word, has};

const TEST_NOUNS: &[&str] = &["test", "doctest", "example", "subtest"];
/// Words that do not narrow down which tests are meant.
const GENERAL: &[&str] = &[
    "test",
    "suite",
    "case",
    "example",
    "skip",
    "fail",
    "automated",
    "existing",
    "npm",
    "workspace",
    "package",
    "crate",
    "file",
    "everything",
    "gate",
    "stay",
    "python",
    "rust",
];

/// How a table labels a row that is about all the tests.
const TOTALS: &[&str] =
    &["total", "pass", "full", "whole", "entire", "result", "run", "count", "final"];
/// Labels that say where in a report we are, and not which tests are meant.
const SECTION_LABELS: &[&str] = &[
    "done",
    "verification",
    "validation",
    "confirm",
    "ready",
    "update",
    "plan",
    "local",
    "locally",
    "success",
];

/// `None` when the claim does not count tests, or no runner reported.
pub(super) fn verify<'a>(
    claim: &Mention<'_>,
    measures: &Measures<'a>,
    sentence: &mut Sentence,
) -> Option<Lookup<'a>> {
    let tests = &measures.tests;
    if tests.runs.is_empty() || !counts_tests(claim, sentence) {
        return None;
    }
    let (outcome, scope) = (outcome(claim), scope(claim, sentence));
    let is_subset = |word: &Word| {
        word.is(Class::Marked) && !word.is_any(&["skip", "fail"]) && !is_section_label(claim, word)
    };
    let mut count = TestCountClaim {
        claim,
        measures,
        outcome,
        named: named_tallies(claim, &scope, measures),
        scope,
    };
    if claim.name().any(is_subset) {
        return Some(count.larger_than_whole().unwrap_or(Lookup::Unverified));
    }
    sentence.counts_passes |= outcome == TestStatus::Passed;
    if count.named.is_empty()
        && matches!(outcome, TestStatus::Skipped | TestStatus::Failed)
        && claim.noun.is_none()
    {
        count
            .named
            .extend(tests.runs.iter().filter(|run| Some(run.loc.gate) == sentence.test_gate));
    }
    let Some(actual) = count.backing() else { return count.refutation(sentence) };
    if outcome == TestStatus::Passed {
        sentence.is_current = true;
        let run = tests
            .runs
            .iter()
            .find(|run| Some(run.loc) == actual.loc && count.agreeing(run).is_some());
        sentence.test_gate = run.map(|run| run.loc.gate);
        // "All 11 tests pass" hides the 3 that failed.
        let says_all = claim.role == Fraction::All || has(&claim.lead, &["all"]);
        if let Some(run) = run
            .filter(|run| says_all && run.counts(TestStatus::Failed)[0] > 0 && !count.is_narrowed())
        {
            let failed = run.counts(TestStatus::Failed)[0];
            let text = format!("{} passed and {failed} failed", actual.text);
            return Some(Lookup::Contradicted(Actual {
                text,
                ..run.actual(run.counts(TestStatus::Any)[1])
            }));
        }
    }
    Some(Lookup::Backed(actual))
}

/// The size of the largest run whose count of passes is `wanted`.
pub(super) fn largest_run<'a>(
    measures: &Measures<'a>,
    wanted: impl Fn(&Actual<'a>) -> bool,
) -> Option<f64> {
    let runs = measures
        .tests
        .runs
        .iter()
        .filter(|run| wanted(&run.actual(run.counts(TestStatus::Passed)[0])));
    runs.map(|run| run.counts(TestStatus::Any)[0]).max().map(|size| size as f64)
}

/// A claim, with the tests that it is about.
struct TestCountClaim<'c, 'm, 'a> {
    claim: &'c Mention<'c>,
    measures: &'m Measures<'a>,
    outcome: TestStatus,
    scope: Vec<Word>,
    named: Vec<&'m Tally<'a>>,
}

impl<'m, 'a> TestCountClaim<'_, 'm, 'a> {
    fn is_narrowed(&self) -> bool {
        self.scope.iter().any(|word| !word.is(Class::Runner))
    }

    fn wholes(&self) -> impl Iterator<Item = &'m Tally<'a>> + use<'m, 'a> {
        self.measures.tests.runs.iter().chain(&self.measures.tests.sums)
    }

    fn agreeing(&self, tally: &Tally<'a>) -> Option<Actual<'a>> {
        let fits = |&count: &u64| self.claim.number.agrees(self.claim.bound, Number::count(count));
        tally.counts(self.outcome).into_iter().find(fits).map(|count| tally.actual(count))
    }

    fn backing(&self) -> Option<Actual<'a>> {
        if self.hides_failures().is_some() {
            return None;
        }
        if self.named.is_empty() {
            let may_be_part = (self.is_narrowed() || !self.claim.is_total())
                && self.outcome != TestStatus::Skipped;
            let parts = self.measures.tests.parts.iter();
            let parts =
                parts.filter(|part| may_be_part && (self.is_narrowed() || is_summary(part)));
            return self.wholes().chain(parts).find_map(|tally| self.agreeing(tally));
        }
        let sum = Tally::sum(self.named.iter().copied()).filter(|_| !self.named_overlap());
        self.named.iter().copied().chain(&sum).find_map(|tally| self.agreeing(tally))
    }

    fn named_overlap(&self) -> bool {
        self.named
            .first()
            .is_some_and(|first| self.named.iter().any(|other| other.may_overlap(first)))
    }

    /// For a claim of no failures at all, a run that had some.
    fn hides_failures(&self) -> Option<&'m Tally<'a>> {
        let denies = self.outcome == TestStatus::Failed && self.claim.number.value() == 0.0;
        let mut runs = self
            .measures
            .tests
            .runs
            .iter()
            .filter(|_| denies && self.named.is_empty() && self.scope.is_empty());
        runs.find(|run| {
            run.counts(TestStatus::Failed)[0] > 0 && self.measures.gates[run.loc.gate].has_failed
        })
    }

    fn exceeds_all(&self) -> bool {
        let most = self.measures.tests.at_most.as_ref();
        most.is_some_and(|most| self.claim.number.value() > most.counts(TestStatus::Any)[3] as f64)
    }

    /// Whether some gate runs a project's tests without picking among them.
    fn has_whole_run(&self) -> bool {
        self.measures
            .tests
            .runs
            .iter()
            .any(|run| !self.measures.tool_results[run.loc.gate].selects_tests)
    }

    /// Where one gate runs all the tests and another picks among them, the gates are not one for
    /// each suite, so a label may name any part of the whole.
    fn may_be_part_of_whole(&self) -> bool {
        let Measures { tests, tool_results, .. } = self.measures;
        let picks = tests.runs.iter().any(|run| tool_results[run.loc.gate].selects_tests);
        picks
            && tests.overlap
            && self.named.is_empty()
            && self.has_whole_run()
            && !self.exceeds_all()
    }

    /// A part of the tests, such as those that were added, cannot outnumber them all.
    fn larger_than_whole(&self) -> Option<Lookup<'a>> {
        let tests = &self.measures.tests;
        let everything = tests.at_least.as_ref()?;
        let is_run = |word: &Word| tests.runs.iter().any(|run| names(run, word, self.measures));
        let is_foreign = |word: &Word| {
            (word.is(Class::Runner) || word.is(Class::Suite) && !word.is_any(&["unit"]))
                && !is_run(word)
        };
        let names_runner = self.scope.iter().any(|word| word.is(Class::Runner));
        let is_present = has(self.claim.name(), &["add", "new"])
            || self.outcome == TestStatus::Passed
                && (names_runner
                    || self
                        .claim
                        .near()
                        .any(|word| word.is(Class::Literal) || word.is(Class::Marked)));
        let is_known =
            !tests.incomplete && self.has_whole_run() && !self.scope.iter().any(is_foreign);
        (self.exceeds_all() && is_present && is_known)
            .then(|| Lookup::Unlikely(everything.actual(everything.counts(self.outcome)[0])))
    }

    /// Whether the claim could be a total over gates that share some of their tests.
    fn is_within_overlap(&self) -> bool {
        let tests = &self.measures.tests;
        let (overlap, runs) = match &self.named[..] {
            [] => (tests.overlap, tests.runs.iter().collect()),
            named => (self.named_overlap(), named.to_vec()),
        };
        let largest = runs.iter().map(|run| run.counts(self.outcome)[0]).max().unwrap_or(0);
        let most = Tally::sum(runs).and_then(|sum| sum.counts(self.outcome).into_iter().max());
        let claimed = self.claim.number.value();
        overlap && claimed > largest as f64 && most.is_some_and(|most| claimed <= most as f64)
    }

    fn refutation(&self, sentence: &Sentence) -> Option<Lookup<'a>> {
        let Self { claim, measures, outcome, ref scope, ref named } = *self;
        let tests = &measures.tests;
        if let Some(run) = self.hides_failures() {
            return Some(Lookup::Contradicted(run.actual(run.counts(outcome)[0])));
        }
        let candidates: Vec<_> = match (&named[..], claim.is_total() && !self.is_narrowed()) {
            ([], true) => vec![tests.at_least.as_ref()?],
            ([], false) => self.wholes().collect(),
            _ => named.clone(),
        };
        let truth = nearest(claim, outcome, &candidates)?;
        let exceeds_all = self.exceeds_all();
        let is_stated = match outcome {
            // "3 tests failed" on its own tells of an earlier run.
            TestStatus::Failed => sentence.is_current,
            TestStatus::Passed | TestStatus::Skipped => true,
            TestStatus::Any => exceeds_all || states_size_of_suite(claim) || !named.is_empty(),
        };
        // The existing tests are those from before the work.
        let is_earlier = has(claim.near(), &["existing"]) && !exceeds_all;
        if tests.incomplete
            || is_earlier
            || !is_stated
            || self.fits_other()
            || self.is_within_overlap()
        {
            return Some(Lookup::Unverified);
        }
        let is_unexplained = |word: &&Word| !named.iter().any(|tally| names(tally, word, measures));
        let unexplained: Vec<&Word> = scope.iter().filter(is_unexplained).collect();
        // "Unit tests" is everyday English for all of them.
        let means_all = |word: &&Word| {
            word.is_any(&["unit"]) && !tests.report_names_several_suites && !sentence.is_in_table
        };
        if !unexplained.iter().all(means_all) {
            // A label such as "Backend:" may name one of several runs.
            let is_label = |word: &&Word| {
                word.is(Class::Suite)
                    || claim.topic.contains(word)
                        && !word.is(Class::Runner)
                        && !word.is(Class::Literal)
            };
            return Some(match outcome {
                _ if tests.runs.len() < 2 || !unexplained.iter().all(is_label) => {
                    self.larger_than_whole().unwrap_or(Lookup::Unverified)
                }
                _ if self.may_be_part_of_whole() => Lookup::Unverified,
                TestStatus::Passed | TestStatus::Any => Lookup::Labelled(truth),
                _ if named.is_empty() => Lookup::Unverified,
                _ => Lookup::Contradicted(truth),
            });
        }
        Some(if exceeds_all && named.is_empty() && !self.has_whole_run() {
            Lookup::Unlikely(truth)
        } else if exceeds_all || claim.is_total() || outcome != TestStatus::Any {
            Lookup::Contradicted(truth)
        } else {
            Lookup::Suspect(truth)
        })
    }

    /// Whether the count is that of another run or part, since a title may not say what a gate runs.
    fn fits_other(&self) -> bool {
        let parts = self.measures.tests.parts.iter().filter(|_| self.named.is_empty());
        (self.is_narrowed() || !self.claim.is_total())
            && match self.outcome {
                TestStatus::Passed | TestStatus::Any
                    if self.named.is_empty() || has(&self.scope, &["unit", "subtest"]) =>
                {
                    self.wholes().chain(parts).any(|tally| self.agreeing(tally).is_some())
                }
                TestStatus::Skipped => {
                    self.claim.number.value() > 0.0
                        && self.wholes().any(|tally| self.agreeing(tally).is_some())
                }
                _ => false,
            }
    }
}

fn is_section_label(claim: &Mention<'_>, word: &Word) -> bool {
    word.is_any(SECTION_LABELS) && claim.topic.contains(word)
}

fn counts_tests(claim: &Mention<'_>, sentence: &Sentence) -> bool {
    if claim.number.unit != Unit::None || claim.text.contains('.') {
        return false;
    }
    let about_tests = |word: &Word| {
        word.is_any(&["test", "suite", "doctest"])
            || word.is(Class::Runner)
            || word.is(Class::Suite)
    };
    let follows_tests = has(&claim.last_noun, TEST_NOUNS) || sentence.counts_passes;
    match &claim.noun {
        Some(noun) if noun.is_any(&["example"]) => claim.near().any(about_tests),
        Some(noun) if noun.is_any(&["fail", "skip"]) || noun.is(Class::Suite) => {
            follows_tests || claim.lead.iter().any(about_tests)
        }
        Some(noun) => noun.is_any(TEST_NOUNS),
        None if has(claim.name(), &["pass", "fail", "skip", "collect"]) => {
            follows_tests || claim.last_noun.is_none() || claim.lead.iter().any(about_tests)
        }
        None => {
            let subject = claim.lead.iter().rfind(|word| word.is_specific());
            let is_bare = claim.states.iter().all(|word| !word.is_specific());
            is_bare
                && subject.map_or(
                    follows_tests && (claim.role != Fraction::Alone || claim.is_total()),
                    about_tests,
                )
        }
    }
}

fn outcome(claim: &Mention<'_>) -> TestStatus {
    let of = |word: &Word| match word.text() {
        "pass" => Some(TestStatus::Passed),
        "fail" => Some(TestStatus::Failed),
        "skip" => Some(TestStatus::Skipped),
        _ => None,
    };
    let own = claim.states.iter().chain(claim.name()).find_map(of);
    match claim.role {
        Fraction::Whole => TestStatus::Any,
        Fraction::Alone => own.unwrap_or(TestStatus::Any),
        Fraction::Part | Fraction::All if claim.states.iter().any(Word::is_specific) => {
            own.unwrap_or(TestStatus::Any)
        }
        Fraction::Part | Fraction::All => own.unwrap_or(TestStatus::Passed),
    }
}

/// The words that may narrow the claim down to some of the tests.
fn scope(claim: &Mention<'_>, sentence: &Sentence) -> Vec<Word> {
    let is_kind = |word: &&Word| word.is(Class::Suite) || word.is(Class::Runner);
    let qualifies_suite = claim.lead.windows(2).filter(|pair| pair[1].is_any(&["suite", "test"]));
    let files = claim.lead.iter().filter(|word| word.is(Class::Literal));
    let subject = claim.lead.iter().skip_while(|word| !word.is_any(&["for", "in", "of"]));
    // A long topic is a sentence of its own: "Fixed the parser: 9 tests pass".
    let topic = claim
        .topic
        .iter()
        .filter(|word| claim.topic.len() <= 2 || sentence.is_in_table || is_kind(word));
    let is_spread = has(claim.tail.first(), &["across", "with", "at"]);
    let tail = claim.tail.iter().filter(|_| !is_spread);
    let other_states =
        claim.states.iter().filter(|_| !has(&claim.states, &["pass", "skip", "fail"]));
    let words = (claim.modifiers.iter().chain(claim.owner()).chain(topic).chain(tail))
        .chain(qualifies_suite.map(|pair| &pair[0]))
        .chain(files.chain(subject).chain(other_states))
        .chain(claim.lead.iter().chain(&claim.noun).filter(is_kind));
    let narrows = |word: &&Word| {
        // In a table, even "Import" or "Build" is the name of a suite.
        let labels_row =
            sentence.is_in_table && claim.topic.first() == Some(word) && !word.is_any(TOTALS);
        (word.is_specific() || is_kind(word) || labels_row)
            && !word.is_any(GENERAL)
            && !is_gate_id(word)
            && !is_section_label(claim, word)
    };
    let mut scope: Vec<Word> = words.filter(narrows).cloned().collect();
    scope.extend(claim.counts(&["doctest"]).then(|| Word::new("doc")));
    scope.extend(claim.noun.clone().filter(|noun| noun.is_any(&["subtest"])));
    scope
}

fn is_gate_id(word: &Word) -> bool {
    word.text().strip_prefix('g').is_some_and(|digits| digits.parse::<u32>().is_ok())
}

fn names(tally: &Tally<'_>, word: &Word, measures: &Measures<'_>) -> bool {
    let is_nextest = word.is_any(&["cargo"]) && has(&tally.names, &["nextest"]);
    is_nextest
        || tally.names.iter().any(|name| name.text() == word.text())
        || measures.describes(tally.loc.gate, word)
}

/// The suites, files or runs that the claim picks out by name.
fn named_tallies<'m, 'a>(
    claim: &Mention<'_>,
    scope: &[Word],
    measures: &'m Measures<'a>,
) -> Vec<&'m Tally<'a>> {
    let tests = &measures.tests;
    let in_scope = |name: &Word| scope.iter().any(|word| word.text() == name.text());
    let parts: Vec<_> = tests.parts.iter().filter(|part| part.names.iter().any(in_scope)).collect();
    if !parts.is_empty() {
        return parts;
    }
    let ids = claim.lead.iter().chain(&claim.topic).filter(|word| is_gate_id(word));
    let words: Vec<&Word> = scope.iter().chain(ids).collect();
    let score = |run: &Tally<'_>| words.iter().filter(|word| names(run, word, measures)).count();
    let best = tests.runs.iter().map(score).max().unwrap_or(0);
    // Naming the runner does not pick out a run, if the claim goes on to name a part of it.
    let explains = |run: &Tally<'_>| scope.iter().all(|word| names(run, word, measures));
    tests.runs.iter().filter(|run| best > 0 && score(run) == best && explains(run)).collect()
}

/// Whether a part has a summary line of its own, unlike a file in a progress display.
fn is_summary(part: &Tally<'_>) -> bool {
    !part.loc.text.starts_with('✓') && !part.loc.text.contains(".py ")
}

/// Whether a count with no outcome is still about a whole suite: "ran 17 tests", "Tests: 17".
fn states_size_of_suite(claim: &Mention<'_>) -> bool {
    claim.is_total()
        || claim.role == Fraction::Whole
        || claim.labelled
        || has(claim.near(), &["run", "collect", "suite", "pass"])
}

fn nearest<'a>(
    claim: &Mention<'_>,
    outcome: TestStatus,
    tallies: &[&Tally<'a>],
) -> Option<Actual<'a>> {
    let claimed = claim.number.value() as u64;
    let tally = tallies.iter().min_by_key(|tally| tally.counts(outcome)[0].abs_diff(claimed))?;
    Some(tally.actual(tally.counts(outcome)[0]))
}
