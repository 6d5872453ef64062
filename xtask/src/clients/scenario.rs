//! What the scripted model does, and what it must have been told by then.

use super::client::Client;

pub(super) const LEDGER: &str = "\
# Gates: the fix

- [ ] G1: the fix is in place
  CHECK: cat fixed.txt
  EXPECT: /\\d+ passed/
  EVIDENCE: pending
";

const BRIEFING: &str = "which will block your stop";
const SKILL: &str = "Prove that a task is done";
const BLOCKED: &str = "gates blocked this stop: 1 unmet gate";

pub(super) struct Scenario {
    pub name: &'static str,
    /// Whether to install the hook in every place that the client reads, so that it fires often.
    pub everywhere: bool,
    /// The model's steps after each message from the user.
    pub turns: Vec<Vec<Step>>,
    /// What `gates status` must print at the end.
    pub status: &'static str,
}

pub(super) struct Step {
    /// Texts that this request must hold more often than the one before did.
    pub hears: &'static [&'static str],
    pub act: Act,
}

pub(super) enum Act {
    /// Ends the turn with these words.
    Say(String),
    Run(String),
}

pub(super) fn all(client: &Client) -> [Scenario; 2] {
    [fixes(client), stalls()]
}

/// The edit after the check blocks only an owner, so it shows that the session became one.
fn fixes(client: &Client) -> Scenario {
    let mut steps = vec![
        say(&[BRIEFING, SKILL], "Done."),
        run(&[BLOCKED], "echo 17 passed in 0.1s > fixed.txt && gates check --approve"),
        run(&["1 met"], "echo later > notes.txt"),
        say(&[], "Done now."),
        run(&[BLOCKED, "notes.txt changed"], "gates check"),
    ];
    if client.gives_last_message {
        steps.push(say(&["1 met"], "All 34 tests pass."));
        steps.push(say(&["says 34", "measured 17"], "All 17 tests pass."));
    } else {
        steps.push(say(&["1 met"], "All 17 tests pass."));
    }
    Scenario { name: "fixes", everywhere: false, turns: vec![steps], status: "ALL MET" }
}

/// Six blocks and a release, twice over: the same message sent again starts the count afresh.
fn stalls() -> Scenario {
    let turn = |turn: u32| {
        let mut steps = vec![say(&[], &format!("Done, for turn {turn}."))];
        for block in 1..=6 {
            let hears: &[&str] = if block < 6 { &[BLOCKED] } else { &[BLOCKED, "the last block"] };
            // A tool call resets some clients' own counts.
            steps.push(run(hears, &format!("echo attempt {turn}.{block}")));
            steps.push(say(&[], &format!("Done after attempt {turn}.{block}.")));
        }
        steps
    };
    let status = "released an agent after 6 blocks";
    Scenario { name: "stalls", everywhere: true, turns: vec![turn(1), turn(2)], status }
}

fn say(hears: &'static [&'static str], text: &str) -> Step {
    Step { hears, act: Act::Say(text.to_owned()) }
}

fn run(hears: &'static [&'static str], command: &str) -> Step {
    Step { hears, act: Act::Run(command.to_owned()) }
}
