//! What the caller supplies.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeMap;

use crate::syntax::Span;

/// One file that differs from the baseline. A rename is a removal and an addition.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Change {
    /// From the top of the work tree, with `/` between its parts.
    pub path: String,
    /// The content at the baseline, if the file was there.
    pub before: Option<Vec<u8>>,
    /// The content now, if the file is there.
    pub after: Option<Vec<u8>>,
}

impl Change {
    /// The change of `path` from `before` to `after`.
    pub fn new(path: impl Into<String>, before: Option<Vec<u8>>, after: Option<Vec<u8>>) -> Self {
        Self { path: path.into(), before, after }
    }
}

/// The rest of the project, as it is now, for which most examinations never ask. It is used only on
/// the calling thread.
///
/// A map from paths to contents is one.
pub trait Context {
    /// Every file of the project, named as in a [`Change`]. It is called at most once.
    fn paths(&self) -> Vec<String>;

    /// The content of a file that has not changed, or `None` if it cannot be read.
    fn read(&self, path: &str) -> Option<Vec<u8>>;
}

impl Context for BTreeMap<String, Vec<u8>> {
    fn paths(&self) -> Vec<String> {
        self.keys().cloned().collect()
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.get(path).cloned()
    }
}

/// A file's content as text, with no byte order mark and one kind of line end.
#[derive(Debug, Default)]
pub(crate) struct Text<'a> {
    content: Cow<'a, str>,
    line_starts: OnceCell<Vec<usize>>,
}

const EXCERPT_LINES: usize = 8;
const EXCERPT_WIDTH: usize = 200;

impl<'a> Text<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        let mut content =
            String::from_utf8_lossy(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes));
        if content.contains("\r\n") {
            content = content.replace("\r\n", "\n").into();
        }
        Self { content, line_starts: OnceCell::new() }
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.content
    }

    /// The lines of `site`, dedented, and cut short if they are many or long.
    pub(crate) fn excerpt(&self, span: Span) -> Option<String> {
        let starts = self.line_starts.get_or_init(|| {
            [0].into_iter().chain(self.content.match_indices('\n').map(|(at, _)| at + 1)).collect()
        });
        let line = |number: u32| {
            let at = (number as usize).checked_sub(1)?;
            let end = starts.get(at + 1).map_or(self.content.len(), |next| next - 1);
            self.content.get(*starts.get(at)?..end)
        };
        let lines: Vec<_> =
            (span.line..=span.last).take(EXCERPT_LINES + 1).filter_map(line).collect();
        let first = lines.first()?;
        let indent = &first[..first.len() - first.trim_start().len()];
        let shown = lines.iter().enumerate().map(|(index, line)| {
            let line = line.strip_prefix(indent).unwrap_or(line);
            match line.char_indices().nth(EXCERPT_WIDTH) {
                _ if index == EXCERPT_LINES => "…".to_owned(),
                Some((end, _)) => format!("{}…", &line[..end]),
                None => line.to_owned(),
            }
        });
        Some(shown.collect::<Vec<_>>().join("\n"))
    }

    /// The first line that holds the first of `needles` that is found, or else the first line.
    pub(crate) fn find(&self, needles: &[&str]) -> Span {
        let at = needles
            .iter()
            .filter(|needle| !needle.is_empty())
            .find_map(|needle| self.content.find(needle));
        Span::line(1 + self.content[..at.unwrap_or(0)].matches('\n').count())
    }
}
