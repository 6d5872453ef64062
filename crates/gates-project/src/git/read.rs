//! Git's refs, index, ignore rules and log, as typed values. Paths here start at the top of the
//! work tree, unless they are said not to.

use std::path::{Path, PathBuf};

use gates_core::observe::{Commit, Ref, names, paths};

use super::Git;
use crate::Error;

/// An entry of the index.
#[derive(Debug)]
pub(crate) struct Indexed {
    pub path: String,
    /// Whether git has been told not to look at the file.
    pub is_overlooked: bool,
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
            self.dir.join("config.worktree"),
        ];
        let settings = self.at_top().fields(&["config", "--list", "--show-origin", "-z"])?;
        let place = |from: &Path, path: &str| match path.strip_prefix("~/") {
            Some(inside) => home.join(inside),
            None => from.join(path),
        };
        for [origin, setting] in settings.as_chunks().0 {
            let origin = place(&self.top, origin.strip_prefix("file:").unwrap_or_default());
            match setting.split_once('\n') {
                Some(("core.excludesfile", path)) => files.push(place(&self.top, path)),
                Some((key, path)) if key.starts_with("include") => {
                    files.push(place(&origin.with_file_name(""), path))
                }
                _ => {}
            }
            files.push(origin);
        }
        files.sort();
        files.dedup();
        Ok(files)
    }

    /// The commits after `since` and up to `tip` that touch `places`, oldest first. These paths
    /// start at the project root.
    pub(crate) fn log(
        &self,
        since: &str,
        tip: &str,
        places: &[&str],
    ) -> Result<Vec<Commit>, Error> {
        let fixed = "--literal-pathspecs log -z --name-only --no-renames --no-merges --full-history \
                     --reverse --topo-order --no-show-signature --no-follow --no-relative \
                     --format=%x01%H%x01%ce";
        let args =
            fixed.split(' ').chain([tip, "--not", since, "--"]).chain(places.iter().copied());
        let (mut commits, prefix) = (Vec::<Commit>::new(), self.prefix());
        for field in names::fields(&self.output(&Vec::from_iter(args))?) {
            let field = field.trim_start_matches('\n');
            if let Some((id, committer)) =
                field.strip_prefix('\x01').and_then(|it| it.split_once('\x01'))
            {
                commits.push(Commit {
                    id: id.into(),
                    committer: committer.into(),
                    paths: Vec::new(),
                });
            } else if let Some(last) = commits.last_mut() {
                last.paths.push(paths::from_folder(&prefix, field.into()));
            }
        }
        Ok(commits)
    }
}
