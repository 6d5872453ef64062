//! Hook input that was captured from real clients, in files named for the client and the event.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{all_hold, text};
use crate::workspace::build;

/// With a gate open, the main agent's stop is blocked and nothing else is.
pub(super) fn only_stops_block(folder: &Path) -> Result<String> {
    let hook = build(false)?.join("gates-hook");
    let entries: Vec<_> = folder.join("payloads").read_dir()?.collect::<Result<_, _>>()?;
    for entry in &entries {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let is_stop = ["stop", "afteragent", "idle"].iter().any(|word| name.contains(word));
        let is_excused = name.contains("subagent") || name.contains("background");
        let payload = serde_json::from_str(&text(&entry.path())?)?;
        ensure!(blocks(&hook, payload)? == (is_stop && !is_excused), "{name}");
    }
    all_hold(entries.len())
}

fn blocks(hook: &Path, mut payload: Value) -> Result<bool> {
    let (project, home) = (tempfile::tempdir()?, tempfile::tempdir()?);
    fs::write(project.path().join("GATES.md"), "- [ ] G1: it is made\n  CHECK: test -f made\n")?;
    payload["cwd"] = json!(project.path());
    let variables =
        [("HOME", home.path().into()), ("PATH", std::env::var_os("PATH").unwrap_or_default())];
    let answer = duct::cmd!(hook)
        .dir(home.path())
        .full_env(variables)
        .stdin_bytes(payload.to_string())
        .read()?;
    let answer: Value =
        if answer.is_empty() { Value::Null } else { serde_json::from_str(&answer)? };
    Ok(answer["decision"] == "block" || answer["followup_message"].is_string())
}
