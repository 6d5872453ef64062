//! Every criterion that a task has had. This is stored, so its fields are only ever added to.

mod coverage;
mod matching;

use gates_core::Criterion;
use gates_core::internal::{Cover, Coverage};
use gates_core::text::is_placeholder;
use serde::{Deserialize, Serialize};

use self::matching::successors;

/// What was owed for a criterion when it was last there.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Owed {
    Open,
    /// Whatever its gates owe.
    Covered,
    HandedOff,
    /// It may go freely.
    Nothing,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TrackedCriterion {
    /// The path of the file that stated it.
    pub file: String,
    /// As it last was.
    pub last: Criterion,
    /// How it was before that, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Criterion>,
    #[serde(rename = "debt")]
    pub owed: Owed,
    /// Whether it has gone with nothing to account for that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_disputed: bool,
}

impl TrackedCriterion {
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
pub(crate) struct CriteriaHistory(pub(crate) Vec<TrackedCriterion>);

impl CriteriaHistory {
    /// Whether it knows of no criterion.
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a criterion had no gate when it was last seen, or had gone unaccounted for.
    pub(crate) fn is_open(&self) -> bool {
        self.0.iter().any(|known| known.owed == Owed::Open || known.is_disputed)
    }

    /// The paths of the files that its criteria are from.
    pub(crate) fn files(&self) -> std::collections::BTreeSet<&str> {
        self.0.iter().map(|known| known.file.as_str()).collect()
    }

    /// Takes in a later version of a plan's items.
    pub(crate) fn take_plan(&mut self, items: &[Coverage]) {
        let file = items.first().map_or("", |item| &item.file);
        let places = self.take(file, &Vec::from_iter(items.iter().map(|item| &item.criterion)));
        self.note_owed(&places, items);
    }

    /// Takes a change that others made to a file, from `before` to `after`, as how things began.
    pub(crate) fn accept(&mut self, before: &[Criterion], after: &[Criterion]) {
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

    /// Takes in the `criteria` that `file` now has, and gives the place of each in this history.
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
                let (earlier, owed) = (Vec::new(), Owed::Nothing);
                self.0.push(TrackedCriterion { file, last, earlier, owed, is_disputed: false });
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
    pub(crate) fn note_owed(&mut self, places: &[usize], items: &[Coverage]) {
        for (&place, item) in places.iter().zip(items) {
            let known = &mut self.0[place];
            known.owed = match item.cover {
                _ if is_placeholder(&item.criterion.text) => Owed::Nothing,
                Cover::Open(_) => Owed::Open,
                Cover::GivenUp(_) => Owed::HandedOff,
                Cover::Gates => Owed::Covered,
                // It was wanted earlier in the task, if at all, and that is to be told.
                Cover::Withdrawn(_) if known.owed != Owed::Nothing => Owed::HandedOff,
                Cover::Withdrawn(_) | Cover::Done => Owed::Nothing,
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
