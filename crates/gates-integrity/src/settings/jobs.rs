//! Scripts, targets and CI jobs, each reduced to the commands in it that run tests.

use std::collections::{BTreeMap, HashSet};

use super::data::Entry;
use super::shell::{self, Command, Mode};
use super::{Effect, Format, Job, Limit, Settings, commands};
use crate::words::{among, hash};

/// A job as it is written.
#[derive(Default)]
struct Written {
    scripts: Vec<Script>,
    /// The jobs that run before it.
    needs: Vec<String>,
}

struct Script {
    text: String,
    mode: Mode,
    /// What the file around it adds, such as `continue-on-error`.
    limits: Vec<Limit>,
}

impl Script {
    fn new(text: &str, mode: Mode) -> Self {
        Self { text: text.into(), mode, limits: Vec::new() }
    }
}

const STRICT: Mode = Mode { errexit: true, pipefail: false };
/// How many scripts may be read for one file, since jobs that call each other repeat them.
const MAX_SCRIPTS: usize = 5_000;

/// Follows the calls that jobs make to each other.
struct Resolver<'a> {
    written: &'a BTreeMap<String, Written>,
    can_call: bool,
    allowance: usize,
}

impl<'a> Resolver<'a> {
    fn jobs(written: &'a BTreeMap<String, Written>, can_call: bool) -> Vec<Job> {
        let mut resolver = Self { written, can_call, allowance: MAX_SCRIPTS };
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
            let Some(left) = self.allowance.checked_sub(1 + script.text.len() / 1_000) else {
                return;
            };
            self.allowance = left;
            for command in shell::commands(&script.text, script.mode) {
                let around = [outer, &script.limits].concat();
                let (called, run) = (self.called(&command), commands::invocation(&command));
                if !called.is_empty() {
                    let swallowed =
                        command.swallowed_by.map(|joint| Limit::new(Effect::Forgives, joint, ""));
                    let own = run.map_or_else(|| swallowed.into_iter().collect(), |run| run.limits);
                    called
                        .iter()
                        .for_each(|name| self.add(job, name, &[&around[..], &own].concat(), seen));
                } else if let Some(mut run) = run {
                    run.limits.extend(around);
                    job.runs.push(run);
                } else if !commands::is_inert(&command) {
                    job.others.push(command.argv().join(" "));
                }
            }
        }
    }

    fn called(&self, command: &Command) -> Vec<String> {
        let is_caller = self.can_call
            && among(
                command.program(),
                "npm yarn pnpm bun run-s run-p npm-run-all make $(MAKE) just",
            );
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
    let written = Written {
        scripts: vec![Script::new(text, Mode { errexit, pipefail: false })],
        needs: Vec::new(),
    };
    Settings {
        jobs: Resolver::jobs(&BTreeMap::from([(String::new(), written)]), false),
        ..Settings::default()
    }
}

/// The scripts of `package.json` and its kin, and the commands of tox.
pub(super) fn scripts(entries: &[Entry]) -> Vec<Job> {
    let mut written: BTreeMap<String, Written> = BTreeMap::new();
    for entry in entries {
        if entry.table().last().is_some_and(|table| among(table, "scripts tasks")) {
            let needs = ["pre", "post"].map(|when| format!("{when}{}", entry.key())).into();
            written
                .entry(entry.key().into())
                .or_insert(Written { needs, ..Written::default() })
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
                job.scripts.push(recipe_line(line, Mode::default()));
            }
        }
    }
    Resolver::jobs(&written, true)
}

/// A line whose failure is ignored if it starts with a dash.
fn recipe_line(line: &str, mode: Mode) -> Script {
    let command = line.trim_start_matches(['@', '-', '+', ' ', '\t']);
    let is_ignored = line[..line.len() - command.len()].contains('-');
    Script {
        limits: is_ignored.then(|| Limit::new(Effect::Forgives, "-", "")).into_iter().collect(),
        ..Script::new(command, mode)
    }
}

