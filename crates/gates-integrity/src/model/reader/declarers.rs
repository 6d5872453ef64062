//! Tests that are declared by a call, as in `it.skip("adds", () => …)`.

use super::declarations::Declaration;
use super::{Binding, Reader};
use crate::model::Term;
use crate::model::assertions::HANDLE;
use crate::model::term::Link;
use crate::syntax::{Kind, Node, Span};
use crate::words::{among, has_word};

const PLAIN: &str = "it test describe suite context specify tape ava";
const SKIPPING: &str = "xit xtest xdescribe xcontext xspecify";
const FOCUSING: &str = "fit fdescribe";
const MODIFIERS: &str =
    "test describe it skip only todo concurrent serial sequential failing fails fixme ignore";
/// Modifiers that are called first, and give the function that declares.
const MODIFIERS_WITH_ARGUMENTS: &str = "each for skipIf runIf";
const MAX_TITLE: usize = 400;

impl<'a> Reader<'a> {
    /// Reads `call` if it declares a test, a group or a hook, and says whether it did.
    pub(super) fn declare(&mut self, callee: &Term, call: &'a Node) -> bool {
        // `(onWindows ? it.skip : it)(…)`
        let (callee, choice) = match callee.kids() {
            [condition, a, b] if callee.kind() == Kind::If => {
                (if a.kind() == Kind::Name { a } else { b }, Some(condition))
            }
            _ => (callee, None),
        };
        let (links, given) = (callee.links(), call.arguments());
        let Some((root, rest)) = links.split_first() else { return false };
        let (owners, modifiers) =
            rest.split_at(rest.iter().rposition(|link| !is_modifier(link)).map_or(0, |at| at + 1));
        let body = given.iter().find_map(|argument| Some((argument, self.function_in(argument)?)));
        let function = body.map(|(_, function)| function);
        let is_known = [PLAIN, SKIPPING, FOCUSING].iter().any(|list| among(root.name, list));
        let is_hook = callee.last_name().starts_with("before") && (rest.is_empty() || is_known);
        if let Some(hook) = function.filter(|_| is_hook) {
            self.hook(hook);
            return true;
        }
        let is_titled = matches!(call.kid(1).kind, Kind::Text | Kind::Operator);
        let is_subtest = root.name == HANDLE && rest.first().is_some_and(|it| it.name == "test");
        // Any runner's `runner.test("…", …)`, and a project's own `testWithServer("…", …)`.
        // Outside all functions, a bare name with a title and a body can be little else.
        let looks_like_one = !modifiers.is_empty()
            || owners.is_empty() && (has_word(root.name, "test it") || !self.position.in_function);
        let declares = (is_known || is_subtest) && owners.is_empty()
            || is_titled && function.is_some() && looks_like_one;
        if !declares || function.is_none() && !is_titled {
            return false;
        }

        let span = call.span.first_line();
        let others = given
            .iter()
            .filter(|argument| body.is_none_or(|(body, _)| !std::ptr::eq(body, *argument)));
        let others: Vec<_> = others.map(|argument| self.value(argument)).collect();
        let options = others.get(1..).unwrap_or_default();
        let mut marks: Vec<_> = modifiers
            .iter()
            .map(|link| mark(link.name, link.arguments.unwrap_or_default(), span))
            .collect();
        let skips = ["skip", "todo"]
            .into_iter()
            .flat_map(|key| options.iter().filter_map(move |options| options.entry(key)));
        marks.extend(skips.chain(choice).map(|when| match when.kind() {
            Kind::Text => mark("skip", &[], span),
            _ => mark("skipIf", std::slice::from_ref(when), span),
        }));
        marks.extend(among(root.name, SKIPPING).then(|| mark("skip", &[], span)));
        let is_focused = among(root.name, FOCUSING)
            || modifiers.iter().any(|link| link.name == "only")
            || options
                .iter()
                .any(|options| options.entry("only").and_then(Term::truth) == Some(true));
        let is_made_elsewhere = function.is_none() && !options.is_empty();
        let opaque_body =
            is_made_elsewhere.then(|| Term::new(Kind::Call, "", options.to_vec()).at(call.span));
        let name = others.first().map(title).unwrap_or_default();
        self.test(Declaration { name, span, function, opaque_body, marks, is_focused });
        true
    }

    fn function_in(&self, argument: &'a Node) -> Option<&'a Node> {
        match (argument.kind, self.lookup(&argument.text)) {
            (Kind::Function, _) => Some(argument),
            (Kind::Name, Some(Binding::Function(function))) => Some(function),
            _ => None,
        }
    }
}

fn is_modifier(link: &Link<'_>) -> bool {
    among(link.name, MODIFIERS)
        || among(link.name, MODIFIERS_WITH_ARGUMENTS) && link.arguments.is_some()
}

/// A modifier or an option, as the decorator that would do the same.
fn mark(name: &str, given: &[Term], span: Span) -> Term {
    Term::call(Term::name(name), given.iter().cloned()).at(span)
}

/// The parts of a title that are written out.
fn title(term: &Term) -> String {
    let literals = term.walk().take(32).filter(|part| part.is_literal());
    literals.flat_map(|literal| literal.text().chars()).take(MAX_TITLE).collect()
}
