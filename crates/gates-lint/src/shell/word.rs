//! Words: quoting, variables and substitutions.

use nom::Parser;
use nom::bytes::complete::{take, take_till, take_till1, take_while1};
use nom::character::complete::{char, one_of};
use nom::combinator::{recognize, verify};
use nom::sequence::{delimited, preceded};

use super::grammar::{Grammar, PResult, between, refuse};
use super::{Part, Word};

const SEPARATORS: &str = " \t\n;&|()<>";

pub(super) fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Whether a text can name a variable.
pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_name_char)
}

pub(super) fn name(input: &str) -> PResult<'_, &str> {
    verify(take_while1(is_name_char), is_name).parse(input)
}

pub(super) fn starts_word(input: &str) -> bool {
    input.starts_with(|c| !SEPARATORS.contains(c)) || input.starts_with("<(")
}

/// The text up to the `close` that balances an `open` already read.
fn balanced(input: &str, open: char, close: char) -> PResult<'_, &str> {
    let mut depth = 0_usize;
    for (at, c) in input.char_indices() {
        if c == close && depth == 0 {
            return Ok((&input[at + 1..], &input[..at]));
        }
        depth = depth + usize::from(c == open) - usize::from(c == close);
    }
    refuse(input)
}

impl Grammar {
    pub(super) fn word<'a>(&self, input: &'a str) -> PResult<'a, Word<'a>> {
        if starts_word(input) { self.word_or_nothing(input) } else { refuse(input) }
    }

    pub(super) fn word_or_nothing<'a>(&self, start: &'a str) -> PResult<'a, Word<'a>> {
        let (mut input, mut parts) = (start, Vec::new());
        while starts_word(input) {
            let (rest, part) = match input.as_bytes().first() {
                Some(b'\'') => delimited(char('\''), take_till(|c| c == '\''), char('\''))
                    .map(Part::Quoted)
                    .parse(input)?,
                Some(b'"') => (self.double_quoted(&input[1..], &mut parts)?.0, Part::Quoted("")),
                Some(b'\\') => escaped(input)?,
                Some(b'$' | b'`') => self.expansion(input, false)?,
                Some(b'<') => {
                    let (rest, _) = self.substitution(&input[2..], false)?;
                    (rest, Part::Opaque(between(input, rest)))
                }
                _ => take_till1(|c| SEPARATORS.contains(c) || "'\"\\$`".contains(c))
                    .map(Part::Bare)
                    .parse(input)?,
            };
            parts.push(part);
            input = rest;
        }
        Ok((input, Word { span: between(start, input), parts }))
    }

    fn double_quoted<'a>(&self, mut input: &'a str, parts: &mut Vec<Part<'a>>) -> PResult<'a, ()> {
        loop {
            let (rest, part) = match input.as_bytes() {
                [b'"', ..] => return Ok((&input[1..], ())),
                [b'\\', b'"' | b'\\' | b'$' | b'`' | b'\n', ..] => escaped(input)?,
                [b'\\', ..] => (&input[1..], Part::Quoted("\\")),
                [b'$' | b'`', ..] => self.expansion(input, true)?,
                _ => take_till1(|c| "\"\\$`".contains(c)).map(Part::Quoted).parse(input)?,
            };
            parts.push(part);
            input = rest;
        }
    }

    fn expansion<'a>(&self, input: &'a str, quoted: bool) -> PResult<'a, Part<'a>> {
        if input.starts_with('`') {
            let (rest, inner) =
                delimited(char('`'), take_till(|c| c == '`'), char('`')).parse(input)?;
            return match self.script(inner)? {
                ("", script) => Ok((rest, Part::Substitution { script, quoted })),
                _ => refuse(input),
            };
        }
        if let Some(rest) = input.strip_prefix("$((") {
            let (rest, expression) = balanced(rest, '(', ')')?;
            return char(')').map(|_| Part::Arithmetic(expression)).parse(rest);
        }
        if let Some(rest) = input.strip_prefix("$(") {
            return self.substitution(rest, quoted);
        }
        if let Some(rest) = input.strip_prefix("${") {
            let (rest, name) = balanced(rest, '{', '}')?;
            let plain = is_name(name) || name == "?";
            let part = if plain { Part::Variable { name, quoted } } else { Part::Opaque(name) };
            return Ok((rest, part));
        }
        let special = recognize(one_of("?#@*!$-0123456789"));
        Ok(match preceded(char('$'), name.or(special)).parse(input) {
            Ok((rest, name)) => (rest, Part::Variable { name, quoted }),
            Err(_) if !quoted && input.starts_with("$'") => (&input[1..], Part::Opaque("$")),
            Err(_) => (&input[1..], Part::Quoted("$")),
        })
    }

    fn substitution<'a>(&self, input: &'a str, quoted: bool) -> PResult<'a, Part<'a>> {
        let (rest, script) = self.script(input)?;
        let (rest, _) = char(')').parse(rest)?;
        Ok((rest, Part::Substitution { script, quoted }))
    }
}

fn escaped(input: &str) -> PResult<'_, Part<'_>> {
    let (rest, text) = preceded(char('\\'), take(1_usize)).parse(input)?;
    Ok((rest, Part::Quoted(if text == "\n" { "" } else { text })))
}
