//! What code scanning asks of a SARIF file.

use gates_core::{Assessment, Diagnostic};

#[test]
fn an_error_about_no_file_still_has_a_location() {
    let sarif = gates_report::sarif(&Assessment::from(Diagnostic::error("no such base")), "app/");
    assert!(sarif.contains(r#""artifactLocation":{"uri":"app/GATES.md"}"#), "{sarif}");
}
