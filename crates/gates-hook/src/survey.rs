//! Gathers a project's facts, and works out which of them concern one session.

use std::collections::BTreeMap;

use gates_core::baseline::SETTINGS;
use gates_core::{Assessment, Diagnostic, GateStatus, Ledger, Reason, stem};
use gates_project::sessions::{self, Owners, Ownership};
use gates_project::{Error, Project, Query, Records, Scope, Selection, Tracker};
use gates_report::Commands;

use crate::edits::Edits;
use crate::places::{Place, Reach};
use crate::work::Work;

/// What a ledger is to the session.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Concern {
    Own,
    Unowned,
    Foreign,
    /// Finished, committed and untouched here, though its evidence does not hold.
    Dormant,
}

pub(crate) struct Survey<'a> {
    pub project: &'a Project,
    pub selection: Selection,
    pub assessment: Assessment,
    /// By the path of each file that has a gate or an error.
    pub concerns: BTreeMap<String, Concern>,
    /// What the session may have changed. Until that is looked into, it is everything.
    has_edited: Edits,
    place: &'a Place,
}

impl<'a> Survey<'a> {
    /// Assesses the project and remembers what it saw. `None` where there is no ledger and was none.
    pub(crate) fn take(
        place: &'a Place,
        tracker: &mut Tracker<'_>,
        session: &str,
        scope: Option<&str>,
    ) -> Result<Option<Self>, Error> {
        let (project, is_near) = (&place.project, place.reach != Reach::Afar);
        let mut query = Query::default();
        query.scope = scope.map(str::to_owned);
        let selection = project.select(&query)?;
        let assessment = selection.assess_loaded(&gates_plan::observe(tracker, &selection));

        // For each file, whether anything in it is open or wrong.
        let mut files: BTreeMap<&str, bool> = BTreeMap::new();
        for gate in &assessment.gates {
            *files.entry(&gate.ledger).or_default() |= gate.state.is_open();
        }
        files.extend(errors(&assessment).map(|error| (error.file.as_str(), true)));
        // Under `require`, a session must be seen to start even where there is no ledger yet.
        if files.is_empty() && tracker.settings().policy.require.is_empty() {
            return Ok(None);
        }
        let concerns = |records: &Records| -> BTreeMap<String, Concern> {
            let owners = Owners::new(project, records, &selection);
            let concerns = files.iter().map(|(&path, &is_open)| {
                let concern = match owners.ownership(path, session) {
                    Ownership::Own => Concern::Own,
                    _ if is_open && is_dormant(project, &selection, &owners, path) => {
                        Concern::Dormant
                    }
                    Ownership::Unowned if is_near => Concern::Unowned,
                    _ => Concern::Foreign,
                };
                (path.to_owned(), concern)
            });
            concerns.collect()
        };
        let found = concerns(tracker.records());
        // A session that owns everything, as is usual, need not look for what has moved.
        let has_moved = found.values().any(|&concern| concern != Concern::Own)
            && sessions::follow_moves(tracker.records(), &selection);
        let concerns = if has_moved { concerns(tracker.records()) } else { found };
        let has_edited = Edits::all(is_near);
        let survey = Self { project, selection, assessment, concerns, has_edited, place };
        survey.remember(tracker);
        Ok(Some(survey))
    }

    /// Remembering a dormant ledger would count as work on it.
    fn remember(&self, tracker: &mut Tracker<'_>) {
        if self.paths(Concern::Dormant).next().is_none() {
            return tracker.remember(&self.selection, &self.assessment);
        }
        let paths = self.selection.files().iter().map(|file| &file.path);
        let query = Query::new(paths.filter(|path| self.concern(path) != Concern::Dormant));
        if !query.targets.is_empty()
            && let Ok(live) = self.project.select(&query)
        {
            tracker.remember(&live, &self.assessment);
        }
    }

    /// Takes in what `session` has changed since it began. One that has changed nothing is a
    /// bystander to the ledgers that others have taken up.
    pub(crate) fn note_edits(&mut self, records: &Records, session: &str, edits: Edits) {
        self.has_edited = edits;
        let owners = Owners::new(self.project, records, &self.selection);
        for (path, concern) in &mut self.concerns {
            if *concern == Concern::Unowned
                && !edits.any
                && owners.involves_only_others(path, session)
            {
                *concern = Concern::Foreign;
            }
        }
    }

    /// Whether there is anything but dormant ledgers, beside which nothing is written.
    pub(crate) fn is_live(&self) -> bool {
        self.concerns.is_empty()
            || self.concerns.values().any(|&concern| concern != Concern::Dormant)
    }

    pub(crate) fn paths(&self, wanted: Concern) -> impl Iterator<Item = &str> {
        let found = self.concerns.iter().filter(move |&(_, &concern)| concern == wanted);
        found.map(|(path, _)| path.as_str())
    }

