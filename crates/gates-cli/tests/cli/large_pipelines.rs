//! `gates ci` over several projects and partitions, its logs, and its summary.

use insta::assert_snapshot;

use crate::sandbox::{Ran, Sandbox, gate};

fn branched(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    files.iter().for_each(|(path, text)| sandbox.write(path, text));
    let sandbox = sandbox.in_git();
    sandbox.sh("git checkout -q -b work");
    sandbox
}

/// Runs each of `parts` partitions, and gives the files that hold their results.
fn partitions(sandbox: &Sandbox, parts: usize, flags: &str) -> String {
    let files = (1..=parts).map(|part| {
        let ran = sandbox.gates(&format!("ci --approve --json --partition {part}/{parts} {flags}"));
        sandbox.write(&format!("../{part}.json"), ran.stdout);
        format!("../{part}.json ")
    });
    files.collect()
}

#[test]
fn every_project_that_git_does_not_ignore_is_verified_in_its_own_folder() {
    let ledger = gate("G1", "test -f ready");
    let sandbox = branched(&[
        ("api/GATES.md", &ledger),
        ("api/ready", ""),
        ("web/gates/task.md", &ledger),
        ("web/gates/archive/GATES.md", &gate("G1", "false")),
        ("docs/gates/intro.md", "Prose about gates.\n"),
        ("vendor/GATES.md", &gate("G1", "false")),
        (".gitignore", "vendor\n"),
    ]);
    let ran = sandbox.gates("ci --approve --recursive --json --logs ../logs").exits(1);
    assert_eq!(ran.reasons(), ["G1 verified", "G1 failed"]);
    assert_eq!(ran.json()["gates"][1]["ledger"], "web/gates/task.md");
    assert!(sandbox.exists("../logs/web/gates/task/G1.log"));
    sandbox.gates("ci --approve --recursive --root api").exits(0).says("ALL MET (1 met)");

    sandbox.write("web/ready", "");
    sandbox.shell("cd api && gates ci --approve --recursive").exits(0).says("ALL MET (2 met)");
    let files = partitions(&sandbox, 2, "--recursive");
    sandbox.gates(&format!("ci --merge {files}")).exits(0).says("ALL MET (2 met)");
    sandbox.write("web/gates.toml", "nonsense");
    sandbox.gates("ci --approve --recursive").exits(2).says("web/gates.toml");
}

#[test]
fn a_project_cannot_leave_by_losing_its_ledger_or_its_folder() {
    let (passing, failing) = (gate("G1", "test -d ."), gate("G1", "test -f absent"));
    let sandbox =
        branched(&[("api/GATES.md", &passing), ("web/GATES.md", &failing), ("web/app", "")]);
    let ci = "gates ci --approve --recursive --base main";
    sandbox.sh("rm web/GATES.md");
    let refused = sandbox.shell(&format!("cd api && {ci}")).exits(1).says("dropped");
    sandbox.sh(&format!(
        "git checkout -q web && cd api && {}",
        refused.next().replace("amend", "archive").replace(":G1", "")
    ));
    sandbox.shell(ci).exits(1).says("HANDOFF");
    sandbox.sh("rm -r web");
    sandbox.shell(ci).exits(1).says("its project was deleted");
    Sandbox::new().in_git().gates("ci --recursive").exits(2).says("no project");
}

#[test]
fn logs_are_whole_and_masked_and_no_check_sees_them() {
    let ledger = gate("G1", "seq 3000; echo $API_TOKEN; false") + &gate("G2", "test ! -e logs");
    let sandbox = branched(&[(".gates/job/GATES.md", &ledger)]);
    let mut command = sandbox.gates_command(&["ci", "--approve", "--json", "--logs", "logs"]);
    let ran = Ran::of(command.env("API_TOKEN", "hunter2hunter2")).exits(1);
    assert_eq!(ran.reasons(), ["G1 failed", "G2 verified"]);
    let log = sandbox.read("logs/_gates/job/GATES/G1.log");
    assert!(log.starts_with("1\n2\n") && log.ends_with("3000\n***\n"));
    sandbox.gates("ci --approve --logs .gates/job/GATES.md").exits(2).says("GATES.md");
}

#[test]
fn partitions_merge_into_what_one_run_would_say() {
    let parent = "- [ ] P1: the parts hold\n  CHILDREN: part\n- [x] M1: read\n  EVIDENCE: in #1\n";
    let part = gate("G1", "test -f a") + &gate("G2", "test -f b") + &gate("G3", "test -d .");
    let sandbox = branched(&[("GATES.md", parent), ("gates/part.md", &part), ("a", "")]);
    for flags in ["--base main", "--partition-by ledger", "GATES"] {
        let files = partitions(&sandbox, 3, flags);
        let whole = flags.replace("--partition-by ledger", "");
        let whole = sandbox.gates(&format!("ci --approve --json {whole}")).exits(1);
        let merged = sandbox.gates(&format!("ci --json --merge {files}")).exits(1);
        assert_eq!(merged.reasons(), whole.reasons(), "{flags}");
    }
    sandbox.write("b", "");
    let files = partitions(&sandbox, 5, "");
    sandbox.gates(&format!("ci --merge {files}")).exits(0).says("ALL MET (5 met, 1 attested)");
}

