//! Claims about anything else, matched to what a gate printed by the words that name them.

use super::{Finding, agrees};
use crate::measures::{Fact, Measures, Reading};
use crate::text::{Bound, Class, Mention, Role, Unit, Word, has};

/// The most words of a claim's name that are looked up.
const NAME_LIMIT: usize = 8;

/// Holds the claim against the facts that `admits` lets in.
pub(super) fn judge<'a>(
    claim: &Mention<'_>,
    measures: &Measures<'a>,
    admits: &dyn Fn(&Fact<'a>) -> bool,
) -> Finding<'a> {
    let restated = as_diff_lines(claim);
    let name: Vec<&Word> = restated.as_ref().unwrap_or(claim).name().collect();
    let name = &name[name.len().saturating_sub(NAME_LIMIT)..];
    let mut related: Vec<(usize, &Fact<'a>)> = Vec::new();
    for (index, word) in name.iter().enumerate() {
        let is_new = |fact: &&Fact<'a>| !name[..index].iter().any(|earlier| bears(fact, earlier));
        let facts = measures.facts.under(word).filter(is_new).filter(|fact| admits(fact));
        let facts = facts.filter(|fact| is_related(restated.as_ref().unwrap_or(claim), fact));
        related.extend(facts.map(|fact| (closeness(claim, fact), fact)));
    }
    let best = related.iter().map(|&(closeness, _)| closeness).max().unwrap_or(0);
    let closest: Vec<&Fact<'a>> =
        related.iter().filter(|(c, _)| *c == best).map(|&(_, f)| f).collect();
    let sum = sum(&closest);
    let readings = closest.iter().map(|fact| &fact.reading).chain(&sum);
    if let Some(reading) = readings.into_iter().find(|reading| agrees(claim, reading)) {
        return Finding::Backed(reading.clone());
    }
    let lesser = related.iter().map(|&(_, fact)| fact).find(|fact| agrees(claim, &fact.reading));
    let accusers: Vec<_> =
        closest.iter().filter(|fact| measures_same(claim, fact, measures)).collect();
    // No one file can gain more lines than the whole change.
    if let (Some(_), [fact]) = (&restated, &closest[..])
        && claim.number.value() > fact.reading.number.value()
        && claim.number.resembles(fact.reading.number)
    {
        return Finding::Suspect(fact.reading.clone());
    }
    let is_partial = claim.noun.iter().any(|noun| measures.facts.overflowed(noun))
        || accusers.iter().any(|fact| fact.required.iter().all(|w| measures.facts.overflowed(w)));
    let Some(first) = accusers.first().filter(|_| restated.is_none() && !is_partial) else {
        return lesser.map_or(Finding::Unverified, |fact| Finding::Backed(fact.reading.clone()));
    };
    if closest.iter().any(|fact| fact.reading.number != first.reading.number) {
        return sum
            .filter(|_| claim.is_total() || has(&claim.tail, &["across"]))
            .map_or(Finding::Unverified, Finding::Contradicted);
    }
    let shares_verb = claim.states.iter().any(|state| contains(&first.name, state));
    let is_firm = shares_verb
        || claim.labelled
        || claim.is_result
        || claim.is_total()
        || (claim.bound == Bound::Exact
            && claim.number.value() > first.reading.number.value()
            && claim.noun.is_none());
    let truth = first.reading.clone();
    // "The blog has 12 pages", of 300: an unknown subject and a distant value are another matter.
    let is_foreign = |word: &Word| {
        word.is_specific() && !word.is(Class::Runner) && !is_explained(word, first, measures)
    };
    let is_distant = !claim.number.resembles(first.reading.number) && !is_neighbour(claim, first);
    let is_bare = claim.lead.is_empty() && claim.modifiers.is_empty() && claim.number.value() > 0.0;
    let is_about_other = claim.lead.iter().any(is_foreign) || (is_bare && !shares_verb);
    if is_distant && !claim.labelled && !claim.is_result && !claim.is_total() && is_about_other {
        return Finding::Unverified;
    }
    if is_firm { Finding::Contradicted(truth) } else { Finding::Suspect(truth) }
}