    pub(crate) fn concern(&self, path: &str) -> Concern {
        self.concerns.get(path).copied().unwrap_or(Concern::Unowned)
    }

    /// Whether the task in the file at `path` was left unfinished, later edits aside.
    pub(crate) fn is_unfinished(&self, path: &str) -> bool {
        let mut gates = self.assessment.gates.iter().filter(|gate| gate.ledger == path);
        gates.any(|gate| gate.state.is_open() && !is_owners_affair(gate))
            || errors(&self.assessment).any(|error| error.file == path)
    }

    /// What the session answers for.
    pub(crate) fn work(&self) -> Work<'_> {
        let counts = |path: &str| matches!(self.concern(path), Concern::Own | Concern::Unowned);
        let owns_any = self.paths(Concern::Own).next().is_some();
        let gates = self.assessment.gates.iter().filter(|gate| match self.concern(&gate.ledger) {
            _ if gate.reason == Reason::NoTask => self.has_edited.required,
            _ if is_about_the_whole(gate) => owns_any || self.has_edited.any,
            Concern::Own => true,
            Concern::Unowned => !is_owners_affair(gate),
            Concern::Foreign | Concern::Dormant => false,
        });
        let gates: Vec<&GateStatus> = gates.collect();
        let bad_config = self.place.bad_config.iter().filter(|_| !gates.is_empty());
        let errors = errors(&self.assessment).filter(|error| counts(&error.file));
        Work { errors: errors.chain(bad_config).collect(), gates }
    }

    /// The gates of the session's own ledgers.
    pub(crate) fn owned(&self) -> Assessment {
        let mut owned = Assessment::default();
        let gates = self.assessment.gates.iter();
        owned.gates.extend(gates.filter(|g| self.concern(&g.ledger) == Concern::Own).cloned());
        owned
    }

    /// How to spell commands that reach the session's first open gate, and nobody else's work.
    pub(crate) fn commands(&self) -> Commands {
        let mut commands = Commands::default();
        let root = || self.project.root().display().to_string();
        commands.root = (self.place.reach != Reach::Inside).then(root);
        let work = self.work();
        commands = commands.for_all(work.open());
        let Some(gate) = work.open().next() else { return commands };
        let scope = Scope::holding(&gate.ledger);
        let is_apart = |(path, concern): (&String, &Concern)| match Scope::holding(path) == scope {
            true => matches!(concern, Concern::Foreign | Concern::Dormant),
            false => scope.is_none(),
        };
        let name = stem(&gate.ledger);
        let is_twin = |path: &&String| {
            stem(path) == name && (scope.is_none() || Scope::holding(path) == scope)
        };
        // Naming a ledger by its path would move its checks to that ledger's folder.
        let target = self.concerns.iter().any(is_apart).then(|| match &*gate.ledger {
            "GATES.md" => gate.ledger.clone(),
            _ if self.concerns.keys().filter(is_twin).count() == 1 => name.to_owned(),
            _ => format!("{}:{}", gate.ledger, gate.id),
        });
        let flag = scope.into_iter().flat_map(|scope| ["--scope".to_owned(), scope.id]);
        commands.check_args = flag.chain(target).collect();
        commands
    }
}

fn errors(assessment: &Assessment) -> impl Iterator<Item = &Diagnostic> {
    assessment.diagnostics.iter().filter(|diagnostic| diagnostic.is_error())
}

/// Whether it is about the work tree's tests or settings, and so no one ledger's.
fn is_about_the_whole(gate: &GateStatus) -> bool {
    gate.reason == Reason::TestsWeakened || gate.ledger == SETTINGS
}

/// Whether it is open only for edits to other files, which any later task may make.
fn is_owners_affair(gate: &GateStatus) -> bool {
    matches!(gate.reason, Reason::InputsChanged | Reason::ProtectedChanged)
}

/// Git is asked last, and so only about a ledger with every box ticked that is new here.
fn is_dormant(project: &Project, selection: &Selection, owners: &Owners<'_>, path: &str) -> bool {
    let Some(ledger) = selection.file(path).map(|file| &file.ledger) else { return false };
    let is_committed = || {
        let committed = project.git().and_then(|git| git.file_at("HEAD", path));
        committed
            .is_some_and(|old| Ledger::from_bytes(old).text().lines().eq(ledger.text().lines()))
    };
    !has_open_box(ledger) && !owners.was_worked_on(path) && is_committed()
}

fn has_open_box(ledger: &Ledger) -> bool {
    let mut gates = ledger.gates().iter();
    gates.any(|gate| !gate.ticked && gate.abandoned.is_none() && gate.signoff.is_none())
        || (!ledger.is_valid() && ledger.text().contains("[ ]"))
}
