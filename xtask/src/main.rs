//! Development tasks: `cargo xtask --help`.

#![expect(clippy::print_stdout, reason = "these tasks report to whoever runs them")]

mod api;
mod bench;
mod cases;
mod clients;
mod dist;
mod fuzz;
#[cfg(unix)]
mod model;
mod package;
mod picture;
#[cfg(unix)]
mod stress;
mod sweep;
mod targets;
mod trial;
mod types;
mod workspace;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Hold the promised crates' public API against its snapshot
    Api(api::Api),
    /// Time the release binaries against baselines, and print the ratios
    Bench(bench::Bench),
    /// Hold the crates against a folder of outside cases
    Cases(cases::Cases),
    /// Run the hook under the real coding agents, against a scripted model
    Clients(clients::Clients),
    /// Type-check for macOS, and build gates-core for wasm32
    Cross,
    /// Build all that a release holds for this platform
    Dist(dist::Dist),
    /// Fuzz the parsers
    Fuzz(fuzz::Fuzz),
    /// Verify the packages, and install from them and from git
    Package,
    /// Draw the README's picture from a real run
    Picture(picture::Picture),
    /// Play random histories, kill `gates check` at random moments, and try each limit
    #[cfg(unix)]
    Stress(stress::Stress),
    /// Count the commits of real histories that test integrity blocks
    Sweep(sweep::Sweep),
    /// Try the files of a release as their users would
    Trial(trial::Trial),
    /// Write the Python and TypeScript types from the JSON Schema
    Types(types::Types),
    /// Run clippy and the portable tests for Windows, under Wine
    Windows(targets::Windows),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Api(task) => task.run(),
        Task::Bench(task) => task.run(),
        Task::Cases(task) => task.run(),
        Task::Clients(task) => task.run(),
        Task::Cross => targets::cross(),
        Task::Dist(task) => task.run(),
        Task::Fuzz(task) => task.run(),
        Task::Package => package::run(),
        Task::Picture(task) => task.run(),
        #[cfg(unix)]
        Task::Stress(task) => task.run(),
        Task::Sweep(task) => task.run(),
        Task::Trial(task) => task.run(),
        Task::Types(task) => task.run(),
        Task::Windows(task) => task.run(),
    }
}
