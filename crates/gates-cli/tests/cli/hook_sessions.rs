//! Which session a ledger holds.

use serde_json::json;

use crate::hook_agent::{Agent, Answer, fire, payload};
use crate::sandbox::{Ran, Sandbox, gate};

fn task(name: &str) -> String {
    format!("# Gates: {name}\n\n- [ ] G1: {name} is made\n  CHECK: test -f {name}\n")
}

fn agents(sandbox: &Sandbox) -> [Agent<'_>; 3] {
    ["a", "b", "c"].map(|id| Agent::new(sandbox, id))
}

fn is_briefed(answer: &Answer) -> bool {
    let context = answer.0["hookSpecificOutput"]["additionalContext"].as_str();
    context.is_some_and(|text| text.contains("GATES:G1"))
}

#[test]
fn a_checked_ledger_holds_only_those_who_checked_it() {
    let sandbox = Sandbox::with(&task("cart"));
    let [owner, other, helper] = agents(&sandbox);
    other.stop().blocks("G1");
    owner.shell("gates check");
    other.shell("gates status");
    other.stop().is_silent();
    helper.shell("gates check");
    sandbox.gates("check");
    owner.stop().blocks("G1");
    helper.stop().blocks("G1");
    other.stop().is_silent();
}

#[test]
fn each_clients_variable_names_the_owner() {
    for name in ["CODEX_SESSION_ID", "COPILOT_AGENT_SESSION_ID", "OPENCODE_SESSION_ID"] {
        let sandbox = Sandbox::with(&task("cart"));
        let [owner, other, _] = agents(&sandbox);
        sandbox.shell(&format!("{name}=a gates check"));
        owner.stop().blocks("G1");
        other.stop().is_silent();
    }
}

#[test]
fn a_ledger_rewritten_for_a_new_task_has_no_owner() {
    for next in [task("search"), task("search").replace("Gates: search", "Gates: cart")] {
        let sandbox = Sandbox::with(&task("cart"));
        let [owner, other, _] = agents(&sandbox);
        owner.shell("touch cart; gates check --approve").exits(0);
        sandbox.write("GATES.md", task("cart") + &gate("G2", "false"));
        other.stop().is_silent();
        sandbox.write("GATES.md", next);
        other.stop().blocks("search is made");
        other.shell("gates check");
        owner.stop().is_silent();
    }
}

#[test]
fn later_edits_trouble_only_the_owner() {
    let sandbox = Sandbox::with(&task("cart").replace("\n\n", "\nPROTECT: spec\n\n"));
    let [owner, other, heir] = agents(&sandbox);
    sandbox.sh("touch cart spec; gates check --approve; echo 1 > spec");
    other.stop().is_silent();
    owner.shell("gates check");
    sandbox.write("cart", "edited");
    owner.stop().blocks("cart changed");
    owner.stop().blocks("protected-changed");
    heir.start("clear").is_silent();
    heir.stop().is_silent();
}

#[test]
fn an_old_committed_ledger_only_warns_until_it_is_touched() {
    let old = task("cart").replace("[ ]", "[x]") + "  EVIDENCE: exit=0; shell=/bin/sh\n";
    let sandbox = Sandbox::with(&old).in_git();
    let [agent, ..] = agents(&sandbox);
    agent.start("startup").is_silent();
    agent.stop().warns("GATES.md");
    assert!(!sandbox.exists(".gates"));

    sandbox.write("gates/search.md", task("search"));
    let answer = agent.stop();
    assert!(!answer.reason().contains("cart"));
    agent.shell(&format!("touch search; {} --approve", answer.command("Next"))).exits(0);
    agent.stop().warns("GATES.md");

    sandbox.write("GATES.md", old + "\nA note.\n");
    agent.stop().blocks("unbound-evidence");
}

#[test]
fn a_starting_session_is_told_its_own_open_gates() {
    let sandbox = Sandbox::with(&task("cart"));
    let [owner, other, _] = agents(&sandbox);
    assert!(is_briefed(&owner.start("startup")));
    owner.shell("gates check");
    assert!(is_briefed(&owner.start("compact")));
    for source in ["startup", "compact", "resume"] {
        other.start(source).is_silent();
    }
}

#[test]
fn a_resumed_or_cleared_session_continues_the_owner() {
    for source in ["resume", "clear"] {
        let sandbox = Sandbox::with(&task("cart"));
        let [owner, heir, _] = agents(&sandbox);
        owner.shell("gates check");
        assert!(is_briefed(&heir.start(source)));
        heir.stop().blocks("G1");
    }
}

#[test]
fn clearing_a_bystander_inherits_nothing() {
    let sandbox = Sandbox::with(&task("cart"));
    let [owner, other, heir] = agents(&sandbox);
    owner.shell("gates check");
    other.send("SessionEnd", json!({"reason": "clear"}));
    heir.start("clear").is_silent();
    heir.stop().is_silent();
}

