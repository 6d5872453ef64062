//! Ranks two claims that are understood, and whose subjects differ.

use super::{CheckInfo, Strength, calls, rank, same_subject};
use crate::model::{Atoms, Claim, Relation, Term, differ_in_values};
use crate::syntax::Kind;
use crate::words::among;

/// Functions that throw away part of a value.
const LOSSY: &str = "length type typeof bool Boolean round Round floor Floor int abs Abs sorted set Set keys lower \
    upper casefold toLowerCase toUpperCase ToLower to_lowercase toFixed is_ok is_err isArray getClass";

/// Functions that hand a value on as it is.
const FETCHING: &str = "run run_until_complete block_on unwrap expect get join result list tuple collect \
    clone as_ref as_deref as_slice to_vec to_string to_owned toString String";
const MAX_WRAPPERS: usize = 32;

/// Functions that can answer with one of their arguments.
const FALLBACKS: &str = "max min Max Min clamp get getattr getOrDefault orElse unwrap_or";
const EVERY: &str = "all every allMatch";
const SOME: &str = "any some anyMatch";

/// `now` is all that the current test holds.
pub(super) fn other_subject(old: &CheckInfo<'_>, new: &CheckInfo<'_>, now: &Atoms) -> Strength {
    let (was, is) = (&old.check.claim, &new.check.claim);
    let keeps =
        |atoms| now.keeps_literals_of(atoms) && !differ_in_values(&was.subject, &is.subject);
    let (keeps_inputs, keeps_all) = (keeps(&old.inputs), keeps(&old.all));
    let is_derived = is.subject.holds(&was.subject);
    let has_same_outline = was.subject.outline() == is.subject.outline();
    if is_derived && drops_detail(was, is)
        || falls_back(is) && !falls_back(was)
        || calls(was, EVERY) && calls(is, SOME) && !calls(is, EVERY)
        || is.relation == Relation::Either && was.relation != Relation::Either
    {
        return Strength::Loosened;
    }
    match same_subject(was, is) {
        _ if asks_for_the_class_again(was, is) => Strength::Rewritten,
        Strength::Loosened if is_derived || was.subject.holds(&is.subject) => Strength::Loosened,
        Strength::Kept if is_derived && is_given_the_answer(was, is) => Strength::Loosened,
        _ if keeps_all && is_derived && is_transformed(was, is) && rank(is) >= rank(was) => {
            Strength::Rewritten
        }
        Strength::Kept if keeps_inputs && calls_another(was, is) => Strength::Redirected,
        Strength::Kept if keeps_inputs && !is_derived => Strength::Kept,
        Strength::Kept if keeps_all => Strength::Kept,
        _ if keeps_all && rank(is) >= rank(was) => Strength::Kept,
        _ if is_derived && was.relation == Relation::Equal => Strength::Narrowed,
        Strength::Kept if has_same_outline && has_other_numbers(was, is) => Strength::Changed,
        Strength::Kept => Strength::Rewritten,
        Strength::Loosened if keeps_inputs || has_same_outline => Strength::Narrowed,
        Strength::Changed if has_same_outline => Strength::Changed,
        _ if keeps_inputs && was.subject.callees() == is.subject.callees() => Strength::Rewritten,
        _ if keeps_all => Strength::Rewritten,
        _ => Strength::Replaced,
    }
}

/// What `is` has put around the subject of `was`.
fn wrappers<'c>(was: &'c Claim, is: &'c Claim) -> impl Iterator<Item = &'c Term> {
    is.subject.walk().filter(|part| !was.subject.holds(part)).take(MAX_WRAPPERS)
}

/// Whether a part of what is expected is now written into the subject, as in `{...got, size: 2}`.
fn is_given_the_answer(was: &Claim, is: &Claim) -> bool {
    wrappers(was, is).any(|part| part.kind() == Kind::Pair && is.expected.holds(part))
}

/// Whether the old subject now goes through a function that does more than fetch its value.
fn is_transformed(was: &Claim, is: &Claim) -> bool {
    wrappers(was, is).any(|part| {
        part.is_operator("length")
            || part.kind() == Kind::Call && !among(part.last_name(), FETCHING)
    })
}

/// Whether the same arguments now go to a function of another name.
fn calls_another(was: &Claim, is: &Claim) -> bool {
    let (called, called_now) = (was.subject.callees(), is.subject.callees());
    was.subject.walk().count() == is.subject.walk().count()
        && was.subject.links().len() == is.subject.links().len()
        && called.iter().any(|name| !called_now.contains(name))
}

/// `type(x) is float` has become `isinstance(x, float)`, which only a subclass could tell apart.
fn asks_for_the_class_again(was: &Claim, is: &Claim) -> bool {
    is.relation == Relation::Type
        && calls(was, "type getClass TypeOf")
        && was.subject.holds(&is.subject)
        && !is.expected.last_name().eq_ignore_ascii_case("object")
        && is.expected.kind() != Kind::List
}

/// Whether the subject can come out as the expected value without the code's help.
fn falls_back(Claim { subject, expected, .. }: &Claim) -> bool {
    let has_a_choice = |part: &&Term| match part.kind() {
        Kind::If => true,
        Kind::Operator => among(part.text(), "or ??"),
        _ => among(part.last_name(), FALLBACKS),
    };
    !expected.is_null()
        && !subject.is_data()
        && subject.walk().take(8).filter(has_a_choice).any(|part| part.kids().contains(expected))
}

/// Whether a function is given other numbers, and nothing else differs. Strings are often respelled.
fn has_other_numbers(was: &Claim, is: &Claim) -> bool {
    let mut parts = was.subject.walk().zip(is.subject.walk());
    was.subject.arguments().iter().all(Term::is_literal)
        && was.subject.arguments().len() == is.subject.arguments().len()
        && was.subject.arguments() != is.subject.arguments()
        && parts.all(|(was, is)| was.kind() != Kind::Text || was == is)
}

/// Whether the old subject is now passed through something like `len` or `sorted`.
fn drops_detail(was: &Claim, is: &Claim) -> bool {
    let is_lossy = |part: &Term| {
        among(part.last_name(), LOSSY) || part.kind() == Kind::Operator && among(part.text(), LOSSY)
    };
    let mut wrappers = is.subject.walk().take_while(|part| **part != was.subject);
    rank(was) >= 3 && !was.subject.is_operator("length") && wrappers.any(is_lossy)
}
