use gates_core::Class;

use crate::defect::Defect;
use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::quote;

pub(super) const RULE: Rule = Rule {
    name: "unasserted-output",
    class: Class::CannotFail,
    summary: "CHECK lists, counts or reports, and nothing judges the result.",
    why: "`git status`, `find`, `wc` and a script that prints a labelled value all exit 0 \
          whatever they find. EXPECT has to pin the value, not the label.",
    bad: "CHECK: git status --short && echo CLEAN\nEXPECT: CLEAN",
    good: "CHECK: test -z \"$(git status --short)\" && echo CLEAN\nEXPECT: CLEAN",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let Defect::Unasserted(command) = parsed.defect()? else { return None };
    let message = format!("the gate passes whatever {} finds", quote(command));
    let help = "put the wanted value in EXPECT, or test it in CHECK: `test -z \"$(…)\"`";
    Some(Hit::in_check(command, message, help))
}
