//! Text for what a change has done to the tests.

use anstyle::Style;
use gates_core::text::clip;
use gates_core::{TestChange, TestLevel};

use super::{BAD, GOOD, Text, WARY};
use crate::test_assessment;
use gates_core::internal::{counted, defused};

impl Text {
    /// Each of `tests` with what was there, the two ways out, and a count.
    pub fn integrity(&self, base: &str, tests: &[TestChange]) -> String {
        let mut out = String::new();
        for test in tests {
            let (style, label) = match (test.level, &test.amended) {
                (TestLevel::Weakened, _) => (BAD, "WEAKENED"),
                (_, Some(_)) => (WARY, "AMENDED"),
                (_, None) => (WARY, "REVIEW"),
            };
            out +=
                &self.line(style, label, &format!("{}, {}", test.file, clip(&test.summary(), 400)));
            out += &self.before_and_after(test);
            out.extend(
                test.amended.iter().map(|why| self.line(Style::new(), "  AMEND:", &clip(why, 300))),
            );
        }
        let weakened = test_assessment(tests).gates;
        let next = weakened.first().and_then(|first| self.commands.for_all(&weakened).next(first));
        out.extend(next.map(|next| defused(&format!("next: {next}\n"))));
        let rest = format!(
            "{} to review, since {}",
            tests.len() - weakened.len(),
            base.get(..12).unwrap_or(base)
        );
        out + &match weakened.len() {
            0 => self.line(GOOD, "INTEGRITY OK", &format!("({rest})")),
            count => self.line(
                BAD,
                "INTEGRITY FINDINGS:",
                &format!("{}, {rest}", counted(count, "weakening")),
            ),
        }
    }

    /// The old lines and the new, with their indentation.
    pub(super) fn before_and_after(&self, test: &TestChange) -> String {
        let sides = [(BAD, "  -", &test.was), (GOOD, "  +", &test.now)].into_iter();
        let lines = sides.flat_map(|(style, sign, text)| {
            text.iter().flat_map(|text| text.lines()).map(move |line| {
                let indent = " ".repeat(line.len() - line.trim_start_matches([' ', '\t']).len());
                self.line(style, &format!("{sign}{indent}"), line)
            })
        });
        lines.collect()
    }
}
