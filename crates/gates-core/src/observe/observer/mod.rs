//! Gathers all that a comparison needs: what is remembered, what git holds, and the protected files.
//! [`Baseline::compare`] then decides what it means.

mod baseline;
mod criteria;
mod evidence;
mod footing;
mod gates;
mod guard;
mod integrity;
mod judges;
mod memory;
mod plans;
mod whereabouts;
mod wordings;
mod work;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use crate::baseline::{Agreed, Baseline, Now, Placed, Rigour, Seen};
use crate::{Assessment, ChangeKind, Comparison, Diagnostic, Ledger};

use self::baseline::Start;
pub(crate) use self::evidence::cited_key;
use self::footing::Footing;
pub(crate) use self::gates::Scrutiny;
pub(crate) use self::integrity::GateKey;
pub(crate) use self::memory::Memory;
pub use self::plans::PlanReader;
pub(crate) use self::wordings::Wordings;
use self::work::Work;
use super::inputs::Inputs;
use super::runs::GateRuns;
use super::{LedgerAt, Position, Subject, Workspace};

/// How the keys begin under which the records hold the baselines, and the files beside them.
pub const BASELINE_KEYS: [&str; 4] =
    [memory::SEEN, memory::HEAD, memory::LAST_BRANCH, work::FIRST_SIGHT];
pub const BASELINE_FILES: [&str; 2] = [work::FIRST_FILES, work::FIRST_TEXTS];

/// Where the baseline comes from.
#[derive(Clone, Debug)]
pub enum Since {
    /// There is none.
    Nothing,
    /// Each task's own start, as the local records have it.
    Memory,
    /// This commit, for a reviewer.
    Commit { commit: String, rigour: Rigour, is_reviewed: bool },
    /// What a plan handed out.
    Handout(Box<Handout>),
}

/// A ledger as a plan handed it to a worker.
#[derive(Clone, Debug)]
pub struct Handout {
    /// Its path.
    pub path: String,
    /// What it held.
    pub ledger: Ledger,
    /// The commit at which the worker's own work tree parted, if it has one.
    pub commit: Option<String>,
}

/// One look at a project.
pub(crate) struct Observer<'a, W: Workspace> {
    pub inputs: &'a mut Inputs<W>,
    pub records: &'a W::Records,
    pub selection: &'a Subject<W::File>,
    pub since: &'a Since,
    pub memory: Memory,
    /// The settings that govern, once a comparison has been made.
    pub settings: W::Settings,
    /// Whether the tests are examined even where no verdict hangs on them.
    pub is_thorough: bool,
    /// Without it, no plan is read.
    plans: Option<PlanReader<W::File>>,
    work: Option<Rc<Work>>,
    /// The gates that failed in their task, and pass now.
    overcome: Vec<GateKey>,
    position: Position,
    footings: Vec<Rc<Footing>>,
    /// By the commit at which a task began, and its own commits.
    by_start: HashMap<(String, Vec<String>), Option<Rc<Footing>>>,
    /// The paths in the places of ledgers that HEAD holds.
    committed: Option<BTreeSet<String>>,
    /// By ledger: how HEAD has it, and the footing of its last commit.
    dates: HashMap<String, (Agreed, Option<Rc<Footing>>)>,
    starts: BTreeMap<String, Start>,
    /// Runs whose gate has since been renamed or moved.
    orphans: Option<Vec<GateRuns>>,
    diagnostics: Vec<Diagnostic>,
}

/// What a comparison found, with what it rested on.
#[derive(Clone, Debug)]
pub(crate) struct Compared<S> {
    pub baseline: Baseline,
    pub comparison: Comparison,
    pub diagnostics: Vec<Diagnostic>,
    pub settings: S,
}

