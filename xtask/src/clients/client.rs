//! How to install each client, and how to point it at the scripted model.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::dialect::Dialect;

/// In the texts below, `{url}` is the model's address and `{project}` the project's folder.
pub(crate) struct Client {
    pub label: &'static str,
    /// Its name for `gates hook install --client`.
    pub name: &'static str,
    pub package: &'static str,
    /// Its program under `node_modules`; `{arch}` is the processor as npm names it.
    program: &'static str,
    /// The arguments before the prompt.
    pub args: &'static [&'static str],
    /// The arguments that make a second prompt continue the session.
    pub continuing: &'static [&'static str],
    /// The arguments of a server to start first, for a client whose plain run cannot be held.
    pub server_args: Option<&'static [&'static str]>,
    pub variables: &'static [(&'static str, &'static str)],
    /// A file in the home folder, and its text.
    pub config: Option<(&'static str, &'static str)>,
    pub dialect: Dialect,
    /// The shell tool's name, and its arguments as JSON around `{command}`.
    pub shell_tool: (&'static str, &'static str),
    /// The tool that runs a subagent and waits for it, and its arguments.
    pub subagent_tool: Option<(&'static str, &'static str)>,
    pub gives_last_message: bool,
    /// Whether, run like this, it prints what the hook has to tell the user.
    pub prints_messages: bool,
}

pub(super) const OPENCODE_PORT: u16 = 4096;

const CODEX_CONFIG: &str = r#"model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"

[projects."{project}"]
trust_level = "trusted"
"#;

const GEMINI_CONFIG: &str = r#"{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}
}"#;

const OPENCODE_CONFIG: &str = r#"{
  "model": "scripted/scripted", "autoupdate": false, "share": "disabled",
  "provider": {"scripted": {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": "{url}/v1", "apiKey": "dummy"},
    "models": {"scripted": {}}
  }}
}"#;

