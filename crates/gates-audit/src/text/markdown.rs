//! Cuts a Markdown report into passages: sentences, list items and table cells.

use std::mem::take;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::context::{Context, says_unverified};
use super::{Class, Kind, Scanner, Token};

/// The most tokens that a table's header or a row's label adds to a cell.
const LABEL_LIMIT: usize = 8;
/// Text is read in pieces of this many bytes, and a sentence or cell is cut after this many
/// tokens, so that memory does not grow with the length of a line.
const PIECE_BYTES: usize = 2048;
const SENTENCE_LIMIT: usize = 1024;
const COLUMN_LIMIT: usize = 64;

/// Text that can be read on its own.
pub(crate) struct Passage<'t, 'a> {
    pub(crate) tokens: &'t [Token<'a>],
    pub(crate) context: Context,
    pub(crate) form: PassageKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PassageKind {
    Sentence,
    /// A cell behind its row's label and its column's header, to be read for numbers.
    Cell,
    /// A whole row, to be read for claims in words.
    Row,
}

/// Gives `visit` each passage of `report`, in order. Fenced code and comments are left out.
pub(crate) fn passages<'a>(report: &'a str, visit: &mut dyn FnMut(Passage<'_, 'a>)) {
    let source = report.trim_start_matches('\u{feff}');
    let mut reader = Reader {
        source,
        visit,
        scanner: Scanner::default(),
        counted: 0,
        text: 0..0,
        hidden: 0,
        markup: None,
        paragraph: Vec::new(),
        depth: 0,
        is_heading: false,
        is_unticked: false,
        heading: Context::default(),
        lead_in: Context::default(),
        table: None,
    };
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
    for (event, range) in Parser::new_ext(source, options).into_offset_iter() {
        reader.event(&event, range);
    }
    reader.end_block();
}

struct Reader<'v, 'a> {
    source: &'a str,
    visit: &'v mut dyn FnMut(Passage<'_, 'a>),
    /// Holds the tokens of the current line or cell.
    scanner: Scanner<'a>,
    /// The offset up to which lines have been counted.
    counted: usize,
    /// Text that is not yet scanned, since the parser may give one word in several events.
    text: Range<usize>,
    /// How many fences, images and struck-out spans are open.
    hidden: usize,
    /// What ends the HTML tag or comment that is open.
    markup: Option<&'static str>,
    paragraph: Vec<Token<'a>>,
    /// How many lists and tables are open.
    depth: usize,
    is_heading: bool,
    is_unticked: bool,
    heading: Context,
    lead_in: Context,
    table: Option<Table<'a>>,
}

#[derive(Default)]
struct Table<'a> {
    header: Vec<Vec<Token<'a>>>,
    row: Vec<Vec<Token<'a>>>,
}

