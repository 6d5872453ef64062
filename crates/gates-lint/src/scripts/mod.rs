//! The project's own npm scripts, Make targets and shell scripts, as shell text to follow.

pub(crate) mod make;
pub(crate) mod npm;

use std::collections::BTreeMap;
use std::rc::Rc;

use gates_core::Gate;

use crate::model::Simulation;
use crate::shell::Script;

/// How many times a script may lead to files that have not been read.
const MAX_ROUNDS: usize = 5;
const MAX_FILES: usize = 24;

/// Gives lint the files that a CHECK leads to. Lint itself opens nothing.
pub trait Scripts {
    /// The text of the file at `path`, which starts in the folder where `gate` runs.
    fn read(&self, gate: &Gate, path: &str) -> Option<String>;
}

impl<F: Fn(&Gate, &str) -> Option<String>> Scripts for F {
    fn read(&self, gate: &Gate, path: &str) -> Option<String> {
        self(gate, path)
    }
}

/// The files that have been asked for. `None` stands for one that cannot be read.
pub(crate) type Files = BTreeMap<String, Option<Rc<str>>>;

/// Interprets `script` again with the files that `first` asked for, if it leads into any of them.
pub(crate) fn follow(
    first: &Simulation,
    script: &Script<'_>,
    gate: &Gate,
    scripts: &dyn Scripts,
) -> Option<Simulation> {
    let errexit = gate.check.as_deref()?.contains('\n');
    let (mut files, mut latest) = (Files::new(), None::<Simulation>);
    for _ in 0..MAX_ROUNDS {
        let wanted = latest.as_ref().unwrap_or(first).wanted.iter();
        let read = |path: &String| (path.clone(), scripts.read(gate, path).map(Rc::from));
        let new: Files = wanted.take(MAX_FILES.saturating_sub(files.len())).map(read).collect();
        if new.values().all(Option::is_none) {
            break;
        }
        files.extend(new);
        latest = Some(Simulation::of(script, errexit, files.clone())?);
    }
    latest.filter(|sim| !sim.entered.is_empty())
}
