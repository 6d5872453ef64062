//! Scratch projects, and timing commands in them side by side.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use tempfile::TempDir;

/// A scratch home with projects in it.
pub(super) struct Lab {
    folder: TempDir,
    binaries: PathBuf,
}

/// A command to time, which must end with `exit`.
#[derive(Clone)]
pub(super) struct Trial {
    program: PathBuf,
    args: Vec<String>,
    folder: PathBuf,
    home: PathBuf,
    exit: i32,
    stdin: Option<PathBuf>,
    /// Shell that puts the project back before each run, untimed.
    reset: Option<String>,
}

impl Lab {
    pub(super) fn new(binaries: PathBuf) -> Result<Self> {
        Ok(Self { folder: tempfile::tempdir()?, binaries })
    }

    /// A git repository holding `files`, all committed.
    pub(super) fn project(
        &self,
        name: &str,
        files: impl IntoIterator<Item = (String, String)>,
    ) -> Result<PathBuf> {
        let root = self.folder.path().join(name);
        fs::create_dir_all(&root)?;
        for (path, text) in files {
            let path = root.join(path);
            fs::create_dir_all(path.parent().unwrap_or(&root))?;
            fs::write(path, text)?;
        }
        let commit = "git init -q && git add -A && git -c gc.auto=0 -c maintenance.auto=false -c user.name=bench \
            -c user.email=bench@example.com commit -q --allow-empty -m start";
        self.trial(&root, "/bin/sh", &["-c", commit]).once()?;
        Ok(root)
    }

    pub(super) fn trial(&self, folder: &Path, program: impl Into<PathBuf>, args: &[&str]) -> Trial {
        let args = args.iter().map(|&arg| arg.to_owned()).collect();
        let home = self.folder.path().join("home");
        Trial {
            program: program.into(),
            args,
            folder: folder.into(),
            home,
            exit: 0,
            stdin: None,
            reset: None,
        }
    }

    pub(super) fn ours(&self, folder: &Path, binary: &str, args: &[&str]) -> Trial {
        self.trial(folder, self.binaries.join(binary), args)
    }

    /// A file outside every project.
    pub(super) fn file(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.folder.path().join(name);
        fs::write(&path, text)?;
        Ok(path)
    }
}

impl Trial {
    pub(super) fn exits(self, exit: i32) -> Self {
        Self { exit, ..self }
    }

    pub(super) fn reading(self, stdin: PathBuf) -> Self {
        Self { stdin: Some(stdin), ..self }
    }

    pub(super) fn after(self, reset: &str) -> Self {
        Self { reset: Some(reset.to_owned()), ..self }
    }

    /// Its command as a line of shell.
    pub(super) fn as_shell(&self) -> String {
        let program = self.program.to_string_lossy();
        let words = [&*program].into_iter().chain(self.args.iter().map(String::as_str));
        words.map(gates_core::text::shell_word).collect::<Vec<_>>().join(" ")
    }

    /// Runs it, and gives the seconds that it took.
    pub(super) fn once(&self) -> Result<f64> {
        if let Some(reset) = &self.reset {
            ensure!(
                self.command("/bin/sh".as_ref()).args(["-c", reset]).status()?.success(),
                "`{reset}` failed"
            );
        }
        let mut command = self.command(&self.program);
        if let Some(stdin) = &self.stdin {
            command.stdin(fs::File::open(stdin)?);
        }
        let started = Instant::now();
        let status = command.args(&self.args).status()?;
        let seconds = started.elapsed().as_secs_f64();
        ensure!(
            status.code() == Some(self.exit),
            "{} {:?} ended with {status}",
            self.program.display(),
            self.args
        );
        Ok(seconds)
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.folder)
            .env_clear()
            .env("HOME", &self.home)
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command
            .env("CLAUDE_CODE_SESSION_ID", "bench")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command
    }
}

/// The median seconds of each trial, run by turns so that all meet the same load.
pub(super) fn medians<const N: usize>(trials: [&Trial; N], rounds: usize) -> Result<[f64; N]> {
    let mut times = trials.map(|_| Vec::new());
    for _ in 0..rounds {
        for (trial, times) in trials.iter().zip(&mut times) {
            times.push(trial.once()?);
        }
    }
    Ok(times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    }))
}
