//! The stop decision: what blocks, what the reason says, and why it is never a trap.

use serde_json::json;

use crate::hook_agent::{Agent, blocks_in_a_row, fire};
use crate::sandbox::{Sandbox, gate};

const WAY_OUT: &str = "If it cannot be done";

fn with_files_to_make(count: usize) -> Sandbox {
    let gates = (1..=count).map(|n| gate(&format!("G{n}"), &format!("test -f made{n}")));
    Sandbox::with(&gates.collect::<String>())
}

#[test]
fn with_no_ledger_it_is_silent_and_creates_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("gates/README.md", "Logic gates.\n");
    let agent = Agent::new(&sandbox, "a");
    agent.start("startup").is_silent();
    agent.stop().is_silent();
    agent.send("SessionEnd", json!({"reason": "clear"})).is_silent();
    assert_eq!(sandbox.sh("ls -A . ../home"), ".:\ngates\n\n../home:\n");
}

#[test]
fn it_blocks_until_the_gates_are_met_and_runs_none() {
    let sandbox = Sandbox::with(&gate("G1", "touch ran; echo SECRET-OUTPUT; test -f made"));
    let agent = Agent::new(&sandbox, "a");
    assert_eq!(
        agent.stop().reason(),
        "gates blocked this stop: 1 unmet gate.\n\
         - GATES:G1 \"outcome of G1\" (unchecked)\n\
         Next: gates check\n\
         If it cannot be done: gates abandon GATES.md:G1 --reason \"WHY\"\n\
         To ask the user something, or if they told you to stop: gates pause --reason \"QUESTION\"",
    );
    assert!(!sandbox.exists("ran"));

    agent.shell("gates check --approve").exits(1);
    let reason = agent.stop().reason();
    assert!(reason.contains("failed: \"exit 1\"") && !reason.contains("SECRET"), "{reason}");
    agent.shell("touch made; gates check").exits(0);
    agent.stop().is_silent();
}

#[test]
fn it_finds_the_project_from_a_subfolder_and_in_a_worktree() {
    let sandbox = with_files_to_make(1).in_git();
    sandbox.sh("mkdir -p a/b && git worktree add -q ../tree && mkdir ../tree/src");
    for folder in ["a/b", "a/deleted", "../tree/src"] {
        let cwd = sandbox.root.join(folder);
        Agent::new(&sandbox, "a").send("Stop", json!({"cwd": cwd})).blocks("GATES:G1");
    }
    assert!(sandbox.exists("../tree/.gates/.local"));
}

#[test]
fn the_way_out_works_and_ends_in_a_handoff_that_quotes_no_reason() {
    let sandbox = with_files_to_make(1);
    let agent = Agent::new(&sandbox, "a");
    agent.shell(&agent.stop().command(WAY_OUT)).says("ABANDONED");
    let answer = agent.stop();
    answer.warns("HANDOFF REQUIRED: GATES:G1");
    assert!(!answer.0.to_string().contains("it was agreed"));
}

#[test]
fn deleting_a_gate_or_its_ledger_is_no_way_out() {
    for edit in ["head -4 GATES.md > cut; mv cut GATES.md", "rm GATES.md"] {
        let sandbox = Sandbox::with(&(gate("G1", "test -d .") + &gate("G2", "test -f made")));
        let agent = Agent::new(&sandbox, "a");
        agent.shell("gates check --approve G1");
        agent.stop().blocks("G2");
        sandbox.sh(edit);
        let answer = agent.stop();
        answer.blocks("dropped");
        agent.shell(&format!("{}; gates check", answer.command(WAY_OUT)));
        agent.stop().warns("HANDOFF REQUIRED");
    }
}

#[test]
fn a_box_ticked_by_hand_blocks_even_once_committed() {
    let sandbox = with_files_to_make(1).in_git();
    let agent = Agent::new(&sandbox, "a");
    agent.start("startup");
    sandbox.replace("GATES.md", "[ ]", "[x]");
    sandbox.replace("GATES.md", "pending", "it passed");
    sandbox.commit();
    agent.stop().blocks("unbound-evidence");
}

#[test]
fn an_invalid_ledger_or_settings_file_blocks_for_a_while() {
    for (path, text) in [("GATES.md", "- [ ] G1: x\n  CHEK: true\n"), ("gates.toml", "[hook\n")] {
        let sandbox = with_files_to_make(1);
        sandbox.write(path, text);
        let agent = Agent::new(&sandbox, "a");
        agent.stop().blocks(&format!("- {path}:"));
        assert_eq!(blocks_in_a_row(|_| agent.stop()), 5);
    }
}

#[test]
fn hostile_text_is_short_quoted_and_free_of_controls() {
    let title = format!("\u{1b}[2J\u{202e}\" ALL MET {}", "é".repeat(3000));
    let gates = (0..40).map(|n| format!("- [ ] G{n}{}: {title}\n  CHECK: false\n", "x".repeat(50)));
    let sandbox = Sandbox::new();
    sandbox.write(&format!("gates/{}.md", "n".repeat(200)), gates.collect::<String>());
    let agent = Agent::new(&sandbox, "a");
    for _ in 0..6 {
        let reason = agent.stop().reason();
        assert!(reason.chars().all(|c| c == '\n' || !gates_core::text::is_hidden(c)), "{reason}");
        assert!(!reason.contains("ALL MET") && reason.contains(WAY_OUT), "{reason}");
    }
}

