//! Reads a git repository, with one process for all its files.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context as _, Result};
use gates_integrity::Context;

pub(super) fn git(folder: &Path, args: &[&str]) -> duct::Expression {
    duct::cmd("git", args).dir(folder)
}

pub(super) struct Repository {
    pub folder: PathBuf,
    cat_file: RefCell<(Child, BufReader<ChildStdout>)>,
}

impl Repository {
    pub(super) fn open(folder: &Path) -> Result<Self> {
        let mut command = Command::new("git");
        command.args(["cat-file", "--batch"]).current_dir(folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child =
            command.spawn().with_context(|| format!("cannot read {}", folder.display()))?;
        let answers = BufReader::new(child.stdout.take().context("git has no output")?);
        Ok(Self { folder: folder.into(), cat_file: RefCell::new((child, answers)) })
    }

    pub(super) fn at(&self, commit: impl Into<String>) -> Snapshot<'_> {
        Snapshot { repository: self, commit: commit.into() }
    }
}

/// The files of one commit.
pub(super) struct Snapshot<'a> {
    repository: &'a Repository,
    pub commit: String,
}

impl Context for Snapshot<'_> {
    fn paths(&self) -> Vec<String> {
        let listed = git(&self.repository.folder, &["ls-tree", "-rz", "--name-only", &self.commit]);
        listed.read().unwrap_or_default().split_terminator('\0').map(String::from).collect()
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        let (child, answers) = &mut *self.repository.cat_file.borrow_mut();
        writeln!(child.stdin.as_mut()?, "{}:{path}", self.commit).ok()?;
        let mut heading = String::new();
        answers.read_line(&mut heading).ok()?;
        let size: usize = heading.trim_end().rsplit(' ').next()?.parse().ok()?;
        let mut content = vec![0; size + 1];
        answers.read_exact(&mut content).ok()?;
        content.truncate(size);
        Some(content)
    }
}
