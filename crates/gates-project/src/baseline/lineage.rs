//! Follows gates from one version of a ledger to the next, through renames and rewording.

use std::collections::{HashMap, HashSet, VecDeque};

use gates_core::{Gate, Ledger};
use serde::{Deserialize, Serialize};

/// Enough of a gate to know it again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Outline {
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
    pub(crate) fn of(gate: &Gate) -> Self {
        Self {
            id: gate.id.clone(),
            title: gate.title.clone(),
            digest: (!gate.is_manual()).then(|| gate.digest()),
            signoff: gate.signoff.is_some(),
        }
    }

    /// How `later` asks less than this did, if it lost its CHECK or gained a SIGNOFF.
    pub(crate) fn downgrade(&self, later: &Self) -> Option<&'static str> {
        if self.digest.is_some() && later.digest.is_none() {
            Some("it lost its CHECK")
        } else {
            (!self.signoff && later.signoff).then_some("it gained a SIGNOFF")
        }
    }

    /// As [`downgrade`](Self::downgrade), or that anybody may now attest what one person had to.
    pub(crate) fn weakening(&self, later: &Self) -> Option<&'static str> {
        let is_opened = self.signoff && !later.signoff && later.digest.is_none();
        self.downgrade(later).or(is_opened.then_some("it lost its SIGNOFF"))
    }

    /// What makes it the same gate under another id: its definition, or a manual gate's title.
    pub(crate) fn substance(&self) -> &str {
        self.digest.as_deref().unwrap_or(&self.title)
    }

    /// Whether `gate` is this one, asking no less, under its id or its title.
    pub(crate) fn is(&self, gate: &Gate) -> bool {
        (gate.id == self.id || gate.title == self.title) && {
            let later = Self::of(gate);
            later.substance() == self.substance() && self.downgrade(&later).is_none()
        }
    }

    /// Whether `ledger` has this gate, perhaps with its command mended.
    pub(crate) fn is_in(&self, ledger: &Ledger) -> bool {
        let is_mended =
            |gate: &Gate| gate.title == self.title && self.downgrade(&Self::of(gate)).is_none();
        ledger.gate(&self.id).is_some_and(is_mended) || ledger.gates().iter().any(|g| self.is(g))
    }
}

/// Whether a later ledger is for the same task as an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Continuity {
    Same,
    /// Its heading is the same, but no gate's title or definition lives on.
    Renewed,
    /// It is under another heading, and keeps fewer than half of the gates.
    Replaced,
}

/// Whether the title `new` claims something other than `old` did. Case, punctuation, articles and a
/// slip of one letter make no difference.
pub(crate) fn is_another_claim(old: &str, new: &str) -> bool {
    let words = |title: &str| -> Vec<String> {
        let all = title.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase);
        all.filter(|word| !["", "a", "an", "the"].contains(&word.as_str())).collect()
    };
    let is_slip = |(old, new): (&String, &String)| {
        let is_long_word =
            |word: &str| (4..40).contains(&word.len()) && word.chars().all(char::is_alphabetic);
        old == new
            || (is_long_word(old) && is_long_word(new) && strsim::osa_distance(old, new) == 1)
    };
    old != new && {
        let (old, new) = (words(old), words(new));
        old.len() != new.len() || !old.iter().zip(&new).all(is_slip)
    }
}

/// How the gates of an earlier ledger live on in a later one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Lineage {
    /// For each earlier gate, the index of the later gate that it became.
    pub successors: Vec<Option<usize>>,
    /// Whether the later ledger is for a new task: it is under another heading, and keeps fewer
    /// than half of the earlier gates.
    pub replaced: bool,
    pub continuity: Continuity,
}

impl Lineage {
    /// Whether the later ledger is for another task: it is [`replaced`](Self::replaced), or no
    /// gate's title or definition lives on in it.
    pub(crate) fn is_new_task(&self) -> bool {
        self.continuity != Continuity::Same
    }

    /// Pairs `earlier` gates, which stood under `heading`, with those of `later`.
    ///
    /// Definitions are matched before ids, so renumbering cannot hide a deletion.
    pub(crate) fn trace(heading: Option<&str>, earlier: &[Outline], later: &Ledger) -> Self {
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
        // Gates that did not change at all come first, so that identical gates keep their own ids.
        for (successor, gate) in successors.iter_mut().zip(earlier) {
            let same = later.position(&gate.id);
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
        let lives_on = |(old, new): (&Outline, &Option<usize>)| {
            let new = new.map(|at| &gates[at]);
            new.is_some_and(|new| new.title == old.title || new.substance() == old.substance())
        };
        let continuity = match replaced {
            true => Continuity::Replaced,
            false if earlier.iter().zip(&successors).any(lives_on) => Continuity::Same,
            false => Continuity::Renewed,
        };
        Self { successors, replaced, continuity }
    }
}
