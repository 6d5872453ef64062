//! What a request asks for, and the gates that answer for it. A specification's criteria, a plan's
//! outcomes and its waves are all held in this one way.

use serde::{Deserialize, Serialize};

use crate::text::short_hash;
use crate::{GateStatus, Kind, Reason, State};

/// One thing that a specification or a plan asks for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Criterion {
    /// What `COVERS:` calls it.
    pub key: String,
    /// All that it says, on one line.
    pub text: String,
    /// The line on which it starts, from 1.
    pub line: usize,
    /// Whether its key was made from its words, and so may change with them.
    #[serde(skip)]
    pub is_derived: bool,
}

impl Criterion {
    /// A criterion whose key is its file's own id for it.
    pub fn new(key: impl Into<String>, text: &str, line: usize) -> Self {
        Self { key: key.into(), text: text.to_owned(), line, is_derived: false }
    }

    /// A criterion whose key was made from its words.
    pub fn derived(key: impl Into<String>, text: &str, line: usize) -> Self {
        Self { is_derived: true, ..Self::new(key, text, line) }
    }

    /// A short digest of its text, by which a pass is bound to it.
    pub fn wording(&self) -> String {
        short_hash(&self.text)
    }
}

/// What answers for a criterion.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cover {
    /// Its gates do.
    Gates,
    /// Nothing does, for this cause.
    Open(String),
    /// It has been given up, for this reason.
    GivenUp(String),
    /// It is no longer wanted, for this reason.
    Withdrawn(String),
    /// It is done in itself, as a complete wave is.
    Done,
}

/// A gate that answers for a criterion.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Coverer {
    /// The path of its ledger.
    pub ledger: String,
    /// Its id.
    pub id: String,
    /// The key by which the two are linked, which may be one that the criterion used to have.
    pub key: String,
}

/// A criterion, with all that answers for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Coverage {
    /// Whether it is a specification's criterion, an outcome or a wave.
    pub kind: Kind,
    /// The path of the ledger or plan that is held to it.
    pub holder: String,
    /// The path of the file that states it.
    pub file: String,
    /// The criterion itself.
    pub criterion: Criterion,
    /// Whether anything answers for it.
    pub cover: Cover,
    /// The gates that claim it.
    pub gates: Vec<Coverer>,
    /// What it said earlier in the task, if that was something else.
    pub was: Option<String>,
}

impl Coverage {
    /// An item that the plan's file at `path` states, with no gate so far.
    pub fn planned(kind: Kind, path: &str, criterion: Criterion, cover: Cover) -> Self {
        let (holder, file) = (path.to_owned(), path.to_owned());
        Self { kind, holder, file, criterion, cover, gates: Vec::new(), was: None }
    }

    /// Its entry in the verdict, unless its gates speak for it or nothing is owed.
    pub fn status(&self) -> Option<GateStatus> {
        let (reason, detail) = match &self.cover {
            Cover::Open(cause) if self.kind == Kind::Criterion => (Reason::Uncovered, cause),
            Cover::Open(cause) => (Reason::Unchecked, cause),
            Cover::GivenUp(reason) => (Reason::Abandoned, reason),
            Cover::Gates | Cover::Withdrawn(_) | Cover::Done => return None,
        };
        let status = GateStatus::new(self.kind, &self.holder, &self.criterion.key, reason);
        let line = if self.holder == self.file { self.criterion.line.max(1) } else { 1 };
        Some(GateStatus { line, ..status.described(&self.criterion.text, detail) })
    }

    /// Its row in the table of criteria, given where each of its `gates` stands.
    pub(crate) fn row(&self, gates: impl Iterator<Item = Reason>) -> Option<CriterionStatus> {
        let own = self.status().map(|status| status.reason);
        let reason = gates.chain(own).max_by_key(|reason| CriterionStatus::badness(*reason))?;
        let name = |gate: &Coverer| match gate.ledger == self.holder {
            true => gate.id.clone(),
            false => crate::assessment::full_name(&gate.ledger, &gate.id),
        };
        Some(CriterionStatus {
            ledger: self.holder.clone(),
            file: self.file.clone(),
            criterion: self.criterion.clone(),
            gates: self.gates.iter().map(name).collect(),
            state: reason.state(),
            reason,
        })
    }
}

/// Where one criterion stands. This is for the reader: the verdict has it from the gates.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CriterionStatus {
    /// The path of the ledger or plan that is held to it.
    pub ledger: String,
    /// The path of the file that states it.
    pub file: String,
    /// The criterion itself.
    #[serde(flatten)]
    pub criterion: Criterion,
    /// The gates that claim it.
    pub gates: Vec<String>,
    /// The state of the worst of them, or its own if it has none or is given up.
    pub state: State,
    /// Why it is in that state.
    pub reason: Reason,
}

impl CriterionStatus {
    pub(crate) fn badness(reason: Reason) -> impl Ord {
        (reason.state().is_open(), reason.state() != State::Met, reason != Reason::Verified)
    }
}
