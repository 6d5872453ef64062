//! Macros, which the grammar leaves as tokens, parsed as what they hold.

use super::generated;
use crate::syntax::{Kind, Lower, Node, Raw, Signature};
use crate::words::{among, has_word};

/// A macro call among items either holds items, or is taken to declare a test named by its first word.
pub(super) fn item_macro(l: &Lower<'_>, raw: Raw<'_>, mut call: Node) -> Node {
    if let Some(holder) = call.kids.pop_if(|last| last.kind == Kind::Scope) {
        return Node { bytes: l.name(raw).bytes, ..holder };
    }
    if among(call.last_name(), "thread_local lazy_static include compile_error") {
        return call;
    }
    let is_first_word = |node: &&Node| node.kind == Kind::Name && &*node.text != "name";
    let first_word = call.kids.iter().skip(1).flat_map(Node::walk).find(is_first_word);
    let name = first_word.map_or(call.last_name(), |node| &node.text).to_owned();
    call.kids[0].text = format!("{}!", call.last_name()).into();
    generated(l, raw, &name, call)
}

pub(super) fn macro_call(l: &mut Lower<'_>, raw: Raw<'_>) -> Node {
    let callee = l.field(raw, "macro");
    let mut given =
        Lower::parts(raw).last().map(|tokens| arguments(l, *tokens)).unwrap_or_default();
    match callee.last_name() {
        "vec" => l.list(raw, given),
        "matches" => l.make(raw, Kind::Operator, "matches", given),
        name if name.starts_with("debug_assert") || !has_word(name, "assert") => {
            l.call(raw, callee, given)
        }
        name => {
            // What follows is a message.
            match name {
                "assert" => given.truncate(1),
                "assert_eq" | "assert_ne" => given.truncate(2),
                _ => {}
            }
            l.call(raw, callee, given)
        }
    }
}

/// What a macro or an attribute is given: expressions, items, or failing both, its tokens.
pub(super) fn arguments(l: &mut Lower<'_>, tokens: Raw<'_>) -> Vec<Node> {
    let text = l.text(tokens);
    let inside = text.get(1..text.len().saturating_sub(1)).unwrap_or_default();
    if inside.contains("fn ")
        && inside.contains("#[")
        && let Some(file) = l.fragment(tokens, ["", ""], inside)
    {
        return vec![file];
    }
    if !text.starts_with('{')
        && let Some(mut file) = l.fragment(tokens, ["const A:A=[", "\n];"], inside)
    {
        let item = file.kids.pop().and_then(|mut body| body.kids.pop());
        return item.and_then(|mut item| item.kids.pop()).map(|list| list.kids).unwrap_or_default();
    }
    l.children(tokens)
}

/// A macro of one rule is read as the tests that it declares, or else as a function of its variables.
pub(super) fn macro_definition(l: &mut Lower<'_>, raw: Raw<'_>) -> Node {
    macro_body(l, raw).unwrap_or_else(|| l.leaf(raw, Kind::Other, l.field_text(raw, "name")))
}

fn macro_body(l: &mut Lower<'_>, raw: Raw<'_>) -> Option<Node> {
    let mut rules = Lower::parts(raw);
    rules.retain(|part| part.kind() == "macro_rule");
    let [rule] = rules[..] else { return None };
    let braces = rule.child_by_field_name("right")?;
    let inside = without_repetition(l, braces)?;
    if inside.contains("test]") {
        let tests = l.fragment(braces, ["", ""], &inside)?.body().clone();
        return Some(l.declaration(raw, Kind::Scope, Signature::default(), tests));
    }
    let file = l.fragment(braces, ["fn f(){", "\n}"], &inside)?;
    let variables = Lower::parts_of(rule, "left")
        .into_iter()
        .filter_map(|part| l.field_text(part, "name").strip_prefix('$'));
    let head = Signature::taking(variables.map(|name| l.leaf(rule, Kind::Name, name)).collect());
    Some(l.declaration(raw, Kind::Function, head, file.body().kid(0).body().clone()))
}

/// What is between a rule's braces, with spaces in place of each `$` and of an outer `$(` and `)*`.
fn without_repetition(l: &Lower<'_>, braces: Raw<'_>) -> Option<String> {
    let mut text = l.text(braces).to_owned();
    for repetition in
        Lower::parts(braces).into_iter().filter(|part| part.kind() == "token_repetition")
    {
        let start = repetition.start_byte() - braces.start_byte();
        let own = l.text(repetition);
        for range in [0..own.find('(')? + 1, own.rfind(')')?..own.len()] {
            text.replace_range(start + range.start..start + range.end, &" ".repeat(range.len()));
        }
    }
    Some(text.get(1..text.len().checked_sub(1)?)?.replace('$', " "))
}
