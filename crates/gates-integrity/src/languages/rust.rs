//! Rust, whose tests may stand beside the source, and whose macros are parsed as what they hold.

use std::ops::Range;

use super::{Language, Role};
use crate::syntax::{Head, Kind, Lower, Node, Raw, Tree};
use crate::words::{among, has_word};

pub(super) static RUST: Language = Language {
    grammar: || tree_sitter_rust::LANGUAGE.into(),
    lower,
    role,
    collects_file: |_| true,
    collects_scope: |_| true,
    catches_failure: |_| false,
    declares_by_call: false,
    redefines: false,
    inline_tests,
};

/// The mark of a function that stands for a macro call among items, or for `mod name;`.
const GENERATED: &str = "generated";
/// What the function that stands for `mod name;` calls.
pub(crate) const INCLUDE_MODULE: &str = "mod";

fn is_test(item: &Node) -> bool {
    item.has_mark(|mark| mark.ends_with("test") || among(mark, "test_case quickcheck"))
}

fn is_test_only(item: &Node) -> bool {
    fn needs_test(condition: &Node) -> bool {
        match condition.last_name() {
            "cfg" | "all" => condition.kids.iter().skip(1).any(needs_test),
            name => name == "test",
        }
    }
    is_test(item) || item.marks().iter().any(|mark| mark.last_name() == "cfg" && needs_test(mark))
}

fn role(function: &Node, _scope: &Node) -> Role {
    if is_test(function) || function.has_mark(|mark| mark == GENERATED) {
        Role::Test
    } else {
        Role::Helper
    }
}

fn test_items(scope: &Node) -> Vec<&Node> {
    let items =
        scope.body().kids.iter().filter(|item| matches!(item.kind, Kind::Function | Kind::Scope));
    // A module that lost `cfg(test)` is still one of tests.
    let is_module = |item: &Node| item.kind == Kind::Scope && among(&item.text, "test tests");
    items
        .flat_map(|item| match item.kind {
            _ if is_test_only(item) || is_module(item) => vec![item],
            Kind::Scope => test_items(item),
            _ => Vec::new(),
        })
        .collect()
}

fn inline_tests(root: &Node) -> Vec<Range<usize>> {
    test_items(root).into_iter().map(|item| item.bytes.clone()).collect()
}

/// The Rust file `baseline` with the tests of `today` in place of its own, so that work can be
/// undone without undoing the tests beside it. `None` if either text cannot be parsed.
///
/// Tests go to the end of the module that holds them today. Those of a module that the baseline
/// lacks go to the end of the nearest one that it has.
pub fn with_todays_tests(baseline: &str, today: &str) -> Option<String> {
    let (old, new) = (Tree::parse(baseline, &RUST).ok()?, Tree::parse(today, &RUST).ok()?);
    let mut edits: Vec<_> =
        inline_tests(&old.root).into_iter().map(|range| (range, String::new())).collect();
    graft(&old.root, &new.root, baseline.len(), today, &mut edits);
    edits.sort_by_key(|(range, _)| range.start);
    let (mut text, mut copied) = (String::new(), 0);
    for (range, replacement) in edits {
        text.extend([baseline.get(copied..range.start)?, &replacement]);
        copied = range.end;
    }
    Some(text + baseline.get(copied..)?)
}

fn graft(old: &Node, new: &Node, end: usize, today: &str, edits: &mut Vec<(Range<usize>, String)>) {
    let mut tests = test_items(new);
    let is_module = |item: &&Node| item.kind == Kind::Scope && !item.text.is_empty();
    let old_tests = inline_tests(old);
    for module in new.body().kids.iter().filter(is_module) {
        let twin = old.body().kids.iter().filter(is_module).find(|twin| twin.text == module.text);
        if let Some(twin) = twin.filter(|twin| !old_tests.contains(&twin.bytes))
            && !tests.iter().any(|test| test.bytes == module.bytes)
        {
            tests.retain(|test| !module.bytes.contains(&test.bytes.start));
            graft(twin, module, twin.bytes.end.saturating_sub(1), today, edits);
        }
    }
    let texts = tests.iter().filter_map(|test| today.get(test.bytes.clone()));
    edits.push((end..end, texts.flat_map(|text| ["\n", text, "\n"]).collect()));
}

