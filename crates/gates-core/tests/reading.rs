//! Ledgers as people write them, and the mistakes that are refused.

#![cfg(test)]

use gates_core::{Field, Ledger, Reason, Verdict};

fn valid(text: &str) -> Ledger {
    let ledger = Ledger::parse(text);
    assert!(ledger.is_valid(), "{text}\n{:?}", ledger.diagnostics());
    ledger
}

fn check(text: &str) -> String {
    valid(text).gates()[0].check.clone().unwrap()
}

#[test]
fn ids_and_titles() {
    let lines = [
        ("- [ ] Docs: are current", "Docs", "are current"),
        ("- [ ] G1:tight", "G1", "tight"),
        ("- [ ] N1.2. numbered", "N1.2", "numbered"),
        ("- [ ] G1 - dashed", "G1", "dashed"),
        ("- [ ] **G1**: bold", "G1", "bold"),
        ("- [ ] __G1__ underscores", "G1", "underscores"),
        ("- [ ] **G1: all bold**", "G1", "all bold"),
        ("- **[ ] G1: box too**", "G1", "box too"),
        ("- [ ] **`G1`** both", "G1", "both"),
        ("- [ ] G1 : spaced", "G1", "spaced"),
        ("-[ ] G1: cramped", "G1", "cramped"),
        ("[ ] G1: no marker", "G1", "no marker"),
        ("> - [ ] G1: quoted", "G1", "quoted"),
        ("### [ ] G1: heading", "G1", "heading"),
        ("- [WIP] G1: word", "G1", "word"),
        ("• ☐ G1: glyphs", "G1", "glyphs"),
        ("\x1b[32m- [ ] G1: green\x1b[0m", "G1", "green"),
        ("- [ ] G1: one\n      two\n  three", "G1", "one two three"),
    ];
    for (line, id, title) in lines {
        let ledger = valid(line);
        let gate = &ledger.gates()[0];
        assert_eq!((&*gate.id, &*gate.title, gate.ticked), (id, title, false), "{line}");
    }
}

#[test]
fn links_and_references_are_not_boxes() {
    let ledger = valid(
        "- [ ] G1: x\n\n- [x](https://a.example)\n- [docs](b.md)\n- [1] A book\n[x]: https://c.example\n",
    );
    assert_eq!(ledger.gates().len(), 1);
}

#[test]
fn a_derived_id_depends_on_the_title_alone() {
    let ids =
        |text: &str| valid(text).gates().iter().map(|gate| gate.id.clone()).collect::<Vec<_>>();
    let id = ids("- [ ] see https://a.example for the list").remove(0);
    assert_eq!(ids("- [ ] G1: x\n* [x] see https://a.example\n  for the list")[1], id);
    assert_eq!(ids("- [ ] same\n- [ ] same")[1], ids("- [ ] same")[0].clone() + "-2");
    assert_ne!(ids("- [ ] 文書"), ids("- [ ] 試験"));
}

#[test]
fn commands_over_several_lines() {
    let cases = [
        ("  CHECK: a\n    b\n\n      c\n\n  EXPECT: x", "a\nb\n\n  c"),
        ("  CHECK:\n    a\n    b", "a\nb"),
        ("  CHECK: ```sh\n  a\n  ```", "a"),
        ("  CHECK: cat <<-\"E\"\nCHECK: text\n\tE\n  EXPECT: x", "cat <<-\"E\"\nCHECK: text\nE"),
        ("  CHECK: x=\"$(cat <<E\n  a\n  E\n    )\"", "x=\"$(cat <<E\na\nE\n  )\""),
        (
            "  CHECK: echo $((1<<2)) '<<A' \"<<B\" <<<c # <<D\n  EXPECT: 4",
            "echo $((1<<2)) '<<A' \"<<B\" <<<c # <<D",
        ),
        ("  CHECK: a \\\n    > out\n    [ -s out ]", "a \\\n> out\n[ -s out ]"),
        ("  CHECK: a\n      EXPECT: deeper, and still an attribute", "a"),
        ("  CHECK: grep 'x EXPECT: y' f", "grep 'x EXPECT: y' f"),
        ("  CHECK: ``echo `date` ``", "echo `date`"),
    ];
    for (lines, script) in cases {
        assert_eq!(check(&format!("- [ ] G1: x\n{lines}\n")), script, "{lines}");
    }
    assert_eq!(valid("- [ ] G1: x\n  CHECK: a\n    - [ ] G2: not swallowed\n").gates().len(), 2);
}

