//! Makefiles and justfiles.

use std::collections::BTreeMap;

use gates_tools::Family;
use gates_tools::make::{self, Line};

use super::jobs::{JobDefinition, Resolver, recipe_line};
use super::shell::{self, Mode};
use super::{Effect, Format, Limit, Settings, commands};
use crate::words::hash;

const MAX_VARIABLES: usize = 200;
/// A longer line or value is left as it is, so that variables cannot multiply each other.
const MAX_EXPANSION: usize = 2_000;

pub(super) fn read(text: &str, format: Format) -> Settings {
    let lines = make::lines(text);
    let variables = Variables::read(&lines, format);
    let mode = Mode { errexit: false, pipefail: text.contains("pipefail") };

    let mut settings = Settings { limits: variables.limits(), ..Settings::default() };
    let (mut written, mut targets) =
        (BTreeMap::<String, JobDefinition>::new(), Vec::<String>::new());
    for line in &lines {
        let expanded = variables.expand(line);
        let (needs, command) = match parse(&expanded, format) {
            Line::Recipe(recipe) => ("", recipe),
            Line::Rule { targets: head, prerequisites, recipe } => {
                let ignores =
                    (head == ".IGNORE").then(|| Limit::new(Effect::AllowsFailure, head, ""));
                settings.limits.extend(ignores);
                // What follows a recipe's name in a justfile is its parameters.
                let names =
                    head.split_whitespace().take(if format == Format::Just { 1 } else { 8 });
                targets = names
                    .filter(|name| !name.starts_with('.'))
                    .map(|name| name.trim_start_matches('@').into())
                    .collect();
                (prerequisites, recipe)
            }
            Line::Assignment { .. } | Line::Other => ("", ""),
        };
        let script = || recipe_line(&command.replace("$$", "$"), mode);
        for target in &targets {
            let job = written.entry(target.clone()).or_default();
            job.needs.extend(needs.split_whitespace().take(64).map(String::from));
            job.scripts.extend((!command.is_empty()).then(script));
        }
        let commands = shell::commands(&script().text, mode);
        if !commands.iter().any(|command| commands::test_command(command).is_some()) {
            settings.rest.push(hash(&line.split_whitespace().collect::<Vec<_>>()));
        }
    }
    Settings { jobs: Resolver::jobs(&written, true), ..settings }
}

/// A justfile reads as a Makefile whose recipes may be indented with spaces.
fn parse(line: &str, format: Format) -> Line<'_> {
    if format == Format::Just && line.starts_with(' ') {
        Line::Recipe(line)
    } else {
        Line::parse(line)
    }
}

#[derive(Default)]
struct Variables<'a>(BTreeMap<&'a str, String>);

impl<'a> Variables<'a> {
    fn read(lines: &'a [String], format: Format) -> Self {
        let mut variables = Self::default();
        let assignments = lines.iter().filter_map(|line| match parse(line, format) {
            Line::Assignment { name, appends, value } => Some((name, appends, value)),
            _ => None,
        });
        for (name, appends, value) in assignments.take(MAX_VARIABLES) {
            let start = variables.0.get(name).filter(|_| appends).map_or("", String::as_str);
            let value =
                if format == Format::Just { value.trim_matches(['"', '\'']) } else { value };
            let value = variables.expand(format!("{start} {value}").trim());
            variables.0.insert(name, value);
        }
        variables
    }

    fn expand(&self, line: &str) -> String {
        let mut line = line.to_owned();
        if !line.contains(['$', '{']) {
            return line;
        }
        for (name, value) in &self.0 {
            if line.len().max(value.len()) <= MAX_EXPANSION && line.contains(name) {
                for (open, close) in [("$(", ")"), ("${", "}"), ("{{", "}}"), ("{{ ", " }}")] {
                    line = line.replacen(&[open, name, close].concat(), value, 4);
                }
            }
        }
        line
    }

    /// The limits in the variables that tools read for themselves.
    fn limits(&self) -> Vec<Limit> {
        let readers = [
            ("PYTEST_ADDOPTS", Family::Pytest),
            ("GOFLAGS", Family::Go),
            ("MAKEFLAGS", Family::Task),
        ];
        let options = |(name, runner)| Some(commands::options(runner, self.0.get(name)?));
        readers.into_iter().filter_map(options).flatten().collect()
    }
}
