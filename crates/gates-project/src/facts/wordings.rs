//! Binds a met gate to what its criteria said then, so that rewording one makes it stale.

use std::collections::{BTreeMap, BTreeSet};

use gates_core::internal::{Coverage, Facts};
use gates_core::text::{decode, sha256_hex};
use gates_core::{Assessment, Gate, State};

use super::evidence::EvidenceDates;
use crate::observe::Context;
use crate::plan::read_items;
use crate::{Error, Selection, Transaction, places};

/// By key, a digest of each criterion's text. This is stored.
type Wording = BTreeMap<String, String>;

/// A manual gate is met anew by other evidence, and any other by a run.
fn record_key(ledger: &str, gate: &Gate) -> String {
    let words = gate.evidence.as_deref().filter(|_| gate.is_manual());
    let own = words.map_or(gate.id.clone(), |words| sha256_hex(words)[..16].to_owned());
    format!("wording:{ledger}:{own}")
}

/// By ledger and id, what each gate's criteria say.
#[derive(Clone, Debug, Default)]
pub(crate) struct Wordings(BTreeMap<(String, String), Wording>);

impl Wordings {
    pub(crate) fn of(items: &[Coverage]) -> Self {
        let mut all = Self::default();
        for item in items {
            for gate in &item.gates {
                let own = all.0.entry((gate.ledger.clone(), gate.id.clone())).or_default();
                own.insert(gate.key.clone(), item.criterion.wording());
            }
        }
        all
    }

    /// Notes that `gate` has been met on them.
    pub(crate) fn bind(&self, records: &mut Transaction<'_>, ledger: &str, gate: &Gate) {
        if let Some(wording) = self.0.get(&(ledger.to_owned(), gate.id.clone())) {
            records.put(&record_key(ledger, gate), wording);
        }
    }

    /// Binds each gate that is `loaded` as met, for the criteria that it has come to cover since.
    pub(crate) fn bind_met(
        &self,
        records: &mut Transaction<'_>,
        selection: &Selection,
        loaded: &Assessment,
    ) {
        let met = loaded.gates.iter().filter(|it| !self.0.is_empty() && it.state == State::Met);
        for status in met {
            if let Some(gate) = selection.ledger(&status.ledger).and_then(|it| it.gate(&status.id))
            {
                self.bind(records, &status.ledger, gate);
            }
        }
    }
}

/// The outcomes that name the gates of a selection that holds only a part of their plan.
pub(super) fn outcomes_beside(cx: &Context<'_>) -> Vec<Coverage> {
    if cx.selection.is_whole() {
        return Vec::new();
    }
    let scopes = cx.selection.files().iter().filter_map(|it| places::scope_folder(&it.path));
    let paths = scopes.map(|folder| format!("{folder}/{}", places::PLAN_FILES[0]));
    let each = BTreeSet::from_iter(paths).into_iter().filter_map(|path| {
        let text = decode(cx.tree.bytes(&path).ok()??);
        read_items(&path, &text, cx.selection.files())
    });
    each.flatten().collect()
}

/// Marks in `facts` the gates that were met before one of their `criteria` was reworded.
pub(super) fn mark_reworded(
    cx: &Context<'_>,
    criteria: &[Coverage],
    facts: &mut Facts,
) -> Result<(), Error> {
    let dates = EvidenceDates::new(cx);
    let mut bound = BTreeMap::new();
    for (item, link) in criteria.iter().flat_map(|it| it.gates.iter().map(move |link| (it, link))) {
        let Some(file) = cx.selection.file(&link.ledger) else { continue };
        let Some(gate) = file.ledger.gate(&link.id) else { continue };
        let then = bound
            .entry((&link.ledger, &link.id))
            .or_insert_with(|| cx.records.get::<Wording>(&record_key(&file.path, gate)));
        let is_stale = match then.as_ref().map(|then| then.get(&link.key)) {
            Some(Some(wording)) => *wording != item.criterion.wording(),
            _ if item.was.is_none() => false,
            Some(None) => true,
            // Evidence from elsewhere is as old as its commit.
            None => dates
                .since_committed(file, gate)?
                .is_some_and(|it| it.changes.contains_key(&item.file)),
        };
        if is_stale {
            facts.gate_mut(&link.ledger, &link.id).reworded.push(link.key.clone());
        }
    }
    Ok(())
}
