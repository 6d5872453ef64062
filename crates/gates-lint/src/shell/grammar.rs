//! Statements, commands and redirections. Each choice is made on the next token, so nothing is read twice.

use std::cell::Cell;

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_while1};
use nom::character::complete::{char, one_of};
use nom::combinator::{opt, value};
use nom::error::{Error, ErrorKind};
use nom::sequence::terminated;
use nom::{IResult, Parser};

use super::word::{is_name_char, name, starts_word};
use super::{
    Command, CommandKind, Connector, MAX_DEPTH, ParseError, Part, Pipeline, Redirect, Script,
    Statement, Word,
};

pub(super) type PResult<'a, T> = IResult<&'a str, T>;

const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

pub(crate) fn parse(source: &str) -> Result<Script<'_>, ParseError> {
    match Grammar::default().script(source) {
        Ok(("", script)) => Ok(script),
        Err(nom::Err::Failure(Error { code: ErrorKind::TooLarge, .. })) => Err(ParseError::TooDeep),
        _ => Err(ParseError::Syntax),
    }
}

#[derive(Default)]
pub(super) struct Grammar {
    depth: Cell<usize>,
    /// How many bytes follow the heredocs opened on this line; its newline skips to there.
    after_heredocs: Cell<Option<usize>>,
}

pub(super) fn refuse<T>(input: &str) -> PResult<'_, T> {
    Err(nom::Err::Failure(Error::new(input, ErrorKind::Fail)))
}

pub(super) fn between<'a>(start: &'a str, rest: &str) -> &'a str {
    start.get(..start.len().saturating_sub(rest.len())).unwrap_or(start).trim_end()
}

fn symbol<'a>(text: &'static str, input: &'a str) -> PResult<'a, &'a str> {
    tag(text).parse(blanks(input))
}

/// Skips spaces, line continuations and a comment.
fn blanks(mut input: &str) -> &str {
    loop {
        input = input.trim_start_matches([' ', '\t']);
        match input.strip_prefix("\\\n") {
            Some(rest) => input = rest,
            None if input.starts_with('#') => return input.trim_start_matches(|c| c != '\n'),
            None => return input,
        }
    }
}

fn keyword<'a>(word: &'static str, input: &'a str) -> PResult<'a, ()> {
    match symbol(word, input)? {
        (rest, _) if starts_word(rest) => Err(nom::Err::Error(Error::new(input, ErrorKind::Tag))),
        (rest, _) => Ok((rest, ())),
    }
}

