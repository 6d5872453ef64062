//! An assessment in a few words, for a status bar or a prompt.

use gates_core::{Assessment, GateStatus, State, Verdict};

/// One short line, such as `3/5 met` or `5/5 met, 1 weakened`. Whatever stands between a full count
/// and a verdict of all met is named.
pub fn line(assessment: &Assessment) -> String {
    let count = |counts: &dyn Fn(&GateStatus) -> bool| {
        assessment.gates.iter().filter(|it| counts(it)).count()
    };
    let is_gate = |it: &GateStatus| it.kind.is_gate() && it.state != State::Weakened;
    match assessment.verdict() {
        Verdict::Invalid if assessment.gates.is_empty() => return "no valid ledger".to_owned(),
        Verdict::Invalid => return "invalid".to_owned(),
        Verdict::Retired => return "no task".to_owned(),
        _ => {}
    }
    let mut line =
        format!("{}/{} met", count(&|it| is_gate(it) && it.state == State::Met), count(&is_gate));
    let others = [
        (assessment.count(State::Weakened), "weakened"),
        (
            count(&|it| !it.kind.is_gate() && it.state.is_open() && it.state != State::Weakened),
            "more open",
        ),
        (assessment.findings.iter().filter(|it| it.is_error()).count(), "refused by lint"),
        (assessment.count(State::Abandoned), "abandoned"),
        (assessment.count(State::Waiting), "waiting"),
        (
            assessment.caveats.len(),
            if assessment.caveats.len() == 1 { "caveat" } else { "caveats" },
        ),
    ];
    line.extend(
        others
            .iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, what)| format!(", {number} {what}")),
    );
    line
}
