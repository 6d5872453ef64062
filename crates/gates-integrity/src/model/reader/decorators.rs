//! What the file's own decorators and fixtures do to a test.

use super::statements::asserts;
use super::{Binding, Reader};
use crate::model::Term;
use crate::syntax::{Kind, Node};

impl<'a> Reader<'a> {
    /// The marks that would do what the decorators and fixtures of `test` do.
    pub(super) fn implied_marks(&mut self, test: &'a Node) -> Vec<Term> {
        let disarming = test.marks().iter().filter(|mark| self.disables(mark));
        let mut marks: Vec<_> = disarming.map(|mark| Term::name("xfail").at(mark.span)).collect();
        let used = test.marks().iter().filter(|mark| mark.last_name() == "usefixtures");
        let fixtures = test.parameters().iter().chain(used.flat_map(Node::arguments));
        marks.extend(fixtures.filter_map(|name| self.fixture_table(name)));
        marks
    }

    /// Whether a decorator never calls the test, or catches its failure and raises nothing.
    fn disables(&self, mark: &Node) -> bool {
        let name = if mark.kind == Kind::Call { mark.kid(0) } else { mark };
        let Some(Binding::Function(decorator)) = self.lookup(&name.text) else { return false };
        let body = decorator.body();
        let drops = matches!(decorator.parameters(), [test] if mark.kind == Kind::Name && !body.mentions(&test.text));
        let catches = |handler: &Node| {
            let mut types = handler.kid(0).walk().map(Node::last_name);
            handler.kid(0).kids.is_empty() || types.any(self.language.catches_failure)
        };
        let attempts = body.walk().take(400).filter(|node| node.kind == Kind::Try);
        let mut handlers = attempts.flat_map(|try_statement| try_statement.kids.iter().skip(2));
        self.language.redefines && (drops || handlers.any(catches) && !asserts(body))
    }

    /// `@fixture(params=[…])` runs each test that takes it once for each value.
    fn fixture_table(&mut self, parameter: &Node) -> Option<Term> {
        let Binding::Function(fixture) = self.lookup(&parameter.text)? else { return None };
        let mark = fixture.marks().iter().find(|mark| mark.last_name() == "fixture")?;
        let values = self.value(mark).entry("params")?.clone();
        let name = Term::leaf(Kind::Text, &parameter.text);
        Some(Term::call(Term::name("parametrize"), [name, values]))
    }
}

/// The name that `@fixture(name="…")` gives a function.
pub(super) fn fixture_name(function: &Node) -> Option<&str> {
    let mark = function.marks().iter().find(|mark| mark.last_name() == "fixture")?;
    let name = mark.arguments().iter().find(|given| &*given.kid(0).text == "name")?;
    Some(&name.kid(1).text)
}
