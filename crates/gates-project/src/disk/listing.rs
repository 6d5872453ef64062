//! Which files the work tree has. Git says which are tracked and which are ignored, and its answer
//! is kept for as long as no folder's names and none of its rule files change.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use gates_core::observe::{Listing, Stamp, mark, names, paths, places};
use ignore::gitignore::Gitignore;
use serde::{Deserialize, Serialize};

use super::at_once;
use super::stamp::{is_settled, stamp_at};
use crate::{Error, Git, Project, files, layout};

/// A listing, with what it rests on.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Survey {
    pub listing: Arc<Listing>,
    /// See [`standpoint`].
    standpoint: u64,
    watched: Vec<Watched>,
}

/// Something whose change would make a listing untrue.
#[derive(Debug, Serialize, Deserialize)]
enum Watched {
    /// `stamp` is absent if it was too new to go by.
    Folder {
        path: String,
        stamp: Option<Stamp>,
        names: u64,
    },
    Rules {
        path: String,
        text: u64,
    },
    /// Git replaces the index whole, so its stamp always changes with it.
    Index {
        path: String,
        stamp: Option<Stamp>,
    },
}

/// A name in a folder.
#[derive(Hash, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Item {
    pub name: String,
    pub is_folder: bool,
    pub is_link: bool,
}

pub(super) fn items_in(folder: &Path) -> io::Result<Vec<Item>> {
    let items = fs::read_dir(folder)?.map(|entry| {
        let entry = entry?;
        let name = names::text(entry.file_name().as_encoded_bytes());
        let kind = entry.file_type()?;
        Ok(Item { name, is_folder: kind.is_dir(), is_link: kind.is_symlink() })
    });
    let mut items = items.collect::<io::Result<Vec<Item>>>()?;
    items.retain(|item| !item.name.ends_with(places::DRAFT_SUFFIX));
    items.sort_unstable();
    Ok(items)
}

/// A mark of the project, since a copy has another index, and of where git looks for its settings.
fn standpoint(root: &Path) -> u64 {
    let names =
        ["HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_COUNT"];
    mark((root, names.map(std::env::var_os)))
}

fn rules_in(path: &Path) -> u64 {
    mark(files::read_up_to(path, 1 << 24).map_err(|error| error.kind()))
}

impl Survey {
    pub(super) fn take(project: &Project, git: Option<&Git>) -> Result<Self, Error> {
        let start = git.map_or(project.root(), Git::extent);
        let prefix = files::slashed(project.root().strip_prefix(start).unwrap_or(start));
        let mut walk = Walk {
            start,
            prefix,
            listing: Listing::default(),
            watched: Vec::new(),
            has_seen_root: false,
        };
        walk.repository(git, "")?;
        // A project in a folder that git ignores is a folder like any other.
        if !walk.has_seen_root {
            walk.repository(None, &walk.prefix.clone())?;
        }
        walk.listing.files.sort_unstable();
        walk.listing.mark = mark((&walk.listing.index, &walk.listing.files));
        tracing::debug!(files = walk.listing.files.len(), "listed the work tree");
        Ok(Self {
            listing: Arc::new(walk.listing),
            standpoint: standpoint(project.root()),
            watched: walk.watched,
        })
    }

    /// Whether it is still true of the project at `root`.
    pub(super) fn holds(&self, root: &Path) -> bool {
        self.standpoint == standpoint(root)
            && self.listing.unreadable.is_empty()
            && self.watched.iter().all(|watched| match watched {
                Watched::Folder { path, stamp, names } => {
                    let folder = root.join(names::path(path));
                    (stamp.is_some() && *stamp == stamp_at(&folder))
                        || items_in(&folder).is_ok_and(|items| mark(items) == *names)
                }
                Watched::Rules { path, text } => rules_in(&names::path(path)) == *text,
                Watched::Index { path, stamp } => stamp_at(&names::path(path)) == *stamp,
            })
    }
}

/// Reads folders, and asks git about the names in them. Its paths start at `start`.
struct Walk<'a> {
    start: &'a Path,
    /// The project root.
    prefix: String,
    listing: Listing,
    watched: Vec<Watched>,
    has_seen_root: bool,
}

/// What says whether the names in one repository, or in a plain folder, count.
#[derive(Default)]
struct Rules<'a> {
    git: Option<&'a Git>,
    /// Takes a path from the walk's start to one from the top of this repository.
    inside: String,
    tracked: HashSet<String>,
    /// The folders that hold tracked files.
    folders: HashSet<String>,
    /// Outside git, each `.gitignore`, outermost first.
    files: Vec<Gitignore>,
}

