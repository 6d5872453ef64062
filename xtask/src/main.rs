//! Development tasks: `cargo xtask --help`.

#![expect(clippy::print_stdout, reason = "these tasks report to whoever runs them")]

mod bench;
mod clients;
mod workspace;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Time the release binaries against baselines, and print the ratios
    Bench(bench::Bench),
    /// Run the hook under the real coding agents, against a scripted model
    Clients(clients::Clients),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(task) => task.run(),
        Task::Clients(task) => task.run(),
    }
}
