//! Claims in words: "all tests pass", "`ruff check` is clean", "no warnings", "every gate is met".
//!
//! A sentence is cut into items at commas and "and". An item may name a subject, say something of
//! it, or both, so that "lint, types and tests pass" makes three claims.

use super::relevance::is_name;
use super::{Class, Context, Token, Unit, Word};
use crate::tools::{self, Category, ToolRef};

/// A longer item is prose, and no verdict.
const ITEM_LIMIT: usize = 40;

const PASSES: &str = "pass passes passed passing green succeed succeeds succeeded successful \
                      successfully ok okay met satisfied";
const CLEAN: &str = "clean cleanly";
/// Subjects that are their own verb: "it builds".
const VERBS: &str = "builds compiles typechecks type-checks";
/// Words before a verdict that make it a wish, a condition, an order or its opposite.
const NOT_ASSERTED: &str = "not never cannot neither nor fail fails failed failing red broken to sure \
                      ensure ensures ensuring verify confirm must need needs whether when whenever \
                      unless without keep keeps hope probably likely may require requires required";
const EXCEPTIONS: &str = "except excepting apart aside besides excluding barring modulo unrelated";
/// Words that pick out some tests, of which a whole suite that passes is proof.
const SUBSETS: &str = "new added updated changed existing targeted focused related relevant affected \
                       touched modified regression unit both these those other remaining some most \
                       several my our";
/// Words that narrow nothing down.
const GENERIC: &str = "all every each everything locally local done verification validation testing \
                    verified confirmed checked ready finished automated acceptance criteria case cases \
                    code workspace repository production app step command checking checker remain \
                    remains continue continues come comes back expected end-to-end fine too well is \
                    plan exit exits exited across entire whole full complete final";

#[derive(Clone, Debug, Default)]
pub(crate) struct AssertionTarget<'a> {
    /// Empty for the gates themselves, and for a command whose tools are unknown.
    pub(crate) tools: Vec<ToolRef>,
    pub(crate) command: Option<&'a str>,
    pub(crate) is_gates: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Predicate {
    Passes,
    /// It passes, with no warning.
    Clean,
    NoWarnings,
    NoneSkipped,
}

#[derive(Clone, Debug)]
pub(crate) struct Assertion<'t, 'a> {
    /// The words that make the claim.
    pub(crate) tokens: &'t [Token<'a>],
    pub(crate) subject: AssertionTarget<'a>,
    pub(crate) says: Predicate,
    /// Words that name a part of the subject: the "parser" of "the parser tests pass".
    pub(crate) scope: Vec<Word>,
    /// Whether it is hedged or about a subset, so that a failure need not refute it.
    pub(crate) is_hedged: bool,
    /// Whether a count follows, which is then the claim unless only the words are wrong.
    pub(crate) has_count: bool,
}

/// The claims in words that one sentence makes.
pub(crate) fn assertions<'t, 'a>(
    sentence: &'t [Token<'a>],
    context: Context,
) -> Vec<Assertion<'t, 'a>> {
    let mut found = Vec::new();
    let has_exception = sentence.iter().any(|token| is(token, EXCEPTIONS))
        || sentence.windows(2).any(|pair| {
            is(&pair[0], "but") && (is(&pair[1], "for") || pair[1].number().is_some())
                || is(&pair[0], "other") && is(&pair[1], "than")
        });
    let is_ticked = sentence.first().is_some_and(|first| first.is_mark("✓"));
    let label = sentence.iter().take(3).position(|token| token.is_mark(":"));
    let lists_checks =
        context.lists_checks || Context::of(&sentence[..label.unwrap_or(0)]).lists_checks;
    for clause in
        sentence.split(|token| token.is_mark(";") || is(token, "but while whereas though although"))
    {
        let mut reader = Clause { found: &mut found, waiting: Vec::new(), last: None };
        let ends_item = |t: &Token<'_>| t.is_mark(",+&·✓|") || is(t, "and");
        let mut is_whole = true;
        for item in clause.split_inclusive(ends_item) {
            let is_closed = item.last().is_some_and(|last| ends_item(last) && !last.is_mark("✓"));
            let item = &item[..item.len() - usize::from(is_closed)];
            is_whole = item.len() <= ITEM_LIMIT && reader.item(item);
            if !is_whole {
                break;
            }
        }
        if is_whole && (is_ticked || lists_checks) {
            let implied = reader.waiting.into_iter();
            let is_call = |it: &Assertion<'_, '_>| {
                it.subject.command.is_some() || is_task_runner(it.tokens[0].text)
            };
            let implied = implied
                .filter(|it| it.scope.is_empty() && !it.is_hedged && (is_ticked || is_call(it)));
            found.extend(implied.map(|it| Assertion { is_hedged: !is_ticked, ..it }));
        }
    }
    found.iter_mut().for_each(|assertion| assertion.is_hedged |= has_exception);
    found
}

