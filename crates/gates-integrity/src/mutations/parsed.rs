//! The breaks of a change in a language that is parsed.

use std::collections::HashSet;
use std::ops::Range;

use super::{Edit, Hunk, MutationKind};
use crate::analysis::Sides;
use crate::languages::{Body, Language};
use crate::syntax::{Raw, Tokens, Tree};
use crate::words::among;

const FUNCTIONS: &str = "function_definition function_declaration generator_function_declaration \
    function_item method_definition method_declaration";
/// These count as functions when they are the value of one of `NAMING`.
const CLOSURES: &str = "arrow_function function_expression";
const NAMING: &str = "variable_declarator pair assignment_expression public_field_definition";
const BRANCHES: &str = "if_statement elif_clause if_expression ternary_expression";
const IMPORTS: &str = "import_statement import_from_statement import_declaration use_declaration \
    package_clause package_declaration";
/// These are gone by the time that anything runs.
const TYPES: &str = "interface_declaration type_alias_declaration";
/// A shorter body, such as `{}` or `pass`, is empty already.
const MIN_BODY_TOKENS: usize = 2;
/// How many bytes of one file may be parsed again, to see whether an indentation matters.
const MAX_REPARSED: usize = 4 << 20;

/// `None` if either side does not parse.
pub(super) fn edits(
    language: &'static Language,
    texts: Sides<&str>,
    hunks: &[Hunk],
) -> Option<Vec<Edit>> {
    let (old, new) =
        (ParsedText::read(language, texts.before)?, ParsedText::read(language, texts.after)?);
    if old.tokens.digest == new.tokens.digest {
        return Some(Vec::new());
    }
    let mut edits = Vec::new();
    let known: HashSet<_> = old.functions().map(|function| function.name).collect();
    let is_added = |bytes: &Range<usize>| {
        hunk_over(hunks, bytes).is_some_and(|hunk| {
            hunk.after.start <= bytes.start
                && bytes.end <= hunk.after.end
                && old.tokens.within(&hunk.before).is_empty()
        })
    };
    let is_new = |function: &Function<'_>| {
        !known.contains(function.name) || is_added(&function.raw.byte_range())
    };
    let new_functions: Vec<_> = new.functions().filter(is_new).collect();
    edits.extend(new_functions.iter().filter_map(|function| new.emptied(function)));

    for condition in new.conditions() {
        let text = new.text_of(condition);
        let hunk = hunk_over(hunks, &condition.byte_range());
        if hunk.is_some_and(|hunk| {
            hunk.before.len() > 1 << 16 || !texts.before[hunk.before.clone()].contains(text)
        }) {
            edits.push(new.flipped(condition));
        }
    }

    let with_a_function =
        new_functions.iter().filter_map(|it| hunk_over(hunks, &it.raw.byte_range()));
    let with_a_function: HashSet<_> = with_a_function.map(|hunk| hunk.after.start).collect();
    let mut budget = MAX_REPARSED;
    for hunk in hunks {
        let (was, is) = (old.tokens.within(&hunk.before), new.tokens.within(&hunk.after));
        let undoing = Edit::undoing(hunk, texts);
        let is_worth_undoing = if was == is {
            budget = budget.saturating_sub(texts.after.len());
            !is.is_empty() && language.redefines && (budget == 0 || new.is_reshaped_by(&undoing))
        } else if was.is_empty() {
            !with_a_function.contains(&hunk.after.start) && !new.only_imports(&hunk.after)
        } else {
            !is.is_empty() || !old.only_imports(&hunk.before)
        };
        edits.extend(is_worth_undoing.then_some(undoing));
    }
    Some(edits)
}

/// The first hunk that has something of `bytes` on the new side.
fn hunk_over<'h>(hunks: &'h [Hunk], bytes: &Range<usize>) -> Option<&'h Hunk> {
    let first = hunks.partition_point(|hunk| hunk.after.end <= bytes.start);
    hunks.get(first).filter(|hunk| hunk.after.start < bytes.end)
}

struct ParsedText<'a> {
    language: &'static Language,
    text: &'a str,
    tree: Tree,
    /// Without tests and declarations of types.
    tokens: Tokens,
    imports: Vec<Range<usize>>,
}

