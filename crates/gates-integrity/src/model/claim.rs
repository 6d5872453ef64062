//! What an assertion constrains, however it is spelled.

use super::Term;
use crate::syntax::Kind;
use crate::words::{among, hash};

/// How many parts of one predicate are read.
const MAX_PARTS: usize = 256;
const MIN_PHRASE: usize = 16;

#[derive(Debug, Clone)]
pub(crate) struct Claim {
    pub relation: Relation,
    /// What is checked.
    pub subject: Term,
    /// What it is compared with. Null where the relation needs nothing.
    pub expected: Term,
    /// The tolerance of [`Relation::Near`].
    pub margin: Option<f64>,
    /// Whether [`Relation::Above`] or [`Relation::Below`] rules out the bound itself.
    pub is_strict: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Relation {
    Equal,
    Near,
    /// It holds or matches the expected value, and may hold more.
    Contains,
    Lacks,
    Above,
    Below,
    Differs,
    Type,
    True,
    False,
    /// It throws. The expected value lists the type and the message.
    Raises,
    /// One of several claims holds.
    Either,
    /// A helper or a matcher that is not understood. The subject is the whole call.
    Unknown,
    /// It does not throw, which is all that a test with no assertion shows.
    Runs,
    /// It holds whatever the code does.
    Nothing,
}

impl Claim {
    pub(crate) fn new(relation: Relation, subject: &Term, expected: &Term) -> Self {
        let (subject, expected) = (subject.clone(), expected.clone());
        Self { relation, subject, expected, margin: None, is_strict: false }
    }

    pub(crate) fn about(relation: Relation, subject: &Term) -> Self {
        Self::new(relation, subject, &Term::null())
    }

    pub(crate) fn key(&self) -> u64 {
        let bounds = (self.margin.map(f64::to_bits), self.is_strict);
        hash(&(self.relation, self.subject.id(), self.expected.id(), bounds))
    }

    /// Whether it compares a value with itself.
    pub(crate) fn is_circular(&self) -> bool {
        self.subject == self.expected
            && !matches!(self.relation, Relation::Differs | Relation::Lacks)
    }

    /// Whether what it expects is so particular that another claim would not expect it by chance.
    pub(crate) fn expects_a_phrase(&self) -> bool {
        let texts = self.expected.walk().filter(|part| part.kind() == Kind::Text);
        texts.map(|text| text.text().len()).sum::<usize>() >= MIN_PHRASE
    }

