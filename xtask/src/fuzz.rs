//! `cargo xtask fuzz`: libFuzzer on each parser, with the stable compiler's own instrumentation.

use std::fs;

use anyhow::{Context, Result};
use duct::cmd;

use crate::workspace::{cargo, root, target_folder};

const TARGETS: [&str; 8] =
    ["ledger", "regex", "shell", "plan", "payload", "audit", "integrity", "criteria"];
const INSTRUMENTATION: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares -Cdebug-assertions";

#[derive(clap::Args)]
pub(crate) struct Fuzz {
    /// [default: all]
    #[arg(value_parser = TARGETS)]
    targets: Vec<String>,
    /// How long to fuzz each
    #[arg(long, default_value_t = 180)]
    seconds: u32,
}

impl Fuzz {
    pub(crate) fn run(self) -> Result<()> {
        let (folder, host) =
            (target_folder()?.join("xtask/fuzz"), cmd!("rustc", "--print", "host-tuple").read()?);
        // Naming the target keeps the instrumentation out of build scripts.
        let build = cargo(&[
            "build",
            "--quiet",
            "--release",
            "--manifest-path",
            "xtask/fuzz/Cargo.toml",
            "--target",
            &host,
        ]);
        build.env("RUSTFLAGS", INSTRUMENTATION).env("CARGO_TARGET_DIR", &folder).run()?;
        for target in TARGETS.into_iter().filter(|name| {
            self.targets.is_empty() || self.targets.iter().any(|asked| asked == name)
        }) {
            let (corpus, log) = (folder.join(target), folder.join(format!("{target}.log")));
            fs::create_dir_all(&corpus)?;
            let (time, seeds) = (
                format!("-max_total_time={}", self.seconds),
                root().join("xtask/fuzz/seeds").join(target),
            );
            let fuzzer = cmd!(
                folder.join(&host).join("release/fuzz"),
                time,
                "-timeout=20",
                "-max_len=2048",
                "-len_control=0",
                corpus,
                seeds
            );
            let run = fuzzer.env("GATES_FUZZ_TARGET", target).dir(&folder).stderr_path(&log).run();
            run.with_context(|| {
                format!("fuzzing {target} found something: see {}", log.display())
            })?;
            println!("{target}: {}", fs::read_to_string(&log)?.lines().last().unwrap_or_default());
        }
        Ok(())
    }
}
