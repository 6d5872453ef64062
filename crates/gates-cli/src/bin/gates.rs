//! The `gates` command.

fn main() -> std::process::ExitCode {
    gates_cli::run(std::env::args_os().collect())
}
