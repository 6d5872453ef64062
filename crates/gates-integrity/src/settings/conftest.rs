//! What a `conftest.py` does to collection and to results.

use super::{Effect, Limit};
use crate::syntax::{Kind, Node};
use crate::words::among;

pub(super) fn limits(root: &Node) -> Vec<Limit> {
    let mut limits = Vec::new();
    for node in root.walk() {
        let is_ignoring = |target: &Node| {
            target.walk().take(4).any(|name| name.text.starts_with("collect_ignore"))
        };
        match node.kind {
            Kind::Assign | Kind::Call if is_ignoring(node.kid(0)) => {
                let paths = node.walk().filter(|part| part.kind == Kind::Text);
                limits.extend(
                    paths.map(|path| Limit::new(Effect::Excludes, "collect_ignore", &path.text)),
                );
            }
            Kind::Function if node.text.starts_with("pytest_") => {
                // Each string may name one more test, so each counts as a limit of its own.
                let texts =
                    node.walk().filter(|part| part.kind == Kind::Text).map(|text| &*text.text);
                let texts = texts.filter(|text| !text.contains(' ') && *text != "reason");
                if let Some(effect) = effect(node) {
                    limits.extend(
                        [""].into_iter()
                            .chain(texts)
                            .map(|text| Limit::new(effect, &node.text, text)),
                    );
                }
            }
            _ => {}
        }
    }
    limits
}

fn effect(hook: &Node) -> Option<Effect> {
    let assigns = |names: &str| {
        hook.walk().any(|node| {
            node.kind == Kind::Assign
                && node.kid(0).kind == Kind::Member
                && among(&node.kid(0).text, names)
        })
    };
    let skips =
        ["skip", "xfail", "skipif", "pytest_deselected"].iter().any(|name| hook.mentions(name));
    let answers = hook.walk().any(|node| node.kind == Kind::Return && !node.kids.is_empty());
    let reorders = ["sorted", "reversed", "shuffle"].iter().any(|name| hook.mentions(name))
        && !hook.walk().any(|node| &*node.text == "if_clause");
    let drops = hook.walk().any(|node| match node.kind {
        Kind::Assign => {
            node.kid(0).kind != Kind::Name && node.kid(0).mentions("items") && !reorders
        }
        Kind::Call => among(node.last_name(), "remove pop clear") && node.kid(0).mentions("items"),
        _ => false,
    });
    let catches = hook.walk().any(|node| {
        node.kind == Kind::Try
            && node.kids.len() > 2
            && node.kid(0).walk().any(|it| &*it.text == "yield")
    }) && !hook.walk().any(|node| node.kind == Kind::Throw);
    if assigns("outcome exitstatus testsfailed wasxfail excinfo")
        || hook.mentions("force_result")
        || hook.mentions("_exit")
        || hook.mentions("exit") && hook.walk().any(|node| &*node.text == "returncode")
        || hook.text.starts_with("pytest_runtest_") && catches
    {
        return Some(Effect::AllowsFailure);
    }
    let takes_over = answers
        && among(
            &hook.text,
            "pytest_ignore_collect pytest_pyfunc_call pytest_runtestloop pytest_runtest_protocol pytest_cmdline_main pytest_pycollect_makeitem",
        );
    (skips || drops || takes_over || assigns("keyword markexpr deselect ignore"))
        .then_some(Effect::Filters)
}
