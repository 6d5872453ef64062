//! Reads text, a report's or a tool's, into numbers, verdicts and the words that say what they are about.

mod assertion;
mod frame;
mod markdown;
mod mention;
mod number;
mod stance;
mod token;
mod word;

pub(super) use assertion::{Assertion, Says, assertions, tool_beside};
use frame::Frame;
pub(super) use markdown::{Form, Passage, passages};
pub(super) use mention::{Mention, Role, mentions};
pub(super) use number::{Bound, Number, Unit};
pub(super) use stance::Stance;
use token::Scanner;
pub(super) use token::{Kind, Token, tokens};
pub(super) use word::{Class, Word, has};

/// Whether `word` is in a list that spaces separate, in any case.
fn is_listed(list: &str, word: &str) -> bool {
    list.as_bytes()
        .split(|&byte| byte == b' ')
        .any(|entry| entry.eq_ignore_ascii_case(word.as_bytes()))
}
