//! An abstract interpreter: every way a CHECK can go, with its exit status and what it prints.
//!
//! Each program forks a path into its outcomes. A path that rests on an unlikely outcome or on a
//! guess counts against certainty but is never the evidence for a finding.

mod builtins;
mod command;
mod condition;
mod expand;
mod filters;
mod flow;
mod inline;
mod loops;
mod own_scripts;
mod path;
mod programs;
mod search;
mod text;
mod tools;

pub(crate) use path::{Fault, FaultKind, LossCause, Path, Status};
pub(crate) use text::{COUNT, Origin, Text, UNKNOWN, VALUE};
pub(crate) use tools::{ToolOutput, is_known_program};

use std::collections::BTreeSet;

use crate::scripts::Files;
use crate::shell::Script;

/// Paths kept at any point, and commands interpreted in all, for one CHECK.
const MAX_PATHS: usize = 128;
const MAX_STEPS: usize = 2_000;

/// The ways in which one CHECK can end, and what was seen on the way.
#[derive(Default)]
pub(crate) struct Simulation {
    pub paths: Vec<Path>,
    /// Some paths were dropped at a limit, so nothing holds of "every path".
    pub truncated: bool,
    /// Something was only roughly modelled, so no finding is certain.
    pub approximate: bool,
    /// Something that decides the outcome was not modelled at all.
    pub unmodelled: bool,
    /// The well-known tools that it calls.
    pub tools: Vec<&'static ToolOutput>,
    /// It runs code of the project's own, which may print any sentence.
    pub has_custom_output: bool,
    /// It names a script or task of the project's, and not just an unfamiliar program.
    pub runs_own_code: bool,
    /// An inline script works something out from its own literals.
    pub computes_constant: bool,
    /// The files that it would follow, had they been supplied.
    pub wanted: BTreeSet<String>,
    /// Those that it did follow.
    pub entered: Vec<String>,
    files: Files,
    steps: usize,
    depth: usize,
}

impl Simulation {
    /// Interprets a script, under `sh -e` if `errexit`.
    pub(crate) fn of(script: &Script<'_>, errexit: bool, files: Files) -> Option<Self> {
        let mut sim = Self { files, ..Self::default() };
        let mut start = Path::default();
        start.shell.errexit = errexit;
        sim.paths = sim.script(script, start);
        (!sim.unmodelled && !sim.paths.is_empty()).then_some(sim)
    }

    /// Takes every path that is still running through `step`.
    fn then(
        &mut self,
        paths: Vec<Path>,
        mut step: impl FnMut(&mut Self, Path) -> Vec<Path>,
    ) -> Vec<Path> {
        let mut next = Vec::new();
        for path in paths {
            if next.len() >= MAX_PATHS {
                self.truncated = true;
                break;
            }
            if path.is_running() { next.extend(step(self, path)) } else { next.push(path) }
        }
        next
    }

    fn give_up(&mut self) -> Vec<Path> {
        self.unmodelled = true;
        Vec::new()
    }
}
