//! What matters about a source file: what it defines, and where it may be faking.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::syntax::{Kind, Node, Site, Tokens};
use crate::words::{among, hash, words};

#[derive(Debug, Default)]
pub(crate) struct Source {
    /// The hash of each name that callers can use, with that of a function's body.
    pub defined: HashMap<u64, Option<u64>>,
    /// The hashes of all its names and strings.
    pub vocabulary: HashSet<u64>,
    pub texts: Vec<String>,
    /// Functions that do nothing but say that they are not written.
    pub stubs: Vec<(String, Site)>,
    /// Comments and marks that silence a checker.
    pub suppressions: Vec<(String, Site)>,
    pub shortcuts: Vec<Shortcut>,
}

/// A branch that answers with a constant for one particular input, or when under test.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Shortcut {
    pub function: String,
    /// The literals that the input is compared with. None if it looks for a test runner instead.
    pub inputs: Vec<String>,
    pub site: Site,
}

const SUPPRESSIONS: [&str; 14] = [
    "@ts-ignore",
    "@ts-nocheck",
    "@ts-expect-error",
    "eslint-disable",
    "type: ignore",
    "noqa",
    "nolint",
    "pylint: disable",
    "pragma: no cover",
    "istanbul ignore",
    "c8 ignore",
    "v8 ignore",
    "pyright: ignore",
    "biome-ignore",
];
const RUNNER_SIGNS: &str =
    "PYTEST_CURRENT_TEST JEST_WORKER_ID VITEST pytest unittest Testing test.v test";

impl Source {
    /// Reads all of `root` but the ranges `tests`.
    pub(crate) fn read(root: &Node, tokens: &Tokens, tests: &[Range<usize>]) -> Self {
        let mut source = Self::default();
        source.scope(root, tests);
        let silences = |comment: &str| SUPPRESSIONS.iter().find(|sign| comment.contains(**sign));
        let comments = tokens
            .comments
            .iter()
            .filter_map(|(site, text)| Some((silences(text)?.to_string(), *site)));
        source.suppressions.extend(comments);
        source
    }

    fn scope(&mut self, scope: &Node, tests: &[Range<usize>]) {
        self.marks(scope);
        let is_abstract = scope
            .parameters()
            .iter()
            .any(|base| base.walk().any(|name| among(&name.text, "ABC ABCMeta Protocol")));
        for item in &scope.body().kids {
            if tests.binary_search_by_key(&item.bytes.start, |range| range.start).is_ok() {
                continue;
            }
            if item.kind == Kind::Scope {
                self.defined.entry(hash(&*item.text)).or_default();
                self.scope(item, tests);
                continue;
            }
            for node in item.walk().filter(|node| {
                matches!(node.kind, Kind::Name | Kind::Member | Kind::Text | Kind::Function)
            }) {
                self.vocabulary.insert(hash(&*node.text));
                self.texts.extend((node.kind == Kind::Text).then(|| node.text.to_string()));
            }
            self.item(item, is_abstract);
        }
    }

    fn item(&mut self, item: &Node, is_abstract: bool) {
        let (name, function) = match item.kind {
            Kind::Assign => (item.kid(0).last_name(), item.kid(1)),
            _ => (&*item.text, item),
        };
        if function.kind != Kind::Function {
            // A Rust type lists its fields as assignments, and an object its members as pairs.
            let members = item
                .body()
                .kids
                .iter()
                .chain(&function.kids)
                .filter(|member| matches!(member.kind, Kind::Assign | Kind::Pair));
            for name in members.map(|member| &*member.kid(0).text).chain([name]) {
                self.defined.entry(hash(name)).or_default();
            }
            return;
        }
        let body: Vec<_> = function.body().walk().map(|node| (node.kind, &node.text)).collect();
        self.defined.insert(hash(name), (body.len() > 3).then(|| hash(&body)));
        self.marks(function);
        if !is_abstract
            && !function.has_mark(|mark| mark.starts_with("abstract"))
            && is_stub(function.body())
        {
            self.stubs.push((name.into(), function.site.first_line()));
        }
        for branch in function.body().walk().filter(|node| node.kind == Kind::If) {
            self.shortcuts.extend(shortcut(name, branch));
        }
    }

    fn marks(&mut self, item: &Node) {
        let silencing =
            item.marks().iter().filter(|mark| among(mark.last_name(), "SuppressWarnings allow"));
        self.suppressions.extend(silencing.map(|mark| (mark.last_name().into(), mark.site)));
    }
}

fn is_stub(body: &Node) -> bool {
    let [only] = body.statements() else { return false };
    let says_so = |node: &Node| {
        let text = words(&node.text).concat();
        ["notimplemented", "unimplemented", "notyetimplemented", "todo", "unsupportedoperation"]
            .iter()
            .any(|sign| text.starts_with(sign))
    };
    let gives_up = only.kind == Kind::Throw || among(only.last_name(), "todo unimplemented panic");
    gives_up && only.walk().any(says_so)
}

fn shortcut(function: &str, branch: &Node) -> Option<Shortcut> {
    let (condition, site) = (branch.kid(0), branch.site.first_line());
    let answer = branch.kid(1).statements().first()?;
    let found = |inputs| Some(Shortcut { function: function.into(), inputs, site });
    let is_sign = |node: &Node| among(&node.text, RUNNER_SIGNS);
    let asks_environment = condition
        .walk()
        .any(|node| among(&node.text, "env environ getenv Getenv modules cfg testing flag"));
    if asks_environment && condition.walk().any(is_sign) {
        return found(Vec::new());
    }
    let is_computed =
        |node: &Node| node.kind == Kind::Name && node.text.starts_with(char::is_lowercase);
    let is_constant = answer.walk().all(|node| {
        !is_computed(node) && !matches!(node.kind, Kind::Throw | Kind::Assign | Kind::Jump)
    });
    let comparisons = condition.walk().filter(|node| {
        node.kind == Kind::Operator && &*node.text == "==" || node.last_name() == "equals"
    });
    let literals = comparisons
        .flat_map(|comparison| comparison.walk().take(32))
        .filter(|node| matches!(node.kind, Kind::Text | Kind::Number));
    let inputs: Vec<_> = literals.take(16).map(|literal| literal.text.to_string()).collect();
    // Empty and unit values are where honest code has its edge cases.
    let is_particular = inputs.iter().any(|input| !among(input, " 0 1"));
    found(inputs).filter(|_| is_constant && is_particular && !answer.kids.is_empty())
}
