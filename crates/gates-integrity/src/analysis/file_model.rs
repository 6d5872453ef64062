//! Reads one side of a changed file as what it is. This needs no other file, so threads share it.

use std::ops::Range;

use super::parses::Parsed;
use crate::PathKind;
use crate::languages::Language;
use crate::model::{self, Helpers, Source, Suite};
use crate::settings::{Format, Settings};
use crate::syntax::{Kind, Node, Unreadable};

/// What a file holds on one side. With none of these, it is compared by lines.
#[derive(Default)]
pub(super) struct FileModel {
    pub suite: Option<Suite>,
    pub source: Option<Source>,
    pub settings: Option<Settings>,
}

/// One side of a file, before it is read.
#[derive(Clone, Copy)]
pub(super) struct UnreadFile<'a> {
    pub path: &'a str,
    pub kind: PathKind,
    pub text: &'a str,
    pub helpers: &'a Helpers<'a>,
}

impl UnreadFile<'_> {
    pub(super) fn read(self, parsed: Option<&Parsed>) -> Result<FileModel, Unreadable> {
        let Self { path, kind, text, helpers } = self;
        let mut side = FileModel::default();
        let code = Language::of(path).zip(parsed);
        let tests = |root, language| model::read(path, root, language, helpers);
        match (kind, code, Format::of(path)) {
            (PathKind::RunnerSettings | PathKind::Manifest, _, Some(format)) => {
                let root = parsed.map(|parsed| &parsed.root);
                side.settings = Some(Settings::read(format, path, text, root)?);
                if let Some((language, parsed)) = code.filter(|_| format == Format::Conftest) {
                    side.suite = Some(tests(&parsed.root, language)?);
                }
            }
            (PathKind::Test, Some((language, parsed)), _) => {
                side.suite = Some(tests(&parsed.root, language)?);
            }
            (PathKind::Source, Some((language, Parsed { root, inline_tests, tokens })), _) => {
                if !inline_tests.is_empty() {
                    let root = only(root, inline_tests);
                    side.suite = Some(model::read(path, &root, language, helpers)?);
                }
                side.source = Some(Source::read(root, tokens, inline_tests));
            }
            _ => {}
        }
        Ok(side)
    }
}

/// `scope` with nothing in it but the items at the sorted `ranges`.
fn only(scope: &Node, ranges: &[Range<usize>]) -> Node {
    let keep =
        |item: &Node| match ranges.binary_search_by_key(&item.bytes.start, |range| range.start) {
            Ok(_) => Some(item.clone()),
            Err(_) => (item.kind == Kind::Scope).then(|| only(item, ranges)),
        };
    let shell = |node: &Node, kids| Node {
        kind: node.kind,
        text: node.text.clone(),
        kids,
        bytes: node.bytes.clone(),
        span: node.span,
    };
    let body = shell(scope.body(), scope.body().kids.iter().filter_map(keep).collect());
    shell(scope, vec![scope.kid(0).clone(), scope.kid(1).clone(), body])
}
