//! Lists, `&&` and `||`, pipelines, subshells and branches: where a status goes.

use std::mem::{replace, take};
use std::rc::Rc;

use super::path::Flow;
use super::{FaultKind, LossCause, Path, Simulation, Status, Text};
use crate::shell::{self, Command, CommandKind, Connector, Pipeline, Script, Statement, Word};

impl Simulation {
    pub(super) fn script(&mut self, script: &[Statement<'_>], start: Path) -> Vec<Path> {
        let mut paths = vec![start];
        let mut previous: Option<&Statement<'_>> = None;
        for statement in script {
            paths = self.then(paths, |sim, mut path| {
                if let Some(dropped) = previous.filter(|_| !path.succeeded()) {
                    if is_assertion(dropped) && !reads_status(statement) {
                        path = path.faulting(FaultKind::Checker, dropped.span);
                    }
                    let exempt = path.shell.errexit && !path.shell.tested;
                    let cause =
                        if exempt { LossCause::ErrexitExemption } else { LossCause::Sequence };
                    path.discard_status(cause, dropped.span);
                }
                sim.statement(statement, path)
            });
            previous = Some(statement);
        }
        paths
    }

    /// Interprets shell text met on the way: a function's body or the string of `sh -c`.
    pub(super) fn source(&mut self, source: &str, path: Path) -> Vec<Path> {
        self.steps += source.len() / 64;
        match shell::parse(source) {
            Ok(script) => self.script(&script, path),
            Err(_) => self.give_up(),
        }
    }

    fn statement(&mut self, statement: &Statement<'_>, start: Path) -> Vec<Path> {
        if statement.background {
            self.approximate = true;
            return vec![start.printing(&Text::unknown()).ending(Status::OK)];
        }
        let earlier_faults = start.faults.len();
        let mut paths = vec![start];
        let mut previous = "";
        for (index, (connector, pipeline)) in statement.pipelines.iter().enumerate() {
            let tested = pipeline.negated || index + 1 < statement.pipelines.len();
            paths = self.then(paths, |sim, mut path| {
                if index > 0 && path.succeeded() != (*connector == Connector::And) {
                    return vec![path];
                }
                let step = |sim: &mut Self, path| sim.tested_pipeline(pipeline, tested, path);
                if *connector == Connector::And {
                    return step(sim, path);
                }
                path.discard_status(LossCause::Fallback, previous);
                sim.alternative(earlier_faults, path, step)
            });
            previous = pipeline.span;
        }
        paths
    }

    /// Runs what follows a failure. If that checks something itself, that decides the result.
    fn alternative(
        &mut self,
        earlier_faults: usize,
        path: Path,
        step: impl FnOnce(&mut Self, Path) -> Vec<Path>,
    ) -> Vec<Path> {
        let (observations, faults) = (path.observations, path.faults.len());
        let mut paths = step(self, path);
        for path in paths.iter_mut().filter(|path| path.observations > observations) {
            let end = faults.min(path.faults.len());
            path.faults.drain(earlier_faults.min(end)..end);
        }
        paths
    }

    fn tested_pipeline(
        &mut self,
        pipeline: &Pipeline<'_>,
        tested: bool,
        mut path: Path,
    ) -> Vec<Path> {
        let outer = path.shell.tested;
        path.shell.tested |= tested;
        // A compound command does not trip `-e` with a status that was exempt inside it.
        let trips = match pipeline.stages.as_slice() {
            [only] => matches!(only.kind, CommandKind::Simple { .. } | CommandKind::Subshell(_)),
            _ => true,
        };
        let mut paths = self.pipeline(&pipeline.stages, path);
        for path in &mut paths {
            if path.is_running() && pipeline.negated {
                path.status = Status::of(!path.succeeded());
            }
            let shell = &path.shell;
            if path.is_running() && trips && shell.errexit && !shell.tested && !path.succeeded() {
                path.flow = Flow::Exit;
            }
            path.shell.tested = outer;
        }
        paths
    }

    fn pipeline(&mut self, stages: &[Command<'_>], start: Path) -> Vec<Path> {
        if let [only] = stages {
            return self.command(only, start);
        }
        let (input, before) = (start.input.clone(), start.status);
        let mut paths = vec![start];
        for (index, stage) in stages.iter().enumerate() {
            paths = self.then(paths, |sim, path| {
                let upstream =
                    if index > 0 && path.shell.pipefail { path.status } else { Status::OK };
                let step = |sim: &mut Self, path: Path| sim.command(stage, path.ending(before));
                let mut paths = if index + 1 == stages.len() {
                    sim.subshell(path, step)
                } else {
                    let feed = |(mut path, text): (Path, Text)| {
                        if !path.shell.pipefail {
                            path.discard_status(LossCause::Pipe, stage.span);
                        }
                        path.input = Some(Rc::new(text));
                        path
                    };
                    sim.capture(path, step).into_iter().map(feed).collect()
                };
                paths.iter_mut().filter(|path| path.succeeded()).for_each(|p| p.status = upstream);
                paths
            });
        }
        paths.iter_mut().for_each(|path| path.input.clone_from(&input));
        paths
    }

    pub(super) fn subshell(
        &mut self,
        path: Path,
        step: impl FnOnce(&mut Self, Path) -> Vec<Path>,
    ) -> Vec<Path> {
        let shell = path.shell.clone();
        let mut paths = step(self, path);
        for path in &mut paths {
            path.shell = shell.clone();
            path.flow = Flow::Running;
        }
        paths
    }

    /// Runs a subshell and takes its standard output.
    pub(super) fn capture(
        &mut self,
        mut path: Path,
        step: impl FnOnce(&mut Self, Path) -> Vec<Path>,
    ) -> Vec<(Path, Text)> {
        let printed = take(&mut path.out);
        let paths = self.subshell(path, |sim, mut path| {
            path.shell.captured = true;
            step(sim, path)
        });
        let split = |mut path: Path| {
            let captured = replace(&mut path.out, printed.clone());
            (path, captured)
        };
        paths.into_iter().map(split).collect()
    }

    pub(super) fn condition(&mut self, script: &Script<'_>, mut path: Path) -> Vec<Path> {
        let outer = replace(&mut path.shell.tested, true);
        let mut paths = self.script(script, path);
        paths.iter_mut().for_each(|path| path.shell.tested = outer);
        paths
    }

    pub(super) fn branch(
        &mut self,
        [condition, then, otherwise]: [&Script<'_>; 3],
        path: Path,
    ) -> Vec<Path> {
        let earlier_faults = path.faults.len();
        let paths = self.condition(condition, path);
        self.then(paths, |sim, mut path| {
            if path.succeeded() {
                return sim.script(then, path);
            }
            path.discard_status(LossCause::Fallback, condition.last().map_or("", |last| last.span));
            if otherwise.is_empty() {
                return vec![path.ending(Status::OK)];
            }
            sim.alternative(earlier_faults, path, |sim, path| sim.script(otherwise, path))
        })
    }

    /// Any arm of a `case` may be the one taken.
    pub(super) fn case(
        &mut self,
        subject: &Word<'_>,
        arms: &[(Vec<Word<'_>>, Script<'_>)],
        path: Path,
    ) -> Vec<Path> {
        let expanded = self.expand(std::slice::from_ref(subject), path);
        let paths = expanded.into_iter().map(|(path, _)| path).collect();
        let exhaustive =
            arms.iter().flat_map(|(patterns, _)| patterns).any(|word| word.span == "*");
        self.then(paths, |sim, path| {
            let path = path.guessing().observing();
            let mut paths = Vec::new();
            for (_, body) in arms {
                let start = if body.is_empty() { Status::OK } else { path.status };
                paths.extend(sim.script(body, path.clone().ending(start)));
            }
            paths.extend((!exhaustive).then(|| path.ending(Status::OK)));
            paths
        })
    }
}

fn reads_status(statement: &Statement<'_>) -> bool {
    statement.span.contains("$?") || matches!(statement.span, "exit" | "return")
}

/// Whether a statement has no effect but its status, so that to drop the status is to drop it.
fn is_assertion(statement: &Statement<'_>) -> bool {
    let asserts = |command: &Command<'_>| match command.name() {
        Some("test" | "[" | "[[" | "cmp" | "diff") => true,
        Some("grep" | "rg") => command.span.contains(" -q") || command.span.contains("/dev/null"),
        _ => false,
    };
    statement.pipelines.iter().all(|(connector, pipeline)| {
        *connector == Connector::And
            && (pipeline.negated || pipeline.stages.last().is_some_and(asserts))
    })
}
