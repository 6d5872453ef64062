use gates_core::{Class, Field};

use crate::model::{FaultKind, UNKNOWN};
use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::quote;

pub(super) const RULE: Rule = Rule {
    name: "empty-output-passes",
    class: Class::CannotFail,
    summary: "EXPECT is met by no output at all, and the exit status is lost.",
    why: "A program that crashes, or is not installed, prints nothing that the search selects. \
          When its status is thrown away too, that silence passes the gate.",
    bad: "CHECK: ./scan.sh 2>/dev/null | sort\nEXPECT: /^$/",
    good: "CHECK: ./scan.sh\nEXPECT: /^$/",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let behaviour = parsed.behaviour().filter(|it| parsed.has_regex() && it.accepts(""))?;
    let mut paths = behaviour.likely_paths().map(|(path, _)| path);
    let command = paths.find_map(|path| {
        let fault = path.faults.first().filter(|fault| fault.kind != FaultKind::Offenders)?;
        let shown = [&path.out, &path.err].map(|text| text.typical.replace(UNKNOWN, ""));
        let is_silent = shown.iter().all(|text| text.trim().is_empty());
        (path.succeeded() && is_silent && !path.losses.is_empty()).then_some(&fault.command)
    })?;
    let message = format!("empty output meets this, also when {} fails", quote(command));
    let help = "keep the exit status, or expect text that only a finished run prints";
    Some(Hit::new(Field::Expect, message, help))
}
