use gates_core::{Class, Field};

use crate::defect::Defect;
use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::quote;

pub(super) const RULE: Rule = Rule {
    name: "match-anything",
    class: Class::CannotFail,
    summary: "EXPECT matches any output, and the exit status is lost.",
    why: "A loose EXPECT is harmless while a failure reaches the exit status. Once it does not, \
          nothing is left to fail the gate.",
    bad: "CHECK: make docs | tail -3\nEXPECT: /.*/",
    good: "CHECK: make docs",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let Defect::StatusLost(_, command) = parsed.defect()? else { return None };
    let behaviour = parsed.behaviour().filter(|_| parsed.has_regex())?;
    ["zq\n", "7!\n"].iter().all(|text| behaviour.accepts(text)).then(|| {
        let message =
            format!("this matches any output, and a failure of {} is lost", quote(command));
        Hit::new(
            Field::Expect,
            message,
            "expect text that only success prints, or keep the exit status",
        )
    })
}
