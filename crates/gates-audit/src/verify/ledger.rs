//! Claims about the gates themselves: "3 of 4 gates met: 2 verified, 1 attested".

use super::{Lookup, agrees};
use crate::GateCounts;
use crate::measures::Actual;
use crate::text::{Fraction, Mention, Unit, Word, has};

/// `None` when the claim does not count gates.
pub(super) fn verify<'a>(claim: &Mention<'_>, counts: &GateCounts) -> Option<Lookup<'a>> {
    let states = [
        ("unmet", counts.unmet),
        ("abandon", counts.abandoned),
        ("wait", counts.waiting),
        ("attest", counts.attested),
        ("record", counts.recorded),
        ("met", counts.met),
        ("verify", counts.verified),
        ("pass", counts.met),
        ("complete", counts.met),
        ("fail", counts.unmet),
        ("remaining", counts.total.saturating_sub(counts.met)),
    ];
    // The words after the number come first: in "ALL MET (2 verified)" the 2 counts verified gates.
    let find = |word: &Word| states.iter().find(|(name, _)| word.is_any(&[name])).copied();
    let state = claim.states.iter().chain(claim.name()).find_map(find);
    let own_word = has(claim.name(), &["met", "unmet", "attest"]);
    let is_certain = match &claim.noun {
        Some(noun) => noun.is_any(&["gate"]),
        None => {
            let carried = has(&claim.last_noun, &["gate"])
                || (claim.last_noun.is_none() && has(&claim.around, &["gate", "met", "unmet"]));
            let is_labelled = claim.lead.iter().rfind(|word| word.is_specific());
            own_word
                || has(is_labelled, &["gate"])
                || (carried && state.is_some_and(|(s, _)| !matches!(s, "pass" | "fail")))
        }
    };
    let is_possible = claim.counts(&["check", "criterion"])
        || (claim.noun.is_none() && has(claim.name(), &["abandon", "wait", "verify", "record"]));
    if claim.number.unit != Unit::None || !(is_certain || is_possible) {
        return None;
    }
    let actual = |count: usize| Actual::count(count as u64, None);
    let truth = actual(match (claim.role, state) {
        (Fraction::Whole, _) | (Fraction::Alone, None) => counts.total,
        (_, Some((_, count))) => count,
        (_, None) => counts.met,
    });
    if agrees(claim, &truth) {
        let hides_gates =
            claim.role == Fraction::All && is_certain && !agrees(claim, &actual(counts.total));
        return Some(if hides_gates {
            Lookup::Contradicted(actual(counts.total))
        } else {
            Lookup::Backed(truth)
        });
    }
    let is_narrowed =
        claim.modifiers.iter().any(|word| {
            word.is_specific() && find(word).is_none() && !word.is_any(&["acceptance"])
        }) || claim.tail.iter().any(|word| word.is_specific() && !word.is_any(&["gate", "ledger"]))
            || (state.is_none() && claim.states.iter().any(Word::is_specific));
    let is_stated = state.is_some()
        || (claim.lead.is_empty() && has(&claim.around, &["met"]))
        || claim.role != Fraction::Alone
        || claim.is_total();
    // "Verified" is everyday English for "met".
    let is_loose = matches!(state, Some(("verify", _))) && agrees(claim, &actual(counts.met));
    let accuses = is_stated && !is_narrowed && !is_loose;
    is_certain.then_some(if accuses { Lookup::Contradicted(truth) } else { Lookup::Unverified })
}
