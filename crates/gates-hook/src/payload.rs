//! Reads each client's payload. A field that is missing or of another type is simply absent.

use std::path::PathBuf;

use gates_core::text::{clip, decode};
use serde_json::{Map, Value};

use crate::Client;
use crate::event::{Event, Moment, Start, Stop, Task, Turn};

const MAX_ID_BYTES: usize = 256;

/// The event that `bytes` describe, unless they are no JSON object.
pub(crate) fn read(bytes: &[u8], told: Option<Client>) -> Option<Event> {
    let text = decode(bytes.to_vec());
    // JavaScript writes half of a surrogate pair where it has cut a message; JSON parsers refuse it.
    let mended = || serde_json::from_str(&text.replace("\\ud", "\\u2").replace("\\uD", "\\u2"));
    let payload = Payload(serde_json::from_str(&text).or_else(|_| mended()).ok()?);
    let client = match (told, payload.sender()) {
        (Some(Client::Claude), guest @ (Client::Copilot | Client::Cursor)) => guest,
        (told, sender) => told.unwrap_or(sender),
    };
    let is_borrowed = match client {
        Client::Copilot => payload.has("hook_event_name"),
        _ => told == Some(Client::Claude) && client != Client::Claude,
    };
    let moment = match client {
        Client::Claude | Client::Codex => payload.claude_or_codex(),
        Client::Gemini => payload.gemini(),
        Client::Copilot => payload.copilot(),
        Client::OpenCode => payload.opencode(),
        Client::Cursor => payload.cursor(),
    };
    let session = payload
        .first_text(&["conversation_id", "session_id", "sessionId", "sessionID"])
        .or_else(|| payload.0.get("properties")?.get("sessionID")?.as_str());
    let session = clip(session.unwrap_or_default(), MAX_ID_BYTES).into_owned();
    let roots = payload.items("workspace_roots").iter().filter_map(Value::as_str);
    let folders = payload.text("cwd").into_iter().chain(roots).map(PathBuf::from).collect();
    Some(Event { client, is_borrowed, session, folders, moment })
}

struct Payload(Map<String, Value>);

impl Payload {
    fn sender(&self) -> Client {
        let is_under = |home| self.text("transcript_path").is_some_and(|path| path.contains(home));
        if self.has("cursor_version") || self.has("conversation_id") {
            Client::Cursor
        } else if self.has("sessionID") || self.text("type") == Some("session.idle") {
            Client::OpenCode
        } else if matches!(self.name(), Some("AfterAgent" | "BeforeTool")) || is_under(".gemini") {
            Client::Gemini
        } else if self.has("sessionId") || self.has("stop_reason") || self.has("timestamp") {
            Client::Copilot
        } else if self.has("turn_id") || is_under(".codex") {
            Client::Codex
        } else {
            Client::Claude
        }
    }

    fn claude_or_codex(&self) -> Moment {
        match self.name() {
            Some("Stop") | None => Moment::Stop(Stop {
                turn: self
                    .first_text(&["prompt_id", "turn_id"])
                    .map_or(Turn::Unmarked, |id| Turn::Id(id.to_owned())),
                tasks: self.tasks("background_tasks"),
                ..self.stop("last_assistant_message")
            }),
            _ => self.session_change(),
        }
    }

    fn gemini(&self) -> Moment {
        let command = || self.0.get("tool_input")?.get("command")?.as_str();
        match self.name() {
            Some("AfterAgent") | None => Moment::Stop(Stop {
                turn: Turn::Prompt(self.text("prompt").unwrap_or_default().to_owned()),
                ..self.stop("prompt_response")
            }),
            Some("BeforeTool") if command().is_some_and(runs_check) => Moment::Checking,
            _ => self.session_change(),
        }
    }

    /// Copilot's own payloads name no event.
    fn copilot(&self) -> Moment {
        let has_any = |keys: &[&str]| keys.iter().any(|key| self.has(key));
        match self.name() {
            _ if has_any(&["parentAgentId", "parent_agent_id", "toolName"]) => Moment::Other,
            None if self.has("source") => Moment::Start(self.start()),
            None if has_any(&["reason", "prompt", "error"]) => Moment::Other,
            Some("Stop") | None => Moment::Stop(self.stop("last_assistant_message")),
            _ => self.session_change(),
        }
    }

    /// Our plugin adds `cwd`, `stop_hook_active` and the like to what OpenCode gives it.
    fn opencode(&self) -> Moment {
        match self.name() {
            Some("Stop") | None => Moment::Stop(Stop {
                tasks: self.tasks("background"),
                ..self.stop("last_assistant_message")
            }),
            _ => self.session_change(),
        }
    }

    fn cursor(&self) -> Moment {
        let is_stop = self.name().is_none_or(|name| name.eq_ignore_ascii_case("stop"));
        if !is_stop || self.text("status").is_some_and(|status| status != "completed") {
            return Moment::Other;
        }
        let loops = self.0.get("loop_count").and_then(Value::as_u64);
        Moment::Stop(Stop { follows_block: loops > Some(0), ..Stop::default() })
    }

    fn stop(&self, message_key: &str) -> Stop {
        Stop {
            follows_block: self.0.get("stop_hook_active") == Some(&Value::Bool(true)),
            last_message: self.text(message_key).map(str::to_owned),
            transcript: self.text("transcript_path").map(PathBuf::from),
            ..Stop::default()
        }
    }

    fn session_change(&self) -> Moment {
        match self.name() {
            Some("SessionStart") => Moment::Start(self.start()),
            Some("SessionEnd") if self.text("reason") == Some("clear") => Moment::Clearing,
            _ => Moment::Other,
        }
    }

    fn start(&self) -> Start {
        match self.text("source") {
            Some("resume" | "fork") => Start::Resumed,
            Some("clear") => Start::Cleared,
            _ => Start::Own,
        }
    }

    fn tasks(&self, key: &str) -> Vec<Task> {
        let task = |entry: &Value| {
            let text = |key: &str| entry.get(key).and_then(Value::as_str);
            let id = text("id").map_or_else(|| entry.to_string(), str::to_owned);
            matches!(text("status"), None | Some("running" | "pending")).then(|| Task {
                id: clip(&id, MAX_ID_BYTES).into_owned(),
                is_subagent: text("type").or(text("kind")) == Some("subagent"),
            })
        };
        self.items(key).iter().filter_map(task).collect()
    }

    fn name(&self) -> Option<&str> {
        self.text("hook_event_name")
    }

    fn has(&self, key: &str) -> bool {
        self.0.get(key).is_some_and(|value| !value.is_null())
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.as_str().filter(|text| !text.is_empty())
    }

    fn first_text(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.text(key))
    }

    fn items(&self, key: &str) -> &[Value] {
        self.0.get(key).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }
}

fn runs_check(command: &str) -> bool {
    let mut words = command.split(|c: char| c.is_whitespace() || "/\\;&|()'\"".contains(c));
    words.any(|word| matches!(word, "gates" | "gates.exe"))
        && words.any(|word| matches!(word, "check" | "start" | "accept"))
}
