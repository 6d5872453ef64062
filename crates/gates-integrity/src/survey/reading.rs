//! Reads one changed file as what it is: tests, source, settings or plain lines.

use super::{File, Sides, SourceChange};
use crate::PathKind;
use crate::compare::Suites;
use crate::languages::Language;
use crate::lines::LineChange;
use crate::model::{self, Helpers, Source, Suite};
use crate::settings::{Format, Settings, SettingsChange};
use crate::syntax::{Kind, Node, Tree, Unreadable};

#[derive(Default)]
pub(super) struct Reading<'t> {
    pub helpers: Sides<Helpers<'t>>,
    pub source: SourceChange,
    pub suites: Suites,
    pub by_lines: Vec<LineChange>,
    pub settings: Vec<SettingsChange>,
}

impl Reading<'_> {
    pub(super) fn file(
        &mut self,
        index: usize,
        file: &File<'_>,
        support: Option<&Result<Sides<Tree>, Unreadable>>,
    ) -> Result<(), Unreadable> {
        let language = Language::of(file.path)
            .filter(|_| !matches!(file.kind, PathKind::Fixture | PathKind::Docs));
        let own = language.filter(|_| support.is_none()).map(|language| file.parse(language));
        let trees =
            support.or(own.as_ref()).map(Result::as_ref).transpose().map_err(|cause| *cause)?;
        match (file.kind, language.zip(trees), Format::of(file.path)) {
            (PathKind::Docs, ..) => {}
            (PathKind::RunnerSettings | PathKind::Manifest, parsed, Some(format)) => {
                let (texts, roots) =
                    (file.texts(), trees.map(|trees| trees.map(|tree| &tree.root)));
                let read = |text, root| Settings::read(format, file.path, text, root);
                let sides = Sides {
                    before: read(texts.before, roots.map(|roots| roots.before))?,
                    after: read(texts.after, roots.map(|roots| roots.after))?,
                };
                self.source.note_items(index, sides.map(|settings| &settings.rest[..]));
                if let Some((language, trees)) = parsed.filter(|_| format == Format::Conftest) {
                    self.tests(index, file, language, trees.map(|tree| &tree.root))?;
                }
                self.settings.push(SettingsChange { file: index, format, sides });
            }
            (PathKind::Test, Some((language, trees)), _) => {
                self.tests(index, file, language, trees.map(|tree| &tree.root))?
            }
            (PathKind::Source, Some((language, trees)), _) => {
                self.source(index, file, language, trees)?
            }
            _ => self.by_lines(index, file, None),
        }
        Ok(())
    }

    fn tests(
        &mut self,
        index: usize,
        file: &File<'_>,
        language: &'static Language,
        roots: Sides<&Node>,
    ) -> Result<(), Unreadable> {
        let before = model::read(file.path, roots.before, language, &self.helpers.before)?;
        let after: Suite = model::read(file.path, roots.after, language, &self.helpers.after)?;
        self.suites.add(index, Sides { before, after });
        Ok(())
    }

    fn source(
        &mut self,
        index: usize,
        file: &File<'_>,
        language: &'static Language,
        trees: &Sides<Tree>,
    ) -> Result<(), Unreadable> {
        let inline = trees.map(|tree| (language.inline_tests)(&tree.root));
        if !inline.before.is_empty() || !inline.after.is_empty() {
            let (before, after) =
                (only(&trees.before.root, &inline.before), only(&trees.after.root, &inline.after));
            self.tests(index, file, language, Sides { before: &before, after: &after })?;
        }
        let texts = file.texts();
        let tokens = Sides {
            before: trees.before.tokens(texts.before, &inline.before),
            after: trees.after.tokens(texts.after, &inline.after),
        };
        let sources = Sides {
            before: Source::read(&trees.before.root, &tokens.before, &inline.before),
            after: Source::read(&trees.after.root, &tokens.after, &inline.after),
        };
        self.source.note_parsed(index, file, &tokens, sources);
        Ok(())
    }

    pub(super) fn by_lines(
        &mut self,
        index: usize,
        file: &File<'_>,
        unreadable: Option<Unreadable>,
    ) {
        let lines = file.lines();
        if matches!(file.kind, PathKind::Source | PathKind::Manifest) {
            let ids = lines.map(|lines| lines.iter().map(|line| line.id).collect::<Vec<_>>());
            self.source.note_items(index, ids.map(Vec::as_slice));
            self.source.note_name(file);
        }
        let holds_tests = file.path.ends_with(".rs") && file.texts().before.contains("test]");
        if file.kind != PathKind::Source || holds_tests || unreadable == Some(Unreadable::TooLarge)
        {
            self.by_lines.push(LineChange::new(index, &lines.before, &lines.after, unreadable));
        }
    }
}

/// `scope` with nothing in it but the items at the sorted `ranges`.
fn only(scope: &Node, ranges: &[std::ops::Range<usize>]) -> Node {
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
        site: node.site,
    };
    let body = shell(scope.body(), scope.body().kids.iter().filter_map(keep).collect());
    shell(scope, vec![scope.kid(0).clone(), scope.kid(1).clone(), body])
}
