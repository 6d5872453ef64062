use gates_core::Class;

use crate::model::LossCause;
use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::quote;

pub(super) const RULE: Rule = Rule {
    name: "fallback-hides-failure",
    class: Class::CannotFail,
    summary: "`|| true`, `|| echo` or an `else` turns a failure into a pass.",
    why: "The fallback exits 0, and EXPECT does not tell its output from that of success.",
    bad: "CHECK: make lint || echo skipped",
    good: "CHECK: make lint",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let command = parsed.status_lost_by(LossCause::Fallback)?;
    let message = format!("when {} fails, what runs instead still passes the gate", quote(command));
    let help = "remove the fallback, or end it with a failure: `|| { echo failed; exit 1; }`";
    Some(Hit::in_check(command, message, help))
}
