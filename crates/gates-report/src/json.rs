//! The one object that `--json` prints.

use std::fmt::Write;

use gates_core::text::is_hidden;
use serde::Serialize;

/// The version of every JSON object. Within it, fields are only ever added.
pub const SCHEMA: u32 = 1;

#[derive(Serialize)]
struct Envelope<'a, T> {
    schema: u32,
    #[serde(flatten)]
    body: &'a T,
}

/// `body`, which must serialize as an object, with `"schema"` in front, on one line.
///
/// An [`Assessment`](gates_core::Assessment) brings its own `verdict`.
pub fn json(body: &impl Serialize) -> String {
    line(&Envelope { schema: SCHEMA, body })
}

/// Compact JSON in which no character can act on a terminal.
pub(crate) fn line(value: &impl Serialize) -> String {
    let compact = serde_json::to_string(value).unwrap_or_else(|error| {
        serde_json::json!({"schema": SCHEMA, "verdict": "invalid", "error": error.to_string()})
            .to_string()
    });
    let mut safe = String::with_capacity(compact.len() + 1);
    for c in compact.chars() {
        match is_hidden(c) {
            true => c
                .encode_utf16(&mut [0; 2])
                .iter()
                .for_each(|unit| _ = write!(safe, "\\u{unit:04x}")),
            false => safe.push(c),
        }
    }
    safe + "\n"
}