#[test]
fn scopes_hold_their_own_sessions_and_hide_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write(".gates/api/GATES.md", task("api"));
    sandbox.write(".unlazy/web/GATES.md", task("web"));
    let [bound, checker, other] = agents(&sandbox);
    other.stop().blocks("2 unmet gates");
    let stop = payload(&sandbox, json!({"session_id": "c"}), json!({}));
    fire(&sandbox, &["--scope", "web"], &stop).blocks("1 unmet gate");
    fire(&sandbox, &["--scope", "none"], &stop).is_silent();

    sandbox.write(".gates/api/session", "a\n");
    checker.shell(&checker.stop().command("Next")).exits(1).says("web");
    bound.stop().blocks("1 unmet gate.\n- GATES:G1 \"api");
    checker.stop().blocks("1 unmet gate.\n- GATES:G1 \"web");
    other.stop().is_silent();

    sandbox.write("GATES.md", task("root"));
    other.shell(&other.stop().command("Next")).exits(1).says("root").never_says("api");
}

#[test]
fn a_leafs_worker_is_held_by_its_leaf_alone() {
    let sandbox = Sandbox::new();
    for name in ["GATES", "gates/leaf-1", "gates/leaf-2"] {
        sandbox.write(&format!(".gates/job/{name}.md"), task(&name.replace("gates/", "")));
    }
    let [parent, worker, _] = agents(&sandbox);
    parent.shell("gates check --scope job");
    worker.shell("gates check leaf-1");
    parent.stop().blocks("3 unmet gates");
    worker.stop().blocks("Next: gates check --scope job leaf-1");
}

#[test]
fn a_parent_that_starts_a_leaf_is_held_until_its_wave_is_done() {
    let sandbox = Sandbox::new();
    sandbox.write(".gates/job/gates/leaf-1.md", task("cart").replace("\n\n", "\nOWNS: cart\n\n"));
    let [parent, worker, _] = agents(&sandbox);
    parent.shell("gates plan start 1").exits(0);
    worker.shell("touch cart; gates check --approve leaf-1").exits(0);
    worker.stop().is_silent();
    let answer = parent.stop();
    answer.blocks("dispatch:w1");
    parent.shell(&answer.command("If it cannot")).says("ABANDONED");
    parent.stop().warns("HANDOFF REQUIRED: dispatch:w1");
}

#[test]
fn an_owner_is_held_after_leaving_the_projects_folder() {
    let sandbox = Sandbox::with(&task("cart"));
    let stop = || {
        let mut hook = sandbox.command(env!("CARGO_BIN_EXE_gates-hook"));
        let stop = json!({"session_id": "a", "cwd": sandbox.home}).to_string();
        Ran::fed(hook.env("CLAUDE_PROJECT_DIR", &sandbox.root), stop)
    };
    assert_eq!(stop().stdout, "");
    Agent::new(&sandbox, "a").shell("gates check");
    stop().says("gates check --root ");
}

#[test]
fn an_owner_is_held_inside_a_nested_project() {
    let sandbox = Sandbox::with(&task("outer"));
    sandbox.write("sub/GATES.md", "- [x] M1: read\n  EVIDENCE: seen in docs/a.md\n");
    sandbox.write("sub/docs/a.md", "");
    let [owner, bystander, _] = agents(&sandbox);
    owner.shell("gates check --approve").exits(1);
    let inside = || json!({"cwd": sandbox.root.join("sub")});
    assert!(owner.send("Stop", inside()).is_block());
    bystander.send("Stop", inside()).is_silent();
}

#[test]
fn a_shell_without_a_session_id_still_makes_an_owner() {
    for is_announced in [true, false] {
        let sandbox = Sandbox::with(&task("cart"));
        let send = |id: &str, event: &str| {
            let tool = json!({"tool_input": {"command": "cd . && gates check"}});
            let common = json!({"session_id": id, "hook_event_name": event});
            fire(&sandbox, &[], payload(&sandbox, common, tool))
        };
        if is_announced {
            send("g1", "BeforeTool").is_silent();
        }
        sandbox.shell("GEMINI_CLI=1 gates check");
        if is_announced {
            send("g2", "AfterAgent").is_silent();
        }
        Agent::new(&sandbox, "a").stop().is_silent();
        send("g1", "AfterAgent").blocks("G1");
        send("g2", "AfterAgent").is_silent();
    }
}

#[test]
fn a_moved_ledger_keeps_its_owner() {
    let reuse = format!("echo '{}' > GATES.md", "- [x] M1: read\n  EVIDENCE: see #12");
    for then in ["true", &reuse, "CLAUDE_CODE_SESSION_ID=c gates check"] {
        let sandbox = Sandbox::with(&task("cart"));
        let [owner, other, _] = agents(&sandbox);
        owner.shell("touch cart; gates check --approve").exits(0);
        sandbox.shell(&format!("mkdir gates; mv GATES.md gates/x.md; {then}"));
        sandbox.write("cart", "edited");
        owner.stop().blocks("x:G1");
        sandbox.replace("gates/x.md", "[x]", "[ ]");
        other.stop().is_silent();
    }
}

#[test]
fn another_ledger_does_not_take_over_the_owner_of_one_that_is_gone() {
    let sandbox = Sandbox::with(&task("cart"));
    let [owner, other, _] = agents(&sandbox);
    owner.shell("touch cart; gates check --approve; rm GATES.md");
    sandbox.write("gates/x.md", task("cart").replace("-f cart", "-f trolley"));
    other.stop().blocks("x:G1");
}
