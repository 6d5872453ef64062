//! An expression with its local variables replaced by their values.

use std::sync::Arc;

use crate::syntax::{Kind, Span};
use crate::words::{among, hash};

/// A deeper term is cut off, which bounds every recursion over one.
const MAX_DEPTH: u32 = 96;
/// How much of one term is searched.
const MAX_VISITS: usize = 4_000;

#[derive(Debug, Clone)]
pub(crate) struct Term {
    shape: Arc<TermData>,
    pub span: Span,
    /// Whether it is data from a table, whose fields can be trusted not to have changed.
    pub is_row: bool,
}

#[derive(Debug)]
struct TermData {
    kind: Kind,
    text: Box<str>,
    kids: Box<[Term]>,
    id: u64,
    depth: u32,
    is_data: bool,
}

impl PartialEq for Term {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl From<f64> for Term {
    fn from(number: f64) -> Self {
        Self::leaf(Kind::Number, &number.to_string())
    }
}

impl Term {
    pub(crate) fn new(kind: Kind, text: &str, kids: Vec<Term>) -> Self {
        let id = kids.iter().fold(hash(&(kind, text)), |id, kid| hash(&(id, kid.id())));
        let depth = 1 + kids.iter().map(|kid| kid.shape.depth).max().unwrap_or(0);
        let is_data = match kind {
            Kind::Text | Kind::Number | Kind::Constant => true,
            Kind::List | Kind::Record | Kind::Pair | Kind::Operator => {
                kids.iter().all(Self::is_data)
            }
            _ => false,
        };
        let shape = if depth > MAX_DEPTH {
            TermData {
                kind: Kind::Other,
                text: "".into(),
                kids: Box::new([]),
                id,
                depth: 1,
                is_data: false,
            }
        } else {
            TermData { kind, text: text.into(), kids: kids.into(), id, depth, is_data }
        };
        Self { shape: Arc::new(shape), span: Span::default(), is_row: false }
    }

    pub(crate) fn leaf(kind: Kind, text: &str) -> Self {
        Self::new(kind, text, Vec::new())
    }

    pub(crate) fn name(name: &str) -> Self {
        Self::leaf(Kind::Name, name)
    }

    pub(crate) fn null() -> Self {
        Self::leaf(Kind::Constant, "null")
    }

    pub(crate) fn boolean(value: bool) -> Self {
        Self::leaf(Kind::Constant, if value { "true" } else { "false" })
    }

    pub(crate) fn list(items: Vec<Term>) -> Self {
        Self::new(Kind::List, "", items)
    }

    pub(crate) fn call(callee: Term, arguments: impl IntoIterator<Item = Term>) -> Self {
        Self::new(Kind::Call, "", [callee].into_iter().chain(arguments).collect())
    }

    pub(crate) fn binary(symbol: &str, left: &Term, right: &Term) -> Self {
        Self::operator(symbol, vec![left.clone(), right.clone()])
    }

    /// An operation, worked out if its operands are literals.
    pub(crate) fn operator(symbol: &str, operands: Vec<Term>) -> Self {
        let number = Self::from;
        let numbers: Option<Vec<f64>> = operands.iter().map(Self::number).collect();
        let is_text =
            |operand: &Term| operand.kind() == Kind::Text && operand.text().len() < 1 << 14;
        match (symbol, numbers.as_deref()) {
            ("-", Some([a])) => number(-a),
            ("+", Some([a, b])) => number(a + b),
            ("-", Some([a, b])) => number(a - b),
            ("*", Some([a, b])) => number(a * b),
            ("/", Some([a, b])) => number(a / b),
            ("length", _) if matches!(&operands[..], [list] if list.is_row && list.kind() == Kind::List) => {
                number(operands[0].kids().len() as f64)
            }
            ("+", _) if operands.iter().all(is_text) => {
                Self::leaf(Kind::Text, &operands.iter().map(Self::text).collect::<String>())
            }
            _ => Self::new(Kind::Operator, symbol, operands),
        }
    }

    pub(crate) fn negated(&self) -> Self {
        match self.kids() {
            [inner] if self.is_operator("not") => inner.clone(),
            _ => Self::operator("not", vec![self.clone()]),
        }
    }

