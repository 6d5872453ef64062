//! Bytes to text and back, so that an edit leaves every other byte alone.

use std::ops::Range;

/// What Windows-1252 puts at 0x80..=0x9F, where Latin-1 has controls that no text uses.
const WINDOWS_1252: [char; 32] = [
    '€', '\u{81}', '‚', 'ƒ', '„', '…', '†', '‡', 'ˆ', '‰', 'Š', '‹', 'Œ', '\u{8d}', 'Ž', '\u{8f}',
    '\u{90}', '‘', '’', '“', '”', '•', '–', '—', '˜', '™', 'š', '›', 'œ', '\u{9d}', 'ž', 'Ÿ',
];

/// Replaces one range of the decoded text.
#[derive(Clone, Debug)]
pub(crate) struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

impl Splice {
    pub(crate) fn new(range: Range<usize>, text: impl Into<String>) -> Self {
        Self { range, text: text.into() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Encoding {
    Utf8,
    /// UTF-8 with single Latin-1 bytes at the sorted text offsets `strays`.
    Latin1 {
        strays: Vec<usize>,
        holds_utf8: bool,
    },
    Utf16 {
        big_endian: bool,
    },
}

/// A file's text beside the bytes that it came from. A byte order mark stays in the text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Source {
    text: String,
    /// `None` when they are the text's own.
    bytes: Option<Vec<u8>>,
    encoding: Encoding,
}

impl Source {
    pub(crate) fn decode(bytes: Vec<u8>) -> Self {
        let bytes = match String::from_utf8(bytes) {
            Ok(text) => return Self { text, bytes: None, encoding: Encoding::Utf8 },
            Err(error) => error.into_bytes(),
        };
        let (text, encoding) = match bytes.as_slice() {
            [0xFF, 0xFE, ..] => decode_utf16(&bytes, false),
            [0xFE, 0xFF, ..] => decode_utf16(&bytes, true),
            _ => decode_with_strays(&bytes),
        };
        Self { text, bytes: Some(bytes), encoding }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.bytes.as_deref().unwrap_or(self.text.as_bytes())
    }

    /// The bytes with `splices` made. Insertions at one place keep their order.
    pub(crate) fn spliced(&self, mut splices: Vec<Splice>) -> Vec<u8> {
        splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
        let bytes = self.bytes();
        let mut edited = Vec::with_capacity(bytes.len());
        let (mut text_at, mut byte_at) = (0, 0);
        for Splice { range, text } in splices {
            let start = range.start.max(text_at);
            let kept = self.encoded_len(text_at..start);
            edited.extend_from_slice(&bytes[byte_at..byte_at + kept]);
            self.encode(&text, &mut edited);
            text_at = range.end.max(start);
            byte_at += kept + self.encoded_len(start..text_at);
        }
        edited.extend_from_slice(&bytes[byte_at..]);
        edited
    }

    fn encoded_len(&self, range: Range<usize>) -> usize {
        match &self.encoding {
            Encoding::Utf8 => range.len(),
            Encoding::Utf16 { .. } => self.text[range].encode_utf16().count() * 2,
            Encoding::Latin1 { strays, .. } => {
                let first = strays.partition_point(|&at| at < range.start);
                let inside = strays[first..].iter().take_while(|&&at| at < range.end);
                let grown = inside.filter_map(|&at| self.text[at..].chars().next());
                range.len() - grown.map(|stray| stray.len_utf8() - 1).sum::<usize>()
            }
        }
    }

    fn encode(&self, text: &str, out: &mut Vec<u8>) {
        match self.encoding {
            Encoding::Utf16 { big_endian } => {
                let to_bytes = if big_endian { u16::to_be_bytes } else { u16::to_le_bytes };
                out.extend(text.encode_utf16().flat_map(to_bytes));
            }
            // Text that Latin-1 cannot carry goes in as UTF-8, which reads back as well.
            Encoding::Latin1 { holds_utf8: false, .. } => {
                let narrow: Option<Vec<u8>> = text.chars().map(to_latin1).collect();
                let faithful = narrow.filter(|bytes| decode_with_strays(bytes).0 == text);
                out.extend_from_slice(faithful.as_deref().unwrap_or(text.as_bytes()));
            }
            Encoding::Utf8 | Encoding::Latin1 { .. } => out.extend_from_slice(text.as_bytes()),
        }
    }
}

fn decode_utf16(bytes: &[u8], big_endian: bool) -> (String, Encoding) {
    let to_unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
    let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(to_unit).collect();
    (String::from_utf16_lossy(&units), Encoding::Utf16 { big_endian })
}

fn decode_with_strays(bytes: &[u8]) -> (String, Encoding) {
    let mut text = String::with_capacity(bytes.len());
    let (mut strays, mut holds_utf8) = (Vec::new(), false);
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        holds_utf8 |= !chunk.valid().is_ascii();
        for &byte in chunk.invalid() {
            strays.push(text.len());
            let windows = WINDOWS_1252.get(usize::from(byte.wrapping_sub(0x80)));
            text.push(windows.copied().unwrap_or(char::from(byte)));
        }
    }
    (text, Encoding::Latin1 { strays, holds_utf8 })
}

fn to_latin1(c: char) -> Option<u8> {
    let windows = || (0x80..).zip(WINDOWS_1252).find(|&(_, known)| known == c).map(|(at, _)| at);
    u8::try_from(c).ok().or_else(windows)
}
