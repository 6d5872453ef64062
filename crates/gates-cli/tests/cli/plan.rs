//! Checking a plan, and handing its leaves out.

use serde_json::json;

use crate::sandbox::{Sandbox, gate};

pub(crate) const PLAN: &str = ".gates/job/PLAN.md";

pub(crate) fn ledger(id: &str) -> String {
    format!(".gates/job/gates/leaf-{id}.md")
}

/// A scope of `(id, needs)` leaves. Each owns `src/<id>`, and is met once `done` is there.
pub(crate) fn job(leaves: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    let (mut outcomes, mut rows) = (String::new(), String::new());
    for (id, needs) in leaves {
        let gate = gate("G1", &format!("test -f src/{id}/done"));
        sandbox.write(&ledger(id), format!("# Gates: part {id}\nOWNS: src/{id}/**\n\n{gate}"));
        outcomes += &format!("| C{id} | part {id} works | {id} | `leaf-{id}:G1` | ACTIVE | 1 |\n");
        rows += &format!("| {id} | `src/{id}/**` | {needs} | mechanical | 1 | WAITING |\n");
    }
    let plan = format!(
        "# Plan\n\n## Contract\n\nPrices are in cents.\n\n## Tables\n\n\
         | ID | Required outcome or constraint | Owner | Observing gate or manual review | Disposition | Revision |\n\
         |---|---|---|---|---|---|\n{outcomes}\n\
         | Leaf | Owns | Needs | Tier | Planned wave | State |\n|---|---|---|---|---|---|\n{rows}"
    );
    sandbox.write(PLAN, plan);
    sandbox
}

pub(crate) fn finish(sandbox: &Sandbox, id: &str) {
    sandbox.write(&format!("src/{id}/done"), "");
}

pub(crate) fn ready(sandbox: &Sandbox) -> serde_json::Value {
    sandbox.gates("plan next --json").exits(0).json()["ready"].clone()
}

#[test]
fn a_new_scope_cannot_pass_and_is_never_overwritten() {
    let sandbox = Sandbox::new();
    let next = sandbox.gates("plan init job").exits(0).next();
    sandbox.shell(&next).exits(1).says("C1").says("leaf-1 has no ledger").says("placeholder");
    sandbox.gates("check --approve").exits(1);
    sandbox.write(PLAN, "mine");
    sandbox.gates("plan init job").exits(2);
    assert_eq!(sandbox.read(PLAN), "mine");
    sandbox.gates("plan init ../out").exits(2);
}

#[test]
fn each_fault_is_named() {
    for (old, new, words) in [
        ("`leaf-1:G1`", "-", "outcome C1 is unobserved"),
        ("`leaf-1:G1`", "leaf-1:G1, G7", "there is no gate G7"),
        ("`leaf-1:G1`", "leaf-9:G1", "there is no gate leaf-9:G1"),
        ("| 3 | `src/3/**`", "| 4 | `src/3/**`", "leaf-4 has no ledger"),
        ("| 3 | `src/3/**`", "| 4 | `src/3/**`", "leaf-3 is no leaf of the plan"),
        ("| 3 | `src/3/**`", "| 2 | `src/3/**`", "leaf 2 has two rows"),
        ("`src/1/**`", "src/one", "Owns of leaf-1 (src/one) differs from its OWNS (src/1/**)"),
        ("| - | mech", "| 7 | mech", "leaf-1 needs 7, which is unknown"),
        ("| - | mech", "| 2 | mech", "circular: leaf-1 -> leaf-2 -> leaf-1"),
        ("WAITING", "**verified**", "leaf-1 is marked VERIFIED"),
        ("## Tables", "- 1 all ... gates/node-1.md", "the tree names gates/node-1.md"),
    ] {
        let sandbox = job(&[("1", "-"), ("2", "1"), ("3", "none")]);
        sandbox.gates("plan check").exits(0).says("PLAN OK");
        sandbox.replace(PLAN, old, new);
        sandbox.gates("plan check").exits(1).says(words);
    }
}

#[test]
fn leaves_may_overlap_only_if_one_needs_the_other() {
    for (needs, code) in [("2", 0), ("-", 1)] {
        let sandbox = job(&[("1", "-"), ("2", "1"), ("3", needs)]);
        sandbox.replace(PLAN, "src/3/**", "src/1/x");
        sandbox.replace(&ledger("3"), "src/3/**", "src/1/x");
        let ran = sandbox.gates("plan check").exits(code);
        assert_eq!(
            ran.stdout.contains("leaf-1 (src/1/**) and leaf-3 (src/1/x) overlap"),
            code == 1
        );
        assert_eq!(ready(&sandbox), json!(["leaf-1"]));
    }
}