    pub(crate) fn at(self, span: Span) -> Self {
        Self { span, ..self }
    }

    pub(crate) fn as_row(&self) -> Self {
        Self { is_row: true, ..self.clone() }
    }

    /// `part`, which is table data only if `whole` is.
    pub(crate) fn within(part: Self, whole: &Self) -> Self {
        Self { is_row: part.is_row && whole.is_row, ..part }
    }

    pub(crate) fn id(&self) -> u64 {
        self.shape.id
    }

    pub(crate) fn kind(&self) -> Kind {
        self.shape.kind
    }

    pub(crate) fn text(&self) -> &str {
        &self.shape.text
    }

    pub(crate) fn kids(&self) -> &[Term] {
        &self.shape.kids
    }

    /// Whether it is made of literals alone.
    pub(crate) fn is_data(&self) -> bool {
        self.shape.is_data
    }

    pub(crate) fn is_literal(&self) -> bool {
        matches!(self.kind(), Kind::Text | Kind::Number | Kind::Constant)
    }

    pub(crate) fn is_null(&self) -> bool {
        self.kind() == Kind::Constant && among(self.text(), "null zero")
    }

    pub(crate) fn is_operator(&self, symbol: &str) -> bool {
        self.kind() == Kind::Operator && self.text() == symbol
    }

    pub(crate) fn number(&self) -> Option<f64> {
        (self.kind() == Kind::Number).then(|| self.text().parse().ok())?
    }

    /// The last name of a path or a call: `c` in `a.b.c(d)`.
    pub(crate) fn last_name(&self) -> &str {
        match (self.kind(), self.kids()) {
            (Kind::Call, [callee, ..]) => callee.last_name(),
            (Kind::Name | Kind::Member, _) => self.text(),
            _ => "",
        }
    }

    pub(crate) fn arguments(&self) -> &[Term] {
        if self.kind() == Kind::Call { self.kids().get(1..).unwrap_or_default() } else { &[] }
    }

    /// What a method is called on, or a member taken from.
    pub(crate) fn receiver(&self) -> Option<&Term> {
        match self.kind() {
            Kind::Call => {
                self.kids().first().filter(|callee| callee.kind() == Kind::Member)?.receiver()
            }
            Kind::Member => self.kids().first(),
            _ => None,
        }
    }

    /// The value under a key of a record, or of a call's keyword arguments.
    pub(crate) fn entry(&self, key: &str) -> Option<&Term> {
        self.kids().iter().find_map(|pair| match pair.kids() {
            [name, value] if pair.kind() == Kind::Pair && name.text() == key => Some(value),
            _ => None,
        })
    }

    /// Each name of `a.b(c).d`, from the left, with what it is called with.
    pub(crate) fn links(&self) -> Vec<Link<'_>> {
        let (mut links, mut term, mut arguments) = (Vec::new(), self, None);
        loop {
            match (term.kind(), term.kids()) {
                (Kind::Call, [callee, given @ ..]) => (term, arguments) = (callee, Some(given)),
                (Kind::Member, [object]) => {
                    links.push(Link { name: term.text(), arguments: arguments.take(), term });
                    term = object;
                }
                (kind, _) => {
                    let name = if kind == Kind::Name { term.text() } else { "" };
                    links.push(Link { name, arguments, term });
                    links.reverse();
                    return links;
                }
            }
        }
    }

    /// This term and those within it, outermost first, as far as the bound allows.
    pub(crate) fn walk(&self) -> impl Iterator<Item = &Term> {
        let mut pending = vec![self];
        let next = move || {
            let term = pending.pop()?;
            pending.extend(term.kids().iter().take(MAX_VISITS).rev());
            Some(term)
        };
        std::iter::from_fn(next).take(MAX_VISITS)
    }

    pub(crate) fn holds(&self, part: &Term) -> bool {
        self.walk().any(|term| term == part)
    }

