//! Which files git tracks, and which it ignores. Paths here start at the top of the work tree.

use gates_core::text::sha256_hex;

use super::Git;
use crate::{Error, names};

/// The entries of git's index.
#[derive(Debug, Default)]
pub(crate) struct Index {
    /// In order.
    paths: Vec<String>,
    /// Those that are marked `skip-worktree` or `assume-unchanged`, so that git does not look at them.
    pub skipped: Vec<String>,
    /// As git listed them, with their modes and object ids.
    listed: Vec<u8>,
}

impl Index {
    pub(crate) fn has(&self, path: &str) -> bool {
        self.paths.binary_search_by(|it| it.as_str().cmp(path)).is_ok()
    }

    /// Whether it has any file beneath `folder`.
    pub(crate) fn has_beneath(&self, folder: &str) -> bool {
        let start = format!("{folder}/");
        let first = self.paths.get(self.paths.partition_point(|it| *it < start));
        first.is_some_and(|path| path.starts_with(&start))
    }

    pub(crate) fn digest(&self) -> String {
        sha256_hex(&self.listed)
    }
}

impl Git {
    pub(crate) fn index(&self) -> Result<Index, Error> {
        let listed = self.at_top().output(&["ls-files", "-z", "-v", "--stage"])?;
        let (mut paths, mut skipped) = (Vec::new(), Vec::new());
        for entry in listed.split(|&byte| byte == 0) {
            let Some(tab) = memchr::memchr(b'\t', entry) else { continue };
            let path = names::text(&entry[tab + 1..]);
            if entry[0] == b'S' || entry[0].is_ascii_lowercase() {
                skipped.push(path.clone());
            }
            paths.push(path);
        }
        paths.sort_unstable();
        Ok(Index { paths, skipped, listed })
    }

    /// Those of `paths` that git's rules ignore.
    pub(crate) fn ignored(&self, paths: &[&str]) -> Result<Vec<String>, Error> {
        // The dot keeps a name that starts with a colon from being read as a pathspec.
        let request = paths.iter().flat_map(|path| [b"./".to_vec(), names::bytes(path), vec![0]]);
        let args = ["check-ignore", "-z", "--stdin", "--no-index"];
        let listed =
            self.at_top().ask(&args, &Vec::from_iter(request.flatten()))?.unwrap_or_default();
        Ok(names::fields(&listed)
            .filter_map(|path| Some(path.strip_prefix("./")?.into()))
            .collect())
    }
}
