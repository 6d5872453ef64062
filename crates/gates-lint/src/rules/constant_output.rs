use gates_core::{Class, Field};

use crate::defect::Defect;
use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    name: "constant-output",
    class: Class::CannotFail,
    summary: "CHECK looks at nothing that the work changes.",
    why: "A command that only prints its own text, in the shell or in an inline script, passes \
          before the work is begun.",
    bad: "CHECK: node -e \"console.log('cache works')\"\nEXPECT: cache works",
    good: "CHECK: node test/cache.js\nEXPECT: cache works",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    matches!(parsed.defect()?, Defect::Constant).then(|| {
        let help = "run something that fails when the outcome is false, or make the gate manual";
        Hit::new(Field::Check, "nothing about the work can change this command's result", help)
    })
}
