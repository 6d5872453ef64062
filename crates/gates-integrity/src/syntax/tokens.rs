//! A file as its tokens, which tell code from comments and layout.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use super::{Raw, Span, literal};
use crate::words::hash;

#[derive(Debug, Default)]
pub(crate) struct Tokens {
    /// The hash of each token of code, in order.
    pub code: Vec<u64>,
    /// Where each of those is.
    pub ranges: Vec<Range<usize>>,
    /// The hash of the tokens and of how they nest.
    pub digest: u64,
    pub comments: Vec<(Span, String)>,
}

impl Tokens {
    pub(super) fn read(tree: &tree_sitter::Tree, source: &str, left_out: &[Range<usize>]) -> Self {
        let (mut tokens, mut digest) = (Self::default(), DefaultHasher::new());
        let mut cursor = tree.walk();
        loop {
            let (raw, kind) = (cursor.node(), cursor.node().kind());
            let text = source.get(raw.byte_range()).unwrap_or_default();
            let range =
                left_out.get(left_out.partition_point(|range| range.end <= raw.start_byte()));
            let is_left_out = range.is_some_and(|range| {
                range.start <= raw.start_byte() && raw.end_byte() <= range.end
            });
            if kind.ends_with("comment") {
                tokens.comments.push((Span::line(raw.start_position().row + 1), text.into()));
            } else if is_left_out || is_docstring(raw) {
            } else if kind == "string" || kind.ends_with("string_literal") {
                tokens.push(hash(&literal::unquote(text)), raw, &mut digest);
            } else if cursor.goto_first_child() {
                // In Python nothing but the nesting says where a block ends.
                if kind == "block" {
                    super::Lower::parts(raw)
                        .iter()
                        .filter(|part| !is_docstring(**part))
                        .count()
                        .hash(&mut digest);
                }
                continue;
            } else if !matches!(text.trim(), "," | ";" | "" | "\\") {
                tokens.push(hash(text), raw, &mut digest);
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return Self { digest: digest.finish(), ..tokens };
                }
            }
        }
    }

    /// The tokens that lie in `bytes`, wholly or in part.
    pub(crate) fn within(&self, bytes: &Range<usize>) -> &[u64] {
        let first = self.ranges.partition_point(|range| range.end <= bytes.start);
        let end = self.ranges.partition_point(|range| range.start < bytes.end);
        self.code.get(first..end).unwrap_or_default()
    }

    fn push(&mut self, token: u64, raw: Raw<'_>, digest: &mut DefaultHasher) {
        self.ranges.push(raw.byte_range());
        self.code.push(token);
        token.hash(digest);
    }
}

fn is_docstring(raw: Raw<'_>) -> bool {
    raw.kind() == "expression_statement"
        && raw.child_count() == 1
        && raw.child(0).is_some_and(|child| child.kind() == "string")
}
