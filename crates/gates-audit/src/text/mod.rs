//! Reads text, a report's or a tool's, into numbers, verdicts and the words that say what they are about.

mod assertion;
mod context;
mod markdown;
mod mention;
mod number;
mod relevance;
mod token;
mod word;

pub(super) use assertion::{Assertion, Predicate, assertions, tool_beside};
use context::Context;
pub(super) use markdown::{Passage, PassageKind, passages};
pub(super) use mention::{Fraction, Mention, mentions};
pub(super) use number::{Bound, Number, Unit};
pub(super) use relevance::Relevance;
use token::Scanner;
pub(super) use token::{Kind, Token, tokens};
pub(super) use word::{Class, Word, has};

/// Whether `word` is in a list that spaces separate, in any case.
fn is_listed(list: &str, word: &str) -> bool {
    list.as_bytes()
        .split(|&byte| byte == b' ')
        .any(|entry| entry.eq_ignore_ascii_case(word.as_bytes()))
}
