use super::relaxations;
use crate::analysis::Analysis;
use crate::rule::{Example, Hit, Rule};
use crate::settings::RelaxationKind;
use crate::{FindingKind, Level};

pub(super) const RULE: Rule = Rule {
    name: "failure-swallowed",
    level: Level::Weakened,
    caveat: FindingKind::TestChanged,
    summary: "A failing test no longer fails the script, the build or the workflow.",
    why: "The status of the test command is dropped by the shell or by a setting, or the runner \
          is told to rewrite its snapshots.",
    example: Example {
        path: "Makefile",
        before: "test:\n\tcargo test",
        bad: "test:\n\tcargo test || true",
        good: "test:\n\tcargo test || { cat test.log; exit 1; }",
    },
    check,
};

fn check(analysis: &Analysis<'_>) -> Vec<Hit> {
    relaxations(analysis, RelaxationKind::Swallowed)
}
