//! What git says at one moment. Each question is asked once, and outside git each answer is empty.

use std::cell::{OnceCell, RefCell};
use std::thread::{self, JoinHandle};

use gates_core::Ledger;
use gates_core::text::decode;

use super::LARGEST_READ;
use crate::git::{Commit, Differences, Index, Ref, Version, base_among};
use crate::memo::{Memo, once};
use crate::{Error, Git, paths};

/// Where HEAD is.
#[derive(Clone, Debug, Default)]
pub(crate) struct Head {
    /// `None` before the first commit.
    pub commit: Option<String>,
    /// `None` when HEAD is detached.
    pub branch: Option<String>,
    /// The latest commit of the base branch that HEAD holds.
    pub merge_base: Option<String>,
    /// Whether others' work can arrive from there, as it cannot into a base branch with no remote.
    pub has_upstream: bool,
    pub is_on_base: bool,
}

#[derive(Debug)]
pub(crate) struct Repository<'p> {
    /// `None` outside git, and where git is not installed.
    pub git: Option<&'p Git>,
    /// The base branch that the settings name.
    base_branch: Option<&'p str>,
    refs: GitCall<Vec<Ref>>,
    index: GitCall<Index>,
    status: GitCall<Differences>,
    head: OnceCell<Head>,
    answers: Memo<Vec<String>, Option<String>>,
    logs: Memo<String, Vec<Commit>>,
}

/// A call to git that can be started before its answer is needed.
#[derive(Debug)]
struct GitCall<T> {
    ask: fn(&Git) -> Result<T, Error>,
    running: RefCell<Option<JoinHandle<Result<T, Error>>>>,
    answer: OnceCell<T>,
}

impl<T: Default + Send + 'static> GitCall<T> {
    fn new(ask: fn(&Git) -> Result<T, Error>) -> Self {
        Self { ask, running: RefCell::default(), answer: OnceCell::new() }
    }

    fn start(&self, git: &Git) {
        if self.answer.get().is_none() && self.running.borrow().is_none() {
            let (ask, git) = (self.ask, git.clone());
            self.running.replace(thread::Builder::new().spawn(move || ask(&git)).ok());
        }
    }

    fn answer(&self, git: Option<&Git>) -> Result<&T, Error> {
        once(&self.answer, || match self.running.take() {
            Some(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            None => git.map_or_else(|| Ok(T::default()), self.ask),
        })
    }
}

impl<'p> Repository<'p> {
    pub(super) fn new(git: Option<&'p Git>, base_branch: Option<&'p str>) -> Self {
        Self {
            git,
            base_branch,
            refs: GitCall::new(Git::refs),
            index: GitCall::new(Git::index),
            status: GitCall::new(Git::uncommitted),
            head: OnceCell::new(),
            answers: Memo::default(),
            logs: Memo::default(),
        }
    }

    /// Starts, side by side, the three calls that every comparison needs.
    pub(crate) fn prefetch(&self) {
        if let Some(git) = self.git {
            self.index.start(git);
            self.status.start(git);
            self.refs.start(git);
        }
    }

    pub(crate) fn index(&self) -> Result<&Index, Error> {
        self.index.answer(self.git)
    }

    /// What differs between HEAD and the tracked files, by paths from the top of the work tree.
    pub(super) fn status(&self) -> Result<&Differences, Error> {
        self.status.answer(self.git)
    }

    /// The root-relative `path`, from the top of the work tree.
    fn path_from_top(&self, path: &str) -> String {
        paths::beside_folder(&self.git.map(Git::prefix).unwrap_or_default(), path)
    }

    pub(crate) fn head(&self) -> Result<&Head, Error> {
        once(&self.head, || {
            let refs = self.refs.answer(self.git)?;
            let (commit, name) = match refs.iter().find(|one| one.is_checked_out) {
                Some(current) => (Some(current.commit.clone()), Some(current.name.clone())),
                None => (self.resolve("HEAD")?, self.answer(&["symbolic-ref", "--quiet", "HEAD"])?),
            };
            let branch = name.map(|name| name.trim_start_matches("refs/heads/").to_owned());
            let base = base_among(refs, self.base_branch);
            let merge_base = match base.zip(commit.as_ref()) {
                Some((base, head)) => self.common_ancestor(&base.commit, head)?,
                None => None,
            };
            let is_on_base = branch.is_some() && base.and_then(Ref::branch) == branch.as_deref();
            let has_upstream = base.is_some_and(|base| !base.is_checked_out);
            Ok(Head { commit, branch, merge_base, has_upstream, is_on_base })
        })
    }

    /// The commit that `revision` names, if it names one.
    pub(crate) fn resolve(&self, revision: &str) -> Result<Option<String>, Error> {
        self.answer(&["rev-parse", "--verify", "--quiet", revision])
    }

    /// The latest commit that both hold. `None` too if git no longer has one of them.
    pub(crate) fn common_ancestor(&self, one: &str, other: &str) -> Result<Option<String>, Error> {
        if one == other {
            return Ok(Some(one.to_owned()));
        }
        let exists = |commit: &str| self.resolve(&format!("{commit}^{{commit}}"));
        self.answer(&["merge-base", one.min(other), one.max(other)])
            .or_else(|error| exists(one)?.and(exists(other)?).map_or(Ok(None), |_| Err(error)))
    }

    pub(crate) fn descends(&self, commit: &str, from: &str) -> Result<bool, Error> {
        Ok(self.common_ancestor(from, commit)?.as_deref() == Some(from))
    }

