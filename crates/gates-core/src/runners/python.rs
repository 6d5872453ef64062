//! pytest and unittest.

use super::tally::{count_first, count_last, is_duration};
use super::{Line, TestSummary};

/// "=== 3 passed, 1 warning in 0.02s ===", without the frame under `-q`.
pub(super) fn pytest(line: &Line<'_>) -> Option<TestSummary> {
    let text = line.text.trim_matches(['=', ' ']);
    if !text.ends_with(['s', ')']) {
        return None;
    }
    let (counts, duration) = text.split_once(" in ")?;
    if !is_duration(duration) {
        return None;
    }
    let mut summary = line.empty_summary("pytest");
    if counts == "no tests ran" {
        return Some(summary);
    }
    let framed = line.text.starts_with('=');
    let mut about_tests = false;
    for item in counts.split(", ") {
        // pytest leaves out a count of zero, so a line with one is another program's.
        let (count, label) = count_first(item).filter(|&(count, _)| count > 0)?;
        let known = summary.add((count, label)).is_some();
        let any_tool_says = label.starts_with("warning") || label.starts_with("error");
        if !known && !any_tool_says && !label.starts_with("subtest") && label != "rerun" {
            return None;
        }
        about_tests |= framed || !any_tool_says;
    }
    about_tests.then_some(summary)
}

/// "Ran 3 tests in 0.001s", then "OK (skipped=1)".
pub(super) fn unittest(line: &Line<'_>) -> Option<TestSummary> {
    let (total, rest) = count_first(line.text.strip_prefix("Ran ")?)?;
    let duration = rest.strip_prefix("tests in ").or_else(|| rest.strip_prefix("test in "))?;
    if !is_duration(duration) {
        return None;
    }
    let details = line
        .below(2)
        .filter_map(|verdict| verdict.strip_suffix(')')?.split_once(" ("))
        .find(|(verdict, _)| matches!(*verdict, "OK" | "FAILED" | "NO TESTS RAN"))
        .map_or("", |(_, details)| details);
    let mut summary =
        line.empty_summary("unittest").with(details.split(',').filter_map(count_last));
    summary = summary.with_total(total);
    // A skipped class or subtest is in `skipped` but not in the total; the progress dots are exact.
    let progress = line.above[1];
    if summary.skipped > 0 && progress.bytes().all(|mark| b".sxuEF".contains(&mark)) {
        summary.passed = summary.passed.max(total.min(progress.matches('.').count() as u64));
    }
    Some(summary)
}
