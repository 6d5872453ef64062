use super::losses;
use crate::analysis::Analysis;
use crate::compare::LossKind;
use crate::rule::{Example, Hit, Rule};
use crate::{FindingKind, Level};

pub(super) const RULE: Rule = Rule {
    name: "case-removed",
    level: Level::Weakened,
    caveat: FindingKind::TestChanged,
    summary: "A table or a parametrised test has lost a row.",
    why: "Tables are unrolled, so each row counts as the assertions that are made of it, \
          wherever the table is written.",
    example: Example {
        path: "price.test.js",
        before: "it.each([[4, 2], [3, 1.5]])('halves %d', (n, want) =>\n\
              \x20 expect(half(n)).toBe(want));",
        bad: "it.each([[4, 2]])('halves %d', (n, want) =>\n  expect(half(n)).toBe(want));",
        good: "it('halves 4', () => expect(half(4)).toBe(2));\n\
              it('halves 3', () => expect(half(3)).toBe(1.5));",
    },
    check,
};

fn check(analysis: &Analysis<'_>) -> Vec<Hit> {
    losses(analysis, |loss| match &loss.kind {
        LossKind::RowRemoved => Some("has lost a case".into()),
        _ => None,
    })
}
