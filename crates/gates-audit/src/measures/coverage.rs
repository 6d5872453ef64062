//! Coverage figures: the tables of coverage.py, Istanbul and llvm-cov, and one-line summaries.

use super::{Actual, Location, line_tokens, locations};
use crate::text::{Number, Unit, Word, has, mentions};

/// The most totals, and the most figures for single files, that are kept.
const LIMIT: usize = 256;

#[derive(Default)]
pub(crate) struct CoverageReport<'a> {
    pub(crate) totals: Vec<CoverageFigure<'a>>,
    pub(crate) files: Vec<CoverageFigure<'a>>,
}

pub(crate) struct CoverageFigure<'a> {
    /// One of [`CoverageReport::KINDS`].
    pub(crate) kind: &'static str,
    /// The file or package, unless it is a total.
    pub(crate) file: Option<Word>,
    pub(crate) actual: Actual<'a>,
}

impl<'a> CoverageReport<'a> {
    pub(crate) const KINDS: [&'static str; 5] =
        ["line", "statement", "branch", "function", "region"];

    pub(super) fn read(&mut self, gate: usize, output: &'a str) {
        // What each percentage in a row of the current table measures.
        let mut columns: Vec<&'static str> = Vec::new();
        for loc in locations(gate, output) {
            let text = loc.text;
            if let Some(kinds) = table_header(text) {
                columns = kinds;
            } else if text.is_empty() {
                columns.clear();
            } else if !columns.is_empty() {
                self.row(loc, &columns);
            } else if text.starts_with("TOTAL ") && text.matches('%').count() == 1 {
                self.row(loc, &["line"]);
            } else if text.contains('%') || text.contains("overage") {
                self.sentence(loc);
            }
        }
    }

    fn row(&mut self, loc: Location<'a>, columns: &[&'static str]) {
        let (name, values): (&str, Vec<&str>) = match loc.text.split_once('|') {
            Some((name, cells)) => (name.trim(), cells.split('|').map(str::trim).collect()),
            None => {
                let mut fields = loc.text.split_whitespace();
                (fields.next().unwrap_or(""), fields.filter_map(|f| f.strip_suffix('%')).collect())
            }
        };
        let is_total = ["total", "all files"].iter().any(|total| name.eq_ignore_ascii_case(total));
        for (&kind, text) in columns.iter().zip(values) {
            if let Some(number) = Number::from_digits(text) {
                self.add(kind, (!is_total).then(|| Word::file(name)), number, text, loc);
            }
        }
    }

    /// "coverage: 81.2% of statements", "Branches : 75% ( 3/4 )", "line_coverage=81.2".
    fn sentence(&mut self, loc: Location<'a>) {
        let lower = loc.text.to_ascii_lowercase();
        let starts_with_kind = Self::KINDS.iter().any(|kind| lower.starts_with(kind));
        if !starts_with_kind && !lower.contains("cov") {
            return;
        }
        let package = loc.text.strip_prefix("ok ").and_then(|rest| rest.split_whitespace().next());
        for mention in mentions(&line_tokens(loc)) {
            let named = has(mention.name(), &["coverage"]);
            let is_figure = match mention.number.unit {
                Unit::Percent => named || has(mention.name(), &Self::KINDS),
                unit => unit == Unit::None && named && mention.labelled && mention.noun.is_none(),
            };
            if is_figure && !has(mention.near(), &["require", "budget", "min"]) {
                let kind = Self::KINDS.into_iter().find(|kind| has(mention.near(), &[kind]));
                let file = package.map(Word::file);
                self.add(kind.unwrap_or("line"), file, mention.number, mention.text, loc);
            }
        }
    }

    fn add(
        &mut self,
        kind: &'static str,
        file: Option<Word>,
        number: Number,
        text: &str,
        loc: Location<'a>,
    ) {
        let figures = if file.is_some() { &mut self.files } else { &mut self.totals };
        // A bare 0.81 is a share, which `Number::agrees` knows how to compare.
        let is_share = number.value() < 1.0 && !loc.text.contains(['%', '|']);
        let number = number.with_unit("%").filter(|_| !is_share).unwrap_or(number);
        if figures.len() < LIMIT {
            let actual = Actual { number, text: text.to_owned(), unit: "", loc: Some(loc) };
            figures.push(CoverageFigure { kind, file, actual });
        }
    }
}

fn table_header(line: &str) -> Option<Vec<&'static str>> {
    if line.starts_with("File") && line.contains('|') && line.contains('%') {
        let titles = line.split('|').skip(1).map(|title| Word::new(title.trim_matches([' ', '%'])));
        let titles = titles
            .map_while(|title| CoverageReport::KINDS.into_iter().find(|k| title.is_any(&[k])));
        Some(titles.collect())
    } else if line.starts_with("Name ") && line.contains(" Stmts ") {
        Some(vec!["line"])
    } else if line.starts_with("Filename ") && line.contains(" Regions ") {
        Some(vec!["region", "function", "line", "branch"])
    } else {
        None
    }
}
