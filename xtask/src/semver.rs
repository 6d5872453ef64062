//! `cargo xtask semver`: the libraries against their last release, by cargo-semver-checks.

use anyhow::{Context, Result};
use clap::Args;

use crate::workspace::cargo;

/// The released libraries. `gates-report` is left to its snapshot, because the tool cannot follow
/// a re-export from another crate, and so takes `gates_report::audit` for removed.
const RELEASED: [&str; 7] = [
    "gates-core",
    "gates-engine",
    "gates-exec",
    "gates-hook",
    "gates-lint",
    "gates-plan",
    "gates-project",
];

#[derive(Args)]
pub(crate) struct Semver {
    /// The commit of the release
    #[arg(long, value_name = "REV", default_value = "23b1f72")]
    release: String,
}

impl Semver {
    pub(crate) fn run(self) -> Result<()> {
        let asking = cargo(&["semver-checks", "--version"]).stdout_null().stderr_null();
        asking.run().context("first run `cargo install --locked cargo-semver-checks`")?;
        let mut args =
            vec!["semver-checks", "--release-type", "minor", "--baseline-rev", &self.release];
        args.extend(RELEASED.iter().flat_map(|name| ["--package", name]));
        cargo(&args).run()?;
        Ok(())
    }
}
