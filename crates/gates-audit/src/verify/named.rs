//! Claims about anything else, matched to what a gate printed by the words that name them.

use super::{Lookup, agrees};
use crate::measures::{Actual, Measures, Metric};
use crate::text::{Bound, Class, Fraction, Mention, Unit, Word, has};

/// The most words of a claim's name that are looked up.
const NAME_LIMIT: usize = 8;

/// Checks the claim against the printed numbers that `admits` accepts.
pub(super) fn verify<'a>(
    claim: &Mention<'_>,
    measures: &Measures<'a>,
    admits: &dyn Fn(&Metric<'a>) -> bool,
) -> Lookup<'a> {
    let restated = as_diff_lines(claim);
    let name: Vec<&Word> = restated.as_ref().unwrap_or(claim).name().collect();
    let name = &name[name.len().saturating_sub(NAME_LIMIT)..];
    let mut related: Vec<(usize, &Metric<'a>)> = Vec::new();
    for (index, word) in name.iter().enumerate() {
        let is_new =
            |metric: &&Metric<'a>| !name[..index].iter().any(|earlier| has_word(metric, earlier));
        let metrics = measures.metrics.under(word).filter(is_new).filter(|metric| admits(metric));
        let metrics =
            metrics.filter(|metric| is_related(restated.as_ref().unwrap_or(claim), metric));
        related.extend(metrics.map(|metric| (closeness(claim, metric), metric)));
    }
    let best = related.iter().map(|&(closeness, _)| closeness).max().unwrap_or(0);
    let closest: Vec<&Metric<'a>> =
        related.iter().filter(|(c, _)| *c == best).map(|&(_, f)| f).collect();
    let sum = sum(&closest);
    let actuals = closest.iter().map(|metric| &metric.actual).chain(&sum);
    if let Some(actual) = actuals.into_iter().find(|actual| agrees(claim, actual)) {
        return Lookup::Backed(actual.clone());
    }
    let lesser =
        related.iter().map(|&(_, metric)| metric).find(|metric| agrees(claim, &metric.actual));
    let accusers: Vec<_> =
        closest.iter().filter(|metric| measures_same(claim, metric, measures)).collect();
    // No one file can gain more lines than the whole change.
    if let (Some(_), [metric]) = (&restated, &closest[..])
        && claim.number.value() > metric.actual.number.value()
        && claim.number.resembles(metric.actual.number)
    {
        return Lookup::Suspect(metric.actual.clone());
    }
    let is_partial = claim.noun.iter().any(|noun| measures.metrics.overflowed(noun))
        || accusers
            .iter()
            .any(|metric| metric.required.iter().all(|w| measures.metrics.overflowed(w)));
    let Some(first) = accusers.first().filter(|_| restated.is_none() && !is_partial) else {
        return lesser.map_or(Lookup::Unverified, |metric| Lookup::Backed(metric.actual.clone()));
    };
    if closest.iter().any(|metric| metric.actual.number != first.actual.number) {
        return sum
            .filter(|_| claim.is_total() || has(&claim.tail, &["across"]))
            .map_or(Lookup::Unverified, Lookup::Contradicted);
    }
    let shares_verb = claim.states.iter().any(|state| contains(&first.name, state));
    let is_firm = shares_verb
        || claim.labelled
        || claim.is_result
        || claim.is_total()
        || (claim.bound == Bound::Exact
            && claim.number.value() > first.actual.number.value()
            && claim.noun.is_none());
    let truth = first.actual.clone();
    // "The blog has 12 pages", of 300: an unknown subject and a distant value are another matter.
    let is_foreign = |word: &Word| {
        word.is_specific() && !word.is(Class::Runner) && !is_explained(word, first, measures)
    };
    let is_distant = !claim.number.resembles(first.actual.number) && !is_neighbour(claim, first);
    let is_bare = claim.lead.is_empty() && claim.modifiers.is_empty() && claim.number.value() > 0.0;
    let is_about_other = claim.lead.iter().any(is_foreign) || (is_bare && !shares_verb);
    if is_distant && !claim.labelled && !claim.is_result && !claim.is_total() && is_about_other {
        return Lookup::Unverified;
    }
    if is_firm { Lookup::Contradicted(truth) } else { Lookup::Suspect(truth) }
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

fn has_word(metric: &Metric<'_>, word: &Word) -> bool {
    contains(metric.name.iter().chain(&metric.scope), word)
}

/// Whether the metric could be the claim's quantity, so that an equal value backs it.
fn is_related(claim: &Mention<'_>, metric: &Metric<'_>) -> bool {
    let units_fit = match (claim.number.unit, metric.actual.number.unit) {
        (Unit::Percent, Unit::None) => metric.noun.is_none() && metric.actual.text.contains('.'),
        (Unit::PerSecond, Unit::None) => metric.noun.is_none(),
        (claimed, measured) => claimed == measured,
    };
    let roles_fit = !matches!(
        (claim.role, metric.role),
        (Fraction::Whole, Fraction::Part) | (Fraction::Part, Fraction::Whole)
    );
    let named = |word: &Word| contains(claim.name(), word);
    let names_fit = match (&claim.noun, &metric.noun) {
        (Some(noun), Some(theirs)) => {
            contains(&metric.name, noun) || contains(&claim.modifiers, theirs)
        }
        (None, Some(theirs)) => {
            named(theirs)
                || metric.scope.iter().any(named)
                || claim.states.iter().any(|state| contains(&metric.name, state))
        }
        (_, None) => {
            metric.required.iter().any(named)
                || metric.actual.number.unit == Unit::Seconds && has(&metric.name, &["suite"])
        }
    };
    // "Cut the bundle to 40 kB" gives the result of a change, not its size.
    let is_result = has(claim.lead.last(), &["to"]);
    let mut own_marks =
        claim.name().filter(|word| word.is(Class::Marked) && !(is_result && is_change(word)));
    let mut their_marks = metric.name.iter().filter(|word| word.is(Class::Marked));
    // The warnings that remain are the warnings, but the routes that remain are not the routes.
    let is_defect = has(&metric.name, &["warning", "error", "problem", "missing", "broken"]);
    units_fit
        && roles_fit
        && names_fit
        && own_marks
            .all(|mark| has_word(metric, mark) || (is_defect && mark.is_any(&["remaining"])))
        && their_marks.all(|mark| contains(claim.near(), mark))
}

fn is_change(word: &Word) -> bool {
    word.is_any(&["remove", "reduce", "trim", "increase", "shave", "change", "move"])
}

/// How many words of the metric the claim's own phrase repeats.
fn closeness(claim: &Mention<'_>, metric: &Metric<'_>) -> usize {
    let phrase = || claim.near().chain(&claim.topic);
    let repeated = metric.name.iter().chain(&metric.scope).filter(|word| contains(phrase(), word));
    2 * repeated.count() + usize::from(claim.role == metric.role && claim.role != Fraction::Alone)
}

/// Whether the claim's number stands on the line of the metric under another name.
fn is_neighbour(claim: &Mention<'_>, metric: &Metric<'_>) -> bool {
    let line = metric.actual.loc.map_or("", |loc| loc.text);
    line.split(|c: char| !c.is_ascii_digit()).any(|digits| digits == claim.text)
}

/// Whether a word of a claim narrows nothing, or is accounted for by the line or gate of the metric.
fn is_explained(word: &Word, metric: &Metric<'_>, measures: &Measures<'_>) -> bool {
    !word.is_specific()
        || has_word(metric, word)
        || contains(&metric.context, word)
        || metric.actual.loc.is_some_and(|loc| measures.describes(loc.gate, word))
}

/// Whether the metric is surely the claim's quantity, so that another value contradicts it.
fn measures_same(claim: &Mention<'_>, metric: &Metric<'_>, measures: &Measures<'_>) -> bool {
    let explained = |word: &Word| is_explained(word, metric, measures);
    let said =
        |word: &Word| contains(claim.near().chain(&claim.topic).chain(&claim.last_noun), word);
    let in_sentence = |word: &Word| said(word) || contains(&claim.around, word);
    let counts_suites = claim.counts(&["suite"]) && claim.lead.iter().any(|w| w.is(Class::Runner));
    let repeats_name = metric.required.iter().all(said)
        || counts_suites
        || (claim.noun.is_none()
            && claim.labelled
            && !metric.scope.is_empty()
            && metric.scope.iter().all(said));
    // "`parse` in lib.rs is 12 lines" is not about the file.
    let is_inside = claim
        .lead
        .windows(2)
        .any(|pair| pair[0].is_any(&["in", "of"]) && contains(&metric.scope, &pair[1]));
    let is_spread = has(claim.tail.first(), &["across", "from", "to", "at"])
        || (claim.noun.is_none() && has(claim.tail.first(), &["on", "with"]));
    let shares_verb = claim.states.iter().any(|state| has_word(metric, state));
    let tail_fits = is_spread
        || claim.tail.iter().all(explained)
        || (shares_verb && !has(claim.tail.first(), &["in", "for", "of", "under"]));
    // The verb before the number is free where the gate printed none; a verb after it narrows.
    let has_own_verb = metric.noun.is_some()
        && metric.name.iter().any(|w| !contains(&metric.required, w) && w.is_specific());
    // In "1 page awaits review" the shared word is not the verb.
    let leads_with_own = claim.states.first().is_some_and(|first| !explained(first));
    let states_fit = (shares_verb && !leads_with_own)
        || has(claim.lead.last(), &["all"])
        || claim
            .states
            .iter()
            .all(|state| explained(state) || (contains(&claim.lead, state) && !has_own_verb));
    // A gate that passes prints no errors, so "it found 3 errors" tells of an earlier run.
    let is_history = metric.actual.number.value() == 0.0
        && has(&claim.around, &["fix", "found", "find", "were", "was", "resolve"]);
    let role_fits = match claim.role {
        Fraction::Whole => matches!(metric.role, Fraction::Whole | Fraction::All),
        Fraction::Part => metric.role != Fraction::Alone || shares_verb,
        Fraction::Alone | Fraction::All => true,
    };
    let subject_fits = claim.noun.is_some() || {
        let last = claim.lead.iter().rfind(|word| word.is_specific() && !is_change(word));
        shares_verb || last.is_none_or(explained)
    };
    let label_fits = !metric.has_optional_label || claim.near().chain(&claim.topic).all(explained);
    let is_article = claim.text.eq_ignore_ascii_case("one") && !shares_verb;
    let scope_fits = metric.scope.iter().all(|word| !word.is(Class::Literal) || in_sentence(word));
    // "Icons are 24 px" gives a property of the things counted, not their number.
    let is_property = has(claim.lead.last(), &["is", "are", "has", "have"])
        && claim.noun.as_ref().is_some_and(|noun| !explained(noun));
    // Source files are some of the files.
    let is_kind = has(&claim.modifiers, &["source"]) && !has(&metric.name, &["source"]);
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
fn sum<'a>(metrics: &[&Metric<'a>]) -> Option<Actual<'a>> {
    let [first, _, ..] = metrics else { return None };
    let gate = |metric: &Metric<'_>| metric.actual.loc.map(|loc| loc.gate);
    let total = metrics.iter().try_fold(0_u64, |total, metric| {
        let is_sibling = metric.name == first.name
            && gate(metric) == gate(first)
            && !has(&metric.scope, &["total"]);
        total.checked_add(metric.actual.number.as_count().filter(|_| is_sibling)?)
    })?;
    Some(Actual::count(total, first.actual.loc))
}
