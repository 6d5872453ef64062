use gates_core::{Class, Field};

use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};

const MOST_CRITERIA: usize = 5;

pub(super) const RULE: Rule = Rule {
    name: "covers-many",
    class: Class::Advice,
    summary: "One gate claims more than five criteria.",
    why: "Its one result cannot show which of them were checked, and it passes just as well if \
          some of them have no test.",
    bad: "CRITERIA-FROM: spec.md\n\n- [ ] G1: the export works\n  CHECK: pytest\n  \
          COVERS: R1, R2, R3, R4, R5, R6",
    good: "CRITERIA-FROM: spec.md\n\n- [ ] G1: each order has a row\n  CHECK: pytest -k rows\n  \
           COVERS: R1, R2, R3\n- [ ] G2: amounts are in cents\n  CHECK: pytest -k cents\n  \
           COVERS: R4, R5, R6",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let count = parsed.gate.covers.len();
    (count > MOST_CRITERIA).then(|| {
        let help = "split it into gates that each run the tests for a few of them";
        Hit::new(Field::Covers, format!("this gate claims {count} criteria"), help)
    })
}
