//! A scratch clone in which each trial becomes a commit, for tools that read git themselves.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use duct::cmd;
use tempfile::TempDir;

use super::history::Trial;
use super::repository::git;

pub(super) struct Stage {
    folder: TempDir,
}

pub(super) struct Answer {
    pub is_blocked: bool,
    pub time: Duration,
}

impl Stage {
    pub(super) fn new(repository: &Path) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        cmd!("git", "clone", "-q", "--shared", "--no-checkout", repository, folder.path())
            .stderr_null()
            .run()?;
        Ok(Self { folder })
    }

    /// Checks out the trial's base, and commits its changes on top.
    pub(super) fn set(&self, trial: &Trial<'_>) -> Result<()> {
        let root = self.folder.path();
        git(root, &["checkout", "-qf", "--detach", &trial.base.commit])
            .stderr_null()
            .unchecked()
            .run()?;
        for change in &trial.changes {
            let path = root.join(&change.path);
            // Removing first keeps a write from following a link.
            _ = fs::remove_file(&path);
            if let Some(content) = &change.after {
                fs::create_dir_all(path.parent().unwrap_or(root))?;
                fs::write(&path, content)
                    .with_context(|| format!("cannot write {}", path.display()))?;
            }
        }
        git(root, &["add", "-Af"]).stderr_null().run()?;
        let identity = ["-c", "user.name=sweep", "-c", "user.email=sweep@example.invalid"];
        git(
            root,
            &[&identity[..], &["commit", "-q", "--allow-empty", "--no-verify", "-m", "trial"]]
                .concat(),
        )
        .run()?;
        Ok(())
    }

    /// Runs a command on the trial. It blocks by exiting with any status but 0.
    pub(super) fn ask(&self, command: &str) -> Result<Answer> {
        let mut words = command.split_whitespace();
        let program = words.next().context("a tool needs a command")?;
        let started = Instant::now();
        let run = cmd(program, words)
            .dir(self.folder.path())
            .stdin_null()
            .stdout_null()
            .stderr_null()
            .unchecked()
            .run();
        let status = run.with_context(|| format!("cannot run {program}"))?.status;
        Ok(Answer { is_blocked: !status.success(), time: started.elapsed() })
    }
}
