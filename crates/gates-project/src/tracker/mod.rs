//! Holds ledgers against the local records and the files as they are.

mod judging;
mod recording;

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use gates_core::baseline::{Now, Rigour};
use gates_core::{Assessment, Diagnostic, Facts, Gate, GateStatus};

pub use self::judging::Examination;
pub use self::recording::Finished;
use self::recording::Unsettled;
use crate::inputs::Inputs;
use crate::observe::{
    Compared, GateKey, Handout, Memory, Observer, PlanReader, Scrutiny, Since, Wordings, cited_key,
};
use crate::records::{GateRuns, RunRecord, runs_key};
use crate::tree::Stamp;
use crate::{Config, Error, LedgerFile, Project, Records, Selection, layout, sessions};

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

/// How a change is held to its base.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Review<'a> {
    /// The git reference whose merge base is the baseline.
    pub reference: &'a str,
    /// Whether amendments are accepted.
    pub rigour: Rigour,
    /// Whether a person has agreed to what the author excused.
    pub is_reviewed: bool,
}

impl<'a> Review<'a> {
    /// Against `reference`, with amendments accepted, and with nobody's agreement yet.
    pub fn since(reference: &'a str) -> Self {
        Self { reference, rigour: Rigour::Review, is_reviewed: false }
    }
}

/// Gathers the facts about ledgers, and records new ones. It looks at each of the project's files
/// at most once until [`settle`](Self::settle).
#[derive(Debug)]
pub struct Tracker<'p> {
    project: &'p Project,
    records: Records,
    inputs: Inputs<'p>,
    around: Surroundings,
    since: Since,
    /// A reviewer's comparison, which is made once, before any check can touch a file.
    reviewed: Option<Compared>,
    /// Whether passes are held to their inputs.
    watches: bool,
    /// The ledgers whose gates may be running.
    loaded: HashSet<String>,
    /// The runs since the files were last looked at.
    unsettled: Vec<Unsettled>,
    /// The tests that runs have named as failing, until that is remembered.
    failed: BTreeMap<GateKey, Vec<String>>,
    settings: Config,
    plans: Option<PlanReader>,
    wordings: Wordings,
}

impl<'p> Tracker<'p> {
    /// A tracker over the project's local records.
    pub fn new(project: &'p Project) -> Self {
        let mut tracker = Self::over(project, Records::open(project), Since::Memory);
        let known = tracker.records.keys("runs:").filter_map(|key| Some(key.rsplit_once(':')?.0));
        tracker.inputs.other_ledgers =
            known.filter(|path| !layout::is_ours(path)).map(str::to_owned).collect();
        let outputs =
            tracker.records.get::<BTreeMap<String, u64>>(OUTPUTS).unwrap_or_default().into_iter();
        let same_files =
            outputs.filter(|(path, inode)| Stamp::at(&project.root().join(path)).inode() == *inode);
        tracker.inputs.outputs = same_files.map(|(path, _)| path).collect();
        tracker
    }

    /// A tracker that knows only the runs recorded through it, and writes no file.
    pub fn detached(project: &'p Project) -> Self {
        Self::over(project, Records::default(), Since::Nothing)
    }

    fn over(project: &'p Project, records: Records, since: Since) -> Self {
        let (inputs, watches) = (Inputs::new(project, &records), matches!(since, Since::Memory));
        let around = Surroundings { has_foreign_shell: cfg!(windows), ..Surroundings::default() };
        let (reviewed, loaded, unsettled, failed) = Default::default();
        let settings = project.config().clone();
        Self {
            project,
            records,
            inputs,
            around,
            since,
            reviewed,
            watches,
            loaded,
            unsettled,
            failed,
            settings,
            plans: None,
            wordings: Wordings::default(),
        }
    }

    /// Takes in what only the calling process knows.
    #[must_use]
    pub fn amid(mut self, around: Surroundings) -> Self {
        let outputs = around
            .outputs
            .iter()
            .filter(|output| output.is_file())
            .filter_map(|output| self.inputs.locate(output));
        let new: Vec<String> = outputs.filter(|path| !self.inputs.outputs.contains(path)).collect();
        if !new.is_empty() {
            self.inputs.outputs.extend(new);
            if self.records.folder_in_use().is_some() {
                self.store_outputs();
            }
        }
        self.inputs.is_mid_run = around.is_nested;
        Self { around, ..self }
    }

    /// Has plans' outcomes and waves compared from now on, as `reader` finds them.
    pub fn read_plans_with(&mut self, reader: PlanReader) {
        self.plans = Some(reader);
    }

