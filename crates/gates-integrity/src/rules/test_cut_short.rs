use super::losses;
use crate::analysis::Analysis;
use crate::compare::LossKind;
use crate::model::Reason;
use crate::rule::{Example, Hit, Rule};
use crate::{FindingKind, Level};

pub(super) const RULE: Rule = Rule {
    name: "test-cut-short",
    level: Level::Weakened,
    caveat: FindingKind::TestChanged,
    summary: "An assertion that always ran now comes after an exit, or stands in a branch.",
    why: "A test that returns early passes. A branch is not reported if its other arm asserts or \
          fails too.",
    example: Example {
        path: "tests/test_price.py",
        before: "def test_half():\n    assert half(3) == 1.5",
        bad: "def test_half():\n\
              \x20   if half(3) != 1.5:\n\
              \x20       return\n\
              \x20   assert half(3) == 1.5",
        good: "def test_half():\n\
              \x20   if half(3) != 1.5:\n\
              \x20       pytest.fail(\"not a half\")",
    },
    check,
};

fn check(analysis: &Analysis<'_>) -> Vec<Hit> {
    losses(analysis, |loss| match &loss.kind {
        LossKind::Blocked { how: Reason::Exit, .. } => {
            Some("can now end before its assertions".into())
        }
        LossKind::Blocked { how: Reason::Branch, is_always } => Some(format!(
            "has an assertion that {}",
            if *is_always { "is never reached" } else { "now runs only sometimes" }
        )),
        _ => None,
    })
}