#[test]
fn an_attribute_belongs_to_the_gate_that_it_is_indented_under() {
    let ledger = valid("- [x] G1: outer\n  - [x] G2: inner\n  EVIDENCE: only for the outer one\n");
    let reasons: Vec<Reason> = ledger.assess().gates.iter().map(|gate| gate.reason).collect();
    assert_eq!(reasons, [Reason::Attested, Reason::NoEvidence]);
    assert_eq!(ledger.canonical().unwrap().assess().gates[1].reason, Reason::NoEvidence);
}

#[test]
fn the_other_lines() {
    let ledger = valid(
        "# Gates: x\nOWNS: `a/**`, b/{c,d}.rs,\n  e\nProtect: t/**\n\n- [ ] G1: x\n  CHECK: c\n  Why: a remark\n  EXPECT: e\n  TIMEOUT: 1h30m\n  INPUTS: none\n  \
         BREAK: rm a\n  ALLOW: no-tests later\n  ALLOW: weak-expect: terse\n\nEvidence: is discussed elsewhere.\n\nAMEND: G3 -> G1 merged\nAMEND: `a b.txt` renamed\n",
    );
    let gate = &ledger.gates()[0];
    assert_eq!(
        (ledger.owns(), ledger.protect()),
        (&["a/**", "b/{c,d}.rs", "e"].map(String::from)[..], &["t/**".to_owned()][..])
    );
    assert_eq!(
        (gate.timeout, &gate.inputs, gate.break_command.as_deref()),
        (Some(5400), &Some(vec![]), Some("rm a"))
    );
    assert!(gate.allows("no-tests") && gate.allows("weak-expect"));
    assert_eq!(&ledger.text()[gate.span(Field::Expect).unwrap().range()], "e");
    let amendments: Vec<_> = ledger
        .amendments()
        .iter()
        .map(|a| (&*a.subject, a.replacement.as_deref(), &*a.reason))
        .collect();
    assert_eq!(amendments, [("G3", Some("G1"), "merged"), ("a b.txt", None, "renamed")]);
}

#[test]
fn what_could_hide_or_weaken_a_gate_is_an_error() {
    let cases = [
        "  CHEK: a",
        "  CHECK a",
        "  CHECK:",
        "  CHECK: a\n  Expected: b",
        "  CHECK: a\n  EXPECT = b",
        "  CHECK: a\n  EXPECT:\n    b",
        "  CHECK: a\n  && b",
        "  CHECK: a\n  stray\n  EXPECT: b",
        "  CHECK: a EXPECT: b",
        "  CHECK: a\n  CHILDREN: b",
        "  CHECK: a\n  TIMEOUT: soon",
        "  CHECK: a\n  ALLOW: no-tests",
        "  CHECK: a\n  EXPECT: /(?i)b/",
        "  CHECK: cat <<E\n  text",
        "  CHECK: cat <<E\n- [ ] G2: hidden\n  CHECK: cat <<E\n  E",
        "- [ ] G2: y CHECK: a",
        "- [ ]",
        "- G2: no box\n  CHECK: a",
        "## G2\ncheck: a\nexpect: b",
        "| [ ] | G2 | in a table |",
        "<!-- - [ ] G2: hidden -->",
        "<!-- never closed",
        "PROTECT: too late",
        "ABANDON: G1 once\nABANDON: G1 twice",
        "  ABANDON: G2 a typo",
        "ABANDONED: G1 nearly",
        "AMEND: G1",
        "<<<<<<< HEAD",
        "ABANDON: GATES:G1 by its full name",
        "- [ ] build: y\nABANDON: biuld a slip",
        "- G2 [ ] the box comes second",
    ];
    let messages = cases.map(|lines| {
        let ledger = Ledger::parse(&format!("- [ ] G1: x\n{lines}\n"));
        assert_eq!(ledger.assess().verdict(), Verdict::Invalid, "{lines}");
        let first = &ledger.diagnostics()[0];
        format!(
            "{lines:?}\n  {}: {}\n  {}\n",
            first.line,
            first.message,
            first.help.as_ref().unwrap()
        )
    });
    insta::assert_snapshot!(messages.concat());
}

#[test]
fn a_file_past_the_limit_or_without_gates_is_refused() {
    let large = Ledger::parse(&"- [x] G1: x\n".repeat(Ledger::MAX_BYTES / 12 + 1));
    assert!(large.gates().is_empty() && large.diagnostics()[0].message.contains("8 MiB"));
    let prose =
        Ledger::parse("# Notes\n\nCheck: the other file.\n```\n- [ ] G1: an example\n```\n");
    assert!(prose.is_prose() && !prose.is_valid());
    let unmarked: Vec<u8> = "- [ ] G1: x\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(!Ledger::from_bytes(unmarked).is_prose());
}