impl<'a, W: Workspace> Observer<'a, W> {
    pub(crate) fn new(
        inputs: &'a mut Inputs<W>,
        records: &'a W::Records,
        selection: &'a Subject<W::File>,
        since: &'a Since,
        plans: Option<PlanReader<W::File>>,
    ) -> Result<Self, W::Error> {
        let (position, memory) = match since {
            Since::Memory | Since::Handout(_) => {
                (inputs.tree.position()?, Memory::open(&mut inputs.tree, records)?)
            }
            Since::Commit { .. } => {
                (Position { head: inputs.tree.head()?, ..Position::default() }, Memory::default())
            }
            Since::Nothing => Default::default(),
        };
        Ok(Self {
            settings: inputs.tree.settings().clone(),
            inputs,
            records,
            selection,
            since,
            memory,
            position,
            plans,
            is_thorough: false,
            work: None,
            overcome: Vec::new(),
            footings: Vec::new(),
            by_start: HashMap::new(),
            committed: None,
            dates: HashMap::new(),
            starts: BTreeMap::new(),
            orphans: None,
            diagnostics: Vec::new(),
        })
    }

    /// Holds the selection against its baseline.
    pub(crate) fn compare(&mut self) -> Result<Compared<W::Settings>, W::Error> {
        let (mut baseline, archived) = match self.since {
            Since::Nothing => (self.no_baseline()?, Vec::new()),
            _ => (self.baseline()?, self.archived()?),
        };
        baseline.specifications = self.specifications(&archived);
        let selection = self.selection;
        let compare = |baseline: &Baseline, others: &[W::File]| {
            let files =
                others.iter().chain(selection.files()).filter(|file| file.ledger().is_valid());
            let mut now = Now::of(files.map(|file| (file.path(), file.ledger())));
            now.archived.extend(
                archived.iter().map(|file| Placed { path: file.path(), ledger: file.ledger() }),
            );
            baseline.compare(&now)
        };
        let mut comparison = compare(&baseline, &[]);
        // Only a loss makes it worth reading the other ledgers, and asking git where a gate has gone.
        if comparison.changes.iter().any(|change| !change.accepted) {
            let others = self.inputs.tree.all_ledgers()?;
            for file in others.iter().filter(|file| file.ledger().is_valid()) {
                if !baseline.tasks.contains_key(file.path()) {
                    baseline.bystanders.insert(
                        file.path().to_owned(),
                        self.task(file.path(), Some(file.ledger()))?,
                    );
                }
            }
            for (path, task) in &mut baseline.tasks {
                if baseline.rigour == Rigour::Working && comparison.unexplained.contains(path) {
                    task.whereabouts = Some(self.whereabouts(path)?);
                }
            }
            comparison = compare(&baseline, &others);
        }
        let (diagnostics, settings) =
            (std::mem::take(&mut self.diagnostics), self.settings.clone());
        Ok(Compared { baseline, comparison, diagnostics, settings })
    }

    /// The name of the last comparison's baseline, and the files that differ from it.
    pub(crate) fn changed_files(&self) -> Option<(String, BTreeSet<String>)> {
        let work = self.work.as_ref()?;
        Some((work.before.name().to_owned(), work.changes.keys().cloned().collect()))
    }

    /// What to remember of each ledger, given where the `loaded` gates stand and which tests have
    /// just `failed`.
    pub(crate) fn memories(
        &mut self,
        loaded: &Assessment,
        failed: &BTreeMap<GateKey, Vec<String>>,
    ) -> Result<BTreeMap<String, Seen>, W::Error> {
        let comparison = self.compare()?.comparison;
        let mut memories = comparison.memories(loaded);
        let is_disputed = comparison.changes.iter().any(|change| {
            !change.accepted
                && matches!(change.kind, ChangeKind::TestsWeakened | ChangeKind::PolicyChanged)
        });
        for (path, seen) in memories.iter_mut().filter(|(_, seen)| !seen.is_blank()) {
            let ledger = self.selection.ledger(path);
            self.note_start(path, ledger, seen)?;
            seen.is_held = is_disputed
                && seen.is_current
                && (seen.is_held || !self.is_at_rest(path, ledger)?);
            ledger
                .map(|ledger| self.take_in_protected(path, ledger, &mut seen.protected))
                .transpose()?;
        }
        self.note_setbacks(&mut memories, failed, comparison.tests.is_empty())?;
        self.end_earlier_tasks(&mut memories)?;
        memories.extend(self.plan_memories(comparison.plans)?);
        Ok(memories)
    }

    /// Whether the ledger at `path` was known here before this look.
    fn remembers(&self, path: &str) -> bool {
        self.starts.get(path).is_some_and(|start| start.is_remembered)
    }
}
