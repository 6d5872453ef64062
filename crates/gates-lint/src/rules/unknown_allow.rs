use gates_core::{Allow, Class, Field};

use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::quote;

pub(super) const RULE: Rule = Rule {
    name: "unknown-allow",
    class: Class::Advice,
    summary: "ALLOW names no rule.",
    why: "A misspelt waiver waives nothing.",
    bad: "ALLOW: manual-gates judged by eye",
    good: "ALLOW: manual-gate judged by eye",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let known = || parsed.options.rule_names().chain(Allow::RUN_RULES.iter().copied());
    let mut names = parsed.gate.allow.iter().map(|allow| allow.rule.as_str());
    let unknown = names
        .find(|name| !known().any(|known| known == *name) && !parsed.options.is_foreign(name))?;
    let help =
        format!("write `ALLOW: {}` and the reason", crate::options::nearest(unknown, known()));
    Some(Hit::new(Field::Allow, format!("no rule is named {}", quote(unknown)), help).at(unknown))
}
