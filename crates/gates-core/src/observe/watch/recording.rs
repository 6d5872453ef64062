//! The steps of recording runs: before, after each, and at the end.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use crate::text::sha256_hex;
use crate::{Gate, GlobList, History, Outcome, Proof, Round, TestStatus, test_results};

use super::Watch;
use crate::observe::inputs::{Choice, Disturbance};
use crate::observe::runs::{GateRuns, Output, runs_key};
use crate::observe::{
    Circumstances, Journal, LedgerAt, Print, Recall, RunRecord, Since, Site, Store, Subject, Tree,
    Workspace,
};

/// Output up to this size goes in the journal, which spares a file.
const INLINE_BYTES: usize = 400;
const MOST_FAILED_TESTS: usize = 500;

/// A run that has just ended.
#[derive(Debug)]
pub struct Completed {
    pub site: Site,
    pub circumstances: Circumstances,
    pub outcome: Outcome,
    /// Everything that it printed.
    pub output: String,
    /// What its inputs held when it started.
    pub inputs: Option<Arc<Print>>,
    /// The lint rule by which the gate passes whatever the work.
    pub cannot_fail: Option<String>,
    pub millis: u64,
    pub tests: Option<crate::TestCount>,
    /// When it ended, in nanoseconds since 1970.
    pub ended: u64,
}

/// A recorded run, of which it is not yet known whether its inputs held still.
#[derive(Debug)]
pub(super) struct Unsettled {
    key: String,
    /// Tells it from a run that another process may have recorded since.
    record: RunRecord,
    inputs: Option<Arc<Print>>,
    ended: u64,
}

impl<W: Workspace> Watch<W> {
    /// Looks at the files before anything runs, so that what the runs write can be told apart.
    pub fn prepare(&mut self, selection: &Subject<W::File>) {
        self.note_ledgers(selection);
        self.loaded = selection.files().iter().map(|file| file.path().to_owned()).collect();
        // A tracker with records has to watch, and its facts will hold the error. A detached one
        // runs every check anyway.
        self.watches |= self.inputs.begin_round(&mut self.records).is_ok();
    }

    /// What the inputs of `gate` hold, to be taken just before it runs in `cwd`. A glob in INPUTS
    /// that matches nothing is an error, and so is a file that cannot be read.
    pub fn print(&mut self, file: &W::File, gate: &Gate, cwd: &Path) -> Result<Print, W::Error> {
        let choice = match Choice::of(file, gate) {
            _ if self.around.foreign_files.is_some() => Choice::nothing(),
            choice if self.watches || choice.is_explicit() => choice,
            _ => Choice::nothing(),
        };
        let named = self.inputs.named_by(gate, &choice, cwd, &self.around)?;
        self.inputs.print(choice, named)
    }

    /// Whether a ledger is among the inputs of `gate` when it runs in `cwd`.
    pub fn reads_a_ledger(
        &mut self,
        selection: &Subject<W::File>,
        file: &W::File,
        gate: &Gate,
        cwd: &Path,
    ) -> bool {
        !self.inputs.ledgers_read_by(selection, file, gate, cwd).is_empty()
    }

    /// A mark of what a command with these `inputs` depends on at this instant, by which a later
    /// gate can tell that a run of it still holds. `None` if that cannot be told.
    pub fn glance(&mut self, inputs: &Print) -> Option<u64> {
        let glance = self.inputs.glance(&inputs.choice, &inputs.named).ok()?;
        (!inputs.choice.is_explicit() || glance.own == inputs.manifest.digest)
            .then_some(glance.shared)
    }

    /// Stores a run at once. A pass counts from now on, even if it never reaches the ledger.
    /// Returns the gate's history with this run in it.
    pub fn record(
        &mut self,
        selection: &Subject<W::File>,
        file: &W::File,
        gate: &Gate,
        completed: Completed,
    ) -> History {
        let Completed { site, circumstances, outcome, output, inputs, .. } = completed;
        let cwd = self.inputs.tree.root().join(&site.cwd);
        let key = runs_key(file.path(), &gate.id);
        let foreign_files = self.around.foreign_files.clone();
        let run = RunRecord {
            definition: gate.definition(),
            ledgers: self.inputs.ledgers_read_by(selection, file, gate, &cwd),
            site,
            circumstances: Circumstances { foreign_files, ..circumstances },
            outcome,
            inputs: gate.inputs.clone(),
            manifest: inputs.as_ref().map(|it| it.manifest.digest.clone()).unwrap_or_default(),
            named: inputs.as_ref().map(|inputs| inputs.named.clone()).unwrap_or_default(),
            unsettled: inputs.as_ref().map(|inputs| inputs.newest),
            disturbed: Vec::new(),
            rewrote: Vec::new(),
        };
        if !run.passed() && run.was_tried() && matches!(self.since, Since::Memory) {
            let failed =
                test_results(&output).into_iter().filter(|test| test.status == TestStatus::Failed);
            let names = failed.take(MOST_FAILED_TESTS).map(|test| test.name).collect();
            self.failed.insert((file.path().to_owned(), gate.id.clone()), names);
        }
        let history = self.records.update(|records| {
            if let Some(inputs) = inputs.as_ref().filter(|_| run.passed()) {
                records.put_blob(&inputs.manifest.digest, &inputs.manifest.bytes);
            }
            if run.passed() {
                self.wordings.bind(records, file.path(), gate);
            }
            let mut runs: GateRuns = records.get(&key).unwrap_or_default();
            runs.push(gate, run.clone());
            runs.history.cannot_fail = completed.cannot_fail;
            runs.history.millis = Some(completed.millis);
            runs.history.tests = completed.tests;
            runs.output = Some(match output.len() {
                ..=INLINE_BYTES => Output::Inline(output),
                _ => {
                    let digest = sha256_hex(&output);
                    records.put_blob(&digest, output.as_bytes());
                    Output::Blob(digest)
                }
            });
            records.put(&key, &runs);
            runs.settle();
            runs.history_of(gate)
        });
        self.unsettled.retain(|earlier| earlier.key != key);
        self.unsettled.push(Unsettled { key, record: run, inputs, ended: completed.ended });
        history
    }