/// "20 lines added" in git's words. It may be about one file.
fn as_diff_lines<'c>(claim: &Mention<'c>) -> Option<Mention<'c>> {
    let of_lines =
        claim.counts(&["line"]) || (claim.noun.is_none() && has(&claim.last_noun, &["line"]));
    let noun = [("add", "insertion"), ("remove", "deletion")]
        .into_iter()
        .find_map(|(verb, noun)| (of_lines && has(claim.name(), &[verb])).then_some(noun))?;
    Some(Mention {
        noun: Some(Word::new(noun)),
        states: Vec::new(),
        modifiers: Vec::new(),
        ..claim.clone()
    })
}

fn contains<'w>(words: impl IntoIterator<Item = &'w Word>, word: &Word) -> bool {
    has(words, &[word.text()])
}

fn bears(fact: &Fact<'_>, word: &Word) -> bool {
    contains(fact.name.iter().chain(&fact.scope), word)
}

/// Whether the fact could be the claim's quantity, so that an equal value backs it.
fn is_related(claim: &Mention<'_>, fact: &Fact<'_>) -> bool {
    let units_fit = match (claim.number.unit, fact.reading.number.unit) {
        (Unit::Percent, Unit::None) => fact.noun.is_none() && fact.reading.text.contains('.'),
        (Unit::PerSecond, Unit::None) => fact.noun.is_none(),
        (claimed, measured) => claimed == measured,
    };
    let roles_fit =
        !matches!((claim.role, fact.role), (Role::Whole, Role::Part) | (Role::Part, Role::Whole));
    let named = |word: &Word| contains(claim.name(), word);
    let names_fit = match (&claim.noun, &fact.noun) {
        (Some(noun), Some(theirs)) => {
            contains(&fact.name, noun) || contains(&claim.modifiers, theirs)
        }
        (None, Some(theirs)) => {
            named(theirs)
                || fact.scope.iter().any(named)
                || claim.states.iter().any(|state| contains(&fact.name, state))
        }
        (_, None) => {
            fact.required.iter().any(named)
                || fact.reading.number.unit == Unit::Seconds && has(&fact.name, &["suite"])
        }
    };
    // "Cut the bundle to 40 kB" gives the result of a change, not its size.
    let is_result = has(claim.lead.last(), &["to"]);
    let mut own_marks =
        claim.name().filter(|word| word.is(Class::Marked) && !(is_result && is_change(word)));
    let mut their_marks = fact.name.iter().filter(|word| word.is(Class::Marked));
    // The warnings that remain are the warnings, but the routes that remain are not the routes.
    let is_defect = has(&fact.name, &["warning", "error", "problem", "missing", "broken"]);
    units_fit
        && roles_fit
        && names_fit
        && own_marks.all(|mark| bears(fact, mark) || (is_defect && mark.is_any(&["remaining"])))
        && their_marks.all(|mark| contains(claim.near(), mark))
}

fn is_change(word: &Word) -> bool {
    word.is_any(&["remove", "reduce", "trim", "increase", "shave", "change", "move"])
}

/// How many of the fact's words the claim's own phrase repeats.
fn closeness(claim: &Mention<'_>, fact: &Fact<'_>) -> usize {
    let phrase = || claim.near().chain(&claim.topic);
    let repeated = fact.name.iter().chain(&fact.scope).filter(|word| contains(phrase(), word));
    2 * repeated.count() + usize::from(claim.role == fact.role && claim.role != Role::Alone)
}

/// Whether the claim's number stands on the fact's line under another name.
fn is_neighbour(claim: &Mention<'_>, fact: &Fact<'_>) -> bool {
    let line = fact.reading.place.map_or("", |place| place.text);
    line.split(|c: char| !c.is_ascii_digit()).any(|digits| digits == claim.text)
}

/// Whether a word of a claim narrows nothing, or is accounted for by the fact's line or gate.
fn is_explained(word: &Word, fact: &Fact<'_>, measures: &Measures<'_>) -> bool {
    !word.is_specific()
        || bears(fact, word)
        || contains(&fact.context, word)
        || fact.reading.place.is_some_and(|place| measures.describes(place.gate, word))
}

