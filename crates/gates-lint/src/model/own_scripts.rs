//! Steps into the project's own scripts, where their files have been supplied.

use std::rc::Rc;

use gates_tools::make::FILE_NAMES;
use gates_tools::{Kind, is_kind};

use super::command::Call;
use super::path::Shell;
use super::{Path, Simulation, Status, Text, UNKNOWN};
use crate::scripts::{make, npm};
use crate::wording::among;

/// Scripts may call themselves.
const MAX_CALLER_DEPTH: usize = 8;
const MAX_SCRIPT_BYTES: usize = 32 * 1024;

/// Shell text that a command stands for.
struct OwnScript<'a> {
    file: String,
    source: String,
    /// `$1` and onward.
    arguments: &'a [Text],
    /// A task runner prints the commands that it runs.
    is_echoed: bool,
}

impl Simulation {
    /// `None` if `call` runs no script of the project's that can be read.
    pub(super) fn own_script(&mut self, call: Call<'_>, path: &Path) -> Option<Vec<Path>> {
        if self.depth > MAX_CALLER_DEPTH {
            return None;
        }
        let OwnScript { file, source, arguments, is_echoed } =
            self.entry(call, &path.shell.folder)?;
        // Bash's `+=` would be taken for a program, and so lose a tally of failures.
        if source.len() > MAX_SCRIPT_BYTES || source.contains("+=") {
            return None;
        }
        self.approximate = true;
        self.entered.push(file);
        Some(self.subshell(path.clone(), |sim, mut path| {
            let Shell { captured, folder, .. } = path.shell;
            path.shell = Shell { captured, folder, ..Shell::default() };
            for (index, argument) in arguments.iter().take(9).enumerate() {
                path.set(&(index + 1).to_string(), argument.clone());
            }
            let path = if is_echoed { path.printing(&Text::unknown().line()) } else { path };
            sim.source(&source, path.ending(Status::OK))
        }))
    }

    fn entry<'a>(&mut self, call: Call<'a>, folder: &str) -> Option<OwnScript<'a>> {
        let words: Vec<&str> = call.words().collect();
        let task = |file: &str, source| OwnScript {
            file: format!("{folder}{file}"),
            source,
            arguments: &[],
            is_echoed: true,
        };
        match call.name {
            "npm" | "pnpm" | "yarn" | "bun" => {
                let name = npm::named(call.name, &words)?;
                let manifest = self.file(folder, "package.json")?;
                Some(task("package.json", npm::source(&manifest, name)?))
            }
            "make" => {
                let ([target] | ["-s", target]) = words[..] else { return None };
                let texts = FILE_NAMES.map(|name| Some((name, self.file(folder, name)?)));
                let (name, text) = texts.into_iter().flatten().next()?;
                self.steps += text.len() / 1024;
                Some(task(name, make::source(&text, target)?))
            }
            shell if is_kind(shell, Kind::Shell) => {
                let at = words.iter().position(|word| !word.starts_with('-'))?;
                words[..at]
                    .iter()
                    .all(|option| among("-e -u -x -eu -ex -eux", option))
                    .then_some(())?;
                let text = self.file(folder, words[at])?;
                Some(script(folder, words[at], &words[..at], &text, &call.arguments[at + 1..]))
            }
            name if name.contains('/') => {
                let text = self.file(folder, name)?;
                let first = text.lines().next()?.strip_prefix("#!")?;
                let mut words = first.split_whitespace();
                words.find(|word| is_kind(word.rsplit('/').next().unwrap_or(word), Kind::Shell))?;
                Some(script(folder, name, &Vec::from_iter(words), &text, call.arguments))
            }
            _ => None,
        }
    }

    /// The text of a file, which is noted as wanted if it has not been asked for.
    fn file(&mut self, folder: &str, name: &str) -> Option<Rc<str>> {
        let path = format!("{folder}{}", name.trim_start_matches("./"));
        if path.contains(UNKNOWN) || name.starts_with(['/', '~']) {
            return None;
        }
        self.files.get(&path).cloned().unwrap_or_else(|| {
            self.wanted.insert(path);
            None
        })
    }
}

fn script<'a>(
    folder: &str,
    name: &str,
    options: &[&str],
    text: &str,
    arguments: &'a [Text],
) -> OwnScript<'a> {
    let options: String = options.iter().map(|option| format!("set {option}\n")).collect();
    let file = format!("{folder}{}", name.trim_start_matches("./"));
    OwnScript { file, source: options + &text.replace("\r\n", "\n"), arguments, is_echoed: false }
}
