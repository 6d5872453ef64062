//! What the gates measured, read once and indexed so that each claim costs a bounded search.

mod coverage;
mod metrics;
mod test_runs;
mod tool_results;

use std::collections::{HashMap, HashSet};

use gates_core::internal::test_summaries;

pub(super) use coverage::{CoverageFigure, CoverageReport};
pub(super) use metrics::{Metric, Metrics};
pub(super) use test_runs::{Tally, TestRuns, TestStatus};
pub(super) use tool_results::{ToolResult, ToolResults};

use crate::sources::{GateOutput, Sources};
use crate::text::{Class, Number, Token, Word, passages, tokens};
use crate::tools::{Category, ToolRef};

/// A longer line of output is data, not a result.
const LINE_LIMIT: usize = 1000;

#[derive(Default)]
pub(super) struct Measures<'a> {
    pub(super) gates: Vec<GateOutput<'a>>,
    /// For each gate, what its tools found.
    pub(super) tool_results: Vec<ToolResults<'a>>,
    pub(super) tests: TestRuns<'a>,
    pub(super) coverage: CoverageReport<'a>,
    pub(super) metrics: Metrics<'a>,
    /// For each gate, the words of its id, title and CHECK.
    gate_words: Vec<HashSet<String>>,
    by_category: [Vec<usize>; Category::ALL.len()],
    by_check: HashMap<&'a str, usize>,
    report_words: HashSet<String>,
}

/// A line of a gate's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Location<'a> {
    /// An index into [`Measures::gates`].
    pub(super) gate: usize,
    /// From 1; 0 for a named group whose line was not found.
    pub(super) line: usize,
    pub(super) text: &'a str,
}

/// A measured value. The ledger's own counts have no location.
#[derive(Clone, Debug)]
pub(super) struct Actual<'a> {
    pub(super) number: Number,
    pub(super) text: String,
    pub(super) unit: &'a str,
    pub(super) loc: Option<Location<'a>>,
}

impl<'a> Actual<'a> {
    pub(super) fn count(count: u64, loc: Option<Location<'a>>) -> Self {
        Self { number: Number::count(count), text: count.to_string(), unit: "", loc }
    }
}

impl Location<'_> {
    /// A gate, with no line of its output.
    pub(super) fn somewhere_in(gate: usize) -> Self {
        Self { gate, line: 0, text: "" }
    }
}

impl<'a> Measures<'a> {
    pub(super) fn read(sources: &'a Sources, report: &str) -> Self {
        let mut report_words = HashSet::new();
        passages(report, &mut |passage| {
            report_words.extend(passage.tokens.iter().filter_map(Token::word).cloned());
        });
        let gates = sources.outputs();
        let mut measures = Self {
            gate_words: gates.iter().map(describing_words).collect(),
            report_words: report_words.iter().map(|word| word.text().to_owned()).collect(),
            ..Self::default()
        };
        let suites = report_words.iter().filter(|word| word.is(Class::Suite));
        measures.tests.report_names_several_suites = suites.count() > 1;
        for (index, gate) in gates.iter().enumerate() {
            let summaries = test_summaries(gate.output);
            let tool_results = ToolResults::read(index, *gate, &summaries);
            for category in Category::ALL
                .into_iter()
                .filter(|category| tool_results.ran(ToolRef::any(*category)))
            {
                measures.by_category[category as usize].push(index);
            }
            measures.tool_results.push(tool_results);
            measures.by_check.insert(gate.check.trim(), index);
            measures.tests.read(index, gate.output, &summaries);
            measures.coverage.read(index, gate.output);
            let summary_lines = summaries.iter().map(|summary| summary.line).collect();
            measures.metrics.read(index, gate, &summary_lines, &measures.report_words);
        }
        measures.tests.finish();
        Self { gates, ..measures }
    }

    pub(super) fn gates_of(&self, category: Category) -> &[usize] {
        &self.by_category[category as usize]
    }

    /// The gate whose whole CHECK is `command`.
    pub(super) fn gate_running(&self, command: &str) -> Option<usize> {
        self.by_check.get(command.trim()).copied()
    }

    pub(super) fn is_of_failed_gate(&self, actual: &Actual<'_>) -> bool {
        actual.loc.is_some_and(|loc| self.gates[loc.gate].has_failed)
    }

    pub(super) fn report_has(&self, word: &str) -> bool {
        self.report_words.contains(word)
    }

    /// Whether the gate's id, title or CHECK holds `word`.
    pub(super) fn describes(&self, gate: usize, word: &Word) -> bool {
        self.gate_words.get(gate).is_some_and(|words| words.contains(word.text()))
    }
}

fn describing_words(gate: &GateOutput<'_>) -> HashSet<String> {
    let id = gate.name.rsplit(':').next().unwrap_or_default();
    let parts = [id, gate.title, gate.check];
    let parts = parts.into_iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
    parts.map(Word::new).filter(Word::has_content).map(|word| word.text().to_owned()).collect()
}

/// The lines of a gate's output that are short enough to hold a result, trimmed.
fn locations(gate: usize, output: &str) -> impl Iterator<Item = Location<'_>> {
    let lines = output.lines().zip(1..).filter(|(text, _)| text.len() <= LINE_LIMIT);
    lines.map(move |(text, line)| Location { gate, line, text: text.trim() })
}

fn line_tokens<'a>(loc: Location<'a>) -> Vec<Token<'a>> {
    tokens(loc.text, loc.line)
}
