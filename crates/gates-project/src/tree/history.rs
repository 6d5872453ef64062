//! How the work tree stands to its commits. Each answer is git's, and is kept for as long as the
//! refs, or the files too, stay as they were.

use std::collections::BTreeMap;

use gates_core::Ledger;
use gates_core::baseline::Touch;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::{Tree, mark};
use crate::git::{Commit, Differences, Ref};
use crate::{Error, Git, files, names};

const ANSWERS: &str = "git-answers-1";

/// By path from the project root, what has been done to each file since some commit.
pub(crate) type Changes = BTreeMap<String, Touch>;

/// What an answer rests on.
#[derive(Clone, Copy)]
enum Ground {
    Refs,
    RefsAndFiles,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Shelf {
    /// A mark of what these rest on, if that was noted.
    ground: Option<u64>,
    answers: BTreeMap<String, Box<RawValue>>,
    #[serde(skip)]
    is_checked: bool,
}

#[derive(Debug, Default)]
pub(super) struct Answers {
    shelves: Option<[Shelf; 2]>,
    has_news: bool,
}

impl Answers {
    pub(super) fn doubt(&mut self) {
        self.shelves.iter_mut().flatten().for_each(|shelf| shelf.is_checked = false);
    }

    pub(super) fn news(&mut self) -> Option<(&'static str, Vec<u8>)> {
        let shelves = self.shelves.as_ref().filter(|_| std::mem::take(&mut self.has_news))?;
        Some((ANSWERS, serde_json::to_vec(shelves).ok()?))
    }
}

/// Where HEAD is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Position {
    /// `None` before the first commit.
    pub head: Option<String>,
    /// `None` when HEAD is detached.
    pub branch: Option<String>,
    /// The latest commit of the base branch that HEAD holds.
    pub fork: Option<String>,
    /// Whether others' work can arrive from there, as it cannot into a base branch with no remote.
    pub has_upstream: bool,
    pub is_on_base: bool,
}

/// The files as a task found them: a commit, and what has arrived from the base branch since.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub commit: String,
    /// For each file that others have changed, the revision that holds their version.
    pub arrived: BTreeMap<String, String>,
}

/// A commit that has reached the base branch.
pub(crate) struct Arrival {
    pub commit: Commit,
    /// Whether the task made it.
    pub is_own: bool,
}

impl Origin {
    pub(crate) fn at(commit: &str) -> Self {
        Self { commit: commit.to_owned(), ..Self::default() }
    }

    /// How git names the file at `path` as the task found it.
    pub(crate) fn name(&self, path: &str) -> String {
        format!("{}:./{path}", self.arrived.get(path).unwrap_or(&self.commit))
    }

    /// The names of all `paths`. For many, it pays to look up their ids first.
    pub(crate) fn names(&self, git: &Git, paths: &[&String]) -> Result<Vec<String>, Error> {
        let own = paths.iter().map(|path| path.as_str());
        let own = own.filter(|&path| paths.len() > 100 && !self.arrived.contains_key(path));
        let files = git.files_at(&self.commit, &Vec::from_iter(own))?.into_iter();
        let mut ids: BTreeMap<String, String> = files.map(|file| (file.path, file.name)).collect();
        Ok(paths.iter().map(|&path| ids.remove(path).unwrap_or_else(|| self.name(path))).collect())
    }
}