#[test]
fn a_merge_takes_one_whole_run_of_this_commit_and_nothing_else() {
    let sandbox = branched(&[("GATES.md", &(gate("G1", "test -d .") + &gate("G2", "false")))]);
    let merge = |files: &str| sandbox.gates(&format!("ci --markdown ../m.md --merge {files}"));
    partitions(&sandbox, 2, "");
    merge("../1.json").exits(2).says("partition 2/2 is missing");
    assert!(sandbox.read("../m.md").contains("INVALID"));
    merge("../1.json ../1.json").exits(2).says("repeats partition 1/2");
    merge("../1.json GATES.md").exits(2).says("cannot be read as a result");
    sandbox.sh("gates status --json > ../whole.json; cp ../2.json ../old.json; true");
    merge("../1.json ../whole.json").exits(2).says("is no partition's result");
    sandbox.sh("gates ci --approve --json --partition 2/2 G1 > ../named.json");
    merge("../1.json ../named.json").exits(2).says("other flags");
    sandbox.replace("../2.json", r#""verdict":"unmet""#, r#""verdict":"partition-met""#);
    merge("../1.json ../2.json").exits(2).says("was edited");
    sandbox.commit();
    merge("../1.json ../old.json").exits(2).says("is checked out");
    partitions(&sandbox, 2, "");
    merge("../1.json ../old.json").exits(2).says("another commit");
}

#[test]
fn the_summary_leads_with_what_a_reviewer_decides_on() {
    let old = gate("A1", "cat suite.txt") + &gate("A2", "grep -q 1 limit") + "AMEND: A9 long ago\n";
    let sandbox = Sandbox::new();
    sandbox.write("gates/always.md", old);
    sandbox.write("suite.txt", "40 passed in 0.1s\n");
    sandbox.write("limit", "1 2\n");
    sandbox.gates("check --approve").exits(0);
    let sandbox = sandbox.in_git();
    sandbox.sh("git checkout -q -b work");
    sandbox.replace("gates/always.md", "grep -q 1", "grep -q 2");
    sandbox.gates("amend A2 --reason doubled").exits(0);
    sandbox.write("export.txt", "7 passed, 2 skipped in 0.1s\n");
    let signoff = "- [ ] G2: the columns are right\n  SIGNOFF: finance\n";
    sandbox.write("gates/export.md", gate("G1", "cat export.txt") + signoff);
    sandbox.gates("ci --approve --base main --markdown ../m.md").exits(1);
    assert_snapshot!(sandbox.read("../m.md"));
}

#[test]
fn a_plan_is_archived_whole() {
    let plan =
        "| ID | Required outcome | Observing gate |\n|---|---|---|\n| C1 | a cart | leaf-1:G1 |\n";
    let sandbox = Sandbox::new();
    sandbox.write(".gates/shop/PLAN.md", plan);
    sandbox.write(".gates/shop/GATES.md", "- [ ] R1: all hold\n  CHILDREN: leaf-1\n");
    sandbox.write(".gates/shop/gates/leaf-1.md", gate("G1", "test -d .gates"));
    sandbox.gates("check --approve").exits(0);
    let sandbox = sandbox.in_git();
    sandbox.sh("git checkout -q -b work");
    sandbox.gates("archive --scope shop").exits(0).never_says("HANDOFF");
    assert_eq!(sandbox.read(".gates/shop/gates/archive/plan/PLAN.md"), plan);
    sandbox.gates("ci --approve --base main").exits(0).says("NOTHING TO VERIFY");
    sandbox.gates("plan init next").exits(0);
    sandbox.gates("plan tree").never_says("shop");
}

#[test]
fn what_a_plan_leaves_undone_is_handed_off() {
    let plan =
        "| ID | Required outcome | Observing gate |\n|---|---|---|\n| C1 | orders ship | |\n";
    let sandbox = branched(&[(".gates/shop/PLAN.md", plan), ("README", "")]);
    sandbox.write(".gates/shop/gates/leaf-1.md", gate("G1", "test -d .gates"));
    sandbox.gates("dispatch open --scope shop --wave w1 --leaf leaf-1").exits(0);
    sandbox.gates("check --approve").exits(1);
    sandbox.gates("archive --scope shop").exits(2).says("C1").says("w1");
    assert!(sandbox.exists(".gates/shop/gates/leaf-1.md"));
    sandbox.gates("archive --scope shop --reason cancelled").exits(0).says("HANDOFF");
    for command in ["status --json", "ci --approve --base main --json"] {
        let reasons = sandbox.gates(command).exits(1).reasons();
        assert_eq!(reasons, ["w1 abandoned", "C1 abandoned"], "{command}");
    }
}

#[test]
fn only_a_person_signs_off_and_is_named() {
    let sandbox =
        branched(&[("GATES.md", "- [ ] G1: tax is right\n  SIGNOFF: finance\n- [ ] G2: read\n")]);
    sandbox.sh("git config user.name 'Test User'");
    for mark in ["CLAUDECODE=1", "CODEX_THREAD_ID=t", "GEMINI_CLI=1"] {
        sandbox.shell(&format!("{mark} gates attest G1 --evidence '#1'")).exits(2).says("finance");
        sandbox.shell(&format!("{mark} gates attest G2 --evidence '#2'")).exits(0);
    }
    sandbox.run(&["attest", "G1", "--evidence", " "]).exits(2);
    sandbox.gates("attest G1 --evidence #1").exits(0).says("attested by Test User");
    sandbox.gates("report").exits(0).says("#1 (signed off by Test User)");
    assert_eq!(sandbox.read("GATES.md").matches("signed off").count(), 1);
}
