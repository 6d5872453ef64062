//! Holds ledgers against the local records and the files as they are.

mod judging;
mod recording;

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

pub use self::judging::Examination;
pub use self::recording::Completed;
use self::recording::Unsettled;
use super::inputs::Inputs;
use super::observer::{Compared, GateKey, Memory, Observer, Scrutiny, Wordings, cited_key};
use super::runs::{GateRuns, runs_key};
use super::{
    Journal, LedgerAt, PlanReader, Recall, RunRecord, Settings, Shell, Since, Store, Subject, Tree,
    Workspace, places, releases,
};
use crate::baseline::{Now, Rigour, Seen};
use crate::{Assessment, Facts, Gate, GateStatus, Ledger};

const OUTPUTS: &str = "own-output";

/// What only the calling process knows.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Surroundings {
    /// Reads a variable of the checks' environment. Without it, no variable is an input.
    pub variables: Option<fn(&str) -> Option<String>>,
    /// Whether checks run in a shell that is not POSIX.
    pub has_foreign_shell: bool,
    /// Whether a check started this process, so that other checks' results are still coming in.
    pub is_nested: bool,
    /// The files that this process's output goes to.
    pub outputs: Vec<PathBuf>,
    /// A mark of the files that checks see, if those are not the project's own.
    pub foreign_files: Option<String>,
}

impl Surroundings {
    pub(super) fn shell(&self) -> Shell {
        if self.has_foreign_shell { Shell::Foreign } else { Shell::Posix }
    }
}

/// Gathers the facts about ledgers, and records new ones. It looks at each of the project's files
/// at most once until [`end_round`](Self::end_round).
#[derive(Debug)]
pub struct Watch<W: Workspace> {
    pub records: W::Records,
    /// Where the baseline comes from.
    pub since: Since,
    /// Without it, no plan is compared.
    pub plans: Option<PlanReader<W::File>>,
    inputs: Inputs<W>,
    around: Surroundings,
    /// A reviewer's comparison, which is made once, before any check can touch a file.
    reviewed: Option<Compared<W::Settings>>,
    /// Whether passes are held to their inputs.
    watches: bool,
    /// The ledgers whose gates may be running.
    loaded: HashSet<String>,
    /// The runs since the files were last looked at.
    unsettled: Vec<Unsettled>,
    /// The tests that runs have named as failing, until that is remembered.
    failed: BTreeMap<GateKey, Vec<String>>,
    settings: W::Settings,
    wordings: Wordings,
}

impl<W: Workspace> Watch<W> {
    pub fn new(workspace: W, records: W::Records, since: Since) -> Self {
        let mut inputs = Inputs::new(workspace, &records);
        let known = records.keys("runs:").filter_map(|key| Some(key.rsplit_once(':')?.0));
        inputs.other_ledgers =
            known.filter(|path| !places::is_ours(path)).map(str::to_owned).collect();
        let mut outputs: BTreeMap<String, u64> = records.get(OUTPUTS).unwrap_or_default();
        outputs.retain(|path, inode| inode_at(&inputs.tree, path) == *inode);
        inputs.outputs = outputs.into_keys().collect();
        Self {
            watches: matches!(since, Since::Memory),
            settings: inputs.tree.settings().clone(),
            around: Surroundings { has_foreign_shell: cfg!(windows), ..Surroundings::default() },
            records,
            since,
            inputs,
            plans: None,
            reviewed: None,
            loaded: HashSet::new(),
            unsettled: Vec::new(),
            failed: BTreeMap::new(),
            wordings: Wordings::default(),
        }
    }

    pub fn tree(&self) -> &Tree<W> {
        &self.inputs.tree
    }

    /// The work tree and the records, for storing what has been found out about the one in the other.
    pub fn tree_and_records(&mut self) -> (&mut Tree<W>, &mut W::Records) {
        (&mut self.inputs.tree, &mut self.records)
    }

    /// The project's own settings, with all that the baseline's ask once there has been a comparison.
    pub fn settings(&self) -> &W::Settings {
        &self.settings
    }

    /// Takes in what only the calling process knows. Its outputs must be files.
    pub fn surround(&mut self, around: Surroundings) {
        let known = self.inputs.outputs.len();
        let outputs = around.outputs.iter().filter_map(|output| self.inputs.tree.locate(output));
        self.inputs.outputs.extend(outputs);
        if self.inputs.outputs.len() > known && self.records.is_in_use() {
            self.store_outputs();
        }
        self.inputs.is_mid_run = around.is_nested;
        self.around = around;
    }

    /// Takes the file at `path` to be no input of any gate, unless git tracks it.
    pub fn disregard(&mut self, path: &str) {
        self.inputs.outputs.insert(path.to_owned());
    }

    fn store_outputs(&mut self) {
        let outputs = self.inputs.outputs.iter();
        let inodes = BTreeMap::from_iter(outputs.map(|it| (it, inode_at(&self.inputs.tree, it))));
        if !inodes.is_empty() {
            self.records.update(|records| records.put(OUTPUTS, &inodes));
        }
    }

