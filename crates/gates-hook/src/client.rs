//! The coding agents that the hook can serve.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A coding agent's command-line client. It displays as its product name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Client {
    /// Claude Code.
    Claude,
    /// OpenAI's Codex CLI.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// GitHub Copilot CLI.
    Copilot,
    /// OpenCode, 1 or 2.
    OpenCode,
    /// Cursor, from its documentation alone.
    Cursor,
}

impl Client {
    /// Every client.
    pub const ALL: &[Self] =
        &[Self::Claude, Self::Codex, Self::Gemini, Self::Copilot, Self::OpenCode, Self::Cursor];

    /// Its name on a command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Copilot => "copilot",
            Self::OpenCode => "opencode",
            Self::Cursor => "cursor",
        }
    }

    /// How many blocks the client honours in one turn before it ends the turn without a word.
    pub(crate) fn most_blocks(self) -> u32 {
        if self == Self::Copilot { 8 } else { u32::MAX }
    }
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::Copilot => "Copilot CLI",
            Self::OpenCode => "OpenCode",
            Self::Cursor => "Cursor",
        })
    }
}

/// A name that is no [`Client`]'s.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is no client; use claude, codex, gemini, copilot, opencode or cursor")]
pub struct UnknownClient(String);

impl FromStr for Client {
    type Err = UnknownClient;

    fn from_str(name: &str) -> Result<Self, UnknownClient> {
        let short = name.trim_end_matches("-cli").trim_end_matches("-code");
        let found = Self::ALL.iter().find(|client| client.name().eq_ignore_ascii_case(short));
        found.copied().ok_or_else(|| UnknownClient(name.to_owned()))
    }
}
