//! What the scripted model does, and what it must have been told by then.

use super::client::Client;

pub(super) const LEDGER: &str = "\
# Gates: the fix

- [ ] G1: the fix is in place
  CHECK: cat fixed.txt
  EXPECT: /\\d+ passed/
  EVIDENCE: pending
";

const FIX: &str = "echo 17 passed in 0.1s > fixed.txt && gates check --approve";
const BRIEFING: &str = "which will block your stop";
const BLOCKED: &str = "gates blocked this stop: 1 unmet gate";

pub(super) struct Scenario {
    pub name: &'static str,
    pub setup: Setup,
    /// The model's steps after each message from the user.
    pub turns: Vec<Vec<Step>>,
    /// What `gates status` must print at the end.
    pub status: &'static str,
}

#[derive(PartialEq)]
pub(super) enum Setup {
    Usual,
    /// The hook is in every place that the client reads, so it fires several times at a stop.
    Everywhere,
    /// The hook is in the shared settings, and its binary is not on the PATH.
    BinaryMissing,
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
    /// Calls this tool with these arguments, as JSON.
    Call(&'static str, &'static str),
}

pub(super) fn all(client: &Client) -> Vec<Scenario> {
    let delegates = client.subagent_tool.map(delegates);
    [fixes(client), stalls(), lacks_binary()].into_iter().chain(delegates).collect()
}

/// The edit after the check blocks only an owner, so it shows that the session became one.
fn fixes(client: &Client) -> Scenario {
    // For a model that it does not know, Codex lists a skill without its description.
    let opening: &[&str] = match client.name {
        "codex" => &[BRIEFING, "gates/SKILL.md"],
        _ => &[BRIEFING, "Prove that a task is done"],
    };
    let mut steps = vec![
        say(opening, "Done."),
        run(&[BLOCKED], FIX),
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
    Scenario { name: "fixes", setup: Setup::Usual, turns: vec![steps], status: "ALL MET" }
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
    Scenario { name: "stalls", setup: Setup::Everywhere, turns: vec![turn(1), turn(2)], status }
}

/// A hook that cannot start must not hold the turn.
fn lacks_binary() -> Scenario {
    let turns = vec![vec![say(&[], "Done.")]];
    Scenario { name: "no-binary", setup: Setup::BinaryMissing, turns, status: "UNMET" }
}

/// The second step is the subagent's. It stops with the gate open, and only its parent is held.
fn delegates((tool, arguments): (&'static str, &'static str)) -> Scenario {
    let steps = vec![
        Step { hears: &[], act: Act::Call(tool, arguments) },
        say(&[], "I have looked."),
        say(&["I have looked.", "Put the fix in place."], "Done."),
        run(&[BLOCKED], FIX),
        say(&["1 met"], "Done now."),
    ];
    Scenario { name: "delegates", setup: Setup::Usual, turns: vec![steps], status: "ALL MET" }
}

fn say(hears: &'static [&'static str], text: &str) -> Step {
    Step { hears, act: Act::Say(text.to_owned()) }
}

fn run(hears: &'static [&'static str], command: &str) -> Step {
    Step { hears, act: Act::Run(command.to_owned()) }
}
