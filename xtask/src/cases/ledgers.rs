//! Cases that have one right answer: digests, regexes, and ledgers as people spell them.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use gates_core::{Definition, Expect, Field, Ledger};
use serde_json::{Map, Value, json};

use super::{all_hold, read, text};

pub(super) fn digests(folder: &Path) -> Result<String> {
    let cases: Vec<Value> = read(folder, "digests.json")?;
    for case in &cases {
        let definition: Definition = serde_json::from_value(case.clone())?;
        ensure!(definition.digest() == case["sha256"], "{case}");
        let line = |name: &str| case[name].as_str().map(|value| format!("  {name}: {value}\n"));
        let lines: String = ["check", "expect", "cwd"].into_iter().filter_map(line).collect();
        let ledger = Ledger::parse(&format!("- [ ] G1: x\n{lines}"));
        ensure!(
            ledger.gates().first().is_some_and(|gate| gate.digest() == case["sha256"]),
            "as a ledger: {case}"
        );
    }
    all_hold(cases.len())
}

pub(super) fn regexes(folder: &Path) -> Result<String> {
    let cases: Vec<Value> = read(folder, "regex.json")?;
    for case in &cases {
        let expect = Expect::parse(case["expect"].as_str().context("a case has no EXPECT")?);
        let holds = match case["output"].as_str() {
            Some(output) => {
                expect.and_then(|it| it.matches(output)).is_ok_and(|found| found == case["matches"])
            }
            None => expect.is_err(),
        };
        ensure!(holds, "{case}");
    }
    all_hold(cases.len())
}

pub(super) fn dialects(folder: &Path) -> Result<String> {
    let cases: Vec<Value> = read(folder, "dialects.json")?;
    for case in &cases {
        let ledger = Ledger::parse(case["text"].as_str().context("a case has no text")?);
        let first_error = ledger.diagnostics().iter().find(|d| d.is_error()).map(|d| d.line);
        ensure!(json!(first_error) == case["error_line"], "{case} {:?}", ledger.diagnostics());
        let Some(wanted) = case["gates"].as_array() else { continue };
        let statuses = ledger.assess().gates;
        ensure!(statuses.len() == wanted.len(), "{} gates in {case}", statuses.len());
        for (status, wanted) in statuses.iter().zip(wanted) {
            let id = wanted["id"].as_str().map(|_| &status.id);
            let Definition { check, expect, .. } = &status.definition;
            let found = json!({"id": id, "state": status.state, "check": check, "expect": expect});
            ensure!(found == *wanted, "{}: {found}, not {wanted}", case["name"]);
        }
    }
    all_hold(cases.len())
}

/// Lines that are easily misread. Each must draw an error or a warning, unless it is read as meant.
pub(super) fn field_dialects(folder: &Path) -> Result<String> {
    let cases: Vec<Value> = read(&folder.join("field"), "dialects.json")?;
    for case in &cases {
        let ledger = Ledger::parse(case["text"].as_str().context("a case has no text")?);
        let line =
            case.get("error_line").or(case.get("warn_line")).context("a case has no line")?;
        let is_named = ledger
            .diagnostics()
            .iter()
            .any(|it| *line == it.line && (it.is_error() || case.get("warn_line").is_some()));
        let is_read = ledger.gates().iter().any(|gate| {
            let fields = [Field::Check, Field::Evidence].into_iter().filter_map(|it| gate.span(it));
            ledger.is_valid() && fields.into_iter().any(|span| *line == span.line)
        });
        ensure!(is_named || is_read, "{}: {:?}", case["name"], ledger.diagnostics());
    }
    all_hold(cases.len())
}

pub(super) fn shapes(folder: &Path) -> Result<String> {
    let folder = folder.join("shapes");
    let cases: Map<String, Value> = serde_json::from_str(&text(&folder.join("expected.json"))?)?;
    for (name, wanted) in &cases {
        let bytes = fs::read(folder.join(name))?;
        let ledger = Ledger::from_bytes(bytes.clone());
        ensure!(ledger.as_bytes() == bytes, "{name} lost a byte");
        if wanted == "read-or-refuse" {
            ensure!(
                ledger.diagnostics().iter().all(|d| d.line > 0),
                "{name} has an error with no line"
            );
            continue;
        }
        ensure!(ledger.is_valid(), "{name}: {:?}", ledger.diagnostics());
        ensure!(wanted == "read" || states(&ledger) == *wanted, "{name}: {}", states(&ledger));
        ensure!(states(&ledger.canonical()?) == states(&ledger), "formatting changes {name}");
    }
    all_hold(cases.len())
}

fn states(ledger: &Ledger) -> Value {
    ledger.assess().gates.iter().map(|gate| (gate.id.clone(), json!(gate.state))).collect()
}
