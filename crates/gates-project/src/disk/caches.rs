//! Files that only save time. Each is checked before it is believed, and any may be lost.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use gates_core::observe::mark;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::files::{self, Draft, FolderLock};
use crate::{Git, Records};

#[derive(Debug, Default)]
pub(crate) struct Caches {
    /// Where they are kept, if anywhere.
    folder: Option<PathBuf>,
    /// What their names start with. In git's folder they get none of their own, which whoever
    /// owns the repository might be unable to empty.
    prefix: String,
    /// Whether they will be stored, so that it pays to note what an answer rests on.
    pub are_wanted: bool,
    /// By name, those that are not stored yet.
    news: BTreeMap<&'static str, Vec<u8>>,
}

impl Caches {
    pub(super) fn beside(records: &Records) -> Self {
        let folder = records.folder_in_use();
        Self { are_wanted: folder.is_some(), folder, ..Self::default() }
    }

    /// Keeps them in git's own folder, unless they have one. Says whether it does.
    pub(crate) fn keep_in(&mut self, git: &Git) -> bool {
        let is_needed = self.folder.is_none() && git.is_usable();
        if is_needed {
            (self.folder, self.are_wanted) = (Some(git.dir().to_owned()), true);
            self.prefix = format!("gates-cache-{:x}-", mark(git.prefix()));
        }
        is_needed
    }

    fn file_in(&self, folder: &Path, name: &str) -> PathBuf {
        folder.join(format!("{}{name}", self.prefix))
    }

    pub(super) fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let stored = || files::read_up_to(&self.file_in(self.folder.as_ref()?, name), 1 << 30).ok();
        postcard::from_bytes(&self.news.get(name).cloned().or_else(stored)?).ok()
    }

    pub(super) fn put(&mut self, name: &'static str, value: &impl Serialize) {
        self.news.extend(postcard::to_allocvec(value).map(|bytes| (name, bytes)));
    }

    /// Stores the news beside `records` if those are in use, and else wherever they are kept.
    pub(crate) fn store(&mut self, records: &Records) {
        if let Some(folder) = records.folder_in_use() {
            (self.folder, self.prefix) = (Some(folder), String::new());
        }
        let Some(folder) = self.folder.as_ref().filter(|_| !self.news.is_empty()) else { return };
        let store = || -> io::Result<()> {
            let _lock = FolderLock::acquire(folder)?;
            self.news
                .iter()
                .try_for_each(|(name, it)| Draft::write(&self.file_in(folder, name), it)?.commit())
        };
        match store() {
            Ok(()) => self.news.clear(),
            Err(error) => tracing::debug!(%error, "the caches are not stored"),
        }
    }
}
