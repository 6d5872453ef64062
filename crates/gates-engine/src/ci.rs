//! `ci`: the whole verification, on nobody's word and with nothing written.

use std::collections::HashSet;

use gates_core::{Assessment, Change, ChangeKind, Class, Facts, GateStatus, Kind, Reason, State};
use gates_project::{Diff, Query, Selection};

use crate::check::{Mode, Session};
use crate::{Engine, Error, Observer};

/// What a pipeline asks for beside re-running every check.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CiOptions {
    /// The git reference whose merge base the ledgers are compared with.
    pub base: Option<String>,
    /// Lets no `AMEND:` line, and no retired ledger, through.
    pub no_amend: bool,
    /// Runs only every Nth command, starting with the Kth, for `(K, N)`.
    pub partition: Option<(usize, usize)>,
}

impl Engine<'_> {
    /// What has been weakened since the merge base of `reference`.
    pub fn diff(
        &self,
        selection: &Selection,
        reference: &str,
        no_amend: bool,
    ) -> Result<Diff, Error> {
        let mut diff = self.project.diff(reference, selection)?;
        diff.changes.iter_mut().for_each(|change| change.accepted &= !no_amend);
        Ok(diff)
    }

    /// Re-runs every check, lints, and compares with a base. No evidence, local record or stored
    /// approval counts, and nothing is written.
    pub fn ci(
        &mut self,
        query: &Query,
        options: &CiOptions,
        observer: &mut dyn Observer,
    ) -> Result<Assessment, Error> {
        self.ci_on(self.project.select(query)?, options, observer)
    }

    pub(crate) fn ci_on(
        &mut self,
        selection: Selection,
        options: &CiOptions,
        observer: &mut dyn Observer,
    ) -> Result<Assessment, Error> {
        let is_nested = self.is_inside_ci();
        let asked: HashSet<&str> = selection.asked().map(|file| file.path.as_str()).collect();
        // Both are settled before any command can touch a file.
        let diff = options
            .base
            .as_deref()
            .map(|base| self.diff(&selection, base, options.no_amend))
            .transpose()?;
        let mut findings = self.findings(&selection, |path, id| {
            !is_nested
                && (id.is_some_and(|id| selection.includes(path, id))
                    || selection.covers(path)
                    || !asked.contains(path))
        })?;
        findings.retain(|finding| finding.class != Class::Advice || finding.is_error());

        let (approvals, approve) = (self.approvals.take(), self.options.approve);
        self.options.approve |= is_nested;
        let assessment = self.verify(
            selection,
            diff.map(|diff| diff.changes).unwrap_or_default(),
            options,
            observer,
        );
        (self.approvals, self.options.approve) = (approvals, approve);

        let mut assessment = assessment?;
        for finding in findings
            .iter()
            .filter(|finding| finding.is_error() && finding.class == Class::CannotFail)
        {
            let is_it = |gate: &&mut GateStatus| {
                gate.ledger == finding.file && Some(&gate.id) == finding.gate.as_ref()
            };
            for gate in
                assessment.gates.iter_mut().filter(is_it).filter(|gate| gate.state == State::Met)
            {
                (gate.state, gate.reason, gate.detail) =
                    (State::Unmet, Reason::CannotFail, finding.message.clone());
            }
        }
        assessment.findings = findings;
        Ok(assessment)
    }

    fn verify(
        &mut self,
        selection: Selection,
        changes: Vec<Change>,
        options: &CiOptions,
        observer: &mut dyn Observer,
    ) -> Result<Assessment, Error> {
        let partition = options.partition.map(|(part, parts)| (part, parts.max(1)));
        let mut session = Session::new(self, observer, Mode::Pipeline(partition), selection)?;
        session.run()?;
        let mut facts = session.facts()?;
        changes.iter().for_each(|change| add_change(&mut facts, change));
        let mut assessment = session.selection.assess_loaded(&facts);
        assessment.changes = changes;
        if partition.is_none() || assessment.gates.is_empty() {
            assessment = session.selection.narrow(assessment);
        } else {
            let is_elsewhere = |gate: &GateStatus| {
                session.elsewhere.contains(&(gate.ledger.clone(), gate.id.clone()))
            };
            assessment.gates.retain(|gate| {
                gate.state == State::Weakened || gate.kind == Kind::Missing || !is_elsewhere(gate)
            });
        }
        assessment.partition = partition;
        Ok(assessment)
    }
}

/// An unaccounted change is a weakened gate. An amendment settles one, but giving up on
/// unfinished work is a handoff unless another gate takes its place.
fn add_change(facts: &mut Facts, change: &Change) {
    let gives_up =
        matches!(change.kind, ChangeKind::Dropped | ChangeKind::Downgraded | ChangeKind::Abandoned);
    let (reason, detail) = match &change.amendment {
        _ if change.kind == ChangeKind::Abandoned && change.successor.is_some() => return,
        _ if !change.accepted => (change.kind.reason(), change.detail.clone()),
        Some(amendment) if gives_up && change.unfinished && amendment.replacement.is_none() => {
            (Reason::Amended, amendment.reason.clone())
        }
        _ => return,
    };
    match &change.successor {
        Some(id) => facts.gate_mut(&change.ledger, id).weakened = Some((reason, detail)),
        None => facts.others.push(change.status(reason, &detail)),
    }
}