fn lower(l: &mut Lower<'_>, raw: Raw<'_>) -> Node {
    match raw.kind() {
        "source_file" => scope(l, raw, Some(raw)),
        "mod_item" if raw.child_by_field_name("body").is_none() => {
            let name = l.leaf(raw, Kind::Text, l.field_text(raw, "name"));
            let call = l.call(raw, l.leaf(raw, Kind::Name, INCLUDE_MODULE), vec![name]);
            generated(l, raw, l.field_text(raw, "name"), call)
        }
        "mod_item" | "impl_item" | "trait_item" => scope(l, raw, raw.child_by_field_name("body")),
        "struct_item" | "enum_item" => {
            let member =
                |part: Raw<'_>| Some(l.update(part, l.name(part.child_by_field_name("name")?)));
            let members = Lower::parts_of(raw, "body").into_iter().filter_map(member).collect();
            l.declaration(raw, Kind::Other, Head::default(), l.block(raw, members))
        }
        "block" => {
            let (_, statements) = items(l, raw);
            l.block(raw, statements)
        }
        "function_item" | "closure_expression" => {
            let mut parameters = Lower::parts_of(raw, "parameters");
            parameters.retain(|part| !among(part.kind(), "self_parameter attribute_item"));
            let (parameters, body) = (l.all(parameters), l.field(raw, "body"));
            l.declaration(raw, Kind::Function, Head::taking(parameters), body)
        }
        "macro_definition" => macro_definition(l, raw),
        "macro_invocation" => macro_call(l, raw),
        "attribute" => {
            let (callee, value) = (l.inner(raw), l.field(raw, "value"));
            let given = raw.child_by_field_name("arguments").map(|tokens| arguments(l, tokens));
            l.call(raw, callee, given.unwrap_or_else(|| vec![value]))
        }
        "token_tree" => l.whole(raw, Kind::List),
        "parameter" => l.field(raw, "pattern"),
        "expression_statement"
        | "parenthesized_expression"
        | "try_expression"
        | "else_clause"
        | "type_cast_expression"
        | "generic_function"
        | "attribute_item"
        | "inner_attribute_item"
        | "unsafe_block"
        | "async_block"
        | "await_expression"
        | "ref_pattern"
        | "generic_type" => l.inner(raw),
        "reference_pattern" | "mut_pattern" => l.optional(raw, Lower::parts(raw).last().copied()),
        "reference_expression" => match l.field(raw, "value") {
            name if name.kind == Kind::Name && raw.named_child_count() > 1 => l.update(raw, name),
            value => value,
        },
        "string_literal" | "raw_string_literal" | "char_literal" => l.string(raw),
        "integer_literal" | "float_literal" => l.number(raw),
        "boolean_literal" => l.leaf(raw, Kind::Constant, l.text(raw)),
        "identifier" if l.text(raw) == "None" => l.leaf(raw, Kind::Constant, "null"),
        "field_expression" => l.member(raw, "value", "field"),
        "scoped_identifier" | "scoped_type_identifier" => l.member(raw, "path", "name"),
        "index_expression" => l.whole(raw, Kind::Index),
        "call_expression" => l.call_of(raw, "function"),
        "binary_expression" => l.binary(raw),
        "unary_expression" if l.text(raw).starts_with('*') => l.inner(raw),
        "unary_expression" => l.unary(raw),
        "array_expression" | "tuple_expression" | "tuple_pattern" | "slice_pattern" => {
            l.whole(raw, Kind::List)
        }
        "struct_expression" => l.field(raw, "body"),
        "field_initializer_list" => l.whole(raw, Kind::Record),
        "struct_pattern" => {
            let fields = l.all(Lower::parts(raw).into_iter().skip(1).collect());
            l.make(raw, Kind::Record, "", fields)
        }
        "field_initializer" | "shorthand_field_initializer" | "field_pattern" => {
            let value = l.optional(raw, Lower::parts(raw).last().copied());
            l.pair(raw, Lower::parts(raw).first().map_or("", |name| l.text(*name)), value)
        }
        "let_declaration" => {
            let assign = l.of(raw, Kind::Assign, "let", &["pattern", "value"]);
            let Some(otherwise) = raw.child_by_field_name("alternative") else { return assign };
            let kids = vec![
                l.make(raw, Kind::Operator, "matches", vec![assign]),
                l.block(raw, Vec::new()),
                l.node(otherwise),
            ];
            l.make(raw, Kind::If, "", kids)
        }
        "let_condition" => {
            let assign = l.of(raw, Kind::Assign, "let", &["pattern", "value"]);
            l.make(raw, Kind::Operator, "matches", vec![assign])
        }
        "const_item" | "static_item" => l.of(raw, Kind::Assign, "let", &["name", "value"]),
        "assignment_expression" => l.of(raw, Kind::Assign, "=", &["left", "right"]),
        "compound_assignment_expr" => l.of(raw, Kind::Assign, "+=", &["left", "right"]),
        "if_expression" => l.conditional(raw),
        "match_expression" => {
            let mut kids = vec![l.field(raw, "value")];
            kids.extend(l.all(Lower::parts_of(raw, "body")));
            l.make(raw, Kind::Switch, "", kids)
        }
        "match_arm" => l.of(raw, Kind::Pair, "", &["pattern", "value"]),
        "match_pattern" if raw.named_child_count() == 1 => l.inner(raw),
        "for_expression" => l.of(raw, Kind::Loop, "", &["pattern", "value", "body"]),
        "while_expression" | "loop_expression" => l.open_loop(raw),
        "return_expression" => l.whole(raw, Kind::Return),
        "break_expression" => l.leaf(raw, Kind::Jump, "break"),
        "continue_expression" => l.leaf(raw, Kind::Jump, "continue"),
        "use_declaration" => l.leaf(raw, Kind::Import, ""),
        _ => l.other(raw),
    }
}