/// A Makefile or a justfile.
pub(super) fn recipes(text: &str, format: Format) -> Settings {
    let text = text.replace("\\\n", " ");
    let lines = || {
        text.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'))
    };
    let is_recipe =
        |line: &str| line.starts_with('\t') || format == Format::Just && line.starts_with(' ');
    let mut variables: BTreeMap<&str, String> = BTreeMap::new();
    for (name, value) in lines().filter(|line| !is_recipe(line)).filter_map(assignment).take(200) {
        let bare = name.trim_end_matches([':', '?', '+', ' ']).trim_start_matches("export ");
        let known =
            variables.get(bare).filter(|_| name.ends_with('+')).cloned().unwrap_or_default();
        let value = if format == Format::Just {
            value.trim().trim_matches(['"', '\''])
        } else {
            value.trim()
        };
        variables.insert(bare, expand(format!("{known} {value}").trim(), &variables));
    }
    let mode = Mode { errexit: false, pipefail: text.contains("pipefail") };
    let (mut written, mut current) = (BTreeMap::<String, Written>::new(), Vec::new());
    let mut settings = Settings::default();
    for line in lines() {
        let expanded = expand(line, &variables);
        if is_recipe(line) {
            for name in &current {
                written
                    .entry(String::clone(name))
                    .or_default()
                    .scripts
                    .push(recipe_line(&expanded.replace("$$", "$"), mode));
            }
        } else if let Some((head, needs)) =
            expanded.split_once(':').filter(|_| assignment(line).is_none())
        {
            let (needs, inline) = needs.split_once(';').unwrap_or((needs, ""));
            let names = head.split_whitespace().take(if format == Format::Just { 1 } else { 8 });
            current = names.map(|name| name.trim_start_matches('@').to_owned()).collect();
            for name in current.iter().filter(|name| !name.starts_with('.')) {
                let job = written.entry(name.clone()).or_default();
                job.needs.extend(needs.split_whitespace().take(64).map(String::from));
                job.scripts.push(recipe_line(inline, mode));
            }
            settings
                .limits
                .extend((head == ".IGNORE").then(|| Limit::new(Effect::Forgives, head, "")));
        }
        let runs_tests = shell::commands(&recipe_line(&expanded, mode).text, mode)
            .iter()
            .any(|command| commands::invocation(command).is_some());
        settings
            .rest
            .extend((!runs_tests).then(|| hash(&line.split_whitespace().collect::<Vec<_>>())));
    }
    for (name, runner) in [("PYTEST_ADDOPTS", "pytest"), ("GOFLAGS", "go")] {
        settings.limits.extend(
            variables.get(name).into_iter().flat_map(|value| commands::options(runner, value)),
        );
    }
    Settings { jobs: Resolver::jobs(&written, true), ..settings }
}

fn assignment(line: &str) -> Option<(&str, &str)> {
    line.split_once('=').filter(|(name, _)| {
        !name.trim_end_matches(':').contains(':')
            && name
                .trim_start_matches("export ")
                .trim_end_matches([':', '?', '+', ' '])
                .split(' ')
                .count()
                == 1
    })
}

fn expand(line: &str, variables: &BTreeMap<&str, String>) -> String {
    let mut line = line.to_owned();
    for (name, value) in variables {
        if line.len() > 2_000 || !line.contains(name) || value.len() > 2_000 {
            continue;
        }
        for spelling in [
            format!("$({name})"),
            format!("${{{name}}}"),
            format!("{{{{{name}}}}}"),
            format!("{{{{ {name} }}}}"),
        ] {
            line = line.replacen(&spelling, value, 4);
        }
    }
    line
}

/// A GitHub or GitLab workflow.
pub(super) fn workflow(entries: &[Entry]) -> Vec<Job> {
    let mut tables: BTreeMap<&[String], Vec<Limit>> = BTreeMap::new();
    for entry in entries {
        // GitLab's `rules` are a list within the job.
        let table = entry
            .table()
            .iter()
            .position(|key| key == "rules")
            .map_or(entry.table(), |at| &entry.path[..at]);
        tables.entry(table).or_default().extend(workflow_limit(entry, entries));
    }
    let triggers =
        || entries.iter().filter(|entry| entry.path.first().is_some_and(|key| key == "on"));
    let is_automatic = |entry: &Entry| {
        among(
            entry.path.get(1).unwrap_or(&entry.value),
            "push pull_request pull_request_target merge_group workflow_call",
        )
    };
    if triggers().next().is_some() && !triggers().any(is_automatic) {
        tables.entry(&[]).or_default().push(Limit::new(Effect::Filters, "on:", ""));
    }
    let pipefail = entries.iter().any(|entry| {
        entry.key() == "script" || entry.key() == "shell" && entry.value.starts_with("bash")
    });
    let mut written: BTreeMap<String, Written> = BTreeMap::new();
    for entry in entries.iter().filter(|entry| among(entry.key(), "run script uses")) {
        let name = entry.path.iter().find(|key| *key != "jobs").cloned().unwrap_or_default();
        let is_setup = entry.key() == "uses"
            && !entry.value.contains("test")
            && !entry.value.contains("/workflows/")
            && !entry.value.starts_with("./");
        let limits = (0..entry.path.len())
            .filter_map(|length| tables.get(&entry.path[..length]))
            .flatten()
            .take(32)
            .cloned()
            .collect();
        let script = Script { limits, ..Script::new(&entry.value, Mode { pipefail, ..STRICT }) };
        written.entry(name).or_default().scripts.extend((!is_setup).then_some(script));
    }
    Resolver::jobs(&written, false)
}

fn workflow_limit(entry: &Entry, all: &[Entry]) -> Option<Limit> {
    let value = entry.value.trim().trim_start_matches("${{").trim_end_matches("}}").trim();
    let is_only_rule = || {
        !all.iter().any(|other| {
            other.path.first() == entry.path.first()
                && other.is_under("rules")
                && other.table() != entry.table()
        })
    };
    let effect = match entry.key() {
        "continue-on-error" | "allow_failure" if value == "true" => Effect::Forgives,
        "if" if value == "false"
            || value.starts_with("false &&")
            || value.ends_with("&& false") =>
        {
            Effect::Filters
        }
        "when" if among(value, "manual never") && (!entry.is_under("rules") || is_only_rule()) => {
            Effect::Filters
        }
        "if" if !among(value, "always() true !cancelled() success()")
            && !entry.is_under("rules") =>
        {
            Effect::Gates
        }
        _ => return None,
    };
    Some(Limit::new(effect, &format!("{}:", entry.key()), value))
}
