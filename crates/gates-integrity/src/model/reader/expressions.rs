//! The values of expressions and variables.

use super::calls::ResultUse;
use super::{Binding, ExitScope, Position, Reader};
use crate::model::{Blocker, NamedSpan, Reason, Term, tables};
use crate::syntax::{Kind, Node, Span};
use crate::words::{among, has_word, hash};

impl<'a> Reader<'a> {
    pub(super) fn values(&mut self, nodes: &'a [Node]) -> Vec<Term> {
        nodes.iter().map(|node| self.value(node)).collect()
    }

    pub(super) fn value(&mut self, node: &'a Node) -> Term {
        self.deeper(|reader| reader.value_here(node)).unwrap_or_else(Term::null).at(node.span)
    }

    fn value_here(&mut self, node: &'a Node) -> Term {
        match node.kind {
            Kind::Name => self.variable(&node.text),
            Kind::Member if is_self(node.kid(0)) => self.variable(&node.text),
            Kind::Member => member(self.value(node.kid(0)), &node.text),
            Kind::Index => {
                let (whole, index) = (self.value(node.kid(0)), self.value(node.kid(1)));
                element(&whole, index)
            }
            Kind::Call => self.call(node).value,
            Kind::Await => self.value(node.kid(0)),
            Kind::Operator => Term::operator(&node.text, self.values(&node.kids)),
            Kind::Record => {
                let mut entries = self.values(&node.kids);
                entries.sort_by_key(|entry| entry.kids().first().map(Term::id));
                Term::new(Kind::Record, "", entries)
            }
            Kind::Function => self.callback(node),
            Kind::Scope => {
                for method in
                    node.body().kids.iter().filter(|it| it.has_mark(|mark| mark == "Override"))
                {
                    self.mock(&method.text, method.span.first_line());
                }
                let members = node.body().kids.iter().map(|member| self.value(member)).collect();
                Term::new(Kind::Scope, "", members)
            }

            Kind::Assign => {
                self.assign(node);
                self.value(node.kid(0))
            }
            Kind::If if node.kid(1).kind != Kind::Block => {
                let parts = self.values(&node.kids);
                let taken = parts
                    .first()
                    .and_then(Term::truth)
                    .and_then(|truth| parts.get(2 - usize::from(truth)));
                taken.cloned().unwrap_or_else(|| Term::new(Kind::If, "", parts))
            }
            Kind::Block if node.kids.is_empty() => Term::leaf(Kind::Block, ""),
            Kind::Block
            | Kind::If
            | Kind::Switch
            | Kind::Loop
            | Kind::Return
            | Kind::Jump
            | Kind::Try => {
                let steps = self.open.test.steps.len();
                self.statement(node);
                Term::new(node.kind, "", self.steps_since(steps))
            }
            kind => Term::new(kind, &node.text, self.values(&node.kids)),
        }
    }

    pub(super) fn steps_since(&self, start: usize) -> Vec<Term> {
        let steps = self.open.test.steps.get(start..).unwrap_or_default();
        steps[steps.len().saturating_sub(64)..].iter().map(|step| step.call.clone()).collect()
    }

    fn variable(&mut self, name: &str) -> Term {
        match self.lookup(name) {
            Some(Binding::Value(value)) => value,
            // A function that is passed on is taken to be called, once.
            Some(Binding::Function(function))
                if self.position.in_function && self.open.passed.insert(function) =>
            {
                self.callback(function);
                Term::name(name)
            }
            _ => Term::name(name),
        }
    }

    pub(super) fn assign(&mut self, node: &'a Node) {
        let (target, source) = (node.kid(0), node.kid(1));
        if source.kind == Kind::Function && target.kind == Kind::Name {
            return self.define(&target.text, Binding::Function(source));
        }
        if source.last_name() == "require" {
            for name in target.walk().filter(|part| part.kind == Kind::Name) {
                self.import(&name.text, &name.text, &source.kid(1).text, node.span);
            }
            return;
        }
        if source.is_empty() && &*node.text == "let" {
            return self.forget(target, self.frames.len());
        }
        let value = self.perform(source, ResultUse::Used);
        if !self.position.in_function {
            self.scope_setting(target.last_name(), &value, node);
        }
        if is_part_of_another(target) { self.store(node, value) } else { self.set(node, &value) }
    }