impl<'a> Reader<'_, 'a> {
    fn event(&mut self, event: &Event<'_>, range: Range<usize>) {
        if self.hidden > 0 {
            self.hidden += usize::from(matches!(event, Event::Start(_)));
            self.hidden -= usize::from(matches!(event, Event::End(_)));
            return;
        }
        let is_as_written =
            matches!(event, Event::Text(text) if Some(&**text) == self.source.get(range.clone()));
        if is_as_written && self.text.end == range.start {
            self.text.end = range.end;
            return;
        }
        let waiting = take(&mut self.text);
        self.scan(waiting);
        match event {
            Event::Text(_) if is_as_written => self.text = range,
            // An entity.
            Event::Text(_) => self.scanner.space(),
            Event::Code(_) => {
                self.count_lines(range.start);
                self.scanner.code(self.source[range].trim_matches('`'));
                self.keep_short();
            }
            Event::Html(_) => self.html(range),
            Event::TaskListMarker(true) => self.scanner.tick(&self.source[range]),
            Event::TaskListMarker(false) => self.is_unticked = true,
            Event::SoftBreak | Event::HardBreak => self.end_line(),
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(*tag),
            _ => self.scanner.space(),
        }
    }

    fn start(&mut self, tag: &Tag<'_>) {
        match tag {
            Tag::CodeBlock(CodeBlockKind::Fenced(_)) => {
                self.end_block();
                self.hidden = 1;
            }
            Tag::Image { .. } | Tag::Strikethrough => self.hidden = 1,
            // In a loose list, the box comes before the paragraph that it belongs to.
            Tag::Emphasis | Tag::Strong | Tag::Link { .. } | Tag::Paragraph => {}
            _ => {
                self.end_block();
                self.is_heading = matches!(tag, Tag::Heading { .. });
                self.depth += usize::from(matches!(tag, Tag::List(_) | Tag::Table(_)));
                if matches!(tag, Tag::Table(_)) {
                    self.table = Some(Table::default());
                }
            }
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match (tag, &mut self.table) {
            (TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link, _) => {}
            (TagEnd::TableCell, Some(table)) if table.row.len() < COLUMN_LIMIT => {
                table.row.push(self.scanner.take());
            }
            (TagEnd::TableCell, _) => self.end_block(),
            (TagEnd::TableHead, Some(table)) => table.header = take(&mut table.row),
            (TagEnd::TableRow, Some(table)) => {
                let (header, row) = (take(&mut table.header), take(&mut table.row));
                self.row(&header, row);
                self.table = Some(Table { header, row: Vec::new() });
            }
            _ => {
                self.end_block();
                self.depth -= usize::from(matches!(tag, TagEnd::List(_) | TagEnd::Table));
                (self.is_heading, self.markup, self.table) = (false, None, None);
            }
        }
    }

    fn count_lines(&mut self, offset: usize) {
        let passed = self.source.get(self.counted..offset).unwrap_or_default();
        self.scanner.lines_before += passed.matches('\n').count();
        self.counted = self.counted.max(offset);
    }

    fn scan(&mut self, range: Range<usize>) {
        let mut at = range.start;
        while at < range.end {
            self.count_lines(at);
            let rest = &self.source[at..range.end];
            let head = &rest[..rest.floor_char_boundary(PIECE_BYTES)];
            let gap = || head.rfind(' ').filter(|_| head.len() < rest.len());
            let piece = head.find('\n').or_else(gap).map_or(head, |last| &head[..=last]);
            self.scanner.text(piece);
            if piece.ends_with('\n') {
                self.end_line()
            } else {
                self.keep_short()
            }
            at += piece.len();
        }
    }

    /// Reads the text between the tags and comments of an HTML block.
    fn html(&mut self, Range { mut start, end }: Range<usize>) {
        while start < end {
            let rest = &self.source[start..end];
            let stop = self.markup.unwrap_or("<");
            let found = rest.find(stop);
            if self.markup.is_none() {
                self.scan(start..start + found.unwrap_or(rest.len()));
                self.scanner.space();
            }
            let Some(found) = found else { return };
            self.markup = match self.markup {
                Some(_) => None,
                None => Some(if rest[found..].starts_with("<!--") { "-->" } else { ">" }),
            };
            start += found + stop.len();
        }
    }

    fn keep_short(&mut self) {
        if self.scanner.len() > SENTENCE_LIMIT {
            self.end_line();
        }
    }

    fn end_line(&mut self) {
        let mut tokens = self.scanner.take();
        if self.is_heading
            && matches!(&tokens[..], [n, dot, _, ..] if n.number().is_some() && dot.is_mark(".)"))
        {
            tokens.drain(..2);
        }
        if tokens.is_empty() {
            return;
        }
        if !self.paragraph.is_empty() && !self.continues(&tokens)
            || self.paragraph.len() > SENTENCE_LIMIT
        {
            self.end_paragraph();
        }
        if self.is_heading {
            (self.heading, self.lead_in) = (Context::of(&tokens), Context::default());
        } else if tokens.last().is_some_and(|last| last.is_mark(":")) {
            self.lead_in = Context::of(tokens.rsplit(|t| t.is_mark(".")).next().unwrap_or(&tokens));
        } else if self.depth == 0 && self.paragraph.is_empty() {
            self.lead_in = Context::default();
        }
        self.paragraph.extend(tokens);
    }

    /// Whether a line is the rest of a wrapped sentence, and not a statement of its own.
    fn continues(&self, line: &[Token<'_>]) -> bool {
        let (Some(last), Some(first)) = (self.paragraph.last(), line.first()) else { return false };
        let is_labelled = line.iter().take(4).any(|token| token.is_mark(":="));
        let left_open = last.is_mark(",(")
            || last.word().is_some_and(|word| {
                !word.has_content() || word.is(Class::Elsewhere) || word.is_any(&["add", "fix"])
            });
        left_open || (first.text.starts_with(char::is_lowercase) && !is_labelled)
    }

    fn end_block(&mut self) {
        self.end_line();
        self.end_paragraph();
        self.is_unticked = false;
    }

    fn end_paragraph(&mut self) {
        let paragraph = take(&mut self.paragraph);
        let context = Context { elsewhere: self.is_unticked, ..Context::default() };
        self.sentences(&paragraph, context, PassageKind::Sentence);
    }

    fn sentences(&mut self, tokens: &[Token<'a>], context: Context, form: PassageKind) {
        let context = context.and(self.heading).and(self.lead_in);
        let mut sentences = tokens.split_inclusive(|token| token.is_mark(".!?")).peekable();
        while let Some(sentence) = sentences.next() {
            let Some((last, body)) = sentence.split_last() else { continue };
            // "It takes 3 ms. (Not measured.)"
            let disowned = sentences.peek().is_some_and(|next| {
                next[0].line == last.line
                    && next.iter().all(|t| t.number().is_none())
                    && says_unverified(next)
            });
            let labelled_unverified = disowned || says_unverified(sentence);
            let own =
                Context { labelled_unverified, elsewhere: last.is_mark("?"), ..Context::default() };
            let tokens = without_time_phrase(if last.is_mark(".!?") { body } else { sentence });
            (self.visit)(Passage { tokens, context: context.and(own), form });
        }
    }

    /// Reads each cell as "row label, column header: cell", and then the row as a whole.
    fn row(&mut self, header: &[Vec<Token<'a>>], row: Vec<Vec<Token<'a>>>) {
        let labelled_unverified = row.iter().any(|cell| says_unverified(cell));
        let context = Context { labelled_unverified, ..Context::default() };
        let (mut label, mut whole): (Vec<Token<'a>>, Vec<Token<'a>>) = Default::default();
        for (column, cell) in row.into_iter().enumerate() {
            let title = header.get(column).map_or(&[][..], |title| title);
            let title = &title[..title.len().min(LABEL_LIMIT)];
            let is_index = column == 0 && title.first().is_some_and(|first| first.is_mark("#"));
            let Some(first) = cell.first().filter(|_| !is_index) else { continue };
            let colon = Token { kind: Kind::Mark(':'), code: "", ..first.clone() };
            if !Context::of(title).elsewhere {
                whole.extend(
                    (!whole.is_empty())
                        .then(|| colon.clone())
                        .into_iter()
                        .chain(cell.iter().cloned()),
                );
            }
            if cell.iter().all(|token| token.number().is_none()) {
                let room = LABEL_LIMIT.saturating_sub(label.len());
                label.extend(cell.into_iter().filter(|token| token.word().is_some()).take(room));
                continue;
            }
            let is_difference =
                matches!(title, [only] if only.is_word(&["delta", "δ", "change", "diff"]));
            let mut tokens = label.clone();
            tokens.extend(
                title.iter().filter(|t| t.word().is_some() && !t.is_word(&["after"])).cloned(),
            );
            tokens.push(colon);
            tokens.extend(cell);
            self.sentences(
                &tokens,
                Context { elsewhere: is_difference, ..context },
                PassageKind::Cell,
            );
        }
        self.sentences(&whole, context, PassageKind::Row);
    }
}

/// Drops an opening such as "After the fix:", which only says that the rest is about the present.
fn without_time_phrase<'t, 'a>(sentence: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let end = sentence.iter().take(6).position(|token| token.word().is_none());
    match sentence.split_at(end.unwrap_or(0)) {
        ([first, .., last], [mark, rest @ ..])
            if first.is_word(&["after", "with"])
                && last.word().is_some_and(|word| {
                    word.is(Class::Marked) || word.is_any(&["patch", "pr"])
                })
                && mark.is_mark(":,") =>
        {
            rest
        }
        _ => sentence,
    }
}
