//! Which agent session a command comes from.

use gates_core::observe::owners;

use super::now;
use crate::Records;

const SESSION_VARIABLES: [&str; 6] = [
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_SESSION_ID",
    "CODEX_THREAD_ID",
    "COPILOT_AGENT_SESSION_ID",
    "OPENCODE_SESSION_ID",
    "CURSOR_CONVERSATION_ID",
];

/// The agent sessions from whose shell a command runs. The default is a person's shell.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Caller {
    /// Several when one client runs inside another.
    sessions: Vec<String>,
    is_unnamed: bool,
}

impl Caller {
    /// The sessions with these ids.
    pub fn named(sessions: Vec<String>) -> Self {
        Self { sessions, is_unnamed: false }
    }

    /// Those, and one whose client does not export its id.
    pub fn also_unnamed(sessions: Vec<String>) -> Self {
        Self { sessions, is_unnamed: true }
    }

    /// Reads the session ids that the first six clients export, through `variable`.
    /// `gates_hook::Client::caller` knows every client.
    pub fn from_environment(variable: impl Fn(&str) -> Option<String>) -> Self {
        let set = |name: &str| variable(name).filter(|value| !value.is_empty());
        let sessions = SESSION_VARIABLES.into_iter().filter_map(set).collect();
        Self { sessions, is_unnamed: set("GEMINI_CLI").is_some() }
    }

    /// Its sessions' ids. One that the shell does not name is taken from an announcement, which is
    /// then used up.
    pub(super) fn identify(&self, records: &mut Records) -> Vec<String> {
        owners::identify(records, &self.sessions, self.is_unnamed, now())
    }
}

/// Notes that `session`, whose shell will not name it, is about to run a command that needs it.
pub fn announce(records: &mut Records, session: &str) {
    owners::announce(records, session, now());
}
