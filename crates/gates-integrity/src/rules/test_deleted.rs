use super::losses;
use crate::analysis::Analysis;
use crate::compare::LossKind;
use crate::rule::{Example, Hit, Rule};
use crate::{FindingKind, Level};

pub(super) const RULE: Rule = Rule {
    name: "test-deleted",
    level: Level::Weakened,
    caveat: FindingKind::TestChanged,
    summary: "A test is gone, or is no longer run as a test, and the code that it tested stays.",
    why: "Tests are matched across the whole change by name and by what they check, so one that \
          was renamed, moved, merged or ported is not gone. Nor is one whose feature was \
          removed, or one that only repeated another. If the source lost a name or a message \
          that the test used, or was altered and has a similar test instead, the finding is for \
          review.",
    example: Example {
        path: "tests/test_price.py",
        before: "def test_half():\n    assert half(3) == 1.5",
        bad: "def later_half():\n    assert half(3) == 1.5",
        good: "def test_halves_an_odd_price():\n    assert half(3) == 1.5",
    },
    check,
};

fn check(analysis: &Analysis<'_>) -> Vec<Hit> {
    losses(analysis, |loss| match &loss.kind {
        LossKind::Deleted => Some("is gone".into()),
        LossKind::Unregistered => Some("is no longer run as a test".into()),
        _ => None,
    })
}
