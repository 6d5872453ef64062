//! Checks the claims in a report against what the gates measured. This crate is internal to gates,
//! and promises no stable API.
//!
//! [`audit`] takes a Markdown report and its [`Sources`]. It gives a [`Claim`] for each number that
//! states a quantity, and for each verdict in words, such as "all tests pass". A false alarm is
//! worse than a miss: where it is unclear what a claim is about, it is [`Status::Unverified`].
//!
//! ```
//! use gates_audit::{Sources, Status, VerifiedGate, audit};
//!
//! let mut sources = Sources::default();
//! sources.counts.total = 1;
//! sources.counts.met = 1;
//! sources.gates.push(VerifiedGate::new("GATES:G1", "17 passed in 0.31s\n"));
//!
//! let found = audit("Added 3 tests.\nAll 34 tests pass.", &sources);
//! assert_eq!(found.claims[0].status, Status::Unverified);
//! assert_eq!(found.claims[1].status, Status::Contradicted);
//! assert_eq!(found.claims[1].measured.as_deref(), Some("17"));
//! assert!(!found.passes(false));
//! ```

mod measures;
mod sources;
mod text;
mod tools;
mod verify;

use serde::{Deserialize, Serialize};

pub use sources::{FailedGate, GateCounts, Sources, VerifiedGate};

/// The result of an audit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Audit {
    /// The claims, in the report's order.
    pub claims: Vec<Claim>,
    /// The claims that a very long report has beyond [`Self::MAX_LISTED`].
    #[serde(default, skip_serializing_if = "Unlisted::is_empty")]
    pub unlisted: Unlisted,
}

/// How many claims were checked but not listed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unlisted {
    /// Those that are backed.
    pub backed: usize,
    /// Those that are contradicted.
    pub contradicted: usize,
    /// Those that are unverified.
    pub unverified: usize,
    /// The unverified numbers among them that the report does not label so.
    pub(crate) unlabelled: usize,
}

impl Unlisted {
    /// Whether every claim is listed.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    fn add(&mut self, claim: &Claim) {
        self.unlabelled += usize::from(claim.lacks_label());
        match claim.status {
            Status::Backed => self.backed += 1,
            Status::Contradicted => self.contradicted += 1,
            Status::Unverified => self.unverified += 1,
        }
    }
}

impl Audit {
    /// Past this many claims only contradictions are listed, and past as many of those, none.
    pub const MAX_LISTED: usize = 10_000;

    /// Whether nothing is contradicted and, if `strict`, every unverified number is labelled so.
    pub fn passes(&self, strict: bool) -> bool {
        let lacks_label =
            self.unlisted.unlabelled > 0 || self.claims.iter().any(Claim::lacks_label);
        self.count(Status::Contradicted) == 0 && !(strict && lacks_label)
    }

    /// How many claims have `status`, listed or not.
    pub fn count(&self, status: Status) -> usize {
        let unlisted = match status {
            Status::Backed => self.unlisted.backed,
            Status::Contradicted => self.unlisted.contradicted,
            Status::Unverified => self.unlisted.unverified,
        };
        unlisted + self.claims.iter().filter(|claim| claim.status == status).count()
    }
}

/// How a claim is made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ClaimKind {
    /// "17 tests pass".
    #[default]
    Number,
    /// "All tests pass".
    Words,
}

impl ClaimKind {
    fn is_number(&self) -> bool {
        *self == Self::Number
    }
}

/// One number or verdict in the report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Claim {
    /// The number as written, without its unit (`1,204`, `twelve`), or the phrase (`all tests pass`).
    pub text: String,
    /// Whether it is a number or a phrase.
    #[serde(default, skip_serializing_if = "ClaimKind::is_number")]
    pub kind: ClaimKind,
    /// Its line in the report, from 1.
    pub line: usize,
    /// What the sources say of it.
    pub status: Status,
    /// The gate that measured it; for a sum over gates, the first. `None` for the ledger's counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gate: Option<String>,
    /// The value measured, with its unit if that differs from the claim's. `None` when unverified.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measured: Option<String>,
    /// The line of the gate's output that holds the value (for a sum, its first term), cut to 200
    /// characters. Nothing in it is masked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// That line's number, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) output_line: Option<usize>,
    /// Whether the report itself calls the number unverified, unmeasured or an estimate.
    pub labelled_unverified: bool,
    /// Whether it is contradicted and has no other reading. The stop hook acts only on these.
    #[serde(default, rename = "certain", skip_serializing_if = "std::ops::Not::not")]
    pub is_certain: bool,
}

impl Claim {
    fn new(kind: ClaimKind, text: String, line: usize) -> Self {
        let (gate, measured, output, output_line, labelled_unverified, is_certain) =
            Default::default();
        let status = Status::Unverified;
        Self {
            text,
            kind,
            line,
            status,
            gate,
            measured,
            output,
            output_line,
            labelled_unverified,
            is_certain,
        }
    }

    fn lacks_label(&self) -> bool {
        self.status == Status::Unverified && self.kind.is_number() && !self.labelled_unverified
    }
}

/// What the sources say of a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// The same quantity was measured, with this value.
    Backed,
    /// The same quantity was measured, with another value.
    Contradicted,
    /// Nothing measured it, or it is not clear what it counts.
    Unverified,
}

/// Finds the claims in a Markdown `report` and checks each against `sources`.
///
/// Time and memory are linear in the report plus the outputs.
pub fn audit(report: &str, sources: &Sources) -> Audit {
    let measures = measures::Measures::read(sources, report);
    let mut verify = verify::Auditor::new(report, &measures, sources.counts);
    text::passages(report, &mut |passage| verify.read(&passage));
    verify.finish()
}
