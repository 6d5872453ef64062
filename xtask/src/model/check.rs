//! The checks that the model's gates run, and their true results. Each reads only files that a
//! pass of it depends on.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::Result;
use gates_core::{Ending, Run};

use super::tree::{FILES, GOOD, REPORT, Tree};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Check {
    /// Names no file. Every plain file that git tracks or does not ignore must be good.
    Suite,
    /// The file that it names must be good, ignored or not.
    Named(&'static str),
    /// The file that it names must not exist.
    Absent(&'static str),
    /// The file that it names must be executable.
    Executable(&'static str),
    /// The folder that its INPUTS covers must hold files, and only good ones.
    Folder(&'static str),
    /// The index must be as HEAD is.
    NothingStaged,
    /// Always passes, and leaves a by-product.
    Report,
}

impl Check {
    /// Some are listed twice, to be drawn more often.
    pub(super) const ALL: [Self; 18] = [
        Self::Suite,
        Self::Suite,
        Self::Suite,
        Self::Suite,
        Self::Suite,
        Self::Named("main.txt"),
        Self::Named("src/part.txt"),
        Self::Named("gen/out.txt"),
        Self::Named("current.txt"),
        Self::Named(REPORT),
        Self::Absent("src/new.txt"),
        Self::Absent("gen/new.txt"),
        Self::Executable("main.txt"),
        Self::Folder("src"),
        Self::Folder("gen"),
        Self::Folder("lib"),
        Self::NothingStaged,
        Self::Report,
    ];

    pub(super) fn of(command: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|check| check.command() == command)
    }

    pub(super) fn command(self) -> String {
        match self {
            Self::Suite => "pytest".to_owned(),
            Self::Named(path) => format!("grep -qx ok {path}"),
            Self::Absent(path) => format!("test ! -e {path}"),
            Self::Executable(path) => format!("test -x {path}"),
            Self::Folder(folder) => format!("make check-{folder}"),
            Self::NothingStaged => "git diff --cached --quiet".to_owned(),
            Self::Report => "make report".to_owned(),
        }
    }

    /// Its lines in a ledger.
    pub(super) fn attributes(self) -> String {
        let inputs = match self {
            Self::Folder(folder) => format!("  INPUTS: {folder}/**\n"),
            _ => String::new(),
        };
        format!("  CHECK: {}\n{inputs}", self.command())
    }

    /// Whether it would pass now. This changes nothing.
    pub(super) fn holds(self, tree: &Tree) -> Result<bool> {
        let at = |path: &str| tree.root.join(path);
        Ok(match self {
            Self::Suite => {
                let is_bad = |path: &&str| at(path).is_file() && !is_good(&at(path));
                let bad: Vec<&str> = FILES.into_iter().filter(is_bad).collect();
                bad.is_empty() || !tree.shows_any(&bad)?
            }
            Self::Named(path) => is_good(&at(path)),
            Self::Absent(path) => !at(path).exists(),
            Self::Executable(path) => {
                fs::metadata(at(path)).is_ok_and(|file| file.permissions().mode() & 0o100 != 0)
            }
            Self::Folder(folder) => {
                let files: Vec<_> = fs::read_dir(at(folder)).into_iter().flatten().collect();
                !files.is_empty() && files.iter().flatten().all(|file| is_good(&file.path()))
            }
            Self::NothingStaged => tree.git("diff --cached --quiet")?.status.success(),
            Self::Report => true,
        })
    }

    pub(super) fn run(self, tree: &Tree) -> Result<Run> {
        let passes = self.holds(tree)?;
        if self == Self::Report {
            tree.write(REPORT, GOOD)?;
        }
        // A runner's summary is what lets gates share a run.
        let output = match (self, passes) {
            (Self::Suite, true) => "1 passed in 0.01s\n",
            (Self::Suite, false) => "1 failed in 0.01s\n",
            _ => "",
        };
        Ok(Run::new(Ending::Exited(i32::from(!passes)), output, ""))
    }
}

fn is_good(path: &Path) -> bool {
    fs::read(path).is_ok_and(|bytes| bytes == GOOD.as_bytes())
}
