//! What is remembered of one gate's runs.

use std::collections::BTreeMap;

use gates_core::{Cause, Definition, Ending, Evidence, Gate, History, Outcome, Proof};
use serde::{Deserialize, Serialize};

/// Enough for a pass to be known again after a visit to a few other branches.
const KEPT_RUNS: usize = 5;
const KEPT_EVIDENCE: usize = 12;

pub(crate) fn runs_key(ledger: &str, id: &str) -> String {
    format!("runs:{ledger}:{id}")
}

/// What identifies an automatic evidence line, whatever its tail says.
pub(crate) fn evidence_key(evidence: Evidence<'_>) -> Option<String> {
    let Evidence::Automatic(line) = evidence else { return None };
    Some(format!("{}{}", &line.definition_sha256[..12], &line.output_sha256[..12]))
}

/// Where a check ran.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Site {
    /// The shell's path.
    pub shell: String,
    /// The working folder, as [`Project::relative`](crate::Project::relative) gives it.
    pub cwd: String,
}

impl Site {
    /// The site with this shell and working folder.
    pub fn new(shell: impl Into<String>, cwd: impl Into<String>) -> Self {
        Self { shell: shell.into(), cwd: cwd.into() }
    }
}

/// One run of one gate.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunRecord {
    /// What was run.
    pub definition: Definition,
    /// Where.
    pub site: Site,
    /// How it went.
    pub outcome: Outcome,
    /// The gate's INPUTS as written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) inputs: Option<Vec<String>>,
    /// The digest of the list of input files and their contents.
    pub(crate) manifest: String,
    /// The ledgers that the gate reads, each with a digest of what it said.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) ledgers: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Output {
    Inline(String),
    Blob(String),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct GateRuns {
    /// Oldest first.
    pub runs: Vec<RunRecord>,
    /// What the latest run printed.
    pub output: Option<Output>,
    /// Whether the latest run has yet to reach the ledger.
    pub unwritten: bool,
    /// The evidence that runs here wrote, or found in place.
    pub evidence: Vec<String>,
    /// Of the latest run's definition.
    pub history: History,
    /// With the digest of the definition and BREAK that were tried.
    pub proof: Option<(String, Proof)>,
}

impl RunRecord {
    pub(crate) fn passed(&self) -> bool {
        matches!(self.outcome, Outcome::Pass(_))
    }

    /// A tool that was not yet installed says nothing about flakiness.
    fn was_tried(&self) -> bool {
        !matches!(&self.outcome, Outcome::Fail(failure) if matches!(failure.cause, Cause::CommandNotFound(_) | Cause::Ended(Ending::NotStarted(_))))
    }

    fn had_same_conditions(&self, other: &Self) -> bool {
        (&self.definition, &self.site, &self.inputs, &self.manifest, &self.ledgers)
            == (&other.definition, &other.site, &other.inputs, &other.manifest, &other.ledgers)
    }
}

impl GateRuns {
    /// The runs of `definition`, latest first.
    pub(crate) fn of<'a>(
        &'a self,
        definition: &'a Definition,
    ) -> impl Iterator<Item = &'a RunRecord> {
        self.runs.iter().rev().filter(move |run| run.definition == *definition)
    }

    pub(crate) fn is_latest(&self, definition: &Definition) -> bool {
        self.runs.last().is_some_and(|run| run.definition == *definition)
    }

    /// What there is to say about `gate` as it is defined now.
    pub(crate) fn history_of(&self, gate: &Gate) -> History {
        let mut history = self.history.clone();
        if let Some(last) = self.runs.last().filter(|last| last.definition != gate.definition()) {
            let first_failed = history.edited_from.unwrap_or_else(|| last.definition.clone());
            history = History::default();
            history.edited_from =
                Some(first_failed).filter(|old| !last.passed() && *old != gate.definition());
        }
        let tried = self.proof.as_ref().filter(|(key, _)| *key == Self::proof_key(gate));
        if let Some(Outcome::Fail(failure)) =
            self.of(&gate.definition()).next().map(|run| &run.outcome)
        {
            history.failure = Some(failure.clone());
        }
        history.cannot_fail.take_if(|rule| gate.allows(rule));
        history.proof = tried.map(|&(_, proof)| proof);
        history
    }

    pub(crate) fn proof_key(gate: &Gate) -> String {
        let broken_by = gate.break_command.as_deref().unwrap_or_default();
        gates_core::text::sha256_hex(gate.digest() + broken_by)
    }

    pub(crate) fn push(&mut self, gate: &Gate, run: RunRecord) {
        self.history = self.history_of(gate);
        self.history.failure = None;
        let failed_before = self.of(&run.definition).any(|earlier| !earlier.passed());
        self.history.seen_failing |= run.passed() && failed_before;
        let mut twins = self.runs.iter().filter(|earlier| earlier.had_same_conditions(&run));
        self.history.flaky |=
            twins.any(|twin| twin.passed() != run.passed() && twin.was_tried() && run.was_tried());

        let written = match &run.outcome {
            Outcome::Pass(pass) => evidence_key(Evidence::read(&pass.evidence)),
            Outcome::Fail(_) => None,
        };
        for key in written.into_iter().chain(evidence_key(Evidence::of(gate))) {
            self.evidence.retain(|known| *known != key);
            self.evidence.push(key);
        }
        self.evidence.drain(..self.evidence.len().saturating_sub(KEPT_EVIDENCE));
        self.runs.retain(|earlier| !earlier.had_same_conditions(&run));
        self.runs.push(run);
        self.runs.drain(..self.runs.len().saturating_sub(KEPT_RUNS));
        self.unwritten = true;
    }
}
