//! Finds the scopes and the ledgers' files on disk.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use crate::places::{self, MAIN_LEDGER, SCOPE_HOMES, is_ledger_name};
use crate::{Error, paths};

/// A folder of ledgers for one job: `.gates/<id>/` or `.unlazy/<id>/`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scope {
    /// Its id.
    pub id: String,
    /// Its folder, relative to the project root.
    pub folder: String,
}

impl Scope {
    /// Whether `id` can name a scope.
    pub fn is_valid_id(id: &str) -> bool {
        places::is_scope_id(id)
    }

    /// The project's root, taken as the scope of a plan that lies there.
    pub fn root() -> Self {
        Self { id: String::new(), folder: String::new() }
    }

    /// Whether it is the [`root`](Self::root).
    pub fn is_root(&self) -> bool {
        self.folder.is_empty()
    }

    /// The root-relative path of its file `name`.
    pub fn path(&self, name: &str) -> String {
        if self.is_root() { name.to_owned() } else { format!("{}/{name}", self.folder) }
    }

    /// The scope that the root-relative `path` lies in.
    pub fn holding(path: &str) -> Option<Self> {
        let (id, folder) = (places::scope_id(path)?, places::scope_folder(path)?);
        Some(Self { id: id.to_owned(), folder: folder.to_owned() })
    }
}

/// Git itself would wait for ever on an ignore file that is a pipe.
pub(crate) fn refuse_a_pipe(file: &Path, shown: &str) -> Result<(), Error> {
    match fs::metadata(file) {
        Ok(found) if !found.is_file() && !found.is_dir() => {
            Err(Error::io("read", shown)(io::Error::other("it is not a regular file")))
        }
        _ => Ok(()),
    }
}

pub(crate) fn scopes(root: &Path) -> Result<Vec<Scope>, Error> {
    let mut scopes = Vec::new();
    for home in SCOPE_HOMES {
        for id in names_in(&root.join(home)).map_err(Error::io("list", home))? {
            let folder = format!("{home}/{id}");
            if Scope::is_valid_id(&id) && root.join(&folder).is_dir() {
                scopes.push(Scope { id, folder });
            }
        }
    }
    Ok(scopes)
}

/// The folders among the scopes that hold ledgers, and whose names keep those from being read.
pub(crate) fn misnamed_scopes(root: &Path) -> Vec<String> {
    let folders = SCOPE_HOMES.into_iter().flat_map(|home| {
        let names = names_in(&root.join(home)).unwrap_or_default().into_iter();
        names
            .filter(|id| !Scope::is_valid_id(id) && id != ".local")
            .map(move |id| format!("{home}/{id}"))
    });
    folders
        .filter(|folder| ledger_paths(root, folder).is_ok_and(|paths| !paths.is_empty()))
        .collect()
}

/// The files that may be ledgers in `folder`, which is a scope's or empty for the root.
pub(crate) fn ledger_paths(root: &Path, folder: &str) -> Result<Vec<String>, Error> {
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    let (main, others) = (format!("{prefix}{MAIN_LEDGER}"), format!("{prefix}gates"));
    let absent = fs::symlink_metadata(root.join(&main)).is_err_and(|error| is_absence(&error));
    let names = names_in(&root.join(&others)).map_err(Error::io("list", &others))?;
    let others =
        names.iter().filter(|name| is_ledger_name(name)).map(|name| format!("{others}/{name}"));
    Ok((!absent).then_some(main).into_iter().chain(others).collect())
}

/// The names in a folder, in natural order (`leaf-2` before `leaf-10`); none if it is absent.
pub(crate) fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if is_absence(&error) => return Ok(Vec::new()),
        entries => entries?,
    };
    let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<io::Result<Vec<String>>>()?;
    names.sort_by_cached_key(|name| paths::natural_order(name));
    Ok(names)
}

pub(crate) fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}
