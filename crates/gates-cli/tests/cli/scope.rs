//! Leases, the log and bindings, under both spellings.

use gates_core::text::sha256_hex;

use crate::sandbox::{Ran, Sandbox, gate};

fn owner(sandbox: &Sandbox, folder: &str, leaf: &str, owns: &str) {
    let ledger = format!("OWNS: {owns}\n\n{}", gate("G1", "exit 1"));
    sandbox.write(&format!("{folder}/gates/{leaf}.md"), ledger);
}

fn record(holder: &str) -> String {
    format!(".unlazy/locks/{}.lease", &sha256_hex(holder)[..24])
}

#[test]
fn a_lease_holds_across_scopes_until_released_even_after_its_scope_is_gone() {
    let sandbox = Sandbox::new();
    owner(&sandbox, ".unlazy/api", "leaf-1", "./src/api/**, docs/");
    owner(&sandbox, ".gates/web", "leaf-1", "web/**, docs/web.md");
    sandbox.gates("check --claim --scope api --leaf leaf-1").exits(0).says("CLAIMED 2 path(s)");
    let stored: serde_json::Value =
        serde_json::from_str(&sandbox.read(&record("api::leaf-1"))).unwrap();
    assert_eq!(stored["globs"], serde_json::json!(["src/api/**", "docs"]));

    sandbox.gates("scope claim 1 --scope api").exits(3);
    let refused = sandbox.gates("scope claim --scope web").exits(3).says("CLAIM REFUSED");
    let refused = refused.says("CONFLICT docs/web.md of leaf-1 overlaps docs, held by api/leaf-1");
    assert_eq!(sandbox.gates("scope claim --scope web --json").exits(3).json()["ok"], false);
    assert!(!sandbox.exists(&record("web::leaf-1")));

    std::fs::remove_dir_all(sandbox.root.join(".unlazy/api")).unwrap();
    sandbox.gates(&refused.next()["gates ".len()..]).exits(0).says("released 1 lease(s)");
    sandbox.gates("scope claim --scope web").exits(0);
    sandbox.gates("check --release --scope web").exits(0).says("released 1 lease(s)");
}

#[test]
fn an_invalid_or_misnamed_record_holds_every_path() {
    let sandbox = Sandbox::new();
    owner(&sandbox, ".unlazy/api", "leaf-1", "src/**");
    for text in ["{", r#"{"scope":"other","leaf":"leaf-2","globs":["docs"],"pid":1}"#] {
        sandbox.write(&record("old::leaf-2"), text);
        sandbox.gates("scope claim leaf-1").exits(3).says(&record("old::leaf-2"));
    }
    sandbox.gates("scope release leaf-2 --scope old").exits(0);
    sandbox.gates("scope claim leaf-1").exits(0);
}

#[test]
fn what_cannot_be_claimed_is_a_usage_error() {
    let sandbox = Sandbox::new();
    owner(&sandbox, ".gates/job", "leaf-1", "../elsewhere");
    owner(&sandbox, ".gates/job", "leaf-2", "/etc/**");
    sandbox.write(".gates/job/gates/leaf-3.md", gate("G1", "exit 1"));
    for args in [
        "scope claim 1",
        "scope claim 2",
        "scope claim 3",
        "scope claim 4",
        "scope claim",
        "scope claim 1 --scope missing",
        "scope release --scope ..",
        "check --leaf leaf-1",
        "check --claim --release",
        "check --claim --approve",
    ] {
        assert_eq!(sandbox.gates(&format!("{args} --json")).exits(2).json()["verdict"], "invalid");
    }
}

#[test]
fn of_sixteen_racing_processes_exactly_one_wins() {
    let sandbox = Sandbox::new();
    let scopes: Vec<String> = (0..16).map(|number| format!("s{number}")).collect();
    scopes.iter().for_each(|id| owner(&sandbox, &format!(".gates/{id}"), "leaf-1", "src/**"));
    for command in [["scope", "claim"], ["plan", "start"], ["scope", "claim"]] {
        let spawn = |id: &String| sandbox.spawn(&[command[0], command[1], "leaf-1", "--scope", id]);
        let racers: Vec<_> = scopes.iter().map(spawn).collect();
        let codes =
            racers.into_iter().map(|racer| Ran::from(racer.wait_with_output().unwrap()).code);
        let mut results: Vec<_> = codes.zip(&scopes).collect();
        results.sort();
        assert_eq!((results[0].0, results[1].0, results[15].0), (0, 3, 3), "{results:?}");
        sandbox.run(&["scope", "release", "--scope", results[0].1]).says("released 1");
    }
}

#[test]
fn the_log_gains_one_line_and_a_binding_is_replaced() {
    let sandbox = Sandbox::new();
    owner(&sandbox, ".unlazy/api", "leaf-1", "src/**");
    sandbox.run(&["check", "--log", "one\nline\x1b[2J"]).exits(0);
    sandbox.gates("scope log two").exits(0);
    assert_eq!(sandbox.read(".unlazy/api/status.log"), "one line\ntwo\n");
    sandbox.gates("check --bind first").exits(0);
    sandbox.gates("scope bind second").exits(0);
    assert_eq!(sandbox.read(".unlazy/api/session"), "second\n");

    owner(&sandbox, ".gates/web", "leaf-1", "web/**");
    assert_eq!(sandbox.gates("check --list-scopes").exits(0).stdout, "web\napi\n");
    sandbox.gates("scope log three").exits(2).says("several scopes");
}
