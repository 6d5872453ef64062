use gates_core::{Class, Field};

use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    name: "always-fails",
    class: Class::CannotPass,
    summary: "No way through CHECK exits 0.",
    why: "A gate passes only on exit 0, whatever it prints.",
    bad: "CHECK: make check; exit 1",
    good: "CHECK: make check || exit 1",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    parsed.behaviour()?.never_passes().then(|| {
        let help = "let the last command be the one whose success meets the gate";
        Hit::new(Field::Check, "every way through this command ends in failure", help)
    })
}
