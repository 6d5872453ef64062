//! Which commands run tests, and what their options leave out.

use gates_tools::{Call, Family, possible_calls};

use super::Effect::{self, *};
use super::patterns::PACKAGE;
use super::runners::{RUNNERS, Runner};
use super::shell::{self, Command, Mode};
use super::{Limit, TestCommand};
use crate::path::file_name;
use crate::words::{among, has_word};

/// Programs that run no tests, whatever they are given.
const INERT: &str = "echo printf true : exit cd set export ls cat rm mkdir cp mv touch sleep tee tail head grep test [ [[ fi done } \
    pip pip3 apt-get brew git which command";
/// Flags whose value is neither a path to tests nor a filter.
const OTHER_VALUED: &str = "-t -c -C -n -j -o -p -r -W -R --cov --rootdir --config --require --reporter --import --loader --features \
    --target --profile --manifest-path --test-threads --jobs --color --format --timeout -timeout -tags -coverpkg -coverprofile --output-path";

pub(super) fn is_inert(command: &Command) -> bool {
    command.program().is_empty()
        || among(command.program(), INERT)
        || command.argv().iter().take(3).any(|word| among(word, "install add ci"))
            && !command.program().contains("mvn")
}

pub(super) fn test_command(command: &Command) -> Option<TestCommand> {
    let argv = command.argv();
    let only_measures = argv.iter().any(|word| among(word, "--codspeed --benchmark-only"));
    if is_inert(command) || only_measures {
        return None;
    }
    let is_verb = |runner: &Runner, word: &String| {
        among(word, runner.verbs)
            || runner.family == Family::Task
                && !word.starts_with('-')
                && has_word(word, "test tests")
                && !has_word(word, "watch build lint")
    };
    let words: Vec<_> = argv.iter().map(|word| program(word)).collect();
    let family = |call: Call<'_>| match call.name() {
        "--test" => Some(Family::JavaScript),
        _ => call.program()?.family,
    };
    let families: Vec<_> = possible_calls(&words).map(family).collect();
    let (runner, arguments) = RUNNERS.iter().find_map(|runner| {
        let at = families.iter().position(|family| *family == Some(runner.family))?;
        let is_node = argv[at] != "--test" || among(file_name(&argv[0]), "node tsx c8 nyc npx");
        let arguments = &argv[at + 1..];
        (is_node && (runner.verbs.is_empty() || arguments.iter().any(|word| is_verb(runner, word))))
            .then_some((runner, arguments))
    })?;
    let mut limits = runner.limits(arguments);
    for (name, value) in command.words.iter().filter_map(|word| word.split_once('=')) {
        match name {
            "PYTEST_ADDOPTS" | "GOFLAGS" => limits.extend(options(runner.family, value)),
            "--lines" | "--branches" | "--functions" | "--statements"
                if runner.family != Family::Coverage =>
            {
                limits.push(Limit::new(Floor, name, value))
            }
            _ => {}
        }
    }
    limits.extend(surrounding_limits(command));
    Some(TestCommand { runner: runner.family, text: argv.join(" "), limits })
}

/// The program that a word stands for, if it is a script or the usual variable for one.
fn program(word: &str) -> &str {
    match file_name(word) {
        "$(GO)" | "$GO" => "go",
        "$(CARGO)" => "cargo",
        "$(MAKE)" => "make",
        name => name.trim_end_matches(".js"),
    }
}

/// The limits in what a command passes to a script or a target.
pub(super) fn passed_on(command: &Command) -> Vec<Limit> {
    let task = RUNNERS.iter().filter(|runner| runner.family == Family::Task);
    task.flat_map(|runner| runner.limits(command.argv()))
        .chain(surrounding_limits(command))
        .collect()
}

