//! Where each client keeps its hooks, and what an entry there looks like.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Place;
use crate::Client;

const TIMEOUT_SECONDS: u32 = 30;

/// An event to hook, and the matcher that narrows it.
pub(super) type Trigger = (&'static str, Option<&'static str>);

/// The stop comes first.
pub(super) fn triggers(client: Client) -> &'static [Trigger] {
    const START: Trigger = ("SessionStart", None);
    const CLEAR: Trigger = ("SessionEnd", Some("clear"));
    match client {
        Client::Claude => &[("Stop", None), START, CLEAR],
        Client::Codex => &[("Stop", None), START],
        // Gemini's shell names no session, so the hook watches for `gates check`.
        Client::Gemini => {
            &[("AfterAgent", None), START, CLEAR, ("BeforeTool", Some("run_shell_command"))]
        }
        Client::Copilot => &[("agentStop", None), ("sessionStart", None)],
        Client::Cursor => &[("stop", None)],
        Client::OpenCode => &[],
    }
}

/// Whether handlers stand in groups under an event; if not, the file states a `version`.
pub(super) fn has_groups(client: Client) -> bool {
    !matches!(client, Client::Copilot | Client::Cursor)
}

/// The fields of a handler that runs `line`, in the order to write them.
pub(super) fn handler(client: Client, line: &str) -> Vec<(&'static str, Value)> {
    let (kind, timeout) = (("type", json!("command")), json!(TIMEOUT_SECONDS));
    let command = ("command", json!(line));
    match client {
        Client::Gemini => vec![kind, command, ("timeout", json!(TIMEOUT_SECONDS * 1000))],
        Client::Copilot => {
            let call = if line.starts_with('\'') { "& " } else { "" };
            let powershell = json!(format!("{call}{line}"));
            vec![kind, ("bash", json!(line)), ("powershell", powershell), ("timeoutSec", timeout)]
        }
        // Cursor would otherwise end the turn after five blocks, before the warning.
        Client::Cursor => vec![command, ("timeout", timeout), ("loop_limit", Value::Null)],
        _ => vec![kind, command, ("timeout", timeout)],
    }
}

/// The client's file in a project.
pub(super) fn project_file(client: Client, place: Place) -> &'static str {
    match client {
        Client::Claude if place == Place::Local => ".claude/settings.local.json",
        Client::Claude => ".claude/settings.json",
        Client::Codex => ".codex/hooks.json",
        Client::Gemini => ".gemini/settings.json",
        Client::Copilot => ".github/hooks/gates.json",
        Client::OpenCode => ".opencode/plugins/gates.js",
        Client::Cursor => ".cursor/hooks.json",
    }
}

/// The client's file in its [`user_folder`].
pub(super) fn user_file(client: Client) -> &'static str {
    match client {
        Client::Claude | Client::Gemini => "settings.json",
        Client::Codex | Client::Cursor => "hooks.json",
        Client::Copilot => "hooks/gates.json",
        Client::OpenCode => "plugins/gates.js",
    }
}

/// The client's own folder, which a variable can move out of `home`.
pub(super) fn user_folder(
    client: Client,
    home: &Path,
    variable: impl Fn(&str) -> Option<PathBuf>,
) -> PathBuf {
    let or = |name: &str, usual: &str| variable(name).unwrap_or_else(|| home.join(usual));
    match client {
        Client::Claude => or("CLAUDE_CONFIG_DIR", ".claude"),
        Client::Codex => or("CODEX_HOME", ".codex"),
        Client::Gemini => or("GEMINI_CLI_HOME", "").join(".gemini"),
        Client::Copilot => or("COPILOT_HOME", ".copilot"),
        Client::OpenCode => or("XDG_CONFIG_HOME", ".config").join("opencode"),
        Client::Cursor => home.join(".cursor"),
    }
}

/// Files and folders that show that a project is worked on with the client.
pub(super) fn signs(client: Client) -> &'static [&'static str] {
    match client {
        Client::Claude => &[".claude", "CLAUDE.md"],
        Client::Codex => &[".codex"],
        Client::Gemini => &[".gemini", "GEMINI.md"],
        Client::Copilot => &[".github/copilot-instructions.md", ".github/copilot", ".github/hooks"],
        Client::OpenCode => &[".opencode", "opencode.json", "opencode.jsonc"],
        Client::Cursor => &[".cursor", ".cursorrules"],
    }
}
