//! `cargo xtask api`: the libraries' public API, held against the snapshots in `xtask/api/`.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Result, ensure};

use crate::workspace::{LIBRARIES, cargo, root, target_folder};

/// Methods that only repeat the `impl` line above them.
const TRAIT_METHODS: [&str; 13] = [
    "clone",
    "fmt",
    "eq",
    "cmp",
    "partial_cmp",
    "hash",
    "default",
    "serialize",
    "deserialize",
    "source",
    "from",
    "drop",
    "deref",
];

#[derive(clap::Args)]
pub(crate) struct Api {
    /// Rewrite the snapshots. A line that this removes is a break for somebody
    #[arg(long)]
    bless: bool,
}

impl Api {
    pub(crate) fn run(self) -> Result<()> {
        let target = target_folder()?.join("xtask/api");
        let packages = LIBRARIES.iter().flat_map(|name| ["--package", name]);
        let args: Vec<&str> =
            ["doc", "--quiet", "--no-deps", "--lib"].into_iter().chain(packages).collect();
        // Rustdoc's JSON is not yet stable, and its format must suit the `public-api` crate.
        let documenting = cargo(&args).env("RUSTC_BOOTSTRAP", "1").env("CARGO_TARGET_DIR", &target);
        documenting.env("RUSTDOCFLAGS", "-Z unstable-options --output-format json").run()?;
        let mut differences = 0;
        for name in LIBRARIES {
            let json = target.join(format!("doc/{}.json", name.replace('-', "_")));
            let api = public_api::Builder::from_rustdoc_json(json)
                .omit_blanket_impls(true)
                .omit_auto_trait_impls(true)
                .build()?;
            let is_implied = |line: &String| {
                let path = line
                    .strip_prefix("pub fn ")
                    .and_then(|rest| rest.split('(').next())
                    .unwrap_or_default();
                let repeats = |method: &&str| {
                    path.ends_with(&format!("::{method}")) || path.contains(&format!("::{method}<"))
                };
                line.contains("StructuralPartialEq") || TRAIT_METHODS.iter().any(repeats)
            };
            let now: Vec<String> =
                api.items().map(ToString::to_string).filter(|line| !is_implied(line)).collect();
            let snapshot = root().join(format!("xtask/api/{name}.txt"));
            if self.bless {
                fs::write(&snapshot, now.join("\n") + "\n")?;
            }
            let stored = fs::read_to_string(snapshot)?;
            let (then, now): (BTreeSet<&str>, BTreeSet<&str>) =
                (stored.lines().collect(), now.iter().map(String::as_str).collect());
            for line in then.symmetric_difference(&now) {
                println!(
                    "{} {line}",
                    if now.contains(line) { "added:" } else { "BREAK, removed:" }
                );
                differences += 1;
            }
        }
        ensure!(
            differences == 0,
            "the public API differs from its snapshot; if that is meant, run `cargo xtask api --bless`"
        );
        println!("the public API matches its snapshot");
        Ok(())
    }
}
