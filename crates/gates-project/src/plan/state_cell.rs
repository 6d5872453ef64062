//! The State column, which is the only part of a plan that is ever written.

use std::ops::Range;

use gates_core::text::decode;

use super::{Plan, Row, markdown};

/// What a State cell says. It is for the reader: no decision rests on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowState {
    Waiting,
    Ready,
    InFlight,
    Verified,
    Abandoned,
}

impl RowState {
    fn word(self) -> &'static str {
        match self {
            Self::Waiting => "WAITING",
            Self::Ready => "READY",
            Self::InFlight => "IN-FLIGHT",
            Self::Verified => "VERIFIED",
            Self::Abandoned => "ABANDONED",
        }
    }

    /// The state that `cell` starts with, and where its word is.
    pub(super) fn find(cell: &str) -> Option<(Self, Range<usize>)> {
        let start = cell.find(|c: char| c.is_ascii_alphabetic())?;
        let rest = cell[start..].to_ascii_uppercase().replace([' ', '_'], "-");
        let all = [Self::Waiting, Self::Ready, Self::InFlight, Self::Verified, Self::Abandoned];
        let state = all.into_iter().find(|state| rest.starts_with(state.word()))?;
        Some((state, start..start + state.word().len()))
    }
}

/// The `bytes` of a plan, with the State of each row for which `state` gives one.
pub fn with_states(bytes: &[u8], state: impl Fn(&Row) -> Option<RowState>) -> Vec<u8> {
    let text = decode(bytes.to_vec());
    let encoding = Encoding::of(bytes);
    let mut edited = bytes.to_vec();
    for row in Plan::parse(&text).rows.iter().rev() {
        let (Some(state), Some(cell)) = (state(row), &row.state_cell) else { continue };
        if row.state != Some(state) {
            let (range, words) = replacement(&text[cell.clone()], state);
            let [start, end] =
                [range.start, range.end].map(|at| encoding.offset(bytes, &text[cell.start + at..]));
            edited.splice(start..end, encoding.encode(&words));
        }
    }
    edited
}

/// What to put where in `cell`. Words that are no state stay, after the new one.
fn replacement(cell: &str, state: RowState) -> (Range<usize>, String) {
    let is_markup = |c: char| c.is_whitespace() || matches!(c, '`' | '*');
    let start = cell.find(|c| !is_markup(c)).unwrap_or(cell.starts_with(' ').into());
    let words = cell.trim_matches(is_markup);
    match RowState::find(cell) {
        Some((_, word)) => (word, state.word().to_owned()),
        None if markdown::is_nothing(words) => {
            (start..start + words.len(), state.word().to_owned())
        }
        None => (start..start, format!("{} ", state.word())),
    }
}

#[derive(Clone, Copy)]
enum Encoding {
    /// UTF-8, in which each stray byte stands for one character.
    Bytes,
    Utf16(fn(u16) -> [u8; 2]),
}

impl Encoding {
    fn of(bytes: &[u8]) -> Self {
        match bytes {
            [0xFF, 0xFE, ..] => Self::Utf16(u16::to_le_bytes),
            [0xFE, 0xFF, ..] => Self::Utf16(u16::to_be_bytes),
            _ => Self::Bytes,
        }
    }

    /// Where in `bytes` the decoded `tail` starts. Counting from the end skips any byte order mark.
    fn offset(self, bytes: &[u8], tail: &str) -> usize {
        match self {
            Self::Utf16(_) => (bytes.len() & !1) - 2 * tail.encode_utf16().count(),
            Self::Bytes if str::from_utf8(bytes).is_ok() => bytes.len() - tail.len(),
            Self::Bytes => {
                let widths = bytes.utf8_chunks().flat_map(|chunk| {
                    chunk
                        .valid()
                        .chars()
                        .map(char::len_utf8)
                        .chain(chunk.invalid().iter().map(|_| 1))
                });
                let widths: Vec<usize> = widths.collect();
                widths.iter().rev().skip(tail.chars().count()).sum()
            }
        }
    }

    fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Self::Bytes => text.as_bytes().to_vec(),
            Self::Utf16(to_bytes) => text.encode_utf16().flat_map(to_bytes).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_state_that_is_set_reads_back_whatever_the_rows_hold(
            pieces in prop::collection::vec(prop::sample::select(vec![
                "|", "|", "|", " ", "\u{a0}", "\n", "\r", "1", "é", "`", "*", "-", "\\", "(", "x", "ready",
            ]), 0..30),
        ) {
            let before = format!("| Leaf | State | Owns |\n|-|-|-|\n|{}", pieces.concat());
            let after = with_states(before.as_bytes(), |_| Some(RowState::Verified));
            let (before, after) = (Plan::parse(&before), Plan::parse(&decode(after)));
            prop_assert_eq!(before.rows.len(), after.rows.len());
            for (old, new) in before.rows.iter().zip(&after.rows) {
                prop_assert_eq!((&old.id, &old.owns), (&new.id, &new.owns));
                prop_assert_eq!(new.state, old.state_cell.as_ref().map(|_| RowState::Verified));
            }
        }
    }

    #[test]
    fn only_the_state_changes_in_any_encoding() {
        let encodings: [fn(&str) -> Vec<u8>; 5] = [
            |text| text.into(),
            |text| format!("\u{feff}{text}😀").into(),
            |text| text.chars().map(|c| c as u8).collect(),
            |text| Encoding::Utf16(u16::to_le_bytes).encode(&format!("\u{feff}{text}😀")),
            |text| Encoding::Utf16(u16::to_be_bytes).encode(&format!("\u{feff}{text}")),
        ];
        let plan = |cell: &str| {
            format!(
                "é\r\n| Leaf | State | Owns |\r\n|-|-|-|\r\n| 1 |{cell}| é |\r\n| 2 | READY | é |"
            )
        };
        for (before, after) in [
            (" `in flight` (é) ", " `VERIFIED` (é) "),
            ("  - ", "  VERIFIED "),
            (" `none` ", " `VERIFIED` "),
            ("  ", " VERIFIED "),
            ("", "VERIFIED"),
            (" ask Zoé ", " VERIFIED ask Zoé "),
        ] {
            for encode in encodings {
                let first = |row: &Row| (row.id == "1").then_some(RowState::Verified);
                assert_eq!(with_states(&encode(&plan(before)), first), encode(&plan(after)));
            }
        }
    }
}
