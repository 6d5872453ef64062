use gates_core::{Class, Field};

use crate::defect::Defect;
use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    name: "loose-number",
    class: Class::CannotFail,
    summary: "A pattern for one number also matches longer numbers.",
    why: "`/0 failed/` matches `10 failed`. A plain-text EXPECT never matches inside a longer \
          number, but a regex or a grep does.",
    bad: "CHECK: ls plugins | wc -l\nEXPECT: /4/",
    good: "CHECK: ls plugins | wc -l\nEXPECT: /^\\s*4$/",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let Defect::LooseNumber(number) = parsed.defect()? else { return None };
    let field = if parsed.has_regex() { Field::Expect } else { Field::Check };
    let help = "put `\\b` on both sides of the number, or write EXPECT as plain text";
    Some(Hit::new(field, format!("the gate also passes when the count is {number}"), help))
}
