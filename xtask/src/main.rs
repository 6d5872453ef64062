//! Development tasks: `cargo xtask --help`.

#![expect(clippy::print_stdout, reason = "these tasks report to whoever runs them")]

mod bench;
mod workspace;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Time the release binaries against baselines, and print the ratios
    Bench(bench::Bench),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(task) => task.run(),
    }
}
