//! Claims about coverage: "92% coverage", "branch coverage is 80%".

use super::{Lookup, agrees};
use crate::measures::{CoverageFigure, CoverageReport};
use crate::text::{Class, Mention, Unit, Word, has};

/// `None` when the claim is not about coverage, or no gate printed any.
pub(super) fn verify<'a>(claim: &Mention<'_>, coverage: &CoverageReport<'a>) -> Option<Lookup<'a>> {
    // In "80% of lines and 70% of branches" a number's own kind comes after it.
    let own_words = claim.states.iter().chain(&claim.tail).chain(claim.lead.iter().rev());
    let kind = own_words.clone().find(|word| word.is_any(&CoverageReport::KINDS));
    let is_coverage =
        has(claim.near(), &["coverage"]) || (kind.is_some() && has(&claim.around, &["coverage"]));
    let is_named = |figure: &&CoverageFigure<'_>| {
        figure.file.as_ref().is_some_and(|file| claim.near().any(|word| word.text() == file.text()))
    };
    // "`due.py`: 10% → 95%" names nothing but a file of the coverage table.
    let is_row = || {
        let mut named = claim.near().filter(|word| word.is_specific());
        named.all(|word| word.is(Class::Literal))
            && coverage.files.iter().any(|figure| is_named(&figure))
    };
    if claim.number.unit != Unit::Percent || !(is_coverage || is_row()) {
        return None;
    }
    if coverage.totals.is_empty() && coverage.files.is_empty() {
        return None;
    }
    if claim.name().any(|word| word.is(Class::Marked) && !word.is_any(&["increase"])) {
        return Some(Lookup::Unverified);
    }
    let names_file = coverage.files.iter().any(|figure| is_named(&figure));
    let own = match names_file {
        true => of_kind(coverage.files.iter().filter(is_named), kind),
        // go prints a figure for each package, and no total.
        false if coverage.totals.is_empty() => of_kind(coverage.files.iter(), kind),
        false => of_kind(coverage.totals.iter(), kind),
    };
    let totals = of_kind(coverage.totals.iter(), kind);
    let is_path = claim.near().any(|word| word.is(Class::Literal));
    let fallback = if names_file && is_path { &[][..] } else { &totals };
    if let Some(figure) = own.iter().chain(fallback).find(|figure| agrees(claim, &figure.actual)) {
        return Some(Lookup::Backed(figure.actual.clone()));
    }
    let narrows = |word: &Word| {
        (word.is_specific() || word.is(Class::Literal))
            && !word.is_any(&CoverageReport::KINDS)
            && !word.is_any(&["coverage", "test", "code", "package", "suite", "crate", "library"])
    };
    let subject = claim.lead.iter().skip_while(|word| !word.is_any(&["of", "for", "on", "in"]));
    let qualifier = claim.lead.iter().take_while(|word| !word.is_any(&["coverage"])).last();
    let qualifier = qualifier.filter(|word| !word.is(Class::Runner) && !claim.topic.contains(word));
    let is_narrowed = is_path
        || claim.tail.iter().chain(subject).chain(claim.owner()).chain(qualifier).any(narrows)
        || (coverage.totals.is_empty() && own.len() > 1);
    Some(match own.first() {
        Some(figure) if names_file || !is_narrowed => Lookup::Contradicted(figure.actual.clone()),
        _ => Lookup::Unverified,
    })
}

/// The figures of `kind`. Plain "coverage" is of lines or statements, and either stands in for the
/// other where a tool prints only one.
fn of_kind<'c, 'a>(
    figures: impl Iterator<Item = &'c CoverageFigure<'a>> + Clone,
    kind: Option<&Word>,
) -> Vec<&'c CoverageFigure<'a>> {
    let plain = ["line", "statement"];
    let exact: Vec<_> = figures.clone().filter(|figure| has(kind, &[figure.kind])).collect();
    if exact.is_empty() && kind.is_none_or(|kind| kind.is_any(&plain)) {
        return figures.filter(|figure| plain.contains(&figure.kind)).collect();
    }
    exact
}
