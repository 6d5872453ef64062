//! Commands that go on over several lines: indented, in a heredoc, or in a fence.

use std::collections::VecDeque;

use super::fault::Fault;
use super::grammar::{self, AttributeLine, Shape};
use super::lines::{Line, Lines, leading_space, width};
use crate::Span;
use crate::text::trim;

/// The lines of a command after the one that names it.
#[derive(Default)]
pub(super) struct Script<'a> {
    lines: Vec<ScriptLine<'a>>,
    /// Where the last line that was taken ends, a closing fence included.
    pub end: Option<usize>,
    pub faults: Vec<(Fault, Span)>,
}

struct ScriptLine<'a> {
    text: &'a str,
    span: Span,
    ends_heredoc: bool,
}

impl<'a> Script<'a> {
    /// Takes from `lines` whatever continues the command that starts with `first` on `opening`.
    pub(super) fn read(
        lines: &mut Lines<'a>,
        opening: Line<'a>,
        first: &str,
        gate_indent: usize,
    ) -> Self {
        let quote = quote_prefix(opening.text);
        let mut script = Self::default();
        let mut shell = ShellScan::default();
        let mut fence = None;
        if let (Shape::Fence(open), _) = grammar::line(first) {
            fence = Some((open, opening.span()));
        } else if let Some((line, ahead)) = lines.peek_filled().filter(|_| first.is_empty())
            && let (Shape::Fence(open), _) = grammar::line(line.text)
        {
            (*lines, fence) = (ahead, Some((open, line.span())));
        } else {
            shell.feed(first);
        }
        let own_indent = width(leading_space(&opening.text[quote.len()..]));
        let unquoted = |line: Line<'a>| match line.text.strip_prefix(quote) {
            Some(text) => text,
            None => line.text,
        };

        loop {
            let enclosed = fence.is_some() || !shell.heredocs.is_empty();
            let next = if enclosed { lines.peek() } else { lines.peek_filled().map(|(l, _)| l) };
            let Some(next) = next else { break };
            let (shape, indent) = grammar::line(next.text);
            let text = unquoted(next);
            if enclosed && matches!(shape, Shape::Gate(_)) && indent <= gate_indent {
                script.faults.push((Fault::GateInScript, next.span()));
                break;
            }
            if !enclosed && (width(leading_space(text)) <= own_indent || ends_script(shape, text)) {
                break;
            }
            let closes_fence = fence.is_some_and(|(open, _)| open.is_closed_by(text));
            for line in lines.by_ref() {
                let (text, is_next) = (unquoted(line), line.number == next.number);
                if !closes_fence {
                    let ends_heredoc = shell.feed(text);
                    script.lines.push(ScriptLine { text, span: line.span(), ends_heredoc });
                }
                if is_next {
                    break;
                }
            }
            script.end = Some(next.end());
            if closes_fence {
                return script;
            }
        }
        if let Some((_, span)) = fence {
            script.faults.push((Fault::OpenFence, span));
        } else if let Some(word) = shell.heredocs.pop_front() {
            script.faults.push((Fault::OpenHeredoc(word), opening.span()));
        }
        script
    }

    /// From the first line that holds anything to the last.
    pub(super) fn span(&self) -> Option<Span> {
        let mut filled = self.lines.iter().filter(|line| !trim(line.text).is_empty());
        let first = filled.next()?.span;
        Some(Span { end: filled.next_back().map_or(first.end, |last| last.span.end), ..first })
    }

    /// The whole command: `first`, then the other lines less the indentation that they share.
    pub(super) fn joined(&self, first: &str) -> String {
        let counted = self.lines.iter().filter(|l| !l.ends_heredoc && !trim(l.text).is_empty());
        let shared = counted.map(|line| width(leading_space(line.text))).min().unwrap_or(0);
        let is_fence = matches!(grammar::line(first).0, Shape::Fence(_));
        let mut whole = if is_fence { String::new() } else { first.to_owned() };
        for line in &self.lines {
            whole.push('\n');
            whole.push_str(if line.ends_heredoc {
                trim(line.text)
            } else {
                dedent(line.text, shared)
            });
        }
        trim(&whole).to_owned()
    }
}

