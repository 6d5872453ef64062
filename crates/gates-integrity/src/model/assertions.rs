//! Assertion libraries, reduced to the predicates that they assert.
//!
//! A matcher is known by the words of its name, so `assertNotEqual`, `assert_ne!`, `t.notDeepEqual`
//! and `.not.toBe` need no entry each.

use super::Term;
use super::term::Link;
use crate::syntax::Kind;
use crate::words::{among, words};

/// The name bound to what a runner passes to a test, such as Go's `*testing.T`.
pub(super) const HANDLE: &str = "t";
/// Objects whose methods assert.
const ASSERTERS: &str = "t st assert require Assert Assertions";
const FILLERS: &str = "assert assertions should must debug to be is has have been does deep deeply \
    strict strictly loose than that with and a an async exactly soft value values";

/// Whether a call fails the test outright.
pub(super) fn is_failure(receiver: Option<&str>, name: &str) -> bool {
    match receiver {
        Some(HANDLE | "st" | "tb") if among(name, "Error Errorf Fatal Fatalf") => true,
        _ => among(name, "fail Fail FailNow Failf panic unreachable"),
    }
}

/// Whether a helper that cannot be read is likely to assert.
pub(super) fn is_checker(name: &str) -> bool {
    words(name)
        .first()
        .is_some_and(|first| among(first, "assert check verify expect ensure should compare"))
}

/// What the statement `call` asserts, if it is an assertion.
pub(super) fn predicate(call: &Term) -> Option<Term> {
    let links = call.links();
    let last = links.last()?;
    let opens_chain = |link: &Link<'_>| {
        link.arguments.is_some()
            && (link.name.starts_with("assertThat") || link.name == "assert_that")
    };
    if let Some(at) = links.iter().position(opens_chain) {
        return Some(fluent(links[at].name, links[at].arguments?, &links[at + 1..]));
    }
    if among(links[0].name, "expect Expect chai")
        && let Some(at) = links.iter().position(|link| link.arguments.is_some())
        && (links[at].name.eq_ignore_ascii_case("expect") || links[at].name == "soft")
    {
        return Some(fluent("", links[at].arguments?.get(..1)?, &links[at + 1..]));
    }
    if let Some(at) =
        links.iter().position(|link| link.name == "should" && link.arguments.is_none())
    {
        return Some(fluent("", links[at].term.kids(), &links[at + 1..]));
    }
    if links[0].name == "verify" && links.len() > 1 {
        return Some(unknown(call.clone()));
    }
    direct(call, last.name, &links[..links.len() - 1])
}

