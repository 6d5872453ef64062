//! Writes an answer as each client wants it. Codex refuses a reply with any key that it does
//! not know, so each holds the least that will do.

use serde_json::json;

use crate::Client;

#[derive(Debug, PartialEq)]
pub(crate) enum Reply {
    /// Sends the agent back to work, with this reason.
    Block(String),
    /// Lets it stop, and tells the user this.
    Notice(String),
    /// Tells the agent this as its session starts.
    Context(String),
}

impl Reply {
    /// `is_borrowed` is for a client that is running the entry in Claude Code's settings.
    pub(crate) fn render(&self, client: Client, is_borrowed: bool) -> Option<String> {
        let object = match (self, client) {
            (Self::Block(reason), Client::Cursor) if !is_borrowed => {
                json!({"followup_message": reason})
            }
            (Self::Block(reason), _) => json!({"decision": "block", "reason": reason}),
            (_, Client::Cursor) => return None,
            (Self::Notice(text), Client::Copilot) => json!({"type": "progress", "message": text}),
            (Self::Notice(text), _) => json!({"systemMessage": text}),
            (Self::Context(text), Client::Copilot) => json!({"additionalContext": text}),
            (Self::Context(text), _) => json!({
                "hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}
            }),
        };
        Some(object.to_string())
    }
}
