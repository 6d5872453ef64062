use proptest::prelude::*;

use super::{Command, Reading, test_results, test_summaries};

fn is_empty(command: &str, output: &str) -> bool {
    Reading::of(output).no_test_ran(Command(command))
}

/// For a command that does not show how the runner was called.
fn no_test_ran(output: &str) -> bool {
    is_empty("make check", output)
}

const CARGO_EMPTY: &str = "\nrunning 0 tests\n\ntest result: ok. 0 passed; 0 failed; 0 ignored; \
    0 measured; 0 filtered out; finished in 0.00s\n\n";
const CARGO_TWO: &str = "\nrunning 3 tests\n\ntest result: ok. 2 passed; 0 failed; 1 ignored; \
    0 measured; 0 filtered out; finished in 0.00s\n\n";
const CARGO_STDERR: &str = "    Finished `test` profile in 0.1s\n     Running unittests \
    src/lib.rs (target/debug/deps/shop-1f)\n   Doc-tests shop\n";

/// Output, runner, and the passed, failed and skipped counts.
#[rustfmt::skip]
const SUMMARIES: &[(&str, &str, [u64; 3])] = &[
    ("==== 1 failed, 5 passed, 2 skipped, 1 warning in 65.20s (0:01:05) ====", "pytest", [5, 1, 2]),
    ("5 passed, 1 xfailed, 3 deselected in 0.02s", "pytest", [5, 0, 0]),
    ("Ran 8 tests in 0.001s\n\nFAILED (failures=1, errors=1, skipped=1)", "unittest", [5, 2, 1]),
    ("s.\n-----\nRan 1 test in 0.001s\n\nOK (skipped=1)", "unittest", [1, 0, 1]),
    (CARGO_TWO, "cargo", [2, 0, 1]),
    ("  Summary [ 0.1s] 6 tests run: 5 passed (1 slow, 2 flaky), 1 failed, 2 skipped", "nextest", [5, 1, 2]),
    ("# tests 7\n# suites 0\n# pass 5\n# fail 0\n# cancelled 0\n# skipped 1\n# todo 1", "node", [5, 0, 2]),
    ("ℹ tests 6\nℹ suites 1\nℹ pass 5\nℹ fail 1", "node", [5, 1, 0]),
    ("Test Suites: 1 passed, 1 total\nTests:       2 skipped, 5 passed, 7 total", "jest", [5, 0, 2]),
    (" Test Files  1 passed (1)\n      Tests  1 failed | 5 passed (6)", "vitest", [5, 1, 0]),
    ("  5 passing (9ms)\n  2 pending\n  1 failing", "mocha", [5, 1, 2]),
    (" 5 pass\n 2 skip\n 0 fail\n 9 expect() calls\nRan 7 tests across 1 file. [9.00ms]", "bun", [5, 0, 2]),
    ("ok | 5 passed (3 steps) | 0 failed | 2 ignored (12ms)", "deno", [5, 0, 2]),
    ("=== RUN   TestA\n--- PASS: TestA (0.00s)\n    --- PASS: TestA/x (0.00s)\n--- SKIP: TestB (0.00s)\nPASS\nok  \tshop\t0.1s", "go", [1, 0, 1]),
    ("8 examples, 1 failure, 2 pending", "rspec", [5, 1, 2]),
    ("7 runs, 9 assertions, 0 failures, 0 errors, 2 skips", "minitest", [5, 0, 2]),
    ("[INFO] Tests run: 7, Failures: 0, Errors: 0, Skipped: 2, Time elapsed: 0.1 s -- in ATest\n[WARNING] Tests run: 7, Failures: 0, Errors: 0, Skipped: 2", "surefire", [5, 0, 2]),
    ("Passed!  - Failed:     0, Passed:     5, Skipped:     2, Total:     7, Duration: 5 ms - a.dll", "dotnet", [5, 0, 2]),
    ("Test summary: total: 6, failed: 1, succeeded: 5, skipped: 0, duration: 1.0s", "dotnet", [5, 1, 0]),
    ("Test Run Successful.\nTotal tests: 7\n     Passed: 5\n    Skipped: 2", "dotnet", [5, 0, 2]),
    ("Test run summary: Passed!\n  total: 5\n  failed: 0\n  succeeded: 5\n  skipped: 0", "dotnet", [5, 0, 0]),
    ("OK (5 tests, 9 assertions)", "phpunit", [5, 0, 0]),
    ("Tests: 8, Assertions: 9, Failures: 1, Skipped: 2.", "phpunit", [5, 1, 2]),
    ("86% tests passed, 1 tests failed out of 7\n\n\t  3 - slow (Skipped)", "ctest", [5, 1, 1]),
];

#[test]
fn reads_each_runner() {
    for &(output, runner, counts) in SUMMARIES {
        let summaries = test_summaries(output);
        let read: Vec<_> =
            summaries.iter().map(|s| (&*s.runner, [s.passed, s.failed, s.skipped])).collect();
        assert_eq!(read, [(runner, counts)], "{output}");
        assert!(!no_test_ran(output), "{output}");
    }
}

#[test]
fn gives_a_summary_for_each_binary_with_its_line() {
    let summaries = test_summaries(&format!("{CARGO_TWO}{CARGO_EMPTY}"));
    assert_eq!(summaries.iter().map(|s| s.line).collect::<Vec<_>>(), [4, 9]);
}

