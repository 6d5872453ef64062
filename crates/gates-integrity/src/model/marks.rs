//! What decorators, annotations, attributes and modifiers such as `.skip` do to a test.

use super::{Hindrance, How, Term};
use crate::syntax::{Kind, Site};
use crate::words::{among, words};

/// One run of a parametrised test.
#[derive(Debug, Clone, Default)]
pub(super) struct Row {
    /// A value with no name goes to the parameter at its place.
    pub values: Vec<(Option<String>, Term)>,
    pub site: Option<Site>,
    pub hindrances: Vec<Hindrance>,
}

/// Whether `mark`, or a call such as `pytest.skip()`, keeps a test from counting, and when.
pub(super) fn skip(mark: &Term, site: Site) -> Option<Hindrance> {
    let condition = skip_condition(mark)?;
    Hindrance::when(&condition, How::Skipped, site)
}

fn skip_condition(mark: &Term) -> Option<Term> {
    let (always, given) = (Term::boolean(true), mark.arguments());
    let first =
        mark.entry("condition").or(given.first().filter(|first| first.kind() != Kind::Pair));
    let stated = || match first {
        // pytest evaluates a string.
        Some(text) if text.kind() == Kind::Text && text.text() != "True" => Term::name(text.text()),
        Some(condition) => condition.clone(),
        None => always.clone(),
    };
    Some(match &words(mark.last_name()).concat()[..] {
        "skip" | "skipf" | "skipnow" | "skiptest" | "ignore" | "disabled" | "todo" | "pending"
        | "fixme" | "expectedfailure" | "failing" | "fails" | "abort" | "skipexception"
        | "nottest" => always,
        "xfail" | "skipif" | "assumefalse" => stated(),
        "skipunless" | "runif" | "assumetrue" => stated().negated(),
        "cfg" => configuration(first?).negated(),
        "cfgattr" if given.iter().any(|attribute| attribute.last_name() == "ignore") => {
            configuration(first?)
        }
        "test" => mark.entry("enabled")?.negated(),
        name if ["disabled", "enabled", "assume", "importorskip"]
            .iter()
            .any(|start| name.starts_with(start)) =>
        {
            Term::operator(
                "or",
                given
                    .iter()
                    .map(|part| Term::operator(name, vec![part.clone()]))
                    .chain([Term::name(name)])
                    .take(given.len().max(1))
                    .collect(),
            )
        }
        _ => return None,
    })
}

/// Rust's `cfg` conditions, as they stand in a build of the tests.
fn configuration(condition: &Term) -> Term {
    let parts = || condition.arguments().iter().take(8).map(configuration).collect();
    match condition.last_name() {
        "test" => Term::boolean(true),
        "all" => Term::operator("and", parts()),
        "any" => Term::operator("or", parts()),
        "not" => Term::operator("not", parts()),
        "FALSE" | "never" => Term::boolean(false),
        _ => condition.clone(),
    }
}

/// What a test that is marked to throw must throw.
pub(super) fn expected_error(mark: &Term) -> Option<Vec<Term>> {
    match mark.last_name() {
        "should_panic" => Some(
            mark.arguments().iter().filter(|part| part.kind() == Kind::Text).cloned().collect(),
        ),
        "Test" => Some(vec![mark.entry("expected").or(mark.entry("expectedExceptions"))?.clone()]),
        _ => None,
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
            crossed(
                items(mark.entry("argvalues").or(given.get(1))?)
                    .iter()
                    .map(|item| named_row(&names, item))
                    .collect(),
            )
        }
        "expand" | "each" | "for" => added(items(given.first()?).iter().map(spread).collect()),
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
                        text.text().lines().filter_map(|line| csv_row(line, text.site))
                    })
                    .collect(),
            )
        }
        name if name == "test_case" || mark.links().first()?.name == "case" => {
            added(vec![spread(&Term::list(given.to_vec()).at(mark.site))])
        }
        _ => None,
    }
}

pub(super) struct Table {
    pub rows: Vec<Row>,
    /// Whether each row is run with each row of the other marks.
    pub is_crossed: bool,
}

/// The items of a table. One that cannot be listed has a single item that stands for them all.
pub(super) fn items(table: &Term) -> Vec<Term> {
    listed(table)
        .unwrap_or_else(|| vec![Term::operator("each", vec![table.clone()]).at(table.site)])
}