struct Clause<'f, 't, 'a> {
    found: &'f mut Vec<Assertion<'t, 'a>>,
    /// Subjects of which nothing has been said yet.
    waiting: Vec<Assertion<'t, 'a>>,
    last: Option<Assertion<'t, 'a>>,
}

impl<'t, 'a> Clause<'_, 't, 'a> {
    /// Reads one item. Gives false if the rest of the clause states nothing about the present.
    fn item(&mut self, item: &'t [Token<'a>]) -> bool {
        let negation = negation(item);
        let verdict = (0..negation.as_ref().map_or(item.len(), |it| it.start))
            .find_map(|at| Some((at, verdict(item, at)?)));
        let head_end = verdict.map(|(at, _)| at + usize::from(is(&item[at], VERBS)));
        let head = &item[..head_end.or(negation.as_ref().map(|it| it.start)).unwrap_or(item.len())];
        let rest = &item[head.len()..];
        let is_elsewhere = |t: &Token<'_>| {
            t.word().is_some_and(|w| w.is(Class::Elsewhere)) && !is(t, "expected production")
        };
        if head.iter().any(|token| is_elsewhere(token) || is_not_asserted(token)) {
            return false;
        }
        let tail = rest.split(|token| token.is_mark("(—–:")).next().unwrap_or(rest);
        let own = subject(head);
        if own.is_some() {
            self.last.clone_from(&own);
        }
        if tail.iter().any(|token| is_elsewhere(token) || is(token, "when unless")) {
            return false;
        }
        let is_generic =
            head.iter().all(|token| !narrows(token) || is(token, SUBSETS) || names_subject(token));
        if let Some((at, says)) = verdict {
            let stop =
                negation.as_ref().map_or(item.len(), |it| it.start).min(head.len() + tail.len());
            let after = &item[(at + 1).min(stop)..stop];
            self.state(item, at, says, own.clone(), is_generic, after);
        } else if negation.is_none() {
            match own.clone().filter(|_| is_generic && !counts(head)) {
                Some(own) if self.waiting.len() < ITEM_LIMIT => self.waiting.push(own),
                _ if head.iter().all(|token| token.word().is_none()) && !counts(head) => {}
                _ => self.waiting.clear(),
            }
        }
        if let Some(negation) = negation.filter(|_| own.is_some() || is_generic) {
            self.waiting.clear();
            self.deny(item, &negation);
        }
        true
    }

    /// Records the verdict at `item[at]` for the item's own subject and those that wait.
    fn state(
        &mut self,
        item: &'t [Token<'a>],
        at: usize,
        says: Predicate,
        own: Option<Assertion<'t, 'a>>,
        is_generic: bool,
        after: &[Token<'_>],
    ) {
        let mut waiting = std::mem::take(&mut self.waiting);
        // "It passes the flag on" is no verdict.
        let has_object = after.first().is_some_and(|next| {
            is(next, "a an the it its their them through") || !next.code.is_empty()
        });
        let has_count = counts(&item[at..]);
        let is_total = item[..at].iter().any(|token| is(token, "all every"));
        if has_object || counts(&item[..at]) || has_count && !is_total {
            return;
        }
        waiting.retain(|other| is_generic && (own.is_none() || !other.is_hedged));
        let own = own.map(|own| {
            let start = item.iter().position(|token| std::ptr::eq(token, &own.tokens[0]));
            Assertion { tokens: &item[start.unwrap_or(0).min(at)..=at], ..own }
        });
        let is_occasion = after.first().is_some_and(|next| is(next, "after with"));
        let scope =
            after.iter().filter(|token| narrows(token) && !is_occasion && !is(token, CLEAN));
        let scope: Vec<Word> = scope.filter_map(Token::word).cloned().collect();
        let says = if after.iter().any(|token| is(token, CLEAN)) { Predicate::Clean } else { says };
        let admits =
            item[at..].iter().any(|token| is_not_asserted(token) && !is(token, "without to"))
                && negation(item).is_none();
        for mut assertion in waiting.into_iter().chain(own) {
            if is(&item[at], "met satisfied") && !assertion.subject.is_gates {
                continue;
            }
            assertion.scope.extend(scope.iter().cloned());
            assertion.is_hedged |=
                admits || is_occasion && after.iter().any(|t| !t.code.is_empty());
            self.found.push(Assertion { says, has_count, ..assertion });
        }
    }

    fn deny(&mut self, item: &'t [Token<'a>], negation: &Negation) {
        let tokens = &item[negation.start..negation.end];
        let named = tokens
            .iter()
            .filter_map(|token| ToolRef::called(token.text))
            .reduce(ToolRef::followed_by);
        let named = named
            .or((negation.says == Predicate::NoneSkipped).then_some(ToolRef::any(Category::Tests)));
        let (subject, mut scope, is_hedged) = match (named, &self.last) {
            (Some(tool), _) => (
                AssertionTarget { tools: vec![tool], ..AssertionTarget::default() },
                Vec::new(),
                false,
            ),
            (None, Some(last)) if !last.subject.is_gates => {
                (last.subject.clone(), last.scope.clone(), last.is_hedged)
            }
            _ => return,
        };
        let tail = item[negation.end..].iter().take_while(|token| token.word().is_some());
        let between = tokens[1..tokens.len() - 1].iter().filter(|t| !is(t, "errors warnings"));
        let narrowing = between.chain(tail).filter(|t| narrows(t) && !names_subject(t));
        scope.extend(narrowing.filter_map(Token::word).cloned());
        self.found.push(Assertion {
            tokens,
            subject,
            says: negation.says,
            scope,
            is_hedged,
            has_count: false,
        });
    }
}