impl Grammar {
    fn nested<'a, T>(
        &self,
        input: &'a str,
        read: impl FnOnce() -> PResult<'a, T>,
    ) -> PResult<'a, T> {
        let depth = self.depth.get();
        if depth > MAX_DEPTH {
            return Err(nom::Err::Failure(Error::new(input, ErrorKind::TooLarge)));
        }
        self.depth.set(depth + 1);
        let parsed = read();
        self.depth.set(depth);
        parsed
    }

    fn line_breaks<'a>(&self, input: &'a str) -> &'a str {
        let mut input = blanks(input);
        while let Some(rest) = input.strip_prefix('\n') {
            let skipped = self.after_heredocs.take().map_or(0, |n| rest.len().saturating_sub(n));
            input = blanks(rest.get(skipped..).unwrap_or_default());
        }
        input
    }

    pub(super) fn script<'a>(&self, mut input: &'a str) -> PResult<'a, Script<'a>> {
        let mut script = Vec::new();
        loop {
            input = self.line_breaks(input);
            let closed = input.starts_with(')')
                || input.starts_with(";;")
                || CLOSERS.iter().any(|closer| keyword(closer, input).is_ok());
            if input.is_empty() || closed {
                return Ok((input, script));
            }
            let (rest, mut statement) = self.statement(input)?;
            statement.background = rest.starts_with('&');
            script.push(statement);
            input = match rest.strip_prefix([';', '&']) {
                Some(after) if !rest.starts_with(";;") => after,
                _ if rest.starts_with('\n') => rest,
                _ => return Ok((rest, script)),
            };
        }
    }

    fn statement<'a>(&self, start: &'a str) -> PResult<'a, Statement<'a>> {
        let (mut input, mut connector, mut pipelines) = (start, Connector::And, Vec::new());
        loop {
            let (rest, pipeline) = self.pipeline(input)?;
            pipelines.push((connector, pipeline));
            let joints = alt((value(Connector::And, tag("&&")), value(Connector::Or, tag("||"))));
            let (rest, Some(next)) = opt(joints).parse(rest)? else {
                let span = between(start, rest);
                return Ok((rest, Statement { span, pipelines, background: false }));
            };
            (input, connector) = (self.line_breaks(rest), next);
        }
    }

    fn pipeline<'a>(&self, start: &'a str) -> PResult<'a, Pipeline<'a>> {
        let (mut input, bang) = opt(|input| keyword("!", input)).parse(start)?;
        let mut stages = Vec::new();
        loop {
            let (rest, stage) = self.command(blanks(input))?;
            stages.push(stage);
            let rest = blanks(rest);
            let Some(after) = rest.strip_prefix('|').filter(|after| !after.starts_with('|')) else {
                let span = between(start, rest);
                return Ok((rest, Pipeline { span, negated: bang.is_some(), stages }));
            };
            input = self.line_breaks(after);
        }
    }

    fn command<'a>(&self, start: &'a str) -> PResult<'a, Command<'a>> {
        let mut redirects = Vec::new();
        let (mut input, kind) = self.nested(start, || self.kind(start, &mut redirects))?;
        while let (rest, Some(redirect)) = self.redirect(blanks(input))? {
            redirects.push(redirect);
            input = rest;
        }
        Ok((input, Command { span: between(start, input), kind, redirects }))
    }

    fn kind<'a>(
        &self,
        input: &'a str,
        redirects: &mut Vec<Redirect<'a>>,
    ) -> PResult<'a, CommandKind<'a>> {
        if let Some(rest) = input.strip_prefix('(') {
            let (rest, body) = self.script(rest)?;
            return Ok((symbol(")", rest)?.0, CommandKind::Subshell(body)));
        }
        let (rest, first) = take_till(|c: char| " \t\n;&|()<>".contains(c)).parse(input)?;
        match first {
            "{" => self.block(rest, "}").map(|(rest, body)| (rest, CommandKind::Group(body))),
            "if" => self.conditional(rest),
            "for" => self.for_loop(rest),
            "while" | "until" => {
                let (rest, condition) = self.block(rest, "do")?;
                let (rest, body) = self.block(rest, "done")?;
                Ok((rest, CommandKind::While { until: first == "until", condition, body }))
            }
            "case" => self.case(rest),
            "[[" => self.extended_test(input),
            _ if !first.is_empty() && blanks(rest).starts_with("()") => {
                let start = self.line_breaks(symbol("()", rest)?.0);
                let (rest, body) = self.command(start)?;
                Ok((rest, CommandKind::Function { name: first, body: body.span }))
            }
            _ => self.simple(input, redirects),
        }
    }

    fn block<'a>(&self, input: &'a str, closer: &'static str) -> PResult<'a, Script<'a>> {
        let (rest, body) = self.script(input)?;
        if body.is_empty() { refuse(input) } else { Ok((keyword(closer, rest)?.0, body)) }
    }

    fn conditional<'a>(&self, input: &'a str) -> PResult<'a, CommandKind<'a>> {
        let (rest, condition) = self.block(input, "then")?;
        let (start, then) = self.script(rest)?;
        let (rest, otherwise) = if let Ok((rest, ())) = keyword("elif", start) {
            let (rest, kind) = self.nested(rest, || self.conditional(rest))?;
            let span = between(start, rest);
            let stages = vec![Command { span, kind, redirects: Vec::new() }];
            let pipelines = vec![(Connector::And, Pipeline { span, negated: false, stages })];
            (rest, vec![Statement { span, pipelines, background: false }])
        } else if let Ok((rest, ())) = keyword("else", start) {
            self.block(rest, "fi")?
        } else {
            (keyword("fi", start)?.0, Vec::new())
        };
        Ok((rest, CommandKind::If { condition, then, otherwise }))
    }

    fn for_loop<'a>(&self, input: &'a str) -> PResult<'a, CommandKind<'a>> {
        let (rest, variable) = take_while1(is_name_char).parse(blanks(input))?;
        let (mut input, ()) = keyword("in", rest)?;
        let mut items = Vec::new();
        while starts_word(blanks(input)) {
            let (rest, item) = self.word(blanks(input))?;
            items.push(item);
            input = rest;
        }
        let (rest, _) = opt(char(';')).parse(blanks(input))?;
        let (rest, body) = self.block(keyword("do", self.line_breaks(rest))?.0, "done")?;
        Ok((rest, CommandKind::For { variable, items, body }))
    }

    fn case<'a>(&self, input: &'a str) -> PResult<'a, CommandKind<'a>> {
        let (rest, subject) = self.word(blanks(input))?;
        let (mut input, ()) = keyword("in", self.line_breaks(rest))?;
        let mut arms = Vec::new();
        loop {
            input = self.line_breaks(input);
            if let Ok((rest, ())) = keyword("esac", input) {
                return Ok((rest, CommandKind::Case { subject, arms }));
            }
            input = input.strip_prefix('(').unwrap_or(input);
            let mut patterns = Vec::new();
            loop {
                let (rest, pattern) = self.word(blanks(input))?;
                patterns.push(pattern);
                let (rest, separator) = one_of("|)").parse(blanks(rest))?;
                input = rest;
                if separator == ')' {
                    break;
                }
            }
            let (rest, body) = self.script(input)?;
            arms.push((patterns, body));
            input = rest.strip_prefix(";;").unwrap_or(rest);
        }
    }

    /// Bash's `[[ … ]]`, in which operators are ordinary words.
    fn extended_test<'a>(&self, mut input: &'a str) -> PResult<'a, CommandKind<'a>> {
        let mut words: Vec<Word<'a>> = Vec::new();
        while words.last().is_none_or(|word| word.span != "]]") {
            let (rest, operator) = opt(take_while1(|c| "&|()<>".contains(c))).parse(input)?;
            let (rest, word) = match operator {
                Some(span) => (rest, Word { span, parts: vec![Part::Quoted(span)] }),
                None => self.word(input)?,
            };
            words.push(word);
            input = blanks(rest);
        }
        Ok((input, CommandKind::Simple { assignments: Vec::new(), words }))
    }

    fn simple<'a>(
        &self,
        start: &'a str,
        redirects: &mut Vec<Redirect<'a>>,
    ) -> PResult<'a, CommandKind<'a>> {
        let (mut input, mut assignments, mut words) = (start, Vec::new(), Vec::new());
        loop {
            let next = blanks(input);
            if let (rest, Some(redirect)) = self.redirect(next)? {
                redirects.push(redirect);
                input = rest;
            } else if !starts_word(next) {
                break;
            } else if words.is_empty()
                && let Ok((rest, variable)) = terminated(name, char('=')).parse(next)
            {
                let (rest, value) = self.word_or_nothing(rest)?;
                assignments.push((variable, value));
                input = rest;
            } else {
                let (rest, word) = self.word(next)?;
                words.push(word);
                input = rest;
            }
        }
        if input.len() == start.len() {
            return refuse(input);
        }
        Ok((input, CommandKind::Simple { assignments, words }))
    }

    fn redirect<'a>(&self, input: &'a str) -> PResult<'a, Option<Redirect<'a>>> {
        let (rest, digit) = opt(one_of("012")).parse(input)?;
        let operators = ["<<<", "<<-", "<<", "&>>", "&>", ">&", ">>", ">|", ">", "<"];
        let found = operators.iter().find_map(|op| Some((*op, rest.strip_prefix(op)?)));
        let Some((operator, rest)) = found.filter(|(_, rest)| !rest.starts_with('(')) else {
            return Ok((input, None));
        };
        let (rest, target) = self.word(blanks(rest))?;
        let fd = if digit == Some('2') { 2 } else { 1 };
        let append = operator.ends_with(">>");
        let redirect = match (operator, target.span) {
            ("<<<", _) => Redirect::HereString(target),
            ("<<" | "<<-", delimiter) => self.heredoc(rest, delimiter)?.1,
            ("<", _) => Redirect::Read(target),
            (">&", "1") => Redirect::Duplicate { fd, onto: 1 },
            (">&", "2") => Redirect::Duplicate { fd, onto: 2 },
            (">&", _) => return refuse(input),
            ("&>" | "&>>", _) => Redirect::Write { fd: 3, append, file: target },
            _ => Redirect::Write { fd, append, file: target },
        };
        Ok((rest, Some(redirect)))
    }

    fn heredoc<'a>(&self, input: &'a str, written: &str) -> PResult<'a, Redirect<'a>> {
        let delimiter = written.trim_matches(['\'', '"', '\\']);
        let start = match self.after_heredocs.get() {
            Some(left) => input.get(input.len().saturating_sub(left)..),
            None => input.split_once('\n').map(|(_, rest)| rest),
        };
        let start = start.unwrap_or_default();
        let mut length = 0;
        for line in start.split_inclusive('\n') {
            if line.trim() == delimiter {
                self.after_heredocs.set(Some(start.len() - length - line.len()));
                let expands = delimiter == written;
                return Ok((input, Redirect::Heredoc { body: &start[..length], expands }));
            }
            length += line.len();
        }
        refuse(input)
    }
}
