use super::losses;
use crate::analysis::Analysis;
use crate::compare::LossKind;
use crate::model::Reason;
use crate::rule::{Example, Hit, Rule};
use crate::{FindingKind, Level};

pub(super) const RULE: Rule = Rule {
    name: "assertion-vacuous",
    level: Level::Weakened,
    caveat: FindingKind::TestChanged,
    summary: "An assertion can no longer fail the test.",
    why: "It is always true, or compares a value with itself, or its failure is caught and \
          dropped.",
    example: Example {
        path: "tests/test_price.py",
        before: "def test_half():\n    assert half(3) == 1.5",
        bad: "def test_half():\n    assert half(3) == half(3)",
        good: "def test_half():\n    assert half(3) == 3 / 2",
    },
    check,
};

fn check(analysis: &Analysis<'_>) -> Vec<Hit> {
    losses(analysis, |loss| match &loss.kind {
        LossKind::Vacuous => Some("has an assertion that cannot fail".into()),
        LossKind::Blocked { how: Reason::Swallowed, .. } => {
            Some("has an assertion whose failure is dropped".into())
        }
        _ => None,
    })
}
