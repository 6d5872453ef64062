//! The stops that are let through with work left: a pause, plan mode, a wait, an idle turn.

use serde_json::{Value, json};

use crate::hook_agent::{Agent, blocks_in_a_row, fire, payload};
use crate::sandbox::{Sandbox, gate};

fn unfinished() -> Sandbox {
    let sandbox = Sandbox::with(&gate("G1", "test -f done.txt")).in_git();
    sandbox.commit();
    Agent::new(&sandbox, "s1").shell("gates check --approve").exits(1);
    sandbox
}

fn blocks_in_turn(agent: &Agent<'_>, turn: &str) -> usize {
    blocks_in_a_row(|count| {
        agent.send("Stop", json!({"prompt_id": turn, "stop_hook_active": count > 0}))
    })
}

#[test]
fn the_pause_that_a_block_offers_lets_one_stop_through_and_shows_the_question() {
    let sandbox = unfinished();
    let (agent, other) = (Agent::new(&sandbox, "s1"), Agent::new(&sandbox, "s2"));
    other.shell("gates check").exits(1);
    let offered = agent.stop().command("To ask the user");
    agent.shell(&offered).exits(2).says("needs the question");
    agent.shell(&offered.replace("QUESTION", "Tabs or spaces?")).exits(0);

    other.stop().blocks("G1");
    let answer = agent.send("Stop", json!({"stop_hook_active": true}));
    answer.warns("\"Tabs or spaces?\"");
    answer.warns("UNMET: GATES:G1");
    sandbox.gates("status").exits(1);
    agent.send("Stop", json!({"prompt_id": "p2"})).blocks("G1");
}

#[test]
fn a_pause_holds_for_every_entry_that_fires_at_that_stop() {
    let sandbox = unfinished();
    Agent::new(&sandbox, "s1").shell("gates pause --reason 'Which port?'").exits(0);
    let stop = payload(&sandbox, json!({"hook_event_name": "Stop", "session_id": "s1"}), json!({}));
    fire(&sandbox, &[], &stop).warns("Which port?");
    fire(&sandbox, &["--client", "claude"], &stop).warns("Which port?");
    fire(&sandbox, &[], &stop).blocks("G1");
}

#[test]
fn a_pause_works_with_broken_settings_outside_git_and_from_a_shell_that_names_no_session() {
    let sandbox = Sandbox::with(&gate("G1", "false"));
    sandbox.write("gates.toml", "strict = maybe");
    let agent = Agent::new(&sandbox, "s1");
    agent.stop().blocks("gates.toml");
    sandbox.shell("gates pause --reason 'What should strict be?'").exits(0);
    agent.stop().warns("What should strict be?");
}

#[test]
fn a_pause_is_heard_when_the_git_folder_cannot_be_written() {
    let sandbox = Sandbox::with(&gate("G1", "false")).in_git();
    let agent = Agent::new(&sandbox, "s1");
    sandbox.write(".git/gates", "in the way");
    agent.shell("gates pause --reason 'May I?'").exits(0);
    sandbox.sh("rm .git/gates");
    agent.stop().warns("May I?");
}

#[test]
fn plan_mode_is_let_through_and_spends_nothing() {
    let sandbox = unfinished();
    let agent = Agent::new(&sandbox, "s1");
    (0..8).for_each(|_| agent.send("Stop", json!({"permission_mode": "plan"})).is_silent());
    assert_eq!(blocks_in_turn(&agent, "p1"), 6);
}

#[test]
fn each_kind_of_wait_excuses_so_many_stops() {
    let task = |kind: &str| json!({"background_tasks": [{"id": "t1", "type": kind}]});
    let waits: [(Value, usize); 5] = [
        (task("shell"), 3),
        (json!({"session_crons": [{"id": "t1"}]}), 3),
        (task("subagent"), 30),
        (task("workflow"), 30),
        (task("teammate"), 30),
    ];
    for (fields, stops) in waits {
        let sandbox = unfinished();
        let agent = Agent::new(&sandbox, "s1");
        let first_block = (0..40).position(|_| agent.send("Stop", fields.clone()).is_block());
        assert_eq!(first_block, Some(stops), "{fields}");
    }
}

#[test]
fn after_a_release_a_turn_is_blocked_once_unless_it_changed_something() {
    let sandbox = unfinished();
    let agent = Agent::new(&sandbox, "s1");
    assert_eq!(["1", "2", "3"].map(|turn| blocks_in_turn(&agent, turn)), [6, 1, 1]);
    sandbox.write("attempt.txt", "half");
    assert_eq!(["4", "5"].map(|turn| blocks_in_turn(&agent, turn)), [6, 1]);
    sandbox.write("GATES.md", sandbox.read("GATES.md") + &gate("G2", "test -f more.txt"));
    assert_eq!(blocks_in_turn(&agent, "6"), 6);
}

#[test]
fn the_last_block_comes_before_claude_code_would_override_one() {
    let sandbox = unfinished();
    sandbox.write("gates.toml", "[hook]\nmax_blocks = 20\n");
    assert_eq!(blocks_in_turn(&Agent::new(&sandbox, "s1"), "1"), 8);
}

#[test]
fn a_very_long_message_neither_hides_an_open_gate_nor_blocks_finished_work() {
    let sandbox = unfinished();
    let agent = Agent::new(&sandbox, "s1");
    let fields = json!({"last_assistant_message": "7 ".repeat(9 << 20)});
    agent.send("Stop", fields.clone()).blocks("G1");
    agent.shell("touch done.txt; gates check").exits(0);
    agent.send("Stop", fields).is_silent();
}
