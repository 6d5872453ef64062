//! Reads text, a report's or a tool's, into numbers and the words that say what they count.

mod markdown;
mod mention;
mod number;
mod stance;
mod token;
mod word;

pub(super) use markdown::{Passage, passages};
pub(super) use mention::{Mention, Role, mentions};
pub(super) use number::{Bound, Number, Unit};
pub(super) use stance::Stance;
pub(super) use token::{Kind, Token, tokens};
pub(super) use word::{Class, Word, has};
