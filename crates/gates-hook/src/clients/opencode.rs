//! OpenCode, which has no command hooks. Our plugin sends what it gives, with a few fields added.

use super::profile::usual_reply;
use super::{Caps, Files, Form, Match, Profile, Shell};
use crate::event::{Moment, Stop};
use crate::payload::Payload;

pub(super) const PROFILE: Profile = Profile {
    name: "opencode",
    title: "OpenCode",
    recognises: |payload| {
        (payload.has("sessionID") || payload.text("type") == Some("session.idle"))
            .then_some(Match::Sure)
    },
    borrows: &[],
    read,
    write: usual_reply,
    caps: |_| Caps::NONE,
    shell: Shell { session: &["OPENCODE_SESSION_ID"], marks: &["OPENCODE"] },
    files: Some(Files {
        shared: ".opencode/plugins/gates.js",
        local: None,
        is_at_top: false,
        user: "plugins/gates.js",
        user_folder: (Some("XDG_CONFIG_HOME"), ".config", "opencode"),
        signs: &[".opencode", "opencode.json", "opencode.jsonc"],
        form: Form::Plugin(include_str!("opencode.js")),
    }),
    inspect: |_| Vec::new(),
    caveat: Some("OpenCode 1's plain `opencode run` exits before a block is heard"),
};

fn read(payload: &Payload) -> Moment {
    match (payload.name(), payload.text("parentID")) {
        (Some("Stop") | None, Some(parent)) => {
            Moment::Returning { parent: parent.to_owned(), had_alias: false }
        }
        (Some("Stop") | None, None) => Moment::Stop(Stop {
            waits: payload.tasks("background").collect(),
            is_planning: payload.text("agent") == Some("plan"),
            ..payload.stop("last_assistant_message")
        }),
        (_, Some(_)) => Moment::Other,
        (_, None) => payload.session_change(),
    }
}
