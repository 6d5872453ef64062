//! Assertions that are one call: `assertEqual(a, b)`, `assert.Equal(t, a, b)`, `t.is(a, b)`.

use super::matcher::Matcher;
use super::{HANDLE, is_checker, unknown};
use crate::model::Term;
use crate::model::term::Link;
use crate::syntax::Kind;
use crate::words::among;

/// Objects whose methods all assert.
const LIBRARIES: &str = "assert require Require Assert Assertions";
/// Objects that may have other methods too: what a runner passes to a test, and a testify suite.
const HANDLES: &str = "t st check is";
const SUITES: &str = "s suite";
/// These assert their first argument.
const BARE: &str = "assert assert_ debug_assert prop_assert Assert strict";

pub(super) fn predicate(call: &Term, links: &[Link<'_>]) -> Option<Term> {
    let (Link { name, .. }, owners) = links.split_last().filter(|_| call.kind() == Kind::Call)?;
    let is_owned_by = |list| owners.iter().any(|owner| among(owner.name, list));
    if is_owned_by("console") || among(name, "assertAll New assertions ObjectsAreEqual") {
        return None;
    }
    let is_handle = |argument: &&Term| argument.kind() == Kind::Name && argument.text() == HANDLE;
    let mut given: Vec<_> = call.arguments().iter().filter(|it| !is_handle(it)).cloned().collect();
    let is_named =
        ["assert", "debug_assert", "prop_assert"].iter().any(|start| name.starts_with(start));
    let is_suites =
        owners.len() == 1 && is_owned_by(SUITES) && name.starts_with(char::is_uppercase);
    if !(is_named || is_suites || is_owned_by(LIBRARIES) || is_owned_by(HANDLES)) {
        let passes_handle_on =
            owners.is_empty() && (1..call.arguments().len()).contains(&given.len());
        return (passes_handle_on || is_checker(name)).then(|| unknown(call.clone()));
    }
    let matcher = Matcher::named(name);
    if is_named && starts_with_message(&given, matcher.operands()) {
        given.remove(0);
    }
    if matcher.is_about_calls() {
        given.splice(..0, call.receiver().cloned());
    }
    if matcher.is_raising() && is_owned_by(HANDLES) {
        given.pop_if(|message| message.kind() == Kind::Text);
    }
    let understood = match given.split_first() {
        Some((condition, _)) if among(name, BARE) => Some(condition.clone()),
        Some((subject, rest)) => matcher.apply(subject, rest),
        None => None,
    };
    let surely_asserts = is_named || is_owned_by(LIBRARIES) && !given.is_empty();
    understood.or_else(|| surely_asserts.then(|| unknown(call.clone())))
}

/// JUnit 4 puts its message before the operands, and everyone else after.
fn starts_with_message(given: &[Term], operands: usize) -> bool {
    let is_message = |argument: &Term| {
        argument.kind() == Kind::Text
            || argument.is_operator("+") && argument.walk().any(|part| part.kind() == Kind::Text)
    };
    let could_be_an_operand = |last: &Term| {
        !is_message(last)
            && !last.is_literal()
            && !matches!(last.kind(), Kind::Pair | Kind::Function)
    };
    given.get(operands).is_some_and(could_be_an_operand) && is_message(&given[0])
}