/// The limits that come from the commands around this one.
fn surrounding_limits(command: &Command) -> impl Iterator<Item = Limit> {
    let swallowed = command.swallowed_by.map(|connector| Limit::new(AllowsFailure, connector, ""));
    let cut_off = (!command.is_reached).then(|| Limit::new(Filters, "an earlier command", ""));
    swallowed.into_iter().chain(cut_off)
}

/// The limits in options that are given to every run of `family`.
pub(super) fn options(family: Family, text: &str) -> Vec<Limit> {
    let words: Vec<_> = shell::commands(text, Mode::default())
        .into_iter()
        .flat_map(|command| command.words)
        .collect();
    RUNNERS
        .iter()
        .filter(|known| known.family == family)
        .flat_map(|runner| runner.limits(&words))
        .collect()
}

impl Runner {
    fn limits(&self, arguments: &[String]) -> Vec<Limit> {
        let effect = |table: &[(Effect, &str)], flag: &str| {
            table.iter().find(|(_, flags)| among(flag, flags)).map(|(effect, _)| *effect)
        };
        let (mut limits, mut words) = (Vec::new(), arguments.iter().map(String::as_str).peekable());
        while let Some(word) = words.next() {
            let (flag, attached) = self.split_flag(word);
            let setting =
                attached.or(words.peek().copied()).filter(|_| among(flag, "-o --override-ini"));
            let overridden = setting.and_then(|setting| setting.split_once('='));
            if let Some(effect) = effect(self.switches, word) {
                let flag = if word == "--all" { "--workspace" } else { word };
                limits.push(Limit::new(effect, flag, ""));
            } else if let Some(effect) = effect(self.valued, flag) {
                let value = attached.or_else(|| words.next()).unwrap_or_default();
                limits.push(Limit::new(effect, flag, value));
            } else if let Some(("testpaths" | "python_files", paths)) = overridden {
                limits.extend(paths.split(' ').map(|path| Limit::new(Selects, word, path)));
            } else if among(word, OTHER_VALUED) || word.ends_with(['>', '<']) {
                words.next_if(|value| !value.starts_with('-'));
            } else if word.contains("grep -v") {
                limits.push(Limit::new(Filters, "grep -v", word));
            } else if is_selector(word) && !among(word, self.verbs) {
                limits.extend(self.selection(word));
            }
        }
        limits
    }

    /// A flag, and its value if that is in the same word: `--flag=value`, or pytest's `-kname`.
    fn split_flag<'w>(&self, word: &'w str) -> (&'w str, Option<&'w str>) {
        let is_joined = self.family == Family::Pytest
            && word.len() > 2
            && (word.starts_with("-k") || word.starts_with("-m"));
        match word.split_once('=') {
            Some((flag, value)) => (flag, Some(value)),
            None if is_joined => (&word[..2], Some(&word[2..])),
            None => (word, None),
        }
    }

    fn selection(&self, word: &str) -> Option<Limit> {
        let names_a_class = self.family == Family::Unittest
            && word.split('.').any(|part| part.starts_with(char::is_uppercase));
        let effect = self.argument?;
        Some(Limit::new(
            if word.contains("::") || names_a_class { Filters } else { effect },
            "",
            &self.path(word),
        ))
    }

    /// An argument as a pattern over paths.
    fn path(&self, word: &str) -> String {
        match self.family {
            Family::Go => word
                .strip_suffix("...")
                .map_or_else(|| format!("{PACKAGE}{word}"), |folder| format!("{folder}**")),
            Family::Unittest if !word.contains('/') && !word.ends_with(".py") => {
                word.replace('.', "/")
            }
            _ => word.into(),
        }
    }
}

/// Whether a word may be a path or a name, and is no flag, variable, redirection or number.
fn is_selector(word: &str) -> bool {
    let is_plain = !word.contains(['{', '>', '<', '=']) && word.parse::<f64>().is_err();
    !word.starts_with(['-', '+'])
        && !word.contains('$')
        && !among(word, "run discover watch")
        && (is_plain || word.contains('*'))
}
