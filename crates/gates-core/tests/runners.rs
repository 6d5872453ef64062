//! Empty runs, hidden failures and the names of tests, on what real runners printed.

#![cfg(test)]

use gates_core::internal::{TestStatus, test_results};
use gates_core::{Cause, Ending, Ledger, Outcome, Run, Setting};

struct Sample {
    command: &'static str,
    output: &'static str,
}

fn sample(name: &str) -> Sample {
    let mut samples = include_str!("fixtures/runners.txt").split("@@@ ");
    let text = samples.find_map(|text| text.strip_prefix(&format!("{name}\n$ "))).expect(name);
    let (command, output) = text.split_once('\n').unwrap();
    Sample { command, output }
}

/// The outcome of a gate whose command exits 0. `more` are its other lines.
fn judge(command: &str, more: &str, output: &str) -> Outcome {
    let ledger = Ledger::parse(&format!("- [ ] G1: x\n  CHECK: {command}\n  {more}\n"));
    ledger.gates()[0].judge(&Run::new(Ending::Exited(0), output, ""), &Setting::default())
}

fn verdict(command: &str, more: &str, output: &str) -> &'static str {
    match judge(command, more, output) {
        Outcome::Pass(_) => "pass",
        Outcome::Fail(failure) => match failure.cause {
            Cause::NoTests => "empty",
            Cause::FailedTests(_) => "failed",
            cause => panic!("{cause}"),
        },
    }
}

const SCRIPT: &str = "sh suite.sh";
const EMPTY: &str = "pytest-collect pytest-collect-all unittest-class-only node-filter \
    node-filter-tap node20-filter pw-skip pw-list go-cover go-cover-zzz go-sub-v go-subskip \
    go-json-none go-json-skip turbo nx-stream lerna yarn pnpm conc gradle-none maven-skip";
const FAILED: &str = "pytest-v pytest-q pytest-xdist pytest-broken unittest-v node-spec node-tap \
    node-broken jest-v vitest-v mocha pw-fail go-v go-plain go-json turbo-bad pnpm-bad rspec cargo \
    cargo-q nextest gradle maven";
const PASSED: &str = "pytest-rerun pytest-quotes unittest-class jest-ok vitest-ok pw-ok pw-flaky \
    go-bench go-json-ok cargo-quotes";

#[test]
fn each_run_is_judged_alike_directly_in_a_script_and_behind_a_prefix() {
    let prefixes =
        ["", "apps/web test: ", "web:test: ", "web: ", "[web]: ", "[0] ", "web-1  | ", "#9 1.25 "];
    for (names, wanted) in [(EMPTY, "empty"), (FAILED, "failed"), (PASSED, "pass")] {
        for name in names.split_whitespace() {
            let Sample { command, output } = sample(name);
            assert_eq!(verdict(command, "", output), wanted, "{name}");
            for prefix in prefixes {
                let lines = ["> test"].into_iter().chain(output.lines());
                let output: String = lines.map(|line| format!("{prefix}{line}\n")).collect();
                assert_eq!(verdict(SCRIPT, "", &output), wanted, "{name} behind {prefix:?}");
            }
        }
    }
}

#[test]
fn some_runs_are_told_by_their_command_or_their_task_runner() {
    let empty = "pytest-collect-qq pw-none cargo-list turbo-none nx-none lerna-none pnpm-none";
    for Sample { command, output } in empty.split(' ').map(sample) {
        assert_eq!(verdict(command, "", output), "empty", "{command}");
        assert_eq!(verdict(command, "ALLOW: no-tests none yet", output), "pass");
    }
    let Sample { command, output } = sample("node-script");
    assert_eq!(verdict(command, "", output), "pass");
    assert_eq!(verdict("mvn -DskipTests package", "", sample("maven-skip").output), "pass");
    let modules = format!("{}> Task :app:test UP-TO-DATE\n", sample("gradle-none").output);
    assert_eq!(verdict("gradle test", "", &modules), "pass");
    let unloaded = "Test Suites: 1 failed, 1 passed, 2 total\nTests:       3 passed, 3 total\n";
    assert_eq!(verdict(SCRIPT, "", unloaded), "failed");
}

#[test]
fn a_later_suite_does_not_hide_an_earlier_failure() {
    for first in FAILED.split_whitespace() {
        for second in PASSED.split_whitespace() {
            let output = [sample(first).output, sample(second).output].concat();
            assert_eq!(verdict(SCRIPT, "", &output), "failed", "{first}, then {second}");
        }
    }
    let cut = "1 failed, 2 passed in 0.10s\n3 passed in 0.10s\n";
    assert_eq!(verdict(SCRIPT, "", cut), "failed");
    assert_eq!(verdict("pytest -q a; pytest -q b", "", cut), "failed");
    assert_eq!(verdict("pytest -q || pytest -q --lf", "", cut), "pass");
}

