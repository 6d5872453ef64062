//! Finds the `AMEND:` line that accounts for a change, and tells of the excuses that are new.

use std::collections::HashMap;

use super::{Change, Scene, Subject};
use crate::baseline::{Agreed, Baseline, Now, Placed, Rigour, Seen};
use crate::{Amendment, Caveat, CaveatKind, Gate, Ledger, stem};

impl Ledger {
    /// Whether an `AMEND:` line names the file at `path`, or a folder or glob that covers it.
    pub fn amends(&self, path: &str) -> bool {
        self.amendments().iter().any(|amendment| amendment.covers(path))
    }

    /// The `AMEND:` lines that `base` does not have.
    pub fn amendments_since(&self, base: &Self) -> Vec<&Amendment> {
        let key = |a: &'_ Amendment| {
            (a.subject.clone(), a.replacement.clone(), a.reason.clone(), a.seal.clone())
        };
        let mut old: HashMap<_, usize> = HashMap::new();
        base.amendments().iter().for_each(|amendment| *old.entry(key(amendment)).or_default() += 1);
        let is_new = |amendment: &&Amendment| match old.get_mut(&key(amendment)) {
            Some(count @ 1..) => {
                *count -= 1;
                false
            }
            _ => true,
        };
        self.amendments().iter().filter(is_new).collect()
    }
}

impl<'a> Now<'a> {
    /// The gate that an `AMEND:` line in `holder` names after its arrow.
    pub fn replacement(&self, name: &str, holder: &'a Ledger) -> Option<&'a Gate> {
        let Some((ledger, id)) = name.rsplit_once(':') else { return holder.gate(name) };
        let mut named = self.ledgers().filter(|placed| is_named(placed.path, ledger));
        named.find_map(|placed| placed.ledger.gate(id))
    }
}

fn is_named(path: &str, name: &str) -> bool {
    name == path || name == stem(path)
}

/// An `AMEND:` line, and where it stands.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub amendment: &'a Amendment,
    pub holder: Placed<'a>,
    pub is_new: bool,
}

/// The `AMEND:` lines of every ledger.
pub(super) struct Amendments<'a> {
    lines: Vec<Line<'a>>,
    /// A reviewer is owed a reason for this change, so one from an earlier change will not do.
    must_be_new: bool,
}

impl<'a> Amendments<'a> {
    pub(super) fn new(baseline: &'a Baseline, now: &'a Now<'a>, subjects: &[Subject<'a>]) -> Self {
        let holders = now.ledgers().chain(now.archived.iter().copied());
        let mut lines = Vec::new();
        for holder in holders.filter(|holder| !holder.ledger.amendments().is_empty()) {
            let is_heir = |subject: &&Subject<'_>| {
                subject.heir().is_some_and(|heir| heir.path == holder.path)
            };
            let inherited = subjects.iter().filter(is_heir).find_map(Subject::agreed);
            let agreed =
                inherited.or_else(|| baseline.task(holder.path)?.agreed(Some(holder.ledger)));
            let new = agreed.map(|agreed| holder.ledger.amendments_since(agreed));
            lines.extend(holder.ledger.amendments().iter().map(|amendment| {
                let is_new =
                    new.as_ref().is_none_or(|new| new.iter().any(|a| a.line == amendment.line));
                Line { amendment, holder, is_new }
            }));
        }
        Self { lines, must_be_new: baseline.rigour != Rigour::Working }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub(super) fn new_lines(&self) -> impl Iterator<Item = Line<'a>> {
        self.lines.iter().copied().filter(|line| line.is_new)
    }

    /// The lines that may account for something, latest first.
    fn usable(&self) -> impl Iterator<Item = Line<'a>> {
        self.lines.iter().rev().copied().filter(|line| line.is_new || !self.must_be_new)
    }

    /// The latest line that names one of `ids`: plainly in the subject's own ledger, or by its full
    /// name in any.
    pub(super) fn naming(&self, subject: &Subject<'_>, ids: &[&str]) -> Option<Line<'a>> {
        self.usable().find(|line| {
            let written = line.amendment.subject.as_str();
            let is_own = [subject.live, subject.archived]
                .iter()
                .flatten()
                .any(|own| own.path == line.holder.path);
            let by_full_name = written.rsplit_once(':').is_some_and(|(name, id)| {
                (is_named(subject.from, name) || is_named(subject.path(), name))
                    && ids.contains(&id)
            });
            by_full_name || written == subject.from || (is_own && ids.contains(&written))
        })
    }

    /// The lines that name the file at `path`, or a folder or glob that covers it, latest first.
    pub(super) fn covering(&self, path: &str) -> Vec<Line<'a>> {
        self.usable().filter(|line| line.amendment.covers(path)).collect()
    }
}

impl Change {
    pub(super) fn account(&mut self, line: Option<Line<'_>>) {
        self.accepted |= line.is_some();
        self.amendment = line.map(|line| line.amendment.clone());
    }
}

impl Scene<'_> {
    /// Gives `change` the amendment that names its gate. A replacement counts only if it is another
    /// live gate, and one that runs if the old one `ran`.
    pub(super) fn account_for_gate(&self, subject: &Subject<'_>, change: &mut Change, ran: bool) {
        let ids = [change.subject.as_str(), change.successor.as_deref().unwrap_or(&change.subject)];
        let line = self.amendments.naming(subject, &ids);
        change.account(line);
        let (Some(line), Some(amendment)) = (line, &mut change.amendment) else { return };
        let is_itself = |name: &String| Some(name) == change.successor.as_ref();
        amendment.replacement.take_if(|name| {
            let gate = self.now.replacement(name, line.holder.ledger).filter(|_| !is_itself(name));
            gate.is_none_or(|gate| gate.abandoned.is_some() || (ran && gate.is_manual()))
        });
    }

    /// A caveat for each `AMEND:` and `ALLOW:` line that is new in the subject's task.
    pub(super) fn excuses(&self, subject: &Subject<'_>) -> Vec<Caveat> {
        let Some(Placed { path, ledger }) = subject.live else { return Vec::new() };
        let lines = self.amendments.new_lines().filter(|line| line.holder.path == path);
        let mut caveats: Vec<Caveat> = lines
            .map(|Line { amendment, .. }| {
                let arrow = amendment.replacement.iter().map(|id| format!("replaced by {id}: "));
                let message = arrow.collect::<String>() + &amendment.reason;
                Caveat::new(CaveatKind::Amended, path, &amendment.subject, message)
                    .at(path, amendment.line)
            })
            .collect();
        let has_waivers = ledger.gates().iter().any(|gate| !gate.allow.is_empty());
        if !has_waivers || matches!(subject.task.agreed, Agreed::Unchanged) {
            return caveats;
        }
        let mut earlier: HashMap<usize, &Gate> = HashMap::new();
        if let Some(agreed) = subject.agreed() {
            let lineage = Seen::of(agreed).trace(ledger);
            let pairs = lineage.successors.iter().zip(agreed.gates());
            earlier.extend(pairs.filter_map(|(at, old)| Some(((*at)?, old))));
            earlier.retain(|_, _| !lineage.is_new_task());
        }
        for (at, gate) in ledger.gates().iter().enumerate() {
            let was_waived = |rule: &str| earlier.get(&at).is_some_and(|old| old.allows(rule));
            caveats.extend(gate.allow.iter().filter(|allow| !was_waived(&allow.rule)).map(
                |allow| {
                    let message = format!("{}: {}", allow.rule, allow.reason);
                    Caveat::about(CaveatKind::Waived, path, gate, message)
                },
            ));
        }
        caveats
    }
}
