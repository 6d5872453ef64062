//! Tells the files that checks write from the files that they depend on.
//!
//! Nothing says who wrote a file while a check ran: it may have been the check, or someone at
//! work beside it. So a file is taken for a check's own only once a second run has written it too.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::tree::FileHash;

/// Which time the checks have just run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Round {
    /// The first, in a folder where someone may be at work.
    First,
    /// The first, in a folder where nobody else creates files.
    Exclusive,
    /// The second, because the first was disturbed.
    Repeat,
}

/// A file that was written, created or deleted while checks ran.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FileWrite {
    /// Its path.
    pub path: String,
    /// What it held before them; `None` stands for no file.
    pub held: Option<FileHash>,
    /// What it holds after them.
    pub holds: Option<FileHash>,
    /// Whether it is somebody's work whatever happens to it: git tracks it, or a leaf owns it.
    pub is_work: bool,
    /// Whether git ignores it, so that nobody would have added it as work.
    pub is_ignored: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct ByProduct {
    /// What the last run left in it.
    left: Option<FileHash>,
    /// What it held before any run wrote it.
    counts_as: Option<FileHash>,
    /// Only one run has written it so far.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_suspect: bool,
}

/// The files that runs are known, or suspected, to write.
///
/// While a by-product holds what a run left in it, it counts as what it held before any run wrote
/// it. So runs change no fingerprint, and an edit made before or after one still does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ByProducts(BTreeMap<String, ByProduct>);

impl ByProducts {
    /// Whether runs are known to write the file at `path`.
    pub(crate) fn contains(&self, path: &str) -> bool {
        self.0.get(path).is_some_and(|known| !known.is_suspect)
    }

    /// The paths of the files that runs are known to write.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(_, known)| !known.is_suspect).map(|(path, _)| path.as_str())
    }

    /// What the file at `path` counts as, given what it `holds`.
    pub(crate) fn effective(&self, path: &str, holds: Option<FileHash>) -> Option<FileHash> {
        let known = self.0.get(path).filter(|known| !known.is_suspect && known.left == holds);
        known.map_or(holds, |known| known.counts_as)
    }

    /// What the file at `path` counts as while a run may be writing it.
    pub(crate) fn during_a_run(&self, path: &str, holds: Option<FileHash>) -> Option<FileHash> {
        self.0.get(path).filter(|known| !known.is_suspect).map_or(holds, |known| known.counts_as)
    }

    /// Takes in the `writes` of one round, and returns the paths of those that the checks cannot be
    /// credited with. No pass of that round holds if it depends on one of them.
    pub(crate) fn after(&mut self, round: Round, writes: &[FileWrite]) -> BTreeSet<String> {
        let mut suspects = self.clone();
        suspects.0.retain(|_, known| known.is_suspect);
        self.0.retain(|_, known| !known.is_suspect);
        // Some checks give their output a new name each time.
        let creates_files = suspects.0.values().any(|known| known.counts_as.is_none());
        let mut disturbed = BTreeSet::new();
        for &FileWrite { ref path, held, holds, is_work, is_ignored } in writes {
            let earlier = self.0.remove(path).or(suspects.0.remove(path));
            let earlier = earlier.filter(|known| known.left == held);
            let counts_as = earlier.map_or(held, |known| known.counts_as);
            let is_the_runs = match (earlier, round) {
                // A formatter or generator that puts back the same text changes nothing.
                _ if held == holds => earlier.is_some() || round == Round::Repeat,
                _ if is_work => false,
                (Some(known), Round::First) if known.is_suspect => known.counts_as.is_none(),
                (Some(_), _) => true,
                (None, _) if is_ignored && held.is_none() => true,
                (None, Round::Exclusive) => held.is_none(),
                (None, Round::Repeat) => held.is_none() && creates_files,
                (None, Round::First) => false,
            };
            let counts_as = if is_work { holds } else { counts_as };
            self.0.insert(
                path.clone(),
                ByProduct { left: holds, counts_as, is_suspect: !is_the_runs },
            );
            disturbed.extend((!is_the_runs).then(|| path.clone()));
        }
        // A gate that failed is not repeated, so what it created may yet be written again.
        if round == Round::Repeat {
            self.0.extend(suspects.0.into_iter().filter(|(_, known)| known.counts_as.is_none()));
        }
        disturbed
    }

    /// Forgets the files that something else has edited or deleted, given what each `holds`.
    pub(crate) fn forget_edited(&mut self, mut holds: impl FnMut(&str) -> Option<FileHash>) {
        self.0.retain(|path, known| known.left == holds(path));
    }

    /// Takes over what `self` has learnt since it was `earlier`, into a copy that another process
    /// may have changed meanwhile.
    pub(crate) fn carry_over(&self, earlier: &Self, stored: &mut Self) {
        stored
            .0
            .retain(|path, known| self.0.contains_key(path) || earlier.0.get(path) != Some(known));
        let news = self.0.iter().filter(|&(path, known)| earlier.0.get(path) != Some(known));
        for (path, &known) in news {
            let theirs = stored.0.get(path).filter(|&theirs| Some(theirs) != earlier.0.get(path));
            if theirs.is_none_or(|theirs| theirs.is_suspect || theirs.left != known.left) {
                stored.0.insert(path.clone(), known);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a write that took the file from `held` to `holds`, where 0 is no file, disturbs.
    fn disturbs(
        known: &mut ByProducts,
        round: Round,
        [held, holds]: [u8; 2],
        is_work: bool,
    ) -> bool {
        let [held, holds] = [held, holds].map(|byte| (byte > 0).then_some([byte; 16]));
        !known
            .after(
                round,
                &[FileWrite { path: "f".into(), held, holds, is_work, is_ignored: false }],
            )
            .is_empty()
    }

    #[test]
    fn a_file_that_both_runs_write_is_their_own_from_then_on() {
        for start in [0, 1] {
            let mut known = ByProducts::default();
            assert!(disturbs(&mut known, Round::First, [start, 2], false));
            assert_eq!(known.effective("f", Some([2; 16])), Some([2; 16]));
            assert!(!disturbs(&mut known, Round::Repeat, [2, 3], false));
            assert!(!disturbs(&mut known, Round::First, [3, 4], false));
            assert_eq!(known.effective("f", Some([4; 16])), (start > 0).then_some([start; 16]));
            assert_eq!(known.effective("f", Some([5; 16])), Some([5; 16]));
        }
    }

    #[test]
    fn a_tracked_file_may_only_be_rewritten_as_it_was() {
        let mut known = ByProducts::default();
        assert!(disturbs(&mut known, Round::First, [1, 2], true));
        assert!(!disturbs(&mut known, Round::Repeat, [2, 2], true));
        assert!(!disturbs(&mut known, Round::First, [2, 2], true));
        assert!(disturbs(&mut known, Round::First, [2, 3], true));
        assert!(disturbs(&mut known, Round::Repeat, [3, 4], true));
    }

    #[test]
    fn edits_during_two_separate_checks_make_no_by_product() {
        let mut known = ByProducts::default();
        assert!(disturbs(&mut known, Round::First, [1, 2], false));
        assert!(disturbs(&mut known, Round::First, [2, 3], false));
    }
}