/// A box, or an attribute in capitals, is never swallowed by the command above it.
fn ends_script(shape: Shape<'_>, text: &str) -> bool {
    match shape {
        Shape::Gate(gate) => gate.id.is_some() || !trim(text).starts_with('['),
        Shape::Attribute(line @ AttributeLine { field, name, .. }) => {
            line.in_capitals() && (field.is_some() || name == "NOTE")
        }
        Shape::Comment(_) => true,
        _ => false,
    }
}

/// The block quote marks that `text` starts with.
fn quote_prefix(text: &str) -> &str {
    let margin = text.len() - text.trim_start_matches([' ', '\t', '>']).len();
    &text[..text[..margin].rfind('>').map_or(0, |at| at + 1)]
}

fn dedent(text: &str, columns: usize) -> &str {
    let mut column = 0;
    for (at, c) in leading_space(text).char_indices() {
        if column >= columns {
            return &text[at..];
        }
        column = if c == '\t' { column / 4 * 4 + 4 } else { column + 1 };
    }
    &text[leading_space(text).len()..]
}

/// Just enough of the shell's quoting to tell a heredoc from a `<<` in a string or a sum.
#[derive(Default)]
pub(super) struct ShellScan {
    nesting: Vec<Nest>,
    heredocs: VecDeque<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Nest {
    Single,
    Double,
    Parentheses,
    Arithmetic,
}

impl ShellScan {
    /// Whether the end of `text` is outside every quote.
    pub(super) fn ends_unquoted(text: &str) -> bool {
        let mut scan = Self::default();
        scan.feed(text);
        scan.nesting.is_empty()
    }

    /// Reads one line, and says whether it ends a heredoc.
    fn feed(&mut self, line: &str) -> bool {
        if let Some(word) = self.heredocs.front() {
            let ends = trim(line) == word;
            if ends {
                self.heredocs.pop_front();
            }
            return ends;
        }
        let bytes = line.as_bytes();
        let mut at = 0;
        while at < bytes.len() {
            let top = self.nesting.last().copied();
            match (top, &bytes[at..]) {
                (Some(Nest::Single), [b'\'', ..]) | (Some(Nest::Double), [b'"', ..]) => {
                    self.close()
                }
                (Some(Nest::Single), _) => {}
                (_, [b'\\', ..]) => at += 1,
                (_, [b'$', b'(', b'(', ..]) => at += self.open(Nest::Arithmetic, 2),
                (_, [b'$', b'(', ..]) => at += self.open(Nest::Parentheses, 1),
                (Some(Nest::Double), _) => {}
                (_, [b'\'', ..]) => at += self.open(Nest::Single, 0),
                (_, [b'"', ..]) => at += self.open(Nest::Double, 0),
                (Some(Nest::Arithmetic), [b'(', ..]) => at += self.open(Nest::Arithmetic, 0),
                (_, [b'(', b'(', ..]) => at += self.open(Nest::Arithmetic, 1),
                (_, [b'(', ..]) => at += self.open(Nest::Parentheses, 0),
                (_, [b')', ..]) => self.close(),
                (Some(Nest::Arithmetic), _) => {}
                (_, [b'#', ..]) if at == 0 || bytes[at - 1].is_ascii_whitespace() => break,
                (_, [b'<', b'<', b'<', ..]) => at += 2,
                (_, [b'<', b'<', ..]) => {
                    self.heredocs.extend(heredoc_word(&line[at + 2..]));
                    at += 1;
                }
                _ => {}
            }
            at += 1;
        }
        false
    }

    /// Opens `nest`, and passes on how many more bytes its opener has.
    fn open(&mut self, nest: Nest, extra: usize) -> usize {
        if nest == Nest::Arithmetic && extra > 0 {
            self.nesting.push(Nest::Parentheses);
        }
        self.nesting.push(nest);
        extra
    }

    fn close(&mut self) {
        self.nesting.pop();
    }
}

fn heredoc_word(after_arrows: &str) -> Option<String> {
    let text = after_arrows.strip_prefix('-').unwrap_or(after_arrows).trim_start();
    let word = match text.chars().next()? {
        quote @ ('\'' | '"') => text[1..].split(quote).next()?,
        _ => text.split(|c: char| c.is_whitespace() || ";&|<>()".contains(c)).next()?,
    };
    Some(word.replace('\\', "")).filter(|word| !word.is_empty())
}
