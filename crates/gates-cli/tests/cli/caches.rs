//! What is kept only to save time is used, and never believed once it has ceased to be true.

use crate::sandbox::{Ran, Sandbox, gate};

const WHOLE: &str = "def test_half():\n    assert half(4) == 2\n    assert half(3) == 1.5\n";

/// A committed project with two test files, and an open ledger that has never been checked.
fn unchecked() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("half.py", "def half(n):\n    return n // 2\n");
    sandbox.write("tests/test_a.py", WHOLE);
    sandbox.write("tests/test_b.py", WHOLE.replace("half", "halve"));
    let sandbox = sandbox.in_git();
    sandbox.write("GATES.md", gate("G1", "test -f half.py"));
    sandbox
}

fn status(sandbox: &Sandbox) -> Ran {
    sandbox.shell("GATES_LOG=debug gates status").exits(1)
}

#[test]
fn a_second_status_asks_git_nothing_and_leaves_the_work_tree_alone() {
    let sandbox = unchecked();
    status(&sandbox).says("asking git");
    status(&sandbox).never_says("asking git");
    assert_eq!(sandbox.sh("git status --porcelain --ignored"), "?? GATES.md\n");
}

#[test]
fn kept_answers_give_way_to_any_change() {
    let changes = [
        ("sed -i.old 's/== 1.5/!= 9.5/' tests/test_a.py && rm tests/*.old", "tests/test_a.py"),
        (
            "cp -p tests/test_a.py ../old && sed 's/== 1.5/!= 9.5/' ../old > tests/test_a.py \
             && touch -r ../old tests/test_a.py",
            "tests/test_a.py",
        ),
        ("rm tests/test_b.py", "tests/test_b.py"),
        (
            "git checkout -q -b work && git rm -q tests/test_b.py && git add . && git commit -qm b",
            "tests/test_b.py",
        ),
        ("echo 'collect_ignore = [\"tests\"]' > conftest.py", "conftest.py"),
    ];
    for (change, file) in changes {
        let sandbox = unchecked();
        assert_eq!(sandbox.reasons(), ["G1 unchecked"]);
        sandbox.sh(change);
        assert!(sandbox.reasons().contains(&format!("{file} tests-weakened")), "{change}");
    }
}

#[test]
fn a_copy_of_the_project_is_judged_by_its_own_files() {
    let sandbox = unchecked();
    status(&sandbox);
    sandbox.sh("cp -a . ../copy && cd ../copy && git rm -q tests/test_b.py");
    sandbox.shell("cd ../copy && gates status").exits(1).says("tests-weakened");
    status(&sandbox).never_says("tests-weakened");
}

#[test]
fn a_damaged_cache_changes_no_answer() {
    let sandbox = unchecked();
    sandbox.replace("tests/test_a.py", "== 1.5", "!= 9.5");
    let expected = sandbox.reasons();
    assert_eq!(expected, ["G1 unchecked", "tests/test_a.py tests-weakened"]);
    for damage in ["echo junk >", ": >", "rm"] {
        sandbox.sh(&format!("for file in .git/gates-cache-*/*; do {damage} $file; done"));
        assert_eq!(sandbox.reasons(), expected, "{damage}");
    }
}

#[test]
fn each_content_is_parsed_once() {
    let sandbox = unchecked();
    let parsed = || status(&sandbox).text().matches("is_known=false").count();
    sandbox.replace("tests/test_a.py", "== 1.5", "!= 9.5");
    assert_eq!(parsed(), 2, "one file, as it was and as it is");
    sandbox.replace("tests/test_b.py", "== 1.5", "!= 9.5");
    assert_eq!(parsed(), 2, "only the other file");
    sandbox.replace("tests/test_a.py", "9.5", "8.5");
    assert_eq!(parsed(), 1, "only the new content");
}
