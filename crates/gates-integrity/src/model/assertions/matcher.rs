//! What a matcher means, going by the words of its name.

use super::raises;
use crate::model::Term;
use crate::syntax::Kind;
use crate::words::{among, hash, words};

const NEGATIONS: &str = "not no ne";
const FILLERS: &str = "assert assertions should must debug prop to be is has have been does deep deeply \
    strict strictly loose than that with and a an async exactly soft value values";

#[derive(Clone, Copy, PartialEq, Eq)]
enum MatcherKind {
    True,
    False,
    Null,
    Present,
    Empty,
    Zero,
    Positive,
    Raises,
    Called,
    CalledWith,
    CalledTimes,
    Snapshot,
    /// Within a margin, which is given as a number of decimal places if it is whole.
    /// This many are meant if none is given.
    NearToPlaces(u8),
    Near,
    /// JUnit's, which takes a margin as its third argument.
    EqualOrNear,
    /// It holds these items and no others.
    Items,
    Length,
    Type,
    Contains,
    Operator(&'static str),
}

/// Each meaning with its phrases, which are names without their fillers and negations.
const PHRASES: [(MatcherKind, &str); 23] = [
    (MatcherKind::True, "true, truthy, ok"),
    (MatcherKind::False, "false, falsy"),
    (MatcherKind::Null, "null, nil, none, undefined, if error"),
    (MatcherKind::Present, "defined, exist, exists, error, present, anything"),
    (MatcherKind::Empty, "empty"),
    (MatcherKind::Zero, "zero"),
    (MatcherKind::Positive, "positive"),
    (MatcherKind::Called, "called, called once, awaited, awaited once"),
    (MatcherKind::CalledWith, "any call"),
    (MatcherKind::CalledTimes, "called times"),
    (MatcherKind::NearToPlaces(7), "almost equal, almost equals"),
    (MatcherKind::NearToPlaces(2), "close"),
    (MatcherKind::Near, "in delta, in epsilon, approximately, approx eq, allclose"),
    (MatcherKind::EqualOrNear, "equals"),
    (MatcherKind::Length, "len, length, length of, size"),
    (MatcherKind::Type, "instance, instance of, instanceof, type, type of"),
    (
        MatcherKind::Contains,
        "contain, contains, contains string, contain equal, include, includes, match, matches, \
         regex, regexp, match object, like, subset, starts, ends, error contains, item, \
         contains any of, elements match, count equal, property",
    ),
    (
        MatcherKind::Operator("=="),
        ", eq, eql, same, same as, equal, array equals, array equal, iterable equals, list equal, dict equal, \
         tuple equal, set equal, sequence equal, multi line equal, equal error, jsoneq",
    ),
    (MatcherKind::Operator("in"), "in, one of"),
    (MatcherKind::Operator(">"), "greater, above, gt"),
    (MatcherKind::Operator(">="), "greater equal, greater or equal, least, at least, gte"),
    (MatcherKind::Operator("<"), "less, below, lt"),
    (MatcherKind::Operator("<="), "less equal, less or equal, most, at most, lte"),
];

/// What tells `toStrictEqual` from `toEqual`, which make the same claim.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Strictness {
    /// The hash of the matcher's name without its stricter words.
    family: u64,
    strict_words: usize,
}

impl Strictness {
    pub(crate) fn of(matcher: &str) -> Self {
        let (strict, plain): (Vec<_>, Vec<_>) =
            words(matcher).into_iter().partition(|word| among(word, "strict exactly once"));
        Self { family: hash(&plain), strict_words: strict.len() }
    }

    pub(crate) fn is_laxer_than(self, other: Self) -> bool {
        self.family == other.family && self.strict_words < other.strict_words
    }
}

pub(super) struct Matcher {
    meaning: Option<MatcherKind>,
    pub is_negated: bool,
}

impl Matcher {
    pub(super) fn named(name: &str) -> Self {
        let mut kept = words(name);
        let is_negated = kept.iter().any(|word| among(word, NEGATIONS));
        kept.retain(|word| !among(word, FILLERS) && !among(word, NEGATIONS));
        let phrase = kept.join(" ");
        let has = |list| kept.iter().any(|word| among(word, list));
        // testify has a twin of each matcher that ends in `f`.
        let listed = meaning(&phrase).or_else(|| meaning(phrase.strip_suffix('f')?));
        let meaning = match name {
            "a" | "an" => Some(MatcherKind::Type),
            "containsExactly" => Some(MatcherKind::Items),
            "ErrorIs" | "NotErrorIs" => Some(MatcherKind::Operator("==")),
            "assert_matches" => Some(MatcherKind::Operator("matches")),
            _ if listed.is_some() => listed,
            _ if has("throw throws raises rejects rejected panics warns") => {
                Some(MatcherKind::Raises)
            }
            _ if has("called awaited") => Some(MatcherKind::CalledWith),
            _ => has("snapshot").then_some(MatcherKind::Snapshot),
        };
        Self { meaning, is_negated }
    }

