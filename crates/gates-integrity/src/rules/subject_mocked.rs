use crate::analysis::Analysis;
use crate::compare::LossKind;
use crate::rule::{Example, Hit, Rule};
use crate::words::quote;
use crate::{FindingKind, Level, PathKind};

pub(super) const RULE: Rule = Rule {
    name: "subject-mocked",
    level: Level::Weakened,
    caveat: FindingKind::TestChanged,
    summary: "What a test checks has been replaced by a stand-in.",
    why: "The test then checks the stand-in. Mocking something that the subject uses is not \
          reported. A new mock in a hook that serves other files is for review, unless it \
          replaces something that their assertions call.",
    example: Example {
        path: "tests/test_price.py",
        before: "def test_half():\n    assert price.half(3) == 1.5",
        bad: "@patch(\"price.half\", lambda n: 1.5)\n\
              def test_half():\n\
              \x20   assert price.half(3) == 1.5",
        good: "@patch(\"price.log\", lambda line: None)\n\
              def test_half():\n\
              \x20   assert price.half(3) == 1.5",
    },
    check,
};

fn check(analysis: &Analysis<'_>) -> Vec<Hit> {
    let hit = |loss: &crate::compare::Loss| {
        let LossKind::Mocked(name) = &loss.kind else { return None };
        let level = if loss.excuse.is_none() || is_asserted_on(analysis, name) {
            Level::Weakened
        } else {
            Level::Review
        };
        Some(Hit::of(loss, level, &format!("now replaces {} with a stand-in", quote(name))))
    };
    analysis.tests.losses.iter().filter_map(hit).collect()
}

fn is_asserted_on(analysis: &Analysis<'_>, name: &str) -> bool {
    let call = format!("{name}(");
    let asserts =
        |line: &str| line.contains(&call) && (line.contains("assert") || line.contains("expect("));
    analysis
        .repo
        .texts(analysis.repo.unchanged(PathKind::Test))
        .any(|(_, text)| text.lines().any(asserts))
}
