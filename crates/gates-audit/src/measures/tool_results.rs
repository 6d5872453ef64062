//! Which tools a gate ran, and what each of them found.

use gates_core::TestSummary;

use super::{Place, places};
use crate::sources::Witness;
use crate::tools::{self, Job, Tool};

/// What the tools of one job printed in one gate.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Findings<'a> {
    pub(crate) job: Job,
    /// Errors, or failed tests.
    pub(crate) errors: u64,
    /// Warnings, or skipped tests.
    pub(crate) warnings: u64,
    /// Whether these are the tool's own totals, and not a count of the lines that were kept.
    pub(crate) is_total: bool,
    pub(crate) place: Place<'a>,
}

/// How a job went in one gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Passed,
    Failed,
    /// The gate failed, or the tool complained, but the one may not be due to the other.
    ProbablyFailed,
    Unknown,
}

pub(crate) struct Verdicts<'a> {
    gate: Witness<'a>,
    /// Those that the CHECK names, or that the output shows.
    tools: Vec<Tool>,
    /// The one job that the CHECK names, if it names just one.
    only_job: Option<Job>,
    findings: Vec<Findings<'a>>,
    is_one_command: bool,
    pub(crate) selects_tests: bool,
    pub(crate) mentions_warnings: bool,
}

impl<'a> Verdicts<'a> {
    pub(super) fn read(index: usize, gate: Witness<'a>, summaries: &[TestSummary]) -> Self {
        let tools = tools::run_by(gate.check);
        let job = tools.first().map(|tool| tool.job);
        let mut verdicts = Self {
            gate,
            only_job: job.filter(|job| tools.iter().all(|tool| tool.job == *job)),
            tools,
            findings: Vec::new(),
            is_one_command: tools::steps(gate.check).count() <= 1,
            selects_tests: tools::selects_tests(gate.check),
            mentions_warnings: ["warning", "Warning", "WARN"]
                .iter()
                .any(|w| gate.output.contains(w)),
        };
        let runs_clippy = gate.check.contains("clippy") || gate.output.contains("clippy::");
        let mut summaries = summaries.iter().peekable();
        for place in places(index, gate.output) {
            while summaries.next_if(|summary| summary.line < place.line).is_some() {}
            if let Some(summary) = summaries.next_if(|summary| summary.line == place.line) {
                verdicts.add_tests(summary, place);
            } else if let Some(script) = place.text.strip_prefix("> ").filter(|s| !s.contains('@'))
            {
                // npm, pnpm and yarn show the script that they run.
                tools::run_by(script).into_iter().for_each(|tool| verdicts.add_tool(tool));
            } else if let Some(sign) = Sign::on(place.text, runs_clippy) {
                verdicts.add(&sign, place);
            }
        }
        verdicts
    }

    fn add_tool(&mut self, tool: Tool) {
        if !self.tools.contains(&tool) {
            self.tools.push(tool);
        }
    }

    fn add_tests(&mut self, summary: &TestSummary, place: Place<'a>) {
        if !self.gate.has_failed {
            // The gate passed, so failures before its last summary were retried or quoted.
            self.findings.iter_mut().filter(|f| f.job == Job::Tests).for_each(|f| f.errors = 0);
        }
        let name = Tool::called(&summary.runner).and_then(|tool| tool.name);
        let tool = Tool { job: Job::Tests, name };
        let (errors, warnings) = (summary.failed, summary.skipped);
        self.add(&Sign { tool, errors, warnings, is_total: true }, place);
    }

    fn add(&mut self, &Sign { tool, errors, warnings, is_total }: &Sign, place: Place<'a>) {
        self.add_tool(tool);
        let new = Findings { job: tool.job, errors, warnings, is_total, place };
        match self.findings.iter_mut().find(|old| old.job == tool.job) {
            None => self.findings.push(new),
            Some(old) if old.is_total == is_total => {
                if (old.errors, old.warnings.min(1)) < (errors.min(1), warnings.min(1)) {
                    old.place = place;
                }
                old.errors = old.errors.saturating_add(errors);
                old.warnings = old.warnings.saturating_add(warnings);
            }
            Some(old) if is_total || errors > old.errors => *old = new,
            Some(_) => {}
        }
    }

