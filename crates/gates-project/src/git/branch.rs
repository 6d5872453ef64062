//! Which branch is checked out and where it came from, read from git's files to spare a process.

use std::fs;

use super::Git;

/// One line of a reflog.
struct Move {
    from_commit: String,
    to_commit: String,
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

    /// The branches that were made from `branch` in this work tree.
    pub(crate) fn offshoots(&self, branch: &str) -> Vec<String> {
        let moves = self.moves();
        let in_place = moves.iter().rev().filter(|step| step.from_commit == step.to_commit);
        let switches = in_place
            .filter_map(Move::branches)
            .filter(|&(from, to)| from == branch && to != branch);
        switches.map(|(_, to)| to.to_owned()).take(8).collect()
    }

    /// The move that first entered `branch`, if that changed no file, and the branch that it left.
    fn birth<'m>(&self, branch: &str, moves: &'m [Move]) -> Option<(usize, &'m str)> {
        let own_log = self.log(&self.common_dir().join("logs/refs/heads").join(branch));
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

    fn log(&self, path: &std::path::Path) -> Vec<Move> {
        let bytes = fs::read(path).unwrap_or_default();
        let step = |line: &str| {
            let (commits, message) = line.split_once('\t')?;
            let mut commits = commits.split(' ').map(str::to_owned);
            Some(Move {
                from_commit: commits.next()?,
                to_commit: commits.next()?,
                message: message.to_owned(),
            })
        };
        String::from_utf8_lossy(&bytes).lines().filter_map(step).collect()
    }
}
