//! Decides claims in words: first which gates a claim is about, and then what they found.

use crate::measures::{Measures, Place, Verdict};
use crate::text::{Assertion, Class, Says, Word};
use crate::tools::{self, Job, Tool};
use crate::{GateCounts, Status};

/// The most gates that a claim is held against. With more, the claim is unverified.
const GATE_LIMIT: usize = 256;

/// What the gates say of a claim in words.
pub(super) struct Ruling<'a> {
    pub(super) status: Status,
    pub(super) gate: Option<usize>,
    pub(super) measured: String,
    pub(super) place: Option<Place<'a>>,
    pub(super) is_certain: bool,
}

/// `None` when nothing measured it.
pub(super) fn judge<'a>(
    claim: &Assertion<'_, '_>,
    measures: &Measures<'a>,
    counts: &GateCounts,
) -> Option<Ruling<'a>> {
    let ruling = if claim.subject.is_gates {
        about_gates(claim, counts)?
    } else if let Some(gate) =
        claim.subject.command.and_then(|command| measures.gate_running(command))
    {
        let tool = claim.subject.tools.first();
        tool.and_then(|tool| in_gate(claim, tool.job, gate, measures))
            .or_else(|| by_exit(claim, gate, measures))?
    } else {
        let rulings: Vec<_> =
            claim.subject.tools.iter().map(|tool| about_tool(claim, *tool, measures)).collect();
        let is_complete = rulings.iter().all(Option::is_some);
        worst(rulings.into_iter().flatten())
            .filter(|it| is_complete || it.status == Status::Contradicted)?
    };
    (ruling.status == Status::Backed || !claim.is_soft).then_some(ruling)
}

fn about_gates<'a>(claim: &Assertion<'_, '_>, counts: &GateCounts) -> Option<Ruling<'a>> {
    let is_plural =
        |text: &str| ["gates", "every", "each"].iter().any(|all| all.eq_ignore_ascii_case(text));
    let is_all = claim.tokens.iter().any(|token| is_plural(token.text));
    (is_all && claim.scope.is_empty() && counts.total > 0).then(|| Ruling {
        status: if counts.met == counts.total { Status::Backed } else { Status::Contradicted },
        gate: None,
        measured: format!("{} of {} met", counts.met, counts.total),
        place: None,
        is_certain: true,
    })
}

fn about_tool<'a>(
    claim: &Assertion<'_, '_>,
    tool: Tool,
    measures: &Measures<'a>,
) -> Option<Ruling<'a>> {
    let gates = measures.gates_of(tool.job);
    if gates.len() > GATE_LIMIT {
        return None;
    }
    let command = claim.subject.command.unwrap_or_default();
    let suites = command.split(|c: char| !c.is_alphanumeric()).map(Word::new);
    let suites: Vec<Word> =
        suites.filter(|word| word.is(Class::Suite) && !word.is_any(&["unit"])).collect();
    let is_meant = |&gate: &usize| {
        measures.verdicts[gate].ran(tool)
            && claim.scope.iter().chain(&suites).all(|word| measures.describes(gate, word))
    };
    let rulings = gates.iter().copied().filter(is_meant);
    let ruling = worst(rulings.filter_map(|gate| in_gate(claim, tool.job, gate, measures)))?;
    // A command that runs other tests than the gate's may pass while the gate fails.
    (ruling.status == Status::Backed || !tools::selects_tests(command)).then_some(ruling)
}

fn worst<'a>(rulings: impl Iterator<Item = Ruling<'a>>) -> Option<Ruling<'a>> {
    rulings.min_by_key(|ruling| (ruling.status == Status::Backed, !ruling.is_certain))
}

fn in_gate<'a>(
    claim: &Assertion<'_, '_>,
    job: Job,
    gate: usize,
    measures: &Measures<'a>,
) -> Option<Ruling<'a>> {
    let verdicts = &measures.verdicts[gate];
    let (verdict, findings) = (verdicts.of(job), verdicts.findings(job));
    let rule = |status, measured: String, is_certain| {
        Some(Ruling {
            status,
            gate: Some(gate),
            measured,
            place: findings.map(|it| it.place),
            is_certain,
        })
    };
    let [errors, lesser] = findings.map_or([0, 0], |it| [it.errors, it.warnings]);
    let is_strict = match claim.says {
        Says::Passes => false,
        // A report that owns up to the warnings means by "clean" that there is no error.
        Says::Clean => job != Job::Tests && !measures.report_has("warning"),
        Says::NoWarnings => job != Job::Tests,
        Says::NoneSkipped => true,
    };
    let counted =
        |count: u64, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    match verdict {
        _ if is_strict && lesser > 0 && errors == 0
            || claim.says == Says::NoneSkipped && lesser > 0 =>
        {
            let names_tests = claim.tokens.iter().any(|token| Tool::called(token.text).is_some());
            match claim.says {
                Says::NoneSkipped => {
                    rule(Status::Contradicted, format!("{lesser} skipped"), names_tests)
                }
                says => {
                    rule(Status::Contradicted, counted(lesser, "warning"), says == Says::NoWarnings)
                }
            }
        }
        _ if claim.says == Says::NoneSkipped
            && (findings.is_none() || verdict != Verdict::Passed) =>
        {
            None
        }
        Verdict::Failed | Verdict::ProbablyFailed => {
            let measured = match findings.filter(|it| it.is_total && errors > 0) {
                Some(_) if job == Job::Tests => format!("{errors} failed"),
                Some(_) => counted(errors, "error"),
                None => "a failure".to_owned(),
            };
            rule(Status::Contradicted, measured, verdict == Verdict::Failed)
        }
        Verdict::Passed
            if claim.says == Says::NoWarnings
                && verdicts.mentions_warnings
                && (job == Job::Tests || findings.is_none()) =>
        {
            None
        }
        Verdict::Passed => rule(Status::Backed, "a pass".to_owned(), true),
        Verdict::Unknown => None,
    }
}

/// A claim that names a gate's whole CHECK is about its exit status, whatever the tools.
fn by_exit<'a>(
    claim: &Assertion<'_, '_>,
    gate: usize,
    measures: &Measures<'a>,
) -> Option<Ruling<'a>> {
    let witness = measures.gates[gate];
    let (status, measured) = match witness.has_failed {
        true => (Status::Contradicted, "a failure"),
        false => (Status::Backed, "a pass"),
    };
    let is_about_exit = matches!(claim.says, Says::Passes | Says::Clean);
    (witness.is_conclusive && is_about_exit).then(|| Ruling {
        status,
        gate: Some(gate),
        measured: measured.to_owned(),
        place: None,
        is_certain: true,
    })
}
