//! The files of a project at one moment, hashed only when asked for and not already known.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::SystemTime;

use ignore::{DirEntry, WalkBuilder, WalkState};

use serde::{Deserialize, Serialize};

use super::stamp::{Hash, Stamp, hash_file};
use crate::{Git, Project, files};

const CACHE_VERSION: &[u8] = b"gates stat cache 1\n";
/// Threads pay for themselves from about this many files.
const MANY_FILES: usize = 1000;
/// Never an input: git's own state, and what interpreters and desktops drop unasked.
const NEVER_WALKED: [&str; 3] = [".git", "__pycache__", ".DS_Store"];

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub path: String,
    /// Kept only where `path` had to lose bytes that are not UTF-8.
    real: Option<Box<Path>>,
    pub stamp: Stamp,
    pub hash: Option<Hash>,
    /// Whether `hash` can be trusted for as long as `stamp` stays the same.
    settled: bool,
}

/// Entries in order of path.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tree {
    pub entries: Vec<Entry>,
    /// Whether anything has been hashed that the stored cache lacks.
    pub has_news: bool,
}

/// What only git knows about which files count. It is asked before a run and then remembered,
/// so that `status` starts no process and sees the same files.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rules {
    /// Files that git tracks although a rule ignores them.
    forced: Vec<String>,
    /// The user's own ignore file.
    excludes: Option<PathBuf>,
}

