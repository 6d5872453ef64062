//! Ways to break a change to the source, each of which some check should notice.

mod parsed;

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use crate::Change;
use crate::analysis::Sides;
use crate::change::Text;
use crate::languages::Language;
use crate::lines;
use crate::path::file_name;
use crate::words::among;

/// How a [`Mutation`] breaks the work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum MutationKind {
    /// One hunk is put back as it was.
    Undone,
    /// A new function does nothing.
    Emptied,
    /// A new condition is negated.
    Flipped,
}

/// One edit to a file as it is now.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mutation {
    /// What it does.
    pub kind: MutationKind,
    /// The first line that it is about, from 1.
    pub line: usize,
    /// The last. Where lines were only removed, both are the line that follows them.
    pub end_line: usize,
    /// The bytes that it replaces.
    pub bytes: Range<usize>,
    /// What it puts there.
    pub replacement: String,
}

impl Mutation {
    /// `now`, which is the text that it was made for, with this edit.
    pub fn apply(&self, now: &str) -> String {
        let [start, end] = [now.get(..self.bytes.start), now.get(self.bytes.end..)];
        [start.unwrap_or(now), &self.replacement, end.unwrap_or_default()].concat()
    }
}

/// The breaks of a change to one source file, in the order of their lines.
///
/// Comments, layout and Rust's tests beside the source give none. Neither does a file that is gone,
/// that is not text, or that a package manager writes. In a language that is not parsed, and in a
/// file that does not parse, every hunk is undone.
///
/// ```
/// use gates_integrity::{Change, mutations};
///
/// let (was, now) = ("def half(n):\n    return n // 2\n", "def half(n):\n    return n / 2\n");
/// let found = mutations(&Change::new("price.py", Some(was.into()), Some(now.into())));
/// assert_eq!((found[0].line, found[0].apply(now).as_str()), (2, was));
/// ```
pub fn mutations(change: &Change) -> Vec<Mutation> {
    let text = |bytes| str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let before = text(change.before.as_deref().unwrap_or_default());
    let Some((before, after)) = before.zip(change.after.as_deref().and_then(text)) else {
        return Vec::new();
    };
    if is_written_by_a_tool(&change.path) {
        return Vec::new();
    }
    let texts = Sides { before, after };
    let hunks = hunks(texts);
    let parsed = Language::of(&change.path).and_then(|it| parsed::edits(it, texts, &hunks));
    let mut edits = parsed.unwrap_or_else(|| {
        let telling = hunks.iter().filter(|hunk| changes_code(&change.path, texts, hunk));
        telling.map(|hunk| Edit::undoing(hunk, texts)).collect()
    });
    edits.sort_by_key(|edit| edit.about.start);
    let starts = line_starts(after);
    let line_of =
        |byte| starts.partition_point(|start| *start <= byte).min(starts.len() - 1).max(1);
    let placed = |Edit { kind, about, bytes, replacement }| Mutation {
        kind,
        line: line_of(about.start),
        end_line: line_of(about.end.saturating_sub(1).max(about.start)),
        bytes,
        replacement,
    };
    edits.into_iter().map(placed).collect()
}

/// The bytes of some whole lines, on each side.
type Hunk = Sides<Range<usize>>;

/// A mutation whose lines have not been counted.
struct Edit {
    kind: MutationKind,
    about: Range<usize>,
    bytes: Range<usize>,
    replacement: String,
}

impl Edit {
    fn undoing(hunk: &Hunk, texts: Sides<&str>) -> Self {
        let replacement = texts.before[hunk.before.clone()].into();
        Self {
            kind: MutationKind::Undone,
            about: hunk.after.clone(),
            bytes: hunk.after.clone(),
            replacement,
        }
    }
}

fn is_written_by_a_tool(path: &str) -> bool {
    let name = file_name(path);
    [".lock", "-lock.json", "-lock.yaml", ".d.ts", ".pyi"].iter().any(|end| name.ends_with(end))
        || among(name, "go.mod go.sum")
}

/// Where each line starts, and then where the last one ends.
fn line_starts(text: &str) -> Vec<usize> {
    let ends = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}

fn hunks(texts: Sides<&str>) -> Vec<Hunk> {
    let input = InternedInput::new(texts.before, texts.after);
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let starts = texts.map(|text| line_starts(text));
    let bytes = |starts: &[usize], lines: Range<u32>| {
        starts[lines.start as usize]..starts[lines.end as usize]
    };
    let in_bytes = |hunk: imara_diff::Hunk| Sides {
        before: bytes(&starts.before, hunk.before),
        after: bytes(&starts.after, hunk.after),
    };
    diff.hunks().map(in_bytes).collect()
}

/// Whether a hunk is more than comments and layout, going by its lines.
fn changes_code(path: &str, texts: Sides<&str>, hunk: &Hunk) -> bool {
    let read = |text: &str| {
        let lines = lines::significant(path, Some(&Text::new(text.as_bytes())));
        lines.iter().map(|line| line.id).collect::<Vec<_>>()
    };
    read(&texts.before[hunk.before.clone()]) != read(&texts.after[hunk.after.clone()])
}
