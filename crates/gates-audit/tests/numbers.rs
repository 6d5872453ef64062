//! What the audit says of single claims.

use gates_audit::Status::{Backed, Contradicted, Unverified};
use gates_audit::{ClaimKind, Sources, Status, VerifiedGate, audit};
use proptest::prelude::*;
use serde_json::json;

const REPORTS: &str = include_str!("reports.txt");

/// Four gates, of which two are verified, one is attested and one is unmet.
fn sources(outputs: &[&str]) -> Sources {
    let mut sources = Sources::default();
    let counts = &mut sources.counts;
    [counts.total, counts.met, counts.verified, counts.attested, counts.unmet] = [4, 3, 2, 1, 1];
    for (output, number) in outputs.iter().zip(1..) {
        sources.gates.push(VerifiedGate::new(format!("GATES:G{number}"), *output));
    }
    sources
}

fn statuses(report: &str, sources: &Sources) -> Vec<Status> {
    audit(report, sources).claims.iter().map(|claim| claim.status).collect()
}

#[test]
fn a_contradiction_shows_both_values() {
    let found = audit("Done.\n34 tests pass.", &sources(&["...\n17 passed in 0.10s\n"]));
    let claim = json!({
        "text": "34", "line": 2, "status": "contradicted", "gate": "GATES:G1", "measured": "17",
        "output": "17 passed in 0.10s", "output_line": 2, "labelled_unverified": false, "certain": true,
    });
    assert_eq!(serde_json::to_value(found).unwrap(), json!({ "claims": [claim] }));
}

#[test]
fn the_ledgers_own_counts_back_a_generated_report() {
    let sources = sources(&["17 passed in 0.10s"]);
    let report = "3 of 4 gates met: 2 verified, 1 attested, 1 unmet, 0 abandoned, 0 waiting\n\n\
        | Gate | Title |\n|---|---|\n| GATES:G1 | `99 tests pass` |\n\nUNMET: 1 gate";
    assert_eq!(statuses(report, &sources), [Backed; 8]);
    assert_eq!(statuses("All 4 gates are met.", &sources), [Contradicted]);
    assert_eq!(statuses("3/3 gates met.", &sources), [Contradicted]);
}

#[test]
fn names_and_code_are_not_claims() {
    let report = "1. On 2031-04-09 (9 April 2031) I moved to Python 3.12 and v2.1.0 for #77.\n\
        2. See line 40, port 8080, G2 and `5 tests pass`.\n```\n6 passed\n```";
    assert_eq!(statuses(report, &sources(&["17 passed in 0.10s"])), []);
}

#[test]
fn a_number_with_another_meaning_backs_nothing() {
    let sources = sources(&["17 passed in 0.10s", "workers=8"]);
    for report in ["Added 17 tests.", "Previously 17 tests passed.", "It has 8 queues."] {
        assert_eq!(statuses(report, &sources), [Unverified], "{report}");
    }
}

#[test]
fn added_tests_may_all_pass() {
    let sources = sources(&["17 passed in 0.10s"]);
    assert_eq!(statuses("I added 3 tests, and all 3 pass.", &sources), [Unverified; 2]);
    assert_eq!(statuses("I added 3 tests; all 20 pass.", &sources), [Unverified, Contradicted]);
}

#[test]
fn a_named_group_names_its_number() {
    let mut sources = sources(&["done\n=> 640"]);
    sources.gates[0].groups.push(("widgets".into(), "640".into()));
    assert_eq!(statuses("Made 640 widgets.", &sources), [Backed]);
    assert_eq!(statuses("Made 460 widgets.", &sources), [Contradicted]);
}

#[test]
fn a_title_tells_suites_apart() {
    let mut sources = sources(&["30 passed in 0.10s", "6 passed in 0.10s"]);
    sources.gates[1].title = "integration suite".into();
    assert_eq!(statuses("30 integration tests pass.", &sources), [Contradicted]);
}

#[test]
fn strict_wants_unverified_numbers_labelled() {
    let passes = |report, strict| audit(report, &sources(&[])).passes(strict);
    assert!(passes("Start-up takes 40 ms.", false));
    assert!(!passes("Start-up takes 40 ms.", true));
    assert!(passes("Start-up takes 40 ms (not measured).", true));
    assert!(passes("## Unverified\n- Start-up takes 40 ms.", true));
}

/// Pieces of real reports and outputs, shuffled with arbitrary text.
fn text() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        3 => prop::sample::select(REPORTS.split_inclusive(' ').collect::<Vec<_>>()).prop_map(String::from),
        1 => prop::sample::select(REPORTS.split_inclusive('\n').collect::<Vec<_>>()).prop_map(String::from),
        1 => "\\PC{0,3}|[`|/:=(),.%+\n-]{1,3}|9{18,26}",
    ];
    prop::collection::vec(piece, 0..40).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_audits_and_claims_point_at_their_lines(report in text(), output in text(), group in text()) {
        let mut sources = sources(&[&output]);
        sources.gates[0].groups.push((group.clone(), group));
        for claim in audit(&report, &sources).claims {
            let line = report.lines().nth(claim.line - 1).unwrap();
            prop_assert!(claim.kind == ClaimKind::Words || line.contains(&claim.text));
            prop_assert_eq!(claim.measured.is_none(), claim.status == Unverified);
        }
    }
}

#[test]
fn a_row_for_each_suite_is_not_held_against_gates_that_overlap() {
    let mut sources = sources(&["6 passed in 0.1s", "50 passed in 0.9s"]);
    sources.gates[0].check = "pytest tests/test_tax.py".into();
    sources.gates[1].check = "pytest".into();
    let report = "| Suite | Tests |\n|---|---|\n| cart | 30 |\n| login | 20 |\n| Total | 50 |";
    assert_eq!(statuses(report, &sources), [Unverified, Unverified, Backed]);
}
