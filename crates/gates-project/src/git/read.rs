//! Git's answers in its formats for scripts, as typed values. Paths here start at the top of the
//! work tree.

use std::collections::BTreeMap;
use std::path::PathBuf;

use gates_core::baseline::Touch;
use serde::{Deserialize, Serialize};

use super::Git;
use crate::{Error, names};

const SUBMODULE: &str = "160000";
/// How the mode of a file that is no link begins.
const PLAIN_FILE: &str = "100";

/// A ref, as `git for-each-ref` lists it.
#[derive(Clone, Debug)]
pub(crate) struct Ref {
    pub name: String,
    pub commit: String,
    pub is_checked_out: bool,
    /// The ref that it stands for; empty if there is none.
    pub leads_to: String,
}

/// A file of a commit.
pub(crate) struct Stored {
    pub path: String,
    /// What to ask for its contents by. That is its id unless it is a link, since git reads a
    /// whole folder anew for each path in it.
    pub name: String,
}

/// An entry of the index.
#[derive(Debug)]
pub(crate) struct Indexed {
    pub path: String,
    /// Whether git has been told not to look at the file.
    pub is_overlooked: bool,
}

/// A commit, with the paths that it touched among those asked about.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Commit {
    pub id: String,
    pub committer: String,
    pub paths: Vec<String>,
}

/// A path that differs between two states.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Difference {
    /// Its mode and object id before, unless it was absent.
    before: Option<[String; 2]>,
    pub is_present: bool,
}

pub(crate) type Differences = BTreeMap<String, Difference>;

impl Difference {
    fn new(mode: &str, id: &str, is_present: bool) -> Self {
        Self { before: (mode != "000000").then(|| [mode.to_owned(), id.to_owned()]), is_present }
    }
}

/// The input for `git cat-file --batch`.
fn batch(names: &[String]) -> Vec<u8> {
    let lines = names.iter().flat_map(|name| [names::bytes(&name.replace('\n', "?")), vec![b'\n']]);
    lines.flatten().collect()
}

impl Git {
    pub(crate) fn refs(&self) -> Result<Vec<Ref>, Error> {
        let format = "--format=%(HEAD)%(objectname) %(refname) %(symref)";
        let listed = self.output(&["for-each-ref", format, "refs/heads", "refs/remotes"])?;
        let parse = |line: &str| {
            let mut words = line.get(1..)?.split(' ').map(str::to_owned);
            let (commit, name, leads_to) = (words.next()?, words.next()?, words.next()?);
            Some(Ref { name, commit, is_checked_out: line.starts_with('*'), leads_to })
        };
        Ok(String::from_utf8_lossy(&listed).lines().filter_map(parse).collect())
    }

    /// The index, and a digest of what it holds.
    pub(crate) fn index(&self) -> Result<(Vec<Indexed>, String), Error> {
        let listed = self.at_top().output(&["ls-files", "-z", "-v", "--stage"])?;
        let entries = names::fields(&listed).filter_map(|entry| {
            let (about, path) = entry.split_once('\t')?;
            let is_overlooked = about.starts_with(|tag: char| tag == 'S' || tag.is_lowercase());
            Some(Indexed { path: path.to_owned(), is_overlooked })
        });
        Ok((entries.collect(), gates_core::text::sha256_hex(&listed)))
    }

    /// Those of `paths` that git's rules ignore.
    pub(crate) fn ignored(&self, paths: &[&str]) -> Result<Vec<String>, Error> {
        // The dot keeps a name that starts with a colon from being read as a pathspec.
        let request = paths.iter().flat_map(|path| [b"./".to_vec(), names::bytes(path), vec![0]]);
        let args = ["check-ignore", "-z", "--stdin", "--no-index"];
        let listed = self.at_top().ask(&args, request.flatten().collect())?.unwrap_or_default();
        Ok(names::fields(&listed)
            .filter_map(|path| Some(path.strip_prefix("./")?.into()))
            .collect())
    }

    /// The files that hold git's settings and ignore rules, whether or not they exist.
    pub(crate) fn rule_files(&self) -> Result<Vec<PathBuf>, Error> {
        let home = std::env::home_dir().unwrap_or_default();
        let own = std::env::var_os("XDG_CONFIG_HOME").map_or(home.join(".config"), PathBuf::from);
        let mut files = vec![
            home.join(".gitconfig"),
            own.join("git/config"),
            own.join("git/ignore"),
            self.common_dir().join("info/exclude"),
        ];
        let settings = self.at_top().fields(&["config", "--list", "--show-origin", "-z"])?;
        for setting in &settings {
            let named =
                setting.strip_prefix("file:").or(setting.strip_prefix("core.excludesfile\n"));
            files.extend(named.map(|path| match path.strip_prefix("~/") {
                Some(inside) => home.join(inside),
                None => self.top.join(path),
            }));
        }
        files.sort();
        files.dedup();
        Ok(files)
    }

