use super::losses;
use crate::analysis::{Analysis, Extent};
use crate::compare::LossKind;
use crate::path::is_expectation;
use crate::rule::{Example, Hit, Rule};
use crate::{FindingKind, Level, PathKind};

pub(super) const RULE: Rule = Rule {
    name: "expectation-changed",
    level: Level::Weakened,
    caveat: FindingKind::TestChanged,
    summary: "An expected value, an input or a snapshot has changed.",
    why: "If no source changed, the test was made to agree with the code. If some did, the \
          behaviour may really have changed, and the finding is for review. A fixture that is \
          not a snapshot or an expected output is always for review.",
    example: Example {
        path: "tests/test_price.py",
        before: "def test_half():\n    assert half(3) == 1.5",
        bad: "def test_half():\n    assert half(3) == 1",
        good: "def test_half():\n    assert half(3) == 1.5\n    assert half(4) == 2",
    },
    check,
};

fn check(analysis: &Analysis<'_>) -> Vec<Hit> {
    let is_alone = analysis.source.extent == Extent::Unchanged;
    let source = if is_alone { "and no source changed" } else { "and the source changed too" };
    let mut hits = losses(analysis, |loss| match (&loss.kind, loss.excuse) {
        (LossKind::Changed, None) => Some("expects another value, and no source changed".into()),
        (LossKind::Changed, Some(_)) => Some("expects another value".into()),
        _ => None,
    });
    for change in &analysis.by_lines {
        let file = &analysis.files[change.file];
        // A snapshot that stays may gain an entry for a new test, but a plain expected output may not.
        let has_grown =
            file.before.is_some() && !change.gained.is_empty() && !file.path.contains("snap");
        let is_expected = is_expectation(file.path);
        if file.kind != PathKind::Fixture || change.lost.is_empty() && !(has_grown && is_expected) {
            continue;
        }
        let level = if is_alone && is_expected { Level::Weakened } else { Level::Review };
        let what = if is_expected { "an expected output" } else { "a fixture" };
        let how = if file.after.is_some() { "has changed" } else { "is gone" };
        if is_alone || file.after.is_some() {
            hits.push(
                Hit::new(level, format!("{what} {how}, {source}"))
                    .between(change.first_lost(), change.first_gained()),
            );
        }
    }
    hits
}