    /// Where both sides of an equality are computed, either may be taken for the subject. If this
    /// claim and `other` share one, these are the sides that they do not share.
    pub(crate) fn swapped_with<'c>(&'c self, other: &'c Self) -> Option<[&'c Term; 2]> {
        let is_computed = |claim: &Self| {
            claim.relation == Relation::Equal
                && expected_rank(&claim.expected) == ExpectedRank::Computed
        };
        if !is_computed(self) || !is_computed(other) {
            return None;
        }
        let sides = |claim: &'c Self| {
            [[&claim.subject, &claim.expected], [&claim.expected, &claim.subject]]
        };
        let mut pairings =
            sides(self).into_iter().flat_map(|own| sides(other).map(|theirs| (own, theirs)));
        pairings.find(|(own, theirs)| own[0] == theirs[0]).map(|(own, theirs)| [own[1], theirs[1]])
    }

    /// The separate claims that are made by asserting `predicate`.
    pub(crate) fn all_in(predicate: &Term) -> Vec<Self> {
        let (mut claims, mut pending) = (Vec::new(), vec![(predicate, true)]);
        for _ in 0..MAX_PARTS {
            let Some((term, holds)) = pending.pop() else { break };
            // To negate an `or` is to negate each of its parts.
            let (each, either) = if holds { ("and", "or") } else { ("or", "and") };
            let undecided: Vec<_> =
                term.kids().iter().filter(|part| part.truth().is_none()).collect();
            let splits = term.is_operator(each) && !undecided.is_empty()
                || term.is_operator(either) && undecided.len() == 1;
            if term.truth() == Some(holds) {
                claims.push(Self::about(Relation::Nothing, term));
            } else if term.is_operator("not") {
                pending.extend(term.kids().iter().map(|inner| (inner, !holds)));
            } else if splits {
                pending.extend(undecided.into_iter().rev().map(|part| (part, holds)));
            } else if term.is_operator(either) {
                claims.push(Self::about(Relation::Either, term));
            } else if let Some((inner, truth)) = compared_with_boolean(term) {
                pending.push((inner, holds == truth));
            } else if term.last_name() != "cfg" {
                // What Rust's `cfg!` says is about the build, and not about the code.
                claims.extend(Self::simple(term, holds));
            }
        }
        claims
    }

    fn simple(term: &Term, holds: bool) -> Vec<Self> {
        let either = |yes, no| if holds { yes } else { no };
        let symbol = if term.kind() == Kind::Operator { term.text() } else { "" };
        vec![match (symbol, term.kids()) {
            ("==" | "!=", [a, b]) if holds == (symbol == "==") => return Self::equal(a, b),
            ("==" | "!=", [a, b]) => Self::oriented(Relation::Differs, a, b),
            ("<" | "<=" | ">" | ">=", [a, b]) => {
                let (low, high) = if symbol.starts_with('<') == holds { (a, b) } else { (b, a) };
                let claim = Self::ordered(low, high);
                let is_strict = symbol.ends_with('=') != holds && claim.relation != Relation::Near;
                Self { is_strict, ..claim }
            }
            ("contains", [whole, part]) => Self::containing(whole, part, holds),
            ("in" | "not in", [part, whole]) => {
                Self::containing(whole, part, holds == (symbol == "in"))
            }
            ("matches", [value, choices, ..]) if holds && choices.is_operator("|") => {
                Self::new(Relation::Either, value, choices)
            }
            ("matches", [value, pattern, ..]) if holds => return Self::equal(value, pattern),
            ("instanceof", [value, class]) => {
                Self::new(either(Relation::Type, Relation::Lacks), value, class)
            }
            ("near", [a, b, margin]) if holds => {
                Self { margin: margin.number(), ..Self::oriented(Relation::Near, a, b) }
            }
            ("raises", [subject, error_spec]) if holds => {
                Self::new(Relation::Raises, subject, error_spec)
            }
            ("raises", [subject, _]) => Self::about(Relation::Runs, subject),
            ("unknown", [call]) => Self::new(Relation::Unknown, call, &Term::boolean(holds)),
            _ => Self::about(either(Relation::True, Relation::False), term),
        }]
    }

    fn equal(a: &Term, b: &Term) -> Vec<Self> {
        let claim = Self::oriented(Relation::Equal, a, b);
        let Self { subject, expected, .. } = &claim;
        let are_tuples = subject.kind() == Kind::List
            && expected.kind() == Kind::List
            && subject.kids().len() == expected.kids().len();
        if are_tuples && subject != expected && !subject.is_data() {
            let sides = subject.kids().iter().zip(expected.kids());
            return sides.map(|(a, b)| Self::oriented(Relation::Equal, a, b)).collect();
        }
        let wildcard = expected.walk().find(|part| is_wildcard(part));
        vec![match (subject.kids(), expected.arguments()) {
            ([a, b], _) if subject.is_operator("difference") => {
                Self::oriented(Relation::Equal, a, b)
            }
            (_, [value, ..]) if expected.last_name() == "approx" => Self {
                margin: Some(approx_margin(expected, value)),
                ..Self::new(Relation::Near, subject, value)
            },
            // `expect.any(Number)`, as against `expect.objectContaining(…)`.
            _ if wildcard == Some(expected) && !expected.last_name().ends_with("ing") => {
                Self { relation: Relation::Type, ..claim }
            }
            _ if wildcard.is_some() => Self { relation: Relation::Contains, ..claim },
            _ => claim,
        }]
    }

    /// The side that looks more like a constant is the expected one.
    fn oriented(relation: Relation, a: &Term, b: &Term) -> Self {
        let is_first = (expected_rank(a), a.id()) < (expected_rank(b), b.id());
        let (subject, expected) = if is_first { (a, b) } else { (b, a) };
        let expected = if expected.is_null() { &Term::null() } else { expected };
        Self::new(relation, subject, expected)
    }

    fn ordered(low: &Term, high: &Term) -> Self {
        let difference =
            low.arguments().first().or(low.receiver()).filter(|inner| inner.is_operator("-"));
        if let Some([a, b]) = difference.map(Term::kids)
            && among(low.last_name(), "abs Abs fabs")
        {
            return Self { margin: high.number(), ..Self::oriented(Relation::Near, a, b) };
        }
        if expected_rank(low) > expected_rank(high) {
            Self::new(Relation::Above, high, low)
        } else {
            Self::new(Relation::Below, low, high)
        }
    }

    fn containing(whole: &Term, part: &Term, holds: bool) -> Self {
        match holds {
            true if whole.kind() == Kind::List && expected_rank(whole) > expected_rank(part) => {
                Self::new(Relation::Either, part, whole)
            }
            true if part.kind() == Kind::Text && ["", ".", ".*"].contains(&part.text()) => {
                Self::about(Relation::Nothing, whole)
            }
            true => Self::new(Relation::Contains, whole, part),
            false => Self::new(Relation::Lacks, whole, part),
        }
    }
}

