//! Every other number that a gate printed, indexed by the words that name it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

use super::{Actual, Location, line_tokens, locations};
use crate::sources::GateOutput;
use crate::text::{Class, Fraction, Mention, Number, Relevance, Unit, Word, has, mentions, tokens};

/// The most numbers kept under one word, from one gate and from all. Later lines win: totals come last.
const GATE_LIMIT: usize = 24;
const WORD_LIMIT: usize = 96;

/// Lines that name a test or a step, whose numbers measure nothing.
const PROGRESS_LINES: [&str; 17] = [
    "ok ",
    "not ok ",
    "# ",
    "ℹ ",
    "test ",
    "running ",
    "PASS [",
    "SKIP",
    "--- ",
    "=== RUN",
    "duration_ms:",
    "Compiling ",
    "Downloaded ",
    "Finished `",
    "Starting ",
    "platform ",
    "﹣",
];

#[derive(Debug)]
pub(crate) struct Metric<'a> {
    pub(crate) actual: Actual<'a>,
    pub(crate) role: Fraction,
    pub(crate) noun: Option<Word>,
    /// The words that name it, the noun included.
    pub(crate) name: Vec<Word>,
    /// The part of `name` that a claim must repeat to be about the same thing.
    pub(crate) required: Vec<Word>,
    /// What tells it from others of its name: the "eu" of "eu: 40 orders".
    pub(crate) scope: Vec<Word>,
    /// Every word near it on its line.
    pub(crate) context: Vec<Word>,
    /// Whether `name` starts with a label that `required` leaves out.
    pub(crate) has_optional_label: bool,
}

#[derive(Default)]
pub(crate) struct Metrics<'a> {
    by_word: HashMap<String, Bucket<'a>>,
}

#[derive(Default)]
struct Bucket<'a> {
    metrics: VecDeque<Rc<Metric<'a>>>,
    /// Whether some were dropped, so that those left are incomplete.
    overflowed: bool,
}

impl<'a> Bucket<'a> {
    fn put(&mut self, metric: Rc<Metric<'a>>, limit: usize) {
        self.metrics.push_back(metric);
        if self.metrics.len() > limit {
            self.metrics.pop_front();
            self.overflowed = true;
        }
    }
}

impl<'a> Metrics<'a> {
    /// The numbers that have `word` in their name or scope.
    pub(crate) fn under(&self, word: &Word) -> impl Iterator<Item = &Metric<'a>> {
        self.by_word.get(word.text()).into_iter().flat_map(|bucket| &bucket.metrics).map(Rc::as_ref)
    }

    /// Whether more numbers have `word` than were kept.
    pub(crate) fn overflowed(&self, word: &Word) -> bool {
        self.by_word.get(word.text()).is_some_and(|bucket| bucket.overflowed)
    }

    pub(super) fn read(
        &mut self,
        index: usize,
        gate: &GateOutput<'a>,
        summary_lines: &HashSet<usize>,
        report_words: &HashSet<String>,
    ) {
        let mut shelves: HashMap<String, Bucket<'a>> = HashMap::new();
        let mut insert = |metric: Metric<'a>| {
            let metric = Rc::new(metric);
            let words: HashSet<&str> =
                metric.name.iter().chain(&metric.scope).map(Word::text).collect();
            // A report can mean these three without the word: "+3/-1", "900 req/s".
            let implied = ["insertion", "deletion", "throughput"];
            for word in
                words.into_iter().filter(|w| report_words.contains(*w) || implied.contains(w))
            {
                shelves.entry(word.to_owned()).or_default().put(Rc::clone(&metric), GATE_LIMIT);
            }
        };
        for loc in locations(index, gate.output) {
            if !loc.text.bytes().any(|byte| byte.is_ascii_digit()) {
                continue;
            }
            if summary_lines.contains(&loc.line) {
                summary_extras(loc).for_each(&mut insert);
            } else if let Some(metric) = word_count(loc, gate.check).or_else(|| test_files(loc)) {
                insert(metric);
            } else if !is_progress_line(loc.text, !summary_lines.is_empty()) {
                line_metrics(loc).for_each(&mut insert);
            }
        }
        gate.groups.iter().filter_map(|group| named_group(index, gate, group)).for_each(insert);
        for (word, own) in shelves {
            let bucket = self.by_word.entry(word).or_default();
            bucket.overflowed |= own.overflowed;
            own.metrics.into_iter().for_each(|metric| bucket.put(metric, WORD_LIMIT));
        }
    }
}

impl<'a> Metric<'a> {
    fn new(actual: Actual<'a>, noun: Option<Word>, name: Vec<Word>) -> Self {
        let mut required: Vec<Word> = name.iter().filter(|w| w.is_specific()).cloned().collect();
        if required.is_empty() {
            required.extend(noun.clone().or(name.last().cloned()));
        }
        let (scope, context) = (Vec::new(), Vec::new());
        Self {
            actual,
            role: Fraction::Alone,
            noun,
            name,
            required,
            scope,
            context,
            has_optional_label: false,
        }
    }

