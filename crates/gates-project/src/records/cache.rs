//! Files beside the records that only save time. Each holds values that are keyed by content or by
//! a file's metadata, so any may be lost or damaged.

use std::cell::{Cell, OnceCell, RefCell};
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Records;
use crate::files;

/// A value that is read when it is first needed, and stored if it has changed.
#[derive(Debug)]
pub(crate) struct Cache<T> {
    /// Its file's name, which ends in its version.
    name: &'static str,
    file: OnceCell<PathBuf>,
    value: RefCell<Option<T>>,
    is_changed: Cell<bool>,
}

impl<T: Default + Serialize + DeserializeOwned> Cache<T> {
    pub(crate) fn new(name: &'static str) -> Self {
        Self {
            name,
            file: OnceCell::new(),
            value: RefCell::new(None),
            is_changed: Cell::new(false),
        }
    }

    /// Has it start from the file beside `records`. Otherwise it starts empty.
    pub(crate) fn read_from(&self, records: &Records) {
        if let Some(folder) = records.folder.as_ref().filter(|_| records.is_in_use()) {
            self.file.get_or_init(|| folder.join(self.name));
        }
    }

    /// Gives the value to `job`, which answers with a result and whether it has changed the value.
    pub(crate) fn update<R>(&self, job: impl FnOnce(&mut T) -> (R, bool)) -> R {
        let stored =
            || postcard::from_bytes(&files::read_up_to(self.file.get()?, 1 << 30).ok()?).ok();
        let (result, is_changed) =
            job(self.value.borrow_mut().get_or_insert_with(|| stored().unwrap_or_default()));
        self.is_changed.update(|was| was || is_changed);
        result
    }

    /// Writes a changed value beside `records`, after `prune` has had it.
    pub(crate) fn store(&self, records: &mut Records, prune: impl FnOnce(&mut T)) {
        if records.is_in_use()
            && self.is_changed.take()
            && let Some(value) = self.value.borrow_mut().as_mut()
        {
            prune(value);
            let bytes = postcard::to_allocvec(value).unwrap_or_default();
            records.update(|records| records.write_file(self.name, &bytes));
        }
    }
}
