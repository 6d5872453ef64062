//! What the language modules share in turning a grammar's tree into ours.

use std::collections::HashMap;

use tree_sitter::Parser;

use super::{Kind, Node, Span, Unreadable, literal, parse_raw};
use crate::languages::Language;

pub(crate) type Raw<'t> = tree_sitter::Node<'t>;

/// Everything that walks a tree by recursion relies on this bound.
const MAX_DEPTH: usize = 160;

pub(crate) struct Lower<'a> {
    source: &'a str,
    language: &'static Language,
    parser: &'a mut Parser,
    /// Where `source` starts in the file, when it is a fragment that was parsed apart.
    origin: Offset,
    depth: usize,
    is_too_deep: bool,
    /// How many more bytes may be parsed as fragments.
    budget: usize,
    /// The fields of each structure declared so far, for literals that do not name them.
    pub structures: HashMap<String, Vec<String>>,
}

#[derive(Clone, Copy, Default)]
struct Offset {
    byte: isize,
    row: usize,
}

impl<'a> Lower<'a> {
    pub(super) fn file(
        source: &'a str,
        language: &'static Language,
        parser: &'a mut Parser,
        root: Raw<'_>,
    ) -> Result<Node, Unreadable> {
        let mut lower = Self {
            source,
            language,
            parser,
            origin: Offset::default(),
            depth: 0,
            is_too_deep: false,
            budget: 4_096 + 3 * source.len(),
            structures: HashMap::new(),
        };
        let root = lower.node(root);
        if lower.is_too_deep { Err(Unreadable::TooComplex) } else { Ok(root) }
    }

    pub(crate) fn node(&mut self, raw: Raw<'_>) -> Node {
        if self.depth >= MAX_DEPTH {
            self.is_too_deep = true;
            return self.block(raw, Vec::new());
        }
        self.depth += 1;
        let node = (self.language.lower)(self, raw);
        self.depth -= 1;
        node
    }

    /// Parses `inside`, which stands for what is between the brackets of `raw`, as the middle of
    /// a file of its own. This is how the arguments of a macro are read.
    pub(crate) fn fragment(
        &mut self,
        raw: Raw<'_>,
        around: [&str; 2],
        inside: &str,
    ) -> Option<Node> {
        self.budget = self.budget.checked_sub(inside.len())?;
        let source = [around[0], inside, around[1]].concat();
        let tree = parse_raw(self.parser, &source).ok()?;
        let byte = self.origin.byte + raw.start_byte().cast_signed() + 1;
        let mut inner = Lower {
            source: &source,
            parser: self.parser,
            origin: Offset {
                byte: byte - around[0].len().cast_signed(),
                row: self.origin.row + raw.start_position().row,
            },
            structures: HashMap::new(),
            ..*self
        };
        let root = inner.node(tree.root_node());
        (self.budget, self.is_too_deep) = (inner.budget, inner.is_too_deep);
        Some(root)
    }