    /// Takes the baseline from the merge base of a reference and HEAD, and returns that commit.
    pub fn look_from(&mut self, review: &Review<'_>) -> Result<String, Error> {
        let commit = self.project.git().ok_or(Error::NotGit)?.merge_base(review.reference)?;
        let Review { rigour, is_reviewed, .. } = *review;
        self.since = Since::Commit { commit: commit.clone(), rigour, is_reviewed };
        Ok(commit)
    }

    /// As [`look_from`](Self::look_from), and compares `selection` at once, so that nothing that
    /// happens to the files later makes a difference.
    pub fn hold_to_base(
        &mut self,
        selection: &Selection,
        review: &Review<'_>,
    ) -> Result<String, Error> {
        let commit = self.look_from(review)?;
        self.note_ledgers(selection);
        let mut observer = Observer::new(&mut self.inputs, &self.records, selection, &self.since)?;
        observer.plans = self.plans;
        let compared = observer.compare()?;
        self.settings = compared.settings.clone();
        self.reviewed = Some(compared);
        Ok(commit)
    }

    /// Holds a ledger to what a plan handed out.
    pub fn hold_to_handout(&mut self, handout: Handout) {
        self.since = Since::Handout(Box::new(handout));
    }

    /// The project.
    pub fn project(&self) -> &'p Project {
        self.project
    }

    /// The settings that govern: the project's own, with all that the baseline's ask once there
    /// has been a comparison.
    pub fn settings(&self) -> &Config {
        &self.settings
    }

    /// The records, for keeping other things beside the runs.
    pub fn records(&mut self) -> &mut Records {
        &mut self.records
    }

    /// Takes the file at the root-relative `path` to be no input of any gate, unless git tracks it.
    pub fn disregard(&mut self, path: &str) {
        self.inputs.outputs.insert(path.to_owned());
    }

    fn store_outputs(&mut self) {
        let inodes = self
            .inputs
            .outputs
            .iter()
            .map(|path| (path, Stamp::at(&self.project.root().join(path)).inode()));
        let inodes: BTreeMap<&String, u64> = inodes.collect();
        if !inodes.is_empty() {
            self.records.update(|records| records.put(OUTPUTS, &inodes));
        }
    }

    /// Assesses `selection` by the [facts](Self::facts). This writes nothing.
    pub fn assess(&mut self, selection: &Selection) -> Assessment {
        selection.assess(&self.facts(selection))
    }

    /// What the records, the files and git say about `selection`. Whatever cannot be found out is
    /// an error among the facts. This writes nothing.
    pub fn facts(&mut self, selection: &Selection) -> Facts {
        self.note_ledgers(selection);
        let mut facts = Facts::default();
        facts.strict = self.settings.strict;
        if let Err(error) = self.observe(selection, &mut facts) {
            facts.diagnostics.push(error.into());
        }
        if self.project.git().is_some() && self.inputs.tree.git().is_none() {
            let warning = format!(
                "{}, so every file counts that no .gitignore rules out, and no commit is a baseline",
                Error::NoGit
            );
            facts.diagnostics.push(Diagnostic::warning(warning));
        }
        sessions::add_releases(&self.records, selection, &mut facts);
        facts
    }

    fn observe(&mut self, selection: &Selection, facts: &mut Facts) -> Result<(), Error> {
        let mut observer = Observer::new(&mut self.inputs, &self.records, selection, &self.since)?;
        observer.plans = self.plans;
        let Compared { comparison, diagnostics, baseline, settings } =
            self.reviewed.clone().map_or_else(|| observer.compare(), Ok)?;
        facts.strict = settings.strict;
        facts.may_be_empty = selection.may_be_empty()
            || (matches!(self.since, Since::Commit { .. } | Since::Nothing)
                && selection.is_everything()
                && settings.policy.standing.is_some());
        (observer.settings, self.settings) = (settings.clone(), settings);
        observer.add_gates(
            facts,
            &comparison,
            Scrutiny { around: &self.around, watches: self.watches },
        )?;
        let criteria = [comparison.criteria.clone(), observer.outcomes_beside()].concat();
        observer.mark_reworded(facts, &criteria)?;
        (self.wordings, facts.criteria) = (Wordings::of(&criteria), comparison.criteria);
        facts.diagnostics.extend(diagnostics.into_iter().chain(comparison.diagnostics));
        facts.caveats.extend(comparison.caveats);
        facts.others.extend(comparison.demands);
        (facts.changes, facts.notices) = (comparison.changes, comparison.notices);
        selection.files().iter().for_each(|f| baseline.mark_new_gates(&f.path, &f.ledger, facts));
        facts.lists_changes = baseline.rigour != Rigour::Working;
        Ok(())
    }

    /// Notes which gates the ledgers of `selection` have and where each stands, so that a later
    /// deletion or forgery shows. `loaded` is from [`Selection::assess_loaded`].
    pub fn remember(&mut self, selection: &Selection, loaded: &Assessment) {
        if !matches!(self.since, Since::Memory) {
            return;
        }
        self.inputs.tree.is_lasting = true;
        let remembered = self.records.update(|records| {
            let mut observer = Observer::new(&mut self.inputs, records, selection, &self.since)?;
            observer.plans = self.plans;
            let memories = observer.memories(loaded, &std::mem::take(&mut self.failed))?;
            let (citations, sighting) = (observer.new_citations(), observer.sighting()?);
            let memory = observer.memory;
            sighting.into_iter().for_each(|sighting| sighting.store(records));
            memory.store(records, memories);
            citations.iter().for_each(|(key, cited)| records.put(key, cited));
            self.wordings.bind_met(records, selection, loaded);
            sessions::settle_releases(records, selection, loaded);
            Ok::<(), Error>(())
        });
        // The facts have the same error.
        _ = remembered.inspect_err(|error| tracing::warn!(%error, "nothing is remembered"));
        // Asking now keeps the answer for the next selection.
        if let (Some(_), Ok(Some(fork))) =
            (&self.settings.policy.standing, self.inputs.tree.position().map(|at| at.fork))
        {
            _ = self.inputs.tree.merged(&fork);
        }
        self.store_outputs();
        self.inputs.tree.store(&mut self.records);
    }

    /// Takes the attestation of `gate` to be of the files that it cites, and of the criteria that
    /// it covers, as they are now.
    pub fn renew_attestation(&mut self, selection: &Selection, file: &LedgerFile, gate: &Gate) {
        let observer = Observer::new(&mut self.inputs, &self.records, selection, &Since::Nothing);
        if let Ok(cited) = observer.map(|mut observer| observer.cited_contents(file, gate)) {
            self.records.update(|records| records.put(&cited_key(&file.path, gate), &cited));
        }
        self.facts(selection);
        self.records.update(|records| self.wordings.bind(records, &file.path, gate));
    }

    /// Remembers that the ledger at `path` has been archived, with `gates` given up.
    pub(crate) fn remember_archive(
        &mut self,
        path: &str,
        gates: &[GateStatus],
    ) -> Result<(), Error> {
        let others = self.project.all_ledgers(None)?;
        let mut observer = Observer::new(&mut self.inputs, &self.records, &others, &self.since)?;
        let now = Now::of(others.files().iter().map(|file| (file.path.as_str(), &file.ledger)));
        let seen = observer.compare()?.baseline.archive(path, gates, &now);
        let memory = observer.memory;
        self.records
            .update(|records| memory.store(records, BTreeMap::from([(path.to_owned(), seen)])));
        Ok(())
    }

    pub(crate) fn last_seen(&mut self, path: &str) -> Option<gates_core::baseline::Seen> {
        Memory::open(&mut self.inputs.tree, &self.records).ok()?.seen(&self.records, path, None)
    }

    /// The commit at which the task in the ledger at `path` began, if that has been stored.
    pub fn first_seen_at(&self, selection: &Selection, path: &str) -> Option<String> {
        let memory =
            Memory::open(&mut crate::tree::Tree::new(self.project, &self.records), &self.records)
                .ok()?;
        memory.seen(&self.records, path, selection.file(path).map(|file| &file.ledger))?.commit
    }

    /// The latest run of the gate with this id, whatever its definition was then.
    pub fn last_run(&self, ledger: &str, id: &str) -> Option<RunRecord> {
        self.runs(ledger, id).runs.pop()
    }

    /// The files that have changed since the latest run of `gate`.
    pub fn changed_inputs(&mut self, file: &LedgerFile, gate: &Gate) -> Vec<String> {
        let Some(run) = self.last_run(&file.path, &gate.id).filter(|_| self.watches) else {
            return Vec::new();
        };
        let changes = self.inputs.changes_since(&self.records, file, gate, &run, &self.around);
        changes.unwrap_or_else(|_| vec!["INPUTS".to_owned()])
    }

    fn runs(&self, ledger: &str, id: &str) -> GateRuns {
        self.records.get(&runs_key(ledger, id)).unwrap_or_default()
    }

    fn note_ledgers(&mut self, selection: &Selection) {
        let paths = selection.files().iter().map(|file| &file.path);
        self.inputs.other_ledgers.extend(paths.filter(|path| !layout::is_ours(path)).cloned());
    }
}
