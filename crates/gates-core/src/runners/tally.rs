//! Lists of counts, such as "3 passed, 1 skipped" and "Passed: 3, Skipped: 1".

use super::TestSummary;

/// Splits "12 passed" into 12 and "passed".
pub(super) fn count_first(item: &str) -> Option<(u64, &str)> {
    let item = item.trim_ascii();
    let (digits, label) = item.split_at(item.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, label.strip_prefix(' ')?.trim_ascii()))
}

/// Splits "Passed: 12", "skipped=12" or "pass 12" into 12 and the label.
pub(super) fn count_last(item: &str) -> Option<(u64, &str)> {
    let (label, digits) = item.trim_ascii().rsplit_once([' ', '='])?;
    Some((digits.parse().ok()?, label.trim_end_matches([' ', ':'])))
}

/// Whether `text` starts like "0.12s", "12ms" or "3 seconds".
pub(super) fn is_duration(text: &str) -> bool {
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    unit.len() < text.len() && unit.trim_start().starts_with(['s', 'm', 'h'])
}

impl TestSummary {
    /// Adds a count under its label. `None` when no runner uses the label.
    pub(super) fn add(&mut self, (count, label): (u64, &str)) -> Option<()> {
        let label = label.split_once(" (").map_or(label, |(label, _remark)| label);
        let field = match label.to_ascii_lowercase().as_str() {
            "passed" | "pass" | "passing" | "succeeded" => &mut self.passed,
            "failed" | "fail" | "failing" | "failure" | "failures" | "error" | "errors"
            | "cancelled" | "timed out" | "exec failed" => &mut self.failed,
            "skipped" | "skip" | "skips" | "ignored" | "pending" | "todo" | "incomplete" => {
                &mut self.skipped
            }
            "deselected" | "filtered out" => &mut self.filtered,
            "xfailed"
            | "xpassed"
            | "measured"
            | "expected fail"
            | "expected failures"
            | "unexpected successes" => &mut self.other,
            _ => return None,
        };
        *field = field.saturating_add(count);
        Some(())
    }

    /// Adds the items that are counts of tests, passing over the rest ("2 warnings").
    pub(super) fn with<'a>(mut self, items: impl Iterator<Item = (u64, &'a str)>) -> Self {
        for item in items {
            self.add(item);
        }
        self
    }

    /// For runners that print a total: the tests not otherwise accounted for passed.
    pub(super) fn with_total(mut self, total: u64) -> Self {
        self.passed =
            [self.failed, self.skipped, self.other].into_iter().fold(total, u64::saturating_sub);
        self
    }
}
