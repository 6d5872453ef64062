use gates_core::Class;

use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    name: "approves-children",
    class: Class::Advice,
    summary: "A branch approves its children's commands.",
    why: "Approving this one CHECK then consents to whatever the child ledgers hold, now or \
          later.",
    bad: "CHECK: gates check --approve gates/leaf-1.md\nEXPECT: ALL MET",
    good: "CHILDREN: gates/leaf-1.md",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let option = parsed.checker_argument(&["--approve"])?;
    let help = "drop `--approve`, or replace CHECK and EXPECT with `CHILDREN:` and the ledgers";
    Some(Hit::in_check(option, "this approves commands that nobody has been shown", help))
}
