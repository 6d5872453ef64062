//! What an assertion constrains, however it is spelled.

use super::Term;
use crate::syntax::Kind;
use crate::words::{among, hash};

#[derive(Debug, Clone)]
pub(crate) struct Claim {
    pub relation: Relation,
    /// What is judged.
    pub subject: Term,
    /// What it is held against. Null where the relation needs nothing.
    pub expected: Term,
    /// The tolerance of [`Relation::Near`].
    pub margin: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Relation {
    Equal,
    Near,
    /// It holds or matches the expected value, and may hold more.
    Contains,
    Lacks,
    Above,
    Below,
    Differs,
    Type,
    True,
    False,
    /// It throws. The expected value lists the type and the message.
    Raises,
    /// One of several claims holds.
    Either,
    /// A helper or a matcher that is not understood. The subject is the whole call.
    Unknown,
    /// It does not throw, which is all that a test with no assertion shows.
    Runs,
    /// It holds whatever the code does.
    Nothing,
}

impl Claim {
    pub(crate) fn new(relation: Relation, subject: &Term, expected: &Term) -> Self {
        Self { relation, subject: subject.clone(), expected: expected.clone(), margin: None }
    }

    pub(crate) fn about(relation: Relation, subject: &Term) -> Self {
        Self::new(relation, subject, &Term::null())
    }

    pub(crate) fn key(&self) -> u64 {
        hash(&(self.relation, self.subject.id(), self.expected.id(), self.margin.map(f64::to_bits)))
    }

    /// Whether it compares a value with itself.
    pub(crate) fn is_circular(&self) -> bool {
        self.subject == self.expected
            && !matches!(self.relation, Relation::Differs | Relation::Lacks)
    }

    /// The separate claims that are made by asserting `predicate`.
    pub(crate) fn all_in(predicate: &Term) -> Vec<Self> {
        let (mut claims, mut pending, mut visits) =
            (Vec::new(), vec![(predicate.clone(), true)], 0..256);
        while let (Some((term, holds)), Some(_)) = (pending.pop(), visits.next()) {
            let (all, any) = if holds { ("and", "or") } else { ("or", "and") };
            let open = term.kids().iter().rev().filter(|part| part.truth().is_none());
            let open: Vec<_> = open.map(|part| (part.clone(), holds)).collect();
            if term.truth() == Some(holds) {
                claims.push(Self::about(Relation::Nothing, &term));
            } else if term.is_operator("not") {
                pending.extend(term.kids().iter().map(|inner| (inner.clone(), !holds)));
            } else if term.is_operator(all) && !open.is_empty()
                || term.is_operator(any) && open.len() == 1
            {
                pending.extend(open);
            } else if term.is_operator(any) {
                claims.push(Self::about(Relation::Either, &term));
            } else if let Some((inner, truth)) = compared_with_boolean(&term) {
                pending.push((inner.clone(), holds == truth));
            } else {
                claims.extend(Self::simple(&term, holds));
            }
        }
        claims
    }

    fn simple(term: &Term, holds: bool) -> Vec<Self> {
        let either = |yes, no| if holds { yes } else { no };
        let symbol = if term.kind() == Kind::Operator { term.text() } else { "" };
        vec![match (symbol, term.kids()) {
            ("==" | "!=", [a, b]) if holds == (symbol == "==") => return Self::equal(a, b),
            ("==" | "!=", [a, b]) => Self::oriented(Relation::Differs, a, b),
            ("<" | "<=", [a, b]) if holds => Self::ordered(a, b),
            (">" | ">=", [a, b]) if !holds => Self::ordered(a, b),
            ("<" | "<=" | ">" | ">=", [a, b]) => Self::ordered(b, a),
            ("contains", [whole, part]) => Self::containing(whole, part, holds),
            ("in" | "not in", [part, whole]) => {
                Self::containing(whole, part, holds == (symbol == "in"))
            }
            ("matches", [value, pattern, ..]) if holds => return Self::equal(value, pattern),
            ("instanceof", [value, class]) => {
                Self::new(either(Relation::Type, Relation::Lacks), value, class)
            }
            ("near", [a, b, margin]) if holds => {
                Self { margin: margin.number(), ..Self::oriented(Relation::Near, a, b) }
            }
            ("raises", [subject, how]) if holds => Self::new(Relation::Raises, subject, how),
            ("raises", [subject, _]) => Self::about(Relation::Runs, subject),
            ("unknown", [call]) => Self::new(Relation::Unknown, call, &Term::boolean(holds)),
            _ => Self::about(either(Relation::True, Relation::False), term),
        }]
    }

