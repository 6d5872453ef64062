//! Random sequences of events, against what the stop promises.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::hook_agent::{Agent, Answer};
use crate::sandbox::{Sandbox, gate};

const MAX_BLOCKS: usize = 2;
const MAX_TOTAL_BLOCKS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Stop {
        folder: &'static str,
        excuse: Excuse,
    },
    Check,
    Pause,
    /// The user cuts the turn short with another message.
    Interrupt,
    Compact,
    Edit,
    Clean,
    /// Makes G1's check pass, or fail again. G2 is never met.
    Flip,
    Abandon,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Excuse {
    None,
    PlanMode,
    Server,
}

fn step() -> impl Strategy<Value = Step> {
    let folder = prop::sample::select(&["web", "api", "../job"][..]);
    let excuse = prop_oneof![6 => Just(Excuse::None), 1 => Just(Excuse::PlanMode), 3 => Just(Excuse::Server)];
    let others = [Step::Pause, Step::Interrupt, Step::Compact, Step::Edit, Step::Clean, Step::Flip];
    prop_oneof![
        40 => (folder, excuse).prop_map(|(folder, excuse)| Step::Stop { folder, excuse }),
        8 => Just(Step::Check),
        20 => prop::sample::select(others.to_vec()),
        1 => Just(Step::Abandon),
    ]
}

/// What is truly so of one session.
#[derive(Default)]
struct Session {
    id: String,
    is_owner: bool,
    has_paused: bool,
    turn: usize,
    blocks: usize,
    was_warned: bool,
    /// Stops that the server has excused since it was started.
    excused: usize,
}

impl Session {
    fn next_turn(&mut self) {
        (self.turn, self.blocks, self.was_warned) = (self.turn + 1, 0, false);
    }

    /// Holds an answer against the promises, and says which kind it was.
    fn judge(&mut self, answer: &Answer, excuse: Excuse, is_handoff: bool) -> &'static str {
        let has_paused = std::mem::take(&mut self.has_paused);
        if answer.is_block() {
            self.blocks += 1;
            self.was_warned = answer.reason().contains("This is the last block");
            assert!(self.blocks <= MAX_TOTAL_BLOCKS, "blocked without bound");
            assert!(
                excuse != Excuse::PlanMode && !has_paused && !is_handoff,
                "blocked: {answer:?}"
            );
            return "block";
        }
        let notice = answer.0["systemMessage"].as_str().unwrap_or_default();
        let kind = match excuse {
            _ if !self.is_owner => "no owner",
            _ if is_handoff && notice.contains("HANDOFF REQUIRED") => "handoff",
            _ if has_paused && notice.contains("Which one?") && notice.contains("G2") => "pause",
            _ if self.was_warned && notice.contains("released") && notice.contains("G2") => {
                "release"
            }
            Excuse::PlanMode if !has_paused => "plan mode",
            Excuse::Server if !has_paused && self.excused < 3 => "wait",
            _ => panic!("an owner stopped with no cause that the user was told of: {answer:?}"),
        };
        self.excused += usize::from(kind == "wait");
        self.next_turn();
        kind
    }
}

/// Plays `steps`, and gives the kinds of answer that came.
fn play(steps: &[(usize, Step)]) -> BTreeSet<&'static str> {
    let sandbox = Sandbox::new().in_git();
    sandbox.write("api/main.py", "");
    sandbox.sh("git add -A; git commit -qm start; git worktree add -q ../job -b job");
    sandbox.write("web/GATES.md", gate("G1", "test -f on") + &gate("G2", "test -f never"));
    let limits =
        format!("[hook]\nmax_blocks = {MAX_BLOCKS}\nmax_total_blocks = {MAX_TOTAL_BLOCKS}\n");
    sandbox.write("web/gates.toml", limits);
    sandbox.commit();
    let mut sessions = ["a", "b"].map(|id| Session { id: id.to_owned(), ..Session::default() });
    let (mut kinds, mut is_handoff) = (BTreeSet::new(), false);
    for (number, &(who, step)) in steps.iter().enumerate() {
        let session = &mut sessions[who];
        let id = session.id.clone();
        let agent = Agent::new(&sandbox, &id);
        match step {
            Step::Stop { folder, excuse } => {
                let server = json!([{"id": "server", "type": "shell"}]);
                let fields = json!({
                    "cwd": sandbox.root.join(folder),
                    "prompt_id": session.turn.to_string(),
                    "stop_hook_active": session.blocks > 0,
                    "permission_mode": if excuse == Excuse::PlanMode { "plan" } else { "default" },
                    "background_tasks": if excuse == Excuse::Server { server } else { json!([]) },
                });
                kinds.insert(session.judge(&agent.send("Stop", fields), excuse, is_handoff));
                if excuse == Excuse::None {
                    session.excused = 0;
                }
            }
            Step::Check => {
                agent.shell("cd web; gates check --approve").exits(1);
                session.is_owner = true;
            }
            Step::Pause if session.is_owner => {
                agent.shell("cd api; gates pause --reason 'Which one?'").exits(0);
                session.has_paused = true;
            }
            Step::Interrupt => session.next_turn(),
            Step::Compact if !is_handoff => {
                *session = Session {
                    id: format!("{id}+"),
                    is_owner: session.is_owner,
                    ..Session::default()
                };
                let fields = json!({"source": "compact", "cwd": sandbox.root.join("web")});
                Agent::new(&sandbox, &session.id).send("SessionStart", fields);
            }
            Step::Edit => sandbox.write("api/main.py", number.to_string()),
            Step::Clean => _ = sandbox.sh("git clean -qfdx"),
            Step::Flip => _ = sandbox.sh("rm web/on || touch web/on"),
            Step::Abandon if !is_handoff => {
                sandbox.sh("cd web; rm -f on; for id in G1 G2; do gates abandon $id --reason 'no printer'; done");
                is_handoff = true;
            }
            Step::Pause | Step::Compact | Step::Abandon => {}
        }
    }
    kinds
}

#[test]
fn no_session_is_trapped_and_no_owner_slips_away() {
    let config = Config {
        cases: 12,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 40,
        ..Config::default()
    };
    let seen = std::cell::RefCell::new(BTreeSet::new());
    let steps = prop::collection::vec((0..2_usize, step()), 40..60);
    let outcome = proptest::test_runner::TestRunner::new(config).run(&steps, |steps| {
        seen.borrow_mut().extend(play(&steps));
        Ok(())
    });
    outcome.unwrap();
    let all = ["block", "handoff", "no owner", "pause", "plan mode", "release", "wait"];
    assert_eq!(seen.into_inner(), BTreeSet::from(all));
}
