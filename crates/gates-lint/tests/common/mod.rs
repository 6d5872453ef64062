use gates_core::{Class, Finding, Ledger};
use gates_lint::{Options, lint};

/// A ledger of one gate.
pub(crate) fn ledger(title: &str, check: &str, expect: Option<&str>) -> Ledger {
    let check = check.replace('\n', "\n    ");
    let expect = expect.map(|expect| format!("  EXPECT: {expect}\n")).unwrap_or_default();
    Ledger::parse(&format!("- [ ] G1: {title}\n  CHECK: {check}\n{expect}"))
}

/// The cannot-fail or cannot-pass finding, if there is one.
#[cfg_attr(not(unix), allow(dead_code, reason = "one caller needs `sh`"))]
pub(crate) fn defect(ledger: &Ledger) -> Option<Finding> {
    lint(ledger, &Options::default()).into_iter().find(|finding| finding.class != Class::Advice)
}
