//! One assessment from several: those of partitions, or of the projects in one repository.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use crate::{Assessment, CriterionStatus, GateStatus, State};

impl Assessment {
    /// All that `parts` say, each thing once. A gate that several hold stands as in the worst.
    ///
    /// The result is of no partition, so the caller must know that none is missing.
    pub fn join(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self::default();
        let mut gates = Vec::new();
        for part in parts {
            // Every field is named, so that none can be added and then forgotten here.
            let Self {
                gates: own,
                diagnostics,
                notices,
                unselected,
                findings,
                changes,
                partition: _,
                caveats,
                may_be_empty,
                criteria,
            } = part;
            gates.push(own);
            all.criteria.extend(criteria);
            add_new(&mut all.diagnostics, diagnostics);
            add_new(&mut all.notices, notices);
            add_new(&mut all.findings, findings);
            add_new(&mut all.changes, changes);
            add_new(&mut all.caveats, caveats);
            all.may_be_empty |= may_be_empty;
            all.unselected = all.unselected.max(unselected);
        }
        Self { gates: worst_of_each(gates), criteria: worst_rows(all.criteria), ..all }
    }

    /// This assessment of a project in `folder`, with its paths starting from the folder above.
    /// `folder` ends in `/`, or is empty.
    #[must_use]
    pub fn under(mut self, folder: &str) -> Self {
        let caveats = self.caveats.iter_mut().flat_map(|one| [&mut one.ledger, &mut one.file]);
        let paths = (self.gates.iter_mut().map(|gate| &mut gate.ledger))
            .chain(self.diagnostics.iter_mut().map(|diagnostic| &mut diagnostic.file))
            .chain(self.notices.iter_mut().map(|notice| &mut notice.ledger))
            .chain(self.findings.iter_mut().map(|finding| &mut finding.file))
            .chain(self.changes.iter_mut().map(|change| &mut change.ledger))
            .chain(self.criteria.iter_mut().flat_map(|one| [&mut one.ledger, &mut one.file]))
            .chain(caveats);
        paths.for_each(|path| path.insert_str(0, folder));
        let tests = self.gates.iter_mut().flat_map(|gate| &mut gate.test);
        tests.for_each(|test| test.file.insert_str(0, folder));
        self
    }
}

fn add_new<T: PartialEq>(all: &mut Vec<T>, mut more: Vec<T>) {
    // Partitions mostly say the very same.
    if *all != more {
        more.retain(|item| !all.contains(item));
        all.extend(more);
    }
}

fn worst_rows(mut rows: Vec<CriterionStatus>) -> Vec<CriterionStatus> {
    let place =
        |row: &CriterionStatus| (row.ledger.clone(), row.criterion.line, row.criterion.key.clone());
    rows.sort_by_cached_key(|row| {
        (place(row), std::cmp::Reverse(CriterionStatus::badness(row.reason)))
    });
    rows.dedup_by_key(|row| place(row));
    rows
}

fn worst_of_each(parts: Vec<Vec<GateStatus>>) -> Vec<GateStatus> {
    let badness = |gate: &GateStatus| (gate.state.is_open(), gate.state != State::Met);
    let mut worst: Vec<GateStatus> = Vec::new();
    let mut places = HashMap::new();
    for part in parts {
        let mut repeats = HashMap::new();
        for gate in part {
            // Within one part, two entries of one name are two things.
            let name = (gate.ledger.clone(), gate.id.clone(), gate.kind);
            let repeat = *repeats.entry(name.clone()).and_modify(|count| *count += 1).or_insert(0);
            match places.entry((name, repeat)) {
                Entry::Vacant(place) => {
                    place.insert(worst.len());
                    worst.push(gate);
                }
                Entry::Occupied(place) if badness(&gate) > badness(&worst[*place.get()]) => {
                    worst[*place.get()] = gate
                }
                Entry::Occupied(_) => {}
            }
        }
    }
    let order = |gate: &GateStatus| (!gate.kind.is_gate(), gate.line);
    worst.sort_by(|one, other| one.ledger.cmp(&other.ledger).then(order(one).cmp(&order(other))));
    worst
}