impl Rules {
    pub(crate) fn ask(git: &Git) -> Self {
        let forced = git.fields(&["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]);
        let excludes = ignore::gitignore::gitconfig_excludes_path().filter(|path| path.is_file());
        Self { forced: forced.unwrap_or_default(), excludes }
    }
}

impl Entry {
    /// The file at the root-relative `path`, if there is one.
    pub(crate) fn at(root: &Path, path: &str) -> Option<Self> {
        Self::new(root, &root.join(path), fs::symlink_metadata(root.join(path)).ok()?)
    }

    fn new(root: &Path, full: &Path, own: fs::Metadata) -> Option<Self> {
        let metadata = if own.is_symlink() {
            fs::metadata(full).ok().filter(|m| m.is_file()).unwrap_or(own)
        } else {
            own
        };
        if !metadata.is_file() && !metadata.is_symlink() {
            return None;
        }
        // Slicing the text is several times quicker than comparing components.
        let inside =
            full.to_str().zip(root.to_str()).and_then(|(full, root)| full.strip_prefix(root));
        let (path, real) = match inside.filter(|_| cfg!(unix)) {
            Some(inside) => (inside.trim_start_matches('/').to_owned(), None),
            None => (files::slashed(full.strip_prefix(root).ok()?), Some(full.into())),
        };
        Some(Self { path, real, stamp: Stamp::of(&metadata), hash: None, settled: false })
    }

    /// The hash, and whether the file had to be read for it.
    pub(crate) fn hashed(&mut self, root: &Path) -> (Hash, bool) {
        if let Some(hash) = self.hash {
            return (hash, false);
        }
        self.settled = self.stamp.is_settled(SystemTime::now());
        let full = self.real.as_deref().map_or_else(|| root.join(&self.path), PathBuf::from);
        (*self.hash.insert(hash_file(&full)), true)
    }
}

impl Tree {
    /// Every file that git does not ignore, or that it tracks.
    pub(crate) fn scan(project: &Project, rules: &Rules, earlier: &Self) -> Self {
        let root = project.root();
        let in_git = project.git().is_some();
        let mut walk = walker(root);
        walk.git_ignore(true).require_git(in_git).parents(in_git).git_exclude(in_git);
        walk.current_dir(project.git().map_or(root, |git| git.top()));
        if let Some(error) = rules.excludes.as_ref().and_then(|file| walk.add_ignore(file)) {
            tracing::warn!(%error, "the user's ignore file was not read in full");
        }
        let mut entries = match earlier.entries.len() >= MANY_FILES {
            true => walk_in_parallel(&walk, root),
            false => walk.build().flatten().filter_map(|found| entry(root, &found)).collect(),
        };
        entries.extend(rules.forced.iter().filter_map(|path| Entry::at(root, path)));
        tracing::debug!(files = entries.len(), "walked the tree");
        Self::of(entries, earlier)
    }

    /// Every file at or beneath `base`, ignored or not.
    pub(crate) fn scan_all(root: &Path, base: &str, earlier: &Self) -> Self {
        let found = walker(&root.join(base)).build().flatten();
        Self::of(found.filter_map(|found| entry(root, &found)).collect(), earlier)
    }

    fn of(mut entries: Vec<Entry>, earlier: &Self) -> Self {
        entries.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        entries.dedup_by(|a, b| a.path == b.path && a.real == b.real);
        let mut known = earlier.entries.iter().peekable();
        for entry in &mut entries {
            while known.next_if(|old| old.path < entry.path).is_some() {}
            if let Some(old) = known
                .peek()
                .filter(|old| old.settled && old.stamp == entry.stamp && old.path == entry.path)
            {
                (entry.hash, entry.settled) = (old.hash, true);
            }
        }
        Self { entries, has_news: earlier.has_news }
    }

    pub(crate) fn position(&self, path: &str) -> Option<usize> {
        self.entries.binary_search_by(|entry| entry.path.as_str().cmp(path)).ok()
    }

    /// The positions of the entries whose path starts with `prefix`.
    pub(crate) fn beneath(&self, prefix: &str) -> std::ops::Range<usize> {
        let start = self.entries.partition_point(|entry| entry.path.as_str() < prefix);
        start..start + self.entries[start..].partition_point(|entry| entry.path.starts_with(prefix))
    }

    pub(crate) fn hash(&mut self, root: &Path, position: usize) -> Hash {
        let (hash, was_read) = self.entries[position].hashed(root);
        self.has_news |= was_read;
        hash
    }

    /// The hash of one file as it is now, taking this tree as a cache.
    pub(crate) fn hash_now(&self, root: &Path, path: &str) -> Option<Hash> {
        let mut now = Entry::at(root, path)?;
        let known = self.position(path).map(|position| &self.entries[position]);
        now.hash = known
            .filter(|known| known.settled && known.stamp == now.stamp)
            .and_then(|known| known.hash);
        Some(now.hashed(root).0)
    }

    pub(crate) fn to_cache(&self) -> Vec<u8> {
        let mut bytes = CACHE_VERSION.to_vec();
        for entry in self.entries.iter().filter(|entry| entry.settled) {
            let Some(hash) = entry.hash else { continue };
            bytes.extend(entry.path.as_bytes());
            bytes.push(0);
            bytes.extend(entry.stamp.0.iter().flat_map(|number| number.to_le_bytes()));
            bytes.extend(hash);
        }
        bytes
    }

    pub(crate) fn from_cache(bytes: &[u8]) -> Self {
        let mut rest = bytes.strip_prefix(CACHE_VERSION).unwrap_or_default();
        let entries = std::iter::from_fn(|| {
            let (path, fixed) = rest.split_at(memchr::memchr(0, rest)?);
            let (stamp, after) = fixed[1..].split_first_chunk::<32>()?;
            let (hash, after) = after.split_first_chunk()?;
            rest = after;
            let stamp =
                Stamp(std::array::from_fn(|at| u64::from_le_bytes(stamp.as_chunks().0[at])));
            let path = str::from_utf8(path).ok()?.to_owned();
            Some(Entry { path, real: None, stamp, hash: Some(*hash), settled: true })
        });
        Self { entries: entries.collect(), has_news: false }
    }
}

fn walker(start: &Path) -> WalkBuilder {
    let mut walk = WalkBuilder::new(start);
    walk.standard_filters(false);
    walk.filter_entry(|found| {
        let name = found.file_name();
        let is_records = name == ".local" && found.path().ends_with(crate::layout::LOCAL);
        let is_folder = found.file_type().is_some_and(|kind| kind.is_dir());
        let is_other_work_tree = is_folder && is_linked_work_tree(found.path());
        !is_records && !is_other_work_tree && NEVER_WALKED.iter().all(|never| name != *never)
    });
    walk
}

/// Some agents keep each other's checkouts inside the project.
fn is_linked_work_tree(folder: &Path) -> bool {
    fs::read_to_string(folder.join(".git"))
        .is_ok_and(|link| link.trim_end().rsplit('/').nth(1) == Some("worktrees"))
}

fn entry(root: &Path, found: &DirEntry) -> Option<Entry> {
    found.file_type().filter(|kind| !kind.is_dir())?;
    Entry::new(root, found.path(), found.metadata().ok()?)
}

fn walk_in_parallel(walk: &WalkBuilder, root: &Path) -> Vec<Entry> {
    let (sender, receiver) = mpsc::channel();
    walk.build_parallel().run(|| {
        let sender = sender.clone();
        Box::new(move |found| {
            if let Some(entry) = found.ok().and_then(|found| entry(root, &found)) {
                _ = sender.send(entry);
            }
            WalkState::Continue
        })
    });
    receiver.try_iter().collect()
}
