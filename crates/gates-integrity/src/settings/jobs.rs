//! Scripts, targets and CI jobs, each reduced to the commands in it that run tests.

use std::collections::{BTreeMap, HashSet};

use gates_tools::{Tool, make};

use super::data::Entry;
use super::shell::{self, Command, Mode};
use super::{Effect, Job, Limit, Settings, commands};
use crate::words::among;

/// A job as it is written.
#[derive(Default)]
pub(super) struct JobDefinition {
    pub scripts: Vec<Script>,
    /// The jobs that run before it.
    pub needs: Vec<String>,
}

pub(super) struct Script {
    pub text: String,
    pub mode: Mode,
    /// What the file around it adds, such as `continue-on-error`.
    pub limits: Vec<Limit>,
}

impl Script {
    pub(super) fn new(text: &str, mode: Mode) -> Self {
        Self { text: text.into(), mode, limits: Vec::new() }
    }
}

/// How many scripts may be read for one file, since jobs that call each other repeat them.
const MAX_SCRIPTS: usize = 5_000;

/// Follows the calls that jobs make to each other.
pub(super) struct Resolver<'a> {
    written: &'a BTreeMap<String, JobDefinition>,
    can_call: bool,
    budget: usize,
}

impl<'a> Resolver<'a> {
    pub(super) fn jobs(written: &'a BTreeMap<String, JobDefinition>, can_call: bool) -> Vec<Job> {
        let mut resolver = Self { written, can_call, budget: MAX_SCRIPTS };
        let job = |name: &'a String| {
            let mut job = Job { name: name.clone(), ..Job::default() };
            resolver.add(&mut job, name, &[], &mut HashSet::new());
            job
        };
        written.keys().map(job).collect()
    }

    fn add(&mut self, job: &mut Job, name: &str, outer: &[Limit], seen: &mut HashSet<&'a str>) {
        let Some((name, written)) = self.written.get_key_value(name).filter(|_| seen.len() < 32)
        else {
            return;
        };
        if !seen.insert(name) {
            return;
        }
        written.needs.iter().for_each(|need| self.add(job, need, outer, seen));
        for script in &written.scripts {
            let Some(left) = self.budget.checked_sub(1 + script.text.len() / 1_000) else {
                return;
            };
            self.budget = left;
            for command in shell::commands(&script.text, script.mode) {
                let around = [outer, &script.limits].concat();
                let called = self.called(&command);
                if !called.is_empty() {
                    let limits = [around, commands::passed_on(&command)].concat();
                    called.iter().for_each(|name| self.add(job, name, &limits, seen));
                } else if let Some(mut run) = commands::test_command(&command) {
                    run.limits.extend(around);
                    job.runs.push(run);
                } else if !commands::is_inert(&command) {
                    job.others.push(command.argv().join(" "));
                }
            }
        }
    }

    fn called(&self, command: &Command) -> Vec<String> {
        let program = command.program();
        let is_caller = self.can_call
            && (Tool::named(program).is_some_and(|tool| tool.task_file.is_some())
                || among(program, "run-s run-p npm-run-all $(MAKE)"));
        let names = command
            .argv()
            .iter()
            .skip(1)
            .filter(|word| is_caller && self.written.contains_key(*word));
        names.cloned().collect()
    }
}

pub(super) fn script(text: &str) -> Settings {
    let errexit =
        text.lines().next().is_some_and(|first| first.starts_with("#!") && first.contains(" -e"));
    let written = JobDefinition {
        scripts: vec![Script::new(text, Mode { errexit, pipefail: false })],
        needs: Vec::new(),
    };
    Settings {
        jobs: Resolver::jobs(&BTreeMap::from([(String::new(), written)]), false),
        ..Settings::default()
    }
}

/// The scripts of `package.json` and similar files, and the commands of tox.
pub(super) fn scripts(entries: &[Entry]) -> Vec<Job> {
    let mut written: BTreeMap<String, JobDefinition> = BTreeMap::new();
    for entry in entries {
        if entry.table().last().is_some_and(|table| among(table, "scripts tasks")) {
            let needs = ["pre", "post"].map(|when| format!("{when}{}", entry.key())).into();
            written
                .entry(entry.key().into())
                .or_insert(JobDefinition { needs, ..JobDefinition::default() })
                .scripts
                .push(Script::new(&entry.value, Mode::default()));
        } else if entry.key() == "commands" && entry.is_under("env") {
            let job = written.entry(entry.table().join(".")).or_default();
            for line in entry.value.replace("\\\n", " ").lines() {
                // `py38: command` holds for one environment.
                let line = line
                    .split_once(": ")
                    .filter(|(factor, _)| !factor.contains(' '))
                    .map_or(line, |(_, command)| command);
                job.scripts.push(recipe_line(&without_posargs(line), Mode::default()));
            }
        }
    }
    Resolver::jobs(&written, true)
}

/// A line whose failure is ignored if it starts with a dash.
pub(super) fn recipe_line(line: &str, mode: Mode) -> Script {
    let (command, is_ignored) = make::command(line);
    Script {
        limits: is_ignored
            .then(|| Limit::new(Effect::AllowsFailure, "-", ""))
            .into_iter()
            .collect(),
        ..Script::new(command, mode)
    }
}

/// tox reads `{posargs:tests}` as `tests` unless it is given arguments.
fn without_posargs(line: &str) -> String {
    let parts =
        line.split_once("{posargs:").and_then(|(start, rest)| Some((start, rest.split_once('}')?)));
    parts.map_or_else(|| line.into(), |(start, (default, end))| [start, default, end].concat())
}
