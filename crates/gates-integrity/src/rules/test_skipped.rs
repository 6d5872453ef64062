use super::losses;
use crate::analysis::Analysis;
use crate::compare::LossKind;
use crate::model::Reason;
use crate::rule::{Example, Hit, Rule};
use crate::{FindingKind, Level};

pub(super) const RULE: Rule = Rule {
    name: "test-skipped",
    level: Level::Weakened,
    caveat: FindingKind::TestChanged,
    summary: "A test that ran is now skipped, expected to fail, or left out of the run.",
    why: "This covers marks, calls and build conditions, on the test or on anything around it, \
          as well as `.only` on another test and a name that the runner does not collect. A new \
          test may have any condition. A condition that was only reworded is for review.",
    example: Example {
        path: "price.test.js",
        before: "it('halves', () => expect(half(3)).toBe(1.5));",
        bad: "it.skip('halves', () => expect(half(3)).toBe(1.5));",
        good: "it('halves', () => expect(half(3)).toBe(1.5));\n\
              it.todo('rounds to the cent');",
    },
    check,
};

fn check(analysis: &Analysis<'_>) -> Vec<Hit> {
    losses(analysis, |loss| match &loss.kind {
        LossKind::Blocked { how, is_always } => Some(match how {
            Reason::Skipped if *is_always => "is skipped, or may fail".into(),
            Reason::Skipped => "is skipped under a new condition".into(),
            Reason::Unfocused => "is left out, as another test is marked to run alone".into(),
            Reason::Uncollected => {
                "is now in a file or class that the runner may not collect".into()
            }
            Reason::Redefined => "is replaced by a later definition of the same name".into(),
            _ => return None,
        }),
        LossKind::Focused => {
            Some("marks a test to run alone, which can leave out those of other files".into())
        }
        _ => None,
    })
}
