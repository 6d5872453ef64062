//! `ci`: the whole verification, on nobody's word and with nothing written.

use std::collections::HashSet;

use gates_core::baseline::{Rigour, SETTINGS};
use gates_core::{Assessment, Class, Diagnostic, Notice, NoticeKind, Policy};
use gates_project::{Diff, Query, Review, Selection, Tracker};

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
    /// The person who has agreed to what the author excused, for a policy with `review`.
    pub reviewed_by: Option<String>,
    /// Runs only every Nth command, starting with the Kth, for `(K, N)`.
    pub partition: Option<(usize, usize)>,
    /// What the partitions are made of.
    pub partition_by: PartitionBy,
}

impl CiOptions {
    /// Runs only this share of the checks.
    #[must_use]
    pub fn in_partition(self, Partition { part, parts, by }: Partition) -> Self {
        Self { partition: Some((part, parts)), partition_by: by, ..self }
    }
}

/// One share of a pipeline's checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Partition {
    /// Which one, from 1.
    pub part: usize,
    /// How many there are.
    pub parts: usize,
    /// What they are made of.
    pub by: PartitionBy,
}

/// What is dealt out to partitions, in turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PartitionBy {
    /// Single gates.
    #[default]
    Gate,
    /// Whole ledgers, for gates that build on those before them.
    Ledger,
}

impl CiOptions {
    /// A workflow may pass an empty name where nobody has approved.
    fn reviewer(&self) -> Option<&str> {
        self.reviewed_by.as_deref().map(str::trim).filter(|name| !name.is_empty())
    }
}

/// Whether an `AMEND:` line, or a finished ledger's retirement, accounts for a change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Amendments {
    /// It does.
    #[default]
    Accepted,
    /// Nothing does.
    Refused,
}

impl Engine<'_> {
    /// What the gates of `query` ask less than at the merge base of `reference`.
    pub fn changes(
        &self,
        query: &Query,
        reference: &str,
        amendments: Amendments,
    ) -> Result<Diff, Error> {
        self.diff(
            &self.project.select_for_review(query, Some(reference))?,
            reference,
            amendments == Amendments::Refused,
        )
    }

    /// What has been weakened since the merge base of `reference`.
    pub fn diff(
        &self,
        selection: &Selection,
        reference: &str,
        no_amend: bool,
    ) -> Result<Diff, Error> {
        let mut tracker = Tracker::detached(self.project);
        tracker.read_plans_with(gates_plan::read_items);
        let mut diff = tracker.diff(reference, selection)?;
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
        self.ci_on(
            self.project.select_for_review(query, options.base.as_deref())?,
            options,
            observer,
        )
    }

    pub(crate) fn ci_on(
        &mut self,
        selection: Selection,
        options: &CiOptions,
        observer: &mut dyn Observer,
    ) -> Result<Assessment, Error> {
        let is_nested = self.is_inside_ci();
        let mut tracker = self.surround(Tracker::detached(self.project));
        tracker.read_plans_with(gates_plan::read_items);
        // The comparison and lint are settled before any command can touch a file.
        if let Some(base) = &options.base {
            let mut review = Review::since(base);
            review.rigour = if options.no_amend { Rigour::Exact } else { Rigour::Review };
            review.is_reviewed = options.reviewer().is_some();
            tracker.hold_to_base(&selection, &review)?;
        }
        let asked: HashSet<&str> = selection.asked().map(|file| file.path.as_str()).collect();
        let mut findings = self.findings(&selection, tracker.settings(), |path, id| {
            !is_nested
                && (id.is_some_and(|id| selection.includes(path, id))
                    || selection.covers(path)
                    || !asked.contains(path))
        })?;
        findings.retain(|finding| finding.class != Class::Advice || finding.is_error());

        // No stored approval counts. A nested run has the consent of the one around it.
        let mut engine = Engine {
            approvals: None,
            cancel: self.cancel.clone(),
            options: self.options.clone(),
            ..*self
        };
        engine.options.approve |= is_nested;
        let by = options.partition_by;
        let share = |(part, parts): (usize, usize)| Partition { part, parts: parts.max(1), by };
        let mode = Mode::Pipeline(options.partition.map(share));
        let mut session = Session::new(&mut engine, observer, mode, selection, tracker)?;
        session.run()?;
        let mut facts = session.facts();
        facts.findings = findings;
        facts.notices.extend(options.reviewer().map(|name| {
            Notice::new(
                NoticeKind::Reviewed,
                SETTINGS,
                format!("the change was reviewed by {name}"),
            )
        }));
        facts.diagnostics.extend(self.unenforced_policy(options).filter(|_| !is_nested));
        Ok(session.selection.assess(&facts))
    }

    fn unenforced_policy(&self, options: &CiOptions) -> Option<Diagnostic> {
        let Policy { protect, require, review, .. } = &self.project.config().policy;
        (options.base.is_none() && (*review || !protect.is_empty() || !require.is_empty())).then(
            || {
                Diagnostic::warning(
                    "with no base there is no change to hold to `protect`, `require` or `review`",
                )
                .with_help("for a pull request, add `--base` and the branch that it goes into")
            },
        )
    }
}
