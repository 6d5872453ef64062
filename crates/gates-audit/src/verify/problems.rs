//! Counts of errors and warnings that name their tool: "`tsc`: 0 errors", "3 lint warnings".

use super::{Lookup, agrees, named};
use crate::measures::{Actual, Measures, ToolResult};
use crate::text::{Class, Mention, Word, has};
use crate::tools::{Category, ToolRef};

/// The most gates that a claim is checked against.
const GATE_LIMIT: usize = 256;

pub(super) fn counts_problems(claim: &Mention<'_>) -> bool {
    has(
        claim.noun.iter().chain(claim.lead.last().filter(|_| claim.noun.is_none())),
        &["error", "warning", "problem", "issue"],
    )
}

/// Checks the claim against the gates that ran `tool`, and no others.
pub(super) fn verify<'a>(
    claim: &Mention<'_>,
    tool: ToolRef,
    measures: &Measures<'a>,
) -> Lookup<'a> {
    let is_subset = |word: &Word| word.is(Class::Marked) && !word.is_any(&["remaining"]);
    let is_plain = !claim.name().any(is_subset) && !claim.tail.iter().any(Word::is_specific);
    let gates = measures.gates_of(tool.category).iter().take(GATE_LIMIT).copied();
    let gates = gates.filter(|&gate| {
        is_plain && tool.category != Category::Tests && measures.tool_results[gate].ran(tool)
    });
    let actuals: Vec<_> =
        gates.filter_map(|gate| actual(claim, tool.category, gate, measures)).collect();
    let says_none = claim.number.value() == 0.0;
    let wrong = actuals.iter().find(|actual| !agrees(claim, actual));
    match (actuals.iter().find(|actual| agrees(claim, actual)), wrong) {
        (_, Some(truth)) if says_none => Lookup::Contradicted(truth.clone()),
        (Some(actual), _) => Lookup::Backed(actual.clone()),
        _ => named::verify(claim, measures, &|metric| {
            let names_tool = |word: &Word| word.is(Class::Tool) && claim.around.contains(word);
            metric.context.iter().any(names_tool)
                || metric.actual.loc.is_some_and(|loc| measures.tool_results[loc.gate].ran(tool))
        }),
    }
}

fn actual<'a>(
    claim: &Mention<'_>,
    category: Category,
    gate: usize,
    measures: &Measures<'a>,
) -> Option<Actual<'a>> {
    let tool_results = &measures.tool_results[gate];
    let is_errors = has(claim.name(), &["error"]);
    let Some(problems) = tool_results.problems(category) else {
        // Many tools succeed in silence.
        let is_silent = tool_results.of(category) == ToolResult::Passed
            && (is_errors || !tool_results.mentions_warnings);
        return is_silent
            .then(|| Actual::count(0, Some(crate::measures::Location::somewhere_in(gate))));
    };
    let count = match (is_errors, has(claim.name(), &["warning"])) {
        (true, _) => problems.errors,
        (_, true) => problems.warnings,
        _ => problems.errors.saturating_add(problems.warnings),
    };
    (problems.is_total || count > 0).then(|| Actual::count(count, Some(problems.loc)))
}
