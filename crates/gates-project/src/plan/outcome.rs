//! A required outcome, and the gates that observe it.

use gates_core::Gate;
use gates_core::internal::Coverer;

use super::markdown::words;
use super::names::Ledgers;
use crate::LedgerFile;

/// A row of the table of outcomes.
#[derive(Clone, Debug)]
pub struct PlanOutcome {
    pub line: usize,
    pub id: String,
    pub text: String,
    pub owner: String,
    pub observers: String,
    pub disposition: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disposition {
    Active,
    /// Still wanted and not delivered, which is a handoff.
    GivenUp,
    /// No longer wanted.
    Removed,
}

/// Some gates of one ledger.
pub struct NamedGates<'a> {
    pub file: &'a LedgerFile,
    gates: Vec<&'a Gate>,
}

impl NamedGates<'_> {
    fn is_whole(&self) -> bool {
        self.gates.len() == self.file.ledger.gates().len()
    }
}

impl PlanOutcome {
    /// A word that is not known leaves the outcome active.
    pub fn disposition(&self) -> Disposition {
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
    pub fn gap(&self, ledgers: &Ledgers<'_>) -> Option<String> {
        let (found, missing) = self.observing(ledgers);
        match (found.is_empty(), missing.is_empty()) {
            (_, false) => Some(format!("there is no gate {}", gates_core::text::list(&missing, 5))),
            (true, true) => Some("it names no gate".to_owned()),
            (false, true) => None,
        }
    }

    /// The gates that it names, each once.
    pub fn gates(&self, ledgers: &Ledgers<'_>) -> Vec<Coverer> {
        let mut all = Vec::new();
        for NamedGates { file, gates } in self.observing(ledgers).0 {
            for gate in gates {
                let (ledger, id, key) = (file.path.clone(), gate.id.clone(), self.id.clone());
                all.push(Coverer { ledger, id, key });
            }
        }
        all.sort_by(|one, other| (&one.ledger, &one.id).cmp(&(&other.ledger, &other.id)));
        all.dedup();
        all
    }

    /// The gates that it names, and the names that match no gate. A bare id is in the ledger named
    /// before it, or else in the owner's.
    pub fn observing<'a>(&self, ledgers: &Ledgers<'a>) -> (Vec<NamedGates<'a>>, Vec<String>) {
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
                        found
                            .push(NamedGates { file, gates: file.ledger.gates().iter().collect() });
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
            match current.and_then(|file| Some(NamedGates { file, gates: gates_named(file, ids)? }))
            {
                Some(named) => {
                    // A ledger's name stands for all its gates only if no id follows it.
                    found.pop_if(|last| last.is_whole() && last.file.path == named.file.path);
                    found.push(named);
                }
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

/// The gates that `ids` stands for: one gate, a list such as `G1/G2`, or a range such as `G1-G3`.
fn gates_named<'a>(file: &'a LedgerFile, ids: &str) -> Option<Vec<&'a Gate>> {
    let gate = |id: &str| file.ledger.gate(id);
    let range = |mark: &str| {
        let (first, last) = ids.split_once(mark)?;
        let last = gate(last).or_else(|| gate(&format!("{}{last}", series(first)?)))?.line;
        let first = gate(first)?.line;
        let lines = first.min(last)..=first.max(last);
        Some(file.ledger.gates().iter().filter(|gate| lines.contains(&gate.line)).collect())
    };
    let listed: Option<Vec<&Gate>> = ids.split('/').map(gate).collect();
    listed.or_else(|| ["..", "-", "–"].into_iter().find_map(range))
}
