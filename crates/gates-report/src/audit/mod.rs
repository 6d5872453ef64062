//! Holds the numbers in a report against what the gates measured.
//!
//! [`audit`] takes a Markdown report and its [`Sources`], and gives a [`Claim`] for each number that
//! states a quantity. A false accusation is worse than a miss: where the wording leaves doubt about
//! what is counted, the claim is [`Status::Unverified`].
//!
//! ```
//! use gates_report::audit::{Sources, Status, VerifiedGate, audit};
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

mod judge;
mod measures;
mod text;

use serde::{Deserialize, Serialize};

/// Everything that a report's numbers are held against.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sources {
    /// The ledgers' own counts.
    pub counts: GateCounts,
    /// The gates that are verified now. Stale output must be left out.
    pub gates: Vec<VerifiedGate>,
}

/// How many gates are in each state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GateCounts {
    /// All gates.
    pub total: usize,
    /// Met, for any reason.
    pub met: usize,
    /// Met by a run here, on these inputs.
    pub verified: usize,
    /// Met by evidence from elsewhere.
    pub recorded: usize,
    /// Met by a person's word.
    pub attested: usize,
    /// Unmet, stale or weakened.
    pub unmet: usize,
    /// Given up.
    pub abandoned: usize,
    /// Waiting for a sign-off.
    pub waiting: usize,
}

/// A gate that is verified now, with what its check printed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct VerifiedGate {
    /// The full name, such as `GATES:G1`.
    pub name: String,
    /// The title. It only helps to tell one gate's numbers from another's.
    pub title: String,
    /// The CHECK, used like the title.
    pub check: String,
    /// The output, with LF line ends and no colour codes.
    pub output: String,
    /// The name and matched text of each named group in the EXPECT.
    pub groups: Vec<(String, String)>,
}

impl VerifiedGate {
    /// A gate with no title, CHECK or groups; set those fields afterwards.
    pub fn new(name: impl Into<String>, output: impl Into<String>) -> Self {
        Self { name: name.into(), output: output.into(), ..Self::default() }
    }
}

/// The result of an audit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Audit {
    /// The claims, in the report's order.
    pub claims: Vec<Claim>,
}

impl Audit {
    /// Whether nothing is contradicted and, if `strict`, every unverified claim is labelled so.
    pub fn passes(&self, strict: bool) -> bool {
        self.claims.iter().all(|claim| match claim.status {
            Status::Backed => true,
            Status::Contradicted => false,
            Status::Unverified => !strict || claim.labelled_unverified,
        })
    }
}

/// One number in the report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Claim {
    /// The number as written, without its unit: `1,204`, `twelve`, `92`.
    pub text: String,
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
    pub output_line: Option<usize>,
    /// Whether the report itself calls the number unverified, unmeasured or an estimate.
    pub labelled_unverified: bool,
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

/// Finds the numeric claims in a Markdown `report` and holds each against `sources`.
///
/// The time taken is linear in the report plus the outputs.
pub fn audit(report: &str, sources: &Sources) -> Audit {
    let passages = text::passages(report);
    let measures = measures::Measures::read(sources, &passages);
    Audit { claims: judge::claims(&passages, &measures, sources) }
}
