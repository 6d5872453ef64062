//! Holds a ledger's `COVERS:` and `ABANDON:` lines against its specification.

use std::collections::{HashMap, HashSet};

use gates_core::internal::{Cover, Coverage, Coverer};
use gates_core::{Criterion, Diagnostic, Field, Kind, Ledger, Span};

use super::{CriteriaHistory, Owed};
use crate::baseline::LedgerRef;

/// What one version of a ledger makes of one version of its specification.
#[derive(Default)]
pub(crate) struct LedgerCoverage {
    pub items: Vec<Coverage>,
    /// The place of each item in the history.
    pub places: Vec<usize>,
    pub diagnostics: Vec<Diagnostic>,
}

impl CriteriaHistory {
    /// Takes in a later version of a `ledger`, and the `criteria` that its specification had then.
    pub(crate) fn take_ledger(&mut self, ledger: &Ledger, criteria: &[Criterion]) {
        self.read(LedgerRef { path: "", ledger }, criteria);
    }

    pub(crate) fn read(&mut self, holder: LedgerRef<'_>, criteria: &[Criterion]) -> LedgerCoverage {
        let LedgerRef { path, ledger } = holder;
        let Some(file) = ledger.criteria_from().filter(|_| !criteria.is_empty()) else {
            return LedgerCoverage::default();
        };
        let places = self.take(file, &Vec::from_iter(criteria));
        let mut keys = Keys::new(self, &places, criteria, holder);
        let open = |criterion: &Criterion| {
            let cover = Cover::Open(format!("no gate covers {file}:{}", criterion.line));
            let item = Coverage::planned(Kind::Criterion, file, criterion.clone(), cover);
            Coverage { holder: path.to_owned(), ..item }
        };
        let mut items: Vec<Coverage> = criteria.iter().map(open).collect();
        let mut has_a_real_gate = vec![false; items.len()];
        for gate in ledger.gates() {
            for key in &gate.covers {
                let Some(at) = keys.find(key, gate.span(Field::Covers)) else { continue };
                let (ledger, id, key) = (path.to_owned(), gate.id.clone(), key.clone());
                if items[at].gates.last().is_none_or(|last| last.id != id) {
                    items[at].gates.push(Coverer { ledger, id, key });
                }
                items[at].cover = Cover::Gates;
                has_a_real_gate[at] |= !gate.is_placeholder() || gate.abandoned.is_some();
            }
        }
        // An ABANDON line that could mean either was read as the gate's.
        for item in items.iter_mut().filter(|item| item.gates.is_empty()) {
            let reason = ledger.gate(&item.criterion.key).and_then(|gate| gate.abandoned.clone());
            item.cover = reason.map_or(item.cover.clone(), Cover::GivenUp);
        }
        for (key, reason, span) in ledger.abandoned_criteria() {
            if let Some(at) = keys.find(key, Some(span)) {
                items[at].cover = Cover::GivenUp(reason.to_owned());
            }
        }

        let diagnostics = keys.diagnostics;
        self.note_owed(&places, &items);
        // A placeholder may go freely, so it cannot speak for a criterion.
        for (&place, _) in places.iter().zip(has_a_real_gate).filter(|&(_, has)| !has) {
            if self.0[place].owed == Owed::Covered {
                self.0[place].owed = Owed::Open;
            }
        }
        self.note_rewordings(&places, &mut items);
        LedgerCoverage { items, places, diagnostics }
    }
}

/// The keys that a ledger may use, in lower case.
struct Keys<'a> {
    holder: LedgerRef<'a>,
    criteria: &'a [Criterion],
    /// The index of the criterion that has each key, or else had it.
    present: HashMap<String, usize>,
    /// Those of criteria that are gone, which the comparison or an amendment answers for.
    gone: HashSet<String>,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Keys<'a> {
    fn new(
        history: &CriteriaHistory,
        places: &[usize],
        criteria: &'a [Criterion],
        holder: LedgerRef<'a>,
    ) -> Self {
        let former = places.iter().enumerate();
        let former =
            former.flat_map(|(at, &place)| history.0[place].keys().map(move |key| (key, at)));
        let own = criteria.iter().enumerate().map(|(at, criterion)| (criterion.key.as_str(), at));
        let amended = holder.ledger.amendments().iter().map(|line| line.subject.as_str());
        let gone = history.0.iter().flat_map(|known| known.keys()).chain(amended);
        Self {
            holder,
            criteria,
            present: former.chain(own).map(|(key, at)| (key.to_lowercase(), at)).collect(),
            gone: gone.map(str::to_lowercase).collect(),
            diagnostics: Vec::new(),
        }
    }

    /// The index of the criterion that `key`, written at `span`, stands for.
    fn find(&mut self, key: &str, span: Option<Span>) -> Option<usize> {
        let (plain, file) = (key.to_lowercase(), self.holder.ledger.criteria_from()?);
        let found = self.present.get(&plain).copied();
        let fault = match found.map(|at| &self.criteria[at].key) {
            Some(now) if now.to_lowercase() != plain => {
                Diagnostic::warning(format!("the key of {key} is now {now}"))
                    .with_help("write the new key here, as the old one is known only to this task")
            }
            None if !self.gone.contains(&plain) => {
                let list = format!("gates criteria {}", gates_core::text::shell_word(file));
                Diagnostic::error(format!("{file} has no criterion {key}"))
                    .with_help(format!("`{list}` lists the keys"))
            }
            _ => return found,
        };
        self.diagnostics.push(fault.in_file(self.holder.path).at(span.unwrap_or_default()));
        found
    }
}
