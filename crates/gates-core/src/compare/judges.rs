//! Holds the work as a whole to the tests, the settings and the policy of its baseline.

use super::amendments::Line;
use super::{Change, ChangeKind, Comparison, Scene, Subject};
use crate::assess::is_met_as_written;
use crate::baseline::{SETTINGS, Seen, TestChange, TestLevel, Touch};
use crate::text::list;
use crate::{Caveat, CaveatKind, Gate, GateStatus, Kind, Reason};

impl<'a> Scene<'a> {
    pub(super) fn against_judges(&self, subjects: &[Subject<'a>], found: &mut Comparison) {
        let judges = &self.baseline.judges;
        for test in &judges.tests {
            self.judge_test(test.clone(), found);
        }
        let loosened = (!judges.loosened.is_empty())
            .then(|| Change::new(ChangeKind::PolicyChanged, SETTINGS, list(&judges.loosened, 5)));
        let touched = judges.protected.iter().map(|(path, &touch)| {
            let how = if touch == Touch::Deleted { "deleted" } else { "changed" };
            let detail = format!("{path}, which the policy protects, was {how}");
            Change::new(ChangeKind::ProtectedChanged, path, detail)
        });
        for change in loosened.into_iter().chain(touched) {
            let mut change = Change { ledger: SETTINGS.to_owned(), ..change };
            change.account(self.amendment_of_file(&change.subject, found));
            found.changes.push(change);
        }
        if judges.lacks_a_task {
            let status = GateStatus::new(Kind::Policy, SETTINGS, "require", Reason::NoTask);
            let detail = format!("{} changed", list(&judges.required, 3));
            found
                .demands
                .push(status.described("a change here needs a task with a gate that runs", detail));
        }
        if judges.policy.review && judges.is_unreviewed {
            let waiting = self.excused(subjects, &found.caveats);
            found.demands.extend(waiting);
        }
    }

    /// A weakened test stands in the way of a task, or of a change that needs one. Otherwise it
    /// is only told of.
    fn judge_test(&self, mut test: TestChange, found: &mut Comparison) {
        let judges = &self.baseline.judges;
        let line = self.amendment_of_file(&test.file, found);
        let is_binding = judges.task.is_some() || !judges.required.is_empty();
        let ledger = judges.task.as_deref().unwrap_or(if is_binding { SETTINGS } else { "" });
        if is_binding && test.level == TestLevel::Weakened {
            let mut change = test.change_in(ledger);
            change.account(line);
            found.changes.push(change);
        } else {
            found.caveats.push(test.caveat_in(ledger));
        }
        if let Some(line) = line {
            (test.level, test.amended) = (TestLevel::Review, Some(line.amendment.reason.clone()));
        }
        found.tests.push(test);
    }

    /// The line that accounts for the file at `path` with what it holds now. A line with no seal
    /// is bound, in what is remembered, to what the file held when that line first applied.
    pub(super) fn amendment_of_file(&self, path: &str, found: &mut Comparison) -> Option<Line<'a>> {
        let seal = self.baseline.judges.seals.get(path)?;
        let mut lines = self.amendments.covering(path);
        if let Some(line) = lines.iter().find(|line| line.amendment.seal.as_ref() == Some(seal)) {
            return Some(*line);
        }
        lines.retain(|line| line.amendment.seal.is_none() && line.is_new);
        let line = *lines.first()?;
        let Some(draft) = found.drafts.get_mut(line.holder.path) else { return Some(line) };
        let bound = draft.seen.sealed.entry(path.to_owned()).or_default();
        if lines.len() > bound.lines {
            bound.seal.clone_from(seal);
        }
        bound.lines = lines.len();
        (bound.seal == *seal).then_some(line)
    }

    /// An entry for each amendment, waiver and sign-off that is new in the change.
    fn excused(&self, subjects: &[Subject<'a>], caveats: &[Caveat]) -> Vec<GateStatus> {
        let waiting = |ledger: &str, id: &str, line: usize, what: &str, words: &str| {
            let status = GateStatus::new(Kind::Policy, ledger, id, Reason::Review);
            GateStatus { line, ..status.described(what, words) }
        };
        let amended = self.amendments.new_lines().map(|Line { amendment, holder, .. }| {
            waiting(
                holder.path,
                &amendment.subject,
                amendment.line,
                "an amendment",
                &amendment.reason,
            )
        });
        let waived = caveats.iter().filter(|caveat| caveat.kind == CaveatKind::Waived);
        let waived = waived.map(|it| waiting(&it.ledger, &it.id, it.line, "a waiver", &it.message));
        let signed =
            subjects.iter().filter_map(|it| Some((it, it.heir()?))).flat_map(|(subject, heir)| {
                let earlier = subject.agreed().map(Seen::of).unwrap_or_default().gates;
                let is_new = move |gate: &&Gate| {
                    gate.signoff.is_some()
                        && is_met_as_written(gate)
                        && !earlier.iter().any(|old| old.outline.is(gate) && old.vouches_for(gate))
                };
                heir.ledger.gates().iter().filter(is_new).map(move |gate| {
                    let words = gate.evidence.as_deref().unwrap_or_default();
                    waiting(heir.path, &gate.id, gate.line, "a sign-off", words)
                })
            });
        amended.chain(waived).chain(signed).collect()
    }
}
