//! `check`: runs what is due, records it, and assesses the result.

mod due;
mod job;
mod parents;
mod pool;
mod queue;
mod rounds;
mod writer;

use std::collections::{BTreeSet, HashMap};

use gates_core::{Assessment, Diagnostic, Facts, LastRun};
use gates_project::{Query, Selection, Tracker};

use self::job::Plan;
use self::writer::Writer;
use crate::{CiOptions, Engine, Error, Event, Files, Observer, Partition};

/// Which gate is meant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Name {
    ledger: String,
    id: String,
}

/// A gate that was due and not approved.
struct Refusal {
    /// What has changed since an earlier approval.
    lapsed: String,
    /// Whether nothing less than a run would do.
    must_run: bool,
}

/// Whether a run is on a working machine or in a pipeline.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Local,
    /// Trusts no evidence, and writes nothing. Runs only the given partition, if there is one.
    Pipeline(Option<Partition>),
}

impl Mode {
    fn partition(self) -> Option<Partition> {
        if let Self::Pipeline(partition) = self { partition } else { None }
    }
}

/// One run of a selection's gates.
pub(crate) struct Session<'s, 'a> {
    engine: &'s mut Engine<'a>,
    observer: &'s mut dyn Observer,
    mode: Mode,
    pub selection: Selection,
    tracker: Tracker<'a>,
    writer: Writer,
    lint: gates_lint::Options,
    refused: HashMap<Name, Refusal>,
    /// Gates that are another partition's to run.
    elsewhere: Vec<Name>,
    /// Whether `fail_fast` has stopped the run.
    has_given_up: bool,
    /// Whether a pass can be held to the files that it saw: the project's, or a fingerprint's.
    sees_known_files: bool,
    /// Whether the project's folder shows what the commands see.
    is_on_host: bool,
    /// What kept the executor from running a command.
    fault: Option<Error>,
    diagnostics: Vec<Diagnostic>,
}

impl Engine<'_> {
    /// Runs every approved gate that is not verified, records each result in its ledger, and says
    /// where the gates then stand.
    pub fn check(
        &mut self,
        query: &Query,
        observer: &mut dyn Observer,
    ) -> Result<Assessment, Error> {
        if self.is_inside_ci() {
            return self.ci(query, &CiOptions::default(), observer);
        }
        let selection = self.project.select(query)?;
        let scopes: BTreeSet<String> =
            selection.files().iter().filter_map(|file| Some(file.scope()?.id)).collect();
        if selection.is_whole() && query.scope.is_none() && scopes.len() > 1 {
            return Err(gates_project::Error::SeveralScopes(scopes.into_iter().collect()).into());
        }
        let tracker = self.tracker();
        let mut session = Session::new(self, observer, Mode::Local, selection, tracker)?;
        let caller = &session.engine.options.caller;
        gates_project::sessions::claim(session.tracker.records(), &session.selection, caller);
        gates_project::sessions::keep_owners(session.engine.project, session.tracker.records());
        session.run()?;
        let facts = session.facts();
        Ok(session.selection.assess(&facts))
    }
}

impl<'s, 'a> Session<'s, 'a> {
    pub(crate) fn new(
        engine: &'s mut Engine<'a>,
        observer: &'s mut dyn Observer,
        mode: Mode,
        selection: Selection,
        tracker: Tracker<'a>,
    ) -> Result<Self, Error> {
        let lint = tracker.settings().lint_options(engine.options.shell.is_posix())?;
        let (writer, refused, elsewhere, has_given_up, diagnostics) = Default::default();
        let files = engine.executor.files();
        Ok(Self {
            sees_known_files: matches!(files, Files::Host | Files::Fingerprint(_)),
            is_on_host: files == Files::Host,
            fault: None,
            engine,
            observer,
            mode,
            selection,
            tracker,
            writer,
            lint,
            refused,
            elsewhere,
            has_given_up,
            diagnostics,
        })
    }

    /// Runs what is due. With an error in any ledger, nothing is run.
    pub(crate) fn run(&mut self) -> Result<(), Error> {
        let has_gates = !self.selection.files().is_empty();
        if has_gates && self.selection.errors().is_empty() {
            self.tracker.prepare(&self.selection);
        }
        let facts = self.facts();
        let before = self.selection.assess_loaded(&facts);
        if before.gates.is_empty() || before.diagnostics.iter().any(Diagnostic::is_error) {
            return Ok(());
        }
        self.lint = self.tracker.settings().lint_options(self.engine.options.shell.is_posix())?;
        self.tracker.remember(&self.selection, &before);
        if self.mode == Mode::Local {
            self.writer.spared = self.tracker.spared_ledgers(&self.selection)?;
        }
        self.recover(&facts);
        let Plan { jobs, parents } = self.plan(&before)?;
        self.observer.event(Event::Planned(jobs.len() + parents.len()));
        let outcome = self.run_until_steady(&jobs).and_then(|facts| match parents.is_empty() {
            true => Ok(facts),
            false => self.settle_parents(&parents).map(|()| None),
        });
        if self.mode == Mode::Local {
            // A refusal in this run is no news about the work, so it is left out of what is remembered.
            let loaded = match &outcome {
                Ok(Some(facts)) => self.selection.assess_loaded(facts),
                _ => {
                    let facts = self.observe();
                    self.selection.assess_loaded(&facts)
                }
            };
            self.tracker.remember(&self.selection, &loaded);
            self.tracker.tidy();
            self.diagnostics.extend(self.tracker.records().trouble().map(Diagnostic::warning));
        }
        outcome.map(drop)
    }

    fn observe(&mut self) -> Facts {
        gates_plan::observe(&mut self.tracker, &self.selection)
    }

    /// The facts, with what only this run knows.
    pub(crate) fn facts(&mut self) -> Facts {
        let mut facts = self.observe();
        for file in self.selection.files().iter().filter(|_| self.mode != Mode::Local) {
            file.ledger
                .gates()
                .iter()
                .for_each(|gate| facts.gate_mut(&file.path, &gate.id).must_run = true);
        }
        for (Name { ledger, id }, refusal) in &self.refused {
            let known = facts.gate_mut(ledger, id);
            known.not_approved = Some(refusal.lapsed.clone());
            known.must_run |= refusal.must_run;
        }
        self.elsewhere
            .iter()
            .for_each(|Name { ledger, id }| facts.gate_mut(ledger, id).is_elsewhere = true);
        facts.partition = self.mode.partition().map(|share| (share.part, share.parts));
        facts.diagnostics.extend(self.diagnostics.iter().cloned());
        facts
    }

    /// Writes the passes that an earlier run recorded and did not live to write.
    fn recover(&mut self, facts: &Facts) {
        for file in self.selection.files() {
            for gate in file.ledger.gates() {
                let last =
                    facts.gate(&file.path, &gate.id).and_then(|known| known.last_run.as_ref());
                if let (Some(LastRun::PassedUnwritten(_)), Some(run)) =
                    (last, last.and_then(|_| self.tracker.last_run(&file.path, &gate.id)))
                {
                    let written = self.tracker.evidence_written(&file.path, &gate.id);
                    self.writer.push(file, gate, Some(run.outcome), written);
                }
            }
        }
        self.flush();
    }
}
