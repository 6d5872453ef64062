//! Splits text at LF, CRLF and CR, keeping offsets.

use nom::Offset;

use crate::Span;
use crate::text::{is_space, trim};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Line<'a> {
    pub number: usize,
    pub start: usize,
    /// Without its line end.
    pub text: &'a str,
}

impl Line<'_> {
    pub(crate) fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// The span of `part`, which is a slice of this line.
    pub(crate) fn span_of(&self, part: &str) -> Span {
        let start = self.start + self.text.offset(part);
        Span { start, end: start + part.len(), line: self.number }
    }

    /// The span of the line less the space around it.
    pub(crate) fn span(&self) -> Span {
        self.span_of(trim(self.text))
    }
}

/// A cursor over lines; copy it to look ahead.
#[derive(Clone, Debug)]
pub(crate) struct Lines<'a> {
    text: &'a str,
    at: usize,
    number: usize,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let at = text.len() - text.trim_start_matches('\u{feff}').len();
        Self { text, at, number: 0 }
    }

    pub(crate) fn peek(&self) -> Option<Line<'a>> {
        self.clone().next()
    }

    /// The next line that is not blank, and the cursor just past it.
    pub(crate) fn peek_filled(&self) -> Option<(Line<'a>, Self)> {
        let mut ahead = self.clone();
        let line = ahead.find(|line| !line.text.chars().all(is_space))?;
        Some((line, ahead))
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    fn next(&mut self) -> Option<Line<'a>> {
        let rest = self.text.get(self.at..).filter(|rest| !rest.is_empty())?;
        let length = rest.bytes().position(|byte| matches!(byte, b'\n' | b'\r'));
        let text = &rest[..length.unwrap_or(rest.len())];
        self.number += 1;
        let line = Line { number: self.number, start: self.at, text };
        self.at = line.end() + line_end(&rest[text.len()..]).len();
        Some(line)
    }
}

/// The line end that `text` starts with. CR CR LF is what converting CRLF twice leaves.
pub(crate) fn line_end(text: &str) -> &'static str {
    ["\r\r\n", "\r\n", "\n", "\r"].into_iter().find(|end| text.starts_with(end)).unwrap_or("")
}

/// The column that `margin` ends at, with tab stops every four.
pub(crate) fn width(margin: &str) -> usize {
    margin.chars().fold(0, |column, c| if c == '\t' { column / 4 * 4 + 4 } else { column + 1 })
}

/// The white space that `text` starts with.
pub(crate) fn leading_space(text: &str) -> &str {
    &text[..text.len() - text.trim_start_matches(is_space).len()]
}