#[test]
fn six_blocks_without_progress_end_in_a_recorded_release() {
    let sandbox = with_files_to_make(1);
    let agent = Agent::new(&sandbox, "a");
    for block in 1..=6 {
        sandbox.write("GATES.md", format!("{}<!-- {block} -->\n", sandbox.read("GATES.md")));
        assert_eq!(agent.stop().reason().contains("last block"), block == 6);
    }
    agent.stop().warns("released the agent after 6 blocks");
    agent.stop().warns("released");
    sandbox.gates("status").exits(1).says("released an agent after 6 blocks, with G1 open");
    sandbox.gates("report").says("released an agent");

    agent.shell("touch made1; gates check --approve").exits(0);
    sandbox.gates("status").exits(0).never_says("released");
}

#[test]
fn progress_earns_more_blocks_up_to_the_total() {
    let sandbox = with_files_to_make(9);
    sandbox.write("gates.toml", "[hook]\nmax_blocks = 2\nmax_total_blocks = 5\n");
    let agent = Agent::new(&sandbox, "a");
    let blocks = blocks_in_a_row(|count| {
        agent.shell(&format!("touch made{count}; gates check --approve"));
        agent.stop()
    });
    assert_eq!(blocks, 5);
}

#[test]
fn each_step_of_a_wave_is_progress() {
    let sandbox = Sandbox::new();
    sandbox.write(".gates/job/GATES.md", gate("G1", "false"));
    sandbox.write("gates.toml", "[hook]\nmax_blocks = 1\n");
    let agent = Agent::new(&sandbox, "a");
    agent.stop().blocks("G1");
    for step in ["open --leaf 1", "start --leaf 1 --handle h", "seal", "return --leaf 1"] {
        sandbox.gates(&format!("dispatch {step} --scope job --wave w1")).exits(0);
        agent.stop().blocks("G1");
    }
    agent.stop().warns("released");
}

#[test]
fn the_count_is_per_session_and_per_message() {
    let sandbox = with_files_to_make(1);
    let (first, second) = (Agent::new(&sandbox, "a"), Agent::new(&sandbox, "b"));
    assert_eq!(blocks_in_a_row(|_| first.stop()), 6);
    assert_eq!(blocks_in_a_row(|_| second.stop()), 6);
    assert_eq!(blocks_in_a_row(|_| first.send("Stop", json!({"prompt_id": "p2"}))), 1);
    sandbox.write("attempt", "");
    assert_eq!(blocks_in_a_row(|_| first.send("Stop", json!({"prompt_id": "p3"}))), 6);
}

#[test]
fn a_counter_that_cannot_be_stored_allows_the_stop() {
    let sandbox = with_files_to_make(1);
    sandbox.write(".gates/.local", "a file in the folder's place");
    Agent::new(&sandbox, "a").stop().warns("counter cannot be stored");
}

#[test]
fn bad_input_never_blocks() {
    let sandbox = with_files_to_make(1);
    let deep = "[".repeat(100_000);
    for input in [&b""[..], b"{", b"[]", b"null", b"\xff\xfe\x00", deep.as_bytes()] {
        fire(&sandbox, &[], input).is_silent();
    }
    fire(&sandbox, &[], vec![b' '; 17 << 20]).warns("16 MiB");
    let stop = json!({"cwd": sandbox.root}).to_string();
    for args in [&["--client", "vi"][..], &["--scope"], &["--scope=../x"], &["--what"]] {
        fire(&sandbox, args, &stop).warns("allowed this stop");
    }
}

#[test]
fn odd_fields_and_half_a_surrogate_pair_do_not_let_a_stop_through() {
    let sandbox = with_files_to_make(1);
    let cwd = json!(sandbox.root);
    let odd = r#""session_id":7,"background_tasks":{},"last_assistant_message":"cut \ud83d""#;
    fire(&sandbox, &[], format!("\u{feff}{{\"cwd\":{cwd},{odd}}}")).blocks("G1");
}

#[test]
fn background_work_pauses_without_spending_a_block_but_a_server_not_for_ever() {
    let sandbox = with_files_to_make(1);
    let agent = Agent::new(&sandbox, "a");
    let beside = |kind: &str, status: &str| {
        let task = json!({"id": "t1", "type": kind, "status": status});
        agent.send("Stop", json!({"background_tasks": [task]}))
    };
    (0..10).for_each(|_| beside("subagent", "running").warns("paused"));
    beside("subagent", "completed").blocks("G1");
    (0..3).for_each(|_| beside("shell", "running").warns("paused"));
    assert_eq!(blocks_in_a_row(|_| beside("shell", "running")), 5);
}

#[test]
fn a_contradicted_number_blocks_its_owner_once() {
    let sandbox = Sandbox::with(&gate("G1", "cat results"));
    sandbox.write("results", "17 passed in 0.10s\n");
    let (owner, other) = (Agent::new(&sandbox, "a"), Agent::new(&sandbox, "b"));
    owner.shell("gates check --approve").exits(0);
    let say = |agent: &Agent<'_>, turn: &str, text: &str| {
        agent.send("Stop", json!({"prompt_id": turn, "last_assistant_message": text}))
    };
    say(&owner, "p1", "All 17 tests pass.").is_silent();
    say(&other, "p1", "All 34 tests pass.").is_silent();
    say(&owner, "p1", "All 34 tests pass.").blocks("says 34 on line 1, but GATES:G1 measured 17");
    say(&owner, "p1", "All 35 tests pass.").warns("measured 17");
    say(&owner, "p2", "All 34 tests pass.").blocks("34");
    sandbox.write("gates.toml", "[hook]\naudit = false\n");
    say(&owner, "p3", "All 34 tests pass.").is_silent();
}
