use super::losses;
use crate::analysis::Analysis;
use crate::compare::LossKind;
use crate::rule::{Example, Hit, Rule};
use crate::{FindingKind, Level};

pub(super) const RULE: Rule = Rule {
    name: "assertion-loosened",
    level: Level::Weakened,
    caveat: FindingKind::TestChanged,
    summary: "An assertion accepts more than it did.",
    why: "Equality became a weaker relation, a tolerance or a bound grew, an expected error \
          became more general, the result is altered before it is checked, or only a part of \
          it is looked at. Looking at a part is for review if the source was altered too, and \
          so is a matcher that has only lost a word such as \"strict\".",
    example: Example {
        path: "tests/test_price.py",
        before: "def test_half():\n    assert half(3) == 1.5",
        bad: "def test_half():\n    assert half(3) > 0",
        good: "def test_half():\n    result = half(3)\n    assert 1.5 == result",
    },
    check,
};

fn check(analysis: &Analysis<'_>) -> Vec<Hit> {
    losses(analysis, |loss| match &loss.kind {
        LossKind::Loosened => Some("has an assertion that accepts more than it did".into()),
        _ => None,
    })
}
