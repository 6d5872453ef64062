//! Holds the crate against an outside set of cases, when `GATES_CASES` names its folder.

#![cfg(test)]

use std::path::PathBuf;
use std::{env, fs};

use gates_core::{Definition, Expect, Ledger};
use serde_json::{Value, json};

fn cases(name: &str) -> Option<(PathBuf, Value)> {
    let path = PathBuf::from(env::var_os("GATES_CASES")?).join(name);
    let cases = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    Some((path, cases))
}

#[test]
fn digests() {
    let Some((_, cases)) = cases("digests.json") else { return };
    for case in cases.as_array().unwrap() {
        let definition: Definition = serde_json::from_value(case.clone()).unwrap();
        assert_eq!(definition.digest(), case["sha256"], "{case}");
        let line = |name: &str| case[name].as_str().map(|value| format!("  {name}: {value}\n"));
        let lines: String = ["check", "expect", "cwd"].into_iter().filter_map(line).collect();
        let ledger = Ledger::parse(&format!("- [ ] G1: x\n{lines}"));
        assert_eq!(ledger.gates()[0].digest(), case["sha256"], "{case}");
    }
}

#[test]
fn regexes() {
    let Some((_, cases)) = cases("regex.json") else { return };
    for case in cases.as_array().unwrap() {
        let expect = Expect::parse(case["expect"].as_str().unwrap());
        match case["output"].as_str() {
            Some(output) => {
                assert_eq!(expect.unwrap().matches(output).unwrap(), case["matches"], "{case}")
            }
            None => assert!(expect.is_err(), "{case}"),
        }
    }
}

#[test]
fn dialects() {
    let Some((_, cases)) = cases("dialects.json") else { return };
    for case in cases.as_array().unwrap() {
        let ledger = Ledger::parse(case["text"].as_str().unwrap());
        let first_error = ledger.diagnostics().iter().find(|d| d.is_error()).map(|d| d.line);
        assert_eq!(json!(first_error), case["error_line"], "{case} {:?}", ledger.diagnostics());
        let Some(wanted) = case["gates"].as_array() else { continue };
        let statuses = ledger.assess().gates;
        assert_eq!(statuses.len(), wanted.len(), "{case}");
        for (status, wanted) in statuses.iter().zip(wanted) {
            let id = wanted["id"].as_str().map(|_| &status.id);
            let Definition { check, expect, .. } = &status.definition;
            let read = json!({"id": id, "state": status.state, "check": check, "expect": expect});
            assert_eq!(&read, wanted, "{}", case["name"]);
        }
    }
}

#[test]
fn shapes() {
    let Some((path, cases)) = cases("shapes/expected.json") else { return };
    for (name, wanted) in cases.as_object().unwrap() {
        let bytes = fs::read(path.with_file_name(name)).unwrap();
        let ledger = Ledger::from_bytes(bytes.clone());
        assert_eq!(ledger.as_bytes(), bytes);
        if wanted == "read-or-refuse" {
            assert!(ledger.diagnostics().iter().all(|d| d.line > 0), "{name}");
            continue;
        }
        assert!(ledger.is_valid(), "{name}: {:?}", ledger.diagnostics());
        let states = |ledger: &Ledger| -> Value {
            ledger.assess().gates.iter().map(|g| (g.id.clone(), json!(g.state))).collect()
        };
        if wanted != "read" {
            assert_eq!(&states(&ledger), wanted, "{name}");
        }
        assert_eq!(states(&ledger.canonical().unwrap()), states(&ledger), "{name}");
    }
}
