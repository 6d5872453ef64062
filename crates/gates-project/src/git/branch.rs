//! Which branch is checked out and where it came from, read from git's files to spare a process.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::Git;

/// One line of a reflog.
struct Move {
    from_commit: String,
    to_commit: String,
    seconds: u64,
    message: String,
}

impl Move {
    /// The branches that a checkout or a rename went from and to.
    fn branches(&self) -> Option<(&str, &str)> {
        let switched = || self.message.strip_prefix("checkout: moving from ")?.split_once(" to ");
        let renamed = || {
            self.message.strip_prefix("Branch: renamed refs/heads/")?.split_once(" to refs/heads/")
        };
        switched().or_else(renamed)
    }
}

impl Git {
    /// The current branch. A detached HEAD is named after the commit that was checked out.
    pub(crate) fn branch(&self) -> String {
        let head = fs::read_to_string(self.dir.join("HEAD")).unwrap_or_default();
        match head.trim().strip_prefix("ref: refs/heads/") {
            // The refs are in a reftable.
            Some(".invalid") => self.text(&["branch", "--show-current"]).unwrap_or_default(),
            Some(branch) => branch.to_owned(),
            None => {
                let checkout =
                    self.moves().into_iter().rfind(|step| step.message.contains("checkout"));
                checkout.map_or_else(|| head.trim().to_owned(), |step| step.to_commit)
            }
        }
    }

    /// The commit that is checked out.
    pub(crate) fn head(&self) -> Option<String> {
        let head = fs::read_to_string(self.dir.join("HEAD")).ok()?;
        let Some(name) = head.trim().strip_prefix("ref: ") else {
            return Some(head.trim().to_owned());
        };
        let loose = fs::read_to_string(self.common_dir().join(name)).map(|id| id.trim().to_owned());
        // With neither of these, a branch that has no file of its own has no commit yet.
        let is_packed =
            || ["packed-refs", "reftable"].iter().any(|name| self.common_dir().join(name).exists());
        loose.ok().or_else(|| is_packed().then(|| self.commit("HEAD").ok())?)
    }

    /// The branches whose work tree `branch` took over when it was made, nearest first. `None`
    /// if git has kept no log to tell by.
    pub(crate) fn forebears(&self, branch: &str) -> Option<Vec<String>> {
        let moves = Some(self.moves()).filter(|moves| !moves.is_empty())?;
        let (mut forebears, mut child, mut end) = (Vec::new(), branch.to_owned(), moves.len());
        while let Some((at, parent)) = self.birth(&child, &moves[..end]) {
            forebears.push(parent.to_owned());
            (child, end) = (parent.to_owned(), at);
        }
        Some(forebears)
    }

    /// The commits at which branches that took over the work tree of `branch` were left again.
    pub(crate) fn offshoots(&self, branch: &str) -> Vec<String> {
        let (moves, mut heirs, mut commits) = (self.moves(), HashSet::new(), Vec::new());
        for (step, (from, to)) in moves.iter().filter_map(|step| Some((step, step.branches()?))) {
            if step.from_commit != step.to_commit {
                commits.extend(heirs.contains(from).then(|| step.from_commit.clone()));
            } else if to != branch && (from == branch || heirs.contains(from)) {
                heirs.insert(to);
            }
        }
        commits.into_iter().rev().take(8).collect()
    }

    /// The move that first entered `branch`, if that changed no file, and the branch that it left.
    fn birth<'m>(&self, branch: &str, moves: &'m [Move]) -> Option<(usize, &'m str)> {
        let own_log = self.log(&self.branch_log(branch));
        let first_commit = own_log.first().map(|step| step.to_commit.as_str());
        let left_before = |at: usize| {
            moves[..at].iter().any(|step| step.branches().is_some_and(|(from, _)| from == branch))
        };
        let made_here =
            own_log.first().is_some_and(|step| step.message.starts_with("branch: Created"));
        moves.iter().enumerate().find_map(|(at, step)| {
            let (from, to) = step.branches()?;
            let is_rename = step.message.starts_with("Branch");
            let enters = to == branch || step.to_commit == branch;
            let is_birth = || match made_here {
                true => first_commit == Some(&step.to_commit),
                false => !left_before(at),
            };
            (enters && (is_rename || (step.from_commit == step.to_commit && is_birth())))
                .then_some((at, from))
        })
    }

    fn moves(&self) -> Vec<Move> {
        self.log(&self.dir.join("logs/HEAD"))
    }

    fn log(&self, path: &Path) -> Vec<Move> {
        let bytes = fs::read(path).unwrap_or_default();
        let step = |line: &str| {
            let (commits, message) = line.split_once('\t')?;
            let seconds = commits.rsplit(' ').nth(1)?.parse().ok()?;
            let mut commits = commits.split(' ').map(str::to_owned);
            Some(Move {
                from_commit: commits.next()?,
                to_commit: commits.next()?,
                seconds,
                message: message.to_owned(),
            })
        };
        String::from_utf8_lossy(&bytes).lines().filter_map(step).collect()
    }

    /// When the log of `branch` was begun. It differs once the branch is deleted and made again.
    pub(crate) fn begun(&self, branch: &str) -> Option<u64> {
        let created = fs::metadata(self.branch_log(branch)).ok()?.created().ok()?;
        Some(created.duration_since(UNIX_EPOCH).ok()?.as_micros() as u64)
    }

    /// Whether `branch` was made at `begun`, and did not just have its log rewritten by `git gc`.
    pub(crate) fn was_made_at(&self, branch: &str, begun: u64) -> bool {
        self.log(&self.branch_log(branch))
            .first()
            .is_some_and(|first| first.seconds.abs_diff(begun / 1_000_000) <= 2)
    }

    /// The commits after `since` that touch `path`, latest first, each with whether it is
    /// somebody else's: on a remote, and not made in this work tree.
    pub(crate) fn arrivals(&self, since: &str, path: &str) -> Vec<(String, bool)> {
        let list = |more: &[&str]| {
            let args =
                [&["--literal-pathspecs", "rev-list", "HEAD", "--not", since], more, &["--", path]]
                    .concat();
            self.text(&args).unwrap_or_default().lines().map(str::to_owned).collect::<Vec<_>>()
        };
        let moves = self.moves();
        if moves.is_empty() || self.head().as_deref() == Some(since) {
            return Vec::new();
        }
        let visits = ["checkout", "reset", "clone", "(start)", "(finish)", "(abort)"];
        let made = moves.iter().filter(|step| {
            let action = step.message.split(':').next().unwrap_or_default();
            !visits.iter().any(|visit| action.contains(visit))
                && !step.message.ends_with(": Fast-forward")
        });
        let made: HashSet<&String> = made.map(|step| &step.to_commit).collect();
        let unpushed = list(&["--remotes"]);
        let is_theirs = |commit: &String| !made.contains(commit) && !unpushed.contains(commit);
        list(&[]).iter().map(|commit| (commit.clone(), is_theirs(commit))).collect()
    }

    /// Whether the file at `path` is as somebody else's commit after `since` left it.
    pub(crate) fn is_as_it_arrived(&self, since: &str, path: &str) -> bool {
        self.arrivals(since, path).first().is_some_and(|&(_, theirs)| theirs)
            && self.file_at("HEAD", path) == fs::read(self.root.join(path)).ok()
    }

    fn branch_log(&self, branch: &str) -> PathBuf {
        self.common_dir().join("logs/refs/heads").join(branch)
    }
}
