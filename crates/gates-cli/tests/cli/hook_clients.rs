//! Each client's payloads, replies and quirks.

use serde_json::{Value, json};

use crate::hook_agent::{Answer, blocks_in_a_row, fire, payload};
use crate::sandbox::{Sandbox, gate};

fn unfinished() -> Sandbox {
    Sandbox::with(&gate("G1", "test -f made"))
}

/// What `client` sends for stop number `count` after message number `turn` of the user's.
fn stop(client: &str, turn: usize, count: usize) -> Value {
    let (turn, active) = (format!("turn {turn}"), count > 0);
    let mut stop = match client {
        "claude" => json!({"hook_event_name": "Stop", "session_id": "s", "prompt_id": turn}),
        "codex" => json!({"hook_event_name": "Stop", "session_id": "s", "turn_id": turn}),
        "gemini" => json!({"hook_event_name": "AfterAgent", "session_id": "s", "prompt": turn}),
        "copilot" => json!({"sessionId": "s", "timestamp": count, "stopReason": "end_turn"}),
        "opencode" => json!({"sessionID": "s", "background": []}),
        _ => json!({
            "hook_event_name": "stop", "conversation_id": "s", "status": "completed",
            "loop_count": count,
        }),
    };
    // Gemini forgets at each tool call.
    stop["stop_hook_active"] = json!(active && (client != "gemini" || count.is_multiple_of(2)));
    stop
}

fn send(sandbox: &Sandbox, args: &[&str], event: Value) -> Answer {
    fire(sandbox, args, payload(sandbox, event, json!({})))
}

#[test]
fn every_client_gets_six_blocks_for_each_message_told_or_not() {
    for client in ["claude", "codex", "gemini", "copilot", "opencode", "cursor"] {
        for args in [&["--client", client][..], &[]] {
            let sandbox = unfinished();
            for turn in 0..2 {
                sandbox.write("attempt", format!("{turn}"));
                let blocks =
                    blocks_in_a_row(|count| send(&sandbox, args, stop(client, turn, count)));
                assert_eq!(blocks, 6, "{client} {args:?}, turn {turn}");
            }
            let doctor = sandbox.run(&["hook", "doctor", "--json", "--client", client]).json();
            assert!(doctor["clients"][0]["fired_seconds_ago"].is_u64(), "{doctor}");
        }
    }
}

#[test]
fn copilot_is_released_within_its_own_cap_and_told_in_its_own_form() {
    let sandbox = unfinished();
    sandbox.write("gates.toml", "[hook]\nmax_blocks = 20\n");
    assert_eq!(blocks_in_a_row(|count| send(&sandbox, &[], stop("copilot", 0, count))), 8);
    assert_eq!(send(&sandbox, &[], stop("copilot", 0, 9)).0["type"], "progress");
}

#[test]
fn two_entries_that_fire_for_one_stop_spend_one_block() {
    let sandbox = unfinished();
    for turn in 0..2 {
        sandbox.write("attempt", format!("{turn}"));
        let blocks = blocks_in_a_row(|count| {
            let through_claude = json!({
                "hook_event_name": "Stop", "session_id": "s", "stop_reason": "end_turn",
                "stop_hook_active": count > 0,
            });
            let own = send(&sandbox, &[], stop("copilot", turn, count));
            assert_eq!(send(&sandbox, &[], through_claude), own);
            own
        });
        assert_eq!(blocks, 6);
    }
}

#[test]
fn copies_of_one_entry_spend_one_block_and_a_stuck_transcript_is_no_trap() {
    let sandbox = unfinished();
    let transcript = json!({"transcript_path": sandbox.home.join("log")});
    let send = |turn, count| {
        fire(&sandbox, &[], payload(&sandbox, stop("codex", turn, count), transcript.clone()))
    };
    let blocks = blocks_in_a_row(|count| {
        sandbox.sh("echo a reply >> ../home/log");
        let first = send(0, count);
        assert_eq!(send(0, count), first);
        first
    });
    assert_eq!(blocks, 6);
    sandbox.write("attempt", "");
    assert!((6..=8).contains(&blocks_in_a_row(|count| send(1, count))));
}

#[test]
fn cursor_gets_a_follow_up_unless_the_turn_was_aborted() {
    let sandbox = unfinished();
    let mut event = stop("cursor", 0, 0);
    event["workspace_roots"] = json!([sandbox.home, sandbox.root]);
    assert!(fire(&sandbox, &[], event.to_string()).0["followup_message"].is_string());
    fire(&sandbox, &["--client", "claude"], event.to_string()).blocks("G1");
    event["status"] = json!("aborted");
    fire(&sandbox, &[], event.to_string()).is_silent();
}

#[test]
fn subagents_and_other_events_pass_and_create_nothing() {
    let sandbox = unfinished();
    for event in [
        json!({"hook_event_name": "SubagentStop", "session_id": "s", "agent_id": "x"}),
        json!({"hook_event_name": "PreToolUse", "session_id": "s"}),
        json!({"hook_event_name": "BeforeTool", "tool_input": {"command": "ls"}}),
        json!({"sessionId": "x", "stopReason": "end_turn", "parentAgentId": "s"}),
        json!({"hook_event_name": "Stop", "stop_reason": "end_turn", "parent_agent_id": "s"}),
    ] {
        send(&sandbox, &[], event).is_silent();
    }
    assert!(!sandbox.exists(".gates"));
}

#[test]
fn only_geminis_latest_reply_is_audited() {
    let sandbox = Sandbox::with(&gate("G1", "cat results"));
    let say = |text: &str| {
        fire(
            &sandbox,
            &[],
            payload(&sandbox, stop("gemini", 0, 0), json!({"prompt_response": text})),
        )
    };
    say("All 12 tests pass.").blocks("G1");
    sandbox.sh("echo 17 passed in 0.1s > results; GEMINI_CLI=1 gates check --approve");
    say("All 12 tests pass.\nAll 17 tests pass.").is_silent();
}
