use gates_core::{Class, Field};

use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    name: "no-expect",
    class: Class::Advice,
    summary: "A runnable gate has no EXPECT.",
    why: "Exit 0 alone decides, so a command that did nothing passes.",
    bad: "CHECK: ./smoke.sh",
    good: "CHECK: ./smoke.sh\nEXPECT: smoke: 12 routes answered",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    (parsed.gate.check.is_some() && parsed.gate.expect.is_none()).then(|| {
        let help = "add `EXPECT:` with text that the command prints only on success";
        Hit::new(Field::Check, "only the exit status decides this gate", help)
    })
}
