//! How a ledger looked when it was last seen on a branch.

use gates_core::{Outline, Reason, State};
use serde::{Deserialize, Serialize};

use super::protected::Protected;
use crate::Transaction;

/// The branch on which anything was last seen.
pub(super) const LAST_BRANCH_KEY: &str = "last-branch";

/// A branch's name cannot hold a colon.
pub(super) fn prefix(branch: &str) -> String {
    format!("seen:{branch}:")
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Standing {
    Done,
    Open,
    /// Abandoned, amended, waiting, or stale only by its inputs: it may go with its ledger, but not alone.
    Parked,
    /// A template's example, which may go freely.
    Placeholder,
}

impl Standing {
    pub(super) fn of(reason: Reason) -> Self {
        match reason.state() {
            State::Met => Self::Done,
            _ if reason == Reason::InputsChanged => Self::Parked,
            state if state.is_handoff() => Self::Parked,
            _ => Self::Open,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SeenGate {
    pub outline: Outline,
    pub standing: Standing,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Seen {
    pub heading: Option<String>,
    /// The commit checked out when this task's ledger was first seen.
    pub commit: Option<String>,
    /// Those in the ledger, then those that have left it unsettled.
    pub gates: Vec<SeenGate>,
    pub protected: Protected,
    pub archive: Option<Archive>,
}

impl Seen {
    pub(crate) fn unfinished(&self) -> impl Iterator<Item = &Outline> {
        self.gates.iter().filter(|gate| gate.standing == Standing::Open).map(|gate| &gate.outline)
    }
}

/// A ledger that was archived with gates open.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Archive {
    /// The id, title and reason of each gate given up.
    pub abandoned: Vec<[String; 3]>,
    /// The paths and headings of the other ledgers then. It is a handoff for as long as they are
    /// the work in hand.
    pub beside: Vec<(String, Option<String>)>,
}

/// What to remember from now on.
#[derive(Debug, Default)]
pub(crate) struct Memories {
    pub(super) branch: String,
    /// When the branch's log was begun.
    pub(super) begun: u64,
    pub(super) ledgers: Vec<(String, Option<Seen>)>,
}

impl Memories {
    pub(crate) fn set(&mut self, path: &str, seen: Option<Seen>) {
        self.ledgers.push((path.to_owned(), seen));
    }

    pub(crate) fn store(self, records: &mut Transaction<'_>) {
        let prefix = prefix(&self.branch);
        // The bare prefix marks a branch that has its own memory, even an empty one.
        records.put(&prefix, &self.begun);
        records.put(LAST_BRANCH_KEY, &self.branch);
        for (path, seen) in self.ledgers {
            match seen {
                Some(seen) => records.put(&format!("{prefix}{path}"), &seen),
                None => records.remove(&format!("{prefix}{path}")),
            }
        }
    }
}
