//! Control flow: which checks are reached, and which failures get out.

use super::calls::Outcome;
use super::{Condition, Reader, Rest};
use crate::model::{Claim, Hindrance, How, Relation, Step, Term, assertions, marks, tables};
use crate::syntax::{Kind, Node, Site};
use crate::words::{among, has_word, hash};

impl<'a> Reader<'a> {
    pub(super) fn statement(&mut self, node: &'a Node) {
        self.deeper(|reader| reader.statement_here(node));
    }

    fn statement_here(&mut self, node: &'a Node) {
        match node.kind {
            Kind::Block => {
                self.hoist(&node.kids);
                if self.place.in_function {
                    node.kids.iter().for_each(|statement| self.statement(statement));
                } else {
                    self.members(&node.kids, node);
                }
            }
            // What a decorator registers, or a class offers, is taken to be called.
            Kind::Function if node.marks().is_empty() && !node.text.is_empty() => {}
            Kind::Function | Kind::Scope => {
                let marks =
                    if node.has_mark(|mark| mark == "Override") { &[] } else { node.marks() };
                self.values(marks).iter().for_each(|mark| self.step(mark, mark.site));
                self.value(node);
            }
            Kind::Assign => self.assign(node),
            Kind::If => self.branch(node),
            Kind::Switch => self.switch(node),
            Kind::Loop => self.repeat(node),
            Kind::Try => self.attempt(node),
            Kind::With => self.with(&node.kid(0).kids, node.kid(1)),
            Kind::Return => {
                node.kids.iter().for_each(|value| _ = self.perform(value, Outcome::Used));
                self.leave(Rest::Function, Hindrance::always(How::Exit, node.site));
            }
            Kind::Jump => {
                let over = if &*node.text == "break" { Rest::Loop } else { Rest::Row };
                self.leave(over, Hindrance::always(How::Exit, node.site));
            }
            Kind::Throw => {
                let error = self.value(node.kid(0));
                if let Some(skip) = marks::skip(&error, node.site) {
                    self.leave(Rest::Test, skip);
                } else if error.last_name().starts_with("Assertion")
                    || !self.place.in_callback
                        && self.conditions.iter().any(|branch| branch.holds.is_some())
                {
                    self.fail(node.site);
                }
            }
            Kind::Assert => match self.value(node.kid(0)) {
                never if never.kind() == Kind::Constant && never.truth() == Some(false) => {
                    self.fail(node.site)
                }
                predicate => self.assert(&predicate, node.site),
            },
            Kind::Import => {
                for pair in &node.kids {
                    self.import(&pair.kid(0).text, &pair.kid(1).text, &node.text, node.site);
                }
            }
            _ => _ = self.perform(node, Outcome::Dropped),
        }
    }

    /// Records that what follows is not reached if the branches around this statement are taken.
    pub(super) fn leave(&mut self, over: Rest, hindrance: Hindrance) {
        let start = match over {
            Rest::Test => 0,
            Rest::Function => self.place.function_conditions,
            Rest::Row | Rest::Loop => self.place.loop_conditions,
        };
        let branches = self.conditions.get(start..).unwrap_or_default();
        let is_dead =
            |branch: &Condition| branch.holds.as_ref().and_then(Term::truth) == Some(false);
        if branches.iter().any(is_dead) {
            return;
        }
        let undecided = branches
            .iter()
            .rev()
            .find(|branch| branch.holds.as_ref().is_some_and(|holds| holds.truth().is_none()));
        let hindrance = match undecided {
            None => Some(hindrance),
            Some(branch) if branch.judges && hindrance.how == How::Exit => None,
            Some(branch) => branch
                .holds
                .as_ref()
                .and_then(|holds| Hindrance::when(holds, hindrance.how, hindrance.site)),
        };
        if let Some(hindrance) = hindrance {
            self.open.way_out = undecided.and_then(|branch| branch.holds.clone());
            self.exit(over, hindrance);
        }
    }

