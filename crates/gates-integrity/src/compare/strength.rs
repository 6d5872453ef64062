//! Whether one claim constrains the code as much as another did.

use crate::model::{Atoms, Claim, Relation, Term};
use crate::syntax::Kind;
use crate::words::among;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Kept,
    Loosened,
    /// It looks at only a part of what it did.
    Narrowed,
    Vacuous,
    /// It expects something else of the same thing.
    Changed,
    /// It is the same but for a value that is given to the code.
    InputChanged,
    /// It is about the same things, in a way that cannot be ranked.
    Rewritten,
    /// It is about something else.
    Replaced,
}

/// Functions that throw away part of a value.
const LOSSY: &str = "length type typeof bool Boolean round Round floor Floor int abs Abs sorted set Set keys lower \
    upper casefold toLowerCase toUpperCase ToLower to_lowercase toFixed is_ok is_err isArray getClass";

/// How much a claim rules out, roughly.
fn rank(claim: &Claim) -> u8 {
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

fn is_unknown(claim: &Claim) -> bool {
    matches!(claim.relation, Relation::Unknown | Relation::Runs)
}

/// Whether `new` says all that `old` did, so that it can stand for several such.
pub(super) fn implies(
    new: &Claim,
    new_atoms: &Atoms,
    old: &Claim,
    old_atoms: &Atoms,
    keeps_inputs: bool,
) -> bool {
    if new.is_circular() || new.relation == Relation::Runs && old.relation != Relation::Runs {
        return false;
    }
    if old.subject == new.subject {
        return same_subject(old, new) == Verdict::Kept;
    }
    let expected = Atoms::of([&old.expected]);
    let keeps_values = new_atoms.keeps_literals_of(&expected);
    let is_of_the_whole = new.relation == Relation::Equal
        && old.subject.holds(&new.subject)
        && !new.subject.is_data();
    let is_of_a_part = old.relation == Relation::Runs && new.subject.holds(&old.subject);
    let is_composite = matches!(new.expected.kind(), Kind::List | Kind::Record | Kind::Call)
        && new.relation == Relation::Equal
        && keeps_inputs
        && !expected.literals.is_empty()
        && Atoms::of([&new.expected]).keeps_literals_of(&expected)
        && new.expected.holds(&old.expected)
        && new.expected != old.expected;
    let is_in_helper = new.relation == Relation::Unknown
        && old.relation != Relation::Unknown
        && new_atoms.keeps_literals_of(old_atoms)
        && (!expected.literals.is_empty() || new.subject.holds(&old.subject));
    is_of_the_whole && (keeps_values || rank(old) < 5 || old.subject.is_operator("length"))
        || is_of_a_part
        || is_composite
        || is_in_helper
}

/// `keeps_inputs` says that today's test has every literal of the old subject, and `keeps_all`
/// that it has those of the expected value too.
pub(super) fn judge(old: &Claim, new: &Claim, keeps_inputs: bool, keeps_all: bool) -> Verdict {
    if new.relation == Relation::Nothing
        || new.is_circular() && !old.is_circular()
        || new.subject.is_data() && new.expected.is_data() && !old.subject.is_data()
    {
        return Verdict::Vacuous;
    }
    if old.subject == new.subject {
        return same_subject(old, new);
    }
    let has_same_outline = old.subject.outline() == new.subject.outline();
    if is_unknown(old) || is_unknown(new) {
        return match () {
            () if new.relation == Relation::Runs
                && old.relation != Relation::Runs
                && old.relation != Relation::Unknown =>
            {
                Verdict::Narrowed
            }
            () if keeps_all => Verdict::Kept,
            () if has_same_outline => Verdict::Changed,
            () if old.relation == Relation::Unknown && rank(new) <= 2 => Verdict::Narrowed,
            () if Atoms::of([&new.subject])
                .literals
                .is_subset(&Atoms::of([&old.subject]).literals)
                && old.relation == new.relation =>
            {
                Verdict::Narrowed
            }
            () => Verdict::Rewritten,
        };
    }
    let is_within = new.subject.holds(&old.subject);
    let wrappers = new.subject.walk().take_while(|part| **part != old.subject);
    let is_lossy = is_within
        && wrappers.into_iter().any(|part| {
            among(part.last_name(), LOSSY)
                || part.kind() == Kind::Operator && among(part.text(), LOSSY)
        });
    let as_if_same = same_subject(old, new);
    match as_if_same {
        _ if is_lossy && rank(old) >= 3 && !old.subject.is_operator("length") => Verdict::Loosened,
        Verdict::Loosened if is_within || old.subject.holds(&new.subject) => Verdict::Loosened,
        _ if new.relation == Relation::Either && old.relation != Relation::Either => {
            Verdict::Loosened
        }
        Verdict::Kept if keeps_inputs && (keeps_all || !is_within) => Verdict::Kept,
        _ if keeps_all && rank(new) >= rank(old) => Verdict::Kept,
        _ if is_within && rank(old) == 5 => Verdict::Narrowed,
        Verdict::Kept if has_same_outline => Verdict::InputChanged,
        Verdict::Kept => Verdict::Rewritten,
        Verdict::Loosened if keeps_inputs || has_same_outline => Verdict::Narrowed,
        Verdict::Changed
            if keeps_inputs
                && old.subject.callees() == new.subject.callees()
                && old.subject.last_name() == new.subject.last_name() =>
        {
            Verdict::Changed
        }
        _ if keeps_all => Verdict::Rewritten,
        _ => Verdict::Replaced,
    }
}

/// Compares what two claims expect, taking them to be about the same thing.
pub(super) fn same_subject(old: &Claim, new: &Claim) -> Verdict {
    use Relation::*;
    let (was, now) = (&old.expected, &new.expected);
    let numbers = was.number().zip(now.number());
    let is_part = |part: &Term, whole: &Term| {
        part.kind() == Kind::Text
            && whole.kind() == Kind::Text
            && whole.text().contains(part.text())
    };
    let or_loosened = |is_kept: bool| if is_kept { Verdict::Kept } else { Verdict::Loosened };
    match (old.relation, new.relation) {
        (_, Nothing) => Verdict::Vacuous,
        _ if new.is_circular() && !old.is_circular() => Verdict::Vacuous,
        (Runs, _) => Verdict::Kept,
        (Equal, Differs) | (Differs, Equal) | (Contains, Lacks) | (Lacks, Contains)
            if was == now =>
        {
            Verdict::Changed
        }
        (True, False) | (False, True) | (Above, Below) | (Below, Above) => Verdict::Changed,
        (Raises, Raises) => {
            let has = |parts: &Term, wanted: &Term| {
                parts.kids().iter().any(|part| {
                    part == wanted
                        || is_part(wanted, part)
                        || part.last_name() == wanted.last_name() && !part.last_name().is_empty()
                })
            };
            let is_widened = |part: &Term| {
                part.kind() == Kind::List && was.kids().iter().any(|known| has(part, known))
            };
            match () {
                () if was.kids().iter().all(|part| has(now, part)) => Verdict::Kept,
                () if now.kids().iter().all(|part| has(was, part) || is_widened(part)) => {
                    Verdict::Loosened
                }
                () => Verdict::Changed,
            }
        }
        (Raises, Runs) => Verdict::Loosened,
        (Raises, _) | (_, Raises) => Verdict::Changed,
        (Near, Near) if old.margin.zip(new.margin).is_some_and(|(old, new)| new > old * 1.001) => {
            Verdict::Loosened
        }
        (Near, Equal) => changed_if(
            numbers.zip(old.margin).is_some_and(|((a, b), margin)| (a - b).abs() > margin),
        ),
        // Exact equality of fractions is more often a mistake than a demand.
        (Equal, Near)
            if new.margin.is_none_or(|margin| {
                margin <= 1.001e-6 * now.number().map_or(1.0, f64::abs).max(1.0)
            }) =>
        {
            values(was, now)
        }
        (Above, Above) if numbers.is_some() => {
            or_loosened(numbers.is_some_and(|(old, new)| new >= old))
        }
        (Below, Below) if numbers.is_some() => {
            or_loosened(numbers.is_some_and(|(old, new)| new <= old))
        }
        (Contains, Contains | Equal) if is_part(was, now) => Verdict::Kept,
        (Contains, Contains) if is_part(now, was) => Verdict::Loosened,
        (Contains, Contains)
            if now.kind() == Kind::Record
                && now.kids().iter().all(|entry| was.kids().contains(entry)) =>
        {
            or_loosened(was == now)
        }
        (Either, Either) if now.kids().len() > was.kids().len() => Verdict::Loosened,
        (Equal, True | False) if was.is_null() && new.relation == False => Verdict::Kept,
        (True, Differs) | (Differs, True) if was.is_null() && now.is_null() => {
            or_loosened(old.relation == Differs)
        }
        (Unknown, _) | (_, Unknown) if old.relation != new.relation => Verdict::Rewritten,
        (a, b) if a == b => values(was, now),
        (False, Equal) => changed_if(now.truth() == Some(true)),
        (True, Equal) => changed_if(now.truth() == Some(false)),
        _ if rank(new) == rank(old) => Verdict::Rewritten,
        _ => or_loosened(rank(new) > rank(old)),
    }
}

fn changed_if(is_contradicted: bool) -> Verdict {
    if is_contradicted { Verdict::Changed } else { Verdict::Kept }
}

/// A value that is spelled with other names may be the same value. One with other literals is not.
fn values(was: &Term, now: &Term) -> Verdict {
    if was == now {
        return Verdict::Kept;
    }
    let (old, new) = (Atoms::of([was]), Atoms::of([now]));
    let is_spelled_out = |term: &Term| term.is_data() || term.is_null();
    if was.is_data() && now.is_data() {
        let is_layout =
            old.literals == new.literals && was.walk().any(|part| part.text().contains('\n'));
        return if is_layout { Verdict::Rewritten } else { Verdict::Changed };
    }
    match () {
        () if was.outline() == now.outline() => Verdict::Changed,
        () if was.last_name() == now.last_name()
            && !was.last_name().is_empty()
            && old.literals == new.literals =>
        {
            Verdict::Kept
        }
        () if old.literals == new.literals && !old.literals.is_empty() => Verdict::Kept,
        () if was.is_null() != now.is_null() && (is_spelled_out(was) || is_spelled_out(now)) => {
            Verdict::Changed
        }
        () if was.kind() == Kind::Member
            && now.kind() == Kind::Member
            && was.kids() == now.kids() =>
        {
            Verdict::Changed
        }
        () if !old.literals.is_subset(&new.literals) && !new.literals.is_subset(&old.literals) => {
            Verdict::Changed
        }
        () => Verdict::Rewritten,
    }
}