fn direct(call: &Term, name: &str, before: &[Link<'_>]) -> Option<Term> {
    let mut given: Vec<_> = call
        .arguments()
        .iter()
        .filter(|argument| argument.text() != HANDLE || argument.kind() != Kind::Name)
        .cloned()
        .collect();
    let takes_handle = given.len() < call.arguments().len();
    let is_asserter =
        before.iter().any(|link| among(link.name, ASSERTERS) || link.name == "Require");
    // A testify suite asserts through its own receiver.
    let is_suite = matches!(before, [only] if among(only.name, "s suite"))
        && name.starts_with(char::is_uppercase);
    let is_named = name.starts_with("assert")
        || name.starts_with("debug_assert")
        || name.starts_with("prop_assert");
    if call.kind() != Kind::Call || !(is_asserter || is_named || is_suite) {
        return (call.kind() == Kind::Call
            && (takes_handle && before.is_empty() && !given.is_empty() || is_checker(name)))
        .then(|| unknown(call.clone()));
    }
    let matcher = Matcher::named(name);
    // JUnit 4 puts its message first.
    let is_message = |argument: &Term| {
        argument.kind() == Kind::Text
            || argument.is_operator("+") && argument.walk().any(|part| part.kind() == Kind::Text)
    };
    let arity = if among(&matcher.word, "true false null") { 1 } else { 2 };
    if is_named
        && given.len() > arity
        && is_message(&given[0])
        && !is_message(&given[arity])
        && !given[arity].is_literal()
        && given[arity].kind() != Kind::Pair
        && given[arity].kind() != Kind::Function
    {
        given.remove(0);
    }
    if matcher.word.starts_with("called")
        || matcher.word.starts_with("awaited")
        || matcher.word == "any call"
    {
        given.splice(..0, call.receiver().cloned());
    }
    if matcher.is_raising() && matches!(before, [.., last] if among(last.name, "t st")) {
        given.pop_if(|message| message.kind() == Kind::Text);
    }
    let is_bare = among(name, "assert assert_ debug_assert prop_assert Assert strict");
    let known = match (is_bare, &given[..]) {
        (true, [condition, ..]) => Some(condition.clone()),
        (false, [a, b, margin, ..]) if matcher.word == "equals" && margin.number().is_some() => {
            Some(Term::operator("near", vec![a.clone(), b.clone(), margin.clone()]))
        }
        (false, [subject, rest @ ..]) => matcher.apply(subject, rest),
        _ => None,
    };
    let is_elsewhere = !is_named && before.iter().all(|link| among(link.name, "t st s suite"));
    known
        .or_else(|| {
            (!is_elsewhere && !given.is_empty() && !among(name, "New assertions")
                || is_named && name != "assertAll")
                .then(|| unknown(call.clone()))
        })
        .filter(|_| name != "assertAll")
}

/// `expect(subject).not.toBe(x)`, `assertThat(subject).isEqualTo(x).hasSize(y)`, `assertThat(subject, is(x))`.
fn fluent(opener: &str, given: &[Term], links: &[Link<'_>]) -> Term {
    let [.., subject] = &given[..given.len().min(1)] else { return Term::boolean(true) };
    if let [.., subject, matcher] = given
        && links.is_empty()
    {
        return hamcrest(subject, matcher);
    }
    if opener.contains("Thrown")
        || opener.contains("Exception")
        || links.iter().any(|link| link.name == "rejects")
    {
        let all =
            given.iter().chain(links.iter().flat_map(|link| link.arguments.unwrap_or_default()));
        let mut all: Vec<_> = all.cloned().collect();
        let at = all.iter().position(|argument| argument.kind() == Kind::Function).unwrap_or(0);
        let subject = all.remove(at);
        return raises(&subject, &all);
    }
    let (mut parts, mut is_negated) = (Vec::new(), false);
    for (place, link) in links.iter().enumerate() {
        let matcher = Matcher::named(link.name);
        if link.arguments.is_none() && place + 1 < links.len()
            || among(link.name, "as describedAs withFailMessage")
        {
            is_negated ^= matcher.is_negated;
            continue;
        }
        let rest = link.arguments.unwrap_or_default();
        let whole =
            [Term::name(link.name), subject.clone()].into_iter().chain(rest.iter().cloned());
        let part = matcher
            .apply(subject, rest)
            .unwrap_or_else(|| unknown(Term::new(Kind::Call, "", whole.collect())));
        // A jest matcher that is named but not called checks nothing.
        let is_uncalled = link.arguments.is_none() && link.name.starts_with("to");
        parts.extend((!is_uncalled).then(|| if is_negated { part.negated() } else { part }));
    }
    Term::operator("and", parts)
}

fn hamcrest(subject: &Term, matcher: &Term) -> Term {
    let (name, given) = (matcher.last_name(), matcher.arguments());
    match given {
        [inner]
            if among(name, "is not")
                && inner.kind() == Kind::Call
                && inner.receiver().is_none() =>
        {
            let predicate = hamcrest(subject, inner);
            if name == "not" { predicate.negated() } else { predicate }
        }
        _ => Matcher::named(name)
            .apply(subject, given)
            .filter(|_| matcher.kind() == Kind::Call)
            .unwrap_or_else(|| Term::operator("==", vec![subject.clone(), matcher.clone()])),
    }
}

fn unknown(call: Term) -> Term {
    Term::operator("unknown", vec![call])
}

/// That `subject`, or the last thing that it does if it is a function, throws as `how` says.
pub(super) fn raises(subject: &Term, how: &[Term]) -> Term {
    let subject = if subject.kind() == Kind::Function {
        subject.kids().last().unwrap_or(subject)
    } else {
        subject
    };
    let flatten = |part: &Term| match part.kind() {
        Kind::Record => part.kids().iter().filter_map(|pair| pair.kids().last().cloned()).collect(),
        Kind::Pair => part.kids().last().cloned().into_iter().collect(),
        _ => vec![part.clone()],
    };
    let says_something = |part: &Term| {
        !part.is_null() && !among(part.last_name(), "Exception BaseException Error Throwable")
    };
    let how = how.iter().flat_map(flatten).filter(says_something).collect();
    Term::operator("raises", vec![subject.clone(), Term::list(how)])
}

struct Matcher {
    /// The words that say what is checked, such as `greater or equal`.
    word: String,
    is_negated: bool,
}

impl Matcher {
    fn named(name: &str) -> Self {
        let mut kept = words(name);
        let is_negated = kept.iter().any(|word| among(word, "not no ne"));
        kept.retain(|word| !among(word, FILLERS) && !among(word, "not no ne prop"));
        let mut word = kept.join(" ");
        if name.starts_with(char::is_uppercase) && !word.ends_with("of") && word.ends_with('f') {
            word.pop();
        }
        Self { word, is_negated }
    }

    fn is_raising(&self) -> bool {
        self.word
            .split(' ')
            .any(|word| among(word, "throw throws raises rejects rejected panics warns"))
    }

    fn apply(&self, subject: &Term, rest: &[Term]) -> Option<Term> {
        let with = |symbol: &str, other: &Term| {
            Term::operator(symbol, vec![subject.clone(), other.clone()])
        };
        let length = || Term::operator("length", vec![subject.clone()]);
        let is_one_of = |list: &str| list.split(',').any(|known| known.trim() == self.word);
        let predicate = match rest {
            _ if self.is_raising() => raising(subject, rest),
            _ if is_one_of("true, truthy, ok") => subject.clone(),
            _ if is_one_of("false, falsy") => subject.negated(),
            _ if is_one_of("null, nil, none, undefined, if error") => with("==", &Term::null()),
            _ if is_one_of("defined, exist, exists, error, present, anything") => {
                with("!=", &Term::null())
            }
            _ if is_one_of("empty") => {
                Term::operator("==", vec![length(), Term::leaf(Kind::Number, "0")])
            }
            _ if is_one_of("zero") => with("==", &Term::leaf(Kind::Number, "0")),
            _ if is_one_of("positive") => with(">", &Term::leaf(Kind::Number, "0")),
            _ if is_one_of("called, called once, awaited, awaited once") && rest.is_empty() => {
                with("!=", &Term::name("uncalled"))
            }
            _ if self.word.contains("called") || self.word.contains("awaited") => {
                with("==", &Term::list(rest.to_vec()))
            }
            _ if self.word.contains("snapshot") => {
                with("==", rest.last().unwrap_or(&Term::name("SNAPSHOT")))
            }
            [] => return None,
            [other, more @ ..]
                if is_one_of(
                    "almost equal, almost equals, close, in delta, in epsilon, approximately, approx eq",
                ) =>
            {
                let places = |places: f64| {
                    Term::leaf(Kind::Number, &(0.5 * 10f64.powf(-places)).to_string())
                };
                let is_places = |given: &Term| {
                    given.number().is_some_and(|n| n.fract() == 0.0) && among(&self.word, "close")
                        || self.word.starts_with("almost")
                };
                let margin = match more.first() {
                    Some(named) if named.kind() == Kind::Pair => match named.kids() {
                        [key, value] if key.text() == "places" => {
                            value.number().map_or_else(Term::null, places)
                        }
                        kids => kids.last().cloned().unwrap_or_else(Term::null),
                    },
                    Some(given) if is_places(given) => {
                        given.number().map_or_else(Term::null, places)
                    }
                    Some(given) => given.arguments().first().unwrap_or(given).clone(),
                    None => places(if self.word == "close" { 2.0 } else { 7.0 }),
                };
                Term::operator("near", vec![subject.clone(), other.clone(), margin])
            }
            [other, ..]
                if is_one_of(
                    ", eq, eql, same, same as, equal, equals, array equals, iterable equals, list equal, dict equal, \
                tuple equal, set equal, sequence equal, multi line equal, equal error, jsoneq",
                ) =>
            {
                with("==", other)
            }
            [other, ..] if is_one_of("len, length, length of, size") => {
                Term::operator("==", vec![length(), other.clone()])
            }
            [other, ..] if is_one_of("greater, above, gt") => with(">", other),
            [other, ..] if is_one_of("greater equal, greater or equal, least, at least, gte") => {
                with(">=", other)
            }
            [other, ..] if is_one_of("less, below, lt") => with("<", other),
            [other, ..] if is_one_of("less equal, less or equal, most, at most, lte") => {
                with("<=", other)
            }
            [other, ..] if is_one_of("in, one of") => with("in", other),
            [other, ..] if is_one_of("matches") && other.kind() != Kind::Text => {
                with("matches", other)
            }
            [other, ..] if is_one_of("instance, instance of, instanceof, type, type of") => {
                let is_class_first =
                    subject.kind() == Kind::Name && subject.text().starts_with(char::is_uppercase);
                if is_class_first {
                    Term::operator("instanceof", vec![other.clone(), subject.clone()])
                } else {
                    with("instanceof", other)
                }
            }
            [other, ..]
                if is_one_of(
                    "contain, contains, contains string, contain equal, include, includes, match, matches, regex, regexp, \
                match object, like, subset, starts, ends, error contains, item, elements match, count equal, property",
                ) =>
            {
                if subject.is_data() && !other.is_data() && subject.kind() != Kind::List {
                    with("in", other)
                } else {
                    with("contains", other)
                }
            }
            _ => return None,
        };
        Some(if self.is_negated { predicate.negated() } else { predicate })
    }
}

/// The function may come before the error, or after it and followed by its own arguments.
fn raising(first: &Term, rest: &[Term]) -> Term {
    if first.kind() != Kind::Function
        && let Some(at) = rest.iter().position(|part| part.kind() == Kind::Function)
    {
        let how: Vec<_> = std::iter::once(first).chain(&rest[..at]).cloned().collect();
        return raises(&rest[at], &how);
    }
    let is_class = first.kind() != Kind::Call && first.last_name().starts_with(char::is_uppercase);
    match rest {
        [_, ..] if is_class => {
            raises(&Term::new(Kind::Call, "", rest.to_vec()), std::slice::from_ref(first))
        }
        _ => raises(first, rest),
    }
}

/// Library calls that are comparisons or lengths in another spelling.
pub(super) fn plain_form(call: &Term) -> Option<Term> {
    let (name, given) = (call.last_name(), call.arguments());
    let receiver = call.receiver();
    let is_library = receiver.is_none_or(|receiver| {
        among(receiver.last_name(), "strings bytes reflect slices maps cmp Objects Arrays errors")
    });
    let operands: Vec<_> =
        receiver.filter(|_| !is_library).into_iter().chain(given).cloned().collect();
    let (zero, null) = (Term::leaf(Kind::Number, "0"), Term::null());
    Some(match (name, &operands[..]) {
        ("len" | "length" | "size", [_]) => Term::operator("length", operands),
        ("isEmpty" | "is_empty", [_]) => {
            Term::operator("==", vec![Term::operator("length", operands), zero])
        }
        ("equals" | "Equal" | "DeepEqual" | "Is", [_, _])
            if name == "equals" || is_library && receiver.is_some() =>
        {
            Term::operator("==", operands)
        }
        (
            "contains" | "Contains" | "includes" | "startswith" | "endswith" | "startsWith"
            | "endsWith" | "starts_with" | "ends_with" | "HasPrefix" | "HasSuffix",
            [_, _],
        ) if is_library || name != "Contains" => Term::operator("contains", operands),
        ("isinstance", [_, _]) => Term::operator("instanceof", operands),
        ("is_some", [value]) => Term::operator("!=", vec![value.clone(), null]),
        ("is_none", [value]) => Term::operator("==", vec![value.clone(), null]),
        ("to_string" | "to_owned" | "into" | "to_vec" | "from", [.., value]) if value.is_data() => {
            value.clone()
        }
        ("iter" | "into_iter" | "copied" | "cloned" | "stream" | "as_str", [value]) => {
            value.clone()
        }
        ("of" | "asList" | "arguments", _)
            if receiver.is_none_or(|class| {
                among(class.last_name(), "List Stream Set Arrays Arguments")
            }) =>
        {
            Term::list(given.to_vec())
        }
        _ => return None,
    })
}
