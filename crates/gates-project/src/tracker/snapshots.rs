//! The project's files at one moment, less ledgers and plans, kept to tell later what has changed.

use std::hash::{DefaultHasher, Hash, Hasher};

use gates_core::text::sha256_hex;

use super::Tracker;
use crate::inputs::{InputSet, files_in};
use crate::{Error, GlobList, Project, Records, places};

const PREFIX: &str = "snapshot-1-";

impl Tracker<'_> {
    /// A hash of what the files hold. With `globs`, it is of their files alone.
    pub fn hash_of_files(&self, globs: Option<&GlobList>) -> Result<String, Error> {
        let all = self.inputs.manifest(&InputSet::default())?;
        let Some(globs) = globs else { return Ok(all.digest.clone()) };
        let files = files_in(&all.bytes).into_iter().filter(|(path, _)| globs.matches(path));
        let mut hasher = DefaultHasher::new();
        Vec::from_iter(files).hash(&mut hasher);
        Ok(hasher.finish().to_string())
    }

    /// Stores the hash of each file, and returns a name for that.
    pub fn take_snapshot(&mut self) -> Option<String> {
        let now = self.inputs.manifest(&InputSet::default()).ok()?;
        self.records.update(|records| records.write_file(&file_name(&now.digest), &now.bytes));
        self.inputs.tree.store_hashes(&mut self.records);
        Some(now.digest.clone())
    }

    /// The files added, edited or deleted since a snapshot, other than the by-products of checks.
    /// `None` if the snapshot is lost.
    pub fn changed_since(&self, snapshot: &str) -> Option<Vec<String>> {
        let then =
            self.records.read_file(&file_name(snapshot)).filter(|it| sha256_hex(it) == snapshot)?;
        Some(self.inputs.differing(&then, &*self.inputs.manifest(&InputSet::default()).ok()?))
    }
}

impl Records {
    /// Deletes a snapshot.
    pub fn forget_snapshot(&self, project: &Project, snapshot: &str) {
        if self.trouble().is_none() {
            _ = std::fs::remove_file(project.root().join(places::LOCAL).join(file_name(snapshot)));
        }
    }
}

/// The name comes from the records, which anybody may have edited, so it is kept to hex digits.
fn file_name(snapshot: &str) -> String {
    PREFIX.chars().chain(snapshot.chars().filter(char::is_ascii_hexdigit)).collect()
}
