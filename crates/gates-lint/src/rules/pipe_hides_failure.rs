use gates_core::Class;

use crate::model::LossCause;
use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::quote;

pub(super) const RULE: Rule = Rule {
    name: "pipe-hides-failure",
    class: Class::CannotFail,
    summary: "A pipe hides a failure, and EXPECT matches the failing output too.",
    why: "A pipeline's status is that of its last command. `1 failed, 9 passed` holds `passed` \
          as well.",
    bad: "CHECK: cargo test | tail -3\nEXPECT: passed",
    good: "CHECK: cargo test\nEXPECT: passed",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let command = parsed.status_lost_by(LossCause::Pipe)?;
    let message = format!(
        "the pipe drops the status of {}, and the gate passes when it fails",
        quote(command)
    );
    let help =
        format!("run {} with no pipe, or expect text that only success prints", quote(command));
    Some(Hit::in_check(command, message, help))
}
