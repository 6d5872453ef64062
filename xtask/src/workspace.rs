//! Where things are, and how to build them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub(crate) const LIBRARIES: [&str; 13] = [
    "gates-audit",
    "gates-core",
    "gates-criteria",
    "gates-engine",
    "gates-exec",
    "gates-hook",
    "gates-integrity",
    "gates-lint",
    "gates-plan",
    "gates-project",
    "gates-report",
    "gates-setup",
    "gates-tools",
];

pub(crate) fn root() -> &'static Path {
    let own = Path::new(env!("CARGO_MANIFEST_DIR"));
    own.parent().unwrap_or(own)
}

/// `cargo ARGS`, at the root.
pub(crate) fn cargo(args: &[&str]) -> duct::Expression {
    duct::cmd("cargo", args).dir(root())
}

pub(crate) fn target_folder() -> Result<PathBuf> {
    let metadata = cargo(&["metadata", "--format-version", "1", "--no-deps"]).read()?;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    Ok(metadata["target_directory"].as_str().context("cargo named no target folder")?.into())
}

/// Builds the binaries, and gives the folder that they are in.
pub(crate) fn build(release: bool) -> Result<PathBuf> {
    let (selection, folder): (&[&str], _) = match release {
        true => (&["--release", "--package", "gates-cli"], "release"),
        // This selects the same features as `cargo test --workspace`, and so reuses its build.
        false => (&["--workspace", "--examples", "--bin=gates", "--bin=gates-hook"], "debug"),
    };
    cargo(&[&["build", "--quiet"], selection].concat()).run()?;
    Ok(target_folder()?.join(folder))
}
