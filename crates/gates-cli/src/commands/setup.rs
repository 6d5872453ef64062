//! `gates setup`.

use std::io::{self, IsTerminal};

use clap::Args;
use gates_core::{GateBuilder, Ledger};
use gates_hook::{Client, SettingsScope};
use gates_project::{Project, Suggestion};
use gates_setup::{Forge, Workflow};

use super::hook;
use crate::args::RunFlags;
use crate::context::Context;
use crate::exit::{CommandResult, Fault};

/// A whole suite, on a pipeline's cold caches, outlasts the usual limit.
const SUITE_SECONDS: u64 = 1800;
/// The folders in which projects usually keep their source.
const SOURCE_FOLDERS: [&str; 9] =
    ["src", "lib", "app", "apps", "crates", "packages", "cmd", "internal", "pkg"];

#[derive(Debug, Args)]
pub(crate) struct Setup {
    #[arg(long = "client", value_name = "NAME", value_delimiter = ',', help = super::hook::client_help())]
    clients: Vec<Client>,
    /// Also write a pipeline for this forge
    #[arg(long, value_name = "github|gitlab")]
    ci: Option<Forge>,
    /// The git URL from which the pipeline installs gates
    #[arg(long, value_name = "URL", requires = "ci")]
    source: Option<String>,
    /// Let nothing wait for a second person
    #[arg(long)]
    no_review: bool,
}

impl Setup {
    pub(crate) fn run(self, context: &Context) -> CommandResult {
        let (project, query) = context.open_to_edit(&[])?;
        let mut installer = hook::installer(&project);
        installer.place = SettingsScope::Shared;

        let source = self.source.as_deref().unwrap_or(env!("CARGO_PKG_REPOSITORY"));
        let mut setup = gates_setup::Setup {
            clients: if self.clients.is_empty() {
                installer.likely_clients()
            } else {
                self.clients
            },
            review: !self.no_review,
            workflow: self.ci.map(|forge| Workflow::new(forge, source)),
            ..Default::default()
        };
        let can_ask = io::stdin().is_terminal() && io::stderr().is_terminal();
        if can_ask && !context.console.json && !project.root().join("gates.toml").exists() {
            suggest(context, &project, &mut setup);
        }

        let exit = hook::show(
            context,
            &project,
            &gates_setup::set_up(&installer, &setup).map_err(Fault::new)?,
        );
        let commands = context.commands(&project, &query, &RunFlags::default());
        if setup.standing.is_some() {
            // Otherwise each of the first branches would tick its boxes, and they would conflict.
            let check = commands.spell("check", &["--approve"]);
            context.console.out(&format!("next: give the standing ledger its evidence: {check}\n"));
        }
        let init = commands.spell("init", &["NAME"]);
        context
            .console
            .out(&format!("next: commit these files, then start each task with: {init}\n"));
        Ok(exit)
    }
}

/// Offers the policy that the project's own files point to.
fn suggest(context: &Context, project: &Project, setup: &mut gates_setup::Setup) {
    let folders = SOURCE_FOLDERS.into_iter().filter(|name| project.root().join(name).is_dir());
    let globs: Vec<String> = folders.map(|name| format!("{name}/**")).collect();
    let question = format!("Should every change under {} need a task?", globs.join(", "));
    if !globs.is_empty() && context.console.confirm(&question) {
        setup.require = globs;
    }
    let mut ledger = Ledger::builder("what holds for every change");
    for (number, Suggestion { title, check, expect, .. }) in (1..).zip(project.suggestions()) {
        if context.console.confirm(&format!("Should `{check}` run for every change?")) {
            let mut gate = GateBuilder::new(format!("A{number}"), title).check(check);
            if let Some((pattern, flags)) = expect.and_then(|regex| regex[1..].rsplit_once('/')) {
                gate = gate.expect_regex(pattern, flags);
            }
            ledger = ledger.gate(gate.timeout_seconds(SUITE_SECONDS));
        }
    }
    // With no gate, there is no ledger.
    setup.standing = ledger.build().ok().map(|ledger| ledger.text().to_owned());
}