#[test]
fn a_no_break_space_is_a_space_in_a_title_and_a_warning_in_a_command() {
    let ledger = valid("- [ ] G1: a\u{a0}b\n  CHECK: make\u{a0}test\n");
    assert_eq!(ledger.gates()[0].title, "a b");
    assert_eq!(ledger.diagnostics()[0].message, "CHECK holds a no-break space");
}

#[test]
fn a_wrapped_expect_is_a_warning() {
    let ledger = valid("- [ ] G1: x\n  CHECK: c\n  EXPECT: a\n    and b\n");
    assert_eq!((ledger.gates()[0].expect.as_deref(), ledger.diagnostics()[0].line), (Some("a"), 3));
}

#[test]
fn ticking_a_box_never_makes_it_a_link() {
    let ledger = valid("- [ ](optional) review\n");
    let mut edit = ledger.edit();
    edit.attest(&ledger.gates()[0].id, "seen").unwrap();
    assert_eq!(edit.finish().unwrap().text(), "- [x] (optional) review\n  EVIDENCE: seen\n");
}

#[test]
fn latin_1_is_read_and_written_as_latin_1() {
    let ledger = Ledger::from_bytes(b"- [ ] G1: caf\xe9 \x97 ok\n".to_vec());
    assert_eq!(ledger.gates()[0].title, "café — ok");
    let mut edit = ledger.edit();
    edit.attest("G1", "vu à midi").unwrap();
    assert_eq!(
        edit.finish().unwrap().as_bytes(),
        b"- [x] G1: caf\xe9 \x97 ok\n  EVIDENCE: vu \xe0 midi\n"
    );
}

#[test]
fn the_digest_is_of_a_compact_json_array() {
    let ledger = valid("- [ ] G1: x\n  CHECK: echo \"é/\"\n- [ ] G2: y\n  CHILDREN: a, b.md\n");
    let arrays = [
        r#"["unlazy.gate-definition",1,"echo \"é/\"",null,null]"#,
        r#"["unlazy.gate-definition",1,null,null,null,["a","b.md"]]"#,
    ];
    for (gate, array) in ledger.gates().iter().zip(arrays) {
        assert_eq!(gate.digest(), gates_core::text::sha256_hex(array));
    }
}

#[test]
fn a_ledger_with_too_many_gates_is_refused() {
    let ledger = Ledger::parse(&"- [ ] a\n".repeat(1_000_000));
    let [refusal] = ledger.diagnostics() else { panic!("{}", ledger.diagnostics().len()) };
    assert!(refusal.message.contains("limit of 400000 gates") && ledger.gates().is_empty());
    assert_eq!(refusal.line, Ledger::MAX_GATES + 1);
}

#[test]
fn a_box_that_holds_an_attribute_is_no_manual_gate() {
    for head in ["- [x] CHECK: make", "- [x] **CHECK:** make", "- [x] G1: CHECK: make"] {
        assert!(!Ledger::parse(&format!("{head}\n  EVIDENCE: it ran\n")).is_valid(), "{head}");
    }
    valid("- [x] Check: the colours suit\n  EVIDENCE: docs/a.png\n");
    assert_eq!(check("- [ ] CHECK: it builds\n  CHECK: make\n"), "make");
}

#[test]
fn a_line_that_is_not_read_is_named_and_refused_only_if_a_tick_rests_on_it() {
    let told = |text: &str| -> Vec<(usize, bool)> {
        Ledger::parse(text).diagnostics().iter().map(|it| (it.line, it.is_error())).collect()
    };
    assert_eq!(told("- [x] G1: a\n  EVIDENCE [by eye]: a.png\n"), [(2, true)]);
    assert_eq!(told("- [ ] G1: a\n  EVIDENCE (by eye): a.png\n"), [(2, false)]);
    assert_eq!(told("- [x] G1: a\n  EVIDENCE (old): a.png\n  EVIDENCE: b.png\n"), []);
    assert_eq!(told("- [ ] G1: a\n  CHECK: b\n  EXPECT: c and\n  then d\n"), [(3, false)]);
    assert_eq!(told("- [ ] G1: a\n  CHECK: b\n  EXPECT: c\nA paragraph.\n"), []);
}

#[test]
fn punctuation_and_remarks_are_no_part_of_a_path() {
    let ledger = valid("OWNS: `a.c` (new), `b.c` and `c.c`, .., d/**.\n- [ ] G1: a\n");
    assert_eq!(ledger.owns(), ["a.c", "b.c", "c.c", "..", "d/**"]);
}
