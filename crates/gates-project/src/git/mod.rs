//! Reads from git. Nothing here changes a work tree, an index or a ref.

mod branch;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use crate::Error;

/// Set inside git's own hooks, where they would point a command at the wrong place.
const REDIRECTING_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR"];

/// The git work tree around a project. Commands run in the project's root.
#[derive(Clone, Debug)]
pub struct Git {
    root: PathBuf,
    top: PathBuf,
    /// This work tree's own git folder.
    dir: PathBuf,
}

impl Git {
    /// The work tree that the folder `root` is in.
    pub fn containing(root: &Path) -> Option<Self> {
        root.ancestors().find_map(|top| {
            let marker = top.join(".git");
            let dir = match fs::metadata(&marker).ok()? {
                metadata if metadata.is_file() => {
                    top.join(fs::read_to_string(&marker).ok()?.strip_prefix("gitdir:")?.trim())
                }
                _ => marker,
            };
            Some(Self { root: root.to_owned(), top: top.to_owned(), dir })
        })
    }

    /// The top folder of the work tree.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// What `git ARGS` prints.
    pub fn output<T: AsRef<OsStr>>(&self, args: &[T]) -> Result<Vec<u8>, Error> {
        self.feed(args, None)
    }

    /// What `git ARGS` prints, less the line end.
    pub fn text<T: AsRef<OsStr>>(&self, args: &[T]) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&self.output(args)?).trim_end().to_owned())
    }

    /// The NUL-ended fields that `git ARGS` prints.
    pub fn fields<T: AsRef<OsStr>>(&self, args: &[T]) -> Result<Vec<String>, Error> {
        let output = self.output(args)?;
        Ok(String::from_utf8_lossy(&output).split_terminator('\0').map(str::to_owned).collect())
    }

    /// The root-relative `path` as it is at `revision`.
    pub fn file_at(&self, revision: &str, path: &str) -> Option<Vec<u8>> {
        self.output(&["cat-file", "blob", &format!("{revision}:./{path}")]).ok()
    }

    /// The commit that `reference` names.
    pub fn commit(&self, reference: &str) -> Result<String, Error> {
        let name = format!("{reference}^{{commit}}");
        self.text(&["rev-parse", "--verify", "--quiet", "--end-of-options", &name]).map_err(
            |error| {
                if self.text(&["rev-parse", "--git-dir"]).is_err() {
                    return error;
                }
                Error::Base {
                    cause: format!("git does not know `{reference}`"),
                    remedy: self.fetch(reference),
                }
            },
        )
    }

    /// The commit at which HEAD parted from `reference`.
    pub fn merge_base(&self, reference: &str) -> Result<String, Error> {
        self.text(&["merge-base", &self.commit(reference)?, "HEAD"]).map_err(|_| {
            match self.is_shallow() {
                true => Error::Base {
                    cause: format!(
                        "this clone is too shallow to reach the merge base with `{reference}`"
                    ),
                    remedy: "git fetch --unshallow origin".to_owned(),
                },
                false => Error::Git {
                    command: "merge-base".into(),
                    cause: format!("HEAD shares no history with `{reference}`"),
                },
            }
        })
    }

    /// Gives the folder `copy` a repository of its own, with this one's refs and HEAD. It borrows
    /// this one's objects, and nothing done in it can reach back.
    pub fn mirror_into(&self, copy: &Path) -> Result<(), Error> {
        let dir = copy.join(".git");
        let clone = [
            "-c",
            "clone.defaultRemoteName=origin",
            "clone",
            "--quiet",
            "--mirror",
            "--shared",
            "--template=",
            "--",
        ]
        .map(OsStr::new);
        self.output(&[clone.as_slice(), &[self.top.as_ref(), dir.as_ref()]].concat())?;
        let mirror = Self { root: copy.to_owned(), top: copy.to_owned(), dir };
        mirror.output(&["config", "core.bare", "false"])?;
        mirror.output(&["config", "--remove-section", "remote.origin"])?;
        // Either can be missing: private ignore rules, and a first commit.
        _ = fs::create_dir_all(mirror.dir.join("info"));
        _ = fs::copy(self.common_dir().join("info/exclude"), mirror.dir.join("info/exclude"));
        _ = mirror.output(&["read-tree", "HEAD"]);
        Ok(())
    }

    fn is_shallow(&self) -> bool {
        self.common_dir().join("shallow").exists()
    }

    /// The command that would make `reference` known.
    fn fetch(&self, reference: &str) -> String {
        let depth = if self.is_shallow() { " --unshallow" } else { "" };
        let is_commit =
            reference.len() >= 7 && reference.bytes().all(|byte| byte.is_ascii_hexdigit());
        let refspec = match reference.strip_prefix("origin/") {
            _ if is_commit || reference.contains(['~', '^']) => {
                return format!("git fetch{depth} origin");
            }
            Some(branch) => format!("{branch}:refs/remotes/origin/{branch}"),
            None => format!("{reference}:{reference}"),
        };
        format!("git fetch{depth} origin {}", gates_core::text::shell_word(&refspec))
    }

    pub(crate) fn feed<T: AsRef<OsStr>>(
        &self,
        args: &[T],
        input: Option<String>,
    ) -> Result<Vec<u8>, Error> {
        let failed = |cause: String| {
            let command = args.first().map(|name| name.as_ref().to_string_lossy().into_owned());
            Error::Git { command: command.unwrap_or_default(), cause }
        };
        // A file system monitor is a command from the repository's settings, so it must not run.
        let fixed = ["--no-optional-locks", "-c", "core.fsmonitor=false"].map(OsStr::new);
        let command = duct::cmd("git", fixed.into_iter().chain(args.iter().map(AsRef::as_ref)));
        let command =
            REDIRECTING_VARIABLES.iter().fold(command, |command, name| command.env_remove(name));
        let command =
            input.map_or_else(|| command.stdin_null(), |input| command.stdin_bytes(input));
        let output = command.dir(&self.root).stdout_capture().stderr_capture().unchecked().run();
        let output = output.map_err(|error| failed(error.to_string()))?;
        match output.status.success() {
            true => Ok(output.stdout),
            false => Err(failed(String::from_utf8_lossy(&output.stderr).trim().to_owned())),
        }
    }

    /// Whether git tracks the root-relative `path`, whose file name is rare. The index is
    /// searched for the name first, so the usual answer costs no process.
    pub(crate) fn tracks(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        let index = fs::read(self.dir.join("index")).unwrap_or_default();
        let is_split = || memchr::memmem::find(&index, b"link\0\0").is_some();
        (memchr::memmem::find(&index, name.as_bytes()).is_some() || is_split())
            && !self.output(&["ls-files", "--", path]).is_ok_and(|listed| listed.is_empty())
    }

    fn common_dir(&self) -> PathBuf {
        let named = fs::read_to_string(self.dir.join("commondir"));
        named.map_or_else(|_| self.dir.clone(), |path| self.dir.join(path.trim()))
    }
}
