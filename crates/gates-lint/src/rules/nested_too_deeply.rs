use gates_core::{Class, Field};

use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    name: "nested-too-deeply",
    class: Class::Advice,
    summary: "CHECK nests more than 64 levels deep.",
    why: "Lint does not read such a command, so it cannot say whether the gate can fail.",
    bad: "CHECK: $($($( … 65 levels … )))",
    good: "CHECK: ./check.sh",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    parsed.is_too_deep().then(|| {
        let message = "this nests more than 64 levels deep, and was not read";
        Hit::new(Field::Check, message, "move the command into a script and run that")
    })
}