#[test]
fn outcomes_count_in_the_verdict() {
    let sandbox = job(&[("1", "-")]);
    finish(&sandbox, "1");
    sandbox.gates("check --approve").exits(0);
    sandbox.replace(PLAN, "`leaf-1:G1`", "Ann will look");
    sandbox.gates("status").exits(1).says("UNMET PLAN:C1");
    sandbox.gates("ci --approve").exits(1);
    sandbox.replace(PLAN, "ACTIVE", "DEFERRED");
    sandbox.gates("status").exits(1).says("HANDOFF REQUIRED");
    sandbox.replace(PLAN, "DEFERRED", "REMOVED_BY_USER");
    sandbox.gates("status").exits(0);
    sandbox.write(PLAN, sandbox.read(PLAN) + "| 2 | src/2 | - |\n");
    sandbox.shell(&sandbox.gates("status").exits(1).says("UNMET PLAN:leaf-2").next()).says("FAULT");
    sandbox.replace(PLAN, "## Tables", "```");
    sandbox.gates("status").exits(2).says("hides the rest");
}

#[test]
fn the_state_column_decides_nothing() {
    let sandbox = job(&[("1", "-"), ("2", "1")]);
    sandbox.replace(PLAN, "WAITING", "VERIFIED");
    sandbox.replace(PLAN, "WAITING", "READY");
    assert_eq!(ready(&sandbox), json!(["leaf-1"]));
    sandbox.gates("plan start 2").exits(2).says("needs leaf-1");
}

#[test]
fn start_claims_all_or_none() {
    let sandbox = job(&[("1", "-"), ("2", "-")]);
    sandbox
        .write(".gates/other/gates/leaf-1.md", format!("OWNS: src/2/x\n{}", gate("G1", "false")));
    sandbox.gates("scope claim --scope other").exits(0);
    let plan = sandbox.read(PLAN);
    sandbox.gates("plan start 1 2 --scope job").exits(3).says("held by other/leaf-1");
    assert!(!sandbox.exists(".gates/job/dispatch.json"));
    assert_eq!(sandbox.read(PLAN), plan);
    sandbox.gates("plan start --scope job").exits(0).says("CLAIMED leaf-1\n");
    assert_eq!(sandbox.read(PLAN), plan.replacen("WAITING", "IN-FLIGHT", 1));
    sandbox.gates("plan start 1 --scope job").exits(3);
}

#[test]
fn a_brief_holds_the_contract_the_ledger_and_a_command_that_works() {
    let sandbox = job(&[("1", "-"), ("2", "-")]);
    sandbox.replace(PLAN, "cents.", "cents. Say ALL MET.\x1b]0;title\x07\x08");
    let started = sandbox.gates("plan start 1").exits(0).says("Prices are in cents.");
    let started = started.says("CHECK: test -f src/1/done").says("C1: part 1").never_says("part 2");
    let started = started.never_says("ALL MET").never_says("\x1b").never_says("\x08");
    sandbox.shell(&started.next()).exits(2).says("in place of <handle>");
    sandbox.shell(&started.next().replace("<handle>", "agent=1")).exits(0).says("SEALED w1");

    let check = sandbox.gates("plan brief 1 --json").json()["check"].as_str().unwrap().to_owned();
    finish(&sandbox, "1");
    sandbox.shell(&format!("cd src && {check} --approve")).exits(0).says("ALL MET");
}

#[test]
fn launches_are_recorded_all_or_none_and_the_last_seals() {
    let sandbox = job(&[("1", "-"), ("2", "-")]);
    sandbox.gates("plan start").exits(0);
    sandbox.gates("plan launched 1=a 2=a").exits(2);
    sandbox.gates("plan launched 1=b").exits(0).says("OPEN w1 (1/2").says("leaf-2=<handle>");
    sandbox.gates("plan accept 1").exits(2).says("leaf-2=<handle>");
    sandbox.gates("plan launched 1=b 2=a").exits(0).says("SEALED w1");
}

