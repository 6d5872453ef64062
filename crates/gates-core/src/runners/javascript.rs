//! node --test, jest, vitest, mocha, bun and deno.

use super::tally::{count_first, count_last, is_duration};
use super::{Line, TestSummary};

/// "# tests 3" (TAP) or "ℹ tests 3" (spec), then a line for each outcome.
pub(super) fn node(line: &Line<'_>) -> Option<TestSummary> {
    fn unmarked(text: &str) -> Option<&str> {
        text.strip_prefix("# ").or_else(|| text.strip_prefix("ℹ "))
    }
    unmarked(line.text)?.strip_prefix("tests ")?.trim_ascii().parse::<u64>().ok()?;
    let counts = || line.below(6).map_while(|text| count_last(unmarked(text)?));
    counts().any(|(_, label)| label == "pass").then(|| line.empty_summary("node").with(counts()))
}

/// "Tests:       1 skipped, 3 passed, 4 total"
pub(super) fn jest(line: &Line<'_>) -> Option<TestSummary> {
    let counts = line.text.strip_prefix("Tests:")?.strip_suffix(" total")?;
    let mut items = counts.rsplit(',');
    items.next()?.trim_ascii().parse::<u64>().ok()?;
    let mut summary = line.empty_summary("jest");
    for item in items {
        // Like pytest, jest leaves out a count of zero.
        summary.add(count_first(item).filter(|&(count, _)| count > 0)?)?;
    }
    Some(summary)
}

/// "Tests  3 passed | 1 skipped (4)"
pub(super) fn vitest(line: &Line<'_>) -> Option<TestSummary> {
    let counts = line.text.strip_prefix("Tests ")?.trim_ascii();
    let mut summary = line.empty_summary("vitest");
    if counts != "no tests" {
        let (counts, total) = counts.strip_suffix(')')?.rsplit_once(" (")?;
        total.parse::<u64>().ok()?;
        counts.split('|').try_for_each(|item| summary.add(count_first(item)?))?;
    }
    Some(summary)
}

/// "3 passing (12ms)", then "1 pending" and "1 failing".
pub(super) fn mocha(line: &Line<'_>) -> Option<TestSummary> {
    let (passed, rest) = count_first(line.text)?;
    is_duration(rest.strip_prefix("passing (")?).then(|| {
        TestSummary { passed, ..line.empty_summary("mocha") }
            .with(line.below(2).map_while(count_first))
    })
}

/// "3 pass", a line for each other outcome, then "Ran 4 tests across 1 file. [9.00ms]".
pub(super) fn bun(line: &Line<'_>) -> Option<TestSummary> {
    let (passed, _) = count_first(line.text).filter(|&(_, label)| label == "pass")?;
    let end =
        line.below(9).position(|text| text.starts_with("Ran ") && text.contains(" across "))?;
    let summary = TestSummary { passed, ..line.empty_summary("bun") };
    Some(summary.with(line.below(end).filter_map(count_first)))
}

/// `error: regex "x" matched 0 tests. Searched 1 file`, which `--pass-with-no-tests` lets pass.
pub(super) fn bun_without_match(line: &Line<'_>) -> Option<TestSummary> {
    let rest = line.text.strip_prefix("error: regex \"")?;
    rest.contains("\" matched 0 tests. ").then(|| line.empty_summary("bun"))
}

/// "ok | 3 passed (2 steps) | 0 failed | 1 ignored (12ms)"
pub(super) fn deno(line: &Line<'_>) -> Option<TestSummary> {
    let counts = line.text.strip_prefix("ok | ").or_else(|| line.text.strip_prefix("FAILED | "))?;
    let (counts, _) = counts.rsplit_once(" (").filter(|(_, time)| is_duration(time))?;
    let mut summary = line.empty_summary("deno");
    counts.split('|').try_for_each(|item| summary.add(count_first(item)?))?;
    Some(summary)
}
