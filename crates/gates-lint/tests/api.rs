//! Levels, waivers, spans, limits and the generated reference.

mod common;

use gates_core::{Ledger, Level};
use gates_lint::{Options, lint, reference};

fn rules_drawn(ledger: &Ledger, options: &Options) -> Vec<String> {
    lint(ledger, options).into_iter().map(|finding| finding.rule).collect()
}

fn level(check: &str, expect: &str) -> Option<Level> {
    common::defect(&common::ledger("it holds", check, Some(expect))).map(|finding| finding.level)
}

#[test]
fn only_what_the_text_proves_is_an_error() {
    assert_eq!(level("make; echo BUILT", "BUILT"), Some(Level::Error));
    assert_eq!(level("test -f a", "present"), Some(Level::Error));
    assert_eq!(level("grep -c a b", "0"), Some(Level::Error));
    assert_eq!(level("cargo test | tail -3", "passed"), Some(Level::Warn));
    assert_eq!(level("./build.sh", "exit 0"), Some(Level::Warn));
}

#[test]
fn a_level_can_be_changed_or_turned_off() {
    let ledger = common::ledger("it builds", "make; echo BUILT", Some("BUILT"));
    let mut options = Options::default();
    options.set_level("ignored-status", "warn").unwrap();
    assert_eq!(lint(&ledger, &options)[0].level, Level::Warn);
    options.set_level("ignored-status", "off").unwrap();
    assert_eq!(lint(&ledger, &options), []);
}

#[test]
fn an_unknown_rule_or_level_names_the_nearest() {
    let error = |rule, level| Options::default().set_level(rule, level).unwrap_err().to_string();
    assert!(error("week-expect", "off").ends_with("the nearest is `weak-expect`"));
    assert!(error("weak-expect", "warning").ends_with("the nearest is `warn`"));
}

#[test]
fn a_waived_finding_carries_its_reason() {
    let text = "- [ ] G1: a\n  CHECK: make || true\n  ALLOW: fallback-hides-failure only a warm-up\n  ALLOW: no-tests none yet\n";
    let findings = lint(&Ledger::parse(text), &Options::default());
    let waivers: Vec<_> = findings.iter().map(|f| (&*f.rule, f.waived.as_deref())).collect();
    assert_eq!(waivers, [("fallback-hides-failure", Some("only a warm-up")), ("no-expect", None)]);
}

#[test]
fn an_abandoned_gate_draws_nothing() {
    let ledger = Ledger::parse(
        "- [ ] G1: a\n  CHECK: true\n- [ ] G2: b\n\nABANDON: G1 moot\nABANDON: G2 moot\n",
    );
    assert_eq!(lint(&ledger, &Options::default()), []);
}

#[test]
fn another_shell_draws_no_shell_finding() {
    let mut options = Options::default();
    for check in ["Get-Content a.txt | Select-String b; echo FOUND", "dir a >nul & echo FOUND"] {
        assert_eq!(lint(&common::ledger("it holds", check, Some("FOUND")), &options), []);
    }
    options.set_posix_shell(false);
    assert_eq!(
        rules_drawn(&common::ledger("it holds", "make; echo ok", Some("ok")), &options),
        ["weak-expect"]
    );
}

#[test]
fn a_span_points_at_the_line_at_fault() {
    let text = "- [ ] G1: a\r\n  CHECK: cd app\r\n    make lint || true\r\n    echo LINTED\r\n";
    let ledger = Ledger::parse(text);
    let span = common::defect(&ledger).unwrap().span;
    assert_eq!((&ledger.text()[span.range()], span.line), ("make lint", 3));
}

#[test]
fn deep_nesting_is_refused() {
    let ledger = common::ledger("it holds", &"$(".repeat(100_000), Some("nested"));
    assert_eq!(rules_drawn(&ledger, &Options::default()), ["nested-too-deeply"]);
}

#[test]
fn a_check_with_too_many_paths_draws_no_error() {
    for check in [
        format!("{}echo END", "make; ".repeat(500)),
        format!("echo END {}", "$(make) ".repeat(500)),
        format!("{}make{}; echo END", "for a in 1 2 3; do ".repeat(60), "; done".repeat(60)),
        format!("{}make{}", "echo \"$(".repeat(63), ")\"".repeat(63)),
        format!("a=END; {}echo $a", "a=$a$a; ".repeat(200)),
        "f() { f; f; }; f; echo END".into(),
    ] {
        assert_ne!(level(&check, "END"), Some(Level::Error), "{check}");
    }
}

#[test]
fn the_rule_reference_is_current() {
    let page = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/lint-rules.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(page, reference()).unwrap();
    }
    let written = std::fs::read_to_string(page).unwrap_or_default();
    assert!(written == reference(), "run `UPDATE_DOCS=1 cargo test -p gates-lint`");
}

#[test]
fn an_unknown_waiver_is_reported_on_its_own_line() {
    let text = "- [ ] G1: it builds\n  ALLOW: no-expect not weak\n  CHECK: make weak\n  \
                ALLOW: weak-expect none\n  - **Allow:** weak a reason\n";
    for line_end in ["\n", "\r\n", "\r"] {
        let ledger = Ledger::parse(&text.replace('\n', line_end));
        let findings = lint(&ledger, &Options::default());
        let span = findings.iter().find(|finding| finding.rule == "unknown-allow").unwrap().span;
        assert_eq!((span.line, &ledger.text()[span.range()]), (5, "weak"));
        assert!(ledger.text()[span.end..].starts_with(" a reason"));
    }
}

#[test]
fn a_search_for_what_the_title_rules_out_is_inverted() {
    for (title, check, expect, is_inverted) in [
        ("Nothing is left uncommitted", "git status --porcelain", "/.+/", true),
        ("The generator writes files", "git status --porcelain", "/.+/", false),
        ("The parser no longer calls eval", "grep -n eval parser.js", "eval", true),
        ("The parser calls eval", "grep -n eval parser.js", "eval", false),
    ] {
        let finding = common::defect(&common::ledger(title, check, Some(expect)));
        assert_eq!(finding.is_some_and(|f| f.rule == "inverted-check"), is_inverted, "{title}");
    }
}

#[test]
fn what_a_formatter_did_to_a_value_is_noticed() {
    for (attribute, is_mangled) in [
        ("CHECK: test -f shop/**init**.py", true),
        ("CHECK: npx jest src/**tests**/cart", true),
        ("CHECK: eslint src/_.js lib/_.js", true),
        ("CHECK: find . -name '_.py'", true),
        (r"CHECK: ls \_build", true),
        ("CHECK: grep '[0-9]_' VERSION", true),
        ("CHECK: make\n  EXPECT: /^0\\s_$/", true),
        ("CHECK: make\n  INPUTS: src/\\**/_.js", true),
        ("CHECK: test -f shop/__init__.py", false),
        ("CHECK: grep -F '**Warning**' README.md", false),
        (r"CHECK: find . -name \*.py", false),
        (r"CHECK: grep -c '/\*' main.c", false),
        ("CHECK: node -e \"_.map(rows, f); cart._total\"", false),
        ("CHECK: curl -f http://localhost/_/health", false),
        ("CHECK: for _ in 1 2; do make; done", false),
        ("CHECK: make\n  INPUTS: src/**/*.js, docs/**", false),
    ] {
        let ledger = Ledger::parse(&format!("- [ ] G1: it holds\n  {attribute}\n"));
        let findings = lint(&ledger, &Options::default());
        let is_found = findings.iter().any(|finding| finding.rule == "mangled-by-formatter");
        assert_eq!(is_found, is_mangled, "{attribute}");
    }
}
