//! Keeps the records small, and free of what was said.

use gates_core::text::sha256_hex;

/// A short stand-in for `text`, for telling whether it comes again.
pub(crate) fn mark(text: &str) -> String {
    let mut digest = sha256_hex(text);
    digest.truncate(12);
    digest
}