    pub(super) fn import(&mut self, local: &'a str, original: &str, module: &'a str, span: Span) {
        self.imports.push((local, module));
        if has_word(module, "fake fakes mocks stub stubs") {
            self.open.test.mocks.push(NamedSpan { name: local.into(), span });
        }
        let is_node_assert = among(module.trim_start_matches("node:"), "assert assert/strict");
        if is_node_assert && !among(original, "assert strict") {
            self.define(local, Binding::Value(member(Term::name("assert"), original)));
        } else if local != original {
            self.define(local, Binding::Value(Term::name(original)));
        }
    }

    /// An assignment to a field or an element, after which the whole is no longer known.
    fn store(&mut self, assignment: &'a Node, value: Term) {
        let target = assignment.kid(0);
        if is_mock(&value) {
            self.mock(target.last_name(), assignment.span);
        }
        let stored = Term::new(Kind::Assign, "", vec![self.value(target), value]);
        self.step(&stored, assignment.span);
        let mut whole = target;
        while is_part_of_another(whole) {
            whole = whole.kid(0);
        }
        if matches!(self.lookup(&whole.text), Some(Binding::Value(held)) if held.is_data()) {
            self.forget(whole, self.owner(&whole.text));
        }
    }

    /// An assignment to variables.
    fn set(&mut self, assignment: &'a Node, value: &Term) {
        let (target, operator) = (assignment.kid(0), &*assignment.text);
        let owner = match operator {
            _ if self.position.in_hook && target.kind == Kind::Member => self.position.test_frames,
            "let" => self.frames.len(),
            _ => self.owner(target.last_name()),
        };
        // An empty collection is there to be filled, and a flag that is set in a branch to be read.
        let is_to_be_filled = self.position.in_function
            && matches!(value.kind(), Kind::List | Kind::Record)
            && value.kids().is_empty();
        let branches = self.conditions.iter().skip(self.position.function_conditions);
        let truths = Vec::from_iter(branches.filter_map(|it| it.holds.as_ref()).map(Term::truth));
        if truths.contains(&Some(false)) && self.lookup(&target.text).is_some() && operator != "let"
        {
            return;
        }
        let may_not_happen = self.position.in_callback && operator == "="
            || truths.iter().any(|it| *it != Some(true));
        if let Some(Binding::Value(held)) = self.lookup(&target.text)
            && may_not_happen
            && value.is_data()
            && held.kind() == Kind::Call
        {
            return self.bind(target, &Term::new(Kind::If, "", vec![held, value.clone()]));
        }
        if operator == "+="
            || is_to_be_filled
            || value.is_data() && (may_not_happen || self.position.in_hook && operator == "=")
        {
            self.step(value, assignment.span);
            return self.forget(target, owner);
        }
        let inner = self.frames.split_off(owner.min(self.frames.len()));
        self.bind(target, value);
        self.frames.extend(inner);
    }

    /// Variables that pytest reads from a module or a class.
    fn scope_setting(&mut self, name: &str, value: &Term, node: &Node) {
        match name {
            "pytestmark" => tables::each_mark(value).iter().for_each(|mark| self.apply(mark)),
            "__test__" if value.truth() == Some(false) => {
                self.exit(ExitScope::Test, Blocker::always(Reason::Skipped, node.span))
            }
            _ => {}
        }
    }

