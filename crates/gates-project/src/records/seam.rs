//! The records as [`gates_core::observe`] uses them, with files beside the journal for what is too
//! large to go in it.

use std::collections::HashSet;
use std::fs;

use gates_core::observe::places::DRAFT_SUFFIX;
use gates_core::observe::{Journal, Recall, Store};
use gates_core::text::sha256_hex;
use serde::Serialize;

use super::{Records, Transaction};
use crate::files::{self, Draft};

/// Starts the name of a file that is named after its contents' digest.
const BLOB_PREFIX: &str = "blob-";

impl Recall for Records {
    fn json(&self, key: &str) -> Option<&str> {
        self.entries.get(key).map(|value| value.get())
    }

    fn keys<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        self.keys(prefix)
    }

    fn read_file(&self, name: &str) -> Option<Vec<u8>> {
        files::read_up_to(&self.folder.as_ref()?.join(name), 1 << 30).ok()
    }

    fn blob(&self, digest: &str) -> Option<Vec<u8>> {
        self.read_file(&format!("{BLOB_PREFIX}{digest}"))
            .filter(|bytes| sha256_hex(bytes) == digest)
    }
}

impl Journal for Records {
    type Transaction<'a> = Transaction<'a>;

    fn is_in_use(&self) -> bool {
        self.folder.is_some() && !self.entries.is_empty()
    }

    fn update<T>(&mut self, change: impl FnOnce(&mut Transaction<'_>) -> T) -> T {
        self.update(change)
    }
}

impl Store<Records> for Transaction<'_> {
    fn put(&mut self, key: &str, value: &impl Serialize) {
        self.put(key, value);
    }

    fn remove(&mut self, key: &str) {
        self.remove(key);
    }

    fn write_file(&self, name: &str, bytes: &[u8]) {
        let Some(folder) = &self.folder else { return };
        if let Err(error) = Draft::write(&folder.join(name), bytes).and_then(Draft::commit) {
            tracing::warn!(%error, name, "not stored");
        }
    }

    fn put_blob(&self, digest: &str, bytes: &[u8]) {
        let name = format!("{BLOB_PREFIX}{digest}");
        let stored = self.folder.as_ref().and_then(|folder| fs::metadata(folder.join(&name)).ok());
        if stored.is_none_or(|stored| stored.len() != bytes.len() as u64) {
            self.write_file(&name, bytes);
        }
    }

    fn tidy(&mut self, wanted: &HashSet<String>) {
        for entry in self.folder.iter().flat_map(fs::read_dir).flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_unwanted = name.strip_prefix(BLOB_PREFIX).is_some_and(|d| !wanted.contains(d));
            if is_unwanted || name.ends_with(DRAFT_SUFFIX) {
                _ = fs::remove_file(entry.path());
            }
        }
        // With no version line the journal is written anew, so that later readers are quick.
        if self.bytes_read > self.live_bytes * 5 / 4 {
            self.records.version_line.clear();
        }
    }
}
