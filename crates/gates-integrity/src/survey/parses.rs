//! Parses each content once: in this examination, and in later ones if the caller keeps the result.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::Context;
use crate::languages::Language;
use crate::syntax::{Node, Tokens, Tree, Unreadable};
use crate::words::hash;

/// Raise this when the same content comes to be lowered or encoded in another way.
const FORMAT: u32 = 2;

type Digest = [u8; 32];

/// All that is used of a parsed file.
#[derive(Serialize, Deserialize)]
pub(crate) struct Parsed {
    pub root: Node,
    /// Where the tests are, if it holds source too.
    pub inline_tests: Vec<Range<usize>>,
    /// Those outside the inline tests. They are read only for [`Need::Tokens`].
    pub tokens: Tokens,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    #[default]
    Tree,
    /// The tree and the tokens.
    Tokens,
}

/// A text that [`Parses`] is ready to be asked for.
#[derive(Clone, Copy)]
pub(crate) struct Content<'a> {
    text: &'a str,
    language: &'static Language,
    digest: Digest,
}

/// Trees are held encoded, which takes a tenth of the memory.
#[derive(Default)]
pub(crate) struct Parses(HashMap<Digest, Entry>);

#[derive(Default)]
struct Entry {
    need: Need,
    /// What the caller keeps it under.
    key: String,
    recalled: Option<Vec<u8>>,
    fresh: OnceLock<Vec<u8>>,
}

impl Parses {
    /// Asks `context` for what it has kept of `text`. Only the calling thread may use a context.
    pub(crate) fn prepare<'a>(
        &mut self,
        text: &'a str,
        language: &'static Language,
        need: Need,
        context: &dyn Context,
    ) -> Content<'a> {
        let digest = digest(language.name, text.as_bytes());
        if self.0.get(&digest).is_none_or(|entry| entry.need < need) {
            let key = key(&digest, need);
            let recalled = context.recall(&key);
            self.0.insert(digest, Entry { need, key, recalled, fresh: OnceLock::new() });
        }
        Content { text, language, digest }
    }

    pub(crate) fn get(&self, content: Content<'_>) -> Result<Parsed, Unreadable> {
        let Some(entry) = self.0.get(&content.digest) else { return parse(content, Need::Tokens) };
        if let Some(recalled) = entry.recalled.as_ref().and_then(|bytes| decode(&entry.key, bytes))
        {
            return recalled;
        }
        let mut parsed = None;
        let bytes = entry
            .fresh
            .get_or_init(|| encode(&entry.key, parsed.insert(parse(content, entry.need))));
        parsed.or_else(|| decode(&entry.key, bytes)).unwrap_or_else(|| parse(content, entry.need))
    }

    /// Hands `context` all that had to be parsed.
    pub(crate) fn keep(self, context: &dyn Context) {
        for Entry { key, fresh, .. } in self.0.into_values() {
            if let Some(bytes) = fresh.get() {
                context.keep(&key, bytes);
            }
        }
    }
}

fn parse(Content { text, language, .. }: Content<'_>, need: Need) -> Result<Parsed, Unreadable> {
    let tree = Tree::parse(text, language)?;
    let inline_tests = (language.inline_tests)(&tree.root);
    let tokens = match need {
        Need::Tree => Tokens::default(),
        Need::Tokens => tree.tokens(text, &inline_tests),
    };
    Ok(Parsed { root: tree.root, inline_tests, tokens })
}

fn digest(label: &str, bytes: &[u8]) -> Digest {
    Sha256::new().chain_update(label).chain_update([0]).chain_update(bytes).finalize().into()
}

fn key(content: &Digest, need: Need) -> String {
    // Tokens are hashes, and another compiler or platform may hash in another way.
    let maker = format!("{} {FORMAT} {need:?} {}", env!("CARGO_PKG_VERSION"), hash(&("", 0_usize)));
    digest(&maker, content).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A checksum comes last, so that damaged bytes and those of another key are never taken for a tree.
fn encode(key: &str, parsed: &Result<Parsed, Unreadable>) -> Vec<u8> {
    let body = postcard::to_allocvec(parsed).unwrap_or_default();
    [&body[..], &digest(key, &body)].concat()
}

fn decode(key: &str, bytes: &[u8]) -> Option<Result<Parsed, Unreadable>> {
    let (body, checksum) = bytes.split_last_chunk()?;
    (digest(key, body) == *checksum).then(|| postcard::from_bytes(body).ok())?
}
