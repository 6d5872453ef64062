//! Visual Studio Code's own agent, from its documentation. It runs other clients' hook files.

use serde_json::{Value, json};

use super::profile::usual_reply;
use super::{Caps, Client, Match, Profile, Shell};
use crate::event::{Event, EventKind, Reply};
use crate::payload::Payload;

pub(super) const PROFILE: Profile = Profile {
    name: "vscode",
    title: "VS Code",
    recognises,
    borrows: &[Client::Copilot, Client::Claude],
    read,
    write,
    caps: |_| Caps::NONE,
    shell: Shell { session: &[], marks: &[] },
    files: None,
    inspect: |_| Vec::new(),
    caveat: Some("VS Code is untested: the replies follow its documentation"),
};

fn recognises(payload: &Payload) -> Option<Match> {
    (payload.has("timestamp") && matches!(payload.name(), Some("Stop" | "SessionStart")))
        .then_some(Match::Likely)
}

fn read(payload: &Payload) -> EventKind {
    match payload.name() {
        Some("Stop") | None => EventKind::Stop(payload.stop("last_assistant_message")),
        _ => payload.session_change(),
    }
}

fn write(reply: &Reply, event: &Event) -> Option<Value> {
    let mut object = usual_reply(reply, event)?;
    match reply {
        Reply::Block(_) => {
            object["hookEventName"] = json!("Stop");
            object = json!({"hookSpecificOutput": object});
        }
        // A start from Copilot CLI can look just the same, and it reads this key.
        Reply::Context(text) => object["additionalContext"] = json!(text),
        Reply::Notice(_) => {}
    }
    Some(object)
}
