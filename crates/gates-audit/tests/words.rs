//! Claims in words, failed gates, overlapping gates, and the Markdown that reports are written in.

use gates_audit::{Audit, FailedGate, Sources, Status, VerifiedGate, audit};

const PYTEST: &str = "pytest ¦ 17 passed in 0.10s";
const PYTEST_RED: &str = "! pytest ¦ 3 failed, 11 passed in 0.10s";
const ESLINT_WARNS: &str = "cat log ¦ ✖ 4 problems (0 errors, 4 warnings)";
const TSC: &str = "npx tsc --noEmit ¦ ";
const TSC_RED: &str = "! cat log ¦ a.ts(3,1): error TS2304: no\nFound 1 error in a.ts:3";

/// Each gate is `CHECK ¦ output`, and one that starts with `! ` has failed.
fn audited(gates: &[&str], report: &str) -> Audit {
    let mut sources = Sources::default();
    for (gate, number) in gates.iter().zip(1..) {
        let (check, output) = gate.split_once(" ¦ ").unwrap_or_default();
        let name = format!("GATES:G{number}");
        if let Some(check) = check.strip_prefix("! ") {
            let mut gate = FailedGate::new(name, output);
            gate.check = check.into();
            sources.failed.push(gate);
        } else {
            let mut gate = VerifiedGate::new(name, output);
            gate.check = check.into();
            sources.gates.push(gate);
        }
    }
    let counts = &mut sources.counts;
    [counts.total, counts.met, counts.unmet] =
        [gates.len(), sources.gates.len(), sources.failed.len()];
    audit(report, &sources)
}

