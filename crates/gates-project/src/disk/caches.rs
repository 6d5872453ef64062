//! Files that only save time. Each is checked before it is believed, and any may be lost.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use gates_core::observe::mark;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::files::{self, Draft, FolderLock};
use crate::{Git, Records, records};

#[derive(Debug)]
pub(crate) struct Caches {
    /// Where they are kept, if anywhere.
    folder: Option<PathBuf>,
    /// Whether they will be stored, so that it pays to note what an answer rests on.
    pub are_wanted: bool,
    /// By name, those that are not stored yet.
    news: BTreeMap<&'static str, Vec<u8>>,
}

impl Caches {
    pub(super) fn beside(records: &Records) -> Self {
        let folder = records.folder_in_use();
        Self { are_wanted: folder.is_some(), folder, news: BTreeMap::new() }
    }

    /// Keeps them in git's own folder, unless they have one. Says whether it does.
    pub(crate) fn keep_in(&mut self, git: &Git) -> bool {
        let is_needed = self.folder.is_none() && git.is_usable();
        if is_needed {
            self.folder = Some(git.dir().join(format!("gates-cache-{:x}", mark(git.prefix()))));
            self.are_wanted = true;
        }
        is_needed
    }

    pub(super) fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let stored = || files::read_up_to(&self.folder.as_ref()?.join(name), 1 << 30).ok();
        postcard::from_bytes(&self.news.get(name).cloned().or_else(stored)?).ok()
    }

    pub(super) fn put(&mut self, name: &'static str, value: &impl Serialize) {
        self.news.extend(postcard::to_allocvec(value).map(|bytes| (name, bytes)));
    }

    /// Stores the news beside `records` if those are in use, and else wherever they are kept.
    pub(crate) fn store(&mut self, records: &Records) {
        self.folder = records.folder_in_use().or(self.folder.take());
        let Some(folder) = self.folder.as_ref().filter(|_| !self.news.is_empty()) else { return };
        let store = || -> io::Result<()> {
            records::create_private(folder)?;
            let _lock = FolderLock::acquire(folder)?;
            self.news
                .iter()
                .try_for_each(|(name, it)| Draft::write(&folder.join(name), it)?.commit())
        };
        match store() {
            Ok(()) => self.news.clear(),
            Err(error) => tracing::debug!(%error, "the caches are not stored"),
        }
    }
}
