//! Lint's certain verdicts against a real shell, and its tolerance of any input.

mod common;

use gates_core::Ledger;
use gates_lint::{Options, lint};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Commands over two stub tools, `one` and `two`, and a file `data` that may be missing.
fn commands() -> impl Strategy<Value = String> {
    let leaves = vec![
        "one",
        "two",
        "one >/dev/null 2>&1",
        "one 2>&1",
        "true",
        "false",
        "exit 0",
        "exit 3",
        "exit",
        "echo OK",
        "echo BAD",
        "echo 10",
        "echo OK >&2",
        "echo rc=$?",
        "printf '%s\\n' OK",
        "printf 1",
        "test -f data",
        "grep -q OK data",
        "grep -c OK data",
        "cat data",
        "wc -l < data",
        "set -e",
        "v=$(one)",
        "v=$?",
        "v=OK",
        "echo \"$v\"",
        "echo $v",
        "[ \"$v\" = OK ]",
        "[ $? -eq 0 ]",
        "test -z \"$(two)\"",
        "echo OK > log",
        "one >> log",
        "cat log",
        "grep -q OK log",
        "sh -c 'one; echo OK'",
        "sh -ec 'two; echo OK'",
    ];
    let filters =
        vec!["tail -1", "head -n 1", "cat", "grep OK", "grep -v OK", "grep -c OK", "wc -l"];
    select(leaves).prop_map(String::from).prop_recursive(3, 10, 3, move |inner| {
        let joint = select(vec!["; ", " && ", " || "]);
        prop_oneof![
            6 => (inner.clone(), joint, inner.clone()).prop_map(|(a, joint, b)| a + joint + &b),
            2 => (inner.clone(), select(filters.clone())).prop_map(|(a, f)| format!("{{ {a}; }} | {f}")),
            1 => inner.clone().prop_map(|a| format!("( {a} )")),
            1 => inner.clone().prop_map(|a| format!("! {{ {a}; }}")),
            1 => inner.clone().prop_map(|a| format!("echo \"$( {a} )\"")),
            1 => inner.clone().prop_map(|a| format!("for i in a b; do {a}; done")),
            1 => (inner.clone(), inner.clone(), inner)
                .prop_map(|(a, b, c)| format!("if {a}; then {b}; else {c}; fi")),
        ]
    })
}

#[cfg(unix)]
mod under_sh {
    use std::cell::Cell;
    use std::fs;
    use std::os::unix::fs::PermissionsExt;
    use std::path::Path;
    use std::process::{Command, Stdio};

    use gates_core::{Class, Expect, Level};
    use proptest::test_runner::TestRunner;

    use super::*;

    /// What each stub does, and what `data` holds.
    const WORLDS: [(&str, &str, Option<&str>); 5] = [
        ("echo OK", "echo OK", Some("OK\n")),
        ("echo BAD; exit 1", "exit 2", None),
        ("true", "echo OK; exit 1", Some("BAD\n")),
        ("echo OK >&2; exit 1", "true", Some("")),
        ("printf 1", "echo 0", Some("OK\nOK\n")),
    ];

    #[test]
    fn every_error_is_confirmed() {
        let folder = tempfile::tempdir().unwrap();
        for (stub, variable) in [("one", "ONE"), ("two", "TWO")] {
            let path = folder.path().join(stub);
            fs::write(&path, format!("#!/bin/sh\neval \"${variable}\"\n")).unwrap();
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        }
        let passes = |folder: &Path, check: &str, expect: Option<&str>, (one, two, data)| {
            for file in ["data", "log"] {
                fs::remove_file(folder.join(file)).ok();
            }
            if let Some::<&str>(data) = data {
                fs::write(folder.join("data"), data).unwrap();
            }
            let output = Command::new("/bin/sh")
                .args([if check.contains('\n') { "-ec" } else { "-c" }, check])
                .env("PATH", format!("{}:/usr/bin:/bin", folder.display()))
                .envs::<_, &str, &str>([("ONE", one), ("TWO", two)])
                .current_dir(folder)
                .stdin(Stdio::null())
                .output()
                .unwrap();
            let streams = [output.stdout, output.stderr].map(|s| String::from_utf8(s).unwrap());
            let text = streams.into_iter().filter(|s| !s.is_empty()).collect::<Vec<_>>().join("\n");
            let matches = |expect| Expect::parse(expect).unwrap().matches(&text).unwrap();
            output.status.success() && expect.is_none_or(matches)
        };
        let expects = vec!["OK", "0", "1", "rc=0", "/^OK$/", "/.*/", "/^$/", "/\\d/", "/^0$/"];
        let lines = prop::collection::vec(commands(), 1..3).prop_map(|lines| lines.join("\n"));
        let gates = (lines, prop::option::of(select(expects)));
        let (cannot_fail, cannot_pass) = (Cell::new(0), Cell::new(0));
        let confirm = |(check, expect): (String, Option<&str>)| {
            let finding = common::defect(&common::ledger("it holds", &check, expect));
            let Some(error) = finding.filter(|f| f.level == Level::Error) else { return Ok(()) };
            let always = error.class == Class::CannotFail;
            if always { &cannot_fail } else { &cannot_pass }.update(|count| count + 1);
            for world in WORLDS {
                prop_assert_eq!(
                    passes(folder.path(), &check, expect, world),
                    always,
                    "{:?}",
                    world
                );
            }
            Ok(())
        };
        TestRunner::new(seeded(600)).run(&gates, confirm).unwrap();
        assert!(
            cannot_fail.get() >= 20 && cannot_pass.get() >= 20,
            "{cannot_fail:?} {cannot_pass:?}"
        );
    }
}

fn scraps() -> impl Strategy<Value = String> {
    let tokens = "$( ) ( { } ` ' \" \\ | || && ; ;; & <<E E < > 2>&1 $ ${ $(( é 字 \n if then fi for in do \
                  done case esac [ ] [[ ]] ! - -c -e = * sh grep printf % echo node python3 print( \
                  tail wc env exit f() f <a> /";
    let token = prop_oneof![
        6 => select(tokens.split(' ').collect::<Vec<_>>()).prop_map(String::from),
        4 => Just(" ".into()),
        1 => any::<char>().prop_map(String::from),
        1 => commands(),
    ];
    prop::collection::vec(token, 0..12).prop_map(|tokens| tokens.concat())
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn any_text_lints_with_spans_inside_it(title in scraps(), check in scraps(), expect in scraps()) {
        for ledger in [common::ledger(&title, &check, Some(&expect)), Ledger::parse(&check)] {
            for finding in lint(&ledger, &Options::default()) {
                prop_assert!(ledger.text().get(finding.span.range()).is_some());
            }
        }
    }
}
