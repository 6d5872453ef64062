//! The table of criteria, their gates and their results.

use gates_core::text::clip;
use gates_core::{CriterionStatus, Reason, State};

use crate::markdown::code;

const MOST_TEXT_BYTES: usize = 200;

/// A table for each file of criteria, in about `max_bytes` at most. If they do not all fit, those
/// that are met are left out first.
pub(crate) fn tables(criteria: &[CriterionStatus], max_bytes: usize) -> String {
    let mut rows: Vec<(usize, String)> = criteria.iter().map(row).enumerate().collect();
    rows.sort_by_key(|&(at, _)| criteria[at].state == State::Met);
    let mut room = max_bytes;
    rows.retain(|(_, row)| room.checked_sub(row.len()).map(|left| room = left).is_some());
    rows.sort();

    let (mut out, mut place) = (String::new(), None);
    for (at, row) in &rows {
        let CriterionStatus { ledger, file, .. } = &criteria[*at];
        if place.replace((ledger, file)) != Some((ledger, file)) {
            let holder =
                if ledger == file { String::new() } else { format!(", in {}", code(ledger)) };
            out += &format!("\n### Criteria of {}{holder}\n\n", code(file));
            out += "| Criterion | Gates | Result |\n|---|---|---|\n";
        }
        out += row;
    }
    match criteria.len() - rows.len() {
        0 => out,
        more => format!("{out}\nThere is no room for `{more}` more criteria; `--json` has all.\n"),
    }
}

fn row(status: &CriterionStatus) -> String {
    // A pipe would end the cell, even within a code span.
    let cell = |text: &str| code(text).replace('|', "\\|");
    let gates = Vec::from_iter(status.gates.iter().map(|gate| cell(gate))).join(", ");
    let result = match status.reason {
        Reason::Verified => "met".to_owned(),
        reason if status.state == State::Met => format!("met, {reason}"),
        reason => format!("**{reason}**"),
    };
    let (key, text) =
        (cell(&status.criterion.key), cell(&clip(&status.criterion.text, MOST_TEXT_BYTES)));
    format!("| {key} {text} | {} | {result} |\n", if gates.is_empty() { "none" } else { &gates })
}
