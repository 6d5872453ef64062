//! The ledger builder.

use gates_core::{BuildError, Expect, Field, GateBuilder, Ledger};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// Text made of the pieces that mean something in a ledger.
fn awkward() -> impl Strategy<Value = String> {
    let pieces = [
        "\n",
        "\r",
        " ",
        "  ",
        "`",
        "```",
        "/",
        "/i",
        "- [x] G9: ",
        "CHECK: ",
        "EXPECT: ",
        "<!--",
        "-->",
        "ABANDON: G1 ",
        "**",
        "a",
        "1",
        ".*",
        "\\",
        "<<E",
        "|",
        "é",
        "\t",
        "#",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 1..7).prop_map(|all| all.concat())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..Config::default() })]

    #[test]
    fn no_value_is_read_as_anything_else(title in awkward(), check in awkward(), text in awkward()) {
        let gate = GateBuilder::new("G1", &title).check(&check).expect_text(&text);
        let after = GateBuilder::new("G2", "the last").check("make");
        if let Ok(ledger) = Ledger::builder(&title).gate(gate).gate(after).build() {
            let [first, last] = ledger.gates() else { panic!("{}", ledger.text()) };
            prop_assert!(!first.ticked && first.abandoned.is_none());
            prop_assert_eq!(first.check.as_deref(), Some(check.trim()));
            prop_assert_eq!(last.check.as_deref(), Some("make"));
            let expect = Expect::parse(first.expect.as_deref().unwrap()).unwrap();
            let output = format!("x{text}x");
            prop_assert!(text.contains("\r\n") || expect.matches(&output).unwrap());
            prop_assert!(!expect.matches("zzz").unwrap());
        }
    }
}

#[test]
fn ordinary_awkwardness_is_written_and_the_rest_is_refused() {
    let build = |gate: GateBuilder| Ledger::builder("x").gate(gate).build();
    let gate = || GateBuilder::new("G1", "it\n  CHECK: true");
    assert!(build(gate()).unwrap().gates()[0].is_manual());
    for command in ["`which make`", "a\nb", "cat <<E\n```\n- [x] G2: y\nE"] {
        let ledger = build(gate().check(command).expect_text("`a`").timeout_seconds(5)).unwrap();
        let written = &ledger.gates()[0];
        assert_eq!(written.check.as_deref(), Some(command));
        assert_eq!((written.expect.as_deref(), written.timeout), (Some("`a`"), Some(5)));
    }
    let unwritable = |id: &str, field| Err(BuildError::Unwritable { id: id.to_owned(), field });
    assert_eq!(build(gate().check("")).map(drop), unwritable("G1", Field::Check));
    assert_eq!(build(GateBuilder::new("a b", "x")).map(drop), unwritable("a b", Field::Title));
    assert!(matches!(build(gate().check("a").expect_regex("(", "")), Err(BuildError::Invalid(_))));
}
