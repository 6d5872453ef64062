//! go test, which names each test under `-v` and otherwise only each package.

use super::tally::is_duration;
use super::{Line, TestSummary};

/// The top-level tests seen since the last package line. Subtests are not counted.
#[derive(Default)]
pub(super) struct Package {
    verbose: bool,
    passed: u64,
    failed: u64,
    skipped: u64,
}

impl Package {
    /// Notes a test's line, or closes the package at "ok  \texample.com/shop\t0.012s".
    pub(super) fn read(&mut self, line: &Line<'_>) -> Option<TestSummary> {
        if line.text.starts_with("=== RUN ") {
            self.verbose = true;
            return None;
        }
        if let Some(result) = line.text.strip_prefix("--- ") {
            self.note(result);
            return None;
        }
        let mut fields = line.text.split_ascii_whitespace();
        let (verdict, name, time) = (fields.next()?, fields.next()?, fields.next()?);
        let no_files = verdict == "?" && line.text.ends_with("[no test files]");
        let finished = matches!(verdict, "ok" | "FAIL")
            && name.parse::<u64>().is_err() // TAP's "ok 1 ..."
            && (time == "(cached)" || (is_duration(time) && time.ends_with('s')));
        if no_files {
            return Some(line.empty_summary("go"));
        }
        if !finished {
            return None;
        }
        let Package { verbose, passed, failed, skipped } = std::mem::take(self);
        let listed = passed > 0 || (verbose && (failed > 0 || skipped > 0));
        let counted = listed || line.text.contains("[no tests to run]");
        Some(TestSummary { passed, failed, skipped, counted, ..line.empty_summary("go") })
    }

    fn note(&mut self, result: &str) {
        match result.split_once(": ") {
            Some((_, name)) if name.contains('/') => {}
            Some(("PASS", _)) => self.passed += 1,
            Some(("FAIL", _)) => self.failed += 1,
            Some(("SKIP", _)) => self.skipped += 1,
            _ => {}
        }
    }
}
