//! The consent that each client wants before it runs a hook. It is read here, and never granted.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::settings::Settings;
use super::{Installer, Place};
use crate::Client;

/// What is still needed for the hook in `file`, as far as the client's own records show.
pub(super) fn steps(
    installer: &Installer<'_>,
    client: Client,
    place: Place,
    file: &Path,
    settings: &Settings,
) -> Vec<String> {
    let root = installer.project.root();
    let read = |path: Option<std::path::PathBuf>| fs::read_to_string(path?).ok();
    let own_file = |name: &str| read(installer.user_folder(client).map(|folder| folder.join(name)));
    let json = |text: Option<String>| {
        let parsed = text.and_then(|text| Settings::parse(client, &text).ok());
        parsed.map(|settings| settings.value()).unwrap_or_default()
    };
    // Whether a table keyed by folder has `is_yes` for the project or a folder above it.
    let covers = |table: &Value, is_yes: &dyn Fn(&Value) -> bool| {
        let mut entries = table.as_object().into_iter().flatten();
        entries.any(|(folder, value)| root.starts_with(folder) && is_yes(value))
    };
    let is_on = |name: &str| installer.variable(name) == Some("true");
    let in_project = place != Place::Global;
    let wanted: Vec<(bool, &str)> = match client {
        Client::Claude => {
            let state = read(installer.home.as_ref().map(|home| home.join(".claude.json")));
            let state = json(own_file(".claude.json").or(state));
            let trusted = covers(&state["projects"], &|p| p["hasTrustDialogAccepted"] == true);
            vec![(!trusted, "trust this folder when Claude Code asks; `claude -p` needs no trust")]
        }
        Client::Codex => {
            let config = own_file("config.toml").and_then(|text| toml::from_str(&text).ok());
            let config: Value = config.unwrap_or_default();
            let trusted = covers(&config["projects"], &|p| p["trust_level"] == "trusted");
            let (group, index) = settings.position().unwrap_or_default();
            let key = format!("{}:stop:{group}:{index}", file.display());
            let reviewed = config["hooks"]["state"][key]["trusted_hash"].is_string();
            vec![
                (
                    config["features"]["hooks"] == false,
                    "remove `hooks = false` from Codex's config.toml",
                ),
                (in_project && !trusted, "trust this project when Codex asks"),
                (
                    !reviewed,
                    "trust the hook with `/hooks` in Codex, and again if it changes; until then it \
                     is skipped silently",
                ),
            ]
        }
        Client::Gemini => {
            let folders = json(own_file("trustedFolders.json"));
            let trusted = is_on("GEMINI_CLI_TRUST_WORKSPACE")
                || covers(&folders, &|level| level == "TRUST_FOLDER" || level == "TRUST_PARENT");
            vec![(
                in_project && !trusted,
                "trust this folder when Gemini CLI asks, or set GEMINI_CLI_TRUST_WORKSPACE=true; \
                 `--skip-trust` runs without the hook",
            )]
        }
        Client::Copilot => {
            let config = json(own_file("config.json"));
            let folders = config["trustedFolders"].as_array().into_iter().flatten();
            let trusted = is_on("GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS")
                || folders.filter_map(Value::as_str).any(|folder| root.starts_with(folder));
            vec![(
                in_project && !trusted,
                "trust this folder when Copilot CLI asks, or for `-p` set \
                 GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS=true",
            )]
        }
        Client::Cursor => vec![(in_project, "trust this workspace in Cursor")],
        Client::OpenCode => Vec::new(),
    };
    wanted.into_iter().filter(|(needed, _)| *needed).map(|(_, step)| step.to_owned()).collect()
}

/// What holds for the client however it is set up.
pub(super) fn caveat(client: Client) -> Option<&'static str> {
    match client {
        Client::Cursor => Some("Cursor is untested: the entry follows its documentation"),
        Client::OpenCode => Some("OpenCode 1's plain `opencode run` exits before a block is heard"),
        _ => None,
    }
}
