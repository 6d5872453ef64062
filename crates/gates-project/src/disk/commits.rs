//! Puts the questions about commits to git.

use std::collections::BTreeSet;

use gates_core::Ledger;
use gates_core::baseline::SETTINGS;
use gates_core::observe::{
    Changes, Commit, Commits, LARGEST_READ, Merged, Moment, Position, Ref, Version, base_among,
    mark, names, paths, places,
};

use super::Disk;
use super::answers::Answer;
use crate::git::Differences;
use crate::{Config, Error};

impl Commits for Disk<'_> {
    fn is_gits(error: &Error) -> bool {
        matches!(error, Error::Git { .. })
    }

    fn position(&mut self) -> Result<Position, Error> {
        self.recall("position", |disk, git| {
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
            let base = base_among(&refs, disk.project.config().base.as_deref());
            let fork = match base.zip(head.as_ref()) {
                Some((base, head)) => disk.common_ancestor(&base.commit, head)?,
                None => None,
            };
            let is_on_base = branch.is_some() && base.and_then(Ref::branch) == branch.as_deref();
            let has_upstream = base.is_some_and(|base| !base.is_checked_out);
            Ok(Position { head, branch, fork, has_upstream, is_on_base })
        })
    }

    fn common_ancestor(&mut self, one: &str, other: &str) -> Result<Option<String>, Error> {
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

    fn head(&mut self) -> Result<Option<String>, Error> {
        if self.knows("position") { Ok(self.position()?.head) } else { self.resolve("HEAD") }
    }

    fn resolve(&mut self, revision: &str) -> Result<Option<String>, Error> {
        self.answer(&["rev-parse", "--verify", "--quiet", revision])
    }

    fn commits_between(&mut self, since: &str, tip: &str) -> Result<Vec<String>, Error> {
        self.lines(&["rev-list", "--reverse", tip, "--not", since])
    }

    fn log(&mut self, since: &str, tip: &str, places: &[&str]) -> Result<Vec<Commit>, Error> {
        self.recall(&format!("log {since}..{tip} {places:?}"), |_, git| git.log(since, tip, places))
    }

    fn last_commit_of(&mut self, path: &str) -> Result<Option<String>, Error> {
        Ok(self.lines(&["--literal-pathspecs", "rev-list", "-1", "HEAD", "--", path])?.pop())
    }

    fn may_have_been_at(&mut self, branch: &str, commit: &str) -> Result<bool, Error> {
        let name = format!("refs/heads/{branch}");
        let fork_point = ["merge-base", "--fork-point", &name, commit];
        Ok(self.answer(&["reflog", "exists", &name])?.is_none()
            || self.answer(&fork_point).is_ok_and(|found| found.as_deref() == Some(commit)))
    }

    fn unmerged_branches(&mut self, commit: &str) -> Result<Vec<String>, Error> {
        let list = ["for-each-ref", "--format=%(objectname)", "--no-merged", "HEAD", "--contains"];
        self.lines(&[&list[..], &[commit, "refs/heads"]].concat())
    }

    fn stashes(&mut self) -> Result<Vec<String>, Error> {
        let stashes = self.lines(&["stash", "list", "--format=%H"])?.into_iter();
        // The third parent of a stash holds the untracked files.
        Ok(stashes.flat_map(|stash| [stash.clone(), stash + "^3"]).collect())
    }

    fn user_email(&mut self) -> Result<Option<String>, Error> {
        self.setting(&["config", "user.email"])
    }

    fn changed_between(&mut self, old: &str, new: &str) -> Result<Vec<String>, Error> {
        self.recall(&format!("between {old} {new}"), |_, git| {
            let (changed, prefix) = (git.between(old, new)?.into_keys(), git.prefix());
            Ok(changed.map(|path| paths::from_folder(&prefix, path)).collect())
        })
    }

    fn changes_from(&mut self, commit: &str, now: &mut Moment) -> Result<Changes, Error> {
        let is_sparse = !now.listing(self)?.overlooked.is_empty() && self.is_sparse()?;
        self.recall_of_files(&format!("changes {commit} {is_sparse}"), now, |disk, git, now| {
            let (uncommitted, prefix) = (disk.uncommitted(now)?, git.prefix());
            let head = disk.head()?.unwrap_or_default();
            let mut overlooked = now.listing(disk)?.overlooked.clone();
            overlooked.retain(|path| !is_sparse || git.top().join(names::path(path)).exists());
            let changes = git.changes(commit, &head, &uncommitted, &overlooked)?.into_iter();
            Ok(changes.map(|(path, touch)| (paths::from_folder(&prefix, path), touch)).collect())
        })
    }

    fn is_sparse_at(&mut self, path: &str, now: &mut Moment) -> Result<bool, Error> {
        let Some(git) = self.git else { return Ok(false) };
        Ok(now.listing(self)?.overlooked.contains(&paths::join(&git.prefix(), path))
            && self.is_sparse()?)
    }

    fn committed_ledgers(&mut self) -> Result<BTreeSet<String>, Error> {
        self.recall("ledger paths", |_, git| {
            Ok(git.files_at("HEAD", &places::PLACES)?.into_iter().map(|it| it.path).collect())
        })
    }

    fn merged(&mut self, commit: &str) -> Result<Merged, Error> {
        self.recall(&format!("merged {commit}"), |_, git| {
            let mut files = git.files_at(commit, &places::PLACES)?;
            files.retain(|file| Merged::wants(&file.path));
            let names = files.iter().map(|file| file.name_in(commit));
            let settings = Version::new(commit, SETTINGS).to_string();
            let mut blobs = git.blobs(&Vec::from_iter(names.chain([settings])))?;
            let settings = blobs.pop().flatten().and_then(|bytes| Config::parse(bytes).ok());
            let files = files.into_iter().map(|file| file.path).zip(blobs);
            Ok(Merged::new(&settings.unwrap_or_default().policy, files))
        })
    }

    fn ledgers(&mut self, versions: &[Version]) -> Result<Vec<Option<Ledger>>, Error> {
        self.each_of("ledgers", versions, Ledger::from_bytes)
    }

    fn texts(&mut self, versions: &[Version]) -> Result<Vec<Option<String>>, Error> {
        self.each_of("texts", versions, |bytes| match bytes.len() {
            ..=Ledger::MAX_BYTES => gates_core::text::decode(bytes),
            _ => String::new(),
        })
    }

    fn blobs(&self, versions: &[Version]) -> Result<Vec<Option<Vec<u8>>>, Error> {
        let git = self.git.ok_or(Error::NoGit)?;
        let blobs = git.contents(versions, LARGEST_READ)?.into_iter().zip(versions);
        let blobs = blobs.map(|(blob, it)| blob.or_else(|| git.in_submodule(it, LARGEST_READ)));
        Ok(blobs
            .map(|blob| blob.map(|it| if it.len() > LARGEST_READ { Vec::new() } else { it }))
            .collect())
    }
}