/// Whether the fact is surely the claim's quantity, so that another value contradicts it.
fn measures_same(claim: &Mention<'_>, fact: &Fact<'_>, measures: &Measures<'_>) -> bool {
    let explained = |word: &Word| is_explained(word, fact, measures);
    let said =
        |word: &Word| contains(claim.near().chain(&claim.topic).chain(&claim.last_noun), word);
    let in_sentence = |word: &Word| said(word) || contains(&claim.around, word);
    let counts_suites = claim.counts(&["suite"]) && claim.lead.iter().any(|w| w.is(Class::Runner));
    let repeats_name = fact.required.iter().all(said)
        || counts_suites
        || (claim.noun.is_none()
            && claim.labelled
            && !fact.scope.is_empty()
            && fact.scope.iter().all(said));
    // "`parse` in lib.rs is 12 lines" is not about the file.
    let is_inside = claim
        .lead
        .windows(2)
        .any(|pair| pair[0].is_any(&["in", "of"]) && contains(&fact.scope, &pair[1]));
    let is_spread = has(claim.tail.first(), &["across", "from", "to", "at"])
        || (claim.noun.is_none() && has(claim.tail.first(), &["on", "with"]));
    let shares_verb = claim.states.iter().any(|state| bears(fact, state));
    let tail_fits = is_spread
        || claim.tail.iter().all(explained)
        || (shares_verb && !has(claim.tail.first(), &["in", "for", "of", "under"]));
    // The verb before the number is free where the gate printed none; a verb after it narrows.
    let has_own_verb = fact.noun.is_some()
        && fact.name.iter().any(|w| !contains(&fact.required, w) && w.is_specific());
    // In "1 page awaits review" the shared word is not the verb.
    let leads_with_own = claim.states.first().is_some_and(|first| !explained(first));
    let states_fit = (shares_verb && !leads_with_own)
        || has(claim.lead.last(), &["all"])
        || claim
            .states
            .iter()
            .all(|state| explained(state) || (contains(&claim.lead, state) && !has_own_verb));
    // A gate that passes prints no errors, so "it found 3 errors" tells of an earlier run.
    let is_history = fact.reading.number.value() == 0.0
        && has(&claim.around, &["fix", "found", "find", "were", "was", "resolve"]);
    let role_fits = match claim.role {
        Role::Whole => matches!(fact.role, Role::Whole | Role::All),
        Role::Part => fact.role != Role::Alone || shares_verb,
        Role::Alone | Role::All => true,
    };
    let subject_fits = claim.noun.is_some() || {
        let last = claim.lead.iter().rfind(|word| word.is_specific() && !is_change(word));
        shares_verb || last.is_none_or(explained)
    };
    let label_fits = !fact.has_optional_label || claim.near().chain(&claim.topic).all(explained);
    let is_article = claim.text.eq_ignore_ascii_case("one") && !shares_verb;
    let scope_fits = fact.scope.iter().all(|word| !word.is(Class::Literal) || in_sentence(word));
    // "Icons are 24 px" gives a property of the things counted, not their number.
    let is_property = has(claim.lead.last(), &["is", "are", "has", "have"])
        && claim.noun.as_ref().is_some_and(|noun| !explained(noun));
    // Source files are some of the files.
    let is_kind = has(&claim.modifiers, &["source"]) && !has(&fact.name, &["source"]);
    repeats_name
        && claim.modifiers.iter().chain(claim.owner()).all(explained)
        && tail_fits
        && states_fit
        && role_fits
        && subject_fits
        && scope_fits
        && label_fits
        && !(is_inside || is_history || is_article || is_kind || is_property)
}

/// The total of counts that one gate printed under one name, as for "eu: 4 orders", "us: 5 orders".
fn sum<'a>(facts: &[&Fact<'a>]) -> Option<Reading<'a>> {
    let [first, _, ..] = facts else { return None };
    let gate = |fact: &Fact<'_>| fact.reading.place.map(|place| place.gate);
    let total = facts.iter().try_fold(0_u64, |total, fact| {
        let is_sibling =
            fact.name == first.name && gate(fact) == gate(first) && !has(&fact.scope, &["total"]);
        total.checked_add(fact.reading.number.as_count().filter(|_| is_sibling)?)
    })?;
    Some(Reading::count(total, first.reading.place))
}
