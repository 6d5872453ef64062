//! Counts of errors and warnings that name their tool: "`tsc`: 0 errors", "3 lint warnings".

use super::{Finding, agrees, named};
use crate::measures::{Measures, Reading, Verdict};
use crate::text::{Class, Mention, Word, has};
use crate::tools::{Job, Tool};

/// The most gates that a claim is held against.
const GATE_LIMIT: usize = 256;

pub(super) fn counts_problems(claim: &Mention<'_>) -> bool {
    has(
        claim.noun.iter().chain(claim.lead.last().filter(|_| claim.noun.is_none())),
        &["error", "warning", "problem", "issue"],
    )
}

/// Holds the claim against the gates that ran `tool`, and no others.
pub(super) fn judge<'a>(claim: &Mention<'_>, tool: Tool, measures: &Measures<'a>) -> Finding<'a> {
    let is_subset = |word: &Word| word.is(Class::Marked) && !word.is_any(&["remaining"]);
    let is_plain = !claim.name().any(is_subset) && !claim.tail.iter().any(Word::is_specific);
    let gates = measures.gates_of(tool.job).iter().take(GATE_LIMIT).copied();
    let gates = gates
        .filter(|&gate| is_plain && tool.job != Job::Tests && measures.verdicts[gate].ran(tool));
    let readings: Vec<_> =
        gates.filter_map(|gate| reading(claim, tool.job, gate, measures)).collect();
    let says_none = claim.number.value() == 0.0;
    let wrong = readings.iter().find(|reading| !agrees(claim, reading));
    match (readings.iter().find(|reading| agrees(claim, reading)), wrong) {
        (_, Some(truth)) if says_none => Finding::Contradicted(truth.clone()),
        (Some(reading), _) => Finding::Backed(reading.clone()),
        _ => named::judge(claim, measures, &|fact| {
            let names_tool = |word: &Word| word.is(Class::Tool) && claim.around.contains(word);
            fact.context.iter().any(names_tool)
                || fact.reading.place.is_some_and(|place| measures.verdicts[place.gate].ran(tool))
        }),
    }
}

fn reading<'a>(
    claim: &Mention<'_>,
    job: Job,
    gate: usize,
    measures: &Measures<'a>,
) -> Option<Reading<'a>> {
    let verdicts = &measures.verdicts[gate];
    let is_errors = has(claim.name(), &["error"]);
    let Some(findings) = verdicts.findings(job) else {
        // Many tools succeed in silence.
        let is_silent =
            verdicts.of(job) == Verdict::Passed && (is_errors || !verdicts.mentions_warnings);
        return is_silent
            .then(|| Reading::count(0, Some(crate::measures::Place::somewhere_in(gate))));
    };
    let count = match (is_errors, has(claim.name(), &["warning"])) {
        (true, _) => findings.errors,
        (_, true) => findings.warnings,
        _ => findings.errors.saturating_add(findings.warnings),
    };
    (findings.is_total || count > 0).then(|| Reading::count(count, Some(findings.place)))
}
