//! Every criterion that a task has had. This is stored, so its fields are only ever added to.

use serde::{Deserialize, Serialize};

use super::matching::successors;
use super::{Cover, Coverage, Criterion};
use crate::text::is_placeholder;

/// What was owed for a criterion when it was last there.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Debt {
    Open,
    /// Whatever its gates owe.
    Covered,
    HandedOff,
    /// It may go freely.
    Nothing,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Known {
    /// The path of the file that stated it.
    pub file: String,
    /// As it last was.
    pub last: Criterion,
    /// How it was before that, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Criterion>,
    pub debt: Debt,
    /// Whether it has gone with nothing to account for that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_disputed: bool,
}

impl Known {
    pub(crate) fn first(&self) -> &Criterion {
        self.earlier.first().unwrap_or(&self.last)
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.earlier.iter().chain([&self.last]).map(|version| version.key.as_str())
    }
}

/// Every criterion that a ledger or a plan has been held to in its task, deleted ones included.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Roll(pub(crate) Vec<Known>);

impl Roll {
    /// Whether it knows of no criterion.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a criterion had no gate when it was last seen, or had gone unaccounted for.
    pub fn is_open(&self) -> bool {
        self.0.iter().any(|known| known.debt == Debt::Open || known.is_disputed)
    }

    /// The paths of the files that its criteria are from.
    pub fn files(&self) -> std::collections::BTreeSet<&str> {
        self.0.iter().map(|known| known.file.as_str()).collect()
    }

    /// Takes in a later version of a plan's items.
    pub fn take_plan(&mut self, items: &[Coverage]) {
        let file = items.first().map_or("", |item| &item.file);
        let places = self.take(file, &Vec::from_iter(items.iter().map(|item| &item.criterion)));
        self.note_debts(&places, items);
    }

    /// Takes a change that others made to a file, from `before` to `after`, as how things began.
    pub fn accept(&mut self, before: &[Criterion], after: &[Criterion]) {
        let found = successors(&Vec::from_iter(before), &Vec::from_iter(after));
        let changed = before.iter().zip(found).map(|(old, at)| (old, at.map(|at| &after[at])));
        let changed: std::collections::HashMap<_, _> =
            changed.map(|(old, new)| ((&old.key, &old.text), new)).collect();
        self.0.retain_mut(|known| match changed.get(&(&known.first().key, &known.first().text)) {
            Some(Some(new)) if new.text != known.first().text => {
                known.earlier =
                    [vec![(*new).clone(), known.first().clone()], known.earlier.clone()].concat();
                true
            }
            Some(None) => false,
            _ => true,
        });
    }

    /// Takes in the `criteria` that `file` now has, and gives the place of each in this roll.
    pub(crate) fn take(&mut self, file: &str, criteria: &[&Criterion]) -> Vec<usize> {
        self.0.retain(|known| !is_placeholder(&known.last.text));
        let mut places = vec![None; criteria.len()];
        let lasts = Vec::from_iter(self.0.iter().map(|known| &known.last));
        for (place, at) in successors(&lasts, criteria).into_iter().enumerate() {
            at.into_iter().for_each(|at| places[at] = Some(place));
        }
        let each = criteria.iter().zip(places).map(|(&criterion, place)| {
            let (file, last) = (file.to_owned(), criterion.clone());
            let Some(place) = place else {
                let (earlier, debt) = (Vec::new(), Debt::Nothing);
                self.0.push(Known { file, last, earlier, debt, is_disputed: false });
                return self.0.len() - 1;
            };
            let known = &mut self.0[place];
            let old = std::mem::replace(&mut known.last, last);
            let is_reworded = known.earlier.is_empty() && old.text != criterion.text;
            if is_reworded || (old.key != criterion.key && !known.keys().any(|key| key == old.key))
            {
                known.earlier.push(old);
            }
            (known.file, known.is_disputed) = (file, false);
            place
        });
        each.collect()
    }

    /// Notes what is owed for the `items` at these `places`.
    pub(crate) fn note_debts(&mut self, places: &[usize], items: &[Coverage]) {
        for (&place, item) in places.iter().zip(items) {
            let known = &mut self.0[place];
            known.debt = match item.cover {
                _ if is_placeholder(&item.criterion.text) => Debt::Nothing,
                Cover::Open(_) => Debt::Open,
                Cover::GivenUp(_) => Debt::HandedOff,
                Cover::Gates => Debt::Covered,
                // It was wanted earlier in the task, if at all, and that is to be told.
                Cover::Withdrawn(_) if known.debt != Debt::Nothing => Debt::HandedOff,
                Cover::Withdrawn(_) | Cover::Done => Debt::Nothing,
            };
        }
    }

    /// Tells each of the `items` at these `places` what it said at first. An id that the file
    /// itself gives is held to what that id said, wherever those words have gone.
    pub(crate) fn note_rewordings(&self, places: &[usize], items: &mut [Coverage]) {
        let firsts = self.0.iter().rev().map(|known| (&known.first().key, known.first()));
        let firsts: std::collections::HashMap<_, _> = firsts.collect();
        for (&place, item) in places.iter().zip(items) {
            let by_id = firsts.get(&item.criterion.key).filter(|_| !item.criterion.is_derived);
            let first = by_id.copied().unwrap_or(self.0[place].first());
            item.was = (first.text != item.criterion.text).then(|| first.text.clone());
        }
    }
}
