//! What the gates measured, read once and indexed so that each claim costs a bounded search.

mod coverage;
mod facts;
mod test_runs;

use std::collections::HashSet;

pub(super) use coverage::{Coverage, CoverageFigure};
pub(super) use facts::{Fact, Facts};
pub(super) use test_runs::{Outcome, Tally, TestRuns};

use super::text::{Class, Number, Passage, Token, Word, tokens};
use super::{Sources, VerifiedGate};

/// A longer line of output is data, not a result.
const LINE_LIMIT: usize = 1000;

pub(super) struct Measures<'a> {
    pub(super) tests: TestRuns<'a>,
    pub(super) coverage: Coverage<'a>,
    pub(super) facts: Facts<'a>,
    /// For each gate, the words of its id, title and CHECK.
    gate_words: Vec<HashSet<String>>,
}

/// A line of a gate's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place<'a> {
    /// An index into [`Sources::gates`].
    pub(super) gate: usize,
    /// From 1; 0 for a named group whose line was not found.
    pub(super) line: usize,
    pub(super) text: &'a str,
}

/// A measured value. The ledger's own counts have no place.
#[derive(Clone, Debug)]
pub(super) struct Reading<'a> {
    pub(super) number: Number,
    pub(super) text: String,
    pub(super) unit: &'a str,
    pub(super) place: Option<Place<'a>>,
}

impl<'a> Reading<'a> {
    pub(super) fn count(count: u64, place: Option<Place<'a>>) -> Self {
        Self { number: Number::count(count), text: count.to_string(), unit: "", place }
    }
}

impl<'a> Measures<'a> {
    pub(super) fn read(sources: &'a Sources, report: &[Passage<'_>]) -> Self {
        let report_words =
            report.iter().flat_map(|passage| &passage.tokens).filter_map(Token::word);
        let report_words: HashSet<&str> = report_words.map(Word::text).collect();
        let mut measures = Self {
            tests: TestRuns::default(),
            coverage: Coverage::default(),
            facts: Facts::default(),
            gate_words: sources.gates.iter().map(describing_words).collect(),
        };
        let kinds = report.iter().flat_map(|passage| &passage.tokens).filter_map(Token::word);
        let kinds: HashSet<_> =
            kinds.filter(|word| word.is(Class::Suite)).map(Word::text).collect();
        measures.tests.report_names_several_suites = kinds.len() > 1;
        for (index, gate) in sources.gates.iter().enumerate() {
            let summary_lines = measures.tests.read(index, &gate.output);
            measures.coverage.read(index, &gate.output);
            measures.facts.read(index, gate, &summary_lines, &report_words);
        }
        measures.tests.finish();
        measures
    }

    /// Whether the gate's id, title or CHECK holds `word`.
    pub(super) fn describes(&self, gate: usize, word: &Word) -> bool {
        self.gate_words.get(gate).is_some_and(|words| words.contains(word.text()))
    }
}

fn describing_words(gate: &VerifiedGate) -> HashSet<String> {
    let id = gate.name.rsplit(':').next().unwrap_or_default();
    let parts = [id, &gate.title, &gate.check];
    let parts = parts.into_iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
    parts.map(Word::new).filter(Word::has_content).map(|word| word.text().to_owned()).collect()
}

/// The lines of a gate's output that are short enough to hold a result, trimmed.
fn places(gate: usize, output: &str) -> impl Iterator<Item = Place<'_>> {
    let lines = output.lines().zip(1..).filter(|(text, _)| text.len() <= LINE_LIMIT);
    lines.map(move |(text, line)| Place { gate, line, text: text.trim() })
}

fn line_tokens<'a>(place: Place<'a>) -> Vec<Token<'a>> {
    tokens(place.text, place.line)
}
