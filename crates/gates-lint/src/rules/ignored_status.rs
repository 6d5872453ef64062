use gates_core::Class;

use crate::model::LossCause;
use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::quote;

pub(super) const RULE: Rule = Rule {
    name: "ignored-status",
    class: Class::CannotFail,
    summary: "A later command replaces the status that matters.",
    why: "After `;` the next command runs whatever happened, and only the last status counts.",
    bad: "CHECK: make test; echo TESTED\nEXPECT: TESTED",
    good: "CHECK: make test && echo TESTED\nEXPECT: TESTED",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let command = parsed.status_lost_by(LossCause::Sequence)?;
    let message = format!("the gate passes even when {} fails", quote(command));
    let help = format!("make the rest depend on it: {}", quote(&format!("{command} && …")));
    Some(Hit::in_check(command, message, help))
}
