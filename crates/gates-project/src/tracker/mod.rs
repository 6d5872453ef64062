//! Holds ledgers against the local records and the files as they are.

mod recording;

pub use self::recording::Finished;
use gates_core::text::list;
use gates_core::{Assessment, Evidence, Facts, Gate, GateFacts, LastRun, Outcome};

use crate::inputs::{Choice, Inputs, ledgers};
use crate::records::{GateRuns, RunRecord, evidence_key, runs_key};
use crate::witness::Witness;
use crate::{LedgerFile, Project, Records, Selection, layout};

/// Gathers the facts about ledgers, and records new ones. It looks at the project's files only
/// when there is a pass to vouch for, and then once until [`settle`](Self::settle).
#[derive(Debug)]
pub struct Tracker<'p> {
    project: &'p Project,
    records: Records,
    inputs: Inputs<'p>,
    /// Whether inputs are watched and ledgers compared with how they were last seen.
    remembers: bool,
    /// Runs whose gate has since been renamed or moved.
    orphans: Option<Vec<GateRuns>>,
}

impl<'p> Tracker<'p> {
    /// A tracker over the project's local records.
    pub fn new(project: &'p Project) -> Self {
        let records = Records::open(project);
        let mut inputs = Inputs::new(project);
        let known = records.keys("runs:").filter_map(|key| Some(key.rsplit_once(':')?.0));
        inputs.other_ledgers =
            known.filter(|path| !layout::is_ours(path)).map(str::to_owned).collect();
        Self { project, records, inputs, remembers: true, orphans: None }
    }

    /// A tracker that knows only the runs recorded through it, and reads and writes no file.
    pub fn detached(project: &'p Project) -> Self {
        let (records, inputs) = (Records::default(), Inputs::new(project));
        Self { project, records, inputs, remembers: false, orphans: None }
    }

    /// The records, for keeping other things beside the runs.
    pub fn records(&mut self) -> &mut Records {
        &mut self.records
    }

    /// Takes the file at the root-relative `path` to be no input of any gate, unless git tracks it.
    pub fn disregard(&mut self, path: &str) {
        let listed = self.project.git().and_then(|git| git.output(&["ls-files", "--", path]).ok());
        if listed.is_none_or(|listed| listed.is_empty()) {
            self.inputs.other_ledgers.insert(path.to_owned());
        }
    }

    /// Assesses `selection` by the [facts](Self::facts). This writes nothing.
    pub fn assess(&mut self, selection: &Selection) -> Assessment {
        selection.assess(&self.facts(selection))
    }

    /// What the records and the files say about `selection`. This writes nothing.
    pub fn facts(&mut self, selection: &Selection) -> Facts {
        self.note_ledgers(selection);
        let mut facts = Facts::default();
        facts.strict = self.project.config().strict;
        if self.remembers {
            Witness::new(self.project, &self.records, selection)
                .testify(&mut self.inputs, &mut facts);
            crate::sessions::add_releases(&self.records, selection, &mut facts);
        }
        for file in selection.files() {
            for gate in file.ledger.gates().iter().filter(|gate| !gate.is_manual()) {
                let known = facts.gate_mut(&file.path, &gate.id);
                known.children = file.children.get(&gate.id).cloned().unwrap_or_default();
                let runs = self.runs(selection, file, gate);
                self.add_runs(known, file, gate, &runs);
            }
        }
        facts
    }

    /// Notes which gates the ledgers of `selection` have and where each stands, so that a later
    /// deletion or forgery shows. `loaded` is from [`Selection::assess_loaded`].
    pub fn remember(&mut self, selection: &Selection, loaded: &Assessment) {
        if self.remembers {
            self.records.update(|records| {
                let changes = Witness::new(self.project, records, selection)
                    .memories(&mut self.inputs, loaded);
                changes.store(records);
                crate::sessions::settle_releases(records, selection, loaded);
            });
            self.inputs.store_cache(&mut self.records);
        }
    }

    /// The commit that was checked out when the ledger at `path` was first seen.
    pub fn first_seen_at(&self, selection: &Selection, path: &str) -> Option<String> {
        Witness::new(self.project, &self.records, selection).last_seen(path)?.commit
    }

    /// The latest run of the gate with this id, whatever its definition was then.
    pub fn last_run(&self, ledger: &str, id: &str) -> Option<RunRecord> {
        self.records.get::<GateRuns>(&runs_key(ledger, id))?.runs.pop()
    }