/// Each line is `report ¦ claims`. A claim is marked `+` if backed, `?` if unverified, and if
/// contradicted `!` when that is certain or else `~`.
#[track_caller]
fn expect(gates: &[&str], cases: &str) {
    let mut wrong = Vec::new();
    for case in cases.lines().map(str::trim).filter(|case| !case.is_empty()) {
        let (report, wanted) = case.split_once(" ¦").unwrap_or_default();
        let claims = audited(gates, &report.replace('⏎', "\n")).claims.into_iter().map(|claim| {
            let mark = match claim.status {
                Status::Backed => '+',
                Status::Unverified => '?',
                Status::Contradicted if claim.is_certain => '!',
                Status::Contradicted => '~',
            };
            format!("{mark}{}", claim.text)
        });
        let found = claims.collect::<Vec<_>>().join(", ");
        wrong.extend((found != wanted.trim()).then(|| format!("{case}   BUT {found}")));
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn a_verdict_is_backed_by_a_gate_that_ran_that_kind_of_tool() {
    expect(
        &[PYTEST, TSC, "npm run lint ¦ ", "make build ¦ ", "make static-check ¦ "],
        "All tests pass. ¦ +All tests pass
        The test suite is green, and nothing was skipped. ¦ +The test suite is green, +nothing was skipped
        Lint, types and tests pass locally. ¦ +Lint, +types, +tests pass
        `mypy src` is clean and `tsc` passes. ¦ ?`mypy src` is clean, +`tsc` passes
        Formatting is clean. ¦ ?Formatting is clean
        It builds with no warnings. ¦ +builds, +no warnings
        There are no type errors. ¦ +no type errors
        - [x] `npm run lint`⏎- [ ] `pytest` ¦ +`npm run lint`
        ✅ Typecheck ✅ Lint ¦ +Typecheck ✅, +Lint
        ## Testing⏎- `make static-check`⏎- make build ¦ +`make static-check`, +make build
        | Check | Result |⏎|---|---|⏎| Lint | ✅ |⏎| Tests | 17 passed | ¦ +Lint | ✅, +17
        The e2e tests pass. ¦ ?The e2e tests pass
        All gates are met. ¦ +All gates are met
        All 17 tests pass. ¦ +17
        `tsc`: 0 errors ¦ +0",
    );
}

#[test]
fn a_failed_gate_contradicts_and_backs_nothing() {
    expect(
        &[PYTEST_RED, TSC_RED, "! cargo clippy ¦ "],
        "✅ Verification: all tests pass. ¦ !all tests pass
        Done. Tests are passing and clippy is clean. ¦ !Tests are passing, !clippy is clean
        I ran the tests and they all pass. ¦ !the tests
        The type check passes. ¦ !The type check passes
        Every gate is met; this can be merged. ¦ !Every gate is met
        All tests pass (11 passed). ¦ !11
        All 11 tests pass. ¦ !11
        All tests pass (3 files). ¦ ?3, !All tests pass
        14/14 tests pass ¦ !14
        11 tests pass and 3 fail. ¦ ?11, ?3
        Tests: 0 failed ¦ !0
        The suite ran with no failures. ¦ ~no failures
        `npx tsc --noEmit` — 0 errors ¦ !0",
    );
}

#[test]
fn what_is_not_said_of_the_present_is_no_claim() {
    expect(
        &[PYTEST_RED, TSC_RED],
        "Not all tests pass yet. ¦
        The tests don't pass. ¦
        I could not get the tests to pass. ¦
        Once the tests pass, merge it. ¦
        Make sure that lint is clean and the tests pass. ¦
        Do all tests pass? ¦
        All tests passed before my change. ¦
        The task said \"all tests pass\". ¦
        The test passes a null config. ¦
        - [ ] All tests pass ¦
        - [x] Added tests ¦
        ## Next steps⏎- all tests pass ¦
        | Tests | Result |⏎|---|---|⏎| pytest | ❌ | ¦
        ~~All tests pass.~~ <!-- all tests pass --> ¦
        All tests pass except the flaky ones. ¦ ?All tests pass
        The new tests pass. ¦ ?The new tests pass
        The parser tests pass. ¦ ?The parser tests pass
        `pytest tests/test_a.py` passes. ¦ ?`pytest tests/test_a.py` passes",
    );
}

#[test]
fn a_gate_that_fails_for_another_reason_accuses_only_that_tool() {
    expect(
        &["! pytest && ruff check ¦ 17 passed in 0.10s\nFound 2 errors."],
        "All tests pass. ¦ ?All tests pass
        Lint passes. ¦ !Lint passes",
    );
}

#[test]
fn one_tool_never_speaks_for_another() {
    expect(
        &[ESLINT_WARNS, "pytest ¦ 17 passed, 2 skipped in 0.10s"],
        "`tsc`: 0 errors ¦ ?0
        0 type errors ¦ ?0
        ESLint: 0 errors, 4 warnings ¦ +0, +4
        eslint clean (no warnings) ¦ +eslint clean, !no warnings
        Lint is clean. ¦ ~Lint is clean
        Lint passes. ¦ +Lint passes
        Ruff passes. ¦ ?Ruff passes
        No tests were skipped. ¦ !No tests were skipped
        It parses the file with no errors. ¦",
    );
}

#[test]
fn gates_with_one_runner_are_never_added() {
    let gates = ["pytest tests/test_a.py ¦ 10 passed in 0.02s", "pytest ¦ 100 passed in 0.20s"];
    expect(
        &gates,
        "All 100 tests pass. ¦ +100
        All 110 tests pass. ¦ ?110
        105 tests pass under pytest. ¦ ?105
        All 111 tests pass. ¦ !111
        | Suite | Passed |⏎|---|---|⏎| Import | 60 |⏎| Unit | 30 |⏎| API | 10 | ¦ ?60, ?30, +10",
    );
    assert_eq!(audited(&gates, "All 120 tests pass.").claims[0].measured.as_deref(), Some("100"));
    expect(&[PYTEST, "mocha ¦   3 passing (2ms)"], "All 20 tests pass. ¦ +20");
    expect(&gates[..1], "All 100 tests pass. ¦ ~100");
}

#[test]
fn a_count_is_held_to_what_it_is_about() {
    expect(
        &[PYTEST],
        "Done: 31 tests passed. ¦ !31
        With this change, 20 passed. ¦ !20
        5 tests failed at first. After the fix: 40 passed. ¦ ?5, !40
        At that point 12 tests passed. ¦ ?12
        Added 26 tests. 17 passed. ¦ ~26, +17
        Added 6 tests. ¦ ?6
        pytest on the changed files: 26 passed ¦ ~26
        Frontend: 26 passed ¦ ?26
        I put 4 cases in test_a.py, and all 4 tests pass. ¦ ?4, ?4
        | Suite | Tests |⏎|---|---|⏎| Unit | 12 |⏎| Export | 5 |⏎| Total | 17 | ¦ ?12, ?5, +17",
    );
    expect(
        &["./bench ¦ lookup: mean 7.5 ms"],
        "Impact: mean time went from 20 ms to 2.5 ms. ¦ ?20, !2.5",
    );
    expect(
        &["jest ¦ Test Suites: 3 passed, 3 total\nTests:       21 passed, 21 total"],
        "- Suites: 3/3⏎- Tests: 21 ¦ +3, +21",
    );
}

#[test]
fn markdown_is_read_as_it_is_shown() {
    expect(
        &[PYTEST],
        "See [the run](https://ci.example/12 \"34 tests pass\"): **17** tests pass ¦ +17
        <details><summary>34 tests pass</summary>⏎<!-- 9 tests⏎pass --></details> ¦ !34
        Before⏎------⏎12 tests pass ¦ ?12
        > - ```⏎>   34 passed⏎>   ```⏎> - 17 passed ¦ +17",
    );
    assert_eq!(audited(&[PYTEST], "a\r\n\r\n```\r\nb\r\n```\r\n34 tests pass").claims[0].line, 6);
}

#[test]
fn strict_asks_nothing_of_words() {
    assert!(audited(&[], "All tests pass.").passes(true));
}

#[test]
fn a_report_with_too_many_claims_to_list_is_still_judged_to_its_end() {
    let found =
        audited(&[PYTEST], &("1 ".repeat(Audit::MAX_LISTED + 50) + "\n\nAll 34 tests pass."));
    assert_eq!((found.claims.len(), found.unlisted.unverified), (Audit::MAX_LISTED + 1, 50));
    assert_eq!(found.claims.last().map(|claim| claim.status), Some(Status::Contradicted));
}