    /// The evidence lines that runs of the gate with this id have written.
    pub fn evidence_written(&self, ledger: &str, id: &str) -> Vec<String> {
        self.runs(ledger, id).lines().map(str::to_owned).collect()
    }

    /// Looks at the files again. Each run since the last look is then bound to its inputs as they
    /// are, unless one of those changed meanwhile and is no by-product.
    pub fn end_round(&mut self, round: Round) -> Result<(), W::Error> {
        let mut runs = std::mem::take(&mut self.unsettled);
        if self.watches {
            let choices: HashSet<&Choice> =
                runs.iter().flat_map(|run| &run.inputs).map(|inputs| &inputs.choice).collect();
            let owned = |tree: &Tree<W>| {
                let all = tree.all_ledgers().unwrap_or_default().into_iter();
                let leaves = all.filter(|it| it.is_leaf() && !self.loaded.contains(it.path()));
                leaves.filter_map(|leaf| GlobList::new(leaf.ledger().owns()).ok()).collect()
            };
            let disturbance =
                self.inputs.end_round(&mut self.records, round, &Vec::from_iter(choices), owned)?;
            self.blame(&mut runs, &disturbance, round);
            runs.iter_mut().for_each(|run| self.rebind(run, &disturbance));
        }
        self.records.update(|records| {
            for Unsettled { key, record, inputs, .. } in runs {
                let mut all: GateRuns = records.get(&key).unwrap_or_default();
                let is_this = |last: &&mut RunRecord| {
                    last.unsettled.is_some() && last.outcome == record.outcome
                };
                if let Some(inputs) = inputs.filter(|_| record.passed()) {
                    records.put_blob(&inputs.manifest.digest, &inputs.manifest.bytes);
                }
                all.runs
                    .last_mut()
                    .filter(is_this)
                    .into_iter()
                    .for_each(|last| last.clone_from(&record));
                all.settle();
                records.put(&key, &all);
            }
        });
        Ok(())
    }

    /// Lays each rewritten file at the door of the first run that had not ended when it changed.
    fn blame(&mut self, runs: &mut [Unsettled], disturbance: &Disturbance, round: Round) {
        for run in runs.iter_mut().filter(|_| round == Round::Repeat) {
            let all = self.records.get::<GateRuns>(&run.key).unwrap_or_default().runs;
            run.record.rewrote =
                all.iter().rev().nth(1).map(|first| first.rewrote.clone()).unwrap_or_default();
        }
        for (path, changed) in &disturbance.rewritten {
            let at = runs
                .iter()
                .position(|run| run.ended >= *changed)
                .unwrap_or(runs.len().saturating_sub(1));
            if let Some(run) = runs.get_mut(at).filter(|run| !run.record.rewrote.contains(path)) {
                run.record.rewrote.push(path.clone());
            }
        }
    }

    fn rebind(&mut self, run: &mut Unsettled, disturbance: &Disturbance) {
        let Some(before) = run.inputs.take() else { return };
        let named = self.inputs.anew(&before.named, &self.around);
        // Inputs that can no longer be read leave the run unsettled, and the facts say why.
        let Ok(after) = named.and_then(|named| self.inputs.print(before.choice.clone(), named))
        else {
            return;
        };
        let record = &mut run.record;
        (record.disturbed, record.unsettled) = (disturbance.of(&before, &after), None);
        (record.manifest, record.named) = (after.manifest.digest.clone(), after.named.clone());
        run.inputs = Some(Arc::new(after));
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
            records.tidy(&wanted);
        });
    }

    /// Everything that the latest run of the gate with this id printed.
    pub fn output(&self, ledger: &str, id: &str) -> Option<String> {
        self.runs(ledger, id).output(&self.records)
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
