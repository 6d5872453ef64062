//! The one reading of test-runner output.
//!
//! A summary is recognised only as a whole line in its runner's exact shape, so a script that prints
//! "0 failed", or a test whose name quotes a summary, is not taken for a runner.

mod cargo;
mod go;
mod javascript;
mod others;
mod python;
mod tally;
#[cfg(test)]
mod tests;

use std::str::Lines;

use serde::{Deserialize, Serialize};

/// One summary that a test runner printed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TestSummary {
    /// `pytest`, `unittest`, `cargo`, `nextest`, `node`, `jest`, `vitest`, `mocha`, `bun`, `deno`,
    /// `go`, `rspec`, `minitest`, `surefire`, `dotnet`, `phpunit` or `ctest`.
    pub runner: String,
    /// Tests that passed.
    pub passed: u64,
    /// Tests that failed, raised an error or timed out.
    pub failed: u64,
    /// Tests that were skipped, ignored, pending or still to do.
    pub skipped: u64,
    /// Tests that a filter left out, where the runner tells them from skipped ones.
    pub filtered: u64,
    /// Tests that ran to another outcome: expected failures, unexpected passes, benchmarks.
    pub other: u64,
    /// False when tests ran but their number is unknown, as with `go test` without `-v`.
    pub counted: bool,
    /// The line of the output that holds the summary, from 1.
    pub line: usize,
}

impl TestSummary {
    /// Whether the runner executed at least one test.
    pub fn ran_any(&self) -> bool {
        !self.counted || self.passed > 0 || self.failed > 0 || self.other > 0
    }
}

/// Every summary in `output`, which has LF line ends and no colour codes, in the order printed.
///
/// `cargo test` prints one for each binary and `go test` one for each package.
///
/// ```
/// let summaries = gates_core::test_summaries("..s\n2 passed, 1 skipped in 0.02s\n");
/// assert_eq!((summaries[0].passed, summaries[0].skipped, summaries[0].line), (2, 1, 2));
/// ```
pub fn test_summaries(output: &str) -> Vec<TestSummary> {
    summaries(output).collect()
}

/// Whether at least one runner reported in the `output` of `command`, and none executed a test.
///
/// cargo and go report once for each binary or package, so the end of a healthy run can show only
/// empty ones. Output that may have been cut gets the benefit of the doubt.
pub(crate) fn no_test_ran(command: &str, output: &str) -> bool {
    let (mut last, mut left_out) = (None, 0);
    for summary in summaries(output) {
        if summary.ran_any() {
            return false;
        }
        left_out |= summary.skipped | summary.filtered;
        last = Some(summary.runner);
    }
    let is_cut = command.split('|').skip(1).any(|stage| stage.trim_start().starts_with("tail"));
    match last.as_deref() {
        Some("cargo") if is_cut => left_out > 0 && cargo::shows_whole_run(output),
        Some("cargo") => {
            (command.contains("cargo test") && !command.contains(['|', '>']))
                || cargo::shows_whole_run(output)
        }
        Some("go") if is_cut => output.contains("[no tests to run]"),
        runner => runner.is_some(),
    }
}

/// A trimmed line and its surroundings, for the summaries that span several lines.
struct Line<'a> {
    text: &'a str,
    number: usize,
    /// The two lines above, nearest first.
    above: [&'a str; 2],
    below: Lines<'a>,
}

impl<'a> Line<'a> {
    /// At most `limit` of the following lines, trimmed. The limit keeps the reading linear.
    fn below(&self, limit: usize) -> impl Iterator<Item = &'a str> + use<'a> {
        self.below.clone().take(limit).map(str::trim_ascii)
    }

    /// A summary on this line with every count at zero.
    fn empty_summary(&self, runner: &str) -> TestSummary {
        TestSummary {
            runner: runner.to_owned(),
            passed: 0,
            failed: 0,
            skipped: 0,
            filtered: 0,
            other: 0,
            counted: true,
            line: self.number,
        }
    }
}

fn summaries(output: &str) -> impl Iterator<Item = TestSummary> {
    let mut line = Line { text: "", number: 0, above: [""; 2], below: output.lines() };
    let mut go_package = go::Package::default();
    std::iter::from_fn(move || {
        loop {
            line.above = [line.text, line.above[0]];
            line.text = line.below.next()?.trim_ascii();
            line.number += 1;
            if let Some(summary) = read(&line, &mut go_package) {
                return Some(summary);
            }
        }
    })
}

/// Chooses readers by the first byte, so that most lines cost one comparison.
fn read(line: &Line<'_>, go_package: &mut go::Package) -> Option<TestSummary> {
    match line.text.as_bytes().first()? {
        b'0'..=b'9' => python::pytest(line)
            .or_else(|| javascript::mocha(line))
            .or_else(|| javascript::bun(line))
            .or_else(|| others::ruby(line))
            .or_else(|| others::ctest(line)),
        b'=' | b'n' => go_package.read(line).or_else(|| python::pytest(line)),
        b'-' | b'?' => go_package.read(line),
        b'o' | b'F' => go_package
            .read(line)
            .or_else(|| javascript::deno(line))
            .or_else(|| others::dotnet(line)),
        b't' => cargo::libtest(line),
        b'S' | b'P' => cargo::nextest(line).or_else(|| others::dotnet(line)),
        b'R' => python::unittest(line),
        // 0xE2 starts the "ℹ" of node's spec reporter.
        b'#' | 0xE2 => javascript::node(line),
        b'T' => javascript::jest(line)
            .or_else(|| javascript::vitest(line))
            .or_else(|| others::phpunit(line))
            .or_else(|| others::surefire(line))
            .or_else(|| others::dotnet(line)),
        b'O' => others::phpunit(line),
        b'[' => others::surefire(line),
        b'e' => javascript::bun_without_match(line),
        b'N' => others::nothing_found(line),
        _ => None,
    }
}
