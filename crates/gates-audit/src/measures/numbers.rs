//! Every other number that a gate printed, indexed by the words that name it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

use super::{Place, Reading, line_tokens, places};
use crate::sources::Witness;
use crate::text::{Class, Mention, Number, Role, Stance, Unit, Word, has, mentions, tokens};

/// The most facts kept under one word, from one gate and from all. Later lines win: totals come last.
const GATE_LIMIT: usize = 24;
const WORD_LIMIT: usize = 96;

/// Lines that name a test or a step, whose numbers measure nothing.
const CHATTER: [&str; 17] = [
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
pub(crate) struct Fact<'a> {
    pub(crate) reading: Reading<'a>,
    pub(crate) role: Role,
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
pub(crate) struct Facts<'a> {
    by_word: HashMap<String, Shelf<'a>>,
}

#[derive(Default)]
struct Shelf<'a> {
    facts: VecDeque<Rc<Fact<'a>>>,
    /// Whether some were dropped, so that those left are not the whole story.
    overflowed: bool,
}

impl<'a> Shelf<'a> {
    fn put(&mut self, fact: Rc<Fact<'a>>, limit: usize) {
        self.facts.push_back(fact);
        if self.facts.len() > limit {
            self.facts.pop_front();
            self.overflowed = true;
        }
    }
}

impl<'a> Facts<'a> {
    /// The facts that have `word` in their name or scope.
    pub(crate) fn under(&self, word: &Word) -> impl Iterator<Item = &Fact<'a>> {
        self.by_word.get(word.text()).into_iter().flat_map(|shelf| &shelf.facts).map(Rc::as_ref)
    }

    /// Whether more facts bear `word` than were kept.
    pub(crate) fn overflowed(&self, word: &Word) -> bool {
        self.by_word.get(word.text()).is_some_and(|shelf| shelf.overflowed)
    }

    pub(super) fn read(
        &mut self,
        index: usize,
        gate: &Witness<'a>,
        summary_lines: &HashSet<usize>,
        report_words: &HashSet<String>,
    ) {
        let mut shelves: HashMap<String, Shelf<'a>> = HashMap::new();
        let mut shelve = |fact: Fact<'a>| {
            let fact = Rc::new(fact);
            let words: HashSet<&str> =
                fact.name.iter().chain(&fact.scope).map(Word::text).collect();
            // A report can mean these three without the word: "+3/-1", "900 req/s".
            let implied = ["insertion", "deletion", "throughput"];
            for word in
                words.into_iter().filter(|w| report_words.contains(*w) || implied.contains(w))
            {
                shelves.entry(word.to_owned()).or_default().put(Rc::clone(&fact), GATE_LIMIT);
            }
        };
        for place in places(index, gate.output) {
            if !place.text.bytes().any(|byte| byte.is_ascii_digit()) {
                continue;
            }
            if summary_lines.contains(&place.line) {
                summary_extras(place).for_each(&mut shelve);
            } else if let Some(fact) = word_count(place, gate.check).or_else(|| test_files(place)) {
                shelve(fact);
            } else if !is_chatter(place.text, !summary_lines.is_empty()) {
                line_facts(place).for_each(&mut shelve);
            }
        }
        gate.groups.iter().filter_map(|group| named_group(index, gate, group)).for_each(shelve);
        for (word, own) in shelves {
            let shelf = self.by_word.entry(word).or_default();
            shelf.overflowed |= own.overflowed;
            own.facts.into_iter().for_each(|fact| shelf.put(fact, WORD_LIMIT));
        }
    }
}

impl<'a> Fact<'a> {
    fn new(reading: Reading<'a>, noun: Option<Word>, name: Vec<Word>) -> Self {
        let mut required: Vec<Word> = name.iter().filter(|w| w.is_specific()).cloned().collect();
        if required.is_empty() {
            required.extend(noun.clone().or(name.last().cloned()));
        }
        let (scope, context) = (Vec::new(), Vec::new());
        Self {
            reading,
            role: Role::Alone,
            noun,
            name,
            required,
            scope,
            context,
            has_optional_label: false,
        }
    }

    fn of(mention: Mention<'a>, place: Place<'a>) -> Self {
        let (number, unit) = (mention.number, mention.unit);
        let reading = Reading { number, text: mention.text.to_owned(), unit, place: Some(place) };
        let mut fact = Self::new(reading, mention.noun.clone(), mention.name().cloned().collect());
        if let Some(noun) = &mention.noun {
            // A claim need not repeat the verb.
            fact.required.retain(|word| !mention.states.contains(word));
            fact.required.push(noun.clone());
        }
        let is_label = |word: &Word| mention.topic.contains(word);
        if mention.noun.is_none() && !mention.labelled && !fact.required.iter().all(is_label) {
            // Nor need it repeat the "lookup" of "lookup: mean 3 ms", if it names nothing else.
            fact.has_optional_label = fact.required.iter().any(is_label);
            fact.required.retain(|word| !is_label(word));
        }
        let is_new = |word: &&Word| word.is_specific() && !fact.name.contains(word);
        let own_label = if mention.labelled { &mention.lead[..] } else { &mention.topic };
        fact.scope = own_label.iter().filter(is_new).cloned().collect();
        Self { role: mention.role, context: mention.around, ..fact }
    }
}