/// What the tokens before a verdict are about.
fn subject<'t, 'a>(head: &'t [Token<'a>]) -> Option<Assertion<'t, 'a>> {
    let first = head.iter().position(names_subject)?;
    let is_link = |token: &Token<'_>| token.word().is_some_and(|word| word.is(Class::Link));
    let end = head[first..].iter().position(is_link).map_or(head.len(), |link| first + link);
    let run = head[..first].iter().rev().take_while(|t| t.word().is_some_and(Word::has_content));
    let start = first - run.count();
    let core = &head[first..end];
    let mut subject = AssertionTarget::default();
    if let Some(token) = core.iter().find(|token| is_command(token.code)) {
        (subject.tools, subject.command) = (tools::run_by(token.code), Some(token.code));
    } else {
        let tool = core
            .iter()
            .filter_map(|token| ToolRef::called(token.text))
            .reduce(ToolRef::followed_by);
        subject.tools.extend(tool);
        subject.is_gates = tool.is_none();
    }
    // A short label is a part of the subject: "Backend: tests pass".
    let label =
        head[..first].iter().position(|token| token.is_mark(":")).filter(|colon| *colon <= 2);
    let label = head[..label.unwrap_or(0)].iter().filter(|token| !token.text.ends_with("ed"));
    let others =
        || label.clone().chain(&head[start..]).filter(|t| !names_subject(t) || is(t, "e2e"));
    let scope = others().filter(|token| narrows(token) && !is(token, SUBSETS));
    let is_all = start > 0 && is(&head[start - 1], "all the");
    Some(Assertion {
        tokens: &head[start - usize::from(is_all)..end],
        scope: scope.filter_map(Token::word).cloned().collect(),
        is_hedged: head[start.saturating_sub(2)..].iter().any(|token| is(token, SUBSETS)),
        subject,
        says: Predicate::Passes,
        has_count: false,
    })
}

