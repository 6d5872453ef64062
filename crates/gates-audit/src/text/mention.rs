//! A number together with the words that say what it counts.

use super::relevance::{self, is_plural};
use super::{Bound, Class, Number, Relevance, Token, Unit, Word, has};

/// How many tokens on each side of a number are read. The limit keeps long lines linear.
const WINDOW: usize = 24;
const STATISTICS: &[&str] =
    &["mean", "max", "min", "peak", "p50", "p75", "p90", "p95", "p99", "gzip", "cold", "warm"];

/// A number's position in a fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fraction {
    Alone,
    /// The 9 of "9/10".
    Part,
    /// The 10 of "9 of 10".
    Whole,
    /// "10/10", read as one number.
    All,
}

/// The fields are shown for "Shop: imported 40 new orders cleanly for Acme".
#[derive(Clone, Debug)]
pub(crate) struct Mention<'a> {
    pub(crate) text: &'a str,
    pub(crate) unit: &'a str,
    pub(crate) line: usize,
    /// Its index among the tokens.
    pub(crate) at: usize,
    pub(crate) number: Number,
    pub(crate) role: Fraction,
    pub(crate) bound: Bound,
    pub(crate) relevance: Relevance,
    /// "order".
    pub(crate) noun: Option<Word>,
    /// "new".
    pub(crate) modifiers: Vec<Word>,
    /// What is said of the noun, before the number or after the noun: "import".
    pub(crate) states: Vec<Word>,
    /// The words of its phrase before the number, fillers included: "shop", "import".
    pub(crate) lead: Vec<Word>,
    /// What the sentence is about: "shop".
    pub(crate) topic: Vec<Word>,
    /// A phrase that narrows it down: "for", "acme".
    pub(crate) tail: Vec<Word>,
    /// Every word nearby in the sentence.
    pub(crate) around: Vec<Word>,
    /// The last noun counted in the sentence, which "2 skipped" goes on counting.
    pub(crate) last_noun: Option<Word>,
    /// Whether it directly follows ":" or "=".
    pub(crate) labelled: bool,
    /// Whether it ends a change: "from 20 ms to 3 ms".
    pub(crate) is_result: bool,
}

impl Mention<'_> {
    /// The words that name the quantity. A number with no noun is named by what leads up to it.
    pub(crate) fn name(&self) -> impl Iterator<Item = &Word> + Clone {
        let lead = if self.noun.is_none() { &self.lead[..] } else { &[] };
        let lead = lead.iter().filter(|word| word.has_content());
        lead.chain(&self.modifiers).chain(&self.noun).chain(&self.states)
    }

    /// The words of its own phrase.
    pub(crate) fn near(&self) -> impl Iterator<Item = &Word> + Clone {
        self.lead.iter().chain(self.name()).chain(&self.tail)
    }

    pub(crate) fn counts(&self, nouns: &[&str]) -> bool {
        has(&self.noun, nouns)
    }

    /// Whether the wording says that this is everything: "all", "in total", "the full suite".
    pub(crate) fn is_total(&self) -> bool {
        self.role == Fraction::All
            || has(self.near(), &["all", "total", "overall", "altogether"])
            || has(self.lead.iter().chain(&self.topic), &["full", "whole", "entire"])
    }

    /// "The queue" in "the queue has 9 jobs".
    pub(crate) fn owner(&self) -> &[Word] {
        let has_verb = |word: &Word| word.is_any(&["has", "have", "contain", "hold"]);
        self.lead.iter().rposition(has_verb).map_or(&[], |verb| &self.lead[..verb])
    }
}

