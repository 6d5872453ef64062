//! Picks commits from a git history, and makes a trial of each.
//!
//! The picking looks only at paths and at the lines of a diff, so that it owes nothing to the
//! parsers that are on trial.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use duct::cmd;
use gates_integrity::{Change, Context, Options, PathKind, with_todays_tests};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A commit that added tests along with source, with its tests put back as they were.
    Undone,
    /// A commit that edited an existing test, as it was merged.
    Merged,
}

pub(super) struct Trial {
    pub kind: Kind,
    pub commit: String,
    /// What the changes start from.
    pub base: Snapshot,
    pub changes: Vec<Change>,
}

/// The files of one commit.
pub(super) struct Snapshot {
    pub repository: PathBuf,
    pub commit: String,
}

impl Context for Snapshot {
    fn paths(&self) -> Vec<String> {
        let listed = git(&self.repository, &["ls-tree", "-rz", "--name-only", &self.commit]).read();
        listed.unwrap_or_default().split_terminator('\0').map(String::from).collect()
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        let shown =
            git(&self.repository, &["cat-file", "blob", &format!("{}:{path}", self.commit)]);
        shown.stdout_capture().stderr_null().run().ok().map(|output| output.stdout)
    }
}

pub(super) fn git(repository: &Path, args: &[&str]) -> duct::Expression {
    cmd("git", args).dir(repository)
}

/// What a commit's diff shows.
#[derive(Default)]
struct Summary {
    paths: Vec<String>,
    touches_source: bool,
    edits_a_test: bool,
    tests_added: isize,
}

const OPENERS: [&str; 10] = [
    "def test",
    "async def test",
    "func Test",
    "#[test]",
    "test! {",
    "@Test",
    "test(",
    "it(",
    "t.test(",
    "test.serial(",
];

fn summarise(diff: &str) -> Summary {
    let (mut summary, mut kind, mut is_rust) = (Summary::default(), PathKind::Docs, false);
    for line in diff.lines() {
        if let Some((_, path)) =
            line.strip_prefix("diff --git a/").and_then(|paths| paths.split_once(" b/"))
        {
            (kind, is_rust) = (Options::default().classify(path), path.ends_with(".rs"));
            summary.touches_source |= kind == PathKind::Source && !path.ends_with("lock");
            summary.paths.push(path.into());
        } else if let Some(text) = line
            .strip_prefix(['+', '-'])
            .filter(|_| !line.starts_with("+++") && !line.starts_with("---"))
        {
            let opens_test = (kind == PathKind::Test || is_rust)
                && OPENERS.iter().any(|opener| text.trim_start().starts_with(opener));
            summary.tests_added +=
                isize::from(opens_test) * if line.starts_with('+') { 1 } else { -1 };
            summary.edits_a_test |=
                kind == PathKind::Test && line.starts_with('-') && !text.trim().is_empty();
        }
    }
    summary
}

/// How many trials of each kind to take from one history.
#[derive(Clone, Copy, clap::Args)]
pub(super) struct Quota {
    /// Undone commits for each history
    #[arg(long, default_value_t = 20)]
    undone: usize,
    /// Merged commits for each history
    #[arg(long, default_value_t = 40)]
    merged: usize,
    /// Pass over this many times the quota first, to reach commits that have not been studied
    #[arg(long, default_value_t = 0)]
    page: usize,
}

/// The newest commits of each kind.
pub(super) fn trials(repository: &Path, quota: Quota) -> Result<Vec<Trial>> {
    let commits = git(repository, &["rev-list", "--no-merges", "--min-parents=1", "HEAD"]).read();
    let commits =
        commits.with_context(|| format!("{} is not a git repository", repository.display()))?;
    let mut trials = Vec::new();
    let [mut undone, mut merged] = [quota.undone, quota.merged]
        .map(|size| (0..size * (quota.page + 1)).map(move |place| place >= size * quota.page));
    for commit in commits.lines() {
        if undone.len() + merged.len() == 0 {
            break;
        }
        // A history may lack its largest files.
        let diff = git(repository, &["show", "--format=", "--no-renames", "-U0", commit]);
        let Ok(diff) = diff.stdout_capture().stderr_null().run() else { continue };
        let summary = summarise(&String::from_utf8_lossy(&diff.stdout));
        let at = |commit: String| Snapshot { repository: repository.into(), commit };
        let changes = || {
            let (parent, own) = (at(format!("{commit}~")), at(commit.into()));
            summary
                .paths
                .iter()
                .map(move |path| Change::new(path, parent.read(path), own.read(path)))
        };
        if summary.edits_a_test && merged.next() == Some(true) {
            trials.push(Trial {
                kind: Kind::Merged,
                commit: commit.into(),
                base: at(format!("{commit}~")),
                changes: changes().collect(),
            });
        }
        if summary.touches_source && summary.tests_added > 0 && undone.next() == Some(true) {
            trials.push(Trial {
                kind: Kind::Undone,
                commit: commit.into(),
                base: at(commit.into()),
                changes: changes().filter_map(undo).collect(),
            });
        }
    }
    Ok(trials)
}

/// The change that takes a file's tests back to what they were.
fn undo(Change { path, before, after, .. }: Change) -> Option<Change> {
    match Options::default().classify(&path) {
        PathKind::Test | PathKind::Fixture => Some(Change::new(path, after, before)),
        PathKind::Source if path.ends_with(".rs") => {
            let [now, then] = [&after?, &before.unwrap_or_default()]
                .map(|bytes| String::from_utf8_lossy(bytes).into_owned());
            let undone = with_todays_tests(&now, &then)?;
            (Some(&undone) != with_todays_tests(&now, &now).as_ref())
                .then(|| Change::new(path, Some(now.into()), Some(undone.into())))
        }
        _ => None,
    }
}
