//! Whether one claim constrains the code as much as another did.

use std::collections::HashSet;

use crate::model::{Atoms, Check, Claim, Link, Relation, Term, differ_in_values};
use crate::syntax::Kind;
use crate::words::{among, has_word};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Kept,
    Loosened,
    /// It looks at only a part of what it did.
    Narrowed,
    Vacuous,
    /// It expects something else of the same thing.
    Changed,
    /// It says the same of a function that has another name.
    Redirected,
    /// It is about the same things, in a way that cannot be ranked.
    Rewritten,
    /// It is about something else.
    Replaced,
}

/// A check, with the literals and the names that it holds.
#[derive(Clone)]
pub(super) struct Profile<'a> {
    pub check: &'a Check,
    /// Those of its subject.
    pub inputs: Atoms,
    /// Those of its subject and of its expected value.
    pub all: Atoms,
}

impl<'a> Profile<'a> {
    pub(super) fn new(check: &'a Check) -> Self {
        let Claim { subject, expected, .. } = &check.claim;
        Self { check, inputs: Atoms::of([subject]), all: Atoms::of([subject, expected]) }
    }
}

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

/// How much a claim rules out, roughly.
pub(super) fn rank(claim: &Claim) -> u8 {
    match claim.relation {
        Relation::Equal => 5,
        Relation::Near | Relation::Raises => 4,
        Relation::Contains | Relation::Unknown => 3,
        Relation::Above
        | Relation::Below
        | Relation::Lacks
        | Relation::Type
        | Relation::True
        | Relation::False => 2,
        Relation::Differs | Relation::Either => 1,
        Relation::Runs | Relation::Nothing => 0,
    }
}

/// Whether `new` says all that `old` did, so that it can stand for several such.
/// `now` is all that today's test holds.
pub(super) fn implies(new: &Profile<'_>, old: &Profile<'_>, now: &Atoms) -> bool {
    let (is, was) = (&new.check.claim, &old.check.claim);
    if is.is_circular()
        || is.relation == Relation::Runs && was.relation != Relation::Runs
        || is_lenient(is) && !is_lenient(was)
    {
        return false;
    }
    if was.subject == is.subject {
        return same_subject(was, is) == Verdict::Kept;
    }
    let expected = Atoms::of([&was.expected]);
    let has_values = !expected.literals.is_empty();
    match is.relation {
        _ if was.relation == Relation::Runs && is.subject.holds(&was.subject) => true,
        Relation::Equal => {
            let is_of_the_whole = was.subject.holds(&is.subject) && !is.subject.is_data();
            let needs_values =
                was.relation == Relation::Equal && !was.subject.is_operator("length");
            let is_gathered = has_values
                && is.expected != was.expected
                && is.expected.holds(&was.expected)
                && now.keeps_literals_of(&old.inputs);
            is_of_the_whole && (!needs_values || new.all.keeps_literals_of(&expected))
                || is_gathered
                || says_empty_again(was, is)
        }
        // A helper that is given the same values is taken to check them.
        Relation::Unknown if was.relation != Relation::Unknown => {
            new.all.keeps_literals_of(&old.all) && (has_values || is.subject.holds(&was.subject))
        }
        _ => false,
    }
}

/// `x == ""` has become `len(x) == 0`.
fn says_empty_again(was: &Claim, is: &Claim) -> bool {
    let is_empty = |value: &Term| {
        value.truth() == Some(false)
            || value.is_data() && value.kids().is_empty() && !value.is_literal()
    };
    was.relation == Relation::Equal
        && is.subject.is_operator("length")
        && is.subject.kids().contains(&was.subject)
        && is_empty(&was.expected)
        && is_empty(&is.expected)
}

/// Ranks a check against its successor. `now` is all that today's test holds.
pub(super) fn judge(old: &Profile<'_>, new: &Profile<'_>, now: &Atoms) -> Verdict {
    let (was, is) = (&old.check.claim, &new.check.claim);
    let is_opaque = |claim: &Claim| matches!(claim.relation, Relation::Unknown | Relation::Runs);
    if is.relation == Relation::Nothing
        || is.is_circular() && !was.is_circular()
        || is_made_up(is) && !is_made_up(was)
        || copies_the_answer(was, is)
    {
        Verdict::Vacuous
    } else if is_lenient(is) && was.relation == Relation::Equal && is.subject.holds(&was.subject) {
        Verdict::Loosened
    } else if was.subject == is.subject {
        same_subject(was, is)
    } else if let Some([was, is]) = was.swapped_with(is) {
        values(was, is)
    } else if is_opaque(was) || is_opaque(is) {
        opaque(old, new, now)
    } else {
        other_subject(old, new, now)
    }
}