/// The quantities that one sentence, or one line of output, states.
pub(crate) fn mentions<'a>(tokens: &[Token<'a>]) -> Vec<Mention<'a>> {
    let topic = topic(tokens);
    let mut found: Vec<Mention<'a>> = Vec::new();
    // Where the last number's own words end, and whether that number was a name.
    let (mut taken, mut in_names) = (0, false);
    for (at, token) in tokens.iter().enumerate() {
        let Some(number) = token.number().filter(|_| at >= taken) else { continue };
        let start = at.saturating_sub(WINDOW);
        let (before, after) = (&tokens[start..at], &tokens[at + 1..tokens.len().min(at + WINDOW)]);
        let gap = &tokens[taken.max(start)..at];
        let is_listed = gap.iter().all(|t| t.is_mark(",") || t.is_word(&["and", "or", "to"]))
            && number.unit == Unit::None
            && after.first().and_then(Token::word).is_none_or(|word| !word.has_content());
        in_names = (in_names && is_listed) || relevance::is_name(before, token, after);
        if in_names {
            taken = at + 1;
            continue;
        }
        let whole = denominator(after);
        let skipped = whole.map_or(0, |whole| whole + 1);
        let after = &after[skipped..];
        let (bound, plain_before) = relevance::bound(before, after);
        let gap = &gap[..gap.len().saturating_sub(before.len() - plain_before.len())];
        let mut mention = Mention {
            text: token.text,
            unit: token.unit,
            line: token.line,
            at,
            number,
            role: Fraction::Alone,
            bound,
            relevance: relevance::relevance(plain_before, after),
            noun: None,
            modifiers: Vec::new(),
            states: Vec::new(),
            lead: lead(gap),
            topic: topic.clone(),
            tail: Vec::new(),
            around: words(before).chain(words(after)).collect(),
            last_noun: found.last().and_then(|last| last.noun.clone().or(last.last_noun.clone())),
            labelled: gap.last().is_some_and(|last| last.is_mark(":=")),
            is_result: false,
        };
        let ends_in_number = tokens.last().is_some_and(|last| last.number().is_some());
        let is_value = is_value_in_pairs(gap, after, ends_in_number);
        taken = at + 1 + skipped + if is_value { 0 } else { mention.read_after(after) };
        mention.read_before(gap, token);
        if let Some(last) = found.last_mut() {
            mention.follow(last, gap);
        }
        let is_pronoun = token.text.eq_ignore_ascii_case("one")
            && (has(mention.lead.last(), &["the", "this", "that", "no", "each", "remaining"])
                || (mention.noun.is_none() && mention.states.is_empty() && whole.is_none()));
        match whole.map(|whole| &tokens[at + 1 + whole]) {
            Some(whole) => found.extend(mention.into_fraction(whole)),
            None if is_pronoun => {}
            None => found.push(mention),
        }
    }
    found
}

