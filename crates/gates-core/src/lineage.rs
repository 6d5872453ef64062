//! Follows gates from one version of a ledger to the next, through renames and rewording.

use std::collections::{HashMap, HashSet, VecDeque};

use serde::{Deserialize, Serialize};

use crate::{Gate, Ledger};

/// Enough of a gate to know it again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outline {
    /// Its id.
    pub id: String,
    /// Its title.
    pub title: String,
    /// Its digest; `None` for a manual gate.
    pub digest: Option<String>,
    /// Whether it has a SIGNOFF.
    pub signoff: bool,
}

impl Outline {
    /// The outline of `gate`.
    pub fn of(gate: &Gate) -> Self {
        Self {
            id: gate.id.clone(),
            title: gate.title.clone(),
            digest: (!gate.is_manual()).then(|| gate.digest()),
            signoff: gate.signoff.is_some(),
        }
    }

    /// How `later` asks less than this did, if it lost its CHECK or gained a SIGNOFF.
    pub fn downgrade(&self, later: &Self) -> Option<&'static str> {
        if self.digest.is_some() && later.digest.is_none() {
            Some("it lost its CHECK")
        } else {
            (!self.signoff && later.signoff).then_some("it gained a SIGNOFF")
        }
    }

    /// What makes it the same gate under another id: its definition, or a manual gate's title.
    pub fn substance(&self) -> &str {
        self.digest.as_deref().unwrap_or(&self.title)
    }
}

/// How the gates of an earlier ledger live on in a later one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lineage {
    /// For each earlier gate, the index of the later gate that it became.
    pub successors: Vec<Option<usize>>,
    /// Whether the later ledger is for a new task: it is under another heading, and keeps fewer
    /// than half of the earlier gates.
    pub replaced: bool,
}

impl Lineage {
    /// Pairs `earlier` gates, which stood under `heading`, with those of `later`.
    ///
    /// Definitions are matched before ids, so renumbering cannot hide a deletion.
    pub fn trace(heading: Option<&str>, earlier: &[Outline], later: &Ledger) -> Self {
        type Key = for<'a> fn(&'a Outline) -> [&'a str; 2];
        let gates: Vec<Outline> = later.gates().iter().map(Outline::of).collect();
        let whole: Key = |gate| [&gate.title, gate.substance()];
        let present: HashSet<[&str; 2]> = gates.iter().map(whole).collect();
        let kept = earlier.iter().filter(|gate| present.contains(&whole(gate))).count();
        let replaced = heading != later.heading() && kept * 2 < earlier.len();

        let keys: [(Key, bool); 6] = [
            (whole, true),
            (|gate| [&gate.id, gate.substance()], true),
            (|gate| [&gate.id, &gate.title], true),
            (|gate| [gate.substance(), ""], true),
            (|gate| [&gate.title, ""], true),
            // In a new task's ledger, G1 is simply the first gate.
            (|gate| [&gate.id, ""], !replaced),
        ];
        let mut successors = vec![None; earlier.len()];
        let mut taken = vec![false; gates.len()];
        // Gates that did not change at all come first, so that twins keep their own ids.
        for (successor, gate) in successors.iter_mut().zip(earlier) {
            let same = later.contents.by_id.get(&gate.id).copied();
            *successor =
                same.filter(|&at| gates[at] == *gate && !std::mem::replace(&mut taken[at], true));
        }
        for (key, _) in keys.into_iter().filter(|&(_, applies)| applies) {
            let mut free: HashMap<[&str; 2], VecDeque<usize>> = HashMap::new();
            for (index, gate) in gates.iter().enumerate().filter(|&(index, _)| !taken[index]) {
                free.entry(key(gate)).or_default().push_back(index);
            }
            for (successor, gate) in successors.iter_mut().zip(earlier).filter(|(s, _)| s.is_none())
            {
                *successor = free.get_mut(&key(gate)).and_then(VecDeque::pop_front);
                successor.iter().for_each(|&index| taken[index] = true);
            }
        }
        Self { successors, replaced }
    }
}
