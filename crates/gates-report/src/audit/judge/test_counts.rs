//! Claims about tests: "all 17 tests pass", "unit: 41 passed, 1 skipped".

use super::{Finding, Sentence};
use crate::audit::measures::{Measures, Outcome, Reading, Tally};
use crate::audit::text::{Class, Mention, Number, Role, Unit, Word, has};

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

/// `None` when the claim does not count tests, or no runner reported.
pub(super) fn judge<'a>(
    claim: &Mention<'_>,
    measures: &Measures<'a>,
    sentence: &mut Sentence,
) -> Option<Finding<'a>> {
    let tests = &measures.tests;
    if tests.runs.is_empty() || !counts_tests(claim, sentence) {
        return None;
    }
    let subset = |word: &Word| word.is(Class::Marked) && !word.is_any(&["skip", "fail"]);
    if claim.name().any(subset) {
        return Some(Finding::Unverified);
    }
    let outcome = outcome(claim);
    let in_tally = sentence.is_current;
    sentence.counts_passes |= outcome == Outcome::Passed;

    let scope = scope(claim);
    let mut named = named_tallies(claim, &scope, measures);
    if named.is_empty()
        && matches!(outcome, Outcome::Skipped | Outcome::Failed)
        && claim.noun.is_none()
    {
        named.extend(tests.runs.iter().filter(|run| Some(run.place.gate) == sentence.test_gate));
    }
    let wholes = || tests.runs.iter().chain(&tests.sums);
    let is_narrowed = scope.iter().any(|word| !word.is(Class::Runner));
    let agreeing = |tally: &Tally<'a>| agreement(claim, outcome, tally);
    let backing = if named.is_empty() {
        let may_be_part = is_narrowed || !claim.is_total();
        let parts = tests.parts.iter().filter(|_| may_be_part && outcome != Outcome::Skipped);
        wholes().chain(parts.filter(|part| is_narrowed || is_summary(part))).find_map(agreeing)
    } else {
        let sum = (named.len() > 1).then(|| sum_of(claim, outcome, &named)).flatten();
        named.iter().copied().find_map(agreeing).or(sum)
    };
    if let Some(reading) = backing {
        if outcome == Outcome::Passed {
            sentence.is_current = true;
            let is_run = tests
                .runs
                .iter()
                .any(|run| Some(run.place) == reading.place && agreeing(run).is_some());
            sentence.test_gate = reading.place.filter(|_| is_run).map(|place| place.gate);
        }
        return Some(Finding::Backed(reading));
    }

    let everything = tests.sums.last().or(tests.runs.first())?;
    let candidates: Vec<_> = match (&named[..], claim.is_total() && !is_narrowed) {
        ([], true) => vec![everything],
        ([], false) => wholes().collect(),
        _ => named.clone(),
    };
    let truth = nearest(claim, outcome, &candidates)?;
    let exceeds_all = claim.number.value() > everything.counts(Outcome::Any)[3] as f64;
    // "Unit tests" is everyday English for all of them, and a title may not say what a gate runs.
    let fits_other = (is_narrowed || !claim.is_total())
        && match outcome {
            Outcome::Passed | Outcome::Any
                if named.is_empty() || has(&scope, &["unit", "subtest"]) =>
            {
                wholes()
                    .chain(tests.parts.iter().filter(|_| named.is_empty()))
                    .any(|t| agreeing(t).is_some())
            }
            Outcome::Skipped => {
                claim.number.value() > 0.0 && wholes().any(|t| agreeing(t).is_some())
            }
            _ => false,
        };
    let is_stated = match outcome {
        // A verified run has no failures, so "3 tests failed" on its own tells of an earlier run.
        Outcome::Failed => in_tally,
        Outcome::Passed | Outcome::Skipped => true,
        Outcome::Any => exceeds_all || states_size_of_suite(claim) || !named.is_empty(),
    };
    let unexplained = |word: &&Word| !named.iter().any(|tally| names(tally, word, measures));
    let is_clear = scope.iter().filter(unexplained).all(|word| {
        let several_runs = tests.runs.len() > 1;
        if word.is(Class::Suite) {
            several_runs || (word.is_any(&["unit"]) && !tests.report_names_several_suites)
        } else {
            // A label such as "Backend:" names one of several runs.
            !word.is(Class::Runner)
                && several_runs
                && claim.topic.contains(word)
                && !word.is(Class::Literal)
        }
    });
    // The existing tests are those from before the work.
    let is_earlier = has(claim.near(), &["existing"]) && !exceeds_all;
    if tests.incomplete || is_earlier || fits_other || !is_stated || !is_clear {
        return Some(Finding::Unverified);
    }
    let is_firm = exceeds_all || claim.is_total() || outcome != Outcome::Any;
    Some(if is_firm { Finding::Contradicted(truth) } else { Finding::Suspect(truth) })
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
                    follows_tests && (claim.role != Role::Alone || claim.is_total()),
                    about_tests,
                )
        }
    }
}