    /// The files that have changed since the latest run of `gate`.
    pub fn changed_inputs(&mut self, file: &LedgerFile, gate: &Gate) -> Vec<String> {
        self.last_run(&file.path, &gate.id)
            .map(|run| self.changes_since(file, gate, &run))
            .unwrap_or_default()
    }

    fn note_ledgers(&mut self, selection: &Selection) {
        let paths = selection.files().iter().map(|file| &file.path);
        self.inputs.other_ledgers.extend(paths.filter(|path| !layout::is_ours(path)).cloned());
    }

    /// The gate's own runs, or those from before it was renamed or moved.
    fn runs(&mut self, selection: &Selection, file: &LedgerFile, gate: &Gate) -> GateRuns {
        let own: GateRuns = self.records.get(&runs_key(&file.path, &gate.id)).unwrap_or_default();
        let definition = gate.definition();
        let borne = evidence_key(Evidence::of(gate));
        let Some(borne) = borne.filter(|_| own.of(&definition).next().is_none()) else {
            return own;
        };
        let orphans = self.orphans.get_or_insert_with(|| {
            let orphaned = self.records.keys("runs:").filter_map(|key| {
                let (path, id) = key.rsplit_once(':')?;
                let read = || self.records.get::<GateRuns>(&runs_key(path, id));
                match selection.file(path).map(|file| file.ledger.gate(id)) {
                    Some(Some(heir)) => read().filter(|runs| !runs.is_latest(&heir.definition())),
                    None if self.project.root().join(path).exists() => None,
                    _ => read(),
                }
            });
            orphaned.collect()
        });
        let earlier = orphans
            .iter()
            .find(|runs| runs.evidence.contains(&borne) && runs.is_latest(&definition));
        earlier.cloned().unwrap_or(own)
    }

    fn add_runs(&mut self, known: &mut GateFacts, file: &LedgerFile, gate: &Gate, runs: &GateRuns) {
        let definition = gate.definition();
        let latest = runs.of(&definition).next();
        let is_foreign =
            evidence_key(Evidence::of(gate)).is_some_and(|key| !runs.evidence.contains(&key));
        let was_unmet = known.unwitnessed || latest.is_some_and(|run| !run.passed());
        known.unwitnessed = was_unmet && is_foreign;
        known.history = runs.history_of(gate);
        let is_unwritten = runs.unwritten && runs.is_latest(&definition);
        known.last_run = latest.and_then(|latest| match &latest.outcome {
            Outcome::Fail(failure) => Some(LastRun::Failed(failure.cause.to_string())),
            // Nothing claims the pass, so there is no need to look at the files.
            Outcome::Pass(_) if gate.abandoned.is_some() || !(gate.ticked || is_unwritten) => None,
            Outcome::Pass(_) if latest.inputs != gate.inputs => {
                Some(LastRun::Rebound("INPUTS changed since it passed".to_owned()))
            }
            Outcome::Pass(pass) => {
                let changed = self.changes_since(file, gate, latest);
                let mut earlier = runs
                    .of(&definition)
                    .skip(1)
                    .filter(|run| run.passed() && run.inputs == gate.inputs);
                if changed.is_empty() && is_unwritten {
                    Some(LastRun::PassedUnwritten(pass.evidence.clone()))
                } else if changed.is_empty()
                    || earlier.any(|run| self.changes_since(file, gate, run).is_empty())
                {
                    Some(LastRun::Passed)
                } else {
                    Some(LastRun::InputsChanged(format!("{} changed", list(&changed, 3))))
                }
            }
        });
    }

    fn changes_since(&mut self, file: &LedgerFile, gate: &Gate, run: &RunRecord) -> Vec<String> {
        if !self.remembers {
            return Vec::new();
        }
        let mut changed = match self.inputs.manifest(&self.records, &Choice::of(file, gate)) {
            Ok(now) => self.inputs.changes(&self.records, &run.manifest, &now),
            Err(_) => vec!["INPUTS".to_owned()],
        };
        let read = run.ledgers.iter();
        let edited =
            read.filter(|(path, then)| ledgers::digest(self.project, path, &file.path) != **then);
        changed.extend(edited.map(|(path, _)| path.clone()));
        changed
    }
}
