//! `cargo xtask trial`: tries the files of a release as their users would. Linux only.

mod frameworks;
mod installs;
mod plugins;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use duct::{Expression, cmd};

use crate::clients;

#[derive(Args)]
pub(crate) struct Trial {
    what: What,
    /// The folder that `cargo xtask dist` wrote
    dist: PathBuf,
    /// Keep what is installed here, outside any project [default: a temporary folder]
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Marks the second run of this program, inside the namespace
    #[arg(long, hide = true)]
    isolated: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum What {
    /// Install by pip, by npm and by the Action's script, with no Rust on the PATH
    Installs,
    /// Run each adapter in its real framework, against a scripted model
    Frameworks,
    /// Install each plugin in its real client, and see it block a stop
    Plugins,
}

/// The files of a release, and a folder to work in.
struct Bench {
    dist: PathBuf,
    folder: PathBuf,
}

impl Trial {
    pub(crate) fn run(self) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let folder = std::path::absolute(self.folder.as_deref().unwrap_or(scratch.path()))?;
        fs::create_dir_all(&folder)?;
        let bench = Bench { dist: self.dist.canonicalize()?, folder };
        match self.what {
            What::Installs => bench.try_installs(),
            What::Frameworks if self.isolated => bench.play_frameworks(),
            What::Frameworks => bench.try_frameworks(),
            What::Plugins if self.isolated => bench.play_plugins(),
            What::Plugins => bench.try_plugins(),
        }
    }
}

impl Bench {
    /// The files of the release whose names end in `ending`.
    fn files(&self, ending: &str) -> Result<Vec<OsString>> {
        let paths = fs::read_dir(&self.dist)?.map(|entry| Ok(entry?.path().into_os_string()));
        let mut paths = paths.collect::<Result<Vec<_>>>()?;
        paths.retain(|path| path.to_string_lossy().ends_with(ending));
        paths.first().with_context(|| format!("the release has no {ending} file"))?;
        Ok(paths)
    }

    /// Runs the second half of the trial `what`, with a network that has only loopback.
    fn again_in_isolation(&self, what: &str) -> Result<()> {
        let mut isolated = clients::isolated()?;
        isolated.args(["trial", what, "--isolated", "--folder"]).args([&self.folder, &self.dist]);
        clients::succeed(&mut isolated)
    }

    /// An empty folder.
    fn fresh(&self, name: &str) -> Result<PathBuf> {
        let folder = self.folder.join(name);
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        Ok(folder)
    }

    /// A fresh project, with a home folder beside it.
    fn project(&self, name: &str, ledger: &str) -> Result<PathBuf> {
        let run = self.fresh(&format!("runs/{name}"))?;
        fs::create_dir_all(run.join("home"))?;
        fs::create_dir_all(run.join("project"))?;
        fs::write(run.join("project/GATES.md"), ledger)?;
        cmd!("git", "init", "--quiet").dir(run.join("project")).run()?;
        Ok(run.join("project"))
    }
}

/// `command` in `project`, with a scratch home, and with `bin` but no Rust on the PATH.
fn as_user(command: &Expression, project: &Path, bin: &Path) -> Result<Expression> {
    let inherited = env::var_os("PATH").unwrap_or_default();
    let is_plain = |folder: &PathBuf| {
        ["cargo", "rustc", "gates"].iter().all(|name| !folder.join(name).exists())
    };
    let path = env::join_paths(
        [bin.to_owned()].into_iter().chain(env::split_paths(&inherited).filter(is_plain)),
    )?;
    let variables = [("PATH", path), ("HOME", project.with_file_name("home").into())];
    Ok(command.dir(project).full_env(variables).stdin_null())
}
