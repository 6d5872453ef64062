//! Which tools a gate ran, and what each of them found.

use gates_core::internal::TestSummary;

use super::{Location, locations};
use crate::sources::GateOutput;
use crate::tools::{self, Category, ToolRef};

/// What the tools of one category printed in one gate.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ProblemCounts<'a> {
    pub(crate) category: Category,
    /// Errors, or failed tests.
    pub(crate) errors: u64,
    /// Warnings, or skipped tests.
    pub(crate) warnings: u64,
    /// Whether these are the tool's own totals, and not a count of the lines that were kept.
    pub(crate) is_total: bool,
    pub(crate) loc: Location<'a>,
}

/// How the tools of one category did in one gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ToolResult {
    Passed,
    Failed,
    /// The gate failed, or the tool complained, but the one may not be due to the other.
    ProbablyFailed,
    Unknown,
}

pub(crate) struct ToolResults<'a> {
    gate: GateOutput<'a>,
    /// Those that the CHECK names, or that the output shows.
    tools: Vec<ToolRef>,
    /// The one category that the CHECK names, if it names just one.
    only_category: Option<Category>,
    problems: Vec<ProblemCounts<'a>>,
    is_one_command: bool,
    pub(crate) selects_tests: bool,
    pub(crate) mentions_warnings: bool,
}

impl<'a> ToolResults<'a> {
    pub(super) fn read(index: usize, gate: GateOutput<'a>, summaries: &[TestSummary]) -> Self {
        let tools = tools::run_by(gate.check);
        let category = tools.first().map(|tool| tool.category);
        let mut tool_results = Self {
            gate,
            only_category: category
                .filter(|category| tools.iter().all(|tool| tool.category == *category)),
            tools,
            problems: Vec::new(),
            is_one_command: tools::steps(gate.check).count() <= 1,
            selects_tests: tools::selects_tests(gate.check),
            mentions_warnings: ["warning", "Warning", "WARN"]
                .iter()
                .any(|w| gate.output.contains(w)),
        };
        let runs_clippy = gate.check.contains("clippy") || gate.output.contains("clippy::");
        let mut summaries = summaries.iter().peekable();
        for loc in locations(index, gate.output) {
            while summaries.next_if(|summary| summary.line < loc.line).is_some() {}
            if let Some(summary) = summaries.next_if(|summary| summary.line == loc.line) {
                tool_results.add_tests(summary, loc);
            } else if let Some(script) = loc.text.strip_prefix("> ").filter(|s| !s.contains('@')) {
                // npm, pnpm and yarn show the script that they run.
                tools::run_by(script).into_iter().for_each(|tool| tool_results.add_tool(tool));
            } else if let Some(known) = ToolLine::on(loc.text, runs_clippy) {
                tool_results.add(&known, loc);
            }
        }
        tool_results
    }

    fn add_tool(&mut self, tool: ToolRef) {
        if !self.tools.contains(&tool) {
            self.tools.push(tool);
        }
    }

    fn add_tests(&mut self, summary: &TestSummary, loc: Location<'a>) {
        if !self.gate.has_failed {
            // The gate passed, so failures before its last summary were retried or quoted.
            self.problems
                .iter_mut()
                .filter(|f| f.category == Category::Tests)
                .for_each(|f| f.errors = 0);
        }
        let name = ToolRef::called(&summary.runner).and_then(|tool| tool.name);
        let tool = ToolRef { category: Category::Tests, name };
        let (errors, warnings) = (summary.failed, summary.skipped);
        self.add(&ToolLine { tool, errors, warnings, is_total: true }, loc);
    }

    fn add(
        &mut self,
        &ToolLine { tool, errors, warnings, is_total }: &ToolLine,
        loc: Location<'a>,
    ) {
        self.add_tool(tool);
        let new = ProblemCounts { category: tool.category, errors, warnings, is_total, loc };
        match self.problems.iter_mut().find(|old| old.category == tool.category) {
            None => self.problems.push(new),
            Some(old) if old.is_total == is_total => {
                if (old.errors, old.warnings.min(1)) < (errors.min(1), warnings.min(1)) {
                    old.loc = loc;
                }
                old.errors = old.errors.saturating_add(errors);
                old.warnings = old.warnings.saturating_add(warnings);
            }
            Some(old) if is_total || errors > old.errors => *old = new,
            Some(_) => {}
        }
    }

    /// Whether the gate ran `wanted`. One that is only known to lint may have run any linter.
    pub(crate) fn ran(&self, wanted: ToolRef) -> bool {
        let of_category = || self.tools.iter().filter(|tool| tool.category == wanted.category);
        of_category().next().is_some()
            && (wanted.name.is_none()
                || of_category().all(|tool| tool.name.is_none())
                || of_category().any(|tool| tool.name == wanted.name))
    }

