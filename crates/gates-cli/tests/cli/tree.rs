//! Whole jobs, driven as a parent agent would drive them.

use serde_json::json;

use crate::plan::{PLAN, finish, job, ledger, ready};
use crate::sandbox::Sandbox;

fn branch(sandbox: &Sandbox, path: &str, children: &str) {
    let text = format!("# Gates: joined\n- [ ] N1: its parts are done\n  CHILDREN: {children}\n");
    sandbox.write(&format!(".gates/job/{path}"), text);
}

#[test]
fn a_lie_is_caught_and_an_abandoned_leaf_makes_the_root_a_handoff() {
    let sandbox = job(&[("1.1", "-"), ("1.2", "-"), ("2.1", "-"), ("2.2", "1")]);
    branch(&sandbox, "GATES.md", "node-1, node-2");
    branch(&sandbox, "gates/node-1.md", "leaf-1.1, leaf-1.2");
    branch(&sandbox, "gates/node-2.md", "leaf-2.1.md, leaf-2.2.md");
    sandbox.sh(&sandbox.gates("plan check").exits(0).next());
    sandbox.gates("plan launched 1.1=honest 1.2=liar 2.1=quitter").exits(0);

    finish(&sandbox, "1.1");
    sandbox.gates("check leaf-1.1 --approve").exits(0);
    // The liar's evidence is well formed and its records are gone: only a run can tell.
    sandbox.sh("mkdir src/1.2 && touch src/1.2/done && gates check leaf-1.2 --approve");
    sandbox.sh("rm -r src/1.2 .gates/.local");
    sandbox.gates("status leaf-1.2").exits(0);
    sandbox.run(&["abandon", "leaf-2.1:G1", "--reason", "the service is down"]).exits(0);

    sandbox.gates("plan accept 1.1").exits(0).says("ACCEPTED leaf-1.1");
    sandbox.gates("plan accept 1.2").exits(1).says("FAIL leaf-1.2:G1").never_says("ALL MET");
    sandbox.gates("scope claim 1.2").exits(3);
    sandbox.gates("plan accept 2.1").exits(1).says("RETURNED leaf-2.1").says("HANDOFF REQUIRED");
    sandbox.gates("status").exits(1).says("UNMET dispatch:w1");

    finish(&sandbox, "1.2");
    let branch_check = sandbox.gates("plan accept 1.2").exits(0).next();
    assert_eq!(ready(&sandbox), json!([]));
    sandbox.sh(&branch_check);
    sandbox.sh("gates plan start && gates plan launched 2.2=late");
    finish(&sandbox, "2.2");
    let last = sandbox.gates("plan accept 2.2 --approve").exits(0).next();

    let root = sandbox.shell(&last).exits(1).never_says("ALL MET").never_says("UNMET");
    assert!(root.stdout.lines().last().unwrap().starts_with("HANDOFF REQUIRED"));
    sandbox.gates("plan check").exits(0);
    assert_eq!(
        sandbox.gates("plan tree").exits(0).stdout,
        "ABANDONED GATES joined (0/1 met; N1)\n\
         \x20 VERIFIED node-1 joined (1/1 met)\n\
         \x20   VERIFIED leaf-1.1 part 1.1 (1/1 met)\n\
         \x20   VERIFIED leaf-1.2 part 1.2 (1/1 met)\n\
         \x20 ABANDONED node-2 joined (0/1 met; N1)\n\
         \x20   ABANDONED leaf-2.1 part 2.1 (0/1 met; G1)\n\
         \x20   VERIFIED leaf-2.2 part 2.2 (1/1 met)\n"
    );
}

#[test]
fn three_leaves_take_the_parent_eight_calls() {
    let (sandbox, written) = (Sandbox::new(), job(&[("1", "-"), ("2", "-"), ("3", "-")]));
    sandbox.gates("plan init job").exits(0);
    for path in [PLAN.to_owned(), ledger("1"), ledger("2"), ledger("3")] {
        sandbox.write(&path, written.read(&path));
    }
    branch(&sandbox, "GATES.md", "leaf-1, leaf-2, leaf-3");
    sandbox.gates("plan check").exits(0);
    sandbox.gates("plan start").exits(0);
    sandbox.gates("plan launched 1=a 2=b 3=c").exits(0);
    for id in ["1", "2", "3"] {
        finish(&sandbox, id);
        sandbox.gates(&format!("plan accept {id} --approve")).exits(0);
    }
    sandbox.gates("check").exits(0).says("ALL MET (4 met)");
}