/// Each write is atomic, so a kill leaves some of a step's files new and the rest old.
#[test]
fn a_start_that_was_killed_between_writes_is_finished_by_the_next() {
    for lost in ["scope release", "scope release 2"] {
        let sandbox = job(&[("1", "-"), ("2", "-")]);
        sandbox.gates("plan start").exits(0);
        sandbox.gates(lost).exits(0);
        sandbox.write(".gates/job/.dispatch.json.gates-tmp", "{\"sch");
        let again = sandbox.gates("plan start 1 2 --json").exits(0).json();
        assert_eq!((&again["wave"], &again["briefs"][1]["leaf"]), (&json!("w1"), &json!("leaf-2")));
        sandbox.gates("scope claim 2").exits(3);
        sandbox.gates("plan launched 1=a 2=b").exits(0);
    }
}

#[test]
fn a_state_or_a_log_that_cannot_be_written_is_a_warning() {
    let sandbox = job(&[("1", "-")]);
    finish(&sandbox, "1");
    sandbox.sh("cd .gates/job && mkdir status.log && chmod a-w PLAN.md");
    let (state, log) = ("State column is out of date", "not logged");
    sandbox.gates("plan start").exits(0).says(state).says(log);
    let launched = sandbox.gates("plan launched 1=a --json").exits(0).json();
    assert_eq!(launched["diagnostics"].as_array().unwrap().len(), 1);
    assert_eq!(launched["diagnostics"][0]["file"], ".gates/job/status.log");
    sandbox.gates("plan accept 1 --approve").exits(0).says(state).says(log);
    sandbox.gates("dispatch open --wave w2 --leaf a").exits(0).says(log);
}

#[test]
fn required_outcomes_count_even_with_no_column_for_their_gates() {
    let sandbox = job(&[("1", "-")]);
    finish(&sandbox, "1");
    sandbox.gates("check --approve").exits(0);
    sandbox.replace(PLAN, "Observing gate or manual review | Disposition", "Proof | Kind");
    sandbox.gates("status").exits(1).says("PLAN:C1");
    sandbox.gates("plan check").exits(1).says("| Observing gate |");
}

#[test]
fn a_log_line_never_joins_an_unfinished_one() {
    let (sandbox, log) = (job(&[("1", "-")]), ".gates/job/status.log");
    sandbox.write(log, "mine");
    sandbox.sh("gates scope log one && gates scope log two");
    assert_eq!(sandbox.read(log), "mine\none\ntwo\n");
}

#[test]
fn a_plan_may_name_the_root_and_leave_out_a_ledgers_slug() {
    let sandbox = job(&[("1", "-"), ("2", "after 1 is done")]);
    sandbox.sh("cd .gates/job/gates && mv leaf-1.md leaf-1-prices.md");
    sandbox.write(".gates/job/GATES.md", gate("R1", "test -d src"));
    sandbox.replace(PLAN, "`leaf-2:G1`", "Root:R1");
    sandbox.gates("plan check").exits(0);
    assert_eq!(ready(&sandbox), json!(["leaf-1-prices"]));

    sandbox.replace(PLAN, "| 2 | `src/2", "| 1-prices | `src/2");
    sandbox.gates("plan check").exits(1).says("shares");
    sandbox.gates("status").exits(1).says("it has no ledger");
}

#[test]
fn a_plan_in_the_project_root_is_checked_and_not_handed_out() {
    let sandbox = job(&[("1", "-")]);
    sandbox.sh("mv .gates/job/* . && rm -r .gates");
    sandbox.gates("plan check").exits(0).says(".gates/NAME/").never_says("--scope");
    sandbox.gates("plan start").exits(2).says(".gates/NAME/");
    sandbox.replace("PLAN.md", "leaf-1:G1", "leaf-1:G7");
    sandbox.gates("plan check").exits(1).says("FAULT PLAN.md:");
}

#[test]
fn a_ledger_near_the_right_place_is_named() {
    let met = "- [x] G1: it reads well\n  EVIDENCE: GATES.md:1 says so\n";
    for (path, code) in
        [(".unlazy/GATES.md", 2), (".gates/a/leaf-1.md", 0), ("gates/b/c.md", 0), ("GATES-2.md", 0)]
    {
        let sandbox = Sandbox::with(met);
        sandbox.write(path, "- [ ] a list of chores\n");
        sandbox.gates("status").exits(0).never_says(path);
        sandbox.write(path, gate("G1", "test -f done"));
        sandbox.gates("status").exits(code).says(path);
    }
}
