//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use gates_core::Assessment;
use serde_json::{Value, json};

use gates_core::internal::{Problem, problems};

/// A result for each gate that is not met, diagnostic and finding.
///
/// Code scanning refuses a result that has no location, so what concerns no file is placed on the
/// first ledger, or where `GATES.md` would be.
///
/// `prefix` is the project's folder within the repository, with its final `/`, or empty.
pub fn sarif(assessment: &Assessment, prefix: &str) -> String {
    let mut problems = problems(assessment);
    let mut ledgers = assessment.gates.iter().map(|gate| gate.ledger.as_str());
    let first_ledger = ledgers.find(|path| !path.is_empty()).unwrap_or("GATES.md");
    for problem in problems.iter_mut().filter(|problem| problem.file.is_empty()) {
        problem.file = first_ledger;
    }
    let rules: BTreeSet<&str> = problems.iter().map(|problem| problem.rule.as_str()).collect();
    let rules: Vec<Value> =
        rules.into_iter().map(|id| json!({"id": id, "shortDescription": {"text": id}})).collect();
    crate::json::line(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "gates", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "results": problems.iter().map(|problem| result(problem, prefix)).collect::<Vec<_>>(),
        }],
    }))
}

fn result(problem: &Problem<'_>, prefix: &str) -> Value {
    let location = json!({"physicalLocation": {
        "artifactLocation": {"uri": uri(&format!("{prefix}{}", problem.file))},
        "region": {"startLine": problem.line.max(1)},
    }});
    // In a message, `[text](target)` is a link.
    let text = format!("{}: {}", problem.title, problem.message).replace("](", r"\](");
    json!({
        "ruleId": problem.rule,
        "level": if problem.is_error() { "error" } else { "warning" },
        "message": {"text": text},
        "locations": [location],
    })
}

fn uri(path: &str) -> String {
    let encoded = path.bytes().map(|byte| match byte {
        b'/' | b'.' | b'-' | b'_' | b'~' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    });
    encoded.collect()
}
