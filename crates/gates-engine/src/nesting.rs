//! What a run tells any `gates` that its checks start.

use std::path::PathBuf;

use gates_exec::Invocation;
use gates_project::Project;
use serde::{Deserialize, Serialize};

/// The run that a process is inside, as passed down in [`Nesting::VARIABLE`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Nesting {
    /// The root and git work tree of the project that `ci` is verifying.
    ci: Option<(PathBuf, Option<PathBuf>)>,
    /// The ledger and id of each gate that is running, outermost first.
    running: Vec<(PathBuf, String)>,
}

impl Nesting {
    /// The environment variable that carries it.
    pub const VARIABLE: &str = "GATES_RUNNING";

    /// Reads the variable's value.
    pub fn parse(value: &str) -> Option<Self> {
        serde_json::from_str(value).ok()
    }

    /// A folder beneath the root is the same project, unless it has a git work tree of its own.
    pub(crate) fn is_ci_on(&self, project: &Project) -> bool {
        self.ci.as_ref().is_some_and(|(root, top)| {
            project.root().starts_with(root) && project.git().map(|git| git.top()) == top.as_deref()
        })
    }

    /// Whether a gate of `project` is running.
    pub(crate) fn is_on(&self, project: &Project) -> bool {
        self.running.iter().any(|(ledger, _)| ledger.starts_with(project.root()))
    }

    pub(crate) fn is_running(&self, invocation: &Invocation) -> bool {
        self.running
            .iter()
            .any(|(ledger, id)| *ledger == invocation.ledger && *id == invocation.gate)
    }

    /// The variable for the check of `invocation`, which `ci` on `project` runs if that is given.
    pub(crate) fn entering(
        &self,
        invocation: &Invocation,
        ci: Option<&Project>,
    ) -> (String, String) {
        let mut inner = self.clone();
        inner.running.push((invocation.ledger.clone(), invocation.gate.clone()));
        if let Some(project) = ci.filter(|project| !self.is_ci_on(project)) {
            inner.ci =
                Some((project.root().to_owned(), project.git().map(|git| git.top().to_owned())));
        }
        (Self::VARIABLE.to_owned(), serde_json::to_string(&inner).unwrap_or_default())
    }
}