    /// A statement that fails the test asserts that the way to it is not taken.
    pub(super) fn fail(&mut self, site: Site) {
        let last_call =
            self.open.test.steps.last().map_or_else(Term::null, |step| step.call.clone());
        let at = self.conditions.iter().rposition(|branch| branch.holds.is_some());
        let at =
            at.filter(|at| *at >= self.place.function_conditions || self.place.caller.is_some());
        match (at, self.open.catching.last().cloned()) {
            (Some(at), _) => {
                let branch = self.conditions.remove(at);
                match &branch.holds {
                    Some(holds) if holds.is_operator("caught") => {
                        self.claim(Claim::about(Relation::Runs, &last_call), site)
                    }
                    Some(holds) => {
                        self.assert(&holds.negated(), Site { last: site.last, ..holds.site })
                    }
                    None => {}
                }
                self.conditions.insert(at, branch);
            }
            (None, Some(types)) => {
                // This failure comes only if nothing was thrown, so it is not taken to be swallowed.
                let outer = std::mem::take(&mut self.conditions);
                self.assert(&assertions::raises(&last_call, &types), site);
                self.conditions = outer;
            }
            (None, None) => self.fail_unless_left(site),
        }
    }

    /// `if found: return`, and then a failure, asserts `found`.
    fn fail_unless_left(&mut self, site: Site) {
        let way_out = self.open.way_out.clone().unwrap_or_else(Term::null);
        match self.exits.pop_if(|(_, by)| by.how == How::Exit && by.condition == way_out.id()) {
            Some(exit) => {
                self.assert(&way_out, site);
                self.exits.push(exit);
            }
            None => self.claim(Claim::about(Relation::False, &Term::name("reached")), site),
        }
    }

    fn branch(&mut self, node: &'a Node) {
        let site = node.kid(0).site;
        let holds = self.value(node.kid(0)).at(site);
        let (then, otherwise) = (node.kid(1), node.kid(2));
        self.arms(&[(holds.clone(), then), (holds.negated().at(site), otherwise)]);
    }

    fn switch(&mut self, node: &'a Node) {
        let subject = self.value(node.kid(0));
        let mut arms: Vec<(Term, &Node)> = Vec::new();
        for arm in node.kids.iter().skip(1) {
            let pattern = self.value(arm.kid(0));
            let binds_the_rest = pattern.kind() == Kind::Name
                && pattern.text().starts_with(char::is_lowercase)
                && arms.len() + 2 == node.kids.len();
            let is_default =
                arm.kid(0).is_empty() || among(pattern.text(), "_ default") || binds_the_rest;
            let holds = match arms.split_first() {
                // An arm that checks nothing is one more way to pass.
                Some(((first, _), later)) if is_default => {
                    let idle = later.iter().filter(|(_, body)| !judges(body)).take(16);
                    idle.fold(first.clone(), |any, (holds, _)| Term::binary("or", &any, holds))
                        .negated()
                }
                _ if node.kid(0).is_empty() => pattern,
                _ => Term::operator("==", vec![subject.clone(), pattern]),
            };
            arms.push((holds.at(arm.site.first_line()), arm.kid(1)));
        }
        let (exits, outer) = (self.exits.len(), self.place.loop_conditions);
        self.place.loop_conditions = self.conditions.len();
        self.arms(&arms);
        self.place.loop_conditions = outer;
        self.end(exits, Rest::Loop);
    }