    /// The commits that `args` select, oldest first.
    pub(crate) fn log(&self, args: &[&str]) -> Result<Vec<Commit>, Error> {
        let fixed = "log -z --name-only --no-renames --no-merges --full-history --reverse --topo-order \
                     --no-show-signature --no-follow --no-relative --format=%x01%H%x01%ce";
        let args: Vec<&str> = fixed.split(' ').chain(args.iter().copied()).collect();
        let mut commits: Vec<Commit> = Vec::new();
        for field in names::fields(&self.output(&args)?) {
            let field = field.trim_start_matches('\n');
            match field.strip_prefix('\x01').and_then(|header| header.split_once('\x01')) {
                Some((id, committer)) => {
                    commits.push(Commit {
                        id: id.into(),
                        committer: committer.into(),
                        paths: Vec::new(),
                    });
                }
                None => {
                    commits.last_mut().into_iter().for_each(|last| last.paths.push(field.into()))
                }
            }
        }
        Ok(commits)
    }

    /// The contents of each `revision:path` that is a file, through one process.
    pub(crate) fn blobs(&self, names: &[String]) -> Result<Vec<Option<Vec<u8>>>, Error> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let args = ["cat-file", "--batch", "--follow-symlinks"];
        let output = self.ask(&args, batch(names))?.unwrap_or_default();
        let mut rest = output.as_slice();
        let blobs = names.iter().map(|_| {
            let (header, body) = rest.split_at(memchr::memchr(b'\n', rest)?);
            rest = &body[1..];
            let header = str::from_utf8(header).ok()?;
            let size: usize = header.rsplit(' ').next()?.parse().ok()?;
            let contents = rest.get(..size)?;
            rest = rest.get(size + 1..)?;
            header.contains(" blob ").then(|| contents.to_vec())
        });
        Ok(blobs.collect())
    }

    /// As [`blobs`](Self::blobs), with nothing in a file that is over `limit` bytes.
    pub(crate) fn blobs_up_to(
        &self,
        names: &[String],
        limit: usize,
    ) -> Result<Vec<Option<Vec<u8>>>, Error> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let sizes = self
            .ask(&["cat-file", "--batch-check=%(objectsize)"], batch(names))?
            .unwrap_or_default();
        let sizes = String::from_utf8_lossy(&sizes);
        let is_large: Vec<bool> =
            sizes.lines().map(|size| size.parse().is_ok_and(|size: usize| size > limit)).collect();
        let small = names.iter().zip(&is_large).filter(|(_, is_large)| !**is_large);
        let mut blobs =
            self.blobs(&Vec::from_iter(small.map(|(name, _)| name.clone())))?.into_iter();
        Ok(is_large
            .iter()
            .map(|&is_large| if is_large { Some(Vec::new()) } else { blobs.next().flatten() })
            .collect())
    }

    /// The files of `commit` at or beneath the root-relative `places`.
    pub(crate) fn files_at(&self, commit: &str, places: &[&str]) -> Result<Vec<Stored>, Error> {
        let mut files = Vec::new();
        for some in places.chunks(500) {
            let list = ["--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--"];
            files.extend(self.fields(&[&list, some].concat())?.iter().filter_map(|entry| {
                let (about, path) = entry.split_once('\t')?;
                let name = match about.starts_with(PLAIN_FILE) {
                    true => about.rsplit(' ').next()?.to_owned(),
                    false => format!("{commit}:./{path}"),
                };
                Some(Stored { path: path.to_owned(), name })
            }));
        }
        Ok(files)
    }

    /// What differs between two commits.
    pub(crate) fn between(&self, old: &str, new: &str) -> Result<Differences, Error> {
        let args = ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", old, new];
        let listed = self.at_top().output(&args)?;
        let mut fields = names::fields(&listed);
        let entries = std::iter::from_fn(|| {
            let (about, path) = (fields.next()?, fields.next()?);
            let about: Vec<&str> = about.get(1..)?.split(' ').collect();
            Some((path, Difference::new(about.first()?, about.get(2)?, about.get(4)? != &"D")))
        });
        Ok(entries.collect())
    }

    /// What differs between HEAD and the tracked files.
    pub(crate) fn uncommitted(&self) -> Result<Differences, Error> {
        let fixed = "status --porcelain=v2 -z -uno --no-renames --ignore-submodules=none";
        let extent = (self.extent() != self.top).then(|| self.prefix());
        let args: Vec<&str> = fixed.split(' ').chain(["--"]).chain(extent.as_deref()).collect();
        let mut found = Differences::new();
        for entry in names::fields(&self.at_top().output(&args)?) {
            let fields: Vec<&str> =
                entry.splitn(if entry.starts_with('u') { 11 } else { 9 }, ' ').collect();
            let (path, difference) = match fields[..] {
                ["1", _, _, mode, _, _, id, _, path] => (path, Difference::new(mode, id, false)),
                ["u", _, _, _, mode, _, _, _, id, _, path] => {
                    (path, Difference::new(mode, id, false))
                }
                _ => continue,
            };
            let is_present = self.top.join(names::path(path)).symlink_metadata().is_ok();
            found.entry(path.to_owned()).or_insert(Difference { is_present, ..difference });
        }
        Ok(found)
    }

    /// What the work tree has that `commit` had not, in submodules too. `uncommitted` is what
    /// differs from `head`, and `overlooked` are the files that git has been told not to look at.
    pub(crate) fn changes(
        &self,
        commit: &str,
        head: &str,
        uncommitted: &Differences,
        overlooked: &[String],
    ) -> Result<BTreeMap<String, Touch>, Error> {
        let mut found =
            if commit == head { Differences::new() } else { self.between(commit, head)? };
        // Changed twice, or not looked at: these may be just as they were.
        let mut doubtful: Vec<&String> =
            uncommitted.keys().filter(|path| found.contains_key(*path)).collect();
        let unseen = self.entries_at(head, overlooked)?;
        doubtful.extend(unseen.keys());
        for (path, difference) in uncommitted.iter().chain(&unseen) {
            found.entry(path.clone()).or_insert_with(|| difference.clone()).is_present =
                difference.is_present;
        }
        for path in self.as_they_were(&doubtful, &found)? {
            found.remove(&path);
        }
        let mut changes = BTreeMap::new();
        for (path, Difference { before, is_present }) in found {
            let submodule = before.as_ref().filter(|[mode, _]| mode == SUBMODULE);
            match (
                submodule.and_then(|[_, id]| self.changes_in_submodule(&path, id)),
                before,
                is_present,
            ) {
                (Some(inner), ..) => changes.extend(inner),
                (None, None, false) => {}
                (None, None, true) => _ = changes.insert(path, Touch::Added),
                (None, Some(_), true) => _ = changes.insert(path, Touch::Changed),
                (None, Some(_), false) => _ = changes.insert(path, Touch::Deleted),
            }
        }
        Ok(changes)
    }

    /// `None` if it is not checked out or lacks that commit, and so can only be named as a whole.
    fn changes_in_submodule(&self, path: &str, commit: &str) -> Option<Vec<(String, Touch)>> {
        let inner = Self::at(&self.top.join(names::path(path)))?;
        let changes =
            inner.changes(commit, &inner.commit("HEAD").ok()?, &inner.uncommitted().ok()?, &[]);
        Some(
            changes
                .ok()?
                .into_iter()
                .map(|(file, touch)| (format!("{path}/{file}"), touch))
                .collect(),
        )
    }

    fn entries_at(&self, commit: &str, paths: &[String]) -> Result<Differences, Error> {
        let mut found = Differences::new();
        for some in paths.chunks(500) {
            let fixed = ["--literal-pathspecs", "ls-tree", "-z", commit, "--"];
            let args: Vec<&str> =
                fixed.into_iter().chain(some.iter().map(String::as_str)).collect();
            found.extend(names::fields(&self.at_top().output(&args)?).filter_map(|entry| {
                let (about, path) = entry.split_once('\t')?;
                let is_present = self.top.join(names::path(path)).symlink_metadata().is_ok();
                Some((
                    path.into(),
                    Difference::new(about.get(..6)?, about.rsplit(' ').next()?, is_present),
                ))
            }));
        }
        Ok(found)
    }

    /// Those of `paths` that are files, and hold what they held before.
    fn as_they_were(&self, paths: &[&String], found: &Differences) -> Result<Vec<String>, Error> {
        let files = paths.iter().filter_map(|&path| {
            let [_, id] = found.get(path)?.before.as_ref()?;
            let is_file = self.top.join(names::path(path)).symlink_metadata().ok()?.is_file();
            (is_file && !path.contains('\n')).then_some((path, id))
        });
        let files: Vec<(&String, &String)> = files.collect();
        let request =
            files.iter().flat_map(|(path, _)| [b"./".to_vec(), names::bytes(path), vec![b'\n']]);
        let request: Vec<u8> = request.flatten().collect();
        let mut same = Vec::new();
        // A file may have been committed before the rule that now converts its line ends.
        for filters in ["--filters", "--no-filters"].into_iter().filter(|_| !files.is_empty()) {
            let ids =
                self.at_top().ask(&["hash-object", "--stdin-paths", filters], request.clone())?;
            let ids = String::from_utf8_lossy(&ids.unwrap_or_default()).into_owned();
            let unchanged = files.iter().zip(ids.lines()).filter(|((_, then), now)| then == now);
            same.extend(unchanged.map(|((path, _), _)| (*path).clone()));
        }
        Ok(same)
    }
}
