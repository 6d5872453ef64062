//! Follows criteria from one version of a file to the next.

use std::collections::{HashMap, HashSet, VecDeque};

use gates_core::Criterion;

/// The share of their words that two wordings of one criterion have in common, at the least.
const LEAST_LIKENESS: f64 = 0.45;
/// What it adds to that if they stand at the same place in the list.
const SAME_PLACE: f64 = 0.2;
/// With more pairs than this to weigh, the file has been replaced rather than reworded.
const MOST_PAIRS: usize = 100_000;

/// For each of `earlier`, the index of the criterion in `later` that it became.
///
/// Texts are matched before keys, so that renumbering cannot hide which one was deleted.
pub(super) fn successors(earlier: &[&Criterion], later: &[&Criterion]) -> Vec<Option<usize>> {
    type Key = for<'a> fn(&'a Criterion) -> [&'a str; 2];
    let keys: [Key; 3] = [|it| [&it.key, &it.text], |it| [&it.text, ""], |it| [&it.key, ""]];
    let (mut found, mut taken) = (vec![None; earlier.len()], vec![false; later.len()]);
    for key in keys {
        let mut free: HashMap<[&str; 2], VecDeque<usize>> = HashMap::new();
        for (at, new) in later.iter().enumerate().filter(|&(at, _)| !taken[at]) {
            free.entry(key(new)).or_default().push_back(at);
        }
        for (successor, old) in found.iter_mut().zip(earlier).filter(|(it, _)| it.is_none()) {
            *successor = free.get_mut(&key(old)).and_then(VecDeque::pop_front);
            successor.iter().for_each(|&at| taken[at] = true);
        }
    }

    let lost = (0..earlier.len()).filter(|&at| found[at].is_none());
    let lost: Vec<_> = lost.map(|at| (at, words(&earlier[at].text))).collect();
    let new = (0..later.len()).filter(|&at| !taken[at] && later[at].is_derived && !lost.is_empty());
    let new: Vec<_> = new.map(|at| (at, words(&later[at].text))).collect();
    if lost.len() * new.len() > MOST_PAIRS {
        return found;
    }
    let mut pairs = Vec::new();
    for (from, old) in &lost {
        pairs.extend(new.iter().map(|(to, new)| {
            let shared = 2 * old.intersection(new).count();
            let likeness = shared as f64 / (old.len() + new.len()).max(1) as f64;
            (likeness + if from == to { SAME_PLACE } else { 0.0 }, *from, *to)
        }));
    }
    pairs.retain(|&(likeness, ..)| likeness >= LEAST_LIKENESS);
    pairs.sort_by(|one, other| other.0.total_cmp(&one.0));
    for (_, from, to) in pairs {
        if found[from].is_none() && !std::mem::replace(&mut taken[to], true) {
            found[from] = Some(to);
        }
    }
    found
}

/// In scripts that leave no gap between words, each character counts as one.
fn words(text: &str) -> HashSet<String> {
    let runs = text.split(|c: char| !c.is_alphanumeric());
    let words = runs.flat_map(|run| run.split_inclusive(|c| c >= '\u{2e80}'));
    words.map(str::to_lowercase).filter(|word| !["a", "an", "the"].contains(&&**word)).collect()
}
