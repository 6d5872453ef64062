//! The steps of recording runs: before, after each, and at the end.

use std::collections::HashSet;

use gates_core::text::sha256_hex;
use gates_core::{Gate, History, Outcome, Proof};

use super::Tracker;
use crate::inputs::{Choice, ledgers};
use crate::records::{GateRuns, Output, runs_key};
use crate::{Error, Fingerprint, LedgerFile, RunRecord, Selection, Site};

/// Output up to this size goes in the journal, which spares a file.
const INLINE_BYTES: usize = 400;

/// A run that has just ended, ready to be recorded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finished {
    /// Where it ran.
    pub site: Site,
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
}

impl Finished {
    /// A run of which nothing more is known.
    pub fn new(site: Site, outcome: Outcome, output: String) -> Self {
        Self { site, outcome, output, inputs: None, cannot_fail: None, millis: 0 }
    }
}

impl Tracker<'_> {
    /// Looks at the files before anything runs, so that what the runs write can be told apart.
    pub fn prepare(&mut self, selection: &Selection) {
        self.inputs.loaded = selection.files().iter().map(|file| file.path.clone()).collect();
        if self.remembers {
            self.inputs.prepare(&mut self.records);
        }
    }

    /// What the inputs of `gate` hold, to be taken just before it runs. A glob in INPUTS that
    /// matches nothing is an error.
    pub fn fingerprint(&mut self, file: &LedgerFile, gate: &Gate) -> Result<Fingerprint, Error> {
        let choice = if self.remembers || gate.inputs.is_some() {
            Choice::of(file, gate)
        } else {
            Choice::named(&[])
        };
        let mut manifest = self.inputs.manifest(&self.records, &choice)?;
        if !manifest.unmatched.is_empty() {
            // An earlier gate may just have built it.
            self.settle();
            manifest = self.inputs.manifest(&self.records, &choice)?;
        }
        match manifest.unmatched.first() {
            Some(glob) => {
                Err(Error::Glob { glob: glob.clone(), cause: "in INPUTS matches no file".into() })
            }
            None => Ok(Fingerprint(manifest)),
        }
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
        let Finished { site, outcome, output, inputs, cannot_fail, millis } = finished;
        let cwd = self.project.root().join(&site.cwd);
        let is_ours = |path: &str| self.inputs.is_ours(path);
        let run = RunRecord {
            definition: gate.definition(),
            ledgers: ledgers::read_by(self.project, selection, (file, gate), &cwd, is_ours),
            site,
            outcome,
            inputs: gate.inputs.clone(),
            manifest: inputs.as_ref().map(|inputs| inputs.0.digest.clone()).unwrap_or_default(),
        };
        let key = runs_key(&file.path, &gate.id);
        self.records.update(|records| {
            if let Some(Fingerprint(manifest)) = inputs.filter(|_| run.passed()) {
                records.put_blob(&manifest.digest, &manifest.bytes);
            }
            let mut runs: GateRuns = records.get(&key).unwrap_or_default();
            runs.push(gate, run);
            (runs.history.cannot_fail, runs.history.millis) = (cannot_fail, Some(millis));
            runs.output = Some(match output.len() {
                ..=INLINE_BYTES => Output::Inline(output),
                _ => {
                    let digest = sha256_hex(&output);
                    records.put_blob(&digest, output.as_bytes());
                    Output::Blob(digest)
                }
            });
            records.put(&key, &runs);
            runs.history_of(gate)
        })
    }

    /// Notes that the ledger at `path` has had its say on these gates' latest runs.
    pub fn mark_written<'a>(&mut self, path: &str, ids: impl IntoIterator<Item = &'a str>) {
        self.change_runs(path, ids, |runs| runs.unwritten = false);
    }

    /// Notes what trying to make `gate` fail showed.
    pub fn record_proof(&mut self, path: &str, gate: &Gate, proof: Proof) {
        self.change_runs(path, [gate.id.as_str()], |runs| {
            runs.proof = Some((GateRuns::proof_key(gate), proof))
        });
    }

    /// Looks at the files again. Untracked ones that changed are taken as the runs' by-products.
    pub fn settle(&mut self) {
        self.inputs.settle(&mut self.records);
    }

    /// Deletes stored output and file lists that no record needs any more.
    pub fn tidy(&mut self) {
        self.records.update(|records| {
            let mut wanted = HashSet::new();
            for key in records.keys("runs:") {
                let Some(all) = records.get::<GateRuns>(&format!("runs:{key}")) else { continue };
                wanted.extend(all.runs.into_iter().map(|run| run.manifest));
                if let Some(Output::Blob(digest)) = all.output {
                    wanted.insert(digest);
                }
            }
            records.remove_blobs_except(&wanted);
            records.compact();
        });
    }

    /// Everything that the latest run of the gate with this id printed.
    pub fn output(&self, ledger: &str, id: &str) -> Option<String> {
        match self.records.get::<GateRuns>(&runs_key(ledger, id))?.output? {
            Output::Inline(text) => Some(text),
            Output::Blob(digest) => String::from_utf8(self.records.blob(&digest)?).ok(),
        }
    }

    fn change_runs<'a>(
        &mut self,
        path: &str,
        ids: impl IntoIterator<Item = &'a str>,
        change: impl Fn(&mut GateRuns),
    ) {
        self.records.update(|records| {
            for key in ids.into_iter().map(|id| runs_key(path, id)) {
                let mut runs: GateRuns = records.get(&key).unwrap_or_default();
                change(&mut runs);
                records.put(&key, &runs);
            }
        });
    }
}
