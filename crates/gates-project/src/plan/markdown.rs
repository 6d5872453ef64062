//! The little Markdown that a plan needs: which lines count, and the cells of a table row.

use std::ops::Range;

/// A line without its line end.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line<'a> {
    pub text: &'a str,
    /// Its offset in the whole text.
    pub start: usize,
    pub number: usize,
    pub kind: LineKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LineKind {
    Text,
    Fenced,
    Comment,
}

impl<'a> Line<'a> {
    /// Its level and words, if it is a heading.
    pub(super) fn heading(&self) -> Option<(usize, &'a str)> {
        let (marks, words) = self.text.trim_start().split_once(' ')?;
        let is_heading = !marks.is_empty() && marks.bytes().all(|mark| mark == b'#');
        (is_heading && self.kind == LineKind::Text && !words.trim_start().starts_with('|'))
            .then_some((marks.len(), words))
    }
}

/// The lines of `text`, and the number of the one that opens a fence or comment that never ends.
pub(super) fn lines(text: &str) -> (Vec<Line<'_>>, Option<usize>) {
    let (mut lines, mut start) = (Vec::new(), 0);
    let mut open: Option<(&str, LineKind, usize)> = None;
    while start < text.len() {
        let rest = &text[start..];
        let line = &rest[..rest.find(['\n', '\r']).unwrap_or(rest.len())];
        let (number, trimmed) = (lines.len() + 1, line.trim());
        let kind = match open {
            Some((end, kind, _)) => {
                let ends_fence = trimmed.starts_with(end) && fence(trimmed) == Some(trimmed);
                if ends_fence || (kind == LineKind::Comment && line.contains(end)) {
                    open = None;
                }
                kind
            }
            None if trimmed.starts_with("<!--") => {
                open = (!line.contains("-->")).then_some(("-->", LineKind::Comment, number));
                LineKind::Comment
            }
            None => {
                open = fence(trimmed).map(|marks| (marks, LineKind::Fenced, number));
                open.map_or(LineKind::Text, |_| LineKind::Fenced)
            }
        };
        lines.push(Line { text: line, start, number, kind });
        start += line.len() + if rest[line.len()..].starts_with("\r\n") { 2 } else { 1 };
    }
    (lines, open.map(|(.., number)| number))
}

fn fence(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let info = line.trim_start_matches(mark);
    Some(&line[..line.len() - info.len()]).filter(|marks| marks.len() >= 3 && !info.contains('`'))
}

/// Where the cells of a row are. A pipe in a code span divides them only if the row would
/// otherwise be short of `columns`.
pub(super) fn cells(line: &str, columns: usize) -> Vec<Range<usize>> {
    let divide = |honours_code: bool| {
        let (mut cells, mut start, mut in_code) = (Vec::new(), 0, false);
        for (at, c) in line.char_indices() {
            in_code ^= honours_code && c == '`';
            if c == '|' && !in_code && !line[..at].ends_with('\\') {
                cells.push(start..at);
                start = at + 1;
            }
        }
        cells.extend(Some(start..line.len()).filter(|last| !line[last.clone()].trim().is_empty()));
        cells.drain(..usize::from(line.trim_start().starts_with('|')).min(cells.len()));
        cells
    };
    Some(divide(true)).filter(|cells| cells.len() >= columns).unwrap_or_else(|| divide(false))
}

/// Whether the line is the rule under a table's header.
pub(super) fn is_rule(line: &str) -> bool {
    line.contains('-') && line.contains('|') && line.chars().all(|c| "|-: \t".contains(c))
}

/// A cell's words without emphasis or code marks. A way of writing "nothing" is empty.
pub(super) fn plain(cell: &str) -> String {
    let bare = cell.replace(['`', '*'], "").replace("\\|", "|").replace("\\_", "_");
    let bare = without_breaks(&bare);
    let bare = bare.trim().trim_matches('_');
    if is_nothing(bare) { String::new() } else { bare.to_owned() }
}

fn without_breaks(cell: &str) -> String {
    ["<br>", "<br/>", "<br />"].iter().fold(cell.to_owned(), |cell, tag| cell.replace(tag, ", "))
}

pub(super) fn is_nothing(text: &str) -> bool {
    let word = text.trim_matches(|c| "-–—()".contains(c)).to_lowercase();
    matches!(word.as_str(), "" | "none" | "nothing" | "n/a")
}

/// The words of a cell that could be ids or paths.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || ",;()[]+&".contains(c));
    words.map(|word| word.trim_end_matches('.')).filter(|word| !is_nothing(word))
}

/// The globs in a cell, where `*` is not emphasis unless it can be nothing else.
pub(super) fn globs(cell: &str) -> Vec<String> {
    let cell = without_breaks(cell).replace("\\*", "*").replace("\\_", "_");
    let mut depth = 0_usize;
    let items = cell.split(|c| {
        depth = (depth + usize::from(c == '{')).saturating_sub(usize::from(c == '}'));
        c == ';' || (c == ',' && depth == 0)
    });
    let mut in_code = false;
    let mut globs = Vec::new();
    for item in items {
        // Beside a code span, other words are a remark.
        let has_code = in_code || item.contains('`');
        for (index, piece) in item.split('`').enumerate() {
            in_code ^= index > 0;
            let piece = piece.trim();
            let bold = piece.strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
            let piece = bold.filter(|inner| !inner.starts_with('/')).unwrap_or(piece);
            let ends_name = |rest: &&str| rest.ends_with(|c: char| c.is_alphanumeric() || c == '*');
            let piece = piece.strip_suffix('.').filter(ends_name).unwrap_or(piece);
            globs.extend((in_code == has_code && !is_nothing(piece)).then(|| piece.to_owned()));
        }
    }
    globs
}
