//! Each content is parsed once, and a context can keep the result for later examinations.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use gates_integrity::{Change, Context, Finding, Options, Runs, added_tests_in, examine};

const HALF: &str = "def test_half():\n    assert half(3) == 1.5\n";
const THIRD: &str = "def test_third():\n    assert third(9) == 3\n";

/// Every parse is offered once, so the offers count the parses.
#[derive(Default)]
struct Keeper {
    files: BTreeMap<String, Vec<u8>>,
    kept: RefCell<BTreeMap<String, Vec<u8>>>,
    parses: Cell<usize>,
}

impl Context for Keeper {
    fn paths(&self) -> Vec<String> {
        self.files.paths()
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.files.read(path)
    }

    fn recall(&self, key: &str) -> Option<Vec<u8>> {
        self.kept.borrow().get(key).cloned()
    }

    fn keep(&self, key: &str, bytes: &[u8]) {
        self.parses.set(self.parses.get() + 1);
        self.kept.borrow_mut().insert(key.into(), bytes.into());
    }
}

#[derive(Debug, PartialEq)]
struct Examined {
    findings: Vec<Finding>,
    parses: usize,
}

impl Keeper {
    fn examine(&self, changes: &[Change]) -> Examined {
        let findings = examine(changes, self, &Options::default(), Runs::Unknown);
        Examined { findings, parses: self.parses.take() }
    }
}

fn edit(path: &str, before: &str, after: &str) -> Change {
    Change::new(path, Some(before.into()), Some(after.into()))
}

/// Six contents, of which one does not parse.
fn mixed_change() -> Vec<Change> {
    let inline = "fn one() -> u8 { 1 }\n#[test]\nfn is_one() { assert_eq!(one(), 1); }\n";
    vec![
        edit("tests/test_half.py", HALF, &HALF.replace("== 1.5", "> 0")),
        edit("tests/test_third.py", THIRD, "def test_third(:\n"),
        edit("src/lib.rs", inline, &inline.replace("1 }", "2 } // noqa").replace(", 1)", ", 2)")),
    ]
}

#[test]
fn a_second_examination_parses_nothing_and_finds_the_same() {
    let keeper = Keeper::default();
    let first = keeper.examine(&mixed_change());
    assert_eq!((first.findings.len(), first.parses), (4, 6));
    assert_eq!(keeper.examine(&mixed_change()), Examined { parses: 0, ..first });
}

#[test]
fn a_further_edit_parses_only_the_new_content() {
    let (keeper, mut changes) = (Keeper::default(), mixed_change());
    keeper.examine(&changes);
    changes[1] =
        edit("tests/test_third.py", THIRD, &format!("{THIRD}{}", HALF.replace("f(3", "f(5")));
    assert_eq!(keeper.examine(&changes).parses, 1);
    assert_eq!(added_tests_in(&changes, &keeper, &Options::default()), ["test_half"]);
    assert_eq!(keeper.parses.get(), 0);
}

#[test]
fn one_content_in_many_places_is_parsed_once() {
    let files = BTreeMap::from([("tests/test_copy.py".into(), HALF.into())]);
    let changes = [
        Change::new("tests/test_half.py", Some(HALF.into()), None),
        Change::new("tests/test_third.py", Some(THIRD.into()), None),
        Change::new("tests/unit/test_third.py", None, Some(THIRD.into())),
        Change::new("third.py", None, Some(THIRD.into())),
    ];
    // The third content is that of an absent file.
    let keeper = Keeper { files, ..Keeper::default() };
    assert_eq!(keeper.examine(&changes), Examined { findings: Vec::new(), parses: 3 });
}

#[test]
fn one_text_in_two_languages_is_two_contents() {
    let changes = [edit("a.py", "f(1)\n", "f(2)\n"), edit("a.js", "f(1)\n", "f(2)\n")];
    assert_eq!(Keeper::default().examine(&changes).parses, 4);
}

#[test]
fn damaged_bytes_are_parsed_afresh() {
    let damages: [fn(&mut Vec<u8>); 4] = [
        Vec::clear,
        |bytes| _ = bytes.pop(),
        |bytes| bytes.fill(0xff),
        |bytes| {
            let middle = bytes.len() / 2;
            bytes[middle] ^= 1;
        },
    ];
    let keeper = Keeper::default();
    let first = keeper.examine(&mixed_change());
    for damage in damages {
        keeper.kept.borrow_mut().values_mut().for_each(damage);
        assert_eq!(keeper.examine(&mixed_change()), first);
    }
}

#[test]
fn the_bytes_of_another_content_are_ignored() {
    let keeper = Keeper::default();
    let first = keeper.examine(&mixed_change());
    let kept = keeper.kept.take();
    keeper.kept.replace(kept.keys().cloned().zip(kept.values().rev().cloned()).collect());
    assert_eq!(keeper.examine(&mixed_change()), first);
}