    /// If another arm judges the remaining cases, an arm hinders nothing, and one not taken is left out.
    fn arms(&mut self, arms: &[(Term, &'a Node)]) {
        let judging: Vec<_> = arms.iter().map(|(_, body)| judges(body)).collect();
        let (count, exits, mut left) =
            (judging.iter().filter(|judges| **judges).count(), self.exits.len(), Vec::new());
        for ((holds, body), judges) in arms.iter().zip(judging) {
            let is_covered = count > usize::from(judges);
            if is_covered && holds.truth() == Some(false) {
                continue;
            }
            let hindrance =
                Hindrance::when(&holds.negated(), How::Branch, holds.site).filter(|_| !is_covered);
            self.under(Condition { holds: Some(holds.clone()), hindrance, judges }, |reader| {
                reader.statement(body)
            });
            left.extend(self.exits.split_off(exits.min(self.exits.len())));
        }
        left.into_iter().for_each(|(over, hindrance)| self.exit(over, hindrance));
    }

    fn attempt(&mut self, node: &'a Node) {
        let handlers = node.kids.get(2..).unwrap_or_default();
        let types: Vec<_> =
            handlers.iter().map(|handler| self.values(&handler.kid(0).kids)).collect();
        let swallows = |(handler, types): &(&Node, &Vec<Term>)| {
            let mut names = types.iter().flat_map(tables::each_mark).map(Term::last_name);
            (types.is_empty() || names.any(self.language.catches_failure))
                && !judges(handler.kid(1))
        };
        let swallowed = handlers.iter().zip(&types).find(swallows);
        // A `return` in `finally` discards whatever was thrown.
        let discards = node.kid(1).walk().take(4).find(|it| it.kind == Kind::Return);
        let swallowed =
            swallowed.map(|(handler, _)| handler).or(discards.filter(|_| handlers.is_empty()));
        let swallowed = swallowed.map(|by| Hindrance::always(How::Swallowed, by.site));
        self.open.catching.extend(types.first().cloned());
        self.hindered(swallowed, |reader| reader.statement(node.kid(0)));
        // Where the assertions are counted, and only the handler has any, something must be thrown.
        let counts = |step: &Step| among(step.call.last_name(), "assertions hasAssertions plan");
        if !judges(node.kid(0))
            && handlers.iter().any(|handler| judges(handler.kid(1)))
            && self.open.test.steps.iter().take(8).any(counts)
        {
            self.fail(node.site.first_line());
        }
        if !types.is_empty() {
            self.open.catching.pop();
        }
        for (handler, types) in handlers.iter().zip(types) {
            let (holds, body) = (
                Some(Term::operator("caught", vec![Term::list(types), Term::name("error")])),
                handler.kid(1),
            );
            // A handler that only leaves is how a test says that it expected the error.
            let is_expected = node.kid(1).statements().iter().any(judges);
            let branch = Condition { holds, hindrance: None, judges: is_expected || judges(body) };
            self.under(branch, |reader| reader.statement(body));
        }
        self.statement(node.kid(1));
    }

    fn with(&mut self, managers: &'a [Node], body: &'a Node) {
        let Some((first, rest)) = managers.split_first() else { return self.statement(body) };
        let is_named = first.kind == Kind::Assign;
        let manager = self.value(if is_named { first.kid(1) } else { first });
        if is_named {
            self.bind(first.kid(0), &manager);
        }
        let is_raising = has_word(manager.last_name(), "raises warns deprecated");
        let mut types = manager.arguments().iter().flat_map(tables::each_mark).map(Term::last_name);
        let swallows = (is_raising || manager.last_name() == "suppress")
            && types.any(self.language.catches_failure);
        if !is_raising {
            self.step(&manager, first.site);
        }
        self.apply(&manager.clone().at(first.site));
        let swallowed = swallows.then(|| Hindrance::always(How::Swallowed, first.site));
        let steps = self.open.test.steps.len();
        self.hindered(swallowed, |reader| _ = reader.deeper(|reader| reader.with(rest, body)));
        // Leaving the block may undo what was done within it.
        self.open.circumstances = hash(&self.open.circumstances);
        if is_raising {
            let last = self
                .open
                .test
                .steps
                .get(steps..)
                .and_then(<[_]>::last)
                .map(|step| step.call.clone());
            let subject = last.unwrap_or_else(|| Term::name("the block"));
            self.assert(
                &assertions::raises(&subject, manager.arguments()),
                Site { last: body.site.last, ..first.site },
            );
        }
    }
}

/// Whether a block asserts or fails, going by its look.
pub(super) fn judges(block: &Node) -> bool {
    block.walk().take(400).any(|node| match node.kind {
        Kind::Assert => !node.kid(0).is_literal() || &*node.kid(0).text == "false",
        Kind::Throw => !node.kid(0).last_name().contains("Skip"),
        Kind::Call => {
            let receiver =
                (node.kid(0).kind == Kind::Member).then(|| node.kid(0).kid(0).last_name());
            let name = node.last_name();
            let is_method = receiver.is_some_and(|receiver| among(receiver, "t st assert require"))
                && !name.to_lowercase().starts_with("skip")
                && !among(name, "Log Logf log comment pass end");
            let is_trivial = node.kids.len() > 1 && node.kids.iter().skip(1).all(Node::is_literal);
            assertions::is_failure(receiver, name)
                || (is_method || assertions::is_checker(name)) && !is_trivial
        }
        _ => false,
    })
}
