//! The steps of recording runs: before, after each, and at the end.

use std::sync::Arc;
use std::time::SystemTime;

use gates_core::observe::{self, Completed, LedgerAt, Print};
use gates_core::{Definition, Gate, History, Outcome, Proof, Round};
use serde::{Deserialize, Serialize};

use super::Tracker;
use crate::disk::nanos_since_epoch;
use crate::{Circumstances, Error, LedgerFile, Selection};

/// The contents of a gate's inputs at one moment.
#[derive(Clone, Debug)]
pub struct Fingerprint(Arc<Print>);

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

impl From<Site> for observe::Site {
    fn from(site: Site) -> Self {
        Self::new(site.shell, site.cwd)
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
}

/// A run that has just ended, ready to be recorded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finished {
    /// Where it ran.
    pub site: Site,
    /// How it was set up.
    pub circumstances: Circumstances,
    /// How it went.
    pub outcome: Outcome,
    /// Everything that it printed.
    pub output: String,
    /// What its inputs held when it started.
    pub inputs: Option<Fingerprint>,
    /// The lint rule by which the gate passes whatever the work.
    pub cannot_fail: Option<String>,
    /// How long it took, in milliseconds.
    pub millis: u64,
    /// How many tests it executed and skipped.
    pub tests: Option<gates_core::TestCount>,
}

impl Finished {
    /// A run of which nothing more is known.
    pub fn new(site: Site, outcome: Outcome, output: String) -> Self {
        let (circumstances, inputs, cannot_fail, millis, tests) = Default::default();
        Self { site, circumstances, outcome, output, inputs, cannot_fail, millis, tests }
    }
}

impl Tracker<'_> {
    /// Looks at the files before anything runs, so that what the runs write can be told apart.
    pub fn prepare(&mut self, selection: &Selection) {
        self.0.prepare(&selection.0);
    }

    /// What the inputs of `gate` hold, to be taken just before it runs in its usual folder. A glob
    /// in INPUTS that matches nothing is an error, and so is a file that cannot be read.
    pub fn fingerprint(&mut self, file: &LedgerFile, gate: &Gate) -> Result<Fingerprint, Error> {
        let cwd = self.project().relative(&file.folder_of(gate, self.project().root()));
        self.fingerprint_at(file, gate, &Site::new("", cwd))
    }

    /// As [`fingerprint`](Self::fingerprint), for a run at `site`.
    pub fn fingerprint_at(
        &mut self,
        file: &LedgerFile,
        gate: &Gate,
        site: &Site,
    ) -> Result<Fingerprint, Error> {
        let cwd = self.project().root().join(&site.cwd);
        Ok(Fingerprint(Arc::new(self.0.print(file, gate, &cwd)?)))
    }

    /// Whether a ledger is among the inputs of `gate` when it runs at `site`.
    pub fn reads_a_ledger(
        &mut self,
        selection: &Selection,
        file: &LedgerFile,
        gate: &Gate,
        site: &Site,
    ) -> bool {
        self.0.reads_a_ledger(&selection.0, file, gate, &self.project().root().join(&site.cwd))
    }

    /// A mark of what a command with these `inputs` depends on at this instant, by which a later
    /// gate can tell that a run of it still holds. `None` if that cannot be told.
    pub fn glance(&mut self, inputs: &Fingerprint) -> Option<u64> {
        self.0.glance(&inputs.0)
    }

    /// Stores a run at once. A pass counts from now on, even if it never reaches the ledger.
    /// Returns the gate's history with this run in it.
    pub fn record(
        &mut self,
        selection: &Selection,
        file: &LedgerFile,
        gate: &Gate,
        finished: Finished,
    ) -> History {
        let completed = Completed {
            site: finished.site.into(),
            circumstances: finished.circumstances,
            outcome: finished.outcome,
            output: finished.output,
            inputs: finished.inputs.map(|inputs| inputs.0),
            cannot_fail: finished.cannot_fail,
            millis: finished.millis,
            tests: finished.tests,
            ended: nanos_since_epoch(SystemTime::now()),
        };
        self.0.record(&selection.0, file, gate, completed)
    }

    /// Looks at the files again, as [`end_round`](Self::end_round) does where nobody else is at work.
    pub fn settle(&mut self) {
        _ = self.end_round(Round::Alone);
    }

    /// Looks at the files again. Each run since the last look is then bound to its inputs as they
    /// are, unless one of those changed meanwhile and is no by-product.
    pub fn end_round(&mut self, round: Round) -> Result<(), Error> {
        self.0.end_round(round)
    }

    /// Notes that the ledger at `path` has had its say on these gates' latest runs.
    pub fn mark_written<'a>(&mut self, path: &str, ids: impl IntoIterator<Item = &'a str>) {
        self.0.mark_written(path, ids);
    }

    /// Notes what trying to make `gate` fail showed.
    pub fn record_proof(&mut self, path: &str, gate: &Gate, proof: Proof) {
        self.0.record_proof(path, gate, proof);
    }

    /// Deletes stored output and file lists that no record needs any more.
    pub fn tidy(&mut self) {
        self.0.tidy();
    }

    /// The evidence lines that runs of the gate with this id have written.
    pub fn evidence_written(&self, ledger: &str, id: &str) -> Vec<String> {
        self.0.evidence_written(ledger, id)
    }

    /// Everything that the latest run of the gate with this id printed.
    pub fn output(&self, ledger: &str, id: &str) -> Option<String> {
        self.0.output(ledger, id)
    }
}

impl<'p> Tracker<'p> {
    /// The latest run of the gate with this id, whatever its definition was then.
    pub fn last_run(&self, ledger: &str, id: &str) -> Option<RunRecord> {
        let observe::RunRecord { definition, site, outcome, .. } = self.0.last_run(ledger, id)?;
        Some(RunRecord { definition, site: Site::new(site.shell, site.cwd), outcome })
    }

    /// The files that have changed since the latest run of `gate`.
    pub fn changed_inputs(&mut self, file: &LedgerFile, gate: &Gate) -> Vec<String> {
        self.0.changed_inputs(file, gate)
    }
}
