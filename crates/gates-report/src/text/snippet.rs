//! Diagnostics and lint findings, drawn against their line as a compiler's are.

use annotate_snippets::{AnnotationKind, Group, Renderer, Snippet};
use gates_core::text::{clip, is_hidden, one_line};
use gates_core::{Diagnostic, Finding, Level, Span};

use super::Text;
use gates_core::internal::defused;

/// How much of a long line is shown on each side of the fault's start.
const CONTEXT_BYTES: usize = 120;

impl Text {
    /// A diagnostic. `source` is the text of its file, if that is at hand.
    pub fn diagnostic(&self, diagnostic: &Diagnostic, source: Option<&str>) -> String {
        self.snippet(diagnostic, None, source)
    }

    /// A lint finding. `source` is the text of its ledger.
    pub fn finding(&self, finding: &Finding, source: Option<&str>) -> String {
        let gate = finding.gate.iter().map(|id| format!("{id}: ")).collect::<String>();
        let mut diagnostic = Diagnostic::error(format!("{gate}{}", finding.message));
        diagnostic.level = finding.level;
        let diagnostic =
            diagnostic.in_file(&finding.file).at(finding.span).with_help(&finding.help);
        self.snippet(&diagnostic, Some(&finding.rule), source)
    }

    fn snippet(&self, diagnostic: &Diagnostic, rule: Option<&str>, source: Option<&str>) -> String {
        let safe = |text: &str| defused(&one_line(&clip(text, 1000)));
        let level = match diagnostic.level {
            Level::Error => annotate_snippets::Level::ERROR,
            _ => annotate_snippets::Level::WARNING,
        };
        let mut title = level.primary_title(safe(&diagnostic.message));
        if let Some(rule) = rule {
            title = title.id(safe(rule));
        }
        let mut group = Group::with_title(title);
        let file = safe(&diagnostic.file);
        match diagnostic.span.zip(source).and_then(|(span, source)| quoted_line(source, span)) {
            Some((line, marked)) => {
                let snippet = Snippet::source(line).line_start(diagnostic.line).path(file);
                group = group.element(snippet.annotation(AnnotationKind::Primary.span(marked)));
            }
            None if diagnostic.line > 0 => {
                group = group.element(annotate_snippets::Origin::path(file).line(diagnostic.line));
            }
            None => {}
        }
        if let Some(help) = &diagnostic.help {
            group = group.element(annotate_snippets::Level::HELP.message(safe(help)));
        }
        let renderer = if self.colour { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group]) + "\n"
    }
}

/// The line that `span` starts on, made safe, and the part of it that the span covers.
fn quoted_line(source: &str, span: Span) -> Option<(String, std::ops::Range<usize>)> {
    let (before, from) = source.split_at_checked(span.start)?;
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(CONTEXT_BYTES))..];
    let before = before.rsplit(['\n', '\r']).next()?.trim_start_matches('\u{feff}');
    let from = from[..from.floor_char_boundary(2 * CONTEXT_BYTES)].split(['\n', '\r']).next()?;
    let (marked, after) = from.split_at(from.floor_char_boundary(span.range().len()));
    let [before, marked, after] = [before, marked, after].map(|part| {
        let visible = |c: char| {
            if c.is_whitespace() {
                ' '
            } else if is_hidden(c) {
                '\u{fffd}'
            } else {
                c
            }
        };
        part.chars().map(visible).collect::<String>()
    });
    let line = defused(&format!("{before}{marked}{after}"));
    (!line.is_empty()).then(|| (line, before.len()..before.len() + marked.len()))
}
