//! The jobs that run nothing.

use gates_core::{Assessment, Diagnostic, Facts, Finding};
use gates_project::{Config, Query, Selection, Tracker};

use crate::{CiOptions, Engine, Error};

/// What lint found.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Linted {
    /// The findings, waived ones included.
    pub findings: Vec<Finding>,
    /// Why a ledger could not be read, so that its gates are not among those linted.
    pub diagnostics: Vec<Diagnostic>,
}

impl Engine<'_> {
    /// Where the gates stand. This writes nothing in the work tree. It runs nothing, except inside a
    /// CHECK of `ci`, where evidence counts for nothing and the gates are run.
    pub fn status(&mut self, query: &Query) -> Result<Assessment, Error> {
        if self.is_inside_ci() {
            // A status line has no reason to carry `--cwd`, so each gate runs where it last did.
            let mut selection = self.project.select_for_review(query, None)?;
            selection.follow_evidence(self.project);
            return self.ci_on(selection, &CiOptions::default(), &mut ());
        }
        self.assess(&mut self.tracker(), &self.project.select(query)?)
    }

    /// Where the gates of `selection` stand according to `tracker`.
    pub fn assess(
        &self,
        tracker: &mut Tracker<'_>,
        selection: &Selection,
    ) -> Result<Assessment, Error> {
        let mut facts = tracker.keeping_answers(|it| gates_plan::observe(it, selection));
        facts.diagnostics.extend(tracker.records().trouble().map(Diagnostic::warning));
        Ok(selection.assess(&facts))
    }

    /// What lint finds in the selected gates.
    pub fn linted(&self, query: &Query) -> Result<Linted, Error> {
        self.lint(query).map(|(findings, diagnostics)| Linted { findings, diagnostics })
    }

    /// As [`linted`](Self::linted), as a pair.
    pub fn lint(&self, query: &Query) -> Result<(Vec<Finding>, Vec<Diagnostic>), Error> {
        let selection = self.project.select(query)?;
        let mut errors = selection.errors();
        if selection.files().is_empty() {
            errors = selection.assess(&Facts::default()).diagnostics;
        }
        Ok((
            self.findings(&selection, self.project.config(), |path, id| {
                id.map_or(selection.covers(path), |id| selection.includes(path, id))
            })?,
            errors,
        ))
    }

    /// The findings for the gates that are `wanted`; an id of `None` stands for a whole ledger.
    pub(crate) fn findings(
        &self,
        selection: &Selection,
        settings: &Config,
        wanted: impl Fn(&str, Option<&str>) -> bool,
    ) -> Result<Vec<Finding>, Error> {
        let options = settings.lint_options(self.options.shell.is_posix())?;
        let mut all = Vec::new();
        for file in selection.files().iter().filter(|file| file.ledger.is_valid()) {
            let mut findings =
                gates_lint::lint_with(&file.ledger, &options, &file.scripts(self.project));
            findings.retain(|finding| wanted(&file.path, finding.gate.as_deref()));
            findings.iter_mut().for_each(|finding| finding.file.clone_from(&file.path));
            all.extend(findings);
        }
        Ok(all)
    }
}