    fn observer<'a>(
        &'a mut self,
        selection: &'a Subject<W::File>,
    ) -> Result<Observer<'a, W>, W::Error> {
        self.note_ledgers(selection);
        Observer::new(&mut self.inputs, &self.records, selection, &self.since, self.plans)
    }

    /// Compares `selection` at once, so that nothing that happens to the files later makes a difference.
    pub fn review(&mut self, selection: &Subject<W::File>) -> Result<(), W::Error> {
        let compared = self.observer(selection)?.compare()?;
        self.settings = compared.settings.clone();
        self.reviewed = Some(compared);
        Ok(())
    }

    /// Adds to `facts` what the records, the files and git say about `selection`. This writes nothing.
    pub fn observe(
        &mut self,
        selection: &Subject<W::File>,
        facts: &mut Facts,
    ) -> Result<(), W::Error> {
        self.note_ledgers(selection);
        facts.strict = self.settings.is_strict();
        let mut observer =
            Observer::new(&mut self.inputs, &self.records, selection, &self.since, self.plans)?;
        let Compared { comparison, diagnostics, baseline, settings } =
            self.reviewed.clone().map_or_else(|| observer.compare(), Ok)?;
        facts.strict = settings.is_strict();
        facts.may_be_empty = selection.may_be_empty()
            || (matches!(self.since, Since::Commit { .. } | Since::Nothing)
                && selection.is_everything()
                && settings.policy().standing.is_some());
        observer.settings = settings.clone();
        self.settings = settings;
        let scrutiny = Scrutiny { around: &self.around, watches: self.watches };
        observer.add_gates(facts, &comparison, scrutiny)?;
        let criteria = [comparison.criteria.clone(), observer.outcomes_beside()].concat();
        observer.mark_reworded(facts, &criteria)?;
        self.wordings = Wordings::of(&criteria);
        facts.criteria = comparison.criteria;
        facts.diagnostics.extend(diagnostics.into_iter().chain(comparison.diagnostics));
        facts.caveats.extend(comparison.caveats);
        facts.others.extend(comparison.demands);
        facts.changes = comparison.changes;
        facts.notices = comparison.notices;
        for file in selection.files() {
            baseline.mark_new_gates(file.path(), file.ledger(), facts);
        }
        facts.lists_changes = baseline.rigour != Rigour::Working;
        Ok(())
    }

    /// Notes which gates the ledgers of `selection` have, and that they stand as `loaded` says.
    pub fn remember(
        &mut self,
        selection: &Subject<W::File>,
        loaded: &Assessment,
    ) -> Result<(), W::Error> {
        self.inputs.tree.expect_more();
        self.store_outputs();
        self.records.update(|records| {
            let mut observer =
                Observer::new(&mut self.inputs, &**records, selection, &self.since, self.plans)?;
            let memories = observer.memories(loaded, &std::mem::take(&mut self.failed))?;
            let (citations, sighting) = (observer.new_citations(), observer.sighting()?);
            let memory = observer.memory;
            sighting.into_iter().for_each(|sighting| sighting.store(records));
            memory.store(records, memories);
            citations.iter().for_each(|(key, cited)| records.put(key, cited));
            self.wordings.bind_met(records, selection, loaded);
            releases::settle(records, selection, loaded);
            Ok(())
        })
    }

    /// Takes the attestation of `gate` to be of the files that it cites, and of the criteria that
    /// it covers, as they are now.
    pub fn renew_attestation(&mut self, selection: &Subject<W::File>, file: &W::File, gate: &Gate) {
        let observer =
            Observer::new(&mut self.inputs, &self.records, selection, &Since::Nothing, None);
        if let Ok(cited) = observer.map(|mut observer| observer.cited_contents(file, gate)) {
            self.records.update(|records| records.put(&cited_key(file.path(), gate), &cited));
        }
        // Whatever cannot be found out now will be an error in the next verdict.
        _ = self.observe(selection, &mut Facts::default());
        self.records.update(|records| self.wordings.bind(records, file.path(), gate));
    }

    /// Remembers that the ledger at `path` has been archived, with `gates` given up, and `others` left.
    pub fn remember_archive(
        &mut self,
        path: &str,
        gates: &[GateStatus],
        others: &Subject<W::File>,
    ) -> Result<(), W::Error> {
        let mut observer = self.observer(others)?;
        let now = Now::of(others.files().iter().map(|file| (file.path(), file.ledger())));
        let seen = observer.compare()?.baseline.archive(path, gates, &now);
        let (memory, news) = (observer.memory, BTreeMap::from([(path.to_owned(), seen)]));
        self.records.update(|records| memory.store(records, news));
        Ok(())
    }

    /// The latest run of the gate with this id, whatever its definition was then.
    pub fn last_run(&self, ledger: &str, id: &str) -> Option<RunRecord> {
        self.runs(ledger, id).runs.pop()
    }

    /// The files that have changed since the latest run of `gate`.
    pub fn changed_inputs(&mut self, file: &W::File, gate: &Gate) -> Vec<String> {
        let Some(run) = self.last_run(file.path(), &gate.id).filter(|_| self.watches) else {
            return Vec::new();
        };
        let changes = self.inputs.changes_since(&self.records, file, gate, &run, &self.around);
        changes.unwrap_or_else(|_| vec!["INPUTS".to_owned()])
    }

    fn runs(&self, ledger: &str, id: &str) -> GateRuns {
        self.records.get(&runs_key(ledger, id)).unwrap_or_default()
    }

    fn note_ledgers(&mut self, selection: &Subject<W::File>) {
        let paths = selection.files().iter().map(LedgerAt::path);
        self.inputs.other_ledgers.extend(paths.filter(|it| !places::is_ours(it)).map(Into::into));
    }
}

impl<W: Workspace> Tree<W> {
    /// How the ledger at `path`, which is `now` if it is there, looked when it was last seen.
    pub fn last_seen(
        &mut self,
        records: &W::Records,
        path: &str,
        now: Option<&Ledger>,
    ) -> Option<Seen> {
        Memory::open(self, records).ok()?.seen(records, path, now)
    }
}

fn inode_at<W: Workspace>(tree: &Tree<W>, path: &str) -> u64 {
    tree.stamp(path).unwrap_or_default().inode
}
