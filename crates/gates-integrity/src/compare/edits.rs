//! New statements that alter a result between getting it and checking it.

use std::collections::HashSet;

use crate::model::{Check, Step, Term, Test};
use crate::syntax::{Kind, Span};
use crate::words::among;

const MAX_EDITS: usize = 16;
/// Methods that alter a collection in place.
const EDITING: &str = "update setdefault sort sort_unstable reverse dedup retain remove discard pop \
    append push extend insert clear truncate";

#[derive(Default)]
pub(super) struct ResultEdits<'a>(Vec<ResultEdit<'a>>);

struct ResultEdit<'a> {
    step: &'a Step,
    target: &'a Term,
    /// The line of the next call. An edit that comes before a call only prepares for it.
    next_call: u32,
}

impl<'a> ResultEdits<'a> {
    pub(super) fn between(old: &Test, new: &'a Test) -> Self {
        let known: HashSet<_> = old.steps.iter().filter_map(target_of).map(Term::id).collect();
        let edit = |(at, step): (usize, &'a Step)| {
            let target = target_of(step).filter(|target| !known.contains(&target.id()))?;
            let next = new.steps[at..].iter().take(MAX_EDITS).find(|it| target_of(it).is_none());
            Some(ResultEdit {
                step,
                target,
                next_call: next.map_or(u32::MAX, |next| next.span.line),
            })
        };
        Self(new.steps.iter().enumerate().filter_map(edit).take(MAX_EDITS).collect())
    }

    /// Where the subject of `check` is altered, if it is.
    pub(super) fn altering(&self, check: &Check) -> Option<Span> {
        let (subject, expected) = (&check.claim.subject, &check.claim.expected);
        let alters = |ResultEdit { step, target, next_call }: &&ResultEdit<'_>| {
            let stored = step.call.kids().last().filter(|_| step.call.kind() == Kind::Assign);
            (step.span.line + 1..*next_call).contains(&check.span.line)
                && (*target == subject || target.kids().first() == Some(subject))
                && stored.is_none_or(|value| expected.holds(value))
                && !subject.callees().is_empty()
        };
        self.0.iter().find(alters).map(|edit| edit.step.span)
    }
}

/// The field or element that a statement assigns to, or the method by which it alters a collection.
fn target_of(Step { call, .. }: &Step) -> Option<&Term> {
    let is_method = call.receiver().is_some() && among(call.last_name(), EDITING);
    call.kids().first().filter(|_| call.kind() == Kind::Assign || is_method)
}
