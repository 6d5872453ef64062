use gates_core::{Class, Field};

use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    name: "manual-gate",
    class: Class::Advice,
    summary: "No command proves the gate.",
    why: "A manual gate rests on its author's word. One that names a SIGNOFF is not reported.",
    bad: "EVIDENCE: pending",
    good: "SIGNOFF: design lead",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    (parsed.gate.is_manual() && parsed.gate.signoff.is_none()).then(|| {
        let help = "add a `CHECK:`, or a `SIGNOFF:` naming who must vouch for it";
        Hit::new(Field::Title, "no command proves this gate", help)
    })
}
