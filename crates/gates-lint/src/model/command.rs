//! One command: its redirections, its assignments, and the choice of a model for it.

use std::mem::{replace, take};
use std::rc::Rc;

use super::expand::{discard_substitution, substitutes};
use super::path::{File, Flow};
use super::{MAX_STEPS, Path, Simulation, Status, Text, UNKNOWN};
use crate::shell::{Command, CommandKind, MAX_DEPTH, Redirect, Word};

/// A simple command, expanded.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub span: &'a str,
    pub name: &'a str,
    pub arguments: &'a [Text],
}

impl<'a> Call<'a> {
    pub(super) fn words(&self) -> impl DoubleEndedIterator<Item = &'a str> + use<'a> {
        self.arguments.iter().map(|argument| argument.typical.as_str())
    }

    pub(super) fn operands(&self) -> impl DoubleEndedIterator<Item = &'a str> + use<'a> {
        self.words().filter(|word| !word.starts_with('-'))
    }

    pub(super) fn has(&self, options: &[&str]) -> bool {
        self.words().any(|word| options.contains(&word.split('=').next().unwrap_or(word)))
    }

    /// Whether a one-letter option is given, alone or in a cluster.
    pub(super) fn flag(&self, letter: char) -> bool {
        let mut clusters = self.words().filter_map(|word| word.strip_prefix('-'));
        clusters.any(|cluster| !cluster.starts_with('-') && cluster.contains(letter))
    }

    pub(super) fn after(&self, options: &[&str]) -> Option<&'a Text> {
        self.arguments.get(self.words().position(|word| options.contains(&word))? + 1)
    }
}

#[derive(Clone)]
enum Sink {
    Out,
    Err,
    Null,
    File(String),
}

impl Simulation {
    pub(super) fn command(&mut self, command: &Command<'_>, path: Path) -> Vec<Path> {
        self.steps += 1 + command.span.len() / 256;
        if self.steps > MAX_STEPS || self.depth > MAX_DEPTH || self.unmodelled {
            self.truncated = true;
            return Vec::new();
        }
        // Bash's `((n += 1))` parses as two subshells.
        self.unmodelled |= command.span.starts_with("((");
        self.depth += 1;
        let paths = match &command.kind {
            CommandKind::Simple { assignments, words } => {
                self.simple(command, assignments, words, path)
            }
            kind => self.redirected(command, path, |sim, path| sim.compound(kind, path)),
        };
        self.depth -= 1;
        paths
    }

    fn compound(&mut self, kind: &CommandKind<'_>, mut path: Path) -> Vec<Path> {
        match kind {
            CommandKind::Group(body) => self.script(body, path),
            CommandKind::Subshell(body) => self.subshell(path, |sim, path| sim.script(body, path)),
            CommandKind::If { condition, then, otherwise } => {
                self.branch([condition, then, otherwise], path)
            }
            CommandKind::For { variable, items, body } => {
                self.for_loop(variable, items, body, path)
            }
            CommandKind::While { until, condition, body } => {
                self.while_loop(*until, condition, body, path)
            }
            CommandKind::Case { subject, arms } => self.case(subject, arms, path),
            CommandKind::Function { name, body } => {
                path.shell.functions.insert((*name).into(), (*body).into());
                vec![path.ending(Status::OK)]
            }
            CommandKind::Simple { .. } => self.give_up(),
        }
    }

