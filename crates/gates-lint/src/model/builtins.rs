//! The shell's own commands, and the programs that only run another one.

use gates_tools::{Kind, is_kind};

use super::command::Call;
use super::path::{File, Flow, Shell};
use super::{COUNT, Origin, Path, Simulation, Status, Text, UNKNOWN};
use crate::shell::is_name;

impl Simulation {
    pub(super) fn builtin(&mut self, call: Call<'_>, mut path: Path) -> Vec<Path> {
        match call.name.trim_start_matches("/usr").trim_start_matches("/bin/") {
            "true" | ":" => vec![path.ending(Status::OK)],
            "false" => vec![path.ending(Status::Code(1))],
            "echo" => vec![path.printing(&echo(call.arguments)).ending(Status::OK)],
            "printf" => match printf(call.arguments) {
                Some(text) => vec![path.printing(&text).ending(Status::OK)],
                None => vec![path.rare_error(), path.printing(&Text::unknown()).ending(Status::OK)],
            },
            "exit" => leave(call, Flow::Exit, path),
            "return" => leave(call, Flow::Return, path),
            "break" | "continue" => {
                self.approximate = true;
                path.flow = if call.name == "break" { Flow::Break } else { Flow::Continue };
                vec![path.ending(Status::OK)]
            }
            "test" | "[" | "[[" => self.test(call, path),
            "set" | "export" if call.words().all(|word| matches!(word, "-p" | "-o")) => {
                self.program(call, path)
            }
            "set" => {
                self.set_options(call, &mut path.shell);
                vec![path.ending(Status::OK)]
            }
            "export" | "local" | "declare" | "readonly" | "unset" | "read" => {
                self.approximate |= call.name != "export";
                for argument in call.arguments {
                    match argument.typical.split_once('=') {
                        Some((name, _)) if is_name(name) => {
                            let value =
                                |text: &str| text.split_once('=').map_or(text, |p| p.1).into();
                            path.set(name, argument.map(value));
                        }
                        _ if call.name == "export" => {}
                        _ => path.set(&argument.typical, Text::unknown()),
                    }
                }
                let ended = (call.name == "read").then(|| path.clone().ending(Status::Failed));
                ended.into_iter().chain([path.ending(Status::OK)]).collect()
            }
            "trap" if !call.words().any(|w| w.contains("exit") || w.contains("echo")) => {
                self.approximate = true;
                vec![path.ending(Status::OK)]
            }
            "." | "source" if call.span.contains("env") || call.span.contains("activate") => {
                self.approximate = true;
                vec![path.clone().ending(Status::OK), path.rare_error()]
            }
            "." | "source" | "eval" | "exec" | "trap" | "alias" | "shift" | "let" => self.give_up(),
            "cd" | "pushd" | "popd" | "mkdir" | "rm" | "sleep" | "touch" | "chmod" | "kill"
            | "pkill" => self.utility(call, path),
            name if is_kind(name, Kind::Shell) && call.flag('c') => self.inner_shell(call, path),
            name if is_kind(name, Kind::Wrapper) => self.wrapper(call, path),
            name => self.program(Call { name, ..call }, path),
        }
    }

    fn set_options(&mut self, call: Call<'_>, shell: &mut Shell) {
        let mut enable = true;
        for word in call.words() {
            match word {
                "errexit" => shell.errexit = enable,
                "pipefail" => shell.pipefail = enable,
                _ if word.starts_with("--") => {}
                _ if word.starts_with(['-', '+']) => {
                    enable = word.starts_with('-');
                    if word.contains('e') {
                        shell.errexit = enable;
                    }
                }
                _ => {}
            }
            // Other options trace, or stop at an unset variable; not every `sh` has `pipefail`.
            self.approximate |= !matches!(word, "-e" | "+e" | "-c" | "-ec" | "-ce");
        }
    }

