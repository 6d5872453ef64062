//! One file's change, worked out first and made afterwards, so that a refusal changes nothing.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use gates_project::files::{self, Draft, FolderLock};

use super::{Action, Error};

const MAX_BYTES: usize = 8 << 20;

/// One file's change.
#[derive(Debug)]
pub struct Edit {
    /// Where the file really is, so that a link to it stays a link.
    path: PathBuf,
    /// What it held, if it was there.
    pub before: Option<String>,
    /// What it is to hold, if it is to be there.
    pub after: Option<String>,
}

impl Edit {
    /// An edit of the file at `path` that, so far, changes nothing.
    pub(crate) fn start(path: &Path) -> Result<Self, Error> {
        let before = read(path)?;
        let path = match before {
            Some(_) => files::real_path(path).map_err(|e| Error::refused(path, e))?,
            None if path.is_symlink() => return Err(Error::refused(path, "it is a broken link")),
            None => path.to_owned(),
        };
        Ok(Self { path, after: before.clone(), before })
    }

    /// What making it would do, unless the file is read-only.
    pub fn action(&self) -> Result<Action, Error> {
        let is_read_only = fs::metadata(&self.path).is_ok_and(|m| m.permissions().readonly());
        match (&self.before, &self.after) {
            (before, after) if before == after => Ok(Action::Unchanged),
            _ if is_read_only => Err(Error::refused(&self.path, "it is read-only")),
            (_, Some(_)) => Ok(Action::Written),
            (_, None) => Ok(Action::Removed),
        }
    }

    /// Makes the change, unless the file has changed meanwhile.
    pub fn make(&self) -> Result<(), Error> {
        if self.before == self.after {
            return Ok(());
        }
        let failed = |source: io::Error| Error::Write { path: self.path.clone(), source };
        let folder = self.path.parent().unwrap_or(&self.path);
        let _lock = fs::create_dir_all(folder)
            .and_then(|()| FolderLock::acquire(folder))
            .map_err(failed)?;
        match (read(&self.path)?, &self.after) {
            (now, after) if now == *after => Ok(()),
            (now, _) if now != self.before => {
                Err(Error::refused(&self.path, "it changed meanwhile; run the command again"))
            }
            (_, Some(text)) => Draft::write(&self.path, text.as_bytes())
                .and_then(Draft::synced)
                .and_then(Draft::commit)
                .map_err(failed),
            (_, None) => fs::remove_file(&self.path).map_err(failed),
        }
    }
}

pub(super) fn read(path: &Path) -> Result<Option<String>, Error> {
    match files::read_up_to(path, MAX_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::refused(path, error)),
        Ok(bytes) if bytes.len() > MAX_BYTES => Err(Error::refused(path, "it is over 8 MiB")),
        Ok(bytes) => {
            String::from_utf8(bytes).map(Some).map_err(|_| Error::refused(path, "it is not UTF-8"))
        }
    }
}
