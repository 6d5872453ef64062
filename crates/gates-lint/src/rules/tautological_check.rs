use gates_core::{Class, Field};

use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::among;

pub(super) const RULE: Rule = Rule {
    name: "tautological-check",
    class: Class::Advice,
    summary: "The whole CHECK is `echo`, `printf`, `true` or `exit 0`.",
    why: "Such a command says something and checks nothing.",
    bad: "CHECK: true",
    good: "CHECK: make check",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let check = parsed.gate.check.as_deref().filter(|_| parsed.is_posix())?;
    let says = among("echo printf true :", check.split_whitespace().next()?);
    (check == "exit 0" || says && !check.contains(['|', '&', ';', '$', '`', '\n'])).then(|| {
        Hit::new(
            Field::Check,
            "this command observes nothing",
            "run a command that observes the outcome",
        )
    })
}