impl Tree<'_> {
    fn shelf(&mut self, ground: Ground) -> Result<&mut Shelf, Error> {
        let at = ground as usize;
        let stored = || serde_json::from_slice(&self.stored(ANSWERS)).unwrap_or_default();
        let loaded = self.answers.shelves.is_none().then(stored);
        let is_checked =
            self.answers.shelves.as_ref().is_some_and(|shelves| shelves[at].is_checked);
        let now = if is_checked || !self.is_lasting { None } else { Some(self.mark_of(ground)?) };
        let shelf = &mut self.answers.shelves.get_or_insert_with(|| loaded.unwrap_or_default())[at];
        if !is_checked && (now.is_none() || shelf.ground != now) {
            *shelf = Shelf { ground: now, ..Shelf::default() };
        }
        shelf.is_checked = true;
        Ok(shelf)
    }

    fn mark_of(&mut self, ground: Ground) -> Result<u64, Error> {
        let refs = mark((self.git.map(Git::refs_mark), &self.project.config().base));
        let Ground::RefsAndFiles = ground else { return Ok(refs) };
        let (listing, sights) = (self.listing()?, self.listed()?);
        let contents: Vec<_> = sights.iter().map(|sight| sight.content).collect();
        Ok(mark((refs, &listing.index, &listing.files, contents)))
    }

    fn recall_on<T: Serialize + DeserializeOwned + Default>(
        &mut self,
        ground: Ground,
        question: &str,
        ask: impl FnOnce(&mut Self, &Git) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let Some(git) = self.git else { return Ok(T::default()) };
        let known = self.shelf(ground)?.answers.get(question);
        if let Some(answer) = known.and_then(|raw| serde_json::from_str(raw.get()).ok()) {
            return Ok(answer);
        }
        let answer = match ask(self, git) {
            Err(error) if self.does_without_git(&error) => return Ok(T::default()),
            answer => answer?,
        };
        self.shelf(ground)?
            .answers
            .extend(to_raw_value(&answer).map(|raw| (question.to_owned(), raw)));
        self.answers.has_news = true;
        Ok(answer)
    }

    /// The answer to a `question` that only the refs bear on. Outside git it is the default.
    pub(crate) fn recall<T: Serialize + DeserializeOwned + Default>(
        &mut self,
        question: &str,
        ask: impl FnOnce(&mut Self, &Git) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.recall_on(Ground::Refs, question, ask)
    }

    /// The line that `git ARGS` prints, or `None` if its answer is no.
    pub(crate) fn answer(&mut self, args: &[&str]) -> Result<Option<String>, Error> {
        self.recall(&args.join(" "), |_, git| git.answer(args))
    }

    pub(crate) fn position(&mut self) -> Result<Position, Error> {
        self.recall("position", |tree, git| {
            let refs = git.refs()?;
            let current = refs.iter().find(|one| one.is_checked_out);
            let head = match current {
                Some(current) => Some(current.commit.clone()),
                None => git.answer(&["rev-parse", "--verify", "--quiet", "HEAD"])?,
            };
            let name = current.map(|current| current.name.clone());
            let name = name.map_or_else(
                || git.answer(&["symbolic-ref", "--quiet", "HEAD"]),
                |name| Ok(Some(name)),
            )?;
            let branch = name.map(|name| name.trim_start_matches("refs/heads/").to_owned());
            let base = base_among(&refs, tree.project.config().base.as_deref());
            let fork = match base.zip(head.as_ref()) {
                Some((base, head)) => tree.common_ancestor(&base.commit, head)?,
                None => None,
            };
            let is_on_base = base.zip(branch.as_ref()).is_some_and(|(base, branch)| {
                base.name.split_once('/').and_then(|(_, rest)| short_name(rest)) == Some(branch)
            });
            let has_upstream = base.is_some_and(|base| !base.is_checked_out);
            Ok(Position { head, branch, fork, has_upstream, is_on_base })
        })
    }

    /// The latest commit that both hold. `None` too if git no longer has one of them.
    pub(crate) fn common_ancestor(
        &mut self,
        one: &str,
        other: &str,
    ) -> Result<Option<String>, Error> {
        if one == other {
            return Ok(Some(one.to_owned()));
        }
        self.recall(&format!("merge-base {one} {other}"), |_, git| {
            let exists = |commit: &str| {
                git.answer(&["rev-parse", "--verify", "--quiet", &format!("{commit}^{{commit}}")])
            };
            git.answer(&["merge-base", one, other]).or_else(|error| {
                match exists(one)?.and(exists(other)?) {
                    Some(_) => Err(error),
                    None => Ok(None),
                }
            })
        })
    }

    pub(crate) fn descends(&mut self, commit: &str, from: &str) -> Result<bool, Error> {
        Ok(self.common_ancestor(from, commit)?.as_deref() == Some(from))
    }

    /// The commits that `args` select, oldest first, with paths from the project root.
    pub(crate) fn log(&mut self, args: &[&str]) -> Result<Vec<Commit>, Error> {
        self.recall(&format!("log {}", args.join(" ")), |_, git| {
            let (mut commits, prefix) = (git.log(args)?, git.prefix());
            let paths = commits.iter_mut().flat_map(|commit| &mut commit.paths);
            paths.for_each(|path| *path = names::from_folder(&prefix, std::mem::take(path)));
            Ok(commits)
        })
    }

    /// The ledger that each `revision:./path` holds, if it holds one.
    pub(crate) fn ledgers(&mut self, names: &[String]) -> Result<Vec<Option<Ledger>>, Error> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let mut ledgers = self.recall(&format!("ledgers {}", mark(names)), |_, git| {
            Ok(Vec::from_iter(
                git.blobs(names)?.into_iter().map(|blob| blob.map(Ledger::from_bytes)),
            ))
        })?;
        ledgers.resize(names.len(), None);
        Ok(ledgers)
    }

    /// The text that each `revision:./path` holds, if it is there and no larger than a ledger.
    pub(crate) fn texts(&mut self, names: &[String]) -> Result<Vec<Option<String>>, Error> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let mut texts = self.recall(&format!("texts {}", mark(names)), |_, git| {
            let blobs = git.blobs_up_to(names, Ledger::MAX_BYTES)?.into_iter();
            Ok(Vec::from_iter(blobs.map(|blob| blob.map(gates_core::text::decode))))
        })?;
        texts.resize(names.len(), None);
        Ok(texts)
    }

    /// What the work tree has that `commit` had not.
    pub(crate) fn changes_since(&mut self, commit: &str) -> Result<Changes, Error> {
        self.recall_on(Ground::RefsAndFiles, &format!("changes {commit}"), |tree, git| {
            let (uncommitted, prefix) = (tree.uncommitted()?, git.prefix());
            let head = tree.position()?.head.unwrap_or_default();
            let mut overlooked = tree.listing()?.overlooked.clone();
            if !overlooked.is_empty() && tree.is_sparse()? {
                overlooked.retain(|path| git.top().join(names::path(path)).exists());
            }
            let changes = git.changes(commit, &head, &uncommitted, &overlooked)?.into_iter();
            Ok(changes.map(|(path, touch)| (names::from_folder(&prefix, path), touch)).collect())
        })
    }

    /// What differs between HEAD and the work tree, untracked files included.
    fn uncommitted(&mut self) -> Result<Differences, Error> {
        self.recall_on(Ground::RefsAndFiles, "status", |tree, git| {
            let (tracked, listing) = std::thread::scope(|scope| {
                let tracked = scope.spawn(|| git.uncommitted());
                let listing = tree.listing();
                (tracked.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), listing)
            });
            let (mut found, prefix) = (tracked?, git.prefix());
            for path in &listing?.untracked {
                let path =
                    files::slashed(&files::normalize(&std::path::Path::new(&prefix).join(path)));
                found.entry(path).or_default().is_present = true;
            }
            Ok(found)
        })
    }

    fn is_sparse(&mut self) -> Result<bool, Error> {
        Ok(self.answer(&["config", "--type=bool", "core.sparseCheckout"])?.as_deref()
            == Some("true"))
    }

    /// Whether the file at `path` is absent only because a sparse checkout leaves it out.
    pub(crate) fn is_left_out(&mut self, path: &str) -> Result<bool, Error> {
        let Some(git) = self.git else { return Ok(false) };
        Ok(self.is_sparse()?
            && self.listing()?.overlooked.contains(&names::join(&git.prefix(), path)))
    }

    /// What the task that began at `origin` has done to the files.
    pub(crate) fn changes(&mut self, origin: &Origin) -> Result<Changes, Error> {
        let mut changes = self.changes_since(&origin.commit)?;
        changes.retain(|path, _| !origin.arrived.contains_key(path));
        for revision in std::collections::BTreeSet::from_iter(origin.arrived.values()) {
            let later = self.changes_since(revision)?.into_iter();
            changes.extend(later.filter(|(path, _)| origin.arrived.get(path) == Some(revision)));
        }
        Ok(changes)
    }

    /// The origin of a task that began at `commit` and made the `own` commits. If HEAD has left
    /// that commit behind, as after a rebase, it is where the two parted.
    pub(crate) fn origin(&mut self, commit: &str, own: &[String]) -> Result<Option<Origin>, Error> {
        let Position { head: Some(head), fork, has_upstream, .. } = self.position()? else {
            return Ok(None);
        };
        let start = self.common_ancestor(commit, &head)?.or(fork.clone()).unwrap_or(head);
        let fork = fork.filter(|_| has_upstream);
        let known =
            fork.as_ref().map(|fork| self.common_ancestor(&start, fork)).transpose()?.flatten();
        let Some((known, fork)) = known.zip(fork).filter(|(known, fork)| known != fork) else {
            return Ok(Some(Origin::at(&start)));
        };
        self.recall(&format!("origin {start} {}", mark(own)), |tree, git| {
            let paths = git.between(&known, &fork)?.into_keys();
            let paths = paths.map(|path| (names::from_folder(&git.prefix(), path), fork.clone()));
            let mut arrived: BTreeMap<String, String> = paths.collect();
            // The task's own commits are not undone by having reached the base branch.
            for Arrival { commit, is_own } in tree.arrivals(&start, own, &[])?.into_iter().rev() {
                let touched = commit.paths.into_iter().filter(|_| is_own);
                arrived.extend(touched.map(|path| (path, format!("{}^", commit.id))));
            }
            Ok(Some(Origin { commit: start.clone(), arrived }))
        })
    }

    /// The commits after `start` that touch `paths` and are in the base branch, oldest first.
    pub(crate) fn arrivals(
        &mut self,
        start: &str,
        own: &[String],
        paths: &[&str],
    ) -> Result<Vec<Arrival>, Error> {
        let Position { fork: Some(fork), has_upstream: true, is_on_base, .. } = self.position()?
        else {
            return Ok(Vec::new());
        };
        let user = self.answer(&["config", "user.email"])?.filter(|_| is_on_base);
        let commits = self.log(&[&[fork.as_str(), "--not", start, "--"], paths].concat())?;
        let is_own =
            |commit: &Commit| own.contains(&commit.id) || user.as_ref() == Some(&commit.committer);
        Ok(commits.into_iter().map(|commit| Arrival { is_own: is_own(&commit), commit }).collect())
    }
}

/// A branch's name without `heads/` or `remotes/NAME/`.
fn short_name(name: &str) -> Option<&str> {
    name.strip_prefix("heads/").or_else(|| Some(name.strip_prefix("remotes/")?.split_once('/')?.1))
}

/// The base branch: the one that is `named`, or else a remote's default, `main` or `master`.
fn base_among<'r>(refs: &'r [Ref], named: Option<&str>) -> Option<&'r Ref> {
    let find = |name: &str| refs.iter().find(|one| one.name == name);
    let on_a_remote = |branch: &str| {
        let is_it = |one: &&Ref| {
            one.name.starts_with("refs/remotes/") && short_name(&one.name[5..]) == Some(branch)
        };
        find(&format!("refs/remotes/origin/{branch}")).or_else(|| refs.iter().find(is_it))
    };
    let anywhere =
        |branch: &str| on_a_remote(branch).or_else(|| find(&format!("refs/heads/{branch}")));
    match named {
        Some(name) => find(&format!("refs/remotes/{name}")).or_else(|| anywhere(name)),
        None => on_a_remote("HEAD")
            .and_then(|head| find(&head.leads_to))
            .or_else(|| anywhere("main"))
            .or_else(|| anywhere("master")),
    }
}