impl Disk<'_> {
    /// What `git ARGS` prints, or `None` if its answer is no.
    fn answer(&mut self, args: &[&str]) -> Result<Option<String>, Error> {
        self.recall(&args.join(" "), |_, git| git.answer(args))
    }

    fn lines(&mut self, args: &[&str]) -> Result<Vec<String>, Error> {
        Ok(self.answer(args)?.unwrap_or_default().lines().map(str::to_owned).collect())
    }

    /// What `read` makes of each version that is there, up to one byte past a ledger's size.
    fn each_of<T: Clone>(
        &mut self,
        kind: &str,
        versions: &[Version],
        read: impl Fn(Vec<u8>) -> T,
    ) -> Result<Vec<Option<T>>, Error>
    where
        Vec<Option<T>>: Answer,
    {
        if versions.is_empty() {
            return Ok(Vec::new());
        }
        let mut all: Vec<_> = self.recall(&format!("{kind} {}", mark(versions)), |_, git| {
            let blobs = git.contents(versions, Ledger::MAX_BYTES)?.into_iter();
            Ok(blobs.map(|blob| blob.map(&read)).collect())
        })?;
        all.resize(versions.len(), None);
        Ok(all)
    }

    /// What differs between HEAD and the work tree, untracked files included.
    fn uncommitted(&mut self, now: &mut Moment) -> Result<Differences, Error> {
        self.recall_of_files("status", now, |disk, git, now| {
            let (mut found, prefix) = (git.uncommitted()?, git.prefix());
            for path in &now.listing(disk)?.untracked {
                found.entry(paths::beside_folder(&prefix, path)).or_default().is_present = true;
            }
            Ok(found)
        })
    }

    /// A setting can come from anywhere, so it is never kept.
    fn setting(&mut self, args: &[&str]) -> Result<Option<String>, Error> {
        let answer = self.git.map_or(Ok(None), |git| git.answer(args));
        answer.or_else(|error| if self.does_without_git(&error) { Ok(None) } else { Err(error) })
    }

    fn is_sparse(&mut self) -> Result<bool, Error> {
        let setting = self.setting(&["config", "--type=bool", "core.sparseCheckout"])?;
        Ok(setting.as_deref() == Some("true"))
    }
}
