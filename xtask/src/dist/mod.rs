//! `cargo xtask dist`: everything that a release holds for this platform.

mod npm;
mod platform;
mod wheel;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use duct::cmd;
use gates_core::text::sha256_hex;

use self::platform::Platform;
use crate::workspace::root;

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");
pub(crate) const GEMINI_EXTENSION: &str = "gates-gemini-extension";
const SUMMARY: &str =
    "Makes \"done\" something that a coding agent proves: the gates command and its stop hook.";

#[derive(Args)]
pub(crate) struct Dist {
    /// The folder for the archives, the wheel, the npm tarballs and their checksums
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Pack the debug binaries, which is quick and only fit for a trial here
    #[arg(long)]
    debug: bool,
}

impl Dist {
    pub(crate) fn run(self) -> Result<()> {
        fs::create_dir_all(&self.out)?;
        let (out, scratch) = (std::path::absolute(&self.out)?, tempfile::tempdir()?);
        let platform = Platform::host()?;
        let binaries = platform.build(self.debug, scratch.path())?;
        let mut names = vec![
            archive(&platform, &binaries, scratch.path(), &out)?,
            gemini_extension(scratch.path(), &out)?,
            wheel::pack(&platform.wheel_tag(&binaries)?, &binaries, &out)?,
        ];
        names.extend(npm::pack(&platform, &binaries, scratch.path(), &out)?);
        let mut sums = String::new();
        for name in names {
            let bytes = fs::read(out.join(&name))?;
            println!("{name} ({:.1} MB)", bytes.len() as f64 / 1e6);
            sums += &format!("{}  {name}\n", sha256_hex(bytes));
        }
        Ok(fs::write(out.join("SHA256SUMS"), sums)?)
    }
}

/// The binaries with their man pages and completions. Returns the file's name.
fn archive(
    platform: &Platform,
    binaries: &[PathBuf],
    scratch: &Path,
    out: &Path,
) -> Result<String> {
    let name = format!("gates-v{VERSION}-{}", platform.target);
    let folder = scratch.join(&name);
    copy_into(&folder, binaries)?;
    copy_into(&folder, &["LICENSE", "README.md"].map(|name| root().join(name)))?;
    let gates = &binaries[0];
    cmd!(gates, "man", folder.join("man")).stdout_null().run()?;
    fs::create_dir(folder.join("completions"))?;
    for shell in ["bash", "fish", "powershell", "zsh"] {
        let script = folder.join(format!("completions/gates.{shell}"));
        cmd!(gates, "completions", shell).stdout_path(script).run()?;
    }
    pack_folder(&name, scratch, out)
}

/// Gemini CLI follows no link out of an extension, so the skill is copied in here.
fn gemini_extension(scratch: &Path, out: &Path) -> Result<String> {
    for (source, place) in [("crates/gates-cli/plugins/gemini", ""), ("skill", "skills/gates")] {
        let source = root().join(source);
        for file in files_under(&source, &[".json", ".md"])? {
            let copy = scratch.join(GEMINI_EXTENSION).join(place).join(file.strip_prefix(&source)?);
            copy_into(&copy.with_file_name(""), &[file])?;
        }
    }
    pack_folder(GEMINI_EXTENSION, scratch, out)
}

/// Packs the folder `name` of `scratch`. Returns the file's name.
fn pack_folder(name: &str, scratch: &Path, out: &Path) -> Result<String> {
    let file = format!("{name}.tar.gz");
    // GNU tar would take the colon of a Windows path for a host's.
    cmd!("tar", "-czf", "-", name).dir(scratch).stdout_path(out.join(&file)).run()?;
    Ok(file)
}

fn copy_into(folder: &Path, files: &[PathBuf]) -> Result<()> {
    fs::create_dir_all(folder)?;
    for file in files {
        let name = file.file_name().context("a file has no name")?;
        fs::copy(file, folder.join(name)).with_context(|| format!("cannot copy {file:?}"))?;
    }
    Ok(())
}

/// The files beneath `folder` that end in one of `endings`, in order.
fn files_under(folder: &Path, endings: &[&str]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(files_under(&path, endings)?);
        } else if endings.iter().any(|ending| path.to_string_lossy().ends_with(ending)) {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