#[test]
fn a_bare_go_package_ran_an_unknown_number() {
    let summaries = test_summaries("ok  \tshop\t(cached)\tcoverage: 80.0% of statements\n");
    assert!(!summaries[0].counted && summaries[0].ran_any());
}

#[test]
fn notices_a_run_without_tests() {
    for output in [
        "===== no tests ran in 0.01s =====",
        "no tests ran in 0.00s",
        "4 deselected in 0.00s",
        "ss\n2 skipped, 1 warning in 0.01s",
        "-----\nRan 0 tests in 0.000s\n\nOK",
        "ss\n-----\nRan 2 tests in 0.000s\n\nOK (skipped=2)",
        &format!("{CARGO_EMPTY}{CARGO_EMPTY}"),
        &format!("{CARGO_EMPTY}    Finished `test` profile in 0.1s\n"),
        &format!("{CARGO_EMPTY}{CARGO_EMPTY}{CARGO_STDERR}"),
        "     Summary [   0.000s] 0 tests run: 0 passed, 2 skipped",
        "1..0\n# tests 0\n# suites 0\n# pass 0\n# fail 0",
        "Tests:       3 skipped, 3 total",
        "No tests found, exiting with code 0",
        "No test files found, exiting with code 0",
        "      Tests  3 skipped (3)",
        "  0 passing (1ms)",
        "ok | 0 passed | 0 failed | 2 filtered out (1ms)",
        "?   \tshop\t[no test files]\nok  \tshop/cart\t0.002s [no tests to run]",
        "=== RUN   TestA\n--- SKIP: TestA (0.00s)\nPASS\nok  \tshop\t0.1s",
        "error: regex \"zz\" matched 0 tests. Searched 1 file (skipping 2 tests) [6.00ms]",
        "0 examples, 0 failures",
        "[INFO] No tests to run.",
        "No tests executed!",
        "No tests were found!!!",
    ] {
        assert!(no_test_ran(output), "{output}");
    }
}

#[test]
fn leaves_ordinary_output_alone() {
    for output in [
        "",
        "0 passed",
        "0 failed",
        "0 passed, 0 failed in 0.10s",
        "Tests: 0 failed, 9 total",
        "0 passing",
        "2 warnings in 0.31s",
        "3 files skipped in 0.31s",
        "# tests 0",
        "ok 1 - prints no tests ran in 0.01s",
        "✔ says No tests found, exiting with code 0",
        "1 xfailed in 0.01s",
        "?   \tshop\t[no test files]\nok  \tshop/cart\t0.002s",
        "--- SKIP: TestLast (0.00s)\nPASS\nok  \tshop\t0.1s",
        "no tests ran in 0.01s\n3 passed in 0.20s",
        &format!("{CARGO_TWO}{CARGO_EMPTY}{CARGO_STDERR}"),
    ] {
        assert!(!no_test_ran(output), "{output}");
    }
}

#[test]
fn the_tail_of_a_cargo_run_proves_nothing() {
    let last_lines = CARGO_EMPTY.trim_start_matches("\nrunning 0 tests\n");
    assert!(!no_test_ran(last_lines));
    // All that `cargo test -q | tail -5` leaves.
    assert!(!no_test_ran(CARGO_EMPTY));
    assert!(!no_test_ran(&format!("{CARGO_EMPTY}{CARGO_STDERR}")));
    assert!(!no_test_ran(&format!("   Doc-tests shop\n{CARGO_EMPTY}")));
}

#[test]
fn the_command_settles_whether_output_was_cut() {
    assert!(is_empty("cargo test -q", CARGO_EMPTY));
    assert!(!is_empty("cargo test -q | tail -10", &CARGO_EMPTY.repeat(2)));
    assert!(!is_empty("go test ./... | tail -1", "?   \tshop/util\t[no test files]"));
    assert!(is_empty("go test ./...", "?   \tshop/util\t[no test files]"));
}

#[test]
fn notices_a_cargo_filter_that_matches_nothing() {
    let filtered = CARGO_EMPTY.replace("0 filtered", "3 filtered");
    let stderr = CARGO_STDERR.replace("Doc-tests shop", "Running tests/a.rs (target/debug/deps/a)");
    assert!(no_test_ran(&format!("{filtered}{filtered}\n{stderr}")));
    assert!(no_test_ran(&format!("{filtered}{CARGO_EMPTY}\n{CARGO_STDERR}")));
    // With `-q`.
    assert!(no_test_ran(&filtered));
    assert!(no_test_ran(&format!("{filtered}{CARGO_EMPTY}")));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_summaries_stay_within_the_output(
        (sample, ..) in prop::sample::select(SUMMARIES),
        at in 0_usize..80,
        noise in "\\PC{0,4}|9{19}|\n",
    ) {
        let (head, tail) = sample.split_at(sample.floor_char_boundary(at));
        let output = format!("{head}{noise}{tail}");
        let output = format!("{output}\n[a] {}", output.replace('\n', "\n[a] "));
        for result in test_results(&output) {
            prop_assert!((1..=output.lines().count()).contains(&result.line));
        }
        for summary in test_summaries(&output) {
            prop_assert!((1..=output.lines().count()).contains(&summary.line));
        }
    }
}