    fn utility(&mut self, call: Call<'_>, mut path: Path) -> Vec<Path> {
        let rare_error = path.rare_error();
        for operand in call.operands() {
            if matches!(call.name, "touch" | "mkdir") {
                path = path.with_file(operand, File::Present);
            }
        }
        if matches!(call.name, "cd" | "pushd" | "popd" | "rm") {
            path.files.clear();
        }
        if matches!(call.name, "cd" | "pushd" | "popd") {
            let relative = call.operands().next().filter(|to| !to.starts_with(['/', '~']));
            let step = relative.map_or(UNKNOWN.into(), |to| to.trim_end_matches('/').to_owned());
            path.shell.folder = format!("{}{step}/", path.shell.folder).into();
        }
        if call.has(&["-", "-0", "--verbose"])
            || call.flag('v')
            || matches!(call.name, "pushd" | "popd")
        {
            return self.program(call, path);
        }
        vec![path.ending(Status::OK), rare_error]
    }

    fn inner_shell(&mut self, call: Call<'_>, path: Path) -> Vec<Path> {
        let is_source = |word: &str| !word.starts_with(['-', '+']) && word != "pipefail";
        let (options, rest) =
            call.arguments.split_at(call.words().position(is_source).unwrap_or(0));
        let call = Call { arguments: options, ..call };
        let Some(source) = rest.first().and_then(Text::exact).filter(|_| call.flag('c')) else {
            return self.program(Call { arguments: rest, ..call }, path);
        };
        self.subshell(path, |sim, mut path| {
            let Shell { captured, folder, .. } = path.shell;
            path.shell = Shell { captured, folder, ..Shell::default() };
            sim.set_options(call, &mut path.shell);
            sim.source(source, path.ending(Status::OK))
        })
    }

    fn wrapper(&mut self, call: Call<'_>, path: Path) -> Vec<Path> {
        let is_setting = |word: &str| {
            word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) || word.contains('=')
        };
        let start = call.words().position(|word| !is_setting(word));
        let Some(start) = start.filter(|start| call.arguments.len() - start < 64) else {
            return self.program(call, path);
        };
        let rare_error = path.rare_error();
        self.approximate |= call.name == "time";
        let mut paths =
            self.subshell(path, |sim, p| sim.invoke(call.span, &call.arguments[start..], p));
        paths.push(rare_error);
        paths
    }
}

fn leave(call: Call<'_>, flow: Flow, mut path: Path) -> Vec<Path> {
    path.flow = flow;
    let Some(code) = call.arguments.first() else {
        return vec![path];
    };
    match code.exact().and_then(|code| code.parse().ok()) {
        Some(code) => vec![path.ending(Status::Code(code))],
        None if code.sure.chars().eq([COUNT]) => vec![path.ending(Status::Failed)],
        None => [Status::OK, Status::Failed].map(|s| path.clone().guessing().ending(s)).into(),
    }
}

fn echo(arguments: &[Text]) -> Text {
    let option = arguments.first().and_then(Text::exact).filter(|o| matches!(*o, "-n" | "-e"));
    let mut text = Text::default();
    for (index, argument) in arguments.iter().skip(usize::from(option.is_some())).enumerate() {
        text.push(&Text::literal(if index > 0 { " " } else { "" }));
        text.push(argument);
    }
    // Shells disagree about `-e` and about escapes.
    if text.sure.contains('\\') || option == Some("-e") {
        text = Text::like(&text.typical.replace("\\n", "\n"), text.origin);
    }
    if option == Some("-n") { text } else { text.line() }
}

fn printf(arguments: &[Text]) -> Option<Text> {
    let (format, mut values) = arguments.split_first()?;
    let format = format.exact().filter(|format| !format.starts_with('-'))?;
    let mut text = Text::default();
    for _ in 0..64 {
        let left = values.len();
        let mut chars = format.chars();
        while let Some(c) = chars.next() {
            let piece = match (c, if matches!(c, '%' | '\\') { chars.next() } else { None }) {
                ('\\', Some('n')) => Text::literal("\n"),
                ('\\', Some('t')) => Text::literal("\t"),
                ('%', Some('%')) => Text::literal("%"),
                ('%', Some(kind @ ('s' | 'd'))) => {
                    let value = values.split_off_first().cloned().unwrap_or_default();
                    let number = value.origin == Origin::Count
                        || value.sure.parse::<u32>().is_ok_and(|n| n.to_string() == value.sure);
                    (kind == 's' || number).then_some(value)?
                }
                ('%' | '\\', _) => return None,
                _ => Text::literal(c.encode_utf8(&mut [0; 4])),
            };
            text.push(&piece);
        }
        if values.is_empty() || values.len() == left {
            return Some(text);
        }
    }
    None
}
