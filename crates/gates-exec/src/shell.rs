//! The shell that a CHECK is handed to, and how each kind takes a command.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Error;

/// A shell, by its absolute path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shell(PathBuf);

#[derive(Clone, Copy, PartialEq)]
enum ShellKind {
    Posix,
    Cmd,
    PowerShell,
    /// It takes `-c`, but cannot be told to stop at the first failing line.
    Other,
}

impl Shell {
    /// `/bin/sh`, or on Windows the shell that `ComSpec` names.
    pub fn system() -> Self {
        Self(match cfg!(windows) {
            true => env::var_os("ComSpec").unwrap_or(r"C:\Windows\System32\cmd.exe".into()).into(),
            false => "/bin/sh".into(),
        })
    }

    /// The shell at the path `name`, or with that name in one of the folders of `search_path`.
    pub fn find(name: &str, search_path: Option<&OsStr>) -> Result<Self, Error> {
        // A relative folder would let a checkout supply the shell.
        let folders = search_path.into_iter().flat_map(env::split_paths);
        let search_path = env::join_paths(folders.filter(|folder| folder.is_absolute())).ok();
        let found = which::which_in(name, search_path.filter(|path| !path.is_empty()), ".").ok();
        let found = found.and_then(|place| std::path::absolute(place).ok());
        found.map(Self).ok_or_else(|| Error::NoShell(name.to_owned()))
    }

    /// Its path.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Its name, without folder or extension.
    pub fn name(&self) -> String {
        self.0.file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    /// Whether it reads commands as `sh` does.
    pub fn is_posix(&self) -> bool {
        self.kind() == ShellKind::Posix
    }

    fn kind(&self) -> ShellKind {
        match self.name().as_str() {
            "cmd" => ShellKind::Cmd,
            "powershell" | "pwsh" => ShellKind::PowerShell,
            "fish" | "nu" | "csh" | "tcsh" | "elvish" | "xonsh" => ShellKind::Other,
            _ => ShellKind::Posix,
        }
    }

    /// The arguments with which it runs `command`, or why it cannot.
    pub(crate) fn arguments<'c>(&self, command: &'c str) -> Result<Vec<&'c str>, String> {
        Ok(match self.kind() {
            ShellKind::Posix => gates_core::shell_arguments(command),
            _ if command.contains('\n') => {
                let name = self.name();
                return Err(format!(
                    "{name} would go on past a failing line; join the lines with `&&`, or use `--shell sh`"
                ));
            }
            ShellKind::Other => vec!["-c", command],
            ShellKind::PowerShell => vec!["-NoProfile", "-NonInteractive", "-Command", command],
            ShellKind::Cmd => vec!["/d", "/s", "/c", command],
        })
    }

    /// The process that runs `command`, or why this shell cannot.
    pub(crate) fn process(&self, command: &str) -> Result<Command, String> {
        let (arguments, mut process) = (self.arguments(command)?, Command::new(&self.0));
        // cmd.exe reads its own command line, and would keep the backslashes that quoting adds.
        #[cfg(windows)]
        if self.kind() == ShellKind::Cmd {
            use std::os::windows::process::CommandExt;
            process.args(["/d", "/s", "/c"]).raw_arg(format!("\"{command}\""));
            return Ok(process);
        }
        process.args(arguments);
        Ok(process)
    }
}