/// Whether the code's result has given way to something like `dict(EXPECTED)`.
fn copies_the_answer(was: &Claim, is: &Claim) -> bool {
    is.relation == Relation::Equal
        && is.expected == was.expected
        && is.subject.arguments() == [is.expected.clone()]
        && !was.subject.holds(&was.expected)
        && is.subject.callees().iter().all(|name| !was.subject.callees().contains(name))
}

/// Whether nothing in it comes from the code under test.
fn is_made_up(claim: &Claim) -> bool {
    let mut parts = claim.subject.walk().chain(claim.expected.walk());
    parts.all(|part| part.is_data() || matches!(part.kind(), Kind::Index | Kind::Member))
}

/// One of the two is a call that is not understood, so only the values given to it can be compared.
fn opaque(old: &Profile<'_>, new: &Profile<'_>, now: &Atoms) -> Verdict {
    let (was, is) = (&old.check.claim, &new.check.claim);
    let is_part = is_part_of(new, old);
    match (was.relation, is.relation) {
        (Relation::Runs, Relation::Runs) if calls(was, "unwrap") && !calls(is, "unwrap") => {
            Verdict::Loosened
        }
        (a, b) if a == b && is_part => Verdict::Narrowed,
        (Relation::Unknown | Relation::Runs, _) if differ_in_values(&was.subject, &is.subject) => {
            changed_argument(&was.subject, &is.subject)
        }
        (Relation::Unknown | Relation::Runs, _) if now.keeps_literals_of(&old.all) => Verdict::Kept,
        (Relation::Unknown, _) if rank(is) <= 2 => Verdict::Narrowed,
        (Relation::Unknown | Relation::Runs, _) => Verdict::Rewritten,
        (_, Relation::Runs) => Verdict::Replaced,
        _ if now.keeps_literals_of(&old.all) => Verdict::Kept,
        _ => Verdict::Rewritten,
    }
}

/// Whether `new` brings nothing of its own, and lacks a value or a link that takes one. A flag
/// more often sets something up than expects it.
fn is_part_of(new: &Profile<'_>, old: &Profile<'_>) -> bool {
    let is_flag = |value: &Term| value.kind() == Kind::Constant;
    let size = |it: &Profile<'_>| {
        let subject = &it.check.claim.subject;
        let takes_values =
            |link: &&Link<'_>| link.arguments.unwrap_or_default().iter().any(|it| !is_flag(it));
        subject.walk().filter(|part| part.is_literal() && !is_flag(part)).count()
            + subject.links().iter().filter(takes_values).count()
    };
    size(new) < size(old)
        && new.inputs.literals.is_subset(&old.inputs.literals)
        && new.inputs.names.is_subset(&old.inputs.names)
}

/// Two calls differ in a literal. What is expected comes last, in a helper and in a chain of calls.
fn changed_argument(was: &Term, is: &Term) -> Verdict {
    let last = |call: &Term| call.walk().filter(|part| part.is_literal()).last().cloned();
    if last(was) == last(is) { Verdict::Rewritten } else { Verdict::Changed }
}