fn outcome(claim: &Mention<'_>) -> Outcome {
    let of = |word: &Word| match word.text() {
        "pass" => Some(Outcome::Passed),
        "fail" => Some(Outcome::Failed),
        "skip" => Some(Outcome::Skipped),
        _ => None,
    };
    let own = claim.states.iter().chain(claim.name()).find_map(of);
    match claim.role {
        Role::Whole => Outcome::Any,
        Role::Alone => own.unwrap_or(Outcome::Any),
        Role::Part | Role::All if claim.states.iter().any(Word::is_specific) => {
            own.unwrap_or(Outcome::Any)
        }
        Role::Part | Role::All => own.unwrap_or(Outcome::Passed),
    }
}

/// The words that may narrow the claim down to some of the tests.
fn scope(claim: &Mention<'_>) -> Vec<Word> {
    let is_kind = |word: &&Word| word.is(Class::Suite) || word.is(Class::Runner);
    let qualifies_suite = claim.lead.windows(2).filter(|pair| pair[1].is_any(&["suite", "test"]));
    let files = claim.lead.iter().filter(|word| word.is(Class::Literal));
    let subject = claim.lead.iter().skip_while(|word| !word.is_any(&["for", "in", "of"]));
    // A long topic is a sentence of its own: "Fixed the parser: 9 tests pass".
    let topic = claim.topic.iter().filter(|word| claim.topic.len() <= 2 || is_kind(word));
    let is_spread = has(claim.tail.first(), &["across", "with", "at"]);
    let tail = claim.tail.iter().filter(|_| !is_spread);
    let other_states =
        claim.states.iter().filter(|_| !has(&claim.states, &["pass", "skip", "fail"]));
    let words = (claim.modifiers.iter().chain(claim.owner()).chain(topic).chain(tail))
        .chain(qualifies_suite.map(|pair| &pair[0]))
        .chain(files.chain(subject).chain(other_states))
        .chain(claim.lead.iter().chain(&claim.noun).filter(is_kind));
    let narrows = |word: &&Word| {
        (word.is_specific() || is_kind(word)) && !word.is_any(GENERAL) && !is_gate_id(word)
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
        || measures.describes(tally.place.gate, word)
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
    !part.place.text.starts_with('✓') && !part.place.text.contains(".py ")
}

/// Whether a count with no outcome is still about a whole suite: "ran 17 tests", "Tests: 17".
fn states_size_of_suite(claim: &Mention<'_>) -> bool {
    claim.is_total()
        || claim.role == Role::Whole
        || claim.labelled
        || has(claim.near(), &["run", "collect", "suite", "pass"])
}

fn agreement<'a>(claim: &Mention<'_>, outcome: Outcome, tally: &Tally<'a>) -> Option<Reading<'a>> {
    let fits = |&count: &u64| claim.number.agrees(claim.bound, Number::count(count));
    tally.counts(outcome).into_iter().find(fits).map(|count| tally.reading(count))
}

fn sum_of<'a>(
    claim: &Mention<'_>,
    outcome: Outcome,
    tallies: &[&Tally<'a>],
) -> Option<Reading<'a>> {
    let sum = tallies.iter().map(|tally| tally.counts(outcome)[0]).fold(0, u64::saturating_add);
    let first = tallies.first()?;
    claim.number.agrees(claim.bound, Number::count(sum)).then(|| first.reading(sum))
}

fn nearest<'a>(
    claim: &Mention<'_>,
    outcome: Outcome,
    tallies: &[&Tally<'a>],
) -> Option<Reading<'a>> {
    let claimed = claim.number.value() as u64;
    let tally = tallies.iter().min_by_key(|tally| tally.counts(outcome)[0].abs_diff(claimed))?;
    Some(tally.reading(tally.counts(outcome)[0]))
}
