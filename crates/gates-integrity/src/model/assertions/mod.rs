//! Assertion libraries, reduced to the predicates that they assert.
//!
//! A matcher is known by the words of its name, so `assertNotEqual`, `assert_ne!`, `t.notDeepEqual`
//! and `.not.toBe` need no entry each.

mod direct;
mod fluent;
mod matcher;
mod plain;

pub(crate) use matcher::Strictness;
pub(super) use plain::plain_form;

use super::Term;
use super::term::Link;
use crate::syntax::Kind;
use crate::words::{among, words};

/// The name bound to what a runner passes to a test, such as Go's `*testing.T`.
pub(super) const HANDLE: &str = "t";
/// Errors so general that expecting one says only that something is thrown.
const ANY_ERROR: &str = "Exception BaseException RuntimeException Error Throwable";

/// What the statement `call` asserts, if it is an assertion.
pub(super) fn predicate(call: &Term) -> Option<Term> {
    let links = call.links();
    let understood = fluent::predicate(call, &links).or_else(|| direct::predicate(call, &links));
    understood.or_else(|| links.iter().any(demands).then(|| unknown(call.clone())))
}

/// Whether a link in a chain of calls sets a demand, as `.expect(200)` and `.andExpect(…)` do.
fn demands(link: &Link<'_>) -> bool {
    match (link.name, link.arguments) {
        // Rust's only unwraps a value.
        ("expect", Some([message])) if message.kind() == Kind::Text => false,
        ("then", Some([])) => true,
        (name, given) => given.is_some() && among(name, "expect andExpect andExpectAll should"),
    }
}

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

/// That `subject`, or the last thing that it does if it is a function, throws as `how` says.
pub(super) fn raises(subject: &Term, error_spec: &[Term]) -> Term {
    let subject = match subject.kind() {
        Kind::Function => subject.kids().last().unwrap_or(subject),
        _ => subject,
    };
    let values = |part: &Term| match part.kind() {
        Kind::Record => part.kids().iter().filter_map(|pair| pair.kids().last().cloned()).collect(),
        Kind::Pair => part.kids().last().cloned().into_iter().collect(),
        _ => vec![part.clone()],
    };
    let is_specific = |part: &Term| !part.is_null() && !among(part.last_name(), ANY_ERROR);
    let error_spec = error_spec.iter().flat_map(values).filter(is_specific).collect();
    Term::operator("raises", vec![subject.clone(), Term::list(error_spec)])
}

/// That a call which is not understood passes.
fn unknown(call: Term) -> Term {
    Term::operator("unknown", vec![call])
}
