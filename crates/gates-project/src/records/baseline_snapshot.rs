//! A copy in memory of what the records say of each task's start.

use serde_json::value::RawValue;

use super::{Records, memory};
use crate::observe::first_files;

/// How the keys begin under which the records hold the baselines.
const KEYS: [&str; 4] = [memory::SEEN, memory::HEAD, memory::LAST_BRANCH, first_files::KEY];

/// What [`Records::baseline_snapshot`] took.
#[derive(Debug, Default)]
pub struct BaselineSnapshot {
    entries: Vec<(String, Box<RawValue>)>,
    files: Vec<(&'static str, Vec<u8>)>,
}

fn is_of_a_baseline(key: &str) -> bool {
    KEYS.iter().any(|start| key.starts_with(start))
}

impl Records {
    /// The baselines, and the gates that have been seen, for a caller that does not trust the folder.
    pub fn baseline_snapshot(&self) -> BaselineSnapshot {
        let entries = self.entries.iter().filter(|(key, _)| is_of_a_baseline(key));
        BaselineSnapshot {
            entries: entries.map(|(key, value)| (key.clone(), value.clone())).collect(),
            files: first_files::FILES
                .into_iter()
                .filter_map(|name| Some((name, self.read_file(name)?)))
                .collect(),
        }
    }

    /// Puts `kept` in the place of whatever the records now say of the same things.
    pub fn restore(&mut self, kept: &BaselineSnapshot) {
        self.update(|records| {
            let theirs: Vec<String> =
                records.keys("").filter(|key| is_of_a_baseline(key)).map(str::to_owned).collect();
            theirs.iter().for_each(|key| records.remove(key));
            kept.entries.iter().for_each(|(key, value)| records.put(key, value));
            kept.files.iter().for_each(|(name, bytes)| records.write_file(name, bytes));
        });
    }
}