    fn of(mention: Mention<'a>, loc: Location<'a>) -> Self {
        let (number, unit) = (mention.number, mention.unit);
        let actual = Actual { number, text: mention.text.to_owned(), unit, loc: Some(loc) };
        let mut metric = Self::new(actual, mention.noun.clone(), mention.name().cloned().collect());
        if let Some(noun) = &mention.noun {
            // A claim need not repeat the verb.
            metric.required.retain(|word| !mention.states.contains(word));
            metric.required.push(noun.clone());
        }
        let is_label = |word: &Word| mention.topic.contains(word);
        if mention.noun.is_none() && !mention.labelled && !metric.required.iter().all(is_label) {
            // Nor need it repeat the "lookup" of "lookup: mean 3 ms", if it names nothing else.
            metric.has_optional_label = metric.required.iter().any(is_label);
            metric.required.retain(|word| !is_label(word));
        }
        let is_new = |word: &&Word| word.is_specific() && !metric.name.contains(word);
        let own_label = if mention.labelled { &mention.lead[..] } else { &mention.topic };
        metric.scope = own_label.iter().filter(is_new).cloned().collect();
        Self { role: mention.role, context: mention.around, ..metric }
    }
}

fn is_progress_line(line: &str, from_test_runner: bool) -> bool {
    let is_diffstat_row = line.contains(" | ") && line.ends_with(['+', '-']);
    let is_listed =
        || line.starts_with(['✓', '✔', '√']) || PROGRESS_LINES.iter().any(|c| line.starts_with(c));
    is_diffstat_row || (from_test_runner && (is_listed() || line.ends_with("%]")))
}

fn line_metrics(loc: Location<'_>) -> impl Iterator<Item = Metric<'_>> {
    let found = mentions(&line_tokens(loc));
    let stated = |mention: &Mention<'_>| {
        mention.text.starts_with(|c: char| c.is_ascii_digit()) && mention.name().next().is_some()
    };
    found.into_iter().filter(stated).map(move |mention| {
        let is_past = mention.relevance == Relevance::Elsewhere
            && has(&mention.lead, &["before", "baseline"]);
        let mut metric = Metric::of(mention, loc);
        if is_past {
            metric.required.push(Word::new("before"));
        }
        metric
    })
}

/// What a runner's summary holds besides its tests: warnings, assertions, the time taken.
fn summary_extras(loc: Location<'_>) -> impl Iterator<Item = Metric<'_>> {
    let extra = |metric: &Metric<'_>| {
        metric.actual.number.unit == Unit::Seconds
            || has(&metric.name, &["warning", "assertion", "xfail", "deselect"])
    };
    line_metrics(loc).filter(extra).map(|mut metric| {
        if metric.actual.number.unit == Unit::Seconds {
            metric.name = ["test", "suite", "run"].map(Word::new).to_vec();
            // No claim repeats this word: a run's time differs from run to run, and refutes nothing.
            metric.required = vec![Word::file("")];
        } else if has(&metric.noun, &["warning"]) {
            metric.required.push(Word::new("test"));
        }
        metric
    })
}

/// A line of `wc`: "87 README.md", or "209 total".
fn word_count<'a>(loc: Location<'a>, check: &str) -> Option<Metric<'a>> {
    let (count, path) = loc.text.split_once(' ')?;
    let mut actual = Actual::count(count.parse().ok()?, Some(loc));
    if path.contains(' ') || !(path == "total" || path.trim_end_matches('.').contains(['.', '/'])) {
        return None;
    }
    let file = Word::file(path);
    let mut metric = if check.contains("wc -c") {
        (actual.number, actual.unit) = (actual.number.with_unit("B")?, "B");
        Metric::new(actual, None, vec![file.clone()])
    } else {
        let noun = Word::new(if check.contains("wc -w") { "word" } else { "line" });
        Metric::new(actual, Some(noun.clone()), vec![noun])
    };
    metric.required.push(file.clone());
    metric.scope.push(file);
    Some(metric)
}

/// jest's "Test Suites: 2 passed, 2 total" and vitest's "Test Files  3 passed (3)".
fn test_files(loc: Location<'_>) -> Option<Metric<'_>> {
    let counts = ["Test Suites:", "Test Files "].iter().find_map(|l| loc.text.strip_prefix(l))?;
    let total = counts.rsplit(|c: char| !c.is_ascii_digit()).find_map(|n| n.parse().ok())?;
    let name = ["test", "file", "suite"].map(Word::new).to_vec();
    let mut metric = Metric::new(Actual::count(total, Some(loc)), Some(name[1].clone()), name);
    metric.required.truncate(1);
    Some(metric)
}

fn named_group<'a>(
    index: usize,
    gate: &GateOutput<'a>,
    (name, value): &'a (String, String),
) -> Option<Metric<'a>> {
    let token = tokens(value, 0).into_iter().find(|token| token.number().is_some())?;
    // The group may have left out the unit, which its line still has.
    let printed = locations(index, gate.output).filter(|loc| loc.text.contains(token.text));
    let printed = printed.take(GATE_LIMIT).find_map(|loc| {
        Some((loc, line_tokens(loc).into_iter().find(|other| other.text == token.text)?))
    });
    let (loc, token) = printed.unwrap_or((Location::somewhere_in(index), token));
    let mut number: Number = token.number()?;
    let mut words = tokens(name, 0);
    if let [_, .., last] = &words[..]
        && Number::count(0).with_unit(last.text).is_some()
    {
        number = number.with_unit(last.text).unwrap_or(number);
        words.pop();
    }
    let actual = Actual { number, text: token.text.to_owned(), unit: token.unit, loc: Some(loc) };
    let words = words.iter().filter_map(|word| word.word()).filter(|word| !word.is(Class::Link));
    Some(Metric::new(actual, None, words.cloned().collect()))
}
