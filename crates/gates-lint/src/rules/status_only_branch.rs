use gates_core::Class;

use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    name: "status-only-branch",
    class: Class::Advice,
    summary: "A branch only reads its children's recorded status.",
    why: "The parent then trusts what the children wrote down, and re-runs none of it.",
    bad: "CHECK: gates status gates/leaf-1.md\nEXPECT: ALL MET",
    good: "CHILDREN: gates/leaf-1.md",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let option = parsed.checker_argument(&["status", "--status"])?;
    let help =
        "replace CHECK and EXPECT with `CHILDREN:` and the ledgers, or use `check --reverify`";
    Some(Hit::in_check(option, "this reads the children's status and re-runs nothing", help))
}
