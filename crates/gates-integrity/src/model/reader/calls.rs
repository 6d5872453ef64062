//! Calls: assertions, skips, mocks, helpers, callbacks, and tests that are declared by a call.

use super::declarations::Declared;
use super::expressions::{is_self, member};
use super::{Binding, Place, Reader, Until};
use crate::model::assertions::{self, HANDLE};
use crate::model::{Hindrance, How, Mock, Term, marks};
use crate::syntax::{Kind, Node};
use crate::words::among;

const MAX_CALLS: usize = 12;
const DECLARERS: &str = "it test describe suite context specify xit xtest xdescribe xcontext xspecify fit fdescribe tape ava";

pub(super) struct Called {
    pub value: Term,
    /// Whether all that the call does has been read already.
    is_followed: bool,
}

impl<'a> Reader<'a> {
    /// Reads an expression that stands as a statement, or whose value is stored or returned.
    pub(super) fn perform(&mut self, node: &'a Node, is_awaited: bool) -> Term {
        let node = if node.kind == Kind::Await { node.kid(0) } else { node };
        let site = node.site;
        if node.kind != Kind::Call {
            let value = self.value(node);
            match assertions::predicate(&value)
                .filter(|_| node.kind == Kind::Member && node.kid(0).kind != Kind::Name)
            {
                Some(predicate) => self.assert(&predicate, site),
                None if !value.is_data() && node.kind != Kind::Name => self.step(&value, site),
                None => {}
            }
            return value;
        }
        let Some(Called { value, is_followed }) = self.deeper(|reader| reader.call(node)) else {
            return Term::null();
        };
        let value = value.at(site);
        let receiver = value.receiver().map(Term::last_name);
        let is_runners = receiver.is_none_or(|name| among(name, "t st tb b s pytest unittest Assumptions Assume Assert Assertions assert require test T expect"));
        if is_followed {
        } else if is_runners && assertions::is_failure(receiver, value.last_name()) {
            self.fail(site);
        } else if let Some(skip) =
            marks::skip(&value, site).filter(|_| is_runners && value.last_name() != "cfg")
        {
            self.leave(Until::TestEnds, skip);
        } else if among(value.last_name(), "exit _exit Exit")
            && value.arguments().iter().all(|status| status.number() == Some(0.0))
            && !self.place.in_callback
        {
            self.leave(Until::TestEnds, Hindrance::always(How::Exit, site));
        } else if let Some(predicate) = assertions::predicate(&value) {
            let is_promise = value
                .links()
                .iter()
                .any(|link| among(link.name, "resolves rejects throwsAsync notThrowsAsync"));
            let is_dropped = is_promise && !is_awaited && self.language.declares_by_call;
            self.hindered(is_dropped.then(|| Hindrance::always(How::Swallowed, site)), |reader| {
                reader.assert(&predicate, site)
            });
        } else {
            if let Some(target) = marks::mocked(&value) {
                self.mock(&target, site);
            }
            self.step(&value, site);
        }
        value
    }

    pub(super) fn call(&mut self, node: &'a Node) -> Called {
        let (callee, given) = (node.kid(0), node.kids.get(1..).unwrap_or_default());
        let followed = |value| Called { value, is_followed: true };
        let is_direct =
            callee.kind == Kind::Name || callee.kind == Kind::Member && is_self(callee.kid(0));
        let helper = match self.lookup(&callee.text) {
            _ if callee.kind == Kind::Function => Some(callee),
            Some(Binding::Function(function))
                if is_direct
                    || self.helpers.contains_key(&*callee.text)
                        && assertions::is_checker(&callee.text) =>
            {
                Some(function)
            }
            _ => None,
        };
        let helper = helper.filter(|function| {
            self.calling.len() < MAX_CALLS
                && !self.calling.iter().any(|open| std::ptr::eq(*open, *function))
        });
        if let Some(function) = helper {
            let (given, caller) = (self.values(given), self.place.caller);
            self.place.caller =
                caller.or(Some(node.site)).filter(|_| callee.kind != Kind::Function);
            if callee.kind == Kind::Name && !self.helpers.contains_key(&*callee.text) {
                self.open
                    .test
                    .helpers
                    .push(Mock { name: callee.text.to_string(), site: function.site.first_line() });
            }
            let returned = self.enter(function, &given);
            self.place.caller = caller;
            let call = Term::new(
                Kind::Call,
                "",
                [Term::name(&callee.text)].into_iter().chain(given).collect(),
            );
            return followed(returned.unwrap_or(call));
        }
        let callee = match callee.kind {
            Kind::Name if matches!(self.lookup(&callee.text), Some(Binding::Function(_))) => {
                Term::name(&callee.text)
            }
            Kind::Member if !is_self(callee.kid(0)) => {
                let object = self.value(callee.kid(0));
                if object.is_row && object.entry(&callee.text).is_some() {
                    member(object, &callee.text)
                } else {
                    Term::new(Kind::Member, &callee.text, vec![object])
                }
            }
            _ => self.value(callee),
        };
        if self.language.declares_by_call && self.declaration(&callee, node) {
            return followed(Term::null());
        }
        if let (Some(table), [function]) = (callee.receiver(), given)
            && function.kind == Kind::Function
            && among(callee.last_name(), "forEach for_each")
        {
            self.each(table, node.site, |reader, item| {
                _ = reader.enter(function, std::slice::from_ref(item))
            });
            return followed(Term::null());
        }
        let hindrance = match callee.last_name() {
            "catch_unwind" => Some(Hindrance::always(How::Swallowed, node.site.first_line())),
            "setTimeout" => Some(Hindrance::sometimes(How::Branch, node.site.first_line())),
            _ => None,
        };
        let mut parts = vec![callee];
        self.hindered(hindrance, |reader| parts.extend(reader.values(given)));
        let call = Term::new(Kind::Call, "", parts);
        match assertions::plain_form(&call) {
            Some(value) => Called { value, is_followed: false },
            None => Called { value: call, is_followed: false },
        }
    }

