//! Parses each content once, however many files hold it.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::languages::Language;
use crate::syntax::{Node, Tokens, Tree, Unreadable};

/// A tree takes some thirty times the memory of its text. Past this much text, only the trees of
/// support files are kept, and any other content is parsed wherever it occurs.
const MAX_KEPT_BYTES: usize = 2 << 20;

/// All that is used of a parsed file.
pub(crate) struct Parsed {
    pub root: Node,
    /// Where the tests are, if it holds source too.
    pub inline_tests: Vec<Range<usize>>,
    /// Those outside the inline tests. They are read only for [`Content::needs_tokens`].
    pub tokens: Tokens,
}

/// A text to parse.
#[derive(Clone, Copy)]
pub(super) struct Content<'a> {
    pub text: &'a str,
    pub language: &'static Language,
    pub needs_tokens: bool,
}

#[derive(Default)]
pub(super) struct Parses {
    /// By language and text.
    kept: HashMap<(&'static str, String), KeptParse>,
    kept_bytes: usize,
}

#[derive(Default)]
struct KeptParse {
    needs_tokens: bool,
    parsed: OnceLock<Result<Arc<Parsed>, Unreadable>>,
}

impl Parses {
    /// Makes room for the tree of `content`. Call it before any [`Self::get`] of the same text.
    pub(super) fn reserve(&mut self, content: Content<'_>, is_support: bool) {
        let fits = self.kept_bytes + content.text.len() <= MAX_KEPT_BYTES;
        let key = content.key();
        if let Some(kept) = self.kept.get_mut(&key) {
            kept.needs_tokens |= content.needs_tokens;
        } else if fits || is_support {
            self.kept_bytes += content.text.len();
            let needs_tokens = content.needs_tokens;
            self.kept.insert(key, KeptParse { needs_tokens, parsed: OnceLock::new() });
        }
    }

    pub(super) fn get(&self, content: Content<'_>) -> Result<Arc<Parsed>, Unreadable> {
        let Some(kept) = self.kept.get(&content.key()) else { return content.parse() };
        let content = Content { needs_tokens: kept.needs_tokens, ..content };
        kept.parsed.get_or_init(|| content.parse()).clone()
    }
}

impl Content<'_> {
    fn key(self) -> (&'static str, String) {
        (self.language.name, self.text.into())
    }

    fn parse(self) -> Result<Arc<Parsed>, Unreadable> {
        let tree = Tree::parse(self.text, self.language)?;
        let inline_tests = (self.language.inline_tests)(&tree.root);
        let tokens = self.needs_tokens.then(|| tree.tokens(self.text, &inline_tests));
        Ok(Arc::new(Parsed { root: tree.root, inline_tests, tokens: tokens.unwrap_or_default() }))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use crate::analysis::Analysis;
    use crate::{Change, Options, Runs, examine};

    const HALF: &str = "def test_half():\n    assert half(3) == 1.5\n";
    const THIRD: &str = "def test_third():\n    assert third(9) == 3\n";

    fn parses(changes: &[Change], files: &BTreeMap<String, Vec<u8>>) -> usize {
        let options = Options::default();
        Analysis::new(changes, files, &options, Runs::Unknown).repo.parses.borrow().kept.len()
    }

    #[test]
    fn one_content_in_many_places_is_parsed_once() {
        let files = BTreeMap::from([("tests/test_copy.py".into(), HALF.into())]);
        let changes = [
            Change::new("tests/test_half.py", Some(HALF.into()), None),
            Change::new("tests/test_third.py", Some(THIRD.into()), None),
            Change::new("tests/unit/test_third.py", None, Some(THIRD.into())),
            Change::new("third.py", None, Some(THIRD.into())),
        ];
        assert_eq!(examine(&changes, &files, &Options::default(), Runs::Unknown), []);
        // The third content is that of an absent file.
        assert_eq!(parses(&changes, &files), 3);
    }

    #[test]
    fn one_text_in_two_languages_is_two_contents() {
        let edit = |path| Change::new(path, Some("f(1)\n".into()), Some("f(2)\n".into()));
        assert_eq!(parses(&["a.py", "a.js"].map(edit), &BTreeMap::new()), 4);
    }
}