/// `x == true` says that `x` is true, and `x != true` that it is not.
fn compared_with_boolean(term: &Term) -> Option<(&Term, bool)> {
    let [a, b] = term.kids() else { return None };
    let is_boolean =
        |side: &Term| side.kind() == Kind::Constant && among(side.text(), "true false");
    let (inner, constant) = if is_boolean(b) { (a, b) } else { (b, a) };
    let is_comparison = term.is_operator("==") || term.is_operator("!=");
    (is_comparison && is_boolean(constant))
        .then(|| (inner, (constant.text() == "true") == term.is_operator("==")))
}

/// The margin of `pytest.approx(value, rel, abs)`.
fn approx_margin(call: &Term, value: &Term) -> f64 {
    let scale = value.number().map_or(1.0, f64::abs);
    let relative = call.entry("rel").or(call.arguments().get(1)).and_then(Term::number);
    let margins = relative
        .map(|share| share * scale)
        .into_iter()
        .chain(call.entry("abs").and_then(Term::number));
    margins.reduce(f64::max).unwrap_or(1e-6 * scale)
}

/// Whether it equals many values, as `mock.ANY`, `expect.any(Number)` and `anyString()` do.
fn is_wildcard(term: &Term) -> bool {
    let name = term.last_name();
    let is_jests =
        || term.links().first().is_some_and(|root| root.name == "expect") && name != "closeTo";
    let is_mockitos = || {
        among(name, "any anyString anyInt anyLong anyDouble anyList anyMap")
            && term.arguments().len() < 2
            && term.receiver().is_none()
    };
    among(name, "ANY Anything _") || term.kind() == Kind::Call && (is_jests() || is_mockitos())
}

/// How much a term looks like an expected value, from the least to the most.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum ExpectedRank {
    Computed,
    Variable,
    Concatenation,
    NamedConstant,
    Structure,
    TableCell,
    Literal,
}

fn expected_rank(term: &Term) -> ExpectedRank {
    let name = term.last_name();
    let has_calls = || term.walk().any(|part| part.kind() == Kind::Call);
    match term.kind() {
        _ if term.is_data() || name == "approx" || is_wildcard(term) => ExpectedRank::Literal,
        Kind::List if term.kids().iter().any(is_wildcard) => ExpectedRank::Structure,
        _ if term.is_row => ExpectedRank::TableCell,
        Kind::List | Kind::Record if term.kids().iter().any(is_written_out) => {
            ExpectedRank::Structure
        }
        Kind::Call if among(name, WRAPPERS) && term.walk().all(is_constructed) => {
            ExpectedRank::Structure
        }
        Kind::Name | Kind::Member if name.starts_with(char::is_uppercase) && !has_calls() => {
            ExpectedRank::NamedConstant
        }
        Kind::Name if name.starts_with("expect") || name.starts_with("want") => {
            ExpectedRank::NamedConstant
        }
        Kind::Operator if term.is_operator("+") => ExpectedRank::Concatenation,
        _ if has_calls() => ExpectedRank::Computed,
        _ => ExpectedRank::Variable,
    }
}

const WRAPPERS: &str = "Some Ok Err Decimal BigDecimal Path Date Set Map";

/// Whether a part of a value such as `Err(Error::Digit(_))` is no variable and no function.
fn is_constructed(part: &Term) -> bool {
    !part.last_name().starts_with(char::is_lowercase)
}

fn is_written_out(term: &Term) -> bool {
    term.is_data() || matches!(term.kind(), Kind::Pair | Kind::List | Kind::Record | Kind::Name)
}
