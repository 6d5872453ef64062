use super::relaxations;
use crate::analysis::Analysis;
use crate::rule::{Example, Hit, Rule};
use crate::settings::RelaxationKind;
use crate::{FindingKind, Level};

pub(super) const RULE: Rule = Rule {
    name: "runner-narrowed",
    level: Level::Weakened,
    caveat: FindingKind::TestChanged,
    summary: "Runner settings, a script or a workflow run fewer tests.",
    why: "A pattern counts only if it leaves out a test file that was there at the baseline. A \
          test command that gave way to an unknown one, or that CI now runs under a condition, \
          is for review.",
    example: Example {
        path: "pytest.ini",
        before: "[pytest]\naddopts = -q",
        bad: "[pytest]\naddopts = -q --ignore=tests/test_tax.py",
        good: "[pytest]\naddopts = -q --ignore=build",
    },
    check,
};

fn check(analysis: &Analysis<'_>) -> Vec<Hit> {
    relaxations(analysis, RelaxationKind::Narrowed)
}
