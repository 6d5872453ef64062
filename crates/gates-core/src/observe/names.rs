//! File names as text. Bytes that are not UTF-8 are spelled out, so that the file can be found again.

use std::borrow::Cow;
use std::path::Path;

/// Stands before the two hex digits of such a byte.
const MARK: char = char::REPLACEMENT_CHARACTER;

pub fn text(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(&chunk.valid().replace(MARK, "\u{fffd}ef\u{fffd}bf\u{fffd}bd"));
        text.extend(chunk.invalid().iter().map(|byte| format!("{MARK}{byte:02x}")));
    }
    text
}

pub fn bytes(text: &str) -> Vec<u8> {
    let mut pieces = text.split(MARK);
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        bytes.extend(piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()));
        bytes.extend(piece.get(2..).unwrap_or_default().as_bytes());
    }
    bytes
}

pub fn path(text: &str) -> Cow<'_, Path> {
    #[cfg(unix)]
    if text.contains(MARK) {
        let name: std::ffi::OsString = std::os::unix::ffi::OsStringExt::from_vec(bytes(text));
        return Cow::Owned(name.into());
    }
    Cow::Borrowed(Path::new(text))
}

/// The fields of a list in which each ends with a NUL.
pub fn fields(listed: &[u8]) -> impl Iterator<Item = String> {
    listed.split(|&byte| byte == 0).filter(|field| !field.is_empty()).map(text)
}
