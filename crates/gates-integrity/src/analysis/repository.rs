//! The files that have not changed, which are asked of the caller.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;

use super::parses::{Content, Parsed, Parses};
use crate::languages::Language;
use crate::syntax::Unreadable;
use crate::{Change, Context, Options, PathKind};

/// The most files that one search reads.
const MAX_READS: usize = 2_000;

pub(crate) struct Repository<'a> {
    changes: &'a [Change],
    context: &'a dyn Context,
    options: &'a Options,
    unchanged: OnceCell<Vec<(String, PathKind)>>,
    pub(super) parses: RefCell<Parses>,
}

impl<'a> Repository<'a> {
    pub(super) fn new(
        changes: &'a [Change],
        context: &'a dyn Context,
        options: &'a Options,
    ) -> Self {
        Self { changes, context, options, unchanged: OnceCell::new(), parses: RefCell::default() }
    }

    pub(crate) fn unchanged(&self, kind: PathKind) -> impl Iterator<Item = &str> {
        let all = self.unchanged.get_or_init(|| {
            let changed = self.changes.iter().filter(|change| change.before != change.after);
            let changed: BTreeSet<_> = changed.map(|change| &change.path).collect();
            let paths = self.context.paths().into_iter().filter(|path| !changed.contains(path));
            paths
                .map(|path| (self.options.classify(&path), path))
                .map(|(kind, path)| (path, kind))
                .collect()
        });
        all.iter().filter(move |(_, own)| *own == kind).map(|(path, _)| path.as_str())
    }

    /// Each of `paths` that can be read, with its text.
    pub(crate) fn texts<'p>(
        &self,
        paths: impl Iterator<Item = &'p str>,
    ) -> impl Iterator<Item = (&'p str, String)> {
        self.all_texts(paths.take(MAX_READS))
    }

    /// As [`Self::texts`], with no limit on the number of files.
    pub(crate) fn all_texts<'p>(
        &self,
        paths: impl Iterator<Item = &'p str>,
    ) -> impl Iterator<Item = (&'p str, String)> {
        let read = |path| {
            Some((path, crate::change::Text::new(&self.context.read(path)?).as_str().to_owned()))
        };
        paths.filter_map(read)
    }

    pub(crate) fn parse(
        &self,
        text: &str,
        language: &'static Language,
    ) -> Result<Arc<Parsed>, Unreadable> {
        let content = Content { text, language, needs_tokens: false };
        self.parses.borrow_mut().reserve(content, false);
        self.parses.borrow().get(content)
    }

    pub(crate) fn classify(&self, path: &str) -> PathKind {
        self.options.classify(path)
    }
}
