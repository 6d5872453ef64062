//! Takes the copy back to a commit, apart from what the check needs in order to be the check.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use gates_exec::Invocation;
use gates_project::{Error as ProjectError, Git, LedgerFile};

use super::keep::Keep;
use super::scratch::{Scratch, remove};
use crate::Error;

pub(super) struct Undo {
    git: Git,
    base: String,
    /// Paths from the top of the copy: those that the base has, and those that it lacks.
    restored: Vec<String>,
    removed: Vec<String>,
    /// The check's own scripts that differ from the base, and stay.
    pub kept: Vec<String>,
    cwd: PathBuf,
}

impl Undo {
    /// Lists what to undo, before any check has run in the copy.
    pub(super) fn plan(
        scratch: &Scratch<'_>,
        base: String,
        file: &LedgerFile,
        check: &Invocation,
    ) -> Result<Self, Error> {
        let git = Git::containing(&scratch.copy).ok_or(ProjectError::NotGit)?;
        git.output(&["read-tree", &base])?;
        let changed = git.fields(&[
            "diff",
            "--name-only",
            "-z",
            "--no-ext-diff",
            "--no-renames",
            "--ignore-submodules",
        ])?;
        let added = git.fields(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        git.output(&["read-tree", "HEAD"])?;

        let is_new: BTreeSet<&String> = added.iter().collect();
        let keep = Keep::of(&scratch.copy, &scratch.root(), file, check, |path| {
            is_new.contains(&path.to_owned())
        });
        let undone =
            |paths: &[String]| paths.iter().filter(|path| !keep.holds(path)).cloned().collect();
        Ok(Self {
            restored: undone(&changed),
            removed: undone(&added),
            kept: changed
                .iter()
                .chain(&added)
                .filter(|path| keep.is_script(path))
                .cloned()
                .collect(),
            git,
            base,
            cwd: check.cwd.clone(),
        })
    }

    /// Undoes the work, and says how.
    pub(super) fn apply(&self, scratch: &Scratch<'_>) -> Result<String, Error> {
        for path in &self.removed {
            let file = scratch.copy.join(path);
            remove(&file).map_err(ProjectError::io("remove", &file))?;
            // Bytecode would keep a folder, and so a package, alive.
            let mut folders =
                file.ancestors().skip(1).take_while(|folder| !self.cwd.starts_with(folder));
            _ = folders.try_for_each(|folder| {
                remove(&folder.join("__pycache__")).and_then(|()| fs::remove_dir(folder))
            });
        }
        for paths in self.restored.chunks(200) {
            let command =
                ["--literal-pathspecs", "restore", "--source", &self.base, "--worktree", "--"];
            self.git.output(
                &command.into_iter().chain(paths.iter().map(String::as_str)).collect::<Vec<_>>(),
            )?;
        }
        let commit = self.base.get(..8).unwrap_or(&self.base);
        Ok(match self.removed.len() + self.restored.len() {
            0 => format!("with nothing to undo since {commit} (`--base REF` goes further back)"),
            _ => format!("with the work undone to {commit}"),
        })
    }
}