    /// Reads `it("name", body)` and its kin, if this call is one.
    fn declaration(&mut self, callee: &Term, node: &'a Node) -> bool {
        // `(onWindows ? it.skip : it)(…)`
        let (callee, choice) = match callee.kids() {
            [condition, a, b] if callee.kind() == Kind::If => {
                (if a.kind() == Kind::Name { a } else { b }, Some(condition))
            }
            _ => (callee, None),
        };
        let (links, given) = (callee.links(), node.kids.get(1..).unwrap_or_default());
        let function = given.iter().find_map(|argument| match self.lookup(&argument.text) {
            _ if argument.kind == Kind::Function => Some(argument),
            Some(Binding::Function(function)) if argument.kind == Kind::Name => Some(function),
            _ => None,
        });
        let Some(root) = links.first().map(|link| link.name) else { return false };
        let last = callee.last_name();
        if let Some(function) = function.filter(|_| {
            last.starts_with("before")
                && links.len() <= 2
                && (links.len() == 1 || among(root, DECLARERS))
        }) {
            self.hook(function);
            return true;
        }
        let is_titled = given
            .first()
            .is_some_and(|title| title.kind == Kind::Text || title.kind == Kind::Operator);
        let is_subtest = root == HANDLE && links.get(1).is_some_and(|link| link.name == "test");
        // A project's own wrapper, such as `testWithServer("…", …)`.
        let is_wrapper = crate::words::has_word(root, "test it") && is_titled && function.is_some();
        let is_modifier = |link: &crate::model::term::Link<'_>| {
            among(
                link.name,
                "test describe it skip only todo each for concurrent serial sequential skipIf runIf failing fails fixme",
            )
        };
        let is_incomplete = among(last, "each for skipIf runIf") && callee.kind() != Kind::Call;
        if !(among(root, DECLARERS) || is_subtest || is_wrapper)
            || !links.iter().skip(1).all(is_modifier)
            || is_incomplete
            || given.is_empty()
            || function.is_none() && !is_titled
        {
            return false;
        }
        let site = node.site.first_line();
        let as_mark = |name: &str, given: &[Term]| {
            Term::new(Kind::Call, "", [&[Term::name(name)], given].concat()).at(site)
        };
        let mut marks: Vec<_> = links
            .iter()
            .skip(1)
            .map(|link| as_mark(link.name, link.arguments.unwrap_or_default()))
            .collect();
        marks.extend(root.starts_with('x').then(|| as_mark("skip", &[])));
        marks.extend(choice.map(|condition| as_mark("skipIf", std::slice::from_ref(condition))));
        let mut is_focused =
            among(root, "fit fdescribe") || links.iter().any(|link| link.name == "only");
        let plain = given.iter().filter(|argument| {
            function.is_none_or(|function| {
                argument.kind != Kind::Function && argument.text != function.text
                    || argument.kind == Kind::Text
            })
        });
        let plain: Vec<_> = plain.map(|argument| self.value(argument)).collect();
        for options in plain.iter().skip(1) {
            marks.extend(["skip", "todo"].iter().filter_map(|key| options.entry(key)).map(
                |when| match when.kind() {
                    Kind::Text => as_mark("skip", &[]),
                    _ => as_mark("skipIf", std::slice::from_ref(when)),
                },
            ));
            is_focused |= options.entry("only").and_then(Term::truth) == Some(true);
        }
        let title = plain
            .first()
            .into_iter()
            .flat_map(Term::walk)
            .take(32)
            .filter(|part| part.is_literal());
        let name = title.map(Term::text).collect::<String>().chars().take(400).collect();
        if function.is_none() && plain.len() > 1 {
            // The body is made elsewhere, as by an ava macro.
            let call = Term::new(Kind::Call, "", plain[1..].to_vec());
            marks.push(Term::operator("body", vec![call]).at(node.site));
        }
        self.test(Declared { name, site, function, marks, is_focused });
        true
    }

    /// Reads a function that is passed as a value, as if it were called there and then.
    pub(super) fn callback(&mut self, function: &'a Node) -> Term {
        if self.calling.iter().any(|open| std::ptr::eq(*open, function)) {
            return Term::name(&function.text);
        }
        let (steps, exits, in_callback) =
            (self.open.test.steps.len(), self.exits.len(), self.place.in_callback);
        self.place.in_callback = true;
        let returned = self.enter(function, &[]);
        self.place.in_callback = in_callback;
        // A subtest that is skipped leaves its parent running.
        if function.parameters().iter().any(|parameter| &*parameter.kid(1).text == HANDLE) {
            self.exits.truncate(exits);
        }
        let mut done = self.steps_since(steps);
        done.extend(returned.filter(|returned| done.last() != Some(returned)));
        Term::new(Kind::Function, "", done)
    }

    /// Reads a helper. Gives its value if it is no more than an expression.
    pub(super) fn enter(&mut self, function: &'a Node, given: &[Term]) -> Option<Term> {
        let (exits, mut value) = (self.exits.len(), None);
        self.within(function, given, |reader| match function.body().statements() {
            [only] if only.kind == Kind::Return && only.kids.len() == 1 => {
                value = Some(reader.perform(only.kid(0), true))
            }
            [only]
                if matches!(
                    only.kind,
                    Kind::Call
                        | Kind::Await
                        | Kind::Operator
                        | Kind::List
                        | Kind::Member
                        | Kind::Record
                ) || only.is_literal() =>
            {
                value = Some(reader.perform(only, true));
            }
            _ => reader.statement(function.body()),
        });
        self.end(exits, Until::FunctionEnds);
        value
    }

    /// Reads a test's own function. Gives the early returns that come before all that it does.
    pub(super) fn enter_test(&mut self, function: &'a Node, given: &[Term]) -> Vec<Hindrance> {
        let (exits, mut early) = (self.exits.len(), Vec::new());
        self.within(function, given, |reader| {
            for parameter in function.parameters().iter().filter(|parameter| parameter.kind == Kind::Name) {
                let mut frames = reader.frames.iter().rev().skip(1);
                let is_unbound = matches!(reader.lookup(&parameter.text), Some(Binding::Value(value)) if value.text() == &*parameter.text);
                if let Some(Binding::Function(fixture)) = frames.find_map(|frame| frame.get(&*parameter.text)).cloned()
                    && is_unbound && fixture.has_mark(|mark| mark == "fixture")
                    && let Some(value) = reader.enter(fixture, &[])
                {
                    reader.bind(parameter, &value);
                }
            }
            let statements = function.body().statements();
            reader.hoist(statements);
            // Hooks bear on the tests declared before them too.
            let is_hook = |statement: &&Node| reader.language.declares_by_call && statement.last_name().starts_with("before");
            let (hooks, rest): (Vec<_>, Vec<_>) = statements.iter().partition(is_hook);
            for statement in hooks.into_iter().chain(rest) {
                early = reader.exits.iter().skip(exits).filter(|(until, _)| *until != Until::TestEnds).map(|(_, exit)| exit.clone()).collect();
                match function.body().kind {
                    Kind::Block => reader.statement(statement),
                    _ => _ = reader.perform(statement, true),
                }
            }
        });
        self.end(exits, Until::FunctionEnds);
        early
    }

    fn within(&mut self, function: &'a Node, given: &[Term], read: impl FnOnce(&mut Self)) {
        let (place, conditions) = (self.place, self.conditions.len());
        self.place = Place {
            function_conditions: conditions,
            loop_conditions: conditions,
            in_function: true,
            ..place
        };
        self.entered.insert(function);
        self.calling.push(function);
        self.frames.push(Default::default());
        let (named, placed): (Vec<_>, Vec<_>) =
            given.iter().cloned().partition(|value| value.kind() == Kind::Pair);
        let named = Term::new(Kind::Record, "", named);
        for (at, parameter) in function.parameters().iter().enumerate() {
            let name =
                &*(if parameter.kind == Kind::Name { parameter } else { parameter.kid(0) }).text;
            let value = match named.entry(name).or(placed.get(at)) {
                _ if parameter.kind == Kind::Other && parameter.text.starts_with("dictionary") => {
                    named.clone()
                }
                _ if parameter.kind == Kind::Other => {
                    Term::list(placed.get(at..).unwrap_or_default().to_vec())
                }
                _ if parameter.kind == Kind::Pair && &*parameter.kid(1).text == HANDLE => {
                    Term::name(HANDLE)
                }
                Some(value) => value.clone(),
                None if parameter.kind == Kind::Pair => self.value(parameter.kid(1)),
                None => Term::name(name),
            };
            match parameter.kind {
                Kind::Pair | Kind::Other => self.define(name, Binding::Value(value)),
                _ => self.bind(parameter, &value),
            }
        }
        self.deeper(read);
        self.frames.pop();
        self.calling.pop();
        self.place = place;
    }
}
