//! What is known of each gate beside its text.

use crate::text::list;
use crate::{
    Caveat, CaveatKind, Comparison, Diagnostic, Evidence, Facts, Gate, GateFacts, LastRun, Past,
};

use super::{Observer, Since};
use crate::observe::runs::{GateRuns, evidence_key, runs_key};
use crate::observe::{LedgerAt, Recall, Settings, Surroundings, Workspace};

/// How passes are held to the files.
#[derive(Clone, Copy)]
pub(crate) struct Scrutiny<'a> {
    pub around: &'a Surroundings,
    /// Whether a pass is compared with its inputs at all.
    pub watches: bool,
}

impl<W: Workspace> Observer<'_, W> {
    /// Adds to `facts` what runs, evidence and lint say of every loaded gate.
    pub(crate) fn add_gates(
        &mut self,
        facts: &mut Facts,
        comparison: &Comparison,
        scrutiny: Scrutiny<'_>,
    ) -> Result<(), W::Error> {
        if let Some(error) = self.settings.lint_fault().filter(|_| facts.strict) {
            facts.diagnostics.push(Diagnostic::error(format!("gates.toml: {error}")));
        }
        for (file, gate) in self.selection.loaded_gates() {
            if gate.is_manual() {
                let doubt = gate.ticked.then(|| self.doubt(file, gate)).flatten();
                facts.caveats.extend(doubt.map(|doubt| {
                    Caveat::about(CaveatKind::WeakEvidence, file.path(), gate, doubt)
                }));
                continue;
            }
            let (runs, past) = (self.runs(file, gate), comparison.past(file.path(), &gate.id));
            let mut known = self.known(file, gate, &runs, past, scrutiny)?;
            let latest = runs.latest_of(gate);
            // A run has already been linted, and for the shell that it had.
            let wants_lint = latest.map_or(facts.strict || gate.ticked, |run| {
                facts.strict && !run.circumstances.has_foreign_shell
            });
            if wants_lint && gate.check.is_some() {
                known.history.cannot_fail = self.inputs.tree.cannot_fail(
                    &self.settings,
                    file,
                    gate,
                    scrutiny.around.shell(),
                );
            }
            facts.caveats.extend(latest.into_iter().flat_map(|run| run.caveats(file.path(), gate)));
            *facts.gate_mut(file.path(), &gate.id) = known;
        }
        Ok(())
    }

    fn known(
        &mut self,
        file: &W::File,
        gate: &Gate,
        runs: &GateRuns,
        past: Option<&Past>,
        scrutiny: Scrutiny<'_>,
    ) -> Result<GateFacts, W::Error> {
        let mut known = GateFacts {
            children: file.children().get(&gate.id).cloned().unwrap_or_default(),
            history: runs.history_of(gate),
            ..GateFacts::default()
        };
        let failed_as = past.and_then(|past| {
            past.failed_as.clone().or_else(|| runs.failed_as(past.digest.as_deref()?))
        });
        known.history.edited_from =
            failed_as.or(known.history.edited_from.take()).filter(|old| *old != gate.definition());

        let has_failed = runs.latest_of(gate).is_some_and(|run| !run.passed());
        let was_unmet = past.is_some_and(|past| past.was_unmet && self.remembers(&past.ledger));
        let borne = evidence_key(Evidence::of(gate));
        known.unwitnessed = (was_unmet || has_failed)
            && borne.as_ref().is_some_and(|key| !runs.evidence.contains(key));
        let foreign = &scrutiny.around.foreign_files;
        known.last_run = runs.standing(gate, |run| match scrutiny.watches && foreign.is_none() {
            _ if run.circumstances.foreign_files != *foreign => Ok(vec!["the sandbox".to_owned()]),
            true => self.inputs.changes_since(self.records, file, gate, run, scrutiny.around),
            false => Ok(Vec::new()),
        });
        let is_recorded =
            known.last_run.is_none() && gate.ticked && gate.abandoned.is_none() && borne.is_some();
        if is_recorded && matches!(self.since, Since::Memory | Since::Handout(_)) {
            let changed = self.changed_since_recorded(file, gate, scrutiny.around);
            known.last_run = match changed {
                Err(error) if W::is_gits(&error) => return Err(error),
                Err(error) => Some(LastRun::InputsChanged(error.to_string())),
                Ok(changed) => (!changed.is_empty())
                    .then(|| LastRun::InputsChanged(format!("{} changed", list(&changed, 3)))),
            };
        }
        Ok(known)
    }

    /// The gate's own runs, or those from before it was renamed or moved.
    pub(super) fn runs(&mut self, file: &W::File, gate: &Gate) -> GateRuns {
        let own: GateRuns = self.records.get(&runs_key(file.path(), &gate.id)).unwrap_or_default();
        let Some(borne) =
            evidence_key(Evidence::of(gate)).filter(|_| own.latest_of(gate).is_none())
        else {
            return own;
        };
        let orphans = self.orphans.get_or_insert_with(|| {
            let orphaned = self.records.keys("runs:").filter_map(|key| {
                let (path, id) = key.rsplit_once(':')?;
                let read = || self.records.get::<GateRuns>(&runs_key(path, id));
                match self.selection.file(path).map(|file| file.ledger().gate(id)) {
                    Some(Some(heir)) => read().filter(|runs| !runs.is_latest(&heir.definition())),
                    None if self.inputs.tree.stamp(path).is_some() => None,
                    _ => read(),
                }
            });
            orphaned.collect()
        });
        let earlier = orphans
            .iter()
            .find(|runs| runs.evidence.contains(&borne) && runs.is_latest(&gate.definition()));
        earlier.cloned().unwrap_or(own)
    }
}
