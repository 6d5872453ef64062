use gates_core::Class;

use crate::defect::Defect;
use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::quote;

pub(super) const RULE: Rule = Rule {
    name: "http-error-passes",
    class: Class::CannotFail,
    summary: "curl accepts an error page.",
    why: "Without `--fail`, curl exits 0 on a 404 or a 500.",
    bad: "CHECK: curl -s localhost:3000/health && echo UP\nEXPECT: UP",
    good: "CHECK: curl -fs localhost:3000/health && echo UP\nEXPECT: UP",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let Defect::HttpError(command) = parsed.defect()? else { return None };
    let message = format!("{} exits 0 on an HTTP error, and the gate then passes", quote(command));
    let help = "add `--fail` to curl";
    Some(Hit::in_check(command, message, help))
}