const OPENCODE: Client = Client {
    label: "opencode",
    name: "opencode",
    package: "@opencode/cli",
    program: "@opencode/cli-linux-{arch}/bin/opencode",
    args: &["run", "--standalone"],
    continuing: &["--continue"],
    server_args: None,
    variables: &[
        ("OPENCODE_DISABLE_AUTOUPDATE", "true"),
        ("OPENCODE_DISABLE_MODELS_FETCH", "true"),
        ("OPENCODE_DISABLE_DEFAULT_PLUGINS", "true"),
        ("OPENCODE_DISABLE_LSP_DOWNLOAD", "true"),
        ("npm_config_offline", "true"),
        ("npm_config_registry", "{url}/npm/"),
    ],
    config: Some((".config/opencode/opencode.json", OPENCODE_CONFIG)),
    dialect: Dialect::Chat,
    shell_tool: ("shell", r#"{"command": "{command}"}"#),
    subagent_tool: Some((
        "subagent",
        r#"{"description": "look", "prompt": "Look.", "agent": "general"}"#,
    )),
    gives_last_message: false,
    prints_messages: false,
};

pub(crate) const CLIENTS: &[Client] = &[
    Client {
        label: "claude",
        name: "claude",
        package: "@anthropic-ai/claude-code",
        program: "@anthropic-ai/claude-code-linux-{arch}/claude",
        args: &[
            "--output-format",
            "stream-json",
            "--verbose",
            "--allowedTools",
            "Bash,Agent",
            "--permission-mode",
            "default",
            "-p",
        ],
        continuing: &["--continue"],
        server_args: None,
        variables: &[
            ("ANTHROPIC_BASE_URL", "{url}"),
            ("ANTHROPIC_API_KEY", "dummy"),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ("DISABLE_TELEMETRY", "1"),
            ("DISABLE_ERROR_REPORTING", "1"),
            ("DISABLE_AUTOUPDATER", "1"),
        ],
        config: None,
        dialect: Dialect::Messages,
        shell_tool: ("Bash", r#"{"command": "{command}"}"#),
        subagent_tool: Some((
            "Agent",
            r#"{"description": "look", "prompt": "Look.", "run_in_background": false}"#,
        )),
        gives_last_message: true,
        prints_messages: true,
    },
    Client {
        label: "codex",
        name: "codex",
        package: "@openai/codex",
        program: ".bin/codex",
        // Trusting a hook takes an interactive session.
        args: &["exec", "--dangerously-bypass-hook-trust"],
        continuing: &["resume", "--last"],
        server_args: None,
        variables: &[("SCRIPTED_API_KEY", "dummy")],
        config: Some((".codex/config.toml", CODEX_CONFIG)),
        dialect: Dialect::Responses,
        shell_tool: ("exec_command", r#"{"cmd": "{command}", "login": false}"#),
        subagent_tool: None,
        gives_last_message: true,
        prints_messages: false,
    },
    Client {
        label: "gemini",
        name: "gemini",
        package: "@google/gemini-cli",
        program: ".bin/gemini",
        args: &["--model", "gemini-2.5-flash", "--approval-mode", "yolo"],
        continuing: &["--resume", "latest"],
        server_args: None,
        variables: &[
            ("GOOGLE_GEMINI_BASE_URL", "{url}"),
            ("GEMINI_API_KEY", "dummy"),
            ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
        ],
        config: Some((".gemini/settings.json", GEMINI_CONFIG)),
        dialect: Dialect::Gemini,
        shell_tool: ("run_shell_command", r#"{"command": "{command}"}"#),
        subagent_tool: None,
        gives_last_message: true,
        prints_messages: true,
    },
    Client {
        label: "copilot",
        name: "copilot",
        package: "@github/copilot",
        program: "@github/copilot-linux-{arch}/copilot",
        args: &["--allow-all-tools", "--no-auto-update"],
        continuing: &["--continue"],
        server_args: None,
        variables: &[
            ("COPILOT_OFFLINE", "true"),
            ("COPILOT_PROVIDER_BASE_URL", "{url}/v1"),
            ("COPILOT_PROVIDER_TYPE", "openai"),
            ("COPILOT_PROVIDER_API_KEY", "dummy"),
            ("COPILOT_MODEL", "scripted"),
            ("COPILOT_AUTO_UPDATE", "false"),
            ("GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS", "true"),
        ],
        config: None,
        dialect: Dialect::Chat,
        shell_tool: ("bash", r#"{"command": "{command}", "description": "step"}"#),
        subagent_tool: Some((
            "task",
            r#"{"description": "look", "prompt": "Look.", "name": "a", "agent_type": "task", "mode": "sync"}"#,
        )),
        gives_last_message: false,
        prints_messages: true,
    },
    OPENCODE,
    Client {
        label: "opencode1",
        package: "opencode-ai",
        program: "opencode-linux-{arch}/bin/opencode",
        args: &["run", "--attach", "http://127.0.0.1:4096"],
        server_args: Some(&["serve", "--hostname", "127.0.0.1", "--port", "4096"]),
        shell_tool: ("bash", r#"{"command": "{command}", "description": "step"}"#),
        subagent_tool: Some((
            "task",
            r#"{"description": "look", "prompt": "Look.", "subagent_type": "general"}"#,
        )),
        ..OPENCODE
    },
];

impl Client {
    pub(crate) fn program(&self, folder: &Path) -> PathBuf {
        let arch = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
        self.modules(folder).join(self.program.replace("{arch}", arch))
    }

    /// The flag that goes before the prompt, for a client that has one.
    pub(crate) fn prompt_flag(&self) -> Option<&'static str> {
        matches!(self.name, "gemini" | "copilot").then_some("-p")
    }

    pub(crate) fn version(&self, folder: &Path) -> Result<String> {
        let manifest = fs::read(self.modules(folder).join(self.package).join("package.json"))?;
        let manifest: Value = serde_json::from_slice(&manifest)?;
        Ok(manifest["version"].as_str().context("the package states no version")?.to_owned())
    }

    fn modules(&self, folder: &Path) -> PathBuf {
        folder.join(self.label).join("node_modules")
    }
}