impl<'a> Mention<'a> {
    /// Reads the noun phrase, its state and its tail. Gives the number of tokens that it owns.
    fn read_after(&mut self, after: &[Token<'_>]) -> usize {
        let plus = usize::from(after.first().is_some_and(|t| t.joined && t.is_mark("+")));
        let content = |token: &&Token<'_>| token.word().is_some_and(Word::has_content);
        let run = &after[plus..][..after[plus..].iter().take(4).take_while(content).count()];
        let mut used = plus;
        if let Some(head) = head_noun(run).filter(|_| self.number.unit == Unit::None) {
            self.modifiers = words(&run[..head]).collect();
            self.noun = run[head].word().cloned();
            used += head + 1;
        }
        for word in after[used..].iter().take(5).map_while(Token::word) {
            if word.is(Class::Link) || self.states.len() == 2 {
                break;
            }
            self.states.extend(Some(word.clone()).filter(Word::has_content));
            used += 1;
        }
        let narrows = [
            "in", "for", "of", "on", "that", "which", "where", "with", "without", "from", "under",
            "to", "across", "at",
        ];
        if after.get(used).is_some_and(|link| link.is_word(&narrows)) {
            let tail = after[used..].iter().take(6).map_while(Token::word);
            self.tail = tail.take_while(|word| !word.is_any(&["and", "but"])).cloned().collect();
            // In "passed with coverage at 90%" the words belong to the next number.
            let next = after.get(used + self.tail.len());
            if next.is_some_and(|next| next.number().is_some()) && self.tail[0].is_any(&["with"]) {
                self.tail.clear();
            }
        }
        used
    }

    /// Reads the verb before a noun, a sign, and a unit that ends a key such as `p95_ms`.
    fn read_before(&mut self, gap: &[Token<'_>], token: &Token<'_>) {
        if let [.., label, _] = gap
            && self.labelled
            && self.noun.is_none()
            && self.lead.len() <= 2
            && is_plural(label)
            && label.is_word(&["suite", "file"])
        {
            // "Suites: 3/3" counts no tests.
            self.noun = label.word().cloned();
        }
        if self.noun.is_some() && !self.labelled {
            let skipped = |word: &&Word| word.is(Class::Filler) || word.is_any(&["total", "of"]);
            let verb = self.lead.iter().rev().find(|word| !skipped(word));
            self.states.extend(verb.filter(|verb| verb.has_content()).cloned());
        }
        if self.noun.is_some() && self.labelled && self.states.is_empty() {
            // "Skipped: 2 tests"
            let outcomes = ["pass", "met", "unmet", "abandon", "wait", "attest", "verify"];
            let is_state = |word: &&Word| word.is(Class::Marked) || word.is_any(&outcomes);
            self.states.extend(self.lead.last().filter(is_state).cloned());
        }
        if let [.., key, _] = gap
            && self.labelled
            && self.lead.len() > 1
            && key.text != "min"
            && let Some(number) = self.number.with_unit(key.text)
        {
            self.number = number;
            self.lead.pop();
        }
        if self.number.unit == Unit::PerSecond {
            self.states.push(Word::new("throughput"));
        }
        let sign = gap.last().filter(|sign| token.joined && sign.is_mark("+-−"));
        if let Some(sign) = sign {
            if self.number.unit == Unit::None && (self.noun.is_none() || self.counts(&["line"])) {
                // "+9 lines" may be a net figure, or one file's.
                if self.noun.is_some() || has(&self.lead, &["net"]) {
                    self.relevance = self.relevance.max(Relevance::Doubtful);
                }
                let noun = if sign.is_mark("+") { "insertion" } else { "deletion" };
                (self.noun, self.states) = (Some(Word::new(noun)), Vec::new());
            } else {
                self.relevance = Relevance::Elsewhere;
            }
        }
    }

    /// Takes from the `last` number what this one leaves unsaid.
    fn follow(&mut self, last: &mut Self, gap: &[Token<'_>]) {
        let only = |links: &[&str]| matches!(gap, [link] if link.is_word(links));
        if only(&["to"]) || matches!(gap, [arrow] if arrow.is_mark("→")) {
            // "from 90 lines to 60": the verb made a change, and this is the result.
            self.is_result = true;
            let is_statistic = |word: &Word| word.is_any(STATISTICS);
            let kept =
                last.lead.iter().filter(|word| !word.is(Class::Marked) || is_statistic(word));
            self.lead = kept.filter(|word| !word.is_any(&["from"])).cloned().collect();
            if self.noun.is_none() && self.number.unit == Unit::None {
                self.noun.clone_from(&last.noun);
            }
            if last.relevance == Relevance::Doubtful {
                self.relevance = self.relevance.max(Relevance::Doubtful);
            }
        } else if only(&["in", "across", "over", "on", "for"]) || gap.is_empty() {
            // "fixed 9 links in 3 pages" does not count all the pages.
            let is_subset = last.name().any(|word| word.is(Class::Marked));
            if is_subset && !last.counts(&["insertion", "deletion"]) && !gap.is_empty() {
                self.relevance = self.relevance.max(Relevance::Doubtful);
            }
        } else if continues_list(gap) && self.noun.is_some() && self.states.is_empty() {
            // "removed 2 routes (both unused), 3 pages and 4 links"
            let shared = |verb: &&Word| verb.is(Class::Marked) && last.states.contains(verb);
            let verbs: Vec<Word> = last.lead.iter().filter(shared).cloned().collect();
            self.lead.extend(verbs.iter().cloned());
            self.states.extend(verbs);
        }
        let is_conjunct = only(&["and"]) || matches!(gap, [mark] if mark.is_mark(",+"));
        if is_conjunct
            && self.counts(&["test"])
            && last.noun.as_ref().is_some_and(|n| n.is(Class::Suite))
        {
            // "9 unit and 4 integration tests pass"
            last.modifiers.extend(last.noun.replace(Word::new("test")));
            last.states.extend(self.states.iter().cloned());
        }
        if self.counts(&["file"]) && last.counts(&["insertion", "deletion"]) {
            self.states.push(Word::new("change"));
        }
    }

    fn into_fraction(self, whole: &Token<'a>) -> Vec<Self> {
        match whole.number() {
            Some(number) if number != self.number => {
                let part = Self { role: Fraction::Part, ..self.clone() };
                let (text, line) = (whole.text, whole.line);
                let is_subset = self.states.iter().any(|state| state.is_any(&["add", "fix"]));
                let relevance = if is_subset {
                    self.relevance.max(Relevance::Doubtful)
                } else {
                    self.relevance
                };
                let states = Vec::new();
                vec![
                    part,
                    Self { role: Fraction::Whole, number, text, line, states, relevance, ..self },
                ]
            }
            _ => vec![Self { role: Fraction::All, ..self }],
        }
    }
}

fn words<'t>(tokens: &'t [Token<'_>]) -> impl Iterator<Item = Word> + 't {
    tokens.iter().filter_map(Token::word).cloned()
}

/// Whether the gap between two numbers ends by joining them in a list.
fn continues_list(gap: &[Token<'_>]) -> bool {
    gap.last().is_some_and(|last| last.is_mark(",") || last.is_word(&["and", "plus"]))
        && !gap.iter().any(|token| token.is_mark(";:—"))
}

/// The words before a colon that comes before any number.
fn topic(tokens: &[Token<'_>]) -> Vec<Word> {
    let mut opening = tokens.iter().take(WINDOW).take_while(|token| token.number().is_none());
    let colon = opening.position(|token| token.is_mark(":—"));
    words(&tokens[..colon.unwrap_or(0)]).filter(Word::has_content).collect()
}

/// The words of the phrase that ends at the number.
fn lead(gap: &[Token<'_>]) -> Vec<Word> {
    // "the router (90 lines)" and "`router.ts`, 90 lines" are each one phrase.
    let is_path = |token: &Token<'_>| token.word().is_some_and(|word| word.is(Class::Literal));
    let gap = match gap {
        [.., path, comma] if is_path(path) && comma.is_mark(",") => &gap[..gap.len() - 1],
        [rest @ .., bracket] if bracket.is_mark("(") => rest,
        _ => gap,
    };
    let ends = |token: &Token<'_>| {
        token.is_mark(",;{") || token.is_word(&["and", "but", "while", "with", "so", "against"])
    };
    let phrase = gap.rsplit(ends).next().unwrap_or(gap);
    let open = phrase.iter().rposition(|token| token.is_mark("("));
    let aside = open.map(|at| &phrase[at..]).filter(|aside| !aside.iter().any(|t| t.is_mark(")")));
    words(aside.unwrap_or(phrase)).collect()
}

/// The offset of the 10 in "/10", "of 10", "of the 10" or "out of 10".
fn denominator(after: &[Token<'_>]) -> Option<usize> {
    let at = after.iter().take(4).position(|token| token.number().is_some())?;
    let joins = match &after[..at] {
        [slash] if slash.is_mark("/") => true,
        links => {
            links.iter().any(|link| link.is_word(&["of"]))
                && links.iter().all(|link| link.is_word(&["out", "of", "the", "all"]))
        }
    };
    (joins && after[at].number()?.unit == Unit::None).then_some(at)
}

/// Whether the words after the number are the next key, as in "rows=9 bad=1" and "rows 9 bad 1".
fn is_value_in_pairs(gap: &[Token<'_>], after: &[Token<'_>], ends_in_number: bool) -> bool {
    let key_length = after.iter().take_while(|token| token.word().is_some()).count();
    let (Some(previous), Some(next)) = (gap.last(), after.get(key_length)) else { return false };
    next.is_mark("=")
        || (previous.is_mark(":") && next.is_mark(":") && ends_in_number && key_length == 1)
        || (previous.word().is_some()
            && next.number().is_some()
            && ends_in_number
            && key_length == 1
            && after[0].word().is_some_and(Word::has_content))
}

/// Which word of the run after a number is the thing counted, if any is.
fn head_noun(run: &[Token<'_>]) -> Option<usize> {
    const OUTCOMES: &[&str] = &["pass", "fail", "skip", "met", "unmet", "broken", "total"];
    let is_state = |token: &Token<'_>| {
        (token.is_word(OUTCOMES) && !token.text.starts_with("failure"))
            || (token.text.ends_with("ed") && token.text.len() > 4)
            || token.is_word(&["wait"])
    };
    let plural = run.iter().position(|token| is_plural(token) && !is_state(token));
    let known = run.iter().position(|token| token.is_word(&["test", "gate", "error", "warning"]));
    match (plural, known) {
        // In "1 test covers it" the plural is a verb.
        (Some(plural), Some(known)) if known < plural => {
            Some(if run[plural].is_word(&["file", "suite", "code"]) { plural } else { known })
        }
        (Some(head), _) | (None, Some(head)) => Some(head),
        (None, None) => run.iter().take_while(|token| !is_state(token)).count().checked_sub(1),
    }
}