    fn simple(
        &mut self,
        command: &Command<'_>,
        assignments: &[(&str, Word<'_>)],
        words: &[Word<'_>],
        path: Path,
    ) -> Vec<Path> {
        let before = path.status;
        if words.is_empty() {
            let mut paths = vec![path.ending(Status::OK)];
            for (name, word) in assignments {
                self.unmodelled |= *name == "IFS";
                paths = self.then(paths, |sim, path| {
                    let assign = |(mut path, value): (Path, Text)| {
                        path.set(name, value);
                        path
                    };
                    sim.value(word, before, path).into_iter().map(assign).collect()
                });
            }
            return self
                .then(paths, |sim, path| sim.redirected(command, path, |_, path| vec![path]));
        }
        self.approximate |= assignments.iter().any(|(_, word)| substitutes(word));
        let mut paths = Vec::new();
        for (mut path, arguments) in self.expand(words, path) {
            discard_substitution(&mut path, words);
            let step = |sim: &mut Self, path| sim.invoke(command.span, &arguments, path);
            paths.extend(self.redirected(command, path.ending(before), step));
        }
        paths
    }

    pub(super) fn invoke(&mut self, span: &str, words: &[Text], mut path: Path) -> Vec<Path> {
        let Some((name, arguments)) = words.split_first() else {
            return self.give_up();
        };
        let call = Call { span, name: &name.typical, arguments };
        if let Some(body) = path.shell.functions.get(call.name).cloned() {
            for (index, argument) in arguments.iter().take(9).enumerate() {
                path.set(&(index + 1).to_string(), argument.clone());
            }
            self.approximate = true;
            let mut paths = self.source(&body, path);
            paths
                .iter_mut()
                .filter(|p| p.flow == Flow::Return)
                .for_each(|p| p.flow = Flow::Running);
            return paths;
        }
        self.builtin(call, path)
    }

    fn redirected(
        &mut self,
        command: &Command<'_>,
        mut path: Path,
        step: impl Fn(&mut Self, Path) -> Vec<Path>,
    ) -> Vec<Path> {
        if command.redirects.is_empty() {
            return step(self, path);
        }
        let (mut paths, mut sinks) = (Vec::new(), [Sink::Out, Sink::Err]);
        let input = path.input.clone();
        for redirect in &command.redirects {
            match redirect {
                Redirect::Duplicate { fd, onto } => {
                    sinks[usize::from(*fd == 2)] = sinks[usize::from(*onto == 2)].clone();
                }
                Redirect::Write { fd, append, file } => {
                    let sink = match self.operand(file, &path).typical.as_str() {
                        "/dev/null" => Sink::Null,
                        "/dev/stdout" => sinks[0].clone(),
                        "/dev/stderr" => sinks[1].clone(),
                        name => {
                            paths.push(path.rare_error());
                            self.approximate |= name.contains(UNKNOWN);
                            let old = if *append { Text::unknown() } else { Text::default() };
                            path = path.with_file(name, File::Written(Rc::new(old)));
                            Sink::File(name.into())
                        }
                    };
                    if *fd == 3 {
                        // `&>` is bash's; a plain `sh` runs the command in the background.
                        self.approximate = true;
                        sinks[1] = sink.clone();
                    }
                    sinks[usize::from(*fd == 2)] = sink;
                }
                Redirect::Read(file) => {
                    let name = self.operand(file, &path).typical;
                    paths.extend(path.lacking(&name, command.span, Status::Failed));
                    path.input = Some(Rc::new(path.content(&name)));
                    path = path.observing();
                }
                Redirect::Heredoc { body, expands } => {
                    let literal = !expands || !body.contains(['$', '`', '\\']);
                    let text = if literal { Text::literal(body) } else { Text::unknown() };
                    self.approximate |= body.contains('\t');
                    path.input = Some(Rc::new(text));
                }
                Redirect::HereString(word) => {
                    self.approximate = true;
                    path.input = Some(Rc::new(self.operand(word, &path).line()));
                }
            }
        }
        let (out, err) = (take(&mut path.out), take(&mut path.err));
        let unopened = replace(&mut paths, step(self, path));
        for path in &mut paths {
            let printed =
                [replace(&mut path.out, out.clone()), replace(&mut path.err, err.clone())];
            // How two streams interleave is not tracked.
            self.approximate |=
                printed.iter().all(|text| text.exact().is_some_and(|t| !t.is_empty()));
            for (sink, text) in sinks.iter().zip(&printed) {
                deliver(path, sink, text);
            }
            path.input.clone_from(&input);
        }
        paths.extend(unopened);
        paths
    }

    /// The text of a redirection's word, whose substitutions are not followed.
    fn operand(&mut self, word: &Word<'_>, path: &Path) -> Text {
        if substitutes(word) {
            return Text::unknown();
        }
        self.value(word, path.status, path.clone()).pop().map_or_else(Text::unknown, |(_, t)| t)
    }
}

fn deliver(path: &mut Path, sink: &Sink, text: &Text) {
    match sink {
        Sink::Out => path.out.push(text),
        Sink::Err => path.err.push(text),
        Sink::Null => {}
        Sink::File(name) => {
            let mut content = path.written(name).cloned().unwrap_or_default();
            content.push(text);
            *path = take(path).with_file(name, File::Written(Rc::new(content)));
        }
    }
}
