//! A required outcome, and the gates that observe it.

use gates_project::LedgerFile;

use super::markdown::words;
use crate::names::Ledgers;

/// A row of the table of outcomes.
#[derive(Clone, Debug)]
pub(crate) struct Outcome {
    pub line: usize,
    pub id: String,
    pub text: String,
    pub owner: String,
    pub observers: String,
    pub disposition: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Disposition {
    Active,
    /// Still wanted and not delivered, which is a handoff.
    GivenUp,
    /// No longer wanted.
    Removed,
}

impl Outcome {
    /// A word that is not known leaves the outcome active.
    pub(crate) fn disposition(&self) -> Disposition {
        let letters = self.disposition.chars().filter(char::is_ascii_alphabetic);
        let word = letters.collect::<String>().to_uppercase();
        let is_any = |starts: &[&str]| starts.iter().any(|start| word.starts_with(start));
        if is_any(&["REMOVED", "SUPERSEDED", "WITHDRAWN"]) {
            Disposition::Removed
        } else if is_any(&["ABANDONED", "DEFERRED", "DROPPED", "OWNERDECISION"]) {
            Disposition::GivenUp
        } else {
            Disposition::Active
        }
    }

    /// Why nothing vouches for it, if that is so.
    pub(crate) fn gap(&self, ledgers: &Ledgers<'_>) -> Option<String> {
        let (found, missing) = self.observing(ledgers);
        match (found.is_empty(), missing.is_empty()) {
            (_, false) => Some(format!("there is no gate {}", gates_core::text::list(&missing, 5))),
            (true, true) => Some("it names no gate".to_owned()),
            (false, true) => None,
        }
    }

    /// The ledgers that hold the gates it names, and the names that match no gate. A bare id is
    /// in the ledger named before it, or else in the owner's.
    pub(crate) fn observing<'a>(
        &self,
        ledgers: &Ledgers<'a>,
    ) -> (Vec<&'a LedgerFile>, Vec<String>) {
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        let mut current = words(&self.owner).next().and_then(|owner| ledgers.any(owner));
        let mut is_named = false;
        for word in words(&self.observers) {
            let (ids, is_certain) = match word.rsplit_once(':') {
                Some((name, ids)) if !ids.is_empty() => {
                    (current, is_named) = (ledgers.any(name), true);
                    (ids, true)
                }
                _ => {
                    let name = word.trim_end_matches(':');
                    // A bare number is prose more often than it is a ledger.
                    if let Some(file) =
                        ledgers.any(name).filter(|_| name.contains(char::is_alphabetic))
                    {
                        (current, is_named) = (Some(file), true);
                        found.push(file);
                        continue;
                    }
                    let is_like_sibling = |file: &LedgerFile| {
                        file.ledger.gates().iter().any(|gate| series(&gate.id) == series(word))
                    };
                    let is_id =
                        is_named && series(word).is_some() && current.is_some_and(is_like_sibling);
                    (word, is_id || word.starts_with("leaf-") || word.starts_with("node-"))
                }
            };
            match current.filter(|file| has_gates(file, ids)) {
                Some(file) => found.push(file),
                None => missing.extend(is_certain.then(|| word.to_owned())),
            }
        }
        (found, missing)
    }
}

/// The `G` of `G12`.
fn series(id: &str) -> Option<&str> {
    let letters = id.trim_end_matches(|c: char| c.is_ascii_digit());
    (!letters.is_empty() && letters.len() < id.len()).then_some(letters)
}

/// Whether `ids` is a gate of the ledger, a list such as `G1/G2`, or a range such as `G1-G3`.
fn has_gates(file: &LedgerFile, ids: &str) -> bool {
    let has = |id: &str| file.ledger.gate(id).is_some();
    let is_range = |mark: &str| {
        ids.split_once(mark).is_some_and(|(first, last)| {
            has(first)
                && (has(last) || has(&format!("{}{last}", series(first).unwrap_or_default())))
        })
    };
    ids.split('/').all(has) || ["..", "-", "–"].into_iter().any(is_range)
}