fn is_chatter(line: &str, from_test_runner: bool) -> bool {
    let is_diffstat_row = line.contains(" | ") && line.ends_with(['+', '-']);
    let is_listed =
        || line.starts_with(['✓', '✔', '√']) || CHATTER.iter().any(|c| line.starts_with(c));
    is_diffstat_row || (from_test_runner && (is_listed() || line.ends_with("%]")))
}

fn line_facts(place: Place<'_>) -> impl Iterator<Item = Fact<'_>> {
    let found = mentions(&line_tokens(place));
    let stated = |mention: &Mention<'_>| {
        mention.text.starts_with(|c: char| c.is_ascii_digit()) && mention.name().next().is_some()
    };
    found.into_iter().filter(stated).map(move |mention| {
        let is_past =
            mention.stance == Stance::Elsewhere && has(&mention.lead, &["before", "baseline"]);
        let mut fact = Fact::of(mention, place);
        if is_past {
            fact.required.push(Word::new("before"));
        }
        fact
    })
}

/// What a runner's summary holds besides its tests: warnings, assertions, the time taken.
fn summary_extras(place: Place<'_>) -> impl Iterator<Item = Fact<'_>> {
    let extra = |fact: &Fact<'_>| {
        fact.reading.number.unit == Unit::Seconds
            || has(&fact.name, &["warning", "assertion", "xfail", "deselect"])
    };
    line_facts(place).filter(extra).map(|mut fact| {
        if fact.reading.number.unit == Unit::Seconds {
            fact.name = ["test", "suite", "run"].map(Word::new).to_vec();
            // No claim repeats this word: a run's time differs from run to run, and refutes nothing.
            fact.required = vec![Word::file("")];
        } else if has(&fact.noun, &["warning"]) {
            fact.required.push(Word::new("test"));
        }
        fact
    })
}

/// A line of `wc`: "87 README.md", or "209 total".
fn word_count<'a>(place: Place<'a>, check: &str) -> Option<Fact<'a>> {
    let (count, path) = place.text.split_once(' ')?;
    let mut reading = Reading::count(count.parse().ok()?, Some(place));
    if path.contains(' ') || !(path == "total" || path.trim_end_matches('.').contains(['.', '/'])) {
        return None;
    }
    let file = Word::file(path);
    let mut fact = if check.contains("wc -c") {
        (reading.number, reading.unit) = (reading.number.with_unit("B")?, "B");
        Fact::new(reading, None, vec![file.clone()])
    } else {
        let noun = Word::new(if check.contains("wc -w") { "word" } else { "line" });
        Fact::new(reading, Some(noun.clone()), vec![noun])
    };
    fact.required.push(file.clone());
    fact.scope.push(file);
    Some(fact)
}

/// jest's "Test Suites: 2 passed, 2 total" and vitest's "Test Files  3 passed (3)".
fn test_files(place: Place<'_>) -> Option<Fact<'_>> {
    let counts = ["Test Suites:", "Test Files "].iter().find_map(|l| place.text.strip_prefix(l))?;
    let total = counts.rsplit(|c: char| !c.is_ascii_digit()).find_map(|n| n.parse().ok())?;
    let name = ["test", "file", "suite"].map(Word::new).to_vec();
    let mut fact = Fact::new(Reading::count(total, Some(place)), Some(name[1].clone()), name);
    fact.required.truncate(1);
    Some(fact)
}

fn named_group<'a>(
    index: usize,
    gate: &Witness<'a>,
    (name, value): &'a (String, String),
) -> Option<Fact<'a>> {
    let token = tokens(value, 0).into_iter().find(|token| token.number().is_some())?;
    // The group may have left out the unit, which its line still has.
    let printed = places(index, gate.output).filter(|place| place.text.contains(token.text));
    let printed = printed.take(GATE_LIMIT).find_map(|place| {
        Some((place, line_tokens(place).into_iter().find(|other| other.text == token.text)?))
    });
    let (place, token) = printed.unwrap_or((Place::somewhere_in(index), token));
    let mut number: Number = token.number()?;
    let mut words = tokens(name, 0);
    if let [_, .., last] = &words[..]
        && Number::count(0).with_unit(last.text).is_some()
    {
        number = number.with_unit(last.text).unwrap_or(number);
        words.pop();
    }
    let reading =
        Reading { number, text: token.text.to_owned(), unit: token.unit, place: Some(place) };
    let words = words.iter().filter_map(|word| word.word()).filter(|word| !word.is(Class::Link));
    Some(Fact::new(reading, None, words.cloned().collect()))
}