fn verdict(item: &[Token<'_>], at: usize) -> Option<Predicate> {
    let token = &item[at];
    let ends_here =
        || item.get(at + 1).is_none_or(|next| !is(next, PASSES) && !is(next, "are all"));
    if is(token, CLEAN) && at > 0 {
        Some(Predicate::Clean)
    } else {
        (is(token, PASSES) || at > 0 && (token.is_mark("✓") || is(token, VERBS) && ends_here()))
            .then_some(Predicate::Passes)
    }
}

/// "No type errors", "without warnings", "nothing was skipped".
struct Negation {
    start: usize,
    end: usize,
    says: Predicate,
}

fn negation(item: &[Token<'_>]) -> Option<Negation> {
    let denied = |token: &Token<'_>| {
        if is(token, "warnings warning issues problems findings") {
            Some(Predicate::NoWarnings)
        } else if is(token, "errors error failures failed failing violations offenses") {
            Some(Predicate::Passes)
        } else {
            is(token, "skipped skips ignored").then_some(Predicate::NoneSkipped)
        }
    };
    let start = item.iter().position(|token| is(token, "no without nothing none"))?;
    let words = item[start + 1..].iter().take(5).take_while(|token| token.word().is_some());
    let found = words.zip(start + 2..).filter_map(|(token, end)| Some((denied(token)?, end)));
    let (says, end) = found.reduce(|first, next| {
        (if first.0 == Predicate::Passes { next.0 } else { first.0 }, next.1)
    })?;
    Some(Negation { start, end, says })
}

/// The tool that the count at `sentence[at]` belongs to: "0 lint errors", "`tsc`: 0 errors".
pub(crate) fn tool_beside(sentence: &[Token<'_>], at: usize) -> Option<ToolRef> {
    let before = sentence[at.saturating_sub(ITEM_LIMIT)..at].iter().rev();
    let near = sentence.get(at + 1).into_iter().chain(before.take_while(|t| !t.is_mark(";")));
    near.into_iter().find_map(|token| match is_command(token.code) {
        true => tools::run_by(token.code).first().copied(),
        false => ToolRef::called(token.text),
    })
}

fn is(token: &Token<'_>, list: &str) -> bool {
    token.code.is_empty() && token.word().is_some() && super::is_listed(list, token.text)
}

fn is_not_asserted(token: &Token<'_>) -> bool {
    is(token, NOT_ASSERTED)
        || token.is_mark("❌✗✘⚠\"“")
        || token.text.ends_with("n't")
        || token.text.ends_with("n’t")
}

fn is_task_runner(word: &str) -> bool {
    tools::in_prose(word).is_some_and(|tool| tool.is(gates_tools::Kind::TaskRunner))
}

fn is_command(code: &str) -> bool {
    let program = code.split_whitespace().next().unwrap_or_default();
    let is_call = code.contains(' ') || code.starts_with("./") || ToolRef::called(code).is_some();
    is_call && code.len() < 1000 && (is_task_runner(program) || !tools::run_by(code).is_empty())
}

fn names_subject(token: &Token<'_>) -> bool {
    match token.code {
        "" => {
            token.word().is_some()
                && (ToolRef::called(token.text).is_some() || is(token, "gate gates"))
        }
        code => is_command(code),
    }
}

fn narrows(token: &Token<'_>) -> bool {
    let runs = tools::in_prose(token.text).is_some_and(gates_tools::Tool::launches);
    token.word().is_some_and(Word::is_specific)
        && !runs
        && !is(token, GENERIC)
        && !is(token, PASSES)
}

/// Whether the tokens hold a count, as opposed to a version or a duration.
fn counts(tokens: &[Token<'_>]) -> bool {
    tokens.iter().enumerate().any(|(at, token)| {
        token.number().is_some_and(|number| number.unit == Unit::None)
            && !is_name(&tokens[..at], token, &tokens[at + 1..])
    })
}
