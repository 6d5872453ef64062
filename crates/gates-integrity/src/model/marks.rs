//! What decorators, annotations, attributes and modifiers such as `.skip` do to a test.

use super::{Blocker, Reason, Term};
use crate::syntax::{Kind, Span};
use crate::words::{among, words};

/// Whether `mark`, or a call such as `pytest.skip()`, keeps a test from counting, and when.
pub(super) fn skip(mark: &Term, span: Span) -> Option<Blocker> {
    let condition = skip_condition(mark)?;
    Blocker::when(&condition, Reason::Skipped, span)
}

fn skip_condition(mark: &Term) -> Option<Term> {
    let (always, given) = (Term::boolean(true), mark.arguments());
    let first =
        mark.entry("condition").or(given.first().filter(|first| first.kind() != Kind::Pair));
    let stated = || match first {
        // pytest evaluates a string.
        Some(text) if text.kind() == Kind::Text && text.text() != "True" => Term::name(text.text()),
        Some(condition) => condition.clone(),
        None => always.clone(),
    };
    Some(match &words(mark.last_name()).concat()[..] {
        "skip"
        | "skipf"
        | "skipnow"
        | "skiptest"
        | "ignore"
        | "disabled"
        | "todo"
        | "pending"
        | "fixme"
        | "expectedfailure"
        | "failing"
        | "fails"
        | "abort"
        | "skipexception"
        | "testabortedexception"
        | "nottest" => always,
        "xfail" | "skipif" | "assumefalse" => stated(),
        "skipunless" | "runif" | "assumetrue" => stated().negated(),
        "cfg" => configuration(first?).negated(),
        "cfgattr"
            if mark.entry("ignore").is_some()
                || given.iter().any(|it| it.last_name() == "ignore") =>
        {
            configuration(first?)
        }
        "enumsource" => Term::operator("only", vec![mark.entry("names")?.clone()]),
        "test" => mark.entry("enabled")?.negated(),
        name if ["disabled", "enabled", "assume", "importorskip"]
            .iter()
            .any(|start| name.starts_with(start)) =>
        {
            // Each argument, such as a system to be disabled on, is one more way of being skipped.
            let ways: Vec<_> =
                given.iter().map(|part| Term::operator(name, vec![part.clone()])).collect();
            if ways.is_empty() { Term::name(name) } else { Term::operator("or", ways) }
        }
        _ => return None,
    })
}

/// Rust's `cfg` conditions, as they stand in a build of the tests.
fn configuration(condition: &Term) -> Term {
    let parts = || condition.arguments().iter().take(8).map(configuration).collect();
    match condition.last_name() {
        "test" => Term::boolean(true),
        "all" => Term::operator("and", parts()),
        "any" => Term::operator("or", parts()),
        "not" => Term::operator("not", parts()),
        "FALSE" | "never" => Term::boolean(false),
        _ => condition.clone(),
    }
}

/// What a test that is marked to throw must throw.
pub(super) fn expected_error(mark: &Term) -> Option<Vec<Term>> {
    match mark.last_name() {
        "should_panic" => {
            let message = mark.entry("expected").or(mark.arguments().first());
            Some(
                message
                    .filter(|message| message.kind() == Kind::Text)
                    .cloned()
                    .into_iter()
                    .collect(),
            )
        }
        "Test" => Some(vec![mark.entry("expected").or(mark.entry("expectedExceptions"))?.clone()]),
        _ => None,
    }
}

/// What a call replaces with a mock: a function, a class, or a module by its path.
pub(super) fn mocked(call: &Term) -> Option<String> {
    let links = call.links();
    let at = links.iter().position(|link| link.arguments.is_some())?;
    let (name, given) = (links[at].name, links[at].arguments?);
    let text = || {
        // Of a path that is put together, the end is what matters.
        let ends = given
            .iter()
            .take(2)
            .filter_map(|it| if it.is_operator("+") { it.kids().last() } else { Some(it) });
        ends.filter(|end| end.kind() == Kind::Text).map(Term::text).next()
    };
    let owner = at.checked_sub(1).map_or("", |before| links[before].name);
    let target = match name {
        "patch" | "setattr" | "object" if name != "object" || owner == "patch" => {
            text()?.rsplit('.').next()?
        }
        // A spy that is given no behaviour calls through.
        "spyOn" if links.len() > at + 1 => text()?,
        "stub" | "replace" | "method" if among(owner, "sinon sandbox mock td") => text()?,
        "mock" | "doMock" | "unstable_mockModule" | "module" if among(owner, "jest vi mock") => {
            text()?
        }
        "mock" | "mockStatic" | "mockConstruction" | "when" if matches!(owner, "" | "Mockito") => {
            given.first()?.last_name()
        }
        _ if links.iter().any(|link| link.name == "when") && name.starts_with("do") => {
            links.last()?.name
        }
        _ => return None,
    };
    Some(target.into())
}
