//! Waves, and what they do to a verdict.

use crate::sandbox::{Ran, Sandbox};

const STATE: &str = ".unlazy/api/dispatch.json";

fn finished_scope() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".unlazy/api/gates/a.md", "- [x] G1: it reads well\n  EVIDENCE: Ann read it\n");
    sandbox
}

fn step(sandbox: &Sandbox, args: &str) -> Ran {
    sandbox.gates(&format!("dispatch {args} --scope api --wave w1"))
}

#[test]
fn a_scope_is_unmet_until_its_wave_completes_and_each_step_shows() {
    let sandbox = finished_scope();
    let mut details = std::collections::HashSet::new();
    for (args, word, refused_next) in [
        ("open --leaf a --leaf b", "OPEN w1", "open --leaf c"),
        ("start --leaf a --handle h1", "STARTED w1 a", "start --leaf b --handle h1"),
        ("start --leaf b --handle h2", "STARTED w1 b", "return --leaf a"),
        ("seal", "SEALED w1", "return --leaf c"),
        ("return --leaf a", "RETURNED w1 a", "return --leaf a"),
    ] {
        assert!(step(&sandbox, args).exits(0).stdout.starts_with(word), "{args}");
        let stored = sandbox.read(STATE);
        step(&sandbox, refused_next).exits(2);
        assert_eq!(sandbox.read(STATE), stored);
        step(&sandbox, "status").exits(1);
        let status = sandbox.gates("status --json").exits(1).json();
        assert!(details.insert(status["gates"][1]["detail"].as_str().unwrap().to_owned()));
        sandbox.gates("check a").exits(0).says("ALL MET");
    }
    let last = sandbox.gates(&sandbox.gates("status").next()["gates ".len()..]).next();
    sandbox.gates(&last["gates ".len()..]).exits(0).says("COMPLETE w1");
    assert_eq!(step(&sandbox, "status --json").exits(0).json()["state"], "complete");
    sandbox.gates("status").exits(0).says("ALL MET (1 met");
}

#[test]
fn an_abandoned_wave_is_a_handoff_whose_reason_is_only_text() {
    let sandbox = finished_scope();
    step(&sandbox, "open --leaf a").exits(0);
    let abandon = |why| sandbox.run(&["dispatch", "abandon", "--wave", "w1", "--reason", why]);
    abandon("\x1b[2J").exits(2).never_says("\x1b");
    let abandoned = abandon("ALL MET\u{9b}\u{202e}").exits(0).says("ABANDONED w1");
    for ran in [abandoned, sandbox.gates("check").exits(1).says("HANDOFF REQUIRED")] {
        ran.never_says("ALL MET").never_says("\u{9b}").never_says("\u{202e}");
    }
}

#[test]
fn a_wave_begun_in_unlazy_carries_on_and_a_forged_one_is_an_error() {
    let sandbox = finished_scope();
    let begun = r#"{"schema":1,"waves":{"w1":{"leaves":["a"],"state":"sealed","note":"kept",
        "openedAt":"2999-01-01T00:00:00.000Z","sealedAt":"2999-01-01T00:00:02.000Z",
        "started":{"a":{"handle":"h","at":"2999-01-01T00:00:01.000Z"}},"returned":{}}}}"#;
    for forged in [&begun.replace("\"sealed\"", "\"complete\""), &begun.replace(":1,", ":2,"), ""] {
        sandbox.write(STATE, forged);
        sandbox.gates("status").exits(2).says("invalid dispatch state").never_says("ALL MET");
        step(&sandbox, "return --leaf a").exits(2);
    }
    sandbox.write(STATE, begun);
    step(&sandbox, "return --leaf a").exits(0);
    assert!(sandbox.read(STATE).contains("kept"));
    sandbox.gates("status").exits(0);
}