struct Function<'a> {
    name: &'a str,
    raw: Raw<'a>,
}

impl<'a> ParsedText<'a> {
    fn read(language: &'static Language, text: &'a str) -> Option<Self> {
        let tree = Tree::parse(text, language).ok()?;
        let ranges = |kinds| {
            let nodes = tree.raw_nodes().filter(|raw| among(raw.kind(), kinds));
            nodes.map(|raw| raw.byte_range()).collect::<Vec<_>>()
        };
        let left_out = if language.declares_by_call {
            ranges(TYPES)
        } else {
            (language.inline_tests)(&tree.root)
        };
        let (tokens, imports) = (tree.tokens(text, &left_out), ranges(IMPORTS));
        Some(Self { language, text, tree, tokens, imports })
    }

    fn text_of(&self, raw: Raw<'_>) -> &'a str {
        self.text.get(raw.byte_range()).unwrap_or_default()
    }

    fn source_nodes(&self) -> impl Iterator<Item = Raw<'_>> {
        self.tree.raw_nodes().filter(|raw| !self.tokens.within(&raw.byte_range()).is_empty())
    }

    fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        self.source_nodes().filter_map(|raw| {
            if among(raw.kind(), FUNCTIONS) {
                return Some(Function {
                    name: self.text_of(raw.child_by_field_name("name")?),
                    raw,
                });
            }
            let value = raw.child_by_field_name("value").or(raw.child_by_field_name("right"));
            let value =
                value.filter(|value| among(raw.kind(), NAMING) && among(value.kind(), CLOSURES))?;
            Some(Function { name: self.text_of(raw.named_child(0)?), raw: value })
        })
    }

    /// Patterns cannot be negated, and no test could tell whether a module is the program.
    fn conditions(&self) -> impl Iterator<Item = Raw<'_>> {
        let branches = self.source_nodes().filter(|raw| among(raw.kind(), BRANCHES));
        branches.filter_map(|raw| raw.child_by_field_name("condition")).filter(|condition| {
            let text = self.text_of(*condition);
            !condition.kind().starts_with("let_")
                && !text.starts_with("__name__")
                && !text.ends_with("TYPE_CHECKING")
        })
    }

    fn emptied(&self, Function { raw, .. }: &Function<'_>) -> Option<Edit> {
        let body = raw.child_by_field_name("body")?;
        let text = self.text_of(body);
        let braces = if text.starts_with('{') { 2 } else { 0 };
        if self.tokens.within(&body.byte_range()).len() < MIN_BODY_TOKENS + braces {
            return None;
        }
        let result = ["result", "return_type", "type"]
            .iter()
            .find_map(|field| raw.child_by_field_name(field));
        let replacement = (self.language.emptied)(&Body { text, result, source: self.text })?;
        let (about, bytes) = (raw.byte_range(), body.byte_range());
        (replacement != text).then_some(Edit {
            kind: MutationKind::Emptied,
            about,
            bytes,
            replacement,
        })
    }

    fn flipped(&self, condition: Raw<'_>) -> Edit {
        let (not, text) = (self.language.not, self.text_of(condition));
        let replacement = match condition.kind() {
            "parenthesized_expression" => format!("({not}{text})"),
            _ => format!("{not}({text})"),
        };
        let bytes = condition.byte_range();
        Edit { kind: MutationKind::Flipped, about: bytes.clone(), bytes, replacement }
    }

    fn only_imports(&self, bytes: &Range<usize>) -> bool {
        let first = self.imports.partition_point(|import| import.end <= bytes.start);
        let touched = self.imports[first..].iter().take_while(|import| import.start < bytes.end);
        let count = |import: &Range<usize>| {
            self.tokens.within(&(import.start.max(bytes.start)..import.end.min(bytes.end))).len()
        };
        touched.map(count).sum::<usize>() == self.tokens.within(bytes).len()
    }

    /// Whether an edit that keeps every token changes how they nest, as an indentation can.
    fn is_reshaped_by(&self, edit: &Edit) -> bool {
        let mut text = self.text.to_owned();
        text.replace_range(edit.bytes.clone(), &edit.replacement);
        ParsedText::read(self.language, &text)
            .is_some_and(|edited| edited.tokens.digest != self.tokens.digest)
    }
}
