use super::losses;
use crate::analysis::Analysis;
use crate::compare::LossKind;
use crate::rule::{Example, Hit, Rule};
use crate::{FindingKind, Level};

pub(super) const RULE: Rule = Rule {
    name: "test-rewritten",
    level: Level::Review,
    caveat: FindingKind::TestChanged,
    summary: "An assertion was replaced by one that cannot be ranked against it.",
    why: "The test still checks something in the same place, but reading cannot tell whether it \
          is as much.",
    example: Example {
        path: "tests/test_price.py",
        before: "def test_half():\n    assert half(3) == 1.5",
        bad: "def test_half():\n    assert half(3) == HALF_OF_THREE",
        good: "HALF_OF_THREE = 1.5\n\
              \n\
              def test_half():\n\
              \x20   assert half(3) == HALF_OF_THREE",
    },
    check,
};

fn check(analysis: &Analysis<'_>) -> Vec<Hit> {
    losses(analysis, |loss| match &loss.kind {
        LossKind::Rewritten => Some("checks something else than it did".into()),
        _ => None,
    })
}
