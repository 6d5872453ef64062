//! `check`: runs what is due, records it, and assesses the result.

mod due;
mod parents;
mod pool;
mod writer;

use std::collections::{BTreeSet, HashMap};

use gates_core::text::{list, shell_word};
use gates_core::{Assessment, Diagnostic, Facts, LastRun};
use gates_project::{Query, Selection, Tracker};

use self::due::Job;
use self::writer::Writer;
use crate::{CiOptions, Engine, Error, Event, Observer};

/// A ledger's path and a gate's id.
type Name = (String, String);

/// Whether a run is on a working machine or in a pipeline.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Local,
    /// Trusts no evidence, and writes nothing. Runs only the given partition, if there is one.
    Pipeline(Option<(usize, usize)>),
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
    /// Gates that were due and not approved: what lapsed, and whether nothing less than a run would do.
    refused: HashMap<Name, (String, bool)>,
    /// Gates that are another partition's to run.
    pub elsewhere: BTreeSet<Name>,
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
        let mut session = Session::new(self, observer, Mode::Local, selection)?;
        let caller = &session.engine.options.caller;
        gates_project::sessions::claim(session.tracker.records(), &session.selection, caller);
        session.run()?;
        let facts = session.facts()?;
        Ok(session.selection.assess(&facts))
    }
}

impl<'s, 'a> Session<'s, 'a> {
    pub(crate) fn new(
        engine: &'s mut Engine<'a>,
        observer: &'s mut dyn Observer,
        mode: Mode,
        selection: Selection,
    ) -> Result<Self, Error> {
        let tracker = if mode == Mode::Local {
            Tracker::new(engine.project)
        } else {
            Tracker::detached(engine.project)
        };
        let lint = engine.lint_options()?;
        let (refused, elsewhere, diagnostics) = Default::default();
        Ok(Self {
            engine,
            observer,
            mode,
            selection,
            tracker,
            writer: Writer::default(),
            lint,
            refused,
            elsewhere,
            diagnostics,
        })
    }

    /// Runs what is due. With an error in any ledger, nothing is run.
    pub(crate) fn run(&mut self) -> Result<(), Error> {
        let has_gates = !self.selection.files().is_empty();
        if has_gates && self.selection.errors().is_empty() {
            self.tracker.prepare(&self.selection);
        }
        let facts = self.facts()?;
        let before = self.selection.assess_loaded(&facts);
        if before.gates.is_empty() || before.diagnostics.iter().any(Diagnostic::is_error) {
            return Ok(());
        }
        self.tracker.remember(&self.selection, &before);
        self.recover(&facts);
        let (jobs, parents) = self.plan(&before)?;
        self.observer.event(Event::Planned(jobs.len() + parents.len()));
        let outcome = self.run_until_steady(jobs).and_then(|()| self.settle_parents(&parents));

        if self.mode != Mode::Local {
            return outcome;
        }

        // A refusal in this run is no news about the work, so it is left out of what is remembered.
        let facts = self.engine.facts(&mut self.tracker, &self.selection)?;
        self.tracker.remember(&self.selection, &self.selection.assess_loaded(&facts));
        self.tracker.tidy();
        self.diagnostics.extend(self.tracker.records().trouble().map(Diagnostic::warning));
        outcome
    }

    /// The facts, with what only this run knows.
    pub(crate) fn facts(&mut self) -> Result<Facts, Error> {
        let mut facts = self.engine.facts(&mut self.tracker, &self.selection)?;
        if self.mode != Mode::Local {
            for file in self.selection.files() {
                file.ledger
                    .gates()
                    .iter()
                    .for_each(|gate| facts.gate_mut(&file.path, &gate.id).must_run = true);
            }
        }
        for ((path, id), (lapsed, must_run)) in &self.refused {
            let known = facts.gate_mut(path, id);
            known.not_approved = Some(lapsed.clone());
            known.must_run |= must_run;
        }
        facts.diagnostics.extend(self.diagnostics.iter().cloned());
        Ok(facts)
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
                    self.writer.push(file, gate, Some(run.outcome), None);
                }
            }
        }
        self.flush();
    }

    /// Runs `jobs`, then once more those whose inputs changed meanwhile.
    fn run_until_steady(&mut self, jobs: Vec<Job>) -> Result<(), Error> {
        if jobs.is_empty() {
            return Ok(());
        }
        self.run_all(&jobs)?;
        if self.mode != Mode::Local {
            return Ok(());
        }
        let again = self.staled_jobs()?;
        if again.is_empty() {
            return Ok(());
        }
        self.observer.event(Event::Planned(again.len()));
        self.run_all(&again)?;
        let mut restless = BTreeSet::new();
        for job in self.staled_jobs()? {
            let file = self.selection.file(&job.path);
            restless.extend(
                file.into_iter().flat_map(|file| self.tracker.changed_inputs(file, &job.gate)),
            );
        }
        if let Some(first) = restless.first() {
            let cause = format!(
                "{} changed during both runs, so no pass can hold",
                list(&Vec::from_iter(&restless), 3)
            );
            let untrack = format!("git rm --cached {}", shell_word(first));
            let help = format!(
                "if a check writes it, give the stale gates `INPUTS: !{first}`, or untrack it: `{untrack}`"
            );
            self.diagnostics.push(Diagnostic::warning(cause).with_help(help));
        }
        Ok(())
    }

    /// The approved gates whose pass no longer holds for their inputs.
    fn staled_jobs(&mut self) -> Result<Vec<Job>, Error> {
        let facts = self.facts()?;
        let mut jobs = Vec::new();
        for (file, gate, _) in due::in_order(&self.selection) {
            let known = facts.gate(&file.path, &gate.id);
            if gate.check.is_some()
                && matches!(
                    known.and_then(|k| k.last_run.as_ref()),
                    Some(LastRun::InputsChanged(_))
                )
            {
                let invocation = self.engine.invocation(file, gate, false);
                self.engine.refuse_reentry(file, &invocation)?;
                let approved = self.engine.standing_consent(&invocation).ok();
                jobs.extend(approved.map(|approved| Job::new(self.engine, file, gate, approved)));
            }
        }
        Ok(jobs)
    }
}