    /// How many frames there are up to the one that holds `name`. No test changes another's.
    fn owner(&self, name: &str) -> usize {
        let holder = self.frames.iter().rposition(|frame| frame.contains_key(name));
        let lowest = match self.position {
            Position { in_function: false, .. } => 1,
            Position { in_hook: true, test_frames, .. } => test_frames,
            Position { test_frames, .. } => test_frames + 1,
        };
        holder.map_or(self.frames.len(), |at| (at + 1).max(lowest)).min(self.frames.len())
    }

    /// Makes the variables of `pattern` stand for themselves.
    fn forget(&mut self, pattern: &'a Node, owner: usize) {
        for name in pattern
            .walk()
            .filter(|part| matches!(part.kind, Kind::Name | Kind::Member) && !is_self(part))
        {
            let owner = if pattern.kind == Kind::List { self.owner(&name.text) } else { owner };
            if let Some(frame) = owner.checked_sub(1).and_then(|at| self.frames.get_mut(at)) {
                frame.insert(&name.text, Binding::Value(Term::name(&name.text)));
            }
        }
    }

    fn note_input(&mut self, name: &str, value: &Term) {
        let inputs = &mut self.open.test.inputs;
        let is_unfilled = value.kind() == Kind::Name && value.text() == name;
        if is_unfilled || value.walk().take(4).any(|part| part.is_operator("each")) {
            inputs.unseen.insert(hash(name));
        } else if value.is_row {
            inputs.listed.insert(hash(name));
        }
    }

    pub(super) fn bind(&mut self, pattern: &'a Node, value: &Term) {
        self.spend(1);
        match pattern.kind {
            Kind::Name | Kind::Member if &*pattern.text != "_" => {
                self.note_input(&pattern.text, value);
                self.define(&pattern.text, Binding::Value(value.clone()))
            }
            Kind::List => {
                let whole = if value.kind() == Kind::List { &value.as_row() } else { value };
                for (index, part) in pattern.kids.iter().enumerate() {
                    let item = element(whole, Term::leaf(Kind::Number, &index.to_string()));
                    self.bind(part, &Term::within(item, value));
                }
            }
            Kind::Record => {
                for pair in pattern.kids.iter().filter(|pair| pair.kind == Kind::Pair) {
                    self.bind(pair.kid(1), &member(value.clone(), &pair.kid(0).text));
                }
            }
            // `Some(x)` and the like.
            Kind::Call | Kind::Other => {
                pattern.kids.iter().skip(1).for_each(|part| self.bind(part, value))
            }
            _ => {}
        }
    }
}

/// `a.b` or `a[b]`. A field of the test's own class counts as a variable.
fn is_part_of_another(target: &Node) -> bool {
    target.kind == Kind::Index || target.kind == Kind::Member && !is_self(target.kid(0))
}

fn is_mock(value: &Term) -> bool {
    value.kind() == Kind::Function
        || value.links().iter().any(|link| among(link.name, "Mock MagicMock AsyncMock fn stub"))
}

pub(super) fn is_self(node: &Node) -> bool {
    node.kind == Kind::Name && among(&node.text, "self this cls Self")
}

pub(super) fn member(object: Term, name: &str) -> Term {
    let index = name.parse::<usize>().ok().filter(|_| object.kind() == Kind::List);
    match object.entry(name).or(index.and_then(|index| object.kids().get(index))) {
        Some(field) if object.is_row => field.as_row(),
        None if object.is_row && object.kind() == Kind::Record => {
            Term::leaf(Kind::Constant, "zero")
        }
        _ if name == "length" => Term::operator("length", vec![object]),
        _ => Term::new(Kind::Member, name, vec![object]),
    }
}

fn element(whole: &Term, index: Term) -> Term {
    let item = match whole.kind() {
        Kind::List => index.text().parse::<usize>().ok().and_then(|index| whole.kids().get(index)),
        _ => whole.entry(index.text()).filter(|_| index.is_literal()),
    };
    match item {
        Some(item) if whole.is_row => item.as_row(),
        _ => Term::new(Kind::Index, "", vec![whole.clone(), index]),
    }
}