    /// Whether the gate ran `wanted`. One that is only known to lint may have run any linter.
    pub(crate) fn ran(&self, wanted: Tool) -> bool {
        let of_job = || self.tools.iter().filter(|tool| tool.job == wanted.job);
        of_job().next().is_some()
            && (wanted.name.is_none()
                || of_job().all(|tool| tool.name.is_none())
                || of_job().any(|tool| tool.name == wanted.name))
    }

    pub(crate) fn findings(&self, job: Job) -> Option<Findings<'a>> {
        self.findings.iter().find(|findings| findings.job == job).copied()
    }

    pub(crate) fn of(&self, job: Job) -> Verdict {
        let Witness { has_failed, is_conclusive, .. } = self.gate;
        match self.findings(job).map(|findings| findings.errors > 0) {
            Some(true) if has_failed => Verdict::Failed,
            Some(true) => Verdict::ProbablyFailed,
            Some(false) if !has_failed => Verdict::Passed,
            None if !has_failed && is_conclusive => Verdict::Passed,
            // A linter that is told to allow no warnings fails without an error.
            Some(false) if job == Job::Lint && self.only_job == Some(job) && is_conclusive => {
                self.blame()
            }
            None if has_failed && self.only_job == Some(job) => self.blame(),
            _ => Verdict::Unknown,
        }
    }

    fn blame(&self) -> Verdict {
        let is_plain = self.is_one_command && self.gate.is_conclusive;
        if is_plain { Verdict::Failed } else { Verdict::ProbablyFailed }
    }
}

/// A line that only one kind of tool prints.
struct Sign {
    tool: Tool,
    errors: u64,
    warnings: u64,
    is_total: bool,
}

/// What a line says, beside any counts of errors and warnings in it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Says {
    Total,
    OneError,
    Failure,
}

/// The tool or job, how the line starts, what else it holds, and its meaning. The first match wins.
#[rustfmt::skip]
const SIGNS: &[(&str, &str, &str, Says)] = &[
    ("eslint", "✖ ", " problem", Says::Total),
    ("tsc", "", "error TS", Says::OneError),
    ("mypy", "Success: no issues found", "", Says::Total),
    ("mypy", "Found ", " (checked ", Says::Total),
    ("oxlint", "Found ", " and ", Says::Total),
    ("tsc", "Found ", " error in ", Says::Total),
    ("tsc", "Found ", " errors in ", Says::Total),
    ("ruff", "Found ", " error.", Says::Total),
    ("ruff", "Found ", " errors.", Says::Total),
    ("ruff", "All checks passed!", "", Says::Total),
    ("pyright", "", " informations", Says::Total),
    ("svelte-check", "svelte-check found ", "", Says::Total),
    ("rubocop", "", " inspected, ", Says::Total),
    ("eslint", "✔ No ESLint warnings or errors", "", Says::Total),
    ("prettier", "All matched files use Prettier", "", Says::Total),
    ("prettier", "", "Code style issues found", Says::Failure),
    ("format", "", " would be reformatted", Says::Failure),
    ("format", "", " would be left unchanged", Says::Total),
    ("format", "", " already formatted", Says::Total),
    ("rustfmt", "Diff in ", ".rs", Says::Failure),
    ("rustc", "warning: `", " generated ", Says::Total),
    ("rustc", "error: could not compile", "", Says::Failure),
    ("rustc", "Finished ", " target(s) in ", Says::Total),
    ("build", "✓ built in ", "", Says::Total),
    ("build", "", "ompiled successfully", Says::Total),
    ("build", "Build succeeded", "", Says::Total),
    ("build", "", "BUILD SUCCESS", Says::Total),
    ("build", "Build FAILED", "", Says::Failure),
    ("build", "error during build", "", Says::Failure),
    ("build", "Failed to compile", "", Says::Failure),
    ("build", "", "COMPILATION ERROR", Says::Failure),
    ("build", "", "[build failed]", Says::Failure),
];

impl Sign {
    fn on(line: &str, runs_clippy: bool) -> Option<Self> {
        let fits = |sign: &&(_, &str, &str, _)| line.starts_with(sign.1) && line.contains(sign.2);
        let &(name, .., says) = SIGNS.iter().find(fits)?;
        let tool = Tool::called(match name {
            "rustc" if runs_clippy => "clippy",
            "rustc" => "build",
            name => name,
        })?;
        let errors = match says {
            Says::Total => count_of(line, "error").max(count_of(line, "offense")),
            Says::OneError | Says::Failure => 1,
        };
        let is_total = says == Says::Total;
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
