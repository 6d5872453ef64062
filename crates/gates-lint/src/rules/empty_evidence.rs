use gates_core::{Class, Field};

use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::{among, words};

pub(super) const RULE: Rule = Rule {
    name: "empty-evidence",
    class: Class::Advice,
    summary: "A manual gate's evidence says only that it is done.",
    why: "Evidence should let a reader look at the same thing.",
    bad: "- [x] G1: the legend fits\n  EVIDENCE: done",
    good: "- [x] G1: the legend fits\n  EVIDENCE: docs/chart.png, at 320 px wide",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    const EMPTY: &str = "done ok okay yes verified checked confirmed complete completed works \
                         working passed pass good looks fine lgtm tested manually all it is n a x";
    let evidence = parsed.gate.evidence.as_deref().filter(|_| parsed.gate.is_manual())?;
    let lower = evidence.to_lowercase();
    let says_nothing = words(&lower).all(|word| among(EMPTY, word));
    (parsed.gate.ticked && says_nothing && !lower.contains(|c: char| c.is_ascii_digit())).then(
        || {
            let help = "say what was seen and where: a file and line, a quotation or a measurement";
            Hit::new(Field::Evidence, "this evidence gives a reader nothing to look at", help)
        },
    )
}
