//! A disposable copy of the work tree, ignored files included, with a git folder of its own.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gates_exec::{Approved, Cancel};
use gates_project::{Error as ProjectError, Git, Project, files};
use tempfile::TempDir;

use super::repository::{self, LOCATING_VARIABLES};
use crate::Error;

/// Build caches mark themselves with this file.
const CACHE_TAG: &str = "CACHEDIR.TAG";
const MAX_LAUNCHER_BYTES: u64 = 1 << 16;

/// Tells whether a copied file has been touched.
type Mark = (u64, Option<SystemTime>, fs::Permissions);

pub(super) struct Scratch<'a> {
    project: &'a Project,
    /// The git work tree, since a project within one may reach above its root.
    original: &'a Path,
    folder: TempDir,
    pub copy: PathBuf,
    shared_folders: &'a [String],
    placed: HashMap<PathBuf, Mark>,
    is_filled: bool,
}

impl<'a> Scratch<'a> {
    pub(super) fn new(project: &'a Project, shared_folders: &'a [String]) -> Result<Self, Error> {
        let failed = || ProjectError::io("make a scratch folder in", std::env::temp_dir());
        let original = project.git().map_or(project.root(), Git::top);
        let folder = tempfile::Builder::new().prefix("gates-prove-").tempdir().map_err(failed())?;
        let copy = files::real_path(folder.path())
            .map_err(failed())?
            .join(original.file_name().unwrap_or("project".as_ref()));
        Ok(Self {
            project,
            original,
            folder,
            copy,
            shared_folders,
            placed: HashMap::new(),
            is_filled: false,
        })
    }

    /// The project's root within the copy.
    pub(super) fn root(&self) -> PathBuf {
        self.copy.join(self.project.root().strip_prefix(self.original).unwrap_or(Path::new("")))
    }

    /// `approved` as it runs in the copy. `None` if it would reach the real files regardless.
    pub(super) fn relocate(&self, approved: &Approved) -> Option<Approved> {
        let (invocation, real) = (approved.invocation(), self.original.to_string_lossy());
        let mut commands = [&invocation.check].into_iter().chain(&invocation.break_command);
        let names_it = |command: &String| {
            command.match_indices(&*real).any(|(at, _)| {
                let is_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
                !command[..at].ends_with(is_name)
                    && !command[at + real.len()..].starts_with(is_name)
            })
        };
        if commands.any(names_it) {
            return None;
        }
        let moved = approved.in_copy(self.original, &self.copy)?;
        let moved = LOCATING_VARIABLES.into_iter().fold(moved, Approved::without_variable);
        let folder =
            |name: &str| self.folder.path().join(format!(".{name}")).to_string_lossy().into_owned();
        Some(
            self.shared_folders
                .iter()
                .fold(moved, |moved, name| moved.with_variable(name, &folder(name))),
        )
    }

    /// Makes the copy match the original, apart from build caches, which are only seeded.
    pub(super) fn refresh(&mut self, cancel: &Cancel) -> Result<(), Error> {
        let failed = || ProjectError::io("copy", self.original);
        if let Some(git) = self.project.git() {
            let own = self.copy.join(".git");
            remove(&own).and_then(|()| fs::create_dir_all(&self.copy)).map_err(failed())?;
            repository::create(git, &self.copy)?;
        }
        let mut pending = vec![(self.original.to_owned(), self.copy.clone())];
        while let Some((from, to)) = pending.pop() {
            if cancel.is_cancelled() {
                return Err(Error::Cancelled);
            }
            self.refresh_folder(&from, &to, &mut pending)
                .map_err(ProjectError::io("copy", &from))?;
        }
        self.is_filled = true;
        Ok(())
    }