    /// The commits after `since` and up to `tip`, oldest first, merges included.
    pub(crate) fn commits_between(&self, since: &str, tip: &str) -> Result<Vec<String>, Error> {
        self.lines(&["rev-list", "--reverse", tip, "--not", since])
    }

    /// Those of them that are no merge and touch `paths`, or with no path, anything.
    pub(crate) fn log(&self, since: &str, tip: &str, paths: &[&str]) -> Result<Vec<Commit>, Error> {
        let Some(git) = self.git.filter(|_| since != tip) else { return Ok(Vec::new()) };
        self.logs.get_or(format!("{since}..{tip} {paths:?}"), || git.log(since, tip, paths))
    }

    /// The latest commit that touched `path`.
    pub(crate) fn last_commit_of(&self, path: &str) -> Result<Option<String>, Error> {
        Ok(self.lines(&["--literal-pathspecs", "rev-list", "-1", "HEAD", "--", path])?.pop())
    }

    /// Whether `branch` may once have been at `commit`, as it may if git keeps no log of it.
    pub(crate) fn may_have_been_at(&self, branch: &str, commit: &str) -> Result<bool, Error> {
        let name = format!("refs/heads/{branch}");
        let fork_point = ["merge-base", "--fork-point", &name, commit];
        Ok(self.answer(&["reflog", "exists", &name])?.is_none()
            || self.answer(&fork_point).is_ok_and(|found| found.as_deref() == Some(commit)))
    }

    /// The tips of the branches that hold `commit`, and that HEAD does not hold.
    pub(crate) fn unmerged_branches(&self, commit: &str) -> Result<Vec<String>, Error> {
        let list = ["for-each-ref", "--format=%(objectname)", "--no-merged", "HEAD", "--contains"];
        self.lines(&[&list[..], &[commit, "refs/heads"]].concat())
    }

    /// The revisions in which stashes keep their files, tracked or not.
    pub(crate) fn stashes(&self) -> Result<Vec<String>, Error> {
        let stashes = self.lines(&["stash", "list", "--format=%H"])?.into_iter();
        // The third parent of a stash holds the untracked files.
        Ok(stashes.flat_map(|stash| [stash.clone(), stash + "^3"]).collect())
    }

    pub(super) fn user_email(&self) -> Result<Option<String>, Error> {
        self.answer(&["config", "user.email"])
    }

    /// Whether the index has any file beneath `folder`.
    pub(crate) fn tracks_any_in(&self, folder: &str) -> bool {
        self.index().is_ok_and(|index| index.has_beneath(&self.path_from_top(folder)))
    }

    /// Whether HEAD has a file at `path`.
    pub(super) fn is_committed(&self, path: &str) -> Result<bool, Error> {
        let path = self.path_from_top(path);
        Ok(match self.status()?.get(&path) {
            Some(difference) => difference.was_present(),
            None => self.index()?.has(&path),
        })
    }

    pub(super) fn is_sparse(&self) -> Result<bool, Error> {
        let setting = || self.answer(&["config", "--type=bool", "core.sparseCheckout"]);
        Ok(!self.index()?.skipped.is_empty() && setting()?.as_deref() == Some("true"))
    }

    /// Whether the file at `path` is absent only because a sparse checkout leaves it out.
    pub(crate) fn is_sparse_at(&self, path: &str) -> Result<bool, Error> {
        Ok(self.is_sparse()? && self.index()?.skipped.contains(&self.path_from_top(path)))
    }

    /// The ledger that each version holds, if it is there.
    pub(crate) fn ledgers(&self, versions: &[Version]) -> Result<Vec<Option<Ledger>>, Error> {
        Ok(self.small_files(versions)?.into_iter().map(|it| it.map(Ledger::from_bytes)).collect())
    }

    /// The text that each version holds, if it is there. One larger than a ledger holds none.
    pub(crate) fn texts(&self, versions: &[Version]) -> Result<Vec<Option<String>>, Error> {
        let text = |bytes: Vec<u8>| {
            if bytes.len() > Ledger::MAX_BYTES { String::new() } else { decode(bytes) }
        };
        Ok(self.small_files(versions)?.into_iter().map(|it| it.map(text)).collect())
    }

    /// What each version holds, if it is there. One over [`LARGEST_READ`] holds nothing.
    pub(crate) fn blobs(&self, versions: &[Version]) -> Result<Vec<Option<Vec<u8>>>, Error> {
        let git = self.git.ok_or(Error::NoGit)?;
        let blobs = git.contents(versions, LARGEST_READ)?.into_iter().zip(versions);
        let blobs = blobs.map(|(blob, it)| blob.or_else(|| git.in_submodule(it, LARGEST_READ)));
        let within_limit =
            |blob: Vec<u8>| if blob.len() > LARGEST_READ { Vec::new() } else { blob };
        Ok(blobs.map(|blob| blob.map(within_limit)).collect())
    }

    /// What each version holds, if it is there, up to one byte past the size of a ledger.
    pub(super) fn small_files(&self, versions: &[Version]) -> Result<Vec<Option<Vec<u8>>>, Error> {
        let nothing = || Ok(vec![None; versions.len()]);
        self.git.map_or_else(nothing, |git| git.contents(versions, Ledger::MAX_BYTES))
    }

    /// What `git ARGS` prints, or `None` if its answer is no.
    fn answer(&self, args: &[&str]) -> Result<Option<String>, Error> {
        let Some(git) = self.git else { return Ok(None) };
        self.answers.get_or(args.iter().map(|&it| it.to_owned()).collect(), || git.answer(args))
    }

    fn lines(&self, args: &[&str]) -> Result<Vec<String>, Error> {
        Ok(self.answer(args)?.unwrap_or_default().lines().map(str::to_owned).collect())
    }
}