    /// The smallest parts of the two that hold the first of their differences.
    pub(crate) fn difference<'t>(&'t self, other: &'t Self) -> [&'t Self; 2] {
        let is_alike = self.kind() == other.kind() && self.kids().len() == other.kids().len();
        let mut kids = self.kids().iter().zip(other.kids()).filter(|_| is_alike);
        kids.find(|(own, theirs)| own != theirs)
            .map_or([self, other], |(own, theirs)| own.difference(theirs))
    }

    /// The functions whose results it is made from, without those that only make their arguments.
    pub(crate) fn callees(&self) -> Vec<&str> {
        let (mut names, mut pending, mut visits) = (Vec::new(), vec![self], 0..MAX_VISITS);
        while let (Some(term), Some(_)) = (pending.pop(), visits.next()) {
            match (term.kind(), term.kids()) {
                (Kind::Call, [callee, ..]) => {
                    names.push(callee.last_name());
                    pending.push(callee);
                }
                (Kind::Index, kids) => pending.extend(kids.first()),
                (_, kids) => pending.extend(kids.iter().take(16)),
            }
        }
        names
    }

    /// The hash of the term with every literal blanked.
    pub(crate) fn outline(&self) -> u64 {
        let outline =
            self.walk().filter(|term| !term.is_literal()).map(|term| (term.kind(), term.text()));
        hash(&outline.collect::<Vec<_>>())
    }

    /// Whether it is always true or always false.
    pub(crate) fn truth(&self) -> Option<bool> {
        self.truth_within(&mut 256)
    }

    fn truth_within(&self, visits: &mut usize) -> Option<bool> {
        *visits = visits.checked_sub(1)?;
        match (self.kind(), self.text(), self.kids()) {
            (Kind::Constant, text, _) => Some(text == "true"),
            (Kind::Number, text, _) => Some(text != "0"),
            (Kind::Text, text, _) => Some(!text.is_empty()),
            (Kind::List, _, [_, ..]) | (Kind::Function, ..) => Some(true),
            (Kind::Operator, "not", [inner]) => inner.truth_within(visits).map(|truth| !truth),
            (Kind::Operator, symbol @ ("and" | "or"), parts) => {
                let decisive = symbol == "or";
                let truths: Vec<_> = parts.iter().map(|part| part.truth_within(visits)).collect();
                let excludes_itself = matches!(parts, [a, b] if a.negated() == *b);
                if truths.contains(&Some(decisive)) || excludes_itself {
                    return Some(decisive);
                }
                truths.iter().all(Option::is_some).then_some(!decisive)
            }
            (Kind::Operator, symbol, [a, b]) if a.is_literal() && b.is_literal() => {
                compare(symbol, a, b)
            }
            _ => None,
        }
    }

    /// In how many separate ways it can be true: two for `a or b`.
    pub(crate) fn alternatives(&self) -> usize {
        let (mut count, mut pending, mut visits) = (0, vec![(self, "or")], 0..64);
        while let (Some((term, joint)), Some(_)) = (pending.pop(), visits.next()) {
            if term.is_operator("not") {
                pending.extend(
                    term.kids().iter().map(|kid| (kid, if joint == "or" { "and" } else { "or" })),
                );
            } else if term.is_operator(joint) {
                pending.extend(term.kids().iter().map(|kid| (kid, joint)));
            } else {
                count += usize::from(term.truth().is_none());
            }
        }
        count.max(1)
    }
}

fn compare(symbol: &str, a: &Term, b: &Term) -> Option<bool> {
    // A field that a row leaves out equals the empty value of any type.
    let is_unset = |term: &Term| term.kind() == Kind::Constant && term.text() == "zero";
    let are_equal = if is_unset(a) || is_unset(b) { a.truth() == b.truth() } else { a == b };
    match symbol {
        "==" => Some(are_equal),
        "!=" => Some(!are_equal),
        "<" => Some(a.number()? < b.number()?),
        "<=" => Some(a.number()? <= b.number()?),
        ">" => Some(a.number()? > b.number()?),
        ">=" => Some(a.number()? >= b.number()?),
        _ => None,
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Link<'t> {
    pub name: &'t str,
    pub arguments: Option<&'t [Term]>,
    /// The chain up to this name.
    pub term: &'t Term,
}