fn scope(l: &mut Lower<'_>, raw: Raw<'_>, body: Option<Raw<'_>>) -> Node {
    let (marks, items) = body.map(|body| items(l, body)).unwrap_or_default();
    l.declaration(raw, Kind::Scope, Head::marked(marks), l.block(raw, items))
}

/// The inner attributes of a body, and its items, each with its own attributes.
fn items(l: &mut Lower<'_>, body: Raw<'_>) -> (Vec<Node>, Vec<Node>) {
    let (mut inner, mut marks, mut items, mut start) = (Vec::new(), Vec::new(), Vec::new(), None);
    for part in Lower::parts(body) {
        let mut item = l.node(part);
        match part.kind() {
            "inner_attribute_item" => inner.push(item),
            "attribute_item" => {
                start = start.or(Some(l.name(part).bytes.start));
                marks.push(item);
            }
            _ => {
                if item.kind == Kind::Call && body.kind() != "block" {
                    item = item_macro(l, part, item);
                }
                let is_declaration = matches!(item.kind, Kind::Function | Kind::Scope);
                if !is_declaration && marks.iter().any(|mark: &Node| mark.last_name() == "cfg") {
                    item = conditional_item(l, part, item, body.kind() == "block", &mut marks);
                }
                if matches!(item.kind, Kind::Function | Kind::Scope) {
                    item.kids[0].kids.append(&mut marks);
                }
                item.bytes.start = start.take().unwrap_or(item.bytes.start);
                marks.clear();
                items.push(item);
            }
        }
    }
    (inner, items)
}

/// Under `cfg`, a statement becomes a branch, and an item a scope that can hold the mark.
fn conditional_item(
    l: &Lower<'_>,
    raw: Raw<'_>,
    item: Node,
    is_statement: bool,
    marks: &mut Vec<Node>,
) -> Node {
    if is_statement {
        marks.retain(|mark| mark.last_name() == "cfg");
        return l.make(raw, Kind::If, "", vec![marks.remove(0), item]);
    }
    l.declaration(raw, Kind::Scope, Head::default(), l.block(raw, vec![item]))
}

fn generated(l: &Lower<'_>, raw: Raw<'_>, name: &str, call: Node) -> Node {
    let head = Head::marked(vec![l.leaf(raw, Kind::Name, GENERATED)]);
    Node { text: name.into(), ..l.declaration(raw, Kind::Function, head, l.block(raw, vec![call])) }
}

/// A macro call among items either holds items, or is taken to declare a test named by its first word.
fn item_macro(l: &Lower<'_>, raw: Raw<'_>, mut call: Node) -> Node {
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

fn macro_call(l: &mut Lower<'_>, raw: Raw<'_>) -> Node {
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
            given.truncate(if name == "assert" {
                1
            } else if among(name, "assert_eq assert_ne") {
                2
            } else {
                usize::MAX
            });
            l.call(raw, callee, given)
        }
    }
}

/// What a macro or an attribute is given: expressions, items, or failing both, its tokens.
fn arguments(l: &mut Lower<'_>, tokens: Raw<'_>) -> Vec<Node> {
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

/// A macro of one plain rule is read as a function of its variables.
fn macro_definition(l: &mut Lower<'_>, raw: Raw<'_>) -> Node {
    let rules: Vec<_> =
        Lower::parts(raw).into_iter().filter(|part| part.kind() == "macro_rule").collect();
    let function = |l: &mut Lower<'_>| {
        let [rule] = rules[..] else { return None };
        let right = rule.child_by_field_name("right")?;
        let inside = l.text(right).get(1..l.text(right).len().saturating_sub(1))?.replace('$', " ");
        let file = l.fragment(right, ["fn f(){", "\n}"], &inside)?;
        let variables =
            Lower::parts_of(rule, "left").into_iter().map(|part| l.field_text(part, "name"));
        let variables =
            variables.filter_map(|name| Some(l.leaf(rule, Kind::Name, name.strip_prefix('$')?)));
        Some((Head::taking(variables.collect()), file.body().kid(0).body().clone()))
    };
    match function(l) {
        Some((head, body)) => l.declaration(raw, Kind::Function, head, body),
        None => l.leaf(raw, Kind::Other, l.field_text(raw, "name")),
    }
}