impl Walk<'_> {
    /// Lists `folder`, which is the top of `git` if that is given.
    fn repository(&mut self, git: Option<&Git>, folder: &str) -> Result<(), Error> {
        let mut rules = git.map(|git| self.rules_of(git)).transpose()?.unwrap_or_default();
        let mut pending = vec![folder.to_owned()];
        while !pending.is_empty() {
            let mut unknown = Vec::new();
            while let Some(next) = pending.pop() {
                for item in self.read(&next, &mut rules)? {
                    let key = rules.key(folder, &item.name);
                    match (item.is_folder, rules.tracked.contains(&key)) {
                        (false, true) => self.add(item.name),
                        (true, true) => self.enter(item.name, &mut pending)?,
                        (true, false) if rules.folders.contains(&key) => pending.push(item.name),
                        _ => unknown.push((item, key)),
                    }
                }
            }
            for Item { name: path, is_folder, .. } in rules.unignored(self.start, unknown)? {
                if is_folder {
                    self.enter(path, &mut pending)?;
                } else {
                    self.listing.untracked.insert(paths::from_folder(&self.prefix, path.clone()));
                    self.add(path);
                }
            }
        }
        Ok(())
    }

    fn watch_rules(&mut self, file: &Path) {
        let path = names::text(file.as_os_str().as_encoded_bytes());
        self.watched.push(Watched::Rules { path, text: rules_in(file) });
    }

    fn add(&mut self, path: String) {
        self.listing.files.push(paths::from_folder(&self.prefix, path));
    }

    /// Goes into a folder, which may be a submodule or another repository.
    fn enter(&mut self, path: String, pending: &mut Vec<String>) -> Result<(), Error> {
        match Git::at(&self.start.join(names::path(&path))).filter(Git::is_usable) {
            // Some agents keep each other's checkouts inside the project.
            Some(inner) if inner.is_linked_work_tree() => {
                self.watch_rules(&inner.top().join(".git"))
            }
            Some(inner) => self.repository(Some(&inner), &path)?,
            None => pending.push(path),
        }
        Ok(())
    }

    fn rules_of<'g>(&mut self, git: &'g Git) -> Result<Rules<'g>, Error> {
        let index = git.index_file();
        let path = names::text(index.as_os_str().as_encoded_bytes());
        self.watched.push(Watched::Index { path, stamp: stamp_at(&index) });
        let (rule_files, index) = at_once(|| git.rule_files(), || git.index());
        rule_files?.iter().for_each(|file| self.watch_rules(file));
        let (entries, digest) = index?;
        let inside = files::slashed(git.extent().strip_prefix(git.top()).unwrap_or(git.top()));
        let mut rules = Rules { git: Some(git), inside, ..Rules::default() };
        for entry in entries {
            for (end, _) in entry.path.rmatch_indices('/') {
                if !rules.folders.insert(entry.path[..end].to_owned()) {
                    break;
                }
            }
            if entry.is_overlooked && self.listing.index.is_empty() {
                self.listing.overlooked.push(entry.path.clone());
            }
            rules.tracked.insert(entry.path);
        }
        self.listing.index.push_str(&digest);
        Ok(rules)
    }

    /// The items in `folder` that can be inputs, each with its whole path as its name.
    fn read(&mut self, folder: &str, rules: &mut Rules<'_>) -> Result<Vec<Item>, Error> {
        let full: PathBuf = self.start.join(names::path(folder));
        let path = paths::from_folder(&self.prefix, folder.to_owned());
        self.has_seen_root |= folder == self.prefix;
        let stamp = stamp_at(&full).filter(|&stamp| is_settled(stamp, SystemTime::now()));
        let mut items = items_in(&full).unwrap_or_else(|error| {
            let cause = (!layout::is_absence(&error)).then(|| (path.clone(), error.to_string()));
            self.listing.unreadable.extend(cause);
            Vec::new()
        });
        if items.iter().any(|item| item.name == ".gitignore" && !item.is_folder) {
            let file = full.join(".gitignore");
            layout::refuse_a_pipe(&file, &paths::join(&path, ".gitignore"))?;
            self.watch_rules(&file);
            rules.files.extend(rules.git.is_none().then(|| Gitignore::new(file).0));
        }
        self.watched.push(Watched::Folder { path, stamp, names: mark(&items) });
        items.iter_mut().for_each(|item| item.name = paths::join(folder, &item.name));
        items.retain(|item| !places::is_never_an_input(&item.name));
        Ok(items)
    }
}

impl Rules<'_> {
    /// How git knows `path`, in the repository that was entered at `folder`.
    fn key(&self, folder: &str, path: &str) -> String {
        paths::join(&self.inside, path[folder.len()..].trim_start_matches('/'))
    }

    fn unignored(&self, start: &Path, items: Vec<(Item, String)>) -> Result<Vec<Item>, Error> {
        let keys: Vec<&str> = items.iter().map(|(_, key)| key.as_str()).collect();
        let asked = self.git.filter(|_| !keys.is_empty()).map(|git| git.ignored(&keys));
        let by_git: HashSet<String> = asked.transpose()?.into_iter().flatten().collect();
        let by_files = |item: &Item| {
            let full = start.join(names::path(&item.name));
            let files = self.files.iter().rev().filter(|file| full.starts_with(file.path()));
            let mut found = files.map(|file| file.matched(&full, item.is_folder));
            found.find(|found| !found.is_none()).is_some_and(|found| found.is_ignore())
        };
        let kept = items.into_iter().filter(|(item, key)| !by_git.contains(key) && !by_files(item));
        Ok(kept.map(|(item, _)| item).collect())
    }
}

/// Adds every file beneath `folder`. A linked folder is `entered` only once, so that loops end.
pub(super) fn gather(
    root: &Path,
    folder: &str,
    entered: &mut HashSet<PathBuf>,
    files: &mut Vec<String>,
) -> Result<(), Error> {
    let full = root.join(names::path(folder));
    let items = items_in(&full).map_err(Error::io("list", folder))?;
    let is_checkout = || Git::at(&full).is_some_and(|git| git.is_linked_work_tree());
    if !folder.is_empty() && items.iter().any(|item| item.name == ".git") && is_checkout() {
        return Ok(());
    }
    for item in items {
        let path = paths::join(folder, &item.name);
        if places::is_never_an_input(&path) {
            continue;
        }
        let target = item.is_link.then(|| fs::canonicalize(root.join(names::path(&path))).ok());
        let linked = target.flatten().filter(|real| real.is_dir() && !root.starts_with(real));
        match item.is_folder || linked.is_some_and(|real| entered.insert(real)) {
            true => gather(root, &path, entered, files)?,
            false => files.push(path),
        }
    }
    Ok(())
}
