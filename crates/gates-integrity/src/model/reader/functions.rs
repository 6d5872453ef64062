//! Entering a function: a test's own, a helper, a fixture or a callback.

use super::calls::ResultUse;
use super::{Binding, ExitScope, Position, Reader};
use crate::model::assertions::HANDLE;
use crate::model::{Blocker, Term};
use crate::syntax::{Kind, Node};

impl<'a> Reader<'a> {
    pub(super) fn is_reading(&self, function: &Node) -> bool {
        self.calling.iter().any(|open| std::ptr::eq(*open, function))
    }

    /// Reads a function that is passed as a value, as if it were called there and then.
    pub(super) fn callback(&mut self, function: &'a Node) -> Term {
        if self.is_reading(function) {
            return Term::name(&function.text);
        }
        let (steps, exits) = (self.open.test.steps.len(), self.exits.len());
        let outer = std::mem::replace(&mut self.position.in_callback, true);
        let returned = self.enter(function, &[]);
        self.position.in_callback = outer;
        // A subtest that is skipped leaves its parent running.
        if function.parameters().iter().any(is_handle) {
            self.exits.truncate(exits);
        }
        let mut done = self.steps_since(steps);
        done.extend(returned.filter(|returned| done.last() != Some(returned)));
        Term::new(Kind::Function, "", done)
    }

    /// Reads a helper. Gives its value if it is no more than an expression.
    pub(super) fn enter(&mut self, function: &'a Node, given: &[Term]) -> Option<Term> {
        let (exits, mut value) = (self.exits.len(), None);
        self.within(function, given, |reader| match sole_expression(function.body()) {
            Some(expression) => value = Some(reader.perform(expression, ResultUse::Used)),
            None => reader.statement(function.body()),
        });
        self.end(exits, ExitScope::Function);
        value
    }

    /// Reads a test's own function. Gives the early returns that come before its last statement.
    pub(super) fn enter_test(&mut self, function: &'a Node, given: &[Term]) -> Vec<Blocker> {
        let (exits, mut early) = (self.exits.len(), Vec::new());
        self.within(function, given, |reader| {
            function.parameters().iter().for_each(|parameter| reader.supply_fixture(parameter));
            let body = function.body();
            if body.kind != Kind::Block {
                reader.perform(body, ResultUse::Used);
                return;
            }
            reader.hoist(&body.kids);
            for statement in reader.hooks_first(&body.kids) {
                let returns =
                    reader.exits.iter().skip(exits).filter(|(over, _)| *over != ExitScope::Test);
                early = returns.map(|(_, exit)| exit.clone()).collect();
                reader.statement(statement);
            }
        });
        self.end(exits, ExitScope::Function);
        early
    }

    /// A `beforeEach` applies to the tests declared above it too, and sets the variables above it.
    fn hooks_first(&self, statements: &'a [Node]) -> Vec<&'a Node> {
        let is_hook = |statement: &Node| {
            self.language.declares_by_call && statement.last_name().starts_with("before")
        };
        let mut ordered: Vec<_> = statements.iter().collect();
        let variables =
            statements.iter().take_while(|statement| statement.kind != Kind::Call).count();
        ordered[variables..].sort_by_key(|statement| !is_hook(statement));
        ordered
    }

    /// pytest gives a parameter that no row fills the value of the fixture of its name.
    fn supply_fixture(&mut self, parameter: &'a Node) {
        let name = &*parameter.text;
        let is_unfilled =
            matches!(self.lookup(name), Some(Binding::Value(value)) if value.text() == name);
        let outside = self.frames.iter().rev().skip(1).find_map(|frame| frame.get(name)).cloned();
        let outside =
            outside.or_else(|| self.helpers.get(name).map(|shared| Binding::Function(shared)));
        if let Some(Binding::Function(fixture)) = outside
            && is_unfilled
            && fixture.has_mark(|mark| mark == "fixture")
            && let Some(value) = self.enter(fixture, &[])
        {
            self.bind(parameter, &value);
        }
    }

    fn within(&mut self, function: &'a Node, given: &[Term], read: impl FnOnce(&mut Self)) {
        let (outer, conditions) = (self.position, self.conditions.len());
        self.position = Position {
            function_conditions: conditions,
            loop_conditions: conditions,
            in_function: true,
            ..outer
        };
        self.entered.insert(function);
        self.calling.push(function);
        self.frames.push(Default::default());
        self.bind_parameters(function.parameters(), given);
        self.deeper(read);
        self.frames.pop();
        self.calling.pop();
        self.position = outer;
    }

    fn bind_parameters(&mut self, parameters: &'a [Node], given: &[Term]) {
        let (named, placed): (Vec<_>, Vec<_>) =
            given.iter().cloned().partition(|value| value.kind() == Kind::Pair);
        let named = Term::new(Kind::Record, "", named);
        for (at, parameter) in parameters.iter().enumerate() {
            let name =
                &*(if parameter.kind == Kind::Name { parameter } else { parameter.kid(0) }).text;
            let value = match (parameter.kind, named.entry(name).or(placed.get(at))) {
                // `**keywords`, and then `*rest`.
                (Kind::Other, _) if parameter.text.starts_with("dictionary") => named.clone(),
                (Kind::Other, _) => {
                    Term::list(placed.get(at..).unwrap_or_default().to_vec()).as_row()
                }
                _ if is_handle(parameter) => Term::name(HANDLE),
                (_, Some(value)) => value.clone(),
                (Kind::Pair, None) => self.value(parameter.kid(1)),
                (_, None) => Term::name(name),
            };
            match parameter.kind {
                Kind::Pair | Kind::Other => self.define(name, Binding::Value(value)),
                _ => self.bind(parameter, &value),
            }
        }
    }
}

fn is_handle(parameter: &Node) -> bool {
    parameter.kind == Kind::Pair && &*parameter.kid(1).text == HANDLE
}

fn sole_expression(body: &Node) -> Option<&Node> {
    let [only] = body.statements() else { return None };
    match (only.kind, &only.kids[..]) {
        (Kind::Return, [value]) => Some(value),
        (
            Kind::Call | Kind::Await | Kind::Operator | Kind::List | Kind::Member | Kind::Record,
            _,
        ) => Some(only),
        _ => only.is_literal().then_some(only),
    }
}