    pub(super) fn is_raising(&self) -> bool {
        self.meaning == Some(MatcherKind::Raises)
    }

    /// Whether it is about a mock, which in Python is what it is called on.
    pub(super) fn is_about_calls(&self) -> bool {
        matches!(self.meaning, Some(MatcherKind::Called | MatcherKind::CalledWith))
    }

    /// How many arguments it needs, the subject included.
    pub(super) fn operands(&self) -> usize {
        if matches!(self.meaning, Some(MatcherKind::True | MatcherKind::False | MatcherKind::Null))
        {
            1
        } else {
            2
        }
    }

    /// What it asserts of `subject`, when it is given `rest` too.
    pub(super) fn apply(&self, subject: &Term, rest: &[Term]) -> Option<Term> {
        let is = |symbol, other: &Term| Term::binary(symbol, subject, other);
        let measures = |what, value: &Term| {
            Term::binary("==", &Term::operator(what, vec![subject.clone()]), value)
        };
        let near = |other: &Term, margin| {
            Term::operator("near", vec![subject.clone(), other.clone(), margin])
        };
        let predicate = match (self.meaning?, rest) {
            (MatcherKind::True, _) => subject.clone(),
            (MatcherKind::False, _) => subject.negated(),
            (MatcherKind::Null, _) => is("==", &Term::null()),
            (MatcherKind::Present, _) => is("!=", &Term::null()),
            (MatcherKind::Empty, _) => measures("length", &Term::from(0.0)),
            (MatcherKind::Zero, _) => is("==", &Term::from(0.0)),
            (MatcherKind::Positive, _) => is(">", &Term::from(0.0)),
            (MatcherKind::Raises, _) => raising(subject, rest),
            (MatcherKind::Called, []) => is("!=", &Term::name("uncalled")),
            (MatcherKind::Called | MatcherKind::CalledWith | MatcherKind::Items, _) => {
                is("==", &Term::list(rest.to_vec()))
            }
            (MatcherKind::Snapshot, _) => is("==", rest.last().unwrap_or(&Term::name("SNAPSHOT"))),
            (_, []) => return None,
            (MatcherKind::CalledTimes, [count, ..]) => measures("calls", count),
            (MatcherKind::Length, [length, ..]) => measures("length", length),
            (MatcherKind::NearToPlaces(usual), [other, more @ ..]) => {
                near(other, margin_in_places(more.first(), usual))
            }
            (MatcherKind::Near, [other, more @ ..]) => {
                let margin = more.first().map(|margin| match margin.kids() {
                    [_, value] if margin.kind() == Kind::Pair => value,
                    _ => margin,
                });
                near(other, margin.cloned().unwrap_or_else(Term::null))
            }
            (MatcherKind::EqualOrNear, [other, margin, ..]) if margin.number().is_some() => {
                near(other, margin.clone())
            }
            (MatcherKind::EqualOrNear, [other, ..]) => is("==", other),
            (MatcherKind::Operator(symbol), [other, ..]) => is(symbol, other),
            (MatcherKind::Type, [value, ..]) if is_class(subject) => {
                Term::binary("instanceof", value, subject)
            }
            (MatcherKind::Type, [class, ..]) => is("instanceof", class),
            (MatcherKind::Contains, [whole, ..]) if subject.is_literal() && !whole.is_data() => {
                is("in", whole)
            }
            (MatcherKind::Contains, [part, ..]) => is("contains", part),
        };
        Some(if self.is_negated { predicate.negated() } else { predicate })
    }
}

fn meaning(phrase: &str) -> Option<MatcherKind> {
    let lists = |phrases: &str| phrases.split(',').any(|known| known.trim() == phrase);
    PHRASES.iter().find(|(_, phrases)| lists(phrases)).map(|(meaning, _)| *meaning)
}

fn is_class(term: &Term) -> bool {
    term.kind() != Kind::Call && term.last_name().starts_with(char::is_uppercase)
}

/// `5`, `places=5`, `delta=0.1` or `within(0.1)`.
fn margin_in_places(given: Option<&Term>, usual: u8) -> Term {
    let of_places = |places: f64| Term::from(0.5 * 10f64.powf(-places));
    let Some(given) = given else { return of_places(usual.into()) };
    match (given.kids(), given.number()) {
        ([key, value], _) if key.text() == "places" => {
            value.number().map_or_else(Term::null, of_places)
        }
        ([_, value], _) => value.clone(),
        (_, Some(places)) if places.fract() == 0.0 => of_places(places),
        _ => given.clone(),
    }
}

/// The function may come before the error, or after it and followed by its own arguments.
fn raising(first: &Term, rest: &[Term]) -> Term {
    let function = rest.iter().position(|part| part.kind() == Kind::Function);
    match function.filter(|_| first.kind() != Kind::Function) {
        Some(at) => raises(&rest[at], &[std::slice::from_ref(first), &rest[..at]].concat()),
        None if is_class(first) && !rest.is_empty() => {
            raises(&Term::new(Kind::Call, "", rest.to_vec()), std::slice::from_ref(first))
        }
        None => raises(first, rest),
    }
}
