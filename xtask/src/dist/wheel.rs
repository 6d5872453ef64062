//! A wheel of the Python layer, with the binaries as its scripts.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use gates_project::files::slashed;
use sha2::{Digest, Sha256};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{SUMMARY, VERSION, files_under};
use crate::workspace::root;

/// Each adapter's extra, and the framework that it needs.
const EXTRAS: [(&str, &str); 4] = [
    ("claude", "claude-agent-sdk"),
    ("langchain", "langchain>=1"),
    ("openai-agents", "openai-agents"),
    ("pydantic-ai", "pydantic-ai-slim"),
];

/// Writes the wheel for the `platforms` tag, and returns its name.
pub(super) fn pack(platforms: &str, binaries: &[PathBuf], out: &Path) -> Result<String> {
    let (source, stem) = (root().join("crates/gates-cli/python"), format!("gates_cli-{VERSION}"));
    let mut files = Vec::new();
    for path in files_under(&source.join("gates_cli"), &[".py", "py.typed"])? {
        files.push((slashed(path.strip_prefix(&source)?), fs::read(path)?));
    }
    for path in binaries {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        files.push((format!("{stem}.data/scripts/{name}"), fs::read(path)?));
    }
    let tags: String = platforms.split('.').map(|tag| format!("Tag: py3-none-{tag}\n")).collect();
    let about = |name: &str| format!("{stem}.dist-info/{name}");
    files.extend([
        (about("licenses/LICENSE"), fs::read(root().join("LICENSE"))?),
        (about("METADATA"), metadata()?.into()),
        (
            about("WHEEL"),
            format!("Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false\n{tags}").into(),
        ),
    ]);
    let lines = files.iter().map(|(name, bytes)| {
        let digest = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(bytes));
        format!("{name},sha256={digest},{}\n", bytes.len())
    });
    let record = lines.collect::<String>() + &about("RECORD,,\n");
    files.push((about("RECORD"), record.into()));

    let name = format!("{stem}-py3-none-{platforms}.whl");
    let mut wheel = ZipWriter::new(File::create(out.join(&name))?);
    for (path, bytes) in files {
        let mode = if path.contains(".data/scripts/") { 0o755 } else { 0o644 };
        wheel.start_file(path, SimpleFileOptions::default().unix_permissions(mode))?;
        wheel.write_all(&bytes)?;
    }
    wheel.finish()?;
    Ok(name)
}

fn metadata() -> Result<String> {
    let extras = EXTRAS.map(|(extra, package)| {
        format!("Provides-Extra: {extra}\nRequires-Dist: {package}; extra == \"{extra}\"\n")
    });
    Ok(format!(
        "Metadata-Version: 2.4\nName: gates-cli\nVersion: {VERSION}\nSummary: {SUMMARY}\n\
         License-Expression: MIT\nLicense-File: LICENSE\nRequires-Python: >=3.10\n{}\
         Description-Content-Type: text/markdown\n\n{}",
        extras.concat(),
        fs::read_to_string(root().join("README.md"))?
    ))
}