    pub(crate) fn problems(&self, category: Category) -> Option<ProblemCounts<'a>> {
        self.problems.iter().find(|problems| problems.category == category).copied()
    }

    pub(crate) fn of(&self, category: Category) -> ToolResult {
        let GateOutput { has_failed, is_conclusive, .. } = self.gate;
        match self.problems(category).map(|problems| problems.errors > 0) {
            Some(true) if has_failed => ToolResult::Failed,
            Some(true) => ToolResult::ProbablyFailed,
            Some(false) if !has_failed => ToolResult::Passed,
            None if !has_failed && is_conclusive => ToolResult::Passed,
            // A linter that is told to allow no warnings fails without an error.
            Some(false)
                if category == Category::Lint
                    && self.only_category == Some(category)
                    && is_conclusive =>
            {
                self.failure()
            }
            None if has_failed && self.only_category == Some(category) => self.failure(),
            _ => ToolResult::Unknown,
        }
    }

    fn failure(&self) -> ToolResult {
        let is_plain = self.is_one_command && self.gate.is_conclusive;
        if is_plain { ToolResult::Failed } else { ToolResult::ProbablyFailed }
    }
}

/// A line that only one kind of tool prints.
struct ToolLine {
    tool: ToolRef,
    errors: u64,
    warnings: u64,
    is_total: bool,
}

/// What a line says, beside any counts of errors and warnings in it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LineKind {
    Total,
    OneError,
    Failure,
}

/// The tool or category, how the line starts, what else it holds, and its meaning. The first match wins.
#[rustfmt::skip]
const TOOL_LINES: &[(&str, &str, &str, LineKind)] = &[
    ("eslint", "✖ ", " problem", LineKind::Total),
    ("tsc", "", "error TS", LineKind::OneError),
    ("mypy", "Success: no issues found", "", LineKind::Total),
    ("mypy", "Found ", " (checked ", LineKind::Total),
    ("oxlint", "Found ", " and ", LineKind::Total),
    ("tsc", "Found ", " error in ", LineKind::Total),
    ("tsc", "Found ", " errors in ", LineKind::Total),
    ("ruff", "Found ", " error.", LineKind::Total),
    ("ruff", "Found ", " errors.", LineKind::Total),
    ("ruff", "All checks passed!", "", LineKind::Total),
    ("pyright", "", " informations", LineKind::Total),
    ("svelte-check", "svelte-check found ", "", LineKind::Total),
    ("rubocop", "", " inspected, ", LineKind::Total),
    ("eslint", "✔ No ESLint warnings or errors", "", LineKind::Total),
    ("prettier", "All matched files use Prettier", "", LineKind::Total),
    ("prettier", "", "Code style issues found", LineKind::Failure),
    ("format", "", " would be reformatted", LineKind::Failure),
    ("format", "", " would be left unchanged", LineKind::Total),
    ("format", "", " already formatted", LineKind::Total),
    ("rustfmt", "Diff in ", ".rs", LineKind::Failure),
    ("rustc", "warning: `", " generated ", LineKind::Total),
    ("rustc", "error: could not compile", "", LineKind::Failure),
    ("rustc", "Finished ", " target(s) in ", LineKind::Total),
    ("build", "✓ built in ", "", LineKind::Total),
    ("build", "", "ompiled successfully", LineKind::Total),
    ("build", "Build succeeded", "", LineKind::Total),
    ("build", "", "BUILD SUCCESS", LineKind::Total),
    ("build", "Build FAILED", "", LineKind::Failure),
    ("build", "error during build", "", LineKind::Failure),
    ("build", "Failed to compile", "", LineKind::Failure),
    ("build", "", "COMPILATION ERROR", LineKind::Failure),
    ("build", "", "[build failed]", LineKind::Failure),
];

impl ToolLine {
    fn on(line: &str, runs_clippy: bool) -> Option<Self> {
        let fits =
            |known: &&(_, &str, &str, _)| line.starts_with(known.1) && line.contains(known.2);
        let &(name, .., kind) = TOOL_LINES.iter().find(fits)?;
        let tool = ToolRef::called(match name {
            "rustc" if runs_clippy => "clippy",
            "rustc" => "build",
            name => name,
        })?;
        let errors = match kind {
            LineKind::Total => count_of(line, "error").max(count_of(line, "offense")),
            LineKind::OneError | LineKind::Failure => 1,
        };
        let is_total = kind == LineKind::Total;
        Some(Self {
            tool,
            errors,
            warnings: if is_total { count_of(line, "warning") } else { 0 },
            is_total,
        })
    }
}

/// The number before the first `noun` that has one.
fn count_of(line: &str, noun: &str) -> u64 {
    let mut numbers = line.match_indices(noun).filter_map(|(at, _)| {
        line[..at].strip_suffix(' ')?.rsplit([' ', '(']).next()?.parse().ok()
    });
    numbers.next().unwrap_or(0)
}
