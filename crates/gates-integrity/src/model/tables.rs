//! The rows of parametrised tests, and of tables that tests loop over.

use super::marks::skip;
use super::{Blocker, Reason, Term};
use crate::syntax::{Kind, Span};
use crate::words::among;

/// One run of a parametrised test.
#[derive(Debug, Clone, Default)]
pub(super) struct Row {
    /// A value with no name goes to the parameter at its position.
    pub values: Vec<(Option<String>, Term)>,
    pub span: Option<Span>,
    pub blockers: Vec<Blocker>,
}

impl Row {
    pub(super) fn arguments(&self) -> Vec<Term> {
        let argument = |(name, value): &(Option<String>, Term)| match name {
            Some(name) => {
                Term::new(Kind::Pair, "", vec![Term::leaf(Kind::Text, name), value.as_row()])
            }
            None => value.as_row(),
        };
        self.values.iter().map(argument).collect()
    }
}

/// The rows that `mark` gives a test, and whether they add to those of its other marks.
pub(super) fn rows(mark: &Term) -> Option<Table> {
    let given = mark.arguments();
    let crossed = |rows| Some(Table { rows, is_crossed: true });
    let added = |rows| Some(Table { rows, is_crossed: false });
    let value = || mark.entry("value").or(mark.entry("textBlock")).or(given.first());
    match mark.last_name() {
        "parametrize" => {
            let names = mark.entry("argnames").or(given.first())?;
            let names: Vec<_> = match names.kind() {
                Kind::Text => {
                    names.text().split(',').map(str::trim).filter(|name| !name.is_empty()).collect()
                }
                _ => names.kids().iter().map(Term::text).collect(),
            };
            crossed(rows_of(mark.entry("argvalues").or(given.get(1))?, |item| {
                named_row(&names, item)
            }))
        }
        "expand" | "each" | "for" => added(rows_of(given.first()?, spread)),
        "data" => added(given.iter().map(spread).collect()),
        "ValueSource" => {
            let values = given.first()?.kids().last()?;
            let values = if values.kind() == Kind::List {
                values.kids()
            } else {
                std::slice::from_ref(values)
            };
            added(values.iter().map(spread).collect())
        }
        "CsvSource" => {
            let texts = value()?.walk().filter(|part| part.kind() == Kind::Text);
            added(
                texts
                    .flat_map(|text| {
                        text.text().lines().filter_map(|line| csv_row(line, text.span))
                    })
                    .collect(),
            )
        }
        name if name == "test_case" || mark.links().first()?.name == "case" => {
            added(vec![spread(&Term::list(given.to_vec()).at(mark.span))])
        }
        _ => None,
    }
}

pub(super) struct Table {
    pub rows: Vec<Row>,
    /// Whether each row is run with each row of the other marks.
    pub is_crossed: bool,
}

/// A table that cannot be listed has a single row that stands for them all.
fn rows_of(table: &Term, row: impl Fn(&Term) -> Row) -> Vec<Row> {
    let any_item = || vec![Term::operator("each", vec![table.clone()]).at(table.span)];
    let mut rows: Vec<_> = listed(table).unwrap_or_else(any_item).iter().map(row).collect();
    if let Some(blocker) = partial(table, table.span) {
        rows.iter_mut().for_each(|row| row.blockers.push(blocker.clone()));
    }
    rows
}

/// What a loop over `table` is given, if that is written out.
pub(super) fn listed(table: &Term) -> Option<Vec<Term>> {
    let inner = table.arguments().first().or(table.receiver());
    let pair = |entry: &Term| Term::list(entry.kids().to_vec()).at(entry.span);
    let is_spread = |item: &Term| {
        item.kind() == Kind::Other
            && ["splat", "spread"].iter().any(|word| item.text().contains(word))
    };
    Some(match (table.kind(), table.last_name()) {
        (Kind::List, _) if !table.kids().iter().any(is_spread) => table.kids().to_vec(),
        (Kind::Record, _) => table
            .kids()
            .iter()
            .filter_map(|entry| Some(entry.kids().first()?.clone().at(entry.span)))
            .collect(),
        (Kind::Operator, _)
            if table.is_operator("+")
                && table.kids().iter().all(|part| part.kind() == Kind::List) =>
        {
            table.kids().iter().flat_map(|part| part.kids().to_vec()).collect()
        }
        (Kind::Call, "items" | "entries" | "enumerate") if inner?.kind() == Kind::Record => {
            inner?.kids().iter().map(pair).collect()
        }
        (Kind::Call, "enumerate" | "entries") => {
            // The index is left unknown, so that a row keeps its identity when another goes.
            let numbered =
                |item: Term| Term::list(vec![Term::name("index"), item.clone()]).at(item.span);
            listed(inner?)?.into_iter().map(numbered).collect()
        }

        (Kind::Call, "sorted" | "list" | "tuple" | "reversed" | "freeze") => listed(inner?)?,
        _ => listed(whole_of(table)?)?,
    })
}

/// The table that `table` is a slice or a selection of.
pub(super) fn whole_of(table: &Term) -> Option<&Term> {
    match table.kids() {
        [whole, part]
            if table.kind() == Kind::Index && among(part.text(), "slice range_expression") =>
        {
            Some(whole)
        }
        _ if table.text() == "slice_expression" => table.kids().first(),
        _ => table.receiver().filter(|_| among(table.last_name(), "filter slice take skip")),
    }
}

/// What blocks every row of a table, if only some of them are used.
pub(super) fn partial(table: &Term, span: Span) -> Option<Blocker> {
    whole_of(table).map(|_| Blocker::sometimes(Reason::Branch, span))
}

fn named_row(names: &[&str], item: &Term) -> Row {
    let is_wrapped = item.kind() == Kind::Call && item.last_name() == "param";
    let value = |(index, name): (usize, &&str)| {
        let value = match item.kind() {
            _ if is_wrapped => item.arguments().get(index),
            _ if names.len() == 1 => Some(item),
            Kind::List => item.kids().get(index),
            _ => None,
        };
        let indexed = || Term::new(Kind::Index, "", vec![item.clone(), Term::name(name)]);
        (Some((*name).to_owned()), value.cloned().unwrap_or_else(indexed))
    };
    let marks = item.entry("marks").filter(|_| is_wrapped).into_iter().flat_map(each_mark);
    Row {
        values: names.iter().enumerate().map(value).collect(),
        span: Some(item.span),
        blockers: marks.filter_map(|mark| skip(mark, item.span)).collect(),
    }
}

/// The marks in a value that is one mark or a list of them.
pub(super) fn each_mark(marks: &Term) -> &[Term] {
    if marks.kind() == Kind::List { marks.kids() } else { std::slice::from_ref(marks) }
}

pub(super) fn spread(item: &Term) -> Row {
    let values = each_mark(item).iter().map(|value| (None, value.clone())).collect();
    Row { values, span: Some(item.span), blockers: Vec::new() }
}

fn csv_row(line: &str, span: Span) -> Option<Row> {
    let cell = |cell: &str| match cell.trim() {
        "" => Term::null(),
        cell if among(cell, "true false") => Term::leaf(Kind::Constant, cell),
        cell => match cell.parse::<f64>() {
            Ok(number) => Term::leaf(Kind::Number, &number.to_string()),
            Err(_) => Term::leaf(Kind::Text, cell.trim_matches('\'')),
        },
    };
    let line = Some(line.trim()).filter(|line| !line.is_empty() && !line.starts_with('#'))?;
    Some(spread(&Term::list(line.split([',', '|']).map(cell).collect()).at(span)))
}
