//! Makefiles and justfiles.

use std::collections::BTreeMap;

use gates_tools::Family;

use super::jobs::{Resolver, Written, recipe_line};
use super::shell::{self, Mode};
use super::{Effect, Format, Limit, Settings, commands};
use crate::words::hash;

const MAX_VARIABLES: usize = 200;
/// A longer line or value is left as it is, so that variables cannot multiply each other.
const MAX_EXPANSION: usize = 2_000;

pub(super) fn read(text: &str, format: Format) -> Settings {
    let text = text.replace("\\\n", " ");
    let is_code = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let is_recipe =
        |line: &str| line.starts_with('\t') || format == Format::Just && line.starts_with(' ');
    let lines: Vec<_> = text.lines().filter(is_code).collect();
    let variables = Variables::read(lines.iter().copied().filter(|line| !is_recipe(line)), format);
    let mode = Mode { errexit: false, pipefail: text.contains("pipefail") };

    let mut settings = Settings { limits: variables.limits(), ..Settings::default() };
    let (mut written, mut targets) = (BTreeMap::<String, Written>::new(), Vec::<String>::new());
    for line in lines {
        let expanded = variables.expand(line);
        let (mut needs, mut command) = ("", "");
        if is_recipe(line) {
            command = &expanded;
        } else if let Some((head, rest)) =
            expanded.split_once(':').filter(|_| assignment(line).is_none())
        {
            settings
                .limits
                .extend((head == ".IGNORE").then(|| Limit::new(Effect::Forgives, head, "")));
            // What follows a recipe's name in a justfile is its parameters.
            let names = head.split_whitespace().take(if format == Format::Just { 1 } else { 8 });
            targets = names
                .filter(|name| !name.starts_with('.'))
                .map(|name| name.trim_start_matches('@').into())
                .collect();
            (needs, command) = rest.split_once(';').unwrap_or((rest, ""));
        }
        let script = || recipe_line(&command.replace("$$", "$"), mode);
        for target in &targets {
            let job = written.entry(target.clone()).or_default();
            job.needs.extend(needs.split_whitespace().take(64).map(String::from));
            job.scripts.extend((!command.is_empty()).then(script));
        }
        let commands = shell::commands(&script().text, mode);
        if !commands.iter().any(|command| commands::invocation(command).is_some()) {
            settings.rest.push(hash(&line.split_whitespace().collect::<Vec<_>>()));
        }
    }
    Settings { jobs: Resolver::jobs(&written, true), ..settings }
}

struct Assignment<'a> {
    name: &'a str,
    appends: bool,
    value: &'a str,
}

fn assignment(line: &str) -> Option<Assignment<'_>> {
    let (head, value) = line.split_once('=')?;
    let name = head.trim_start_matches("export ").trim_end_matches([':', '?', '+', ' ']);
    (!name.contains([':', ' '])).then(|| Assignment {
        name,
        appends: head.ends_with('+'),
        value: value.trim(),
    })
}

#[derive(Default)]
struct Variables<'a>(BTreeMap<&'a str, String>);

impl<'a> Variables<'a> {
    fn read(lines: impl Iterator<Item = &'a str>, format: Format) -> Self {
        let mut variables = Self::default();
        for Assignment { name, appends, value } in lines.filter_map(assignment).take(MAX_VARIABLES)
        {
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