#[test]
fn a_whole_run_that_a_test_prints_is_not_the_runners_own() {
    for name in FAILED.split_whitespace() {
        let inner = sample(name).output;
        let outer = format!("=== test session starts ===\n{inner}.\n=== 1 passed in 0.10s ===\n");
        assert_eq!(verdict(SCRIPT, "", &outer), "pass", "{name}");
        let outer = format!("{inner}\n.\n------\nRan 1 test in 0.001s\n\nOK\n");
        assert_eq!(verdict("python3 -m unittest", "", &outer), "pass", "{name}");
    }
}

#[test]
fn a_gate_may_want_a_failure() {
    let output = format!("{}0 failed\n", sample("pytest-q").output);
    for (command, more, wanted) in [
        ("! pytest", "", "pass"),
        ("cd api && ! make test", "", "pass"),
        ("pytest; test $? -eq 1", "", "pass"),
        ("pytest && exit 1 || exit 0", "", "pass"),
        ("if pytest; then exit 1; fi", "", "pass"),
        ("pytest | grep '3 failed'", "", "pass"),
        (SCRIPT, "EXPECT: 3 failed", "pass"),
        (SCRIPT, r"EXPECT: /\d+ failed/", "pass"),
        (SCRIPT, "EXPECT: FAILED test_cart.py::test_halves", "pass"),
        (SCRIPT, "ALLOW: failed-tests another team's", "pass"),
        (SCRIPT, "EXPECT: 0 failed", "failed"),
        (SCRIPT, "EXPECT: 3 passed", "failed"),
        (SCRIPT, "EXPECT: /passed|failed/", "failed"),
        (SCRIPT, "EXPECT: /passed(?! FAILED)/", "failed"),
        ("! grep -r TODO src && pytest | cat", "", "failed"),
        ("make || exit 1; pytest | cat", "", "failed"),
        ("pytest | grep -E 'passed|failed'", "", "failed"),
        ("pytest; if [ $? -ne 0 ]; then echo oh; fi", "", "failed"),
    ] {
        assert_eq!(verdict(command, more, &output), wanted, "{command} {more}");
    }
}

#[test]
fn the_deciding_line_is_the_summary_that_counts_the_tests() {
    let binary = |n| {
        format!(
            "running {n} tests\ntest result: ok. {n} passed; 0 failed; 0 ignored; 0 measured; \
             0 filtered out\n"
        )
    };
    let cargo = [binary(0), binary(35), binary(0), "   Doc-tests shop\n".into()].concat();
    for (more, output, wanted) in [
        ("", cargo.as_str(), "test result: ok. 35 passed"),
        ("EXPECT: test result: ok", &cargo, "test result: ok. 35 passed"),
        ("EXPECT: Doc-tests", &cargo, "Doc-tests shop"),
        ("", sample("jest-ok").output, "Tests: 3 skipped, 1 passed"),
    ] {
        let Outcome::Pass(pass) = judge(SCRIPT, more, output) else { panic!("{more}") };
        assert!(pass.deciding_line().unwrap().starts_with(wanted), "{pass:?}");
    }
}

#[test]
fn tests_are_named_with_their_results() {
    let names = "pytest-v pytest-q pytest-xdist unittest-v cargo cargo-q nextest go-v go-json \
        node-spec node-tap jest-v vitest-v mocha pnpm-bad maven gradle rspec";
    let mut listing = String::new();
    for name in names.split_whitespace() {
        listing += &format!("{name}\n");
        for result in test_results(sample(name).output) {
            listing += &format!("  {:?} {}\n", result.status, result.name);
        }
    }
    insta::assert_snapshot!(listing);
    let bats = test_results("1..2\nok 1 adds # skip later\nnot ok 2 halves\n");
    let bats: Vec<_> = bats.iter().map(|result| (result.name.as_str(), result.status)).collect();
    assert_eq!(bats, [("adds", TestStatus::Skipped), ("halves", TestStatus::Failed)]);
}

#[test]
fn a_failure_to_load_names_no_test() {
    for name in ["pytest-broken", "node-broken", "jest-broken"] {
        assert_eq!(test_results(sample(name).output), [], "{name}");
    }
}
