//! Assertions that are a chain: `expect(a).not.toBe(b)`, `assertThat(a).hasSize(b)`, `a.should.equal(b)`.

use super::matcher::Matcher;
use super::{raises, unknown};
use crate::model::Term;
use crate::model::term::Link;
use crate::syntax::Kind;
use crate::words::among;

/// Links that only describe the assertion.
const LABELS: &str = "as describedAs withFailMessage";

pub(super) fn predicate(call: &Term, links: &[Link<'_>]) -> Option<Term> {
    let root = links.first()?.name;
    if root == "verify" && links.len() > 1 {
        return Some(verification(links).unwrap_or_else(|| unknown(call.clone())));
    }
    let has_matcher = links.iter().any(|link| link.name == "to");
    let opens = |link: &Link<'_>| match link.arguments {
        Some(_) if among(root, "expect Expect chai") => among(link.name, "expect Expect soft"),
        Some(_) if link.name == "expect" => has_matcher,
        Some(_) => link.name.starts_with("assertThat") || link.name == "assert_that",
        None => link.name == "should",
    };
    let at = links.iter().position(opens)?;
    let (opener, matchers) = (&links[at], &links[at + 1..]);
    let given = opener.arguments.unwrap_or(opener.term.kids());
    let is_raising = opener.name.contains("Thrown")
        || opener.name.contains("Exception")
        || matchers.iter().any(|link| link.name == "rejects");
    Some(match given {
        _ if is_raising => raising(given, matchers),
        [.., subject, matcher] if matchers.is_empty() && opener.name.starts_with("assert") => {
            hamcrest(subject, matcher)
        }
        [subject, ..] => chain(subject, matchers),
        [] => Term::boolean(true),
    })
}

fn chain(subject: &Term, links: &[Link<'_>]) -> Term {
    let (mut parts, mut is_negated) = (Vec::new(), false);
    for (index, link) in links.iter().enumerate() {
        let matcher = Matcher::named(link.name);
        let is_last = index + 1 == links.len();
        let given = match link.arguments {
            _ if among(link.name, LABELS) => continue,
            Some(given) => given,
            // chai has matchers that are not called, but one of jest's then checks nothing.
            None if is_last && !link.name.starts_with("to") => &[],
            None => {
                is_negated ^= matcher.is_negated;
                continue;
            }
        };
        let as_call =
            || Term::call(Term::name(link.name), [subject].into_iter().chain(given).cloned());
        let part = matcher.apply(subject, given).unwrap_or_else(|| match given {
            // Given no value, a matcher can only name some property, as `toBeNaN` does.
            [] => Term::new(Kind::Member, link.name, vec![subject.clone()]),
            _ => unknown(as_call()),
        });
        parts.push(if is_negated { part.negated() } else { part });
    }
    Term::operator("and", parts)
}

/// The function may be given to any link, and all other arguments describe the error.
fn raising(given: &[Term], links: &[Link<'_>]) -> Term {
    let later = links.iter().flat_map(|link| link.arguments.unwrap_or_default());
    let mut all: Vec<_> = given.iter().chain(later).cloned().collect();
    if all.is_empty() {
        return Term::boolean(true);
    }
    let subject = all.remove(all.iter().position(|it| it.kind() == Kind::Function).unwrap_or(0));
    raises(&subject, &all)
}

/// `assertThat(subject, is(not(x)))`
fn hamcrest(subject: &Term, matcher: &Term) -> Term {
    let is_bare_call = |term: &Term| term.kind() == Kind::Call && term.receiver().is_none();
    match (matcher.last_name(), matcher.arguments()) {
        ("is", [inner]) if is_bare_call(inner) => hamcrest(subject, inner),
        ("not", [inner]) if is_bare_call(inner) => hamcrest(subject, inner).negated(),
        (name, given) => {
            let known =
                Matcher::named(name).apply(subject, given).filter(|_| matcher.kind() == Kind::Call);
            known.unwrap_or_else(|| Term::binary("==", subject, matcher))
        }
    }
}

/// Mockito's `verify(mock, times(2)).method(x)` says how often `method` was called, and with what.
fn verification(links: &[Link<'_>]) -> Option<Term> {
    let [verify, method] = links else { return None };
    let (mock, mode) = verify.arguments?.split_first()?;
    let target = Term::new(Kind::Member, method.name, vec![mock.clone()]);
    let stated = mode.first().and_then(|mode| mode.arguments().first()).cloned();
    let (symbol, count) = match mode.first().map_or("times", Term::last_name) {
        "times" => ("==", stated),
        "never" => ("==", Some(Term::from(0.0))),
        "atLeast" | "atLeastOnce" => (">=", stated),
        "atMost" | "atMostOnce" => ("<=", stated),
        _ => return None,
    };
    let calls = Term::operator("calls", vec![target.clone()]);
    let how_often = Term::binary(symbol, &calls, &count.unwrap_or(Term::from(1.0)));
    let with_what = Term::binary("==", &target, &Term::list(method.arguments?.to_vec()));
    Some(Term::operator("and", vec![how_often, with_what]))
}
