//! Everything in an assessment that points at a line, in one shape for the tools that annotate.

use crate::text::one_line;
use crate::{Assessment, Finding, GateStatus, Level, State};

/// An unmet gate, a diagnostic, a lint finding or a caveat.
pub struct Problem<'a> {
    /// The file to look at.
    pub file: &'a str,
    /// The line to look at, from 1.
    pub line: usize,
    /// Whether it stands in the way.
    pub level: Level,
    /// The lint rule, or the gate's reason.
    pub rule: String,
    /// What it is about, on one line.
    pub title: String,
    /// Several lines, with no other control character.
    pub message: String,
}

impl Problem<'_> {
    /// Whether its level is an error.
    pub fn is_error(&self) -> bool {
        self.level == Level::Error
    }
}

/// How many of the [`problems`] are gates, which come first.
pub fn gate_count(assessment: &Assessment) -> usize {
    assessment.gates.len() - assessment.count(State::Met)
}

/// The problems of `assessment`, the gates first.
pub fn problems(assessment: &Assessment) -> Vec<Problem<'_>> {
    let gates =
        assessment.gates.iter().filter(|gate| gate.state != State::Met).map(|gate| Problem {
            file: gate.test.as_ref().map_or(&gate.ledger, |test| &test.file),
            line: gate.test.as_ref().map_or(gate.line, |test| test.line),
            level: if gate.state.is_open() { Level::Error } else { Level::Warn },
            rule: gate
                .test
                .as_ref()
                .map_or_else(|| gate.reason.to_string(), |test| test.rule.clone()),
            title: one_line(&format!("{} {}", gate.name(), gate.title)),
            message: explanation(gate),
        });
    let diagnostics = assessment.diagnostics.iter().map(|diagnostic| Problem {
        file: &diagnostic.file,
        line: diagnostic.line,
        level: diagnostic.level,
        rule: "invalid".to_owned(),
        title: "gates".to_owned(),
        message: lines([&diagnostic.message].into_iter().chain(&diagnostic.help)),
    });
    let findings =
        assessment.findings.iter().filter(|finding| finding.waived.is_none()).map(of_finding);
    let caveats = assessment.caveats.iter().map(|caveat| Problem {
        file: &caveat.file,
        line: caveat.line,
        level: Level::Warn,
        rule: caveat.kind.to_string(),
        title: one_line(&format!("{} {}", caveat.name(), caveat.kind)),
        message: lines([&caveat.message]),
    });
    gates.chain(diagnostics).chain(findings).chain(caveats).collect()
}

fn of_finding(finding: &Finding) -> Problem<'_> {
    Problem {
        file: &finding.file,
        line: finding.span.line,
        level: finding.level,
        rule: finding.rule.clone(),
        title: one_line(&format!(
            "{} {}",
            finding.gate.as_deref().unwrap_or_default(),
            finding.rule
        )),
        message: lines([&finding.message, &finding.help]),
    }
}

/// Why a gate is not met, with any failure's lines.
pub fn explanation(gate: &GateStatus) -> String {
    let failure = gate.history.failure.as_ref().map(ToString::to_string).unwrap_or_default();
    let head = match gate.detail.is_empty() {
        true => gate.reason.to_string(),
        false => format!("{}: {}", gate.reason, gate.detail),
    };
    let sides = gate.test.iter().flat_map(|test| [("was", &test.was), ("now", &test.now)]);
    let sides: Vec<String> =
        sides.filter_map(|(name, text)| Some(format!("{name}: {}", text.as_ref()?))).collect();
    lines(
        [&head]
            .into_iter()
            .chain(&sides)
            .map(String::as_str)
            .chain(failure.lines().filter(|line| *line != gate.detail)),
    )
}

fn lines<T: AsRef<str>>(parts: impl IntoIterator<Item = T>) -> String {
    parts.into_iter().map(|part| one_line(part.as_ref())).collect::<Vec<_>>().join("\n")
}
