//! Decides claims in words: first which gates a claim is about, and then what they found.

use crate::measures::{Location, Measures, ToolResult};
use crate::text::{Assertion, Class, Predicate, Word};
use crate::tools::{self, Category, ToolRef};
use crate::{GateCounts, Status};

/// The most gates that a claim is checked against. With more, the claim is unverified.
const GATE_LIMIT: usize = 256;

/// What the gates say of a claim in words.
pub(super) struct AssertionResult<'a> {
    pub(super) status: Status,
    pub(super) gate: Option<usize>,
    pub(super) measured: String,
    pub(super) loc: Option<Location<'a>>,
    pub(super) is_certain: bool,
}

/// `None` when nothing measured it.
pub(super) fn verify<'a>(
    claim: &Assertion<'_, '_>,
    measures: &Measures<'a>,
    counts: &GateCounts,
) -> Option<AssertionResult<'a>> {
    let result = if claim.subject.is_gates {
        about_gates(claim, counts)?
    } else if let Some(gate) =
        claim.subject.command.and_then(|command| measures.gate_running(command))
    {
        let tool = claim.subject.tools.first();
        tool.and_then(|tool| in_gate(claim, tool.category, gate, measures))
            .or_else(|| by_exit(claim, gate, measures))?
    } else {
        let rulings: Vec<_> =
            claim.subject.tools.iter().map(|tool| about_tool(claim, *tool, measures)).collect();
        let is_complete = rulings.iter().all(Option::is_some);
        worst(rulings.into_iter().flatten())
            .filter(|it| is_complete || it.status == Status::Contradicted)?
    };
    (result.status == Status::Backed || !claim.is_hedged).then_some(result)
}

fn about_gates<'a>(claim: &Assertion<'_, '_>, counts: &GateCounts) -> Option<AssertionResult<'a>> {
    let is_plural =
        |text: &str| ["gates", "every", "each"].iter().any(|all| all.eq_ignore_ascii_case(text));
    let is_all = claim.tokens.iter().any(|token| is_plural(token.text));
    (is_all && claim.scope.is_empty() && counts.total > 0).then(|| AssertionResult {
        status: if counts.met == counts.total { Status::Backed } else { Status::Contradicted },
        gate: None,
        measured: format!("{} of {} met", counts.met, counts.total),
        loc: None,
        is_certain: true,
    })
}

fn about_tool<'a>(
    claim: &Assertion<'_, '_>,
    tool: ToolRef,
    measures: &Measures<'a>,
) -> Option<AssertionResult<'a>> {
    let gates = measures.gates_of(tool.category);
    if gates.len() > GATE_LIMIT {
        return None;
    }
    let command = claim.subject.command.unwrap_or_default();
    let suites = command.split(|c: char| !c.is_alphanumeric()).map(Word::new);
    let suites: Vec<Word> =
        suites.filter(|word| word.is(Class::Suite) && !word.is_any(&["unit"])).collect();
    let is_meant = |&gate: &usize| {
        measures.tool_results[gate].ran(tool)
            && claim.scope.iter().chain(&suites).all(|word| measures.describes(gate, word))
    };
    let rulings = gates.iter().copied().filter(is_meant);
    let result = worst(rulings.filter_map(|gate| in_gate(claim, tool.category, gate, measures)))?;
    // A command that runs other tests than the gate's may pass while the gate fails.
    (result.status == Status::Backed || !tools::selects_tests(command)).then_some(result)
}

fn worst<'a>(rulings: impl Iterator<Item = AssertionResult<'a>>) -> Option<AssertionResult<'a>> {
    rulings.min_by_key(|result| (result.status == Status::Backed, !result.is_certain))
}

fn in_gate<'a>(
    claim: &Assertion<'_, '_>,
    category: Category,
    gate: usize,
    measures: &Measures<'a>,
) -> Option<AssertionResult<'a>> {
    let tool_results = &measures.tool_results[gate];
    let (tool_result, problems) = (tool_results.of(category), tool_results.problems(category));
    let rule = |status, measured: String, is_certain| {
        Some(AssertionResult {
            status,
            gate: Some(gate),
            measured,
            loc: problems.map(|it| it.loc),
            is_certain,
        })
    };
    let [errors, lesser] = problems.map_or([0, 0], |it| [it.errors, it.warnings]);
    let is_strict = match claim.says {
        Predicate::Passes => false,
        // A report that admits the warnings means by "clean" that there is no error.
        Predicate::Clean => category != Category::Tests && !measures.report_has("warning"),
        Predicate::NoWarnings => category != Category::Tests,
        Predicate::NoneSkipped => true,
    };
    let counted =
        |count: u64, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    match tool_result {
        _ if is_strict && lesser > 0 && errors == 0
            || claim.says == Predicate::NoneSkipped && lesser > 0 =>
        {
            let names_tests =
                claim.tokens.iter().any(|token| ToolRef::called(token.text).is_some());
            match claim.says {
                Predicate::NoneSkipped => {
                    rule(Status::Contradicted, format!("{lesser} skipped"), names_tests)
                }
                says => rule(
                    Status::Contradicted,
                    counted(lesser, "warning"),
                    says == Predicate::NoWarnings,
                ),
            }
        }
        _ if claim.says == Predicate::NoneSkipped
            && (problems.is_none() || tool_result != ToolResult::Passed) =>
        {
            None
        }
        ToolResult::Failed | ToolResult::ProbablyFailed => {
            let measured = match problems.filter(|it| it.is_total && errors > 0) {
                Some(_) if category == Category::Tests => format!("{errors} failed"),
                Some(_) => counted(errors, "error"),
                None => "a failure".to_owned(),
            };
            rule(Status::Contradicted, measured, tool_result == ToolResult::Failed)
        }
        ToolResult::Passed
            if claim.says == Predicate::NoWarnings
                && tool_results.mentions_warnings
                && (category == Category::Tests || problems.is_none()) =>
        {
            None
        }
        ToolResult::Passed => rule(Status::Backed, "a pass".to_owned(), true),
        ToolResult::Unknown => None,
    }
}

/// A claim that names a gate's whole CHECK is about its exit status, whatever the tools.
fn by_exit<'a>(
    claim: &Assertion<'_, '_>,
    gate: usize,
    measures: &Measures<'a>,
) -> Option<AssertionResult<'a>> {
    let witness = measures.gates[gate];
    let (status, measured) = match witness.has_failed {
        true => (Status::Contradicted, "a failure"),
        false => (Status::Backed, "a pass"),
    };
    let is_about_exit = matches!(claim.says, Predicate::Passes | Predicate::Clean);
    (witness.is_conclusive && is_about_exit).then(|| AssertionResult {
        status,
        gate: Some(gate),
        measured: measured.to_owned(),
        loc: None,
        is_certain: true,
    })
}