    fn refresh_folder(
        &mut self,
        from: &Path,
        to: &Path,
        pending: &mut Vec<(PathBuf, PathBuf)>,
    ) -> io::Result<()> {
        if self.is_filled && is_build_cache(to) {
            return Ok(());
        }
        if !fs::symlink_metadata(to).is_ok_and(|metadata| metadata.is_dir()) {
            remove(to)?;
            fs::create_dir_all(to)?;
        }
        let mut wanted: HashSet<OsString> = HashSet::from([".git".into()]);
        let in_cache = from.parent().is_some_and(is_build_cache);
        // What this user cannot read, their checks cannot either.
        for entry in fs::read_dir(from).into_iter().flatten().flatten() {
            let (name, source) = (entry.file_name(), entry.path());
            let is_spare = name == ".git"
                || name == "__pycache__"
                || (in_cache && name == "incremental")
                || source.ends_with(".gates/.local");
            let Some(metadata) =
                entry.metadata().ok().filter(|_| !is_spare && !self.copy.starts_with(&source))
            else {
                continue;
            };
            let target = to.join(&name);
            if metadata.is_dir() {
                pending.push((source, target));
            } else if self
                .placed
                .get(&target)
                .is_none_or(|placed| Some(placed) != mark(&target).as_ref())
            {
                remove(&target)?;
                self.place(&source, &target, &metadata)?;
                self.placed.extend(mark(&target).map(|mark| (target, mark)));
            }
            wanted.insert(name);
        }
        let extra =
            fs::read_dir(to)?.flatten().filter(|entry| !wanted.contains(&entry.file_name()));
        extra
            .filter(|entry| !is_build_cache(&entry.path()))
            .try_for_each(|entry| remove(&entry.path()))
    }

    fn place(&self, source: &Path, target: &Path, metadata: &Metadata) -> io::Result<()> {
        if metadata.is_symlink() {
            let link = fs::read_link(source)?;
            let leads_to = files::normalize(&source.with_file_name(&link));
            return match leads_to.strip_prefix(self.original) {
                Ok(_) if link.is_relative() => symlink(&link, target),
                Ok(inside) => symlink(self.copy.join(inside).as_path(), target),
                Err(_) => symlink(&leads_to, target),
            };
        }
        if !metadata.is_file() {
            return Ok(());
        }
        let is_launcher = metadata.len() <= MAX_LAUNCHER_BYTES && is_launcher(source);
        let copied = match is_launcher.then(|| fs::read_to_string(source).ok()).flatten() {
            Some(text) => fs::write(
                target,
                text.replace(&*self.original.to_string_lossy(), &self.copy.to_string_lossy()),
            )
            .and_then(|()| fs::set_permissions(target, metadata.permissions())),
            None => fs::copy(source, target).map(drop),
        };
        match copied {
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::PermissionDenied | io::ErrorKind::NotFound
                ) =>
            {
                return Ok(());
            }
            copied => copied?,
        }
        // First copies keep their times, so builds stay fresh; restored files must look new.
        let time = if self.is_filled { SystemTime::now() } else { metadata.modified()? };
        _ = File::options()
            .write(cfg!(windows))
            .read(true)
            .open(target)
            .and_then(|file| file.set_modified(time));
        Ok(())
    }
}

fn is_build_cache(folder: &Path) -> bool {
    folder.join(CACHE_TAG).exists() && !folder.join("pyvenv.cfg").exists()
}

/// Whether the file may hold the project's path, which would lead a check back to the real one:
/// an editable install, or a script of a virtual environment or of `node_modules`.
fn is_launcher(path: &Path) -> bool {
    let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
    let folder = path.parent().unwrap_or(path);
    name.starts_with("__editable__")
        || name.ends_with(".pth")
        || name.ends_with(".egg-link")
        || folder.ends_with(".bin")
        || (folder.ends_with("bin") && folder.with_file_name("pyvenv.cfg").exists())
}

fn mark(path: &Path) -> Option<Mark> {
    fs::symlink_metadata(path)
        .ok()
        .map(|metadata| (metadata.len(), metadata.modified().ok(), metadata.permissions()))
}

/// Removes whatever is at `path`, following no link.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path).or_else(|_| fs::remove_dir(path)),
        Err(_) => Ok(()),
    }
}

#[cfg(unix)]
use std::os::unix::fs::symlink;

#[cfg(windows)]
fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if link.with_file_name(target).is_dir() {
        symlink_dir(target, link)
    } else {
        symlink_file(target, link)
    }
}
