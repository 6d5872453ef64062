use super::relaxations;
use crate::analysis::Analysis;
use crate::rule::{Example, Hit, Rule};
use crate::settings::RelaxationKind;
use crate::{FindingKind, Level};

pub(super) const RULE: Rule = Rule {
    name: "coverage-lowered",
    level: Level::Weakened,
    caveat: FindingKind::TestChanged,
    summary: "A coverage floor is lower, or gone.",
    why: "Leaving more files out of the measurement is for review.",
    example: Example {
        path: ".coveragerc",
        before: "[report]\nfail_under = 90",
        bad: "[report]\nfail_under = 60",
        good: "[report]\nfail_under = 92",
    },
    check,
};

fn check(analysis: &Analysis<'_>) -> Vec<Hit> {
    relaxations(analysis, RelaxationKind::Coverage)
}
