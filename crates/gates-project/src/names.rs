//! File names as text. Bytes that are not UTF-8 are spelled out, so that the file can be found again.

use std::borrow::Cow;
use std::path::Path;

/// Stands before the two hex digits of such a byte.
const ESCAPE: char = char::REPLACEMENT_CHARACTER;

pub(crate) fn text(bytes: &[u8]) -> String {
    if let Some(plain) = str::from_utf8(bytes).ok().filter(|text| text.is_ascii()) {
        return plain.to_owned();
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(&chunk.valid().replace(ESCAPE, "\u{fffd}ef\u{fffd}bf\u{fffd}bd"));
        text.extend(chunk.invalid().iter().map(|byte| format!("{ESCAPE}{byte:02x}")));
    }
    text
}

pub(crate) fn bytes(text: &str) -> Vec<u8> {
    let mut pieces = text.split(ESCAPE);
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        bytes.extend(piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()));
        bytes.extend(piece.get(2..).unwrap_or_default().as_bytes());
    }
    bytes
}

pub(crate) fn path(text: &str) -> Cow<'_, Path> {
    #[cfg(unix)]
    if text.contains(ESCAPE) {
        let name: std::ffi::OsString = std::os::unix::ffi::OsStringExt::from_vec(bytes(text));
        return Cow::Owned(name.into());
    }
    Cow::Borrowed(Path::new(text))
}

/// The fields of a list in which each ends with a NUL.
pub(crate) fn fields(listed: &[u8]) -> impl Iterator<Item = String> {
    listed.split(|&byte| byte == 0).filter(|field| !field.is_empty()).map(text)
}
