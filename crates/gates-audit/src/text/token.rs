//! Splits a line into words, numbers and punctuation.

use super::{Number, Word};

#[derive(Clone, Debug)]
pub(crate) struct Token<'a> {
    pub(crate) kind: Kind,
    /// As written; for a number, without its unit.
    pub(crate) text: &'a str,
    /// A number's unit as written, or nothing.
    pub(crate) unit: &'a str,
    /// The code span that it comes from, or nothing.
    pub(crate) code: &'a str,
    pub(crate) line: usize,
    /// Whether it follows the last token with no space between.
    pub(crate) joined: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Word(Word),
    Number(Number),
    Mark(char),
}

impl Token<'_> {
    /// The slice of `source` that `tokens` were read from.
    pub(crate) fn source<'s>(tokens: &[Self], source: &'s str) -> &'s str {
        let range = |token: &Self| {
            let text = if token.code.is_empty() { token.text } else { token.code };
            let start = text.as_ptr().addr().checked_sub(source.as_ptr().addr())?;
            let backtick = usize::from(!token.code.is_empty());
            Some(start.saturating_sub(backtick)..start + text.len() + backtick)
        };
        let ends = tokens.first().and_then(range).zip(tokens.last().and_then(range));
        ends.and_then(|(first, last)| source.get(first.start..last.end)).unwrap_or_default()
    }

    pub(crate) fn word(&self) -> Option<&Word> {
        match &self.kind {
            Kind::Word(word) => Some(word),
            _ => None,
        }
    }

    pub(crate) fn number(&self) -> Option<Number> {
        match self.kind {
            Kind::Number(number) => Some(number),
            _ => None,
        }
    }

    pub(crate) fn is_mark(&self, marks: &str) -> bool {
        matches!(self.kind, Kind::Mark(mark) if marks.contains(mark))
    }

    pub(crate) fn is_word(&self, texts: &[&str]) -> bool {
        self.word().is_some_and(|word| word.is_any(texts))
    }
}

/// The tokens of one line of a tool's output. A code span yields words but never a number.
pub(crate) fn tokens(text: &str, line: usize) -> Vec<Token<'_>> {
    let mut scanner = Scanner { lines_before: line.saturating_sub(1), ..Scanner::default() };
    let is_paired = text.matches('`').count().is_multiple_of(2);
    for (index, piece) in text.split('`').enumerate() {
        if is_paired && index % 2 == 1 { scanner.code(piece) } else { scanner.text(piece) }
    }
    scanner.tokens.retain(|token| !token.is_mark("✓"));
    scanner.tokens
}

#[derive(Default)]
pub(super) struct Scanner<'a> {
    pub(super) lines_before: usize,
    joined: bool,
    tokens: Vec<Token<'a>>,
}

impl<'a> Scanner<'a> {
    pub(super) fn text(&mut self, mut rest: &'a str) {
        while let Some(first) = rest.chars().next() {
            let mut length = first.len_utf8();
            if first.is_alphanumeric() {
                length = chunk_length(rest);
                self.chunk(&rest[..length], &rest[length..]);
            } else if first.is_whitespace() {
                self.space();
            } else if rest.starts_with("->") || rest.starts_with("=>") {
                length = 2;
                self.push(Kind::Mark('→'), &rest[..length]);
            } else if "✅✓✔☑".contains(first) {
                self.tick(&rest[..length]);
            } else if !"*_\\✖•\u{fe0f}".contains(first) && !self.unit(&rest[..length]) {
                self.push(Kind::Mark(first), &rest[..length]);
            }
            rest = &rest[length..];
        }
    }

    pub(super) fn space(&mut self) {
        self.joined = false;
    }

    /// A check mark, or a ticked box.
    pub(super) fn tick(&mut self, text: &'a str) {
        self.push(Kind::Mark('✓'), text);
        self.space();
    }

    pub(super) fn len(&self) -> usize {
        self.tokens.len()
    }

