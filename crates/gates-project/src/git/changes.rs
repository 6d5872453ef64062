//! What differs between commits, and in the work tree. Paths here start at its top.

use std::collections::BTreeMap;

use super::Git;
use crate::{Error, names};

const SUBMODULE: &str = "160000";

/// What was done to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileChange {
    Added,
    Changed,
    Deleted,
}

/// By path, what has been done to each file since some baseline.
pub(crate) type Changes = BTreeMap<String, FileChange>;

/// A path that differs between two states.
#[derive(Clone, Debug, Default)]
pub(crate) struct Difference {
    /// Its mode and object id before, unless it was absent.
    before: Option<[String; 2]>,
    pub is_present: bool,
}

pub(crate) type Differences = BTreeMap<String, Difference>;

impl Difference {
    pub(crate) fn was_present(&self) -> bool {
        self.before.is_some()
    }

    fn new(mode: &str, id: &str, is_present: bool) -> Self {
        Self { before: (mode != "000000").then(|| [mode.to_owned(), id.to_owned()]), is_present }
    }
}

impl Git {
    /// What differs between two commits.
    pub(crate) fn between(&self, old: &str, new: &str) -> Result<Differences, Error> {
        let args = ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", old, new];
        let listed = self.at_top().output(&args)?;
        let mut fields = names::fields(&listed);
        let entries = std::iter::from_fn(|| {
            let (about, path) = (fields.next()?, fields.next()?);
            let about: Vec<&str> = about.get(1..)?.split(' ').collect();
            Some((path, Difference::new(about.first()?, about.get(2)?, about.get(4)? != &"D")))
        });
        Ok(entries.collect())
    }

    /// What differs between HEAD and the tracked files.
    pub(crate) fn uncommitted(&self) -> Result<Differences, Error> {
        let fixed = "status --porcelain=v2 -z -uno --no-renames --ignore-submodules=none";
        let extent = (self.extent() != self.top).then(|| self.prefix());
        let args: Vec<&str> = fixed.split(' ').chain(["--"]).chain(extent.as_deref()).collect();
        let mut found = Differences::new();
        for entry in names::fields(&self.at_top().output(&args)?) {
            let fields: Vec<&str> =
                entry.splitn(if entry.starts_with('u') { 11 } else { 9 }, ' ').collect();
            let (path, difference) = match fields[..] {
                ["1", _, _, mode, _, _, id, _, path] => (path, Difference::new(mode, id, false)),
                ["u", _, _, _, mode, _, _, _, id, _, path] => {
                    (path, Difference::new(mode, id, false))
                }
                _ => continue,
            };
            // A file that has left the index counts only as an untracked one, if it is not ignored.
            let is_present = !entry.starts_with("1 D")
                && self.top.join(names::path(path)).symlink_metadata().is_ok();
            found.entry(path.to_owned()).or_insert(Difference { is_present, ..difference });
        }
        Ok(found)
    }

    /// What the work tree has that `commit` had not, in submodules too. `uncommitted` is what
    /// differs from `head`, and `skipped` are the files that git has been told not to look at.
    pub(crate) fn changes(
        &self,
        commit: &str,
        head: &str,
        uncommitted: &Differences,
        skipped: &[String],
    ) -> Result<Changes, Error> {
        let mut found =
            if commit == head { Differences::new() } else { self.between(commit, head)? };
        // Changed twice, or not looked at: these may be just as they were.
        let mut doubtful: Vec<&String> =
            uncommitted.keys().filter(|path| found.contains_key(*path)).collect();
        let unseen = self.entries_at(head, skipped)?;
        doubtful.extend(unseen.keys());
        for (path, difference) in uncommitted.iter().chain(&unseen) {
            found.entry(path.clone()).or_insert_with(|| difference.clone()).is_present =
                difference.is_present;
        }
        for path in self.as_they_were(&doubtful, &found)? {
            found.remove(&path);
        }
        let mut changes = BTreeMap::new();
        for (path, Difference { before, is_present }) in found {
            let submodule = before.as_ref().filter(|[mode, _]| mode == SUBMODULE);
            match (
                submodule.and_then(|[_, id]| self.changes_in_submodule(&path, id)),
                before,
                is_present,
            ) {
                (Some(inner), ..) => changes.extend(inner),
                (None, None, false) => {}
                (None, None, true) => _ = changes.insert(path, FileChange::Added),
                (None, Some(_), true) => _ = changes.insert(path, FileChange::Changed),
                (None, Some(_), false) => _ = changes.insert(path, FileChange::Deleted),
            }
        }
        Ok(changes)
    }

    /// `None` if it is not checked out or lacks that commit, and so can only be named as a whole.
    fn changes_in_submodule(&self, path: &str, commit: &str) -> Option<Vec<(String, FileChange)>> {
        let inner = Self::at(&self.top.join(names::path(path)))?;
        let changes =
            inner.changes(commit, &inner.commit("HEAD").ok()?, &inner.uncommitted().ok()?, &[]);
        Some(
            changes
                .ok()?
                .into_iter()
                .map(|(file, change)| (format!("{path}/{file}"), change))
                .collect(),
        )
    }

    /// The files at `paths` in `commit`, each as if it differed.
    fn entries_at(&self, commit: &str, paths: &[String]) -> Result<Differences, Error> {
        let paths = Vec::from_iter(paths.iter().map(String::as_str));
        let entries = self.at_top().files_at(commit, &paths)?.into_iter().map(|file| {
            let is_present = self.top.join(names::path(&file.path)).symlink_metadata().is_ok();
            (file.path, Difference::new(&file.mode, &file.id, is_present))
        });
        Ok(entries.collect())
    }

    /// Those of `paths` that are files, and hold what they held before.
    fn as_they_were(&self, paths: &[&String], found: &Differences) -> Result<Vec<String>, Error> {
        let files = paths.iter().filter_map(|&path| {
            let [_, id] = found.get(path).filter(|it| it.is_present)?.before.as_ref()?;
            let is_file = self.top.join(names::path(path)).symlink_metadata().ok()?.is_file();
            (is_file && !path.contains('\n')).then_some((path, id))
        });
        let files: Vec<(&String, &String)> = files.collect();
        let request =
            files.iter().flat_map(|(path, _)| [b"./".to_vec(), names::bytes(path), vec![b'\n']]);
        let request: Vec<u8> = request.flatten().collect();
        let mut same = Vec::new();
        // A file may have been committed before the rule that now converts its line ends.
        for filters in ["--filters", "--no-filters"].into_iter().filter(|_| !files.is_empty()) {
            let ids = self.at_top().ask(&["hash-object", "--stdin-paths", filters], &request)?;
            let ids = String::from_utf8_lossy(&ids.unwrap_or_default()).into_owned();
            let unchanged = files.iter().zip(ids.lines()).filter(|((_, then), now)| then == now);
            same.extend(unchanged.map(|((path, _), _)| (*path).clone()));
        }
        Ok(same)
    }
}