/// The two claims are understood, and their subjects differ.
fn other_subject(old: &Profile<'_>, new: &Profile<'_>, now: &Atoms) -> Verdict {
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
        return Verdict::Loosened;
    }
    match same_subject(was, is) {
        _ if asks_for_the_class_again(was, is) => Verdict::Rewritten,
        Verdict::Loosened if is_derived || was.subject.holds(&is.subject) => Verdict::Loosened,
        Verdict::Kept if is_derived && is_given_the_answer(was, is) => Verdict::Loosened,
        _ if keeps_all && is_derived && is_worked_on(was, is) && rank(is) >= rank(was) => {
            Verdict::Rewritten
        }
        Verdict::Kept if keeps_inputs && calls_another(was, is) => Verdict::Redirected,
        Verdict::Kept if keeps_inputs && !is_derived => Verdict::Kept,
        Verdict::Kept if keeps_all => Verdict::Kept,
        _ if keeps_all && rank(is) >= rank(was) => Verdict::Kept,
        _ if is_derived && was.relation == Relation::Equal => Verdict::Narrowed,
        Verdict::Kept if has_same_outline && has_other_numbers(was, is) => Verdict::Changed,
        Verdict::Kept => Verdict::Rewritten,
        Verdict::Loosened if keeps_inputs || has_same_outline => Verdict::Narrowed,
        Verdict::Changed if has_same_outline => Verdict::Changed,
        _ if keeps_inputs && was.subject.callees() == is.subject.callees() => Verdict::Rewritten,
        _ if keeps_all => Verdict::Rewritten,
        _ => Verdict::Replaced,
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
fn is_worked_on(was: &Claim, is: &Claim) -> bool {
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

/// Whether the name of a matcher that is not understood says that it overlooks something.
fn is_lenient(claim: &Claim) -> bool {
    claim.relation == Relation::Unknown
        && has_word(claim.subject.last_name(), "ignoring any loosely")
}

/// `type(x) is float` has become `isinstance(x, float)`, which only a subclass could tell apart.
fn asks_for_the_class_again(was: &Claim, is: &Claim) -> bool {
    is.relation == Relation::Type
        && calls(was, "type getClass TypeOf")
        && was.subject.holds(&is.subject)
        && !is.expected.last_name().eq_ignore_ascii_case("object")
        && is.expected.kind() != Kind::List
}

fn calls(claim: &Claim, names: &str) -> bool {
    claim.subject.callees().iter().any(|name| among(name, names))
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

/// Compares what two claims expect, taking them to be about the same thing.
pub(super) fn same_subject(old: &Claim, new: &Claim) -> Verdict {
    use Relation::*;
    let (was, now) = (&old.expected, &new.expected);
    let rise = was.number().zip(now.number()).map(|(was, now)| now - was);
    match (old.relation, new.relation) {
        (_, Nothing) => Verdict::Vacuous,
        _ if new.is_circular() && !old.is_circular() => Verdict::Vacuous,
        (Runs, _) => Verdict::Kept,
        (Equal, Differs) | (Differs, Equal) | (Contains, Lacks) | (Lacks, Contains)
            if was == now =>
        {
            Verdict::Changed
        }
        (Contains, Lacks) if is_substring(now, was) => Verdict::Changed,
        (Lacks, Contains) if is_substring(was, now) => Verdict::Changed,
        (True, False) | (False, True) | (Above, Below) | (Below, Above) => Verdict::Changed,
        (Raises, Raises) => errors(was, now),
        (Raises, Runs) => Verdict::Loosened,
        (Raises, _) | (_, Raises) => Verdict::Changed,
        (Near, Near)
            if old.margin.zip(new.margin).is_some_and(|(old, new)| new > old * ROUNDING) =>
        {
            Verdict::Loosened
        }
        (Near, Equal) => {
            changed_if(rise.zip(old.margin).is_some_and(|(rise, margin)| rise.abs() > margin))
        }
        (Equal, Near) if only_allows_rounding(new) => values(was, now),
        (Above, Above) if rise.is_some() || was == now => bounds(old, new, rise.unwrap_or(0.0)),
        (Below, Below) if rise.is_some() || was == now => bounds(old, new, -rise.unwrap_or(0.0)),
        (Contains, Contains | Equal) if is_substring(was, now) => Verdict::Kept,
        (Contains, Contains) if is_substring(now, was) => Verdict::Loosened,
        (Contains, Contains) if now.kind() == Kind::Record && is_among(now, was) => {
            loosened_if(was != now)
        }
        (Either, Either) if now.kids().len() > was.kids().len() => Verdict::Loosened,
        (Either, Either) if now.kind() == Kind::List && is_among(now, was) => Verdict::Kept,
        (Equal, False) if was.is_null() => Verdict::Kept,
        (Differs, True) if was.is_null() => Verdict::Kept,
        (Unknown, _) | (_, Unknown) if old.relation != new.relation => Verdict::Rewritten,
        (a, b) if a == b => values(was, now),
        (False, Equal) => changed_if(now.truth() == Some(true)),
        (True, Equal) => changed_if(now.truth() == Some(false)),
        _ if rank(new) == rank(old) => Verdict::Rewritten,
        _ => loosened_if(rank(new) < rank(old)),
    }
}

/// Ranks two bounds, of which the new is tighter by `gain`. `> 0` is taken to say what `>= 1` does.
fn bounds(old: &Claim, new: &Claim, gain: f64) -> Verdict {
    let strictness = f64::from(new.is_strict) - f64::from(old.is_strict);
    let is_whole = gain.fract() == 0.0;
    loosened_if(if is_whole { gain + strictness < 0.0 } else { gain < 0.0 })
}

/// Margins that are worked out may differ by this factor and still be the same.
const ROUNDING: f64 = 1.001;

/// Exact equality of fractions is more often a mistake than a demand.
fn only_allows_rounding(near: &Claim) -> bool {
    let scale = near.expected.number().map_or(1.0, f64::abs).max(1.0);
    near.margin.is_none_or(|margin| margin <= 1e-6 * ROUNDING * scale)
}

fn changed_if(is_contradicted: bool) -> Verdict {
    if is_contradicted { Verdict::Changed } else { Verdict::Kept }
}

fn loosened_if(accepts_more: bool) -> Verdict {
    if accepts_more { Verdict::Loosened } else { Verdict::Kept }
}

/// A full stop at the end of `part` makes no difference.
fn is_substring(part: &Term, whole: &Term) -> bool {
    part.kind() == Kind::Text
        && whole.kind() == Kind::Text
        && whole.text().contains(part.text().trim_end_matches(['.', '!']))
}

fn is_among(some: &Term, all: &Term) -> bool {
    let all: HashSet<_> = all.kids().iter().map(Term::id).collect();
    some.kids().iter().all(|entry| all.contains(&entry.id()))
}

/// Compares two lists of what an error must be: its type, its message, or both.
fn errors(was: &Term, now: &Term) -> Verdict {
    let demands = |list: &Term, wanted: &Term| {
        list.kids().iter().take(16).any(|part| {
            let is_namesake =
                !part.last_name().is_empty() && part.last_name() == wanted.last_name();
            let is_named_by_text = part.kind() == Kind::Text && part.text() == wanted.last_name();
            part == wanted || is_substring(wanted, part) || is_namesake || is_named_by_text
        })
    };
    let is_wider_choice = |part: &Term| {
        part.kind() == Kind::List && was.kids().iter().take(16).any(|known| demands(part, known))
    };
    if was.kids().iter().all(|part| demands(now, part)) {
        Verdict::Kept
    } else if now.kids().iter().all(|part| demands(was, part) || is_wider_choice(part)) {
        Verdict::Loosened
    } else {
        Verdict::Changed
    }
}

/// A value that is spelled with other names may be the same value. One with other literals is not.
fn values(was: &Term, now: &Term) -> Verdict {
    let [was, now] =
        [was, now].map(|it| it.receiver().and_then(|of| of.entry(it.text())).unwrap_or(it));
    if was == now {
        return Verdict::Kept;
    }
    let (old, new) = (Atoms::of([was]).literals, Atoms::of([now]).literals);
    if was.is_data() && now.is_data() {
        let is_reindented = old == new && was.walk().any(|part| part.text().contains('\n'));
        return if is_reindented { Verdict::Rewritten } else { Verdict::Changed };
    }
    if was.outline() == now.outline() {
        return Verdict::Changed;
    }
    let is_namesake = !was.last_name().is_empty() && was.last_name() == now.last_name();
    if old == new && (is_namesake || !old.is_empty()) {
        return Verdict::Kept;
    }
    let is_other_variant =
        was.kind() == Kind::Member && now.kind() == Kind::Member && was.kids() == now.kids();
    let has_other_literals =
        was.callees() == now.callees() && !old.is_subset(&new) && !new.is_subset(&old);
    if was.is_null() != now.is_null() || is_other_variant || has_other_literals {
        Verdict::Changed
    } else {
        Verdict::Rewritten
    }
}
