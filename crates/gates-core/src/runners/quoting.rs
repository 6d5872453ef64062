//! Tells a runner's own summary from one that a test printed.
//!
//! A summary is quoted only if a later one can be shown to belong to the run around it. In doubt
//! it is taken for a run of its own, as when a script runs one suite after another.

use std::collections::HashMap;
use std::ops::Range;

use super::reading::Report;
use super::results::{self, TestStatus};
use super::tally::count_first;

/// How runners start an account of a failure, which may name only a file that did not load.
const FAILURE_MARKS: [&str; 5] = ["ERROR ", "FAIL ", "✖ ", "not ok ", "1) "];

/// The lines between the openings of runs and their summaries, sorted and apart.
#[derive(Default)]
pub(super) struct Runs(Vec<Range<usize>>);

impl Runs {
    pub(super) fn enclose(&self, line: usize) -> bool {
        let next = self.0.get(self.0.partition_point(|run| run.end <= line));
        next.is_some_and(|run| run.contains(&line))
    }

    /// Adds a run that ends after all the others.
    fn add(&mut self, run: Range<usize>) {
        self.0.truncate(self.0.partition_point(|earlier| earlier.start < run.start));
        let start = self.0.pop_if(|last| last.end > run.start).map_or(run.start, |last| last.start);
        self.0.push(start..run.end);
    }
}

/// What the output shows between one summary and the one before it.
#[derive(Clone, Default)]
struct Lead {
    /// Whether the line that opens a run of this runner was there to be matched.
    is_opened: bool,
    is_indented: bool,
    shows_progress: bool,
    names_a_failure: bool,
}

/// Marks the quoted ones among `reports`, which are those of `output` in order.
pub(super) fn mark(output: &str, reports: &mut [Report]) -> Runs {
    if reports.is_empty() {
        return Runs::default();
    }
    let (runs, mut leads) = survey(output, reports);
    if reports.len() > 1 && reports.iter().any(|report| report.has_failures) {
        for result in results::in_stream(output) {
            let after = reports.partition_point(|report| report.summary.line < result.line);
            if let Some(lead) = leads.get_mut(after) {
                lead.names_a_failure |= result.status == TestStatus::Failed;
                lead.shows_progress |= result.status == TestStatus::Passed;
            }
        }
    }
    for (report, pair) in reports.iter_mut().zip(leads.windows(2)) {
        let (own, next) = (&pair[0], &pair[1]);
        // A real failure comes with its test's name, unless the output was cut down to summaries.
        let is_bare = !own.names_a_failure && !next.names_a_failure;
        let run_goes_on = !next.is_opened && (own.is_opened || next.shows_progress);
        report.is_quoted = runs.enclose(report.summary.line)
            || (own.is_indented && !next.is_indented)
            || (report.has_failures && is_bare && run_goes_on);
    }
    runs
}

fn survey(output: &str, reports: &[Report]) -> (Runs, Vec<Lead>) {
    let (mut runs, mut leads, mut lead) = (Runs::default(), Vec::new(), Lead::default());
    let mut open: HashMap<&str, Vec<usize>> = HashMap::new();
    for (number, line) in (1..).zip(output.lines()) {
        let Some(summary) = reports.get(leads.len()).map(|report| &report.summary) else { break };
        let text = line.trim_ascii();
        if summary.line == number {
            // `pytest -q` has no opening, and no frame round its summary.
            let is_quiet = summary.runner == "pytest" && !text.starts_with('=');
            let openings = open.get_mut(summary.runner.as_str()).filter(|_| !is_quiet);
            let opening = openings.and_then(Vec::pop);
            opening.into_iter().for_each(|start| runs.add(start..number));
            lead.is_opened = opening.is_some();
            lead.is_indented = line.len() - line.trim_ascii_start().len() > margin(&summary.runner);
            leads.push(std::mem::take(&mut lead));
        } else if let Some(runner) = opened_by(text) {
            let openings = open.entry(runner).or_default();
            // go announces each test, and not the run.
            openings.extend((runner != "go" || openings.is_empty()).then_some(number));
        } else {
            let is_dots = text.contains('.') && text.bytes().all(|mark| b".sx".contains(&mark));
            lead.shows_progress |= is_dots || text.starts_with("PASS ");
            lead.names_a_failure |= FAILURE_MARKS.iter().any(|mark| text.starts_with(mark));
        }
    }
    (runs, leads)
}

/// The runner that starts a run with this line.
fn opened_by(text: &str) -> Option<&'static str> {
    let counts_tests = |verb: &str| {
        text.strip_prefix(verb).and_then(count_first).is_some_and(|(_, s)| s.starts_with("test"))
    };
    Some(match text.as_bytes().first()? {
        b'=' if text.starts_with("=== RUN ") => "go",
        b'=' if text.contains("= test session starts =") => "pytest",
        b'r' if counts_tests("running ") => "cargo",
        b'S' if counts_tests("Starting ") => "nextest",
        b'R' if counts_tests("Running ") => "playwright",
        b'R' if text.starts_with("RUN  v") => "vitest",
        b'T' if text.starts_with("TAP version ") => "node",
        b'[' if text.ends_with(" T E S T S") => "surefire",
        _ => return None,
    })
}

/// How far the runner indents its own summary. Runners indent what they pass on from a test.
fn margin(runner: &str) -> usize {
    match runner {
        "vitest" | "nextest" => 6,
        "mocha" | "playwright" | "bun" => 2,
        _ => 0,
    }
}