    pub(super) fn take(&mut self) -> Vec<Token<'a>> {
        self.space();
        std::mem::take(&mut self.tokens)
    }

    fn push(&mut self, kind: Kind, text: &'a str) {
        let (line, joined) = (self.lines_before + 1, self.joined);
        self.tokens.push(Token { kind, text, unit: "", code: "", line, joined });
        self.joined = true;
    }

    /// Gives the number just read the unit `name`, if it is one.
    fn unit(&mut self, name: &'a str) -> bool {
        let Some(last) = self.tokens.last_mut() else { return false };
        let Some(number) = last.number().and_then(|number| number.with_unit(name)) else {
            return false;
        };
        (last.kind, last.unit) = (Kind::Number(number), name);
        true
    }

    /// A run of letters and digits, with the text `after` it.
    fn chunk(&mut self, chunk: &'a str, after: &str) {
        let is_key = after.starts_with('=');
        if !is_key && (self.unit(chunk) || self.per_second(chunk)) {
            return;
        }
        if chunk.starts_with(|c: char| c.is_ascii_digit()) {
            self.numeric(chunk);
        } else if let Some(number) = Number::from_word(chunk) {
            self.push(Kind::Number(number), chunk);
        } else if chunk.contains(['.', '/']) {
            self.push(Kind::Word(Word::file(chunk)), chunk);
        } else {
            for part in identifier_parts(chunk) {
                self.push(Kind::Word(Word::new(part)), part);
            }
        }
    }

    /// Folds "900 requests per second" into one number, on reaching its last word.
    fn per_second(&mut self, chunk: &str) -> bool {
        let [.., count, _, per] = &self.tokens[..] else { return false };
        let is_rate = count.number().is_some_and(|number| number.with_unit("/s").is_some())
            && per.is_word(&["per"])
            && matches!(chunk, "second" | "sec");
        if is_rate {
            self.tokens.truncate(self.tokens.len() - 2);
        }
        is_rate && self.unit("/s")
    }

    /// "17", "17/17", "48kB" or "64-bit". Anything else, such as a date or a hash, is a literal.
    fn numeric(&mut self, chunk: &'a str) {
        let end = chunk.find(|c: char| !c.is_ascii_digit() && !",._".contains(c));
        let (digits, rest) = chunk.split_at(end.unwrap_or(chunk.len()));
        let Some(number) = Number::from_digits(digits) else { return self.literal(chunk) };
        let after = |mark| rest.strip_prefix(mark);
        if rest.is_empty() {
            self.push(Kind::Number(number), digits);
        } else if let Some(whole) = after('/').and_then(Number::from_digits) {
            self.push(Kind::Number(number), digits);
            self.push(Kind::Mark('/'), &rest[..1]);
            self.push(Kind::Number(whole), &rest[1..]);
        } else if let Some(noun) = after('-').filter(|noun| noun.starts_with(char::is_alphabetic)) {
            self.push(Kind::Number(number), digits);
            if !self.unit(noun) {
                self.push(Kind::Word(Word::new(noun)), noun);
            }
        } else if number.with_unit(rest).is_some() {
            let is_multiple = matches!(rest, "k" | "K" | "M");
            self.push(Kind::Number(number), if is_multiple { chunk } else { digits });
            self.unit(rest);
        } else {
            self.literal(chunk);
        }
    }

    fn literal(&mut self, text: &'a str) {
        self.push(Kind::Word(Word::file(text)), text);
    }

    /// A command's runner or tool says which check is meant; other code is one literal.
    pub(super) fn code(&mut self, code: &'a str) {
        use super::Class::{Runner, Suite, Tool};
        let before = self.tokens.len();
        for part in code.split_whitespace().take(4) {
            let word = Word::new(part);
            let names_a_check = word.is(Runner) || word.is(Tool) || word.is(Suite);
            if names_a_check || word.is_any(&["test"]) {
                self.push(Kind::Word(word), part);
            } else if self.tokens.len() > before && part.contains('/') {
                self.literal(part);
            }
        }
        if self.tokens.len() == before {
            self.literal(code.trim());
        }
        self.tokens[before..].iter_mut().for_each(|token| token.code = code);
    }
}

/// The length of a word, number, path or URL, with the punctuation inside it.
fn chunk_length(text: &str) -> usize {
    let mut dotted = false;
    let mut after_digit = false;
    for (at, c) in text.char_indices() {
        let rest = &text[at + c.len_utf8()..];
        let digits = || rest.bytes().take(4).take_while(u8::is_ascii_digit).count();
        let goes_on = rest.starts_with(char::is_alphanumeric);
        let inside = match c {
            ',' => after_digit && digits() == 3,
            ':' => rest.starts_with("//") || ((after_digit || dotted) && digits() > 0),
            '/' => goes_on || rest.starts_with(['/', '_', '.']),
            '_' => goes_on || rest.starts_with(['_', '.']),
            '.' | '-' | '–' | '@' | '\'' | '’' => goes_on,
            _ => c.is_alphanumeric(),
        };
        if !inside {
            return at;
        }
        dotted |= c == '.';
        after_digit = c.is_ascii_digit();
    }
    text.len()
}

/// The words of `rows_loaded` or `rowsLoaded`.
fn identifier_parts(chunk: &str) -> impl Iterator<Item = &str> {
    chunk.split('_').filter(|part| !part.is_empty()).flat_map(|mut rest| {
        let is_camel = rest.starts_with(char::is_lowercase);
        std::iter::from_fn(move || {
            let hump = rest.char_indices().skip(2).find(|(_, c)| is_camel && c.is_uppercase());
            let (part, tail) = rest.split_at(hump.map_or(rest.len(), |(at, _)| at));
            rest = tail;
            (!part.is_empty()).then_some(part)
        })
    })
}
