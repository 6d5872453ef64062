use super::losses;
use crate::analysis::Analysis;
use crate::compare::LossKind;
use crate::rule::{Example, Hit, Rule};
use crate::{FindingKind, Level};

pub(super) const RULE: Rule = Rule {
    name: "assertion-removed",
    level: Level::Weakened,
    caveat: FindingKind::TestChanged,
    summary: "A test has lost an assertion.",
    why: "An assertion that moved to a helper, a table or another test is not lost, and nor is \
          one that a stronger assertion implies.",
    example: Example {
        path: "tests/test_price.py",
        before: "def test_split():\n\
              \x20   bill = split(9)\n\
              \x20   assert bill[\"each\"] == 4\n\
              \x20   assert bill[\"left\"] == 1",
        bad: "def test_split():\n    bill = split(9)\n    assert bill[\"each\"] == 4",
        good: "def test_split():\n    assert split(9) == {\"each\": 4, \"left\": 1}",
    },
    check,
};

fn check(analysis: &Analysis<'_>) -> Vec<Hit> {
    losses(analysis, |loss| match &loss.kind {
        LossKind::Removed => Some("has lost an assertion".into()),
        _ => None,
    })
}
