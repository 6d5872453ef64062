//! The jobs that run nothing, and the facts that every job starts from.

use gates_core::{Assessment, Class, Diagnostic, Facts, Finding, Gate};
use gates_project::{LedgerFile, Query, Selection, Tracker};

use crate::{CiOptions, Engine, Error};

impl Engine<'_> {
    /// Where the gates stand. This runs and writes nothing, except inside a CHECK of `ci`, where
    /// evidence counts for nothing and the gates are run.
    pub fn status(&mut self, query: &Query) -> Result<Assessment, Error> {
        if self.is_inside_ci() {
            // A status line has no reason to carry `--cwd`, so each gate runs where it last did.
            let mut selection = self.project.select(query)?;
            selection.follow_evidence(self.project);
            return self.ci_on(selection, &CiOptions::default(), &mut ());
        }
        self.assess(&mut Tracker::new(self.project), &self.project.select(query)?)
    }

    /// Where the gates of `selection` stand according to `tracker`.
    pub fn assess(
        &self,
        tracker: &mut Tracker<'_>,
        selection: &Selection,
    ) -> Result<Assessment, Error> {
        let mut facts = self.facts(tracker, selection)?;
        facts.diagnostics.extend(tracker.records().trouble().map(Diagnostic::warning));
        Ok(selection.assess(&facts))
    }

    /// What lint finds in the selected gates. Ledgers that cannot be read are the diagnostics.
    pub fn lint(&self, query: &Query) -> Result<(Vec<Finding>, Vec<Diagnostic>), Error> {
        let selection = self.project.select(query)?;
        let mut errors = selection.errors();
        if selection.files().is_empty() {
            errors = selection.assess(&Facts::default()).diagnostics;
        }
        Ok((
            self.findings(&selection, |path, id| {
                id.map_or(selection.covers(path), |id| selection.includes(path, id))
            })?,
            errors,
        ))
    }

    /// The findings for the gates that are `wanted`; an id of `None` stands for a whole ledger.
    pub(crate) fn findings(
        &self,
        selection: &Selection,
        wanted: impl Fn(&str, Option<&str>) -> bool,
    ) -> Result<Vec<Finding>, Error> {
        let options = self.lint_options()?;
        let mut all = Vec::new();
        for file in selection.files().iter().filter(|file| file.ledger.is_valid()) {
            let mut findings = gates_lint::lint(&file.ledger, &options);
            findings.retain(|finding| wanted(&file.path, finding.gate.as_deref()));
            findings.iter_mut().for_each(|finding| finding.file.clone_from(&file.path));
            all.extend(findings);
        }
        Ok(all)
    }

    pub(crate) fn facts(
        &self,
        tracker: &mut Tracker<'_>,
        selection: &Selection,
    ) -> Result<Facts, Error> {
        let mut facts = tracker.facts(selection);
        gates_plan::add_facts(self.project, selection, &mut facts);
        // Otherwise lint only adds a remark, and the one stored with the run will do.
        if facts.strict {
            let options = self.lint_options()?;
            for file in selection.files() {
                for gate in file.ledger.gates().iter().filter(|gate| gate.check.is_some()) {
                    facts.gate_mut(&file.path, &gate.id).history.cannot_fail =
                        cannot_fail(file, gate, &options);
                }
            }
        }
        Ok(facts)
    }

    pub(crate) fn lint_options(&self) -> Result<gates_lint::Options, Error> {
        let mut options = gates_lint::Options::default();
        options.set_posix_shell(self.options.shell.is_posix());
        self.project
            .config()
            .lint
            .iter()
            .try_for_each(|(rule, level)| options.set_level(rule, level))?;
        Ok(options)
    }
}

/// The rule, if any, by which `gate` passes whatever the work.
pub(crate) fn cannot_fail(
    file: &LedgerFile,
    gate: &Gate,
    options: &gates_lint::Options,
) -> Option<String> {
    let mut findings = gates_lint::lint_gate(&file.ledger, gate, options).into_iter();
    findings
        .find(|finding| finding.class == Class::CannotFail && finding.waived.is_none())
        .map(|finding| finding.rule)
}
