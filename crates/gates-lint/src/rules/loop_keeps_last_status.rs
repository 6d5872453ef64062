use gates_core::Class;

use crate::model::LossCause;
use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::quote;

pub(super) const RULE: Rule = Rule {
    name: "loop-keeps-last-status",
    class: Class::CannotFail,
    summary: "A loop forgets every failure but the last.",
    why: "A loop's status is that of its last round.",
    bad: "CHECK: for f in *.sh; do sh -n \"$f\"; done",
    good: "CHECK: for f in *.sh; do sh -n \"$f\" || exit 1; done",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let command = parsed.status_lost_by(LossCause::Loop)?;
    let message = format!("a failure of {} counts only in the loop's last round", quote(command));
    let help = format!("write {}", quote(&format!("{command} || exit 1")));
    Some(Hit::in_check(command, message, help))
}