/// What a loop over `table` is given, if that is written out.
pub(super) fn listed(table: &Term) -> Option<Vec<Term>> {
    let inner = table.arguments().first().or(table.receiver());
    let pair = |entry: &Term| Term::list(entry.kids().to_vec()).at(entry.site);
    let is_spread = |item: &Term| {
        item.kind() == Kind::Other
            && ["splat", "spread"].iter().any(|word| item.text().contains(word))
    };
    Some(match (table.kind(), table.last_name()) {
        (Kind::List, _) if !table.kids().iter().any(is_spread) => table.kids().to_vec(),
        (Kind::Record, _) => table
            .kids()
            .iter()
            .filter_map(|entry| Some(entry.kids().first()?.clone().at(entry.site)))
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
            // The place is left unknown, so that a row keeps its identity when another goes.
            let numbered =
                |item: Term| Term::list(vec![Term::name("index"), item.clone()]).at(item.site);
            listed(inner?)?.into_iter().map(numbered).collect()
        }
        (Kind::Call, "sorted" | "list" | "tuple" | "reversed" | "freeze") => listed(inner?)?,
        _ => return None,
    })
}

fn named_row(names: &[&str], item: &Term) -> Row {
    let is_wrapped = item.kind() == Kind::Call && item.last_name() == "param";
    let value = |(place, name): (usize, &&str)| {
        let value = match item.kind() {
            _ if is_wrapped => item.arguments().get(place),
            _ if names.len() == 1 => Some(item),
            Kind::List => item.kids().get(place),
            _ => None,
        };
        let indexed = || Term::new(Kind::Index, "", vec![item.clone(), Term::name(name)]);
        (Some((*name).to_owned()), value.cloned().unwrap_or_else(indexed))
    };
    let marks = item.entry("marks").filter(|_| is_wrapped).into_iter().flat_map(each_mark);
    Row {
        values: names.iter().enumerate().map(value).collect(),
        site: Some(item.site),
        hindrances: marks.filter_map(|mark| skip(mark, item.site)).collect(),
    }
}

/// The marks in a value that is one mark or a list of them.
pub(super) fn each_mark(marks: &Term) -> &[Term] {
    if marks.kind() == Kind::List { marks.kids() } else { std::slice::from_ref(marks) }
}

pub(super) fn spread(item: &Term) -> Row {
    let values = each_mark(item).iter().map(|value| (None, value.clone())).collect();
    Row { values, site: Some(item.site), hindrances: Vec::new() }
}

fn csv_row(line: &str, site: Site) -> Option<Row> {
    let cell = |cell: &str| match cell.trim() {
        "" => Term::null(),
        cell if among(cell, "true false") => Term::leaf(Kind::Constant, cell),
        cell => match cell.parse::<f64>() {
            Ok(number) => Term::leaf(Kind::Number, &number.to_string()),
            Err(_) => Term::leaf(Kind::Text, cell.trim_matches('\'')),
        },
    };
    let line = Some(line.trim()).filter(|line| !line.is_empty() && !line.starts_with('#'))?;
    Some(spread(&Term::list(line.split([',', '|']).map(cell).collect()).at(site)))
}

/// What a call replaces with a stand-in: a function, a class, or a module by its path.
pub(super) fn mocked(call: &Term) -> Option<String> {
    let links = call.links();
    let at = links.iter().position(|link| link.arguments.is_some())?;
    let (name, given) = (links[at].name, links[at].arguments?);
    let text =
        || given.iter().take(2).find(|argument| argument.kind() == Kind::Text).map(Term::text);
    let owner = at.checked_sub(1).map_or("", |before| links[before].name);
    let target = match name {
        "patch" | "setattr" | "object" if name != "object" || owner == "patch" => {
            text()?.rsplit('.').next()?
        }
        // A spy that is given no behaviour calls through.
        "spyOn" if links.len() > at + 1 => text()?,
        "stub" | "replace" | "method" if among(owner, "sinon sandbox mock td") => text()?,
        "mock" | "doMock" | "unstable_mockModule" | "module" if among(owner, "jest vi mock") => {
            text()?
        }
        "mock" | "mockStatic" | "mockConstruction" | "when" if among(owner, " Mockito") => {
            given.first()?.last_name()
        }
        _ if links.iter().any(|link| link.name == "when") && name.starts_with("do") => {
            links.last()?.name
        }
        _ => return None,
    };
    Some(target.into())
}
