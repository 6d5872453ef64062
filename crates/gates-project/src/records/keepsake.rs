//! A copy in memory of what the records say of each task's start.

use gates_core::observe::{BASELINE_FILES, BASELINE_KEYS, Recall, Store};
use serde_json::value::RawValue;

use super::Records;

/// What [`Records::keepsake`] took.
#[derive(Debug, Default)]
pub struct Keepsake {
    entries: Vec<(String, Box<RawValue>)>,
    files: Vec<(&'static str, Vec<u8>)>,
}

fn is_of_a_baseline(key: &str) -> bool {
    BASELINE_KEYS.iter().any(|start| key.starts_with(start))
}

impl Records {
    /// The baselines, and the gates that have been seen, for a caller that does not trust the folder.
    pub fn keepsake(&self) -> Keepsake {
        let entries = self.entries.iter().filter(|(key, _)| is_of_a_baseline(key));
        Keepsake {
            entries: entries.map(|(key, value)| (key.clone(), value.clone())).collect(),
            files: BASELINE_FILES
                .into_iter()
                .filter_map(|name| Some((name, self.read_file(name)?)))
                .collect(),
        }
    }

    /// Puts `kept` in the place of whatever the records now say of the same things.
    pub fn restore(&mut self, kept: &Keepsake) {
        self.update(|records| {
            let theirs: Vec<String> =
                records.keys("").filter(|key| is_of_a_baseline(key)).map(str::to_owned).collect();
            theirs.iter().for_each(|key| records.remove(key));
            kept.entries.iter().for_each(|(key, value)| records.put(key, value));
            kept.files.iter().for_each(|(name, bytes)| records.write_file(name, bytes));
        });
    }
}