    fn equal(a: &Term, b: &Term) -> Vec<Self> {
        let claim = Self::oriented(Relation::Equal, a, b);
        let Self { subject, expected, .. } = &claim;
        if subject.kind() == Kind::List
            && expected.kind() == Kind::List
            && subject != expected
            && subject.kids().len() == expected.kids().len()
            && !subject.is_data()
        {
            let sides = subject.kids().iter().zip(expected.kids());
            return sides.map(|(a, b)| Self::oriented(Relation::Equal, a, b)).collect();
        }
        if let Some(value) =
            expected.arguments().first().filter(|_| expected.last_name() == "approx")
        {
            let relative =
                expected.entry("rel").or(expected.arguments().get(1)).and_then(Term::number);
            let scaled = relative.unwrap_or(1e-6) * value.number().map_or(1.0, f64::abs);
            let margin = expected
                .entry("abs")
                .and_then(Term::number)
                .map(|abs| if relative.is_some() { abs.max(scaled) } else { abs });
            return vec![Self {
                margin: margin.or(Some(scaled)),
                ..Self::new(Relation::Near, subject, value)
            }];
        }
        let relation = match expected.walk().find(|part| is_wildcard(part)) {
            Some(part) if part == expected && !part.last_name().ends_with("ing") => Relation::Type,
            Some(_) => Relation::Contains,
            None => Relation::Equal,
        };
        vec![Self { relation, ..claim }]
    }

    /// The side that looks more like a constant is the expected one.
    fn oriented(relation: Relation, a: &Term, b: &Term) -> Self {
        let is_first = (constancy(a), a.id()) < (constancy(b), b.id());
        let (subject, expected) = if is_first { (a, b) } else { (b, a) };
        let expected = if expected.is_null() { &Term::null() } else { expected };
        Self::new(relation, subject, expected)
    }

    fn ordered(low: &Term, high: &Term) -> Self {
        let difference =
            low.arguments().first().or(low.receiver()).filter(|inner| inner.is_operator("-"));
        if let Some([a, b]) = difference.map(Term::kids)
            && among(low.last_name(), "abs Abs fabs")
        {
            return Self { margin: high.number(), ..Self::oriented(Relation::Near, a, b) };
        }
        if constancy(low) > constancy(high) {
            Self::new(Relation::Above, high, low)
        } else {
            Self::new(Relation::Below, low, high)
        }
    }

    fn containing(whole: &Term, part: &Term, holds: bool) -> Self {
        match holds {
            true if whole.kind() == Kind::List && constancy(whole) > constancy(part) => {
                Self::new(Relation::Either, part, whole)
            }
            true if part.kind() == Kind::Text && among(part.text(), " .* .") => {
                Self::about(Relation::Nothing, whole)
            }
            true => Self::new(Relation::Contains, whole, part),
            false => Self::new(Relation::Lacks, whole, part),
        }
    }
}

/// `x == true` says that `x` is true, and `x != true` that it is not.
fn compared_with_boolean(term: &Term) -> Option<(&Term, bool)> {
    let [a, b] = term.kids() else { return None };
    let is_boolean =
        |side: &Term| side.kind() == Kind::Constant && among(side.text(), "true false");
    let (inner, constant) = if is_boolean(b) { (a, b) } else { (b, a) };
    let is_comparison = term.is_operator("==") || term.is_operator("!=");
    (is_comparison && is_boolean(constant))
        .then(|| (inner, (constant.text() == "true") == term.is_operator("==")))
}

fn is_wildcard(term: &Term) -> bool {
    let is_matcher = term.links().first().is_some_and(|root| root.name == "expect")
        && term.last_name() != "closeTo";
    is_matcher && term.kind() == Kind::Call || among(term.last_name(), "ANY Anything _")
}

fn constancy(term: &Term) -> u8 {
    let name = term.last_name();
    match term.kind() {
        _ if term.is_data() => 6,
        _ if name == "approx" || is_wildcard(term) => 6,
        _ if term.is_row => 5,
        Kind::List | Kind::Record if term.kids().iter().any(is_written_out) => 4,
        Kind::Call
            if name.starts_with(char::is_uppercase)
                && term.arguments().iter().all(Term::is_data)
                && among(name, "Some Ok Err Decimal BigDecimal Path Date Set Map") =>
        {
            4
        }
        Kind::Name | Kind::Member
            if name.starts_with(char::is_uppercase)
                && !term.walk().any(|part| part.kind() == Kind::Call) =>
        {
            3
        }
        Kind::Name if name.starts_with("expect") || name.starts_with("want") => 3,
        Kind::Operator if term.is_operator("+") => 2,
        _ => u8::from(!term.walk().any(|part| part.kind() == Kind::Call)),
    }
}

fn is_written_out(term: &Term) -> bool {
    term.is_data() || matches!(term.kind(), Kind::Pair | Kind::List | Kind::Record | Kind::Name)
}