    pub(crate) fn text(&self, raw: Raw<'_>) -> &'a str {
        self.source.get(raw.byte_range()).unwrap_or_default()
    }

    pub(crate) fn field_text(&self, raw: Raw<'_>, field: &str) -> &'a str {
        raw.child_by_field_name(field).map_or("", |child| self.text(child))
    }

    /// The named children, without comments.
    pub(crate) fn parts(raw: Raw<'_>) -> Vec<Raw<'_>> {
        raw.named_children(&mut raw.walk()).filter(|child| !child.is_extra()).collect()
    }

    pub(crate) fn parts_of<'t>(raw: Raw<'t>, field: &str) -> Vec<Raw<'t>> {
        raw.child_by_field_name(field).map(Self::parts).unwrap_or_default()
    }

    pub(crate) fn all(&mut self, parts: Vec<Raw<'_>>) -> Vec<Node> {
        parts.into_iter().map(|part| self.node(part)).collect()
    }

    pub(crate) fn children(&mut self, raw: Raw<'_>) -> Vec<Node> {
        self.all(Self::parts(raw))
    }

    /// The node, or an empty block in place of a missing one.
    pub(crate) fn optional(&mut self, parent: Raw<'_>, raw: Option<Raw<'_>>) -> Node {
        match raw {
            Some(raw) => self.node(raw),
            None => self.block(parent, Vec::new()),
        }
    }

    pub(crate) fn field(&mut self, raw: Raw<'_>, field: &str) -> Node {
        self.optional(raw, raw.child_by_field_name(field))
    }

    /// The first child, for a node that only wraps it.
    pub(crate) fn inner(&mut self, raw: Raw<'_>) -> Node {
        self.optional(raw, Self::parts(raw).first().copied())
    }

    pub(crate) fn make(&self, raw: Raw<'_>, kind: Kind, text: &str, kids: Vec<Node>) -> Node {
        let line = |row: usize| Span::line(self.origin.row + row + 1).line;
        let byte = |at: usize| at.saturating_add_signed(self.origin.byte);
        Node {
            kind,
            text: text.into(),
            kids,
            bytes: byte(raw.start_byte())..byte(raw.end_byte()),
            span: Span { line: line(raw.start_position().row), last: line(raw.end_position().row) },
        }
    }

    pub(crate) fn leaf(&self, raw: Raw<'_>, kind: Kind, text: &str) -> Node {
        self.make(raw, kind, text, Vec::new())
    }

    /// A node of these fields of `raw`.
    pub(crate) fn of(&mut self, raw: Raw<'_>, kind: Kind, text: &str, fields: &[&str]) -> Node {
        let kids = fields.iter().map(|field| self.field(raw, field)).collect();
        self.make(raw, kind, text, kids)
    }

    /// A node of all the children of `raw`.
    pub(crate) fn whole(&mut self, raw: Raw<'_>, kind: Kind) -> Node {
        let kids = self.children(raw);
        self.make(raw, kind, "", kids)
    }

    pub(crate) fn block(&self, raw: Raw<'_>, kids: Vec<Node>) -> Node {
        self.make(raw, Kind::Block, "", kids)
    }

    pub(crate) fn list(&self, raw: Raw<'_>, kids: Vec<Node>) -> Node {
        self.make(raw, Kind::List, "", kids)
    }

    pub(crate) fn name(&self, raw: Raw<'_>) -> Node {
        self.leaf(raw, Kind::Name, self.text(raw))
    }

    pub(crate) fn string(&self, raw: Raw<'_>) -> Node {
        self.leaf(raw, Kind::Text, &literal::unquote(self.text(raw)))
    }

    pub(crate) fn number(&self, raw: Raw<'_>) -> Node {
        self.leaf(raw, Kind::Number, &literal::number(self.text(raw)))
    }

    pub(crate) fn pair(&self, raw: Raw<'_>, key: &str, value: Node) -> Node {
        self.make(raw, Kind::Pair, "", vec![self.leaf(raw, Kind::Text, key), value])
    }

    pub(crate) fn call(&self, raw: Raw<'_>, callee: Node, arguments: Vec<Node>) -> Node {
        self.make(raw, Kind::Call, "", std::iter::once(callee).chain(arguments).collect())
    }

    /// A call whose callee and arguments are fields of `raw`.
    pub(crate) fn call_of(&mut self, raw: Raw<'_>, callee: &str) -> Node {
        let (callee, arguments) = (self.field(raw, callee), Self::parts_of(raw, "arguments"));
        let arguments = self.all(arguments);
        self.call(raw, callee, arguments)
    }

    pub(crate) fn member(&mut self, raw: Raw<'_>, object: &str, name: &str) -> Node {
        self.of(raw, Kind::Member, self.field_text(raw, name), &[object])
    }

    pub(crate) fn operator(&self, raw: Raw<'_>, symbol: &str, operands: Vec<Node>) -> Node {
        let symbol = match symbol {
            "&&" => "and",
            "||" => "or",
            "!" => "not",
            "===" | "is" => "==",
            "!==" | "is not" => "!=",
            other => other,
        };
        self.make(raw, Kind::Operator, symbol, operands)
    }

    pub(crate) fn binary(&mut self, raw: Raw<'_>) -> Node {
        let operands = vec![self.field(raw, "left"), self.field(raw, "right")];
        self.operator(raw, self.field_text(raw, "operator"), operands)
    }

    /// An operator that is written before its one operand.
    pub(crate) fn unary(&mut self, raw: Raw<'_>) -> Node {
        let operand = self.optional(raw, Self::parts(raw).last().copied());
        self.operator(raw, raw.child(0).map_or("", |symbol| self.text(symbol)), vec![operand])
    }

    /// `x++`, and any other statement that leaves `target` with a value that is not followed.
    pub(crate) fn update(&self, raw: Raw<'_>, target: Node) -> Node {
        self.make(raw, Kind::Assign, "+=", vec![target, self.block(raw, Vec::new())])
    }

    pub(crate) fn conditional(&mut self, raw: Raw<'_>) -> Node {
        self.of(raw, Kind::If, "", &["condition", "consequence", "alternative"])
    }

    /// A loop that runs for as long as a condition holds.
    pub(crate) fn open_loop(&mut self, raw: Raw<'_>) -> Node {
        // Go keeps the start and the condition in a clause, and Java has its own word for the start.
        let head = raw.named_child(0).filter(|first| first.kind() == "for_clause").unwrap_or(raw);
        let start = head.child_by_field_name("initializer").or(head.child_by_field_name("init"));
        let kids =
            vec![self.optional(raw, start), self.field(head, "condition"), self.field(raw, "body")];
        self.make(raw, Kind::Loop, "", kids)
    }

    /// A function or a scope, named by the field `name`.
    pub(crate) fn declaration(
        &self,
        raw: Raw<'_>,
        kind: Kind,
        head: Signature,
        body: Node,
    ) -> Node {
        let kids = vec![self.list(raw, head.marks), self.list(raw, head.parameters), body];
        let mut node = self.make(raw, kind, self.field_text(raw, "name"), kids);
        if let Some(name) = raw.child_by_field_name("name") {
            node.span.line = self.name(name).span.line;
        }
        node
    }

    pub(crate) fn other(&mut self, raw: Raw<'_>) -> Node {
        if raw.named_child_count() == 0 {
            return self.name(raw);
        }
        let kids = self.children(raw);
        self.make(raw, Kind::Other, raw.kind(), kids)
    }
}

/// What stands before the body of a declaration.
#[derive(Default)]
pub(crate) struct Signature {
    pub marks: Vec<Node>,
    pub parameters: Vec<Node>,
}

impl Signature {
    pub(crate) fn taking(parameters: Vec<Node>) -> Self {
        Self { marks: Vec::new(), parameters }
    }

    pub(crate) fn marked(marks: Vec<Node>) -> Self {
        Self { marks, parameters: Vec::new() }
    }
}
