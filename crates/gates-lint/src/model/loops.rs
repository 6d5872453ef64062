//! Loops. A short list is followed item by item; any other loop is taken to run twice.

use super::path::Flow;
use super::{FaultKind, LossCause, Path, Simulation, Status, Text};
use crate::shell::{Connector, Script, Statement, Word};

const MAX_ITEMS: usize = 4;

impl Simulation {
    pub(super) fn for_loop(
        &mut self,
        variable: &str,
        items: &[Word<'_>],
        body: &Script<'_>,
        path: Path,
    ) -> Vec<Path> {
        let mut paths = Vec::new();
        for (path, items) in self.expand(items, path) {
            let listed = items.len() <= MAX_ITEMS && items.iter().all(|i| i.exact().is_some());
            paths.extend(if listed {
                self.iterate(variable, &items, body, path)
            } else {
                // Files that a wildcard names are there, or the loop would not see them.
                let globbed = items.iter().all(|item| item.exact().is_none());
                self.iterate_unknown(variable, globbed, body, path)
            });
        }
        paths
    }

    pub(super) fn while_loop(
        &mut self,
        until: bool,
        condition: &Script<'_>,
        body: &Script<'_>,
        path: Path,
    ) -> Vec<Path> {
        let words = || condition.iter().flat_map(|statement| statement.span.split_whitespace());
        if words().any(|word| word == "read") {
            let variable = words().next_back().unwrap_or_default();
            let path = Path { input: None, ..path.guessing() };
            return self.iterate_unknown(variable, true, body, path);
        }
        // A loop that polls ends when its condition says so, or when its body leaves it.
        self.approximate = true;
        self.truncated = true;
        let paths = self.condition(condition, path);
        let mut paths = self.then(paths, |sim, path| {
            if path.succeeded() == until {
                return vec![path.ending(Status::OK)];
            }
            let paths = sim.script(body, path);
            paths.into_iter().filter(|path| !path.is_running()).collect()
        });
        paths.iter_mut().for_each(leave_loop);
        paths
    }

    fn iterate_unknown(
        &mut self,
        variable: &str,
        present: bool,
        body: &Script<'_>,
        mut path: Path,
    ) -> Vec<Path> {
        self.approximate = true;
        let items = ["1", "2"].map(|ordinal| {
            let mut item = Text::unknown();
            item.typical.push_str(ordinal);
            item
        });
        for item in items.iter().filter(|_| present) {
            path = path.having_seen(&item.typical);
        }
        let printed = path.out.sure.len();
        let mut paths = self.iterate(variable, &items, body, path);
        for path in paths.iter_mut().filter(|path| path.out.sure.len() > printed) {
            path.out.push(&Text::unknown());
        }
        paths
    }

    fn iterate(
        &mut self,
        variable: &str,
        items: &[Text],
        body: &Script<'_>,
        start: Path,
    ) -> Vec<Path> {
        let last = body.last();
        let mut paths = vec![if items.is_empty() { start.ending(Status::OK) } else { start }];
        for (index, item) in items.iter().enumerate() {
            paths = self.then(paths, |sim, mut path| {
                if let Some(last) = last.filter(|_| index > 0 && !path.succeeded()) {
                    if only_checks(last) {
                        path = path.faulting(FaultKind::Checker, last.span);
                    }
                    path.discard_status(LossCause::Loop, last.span);
                }
                path.set(variable, item.clone());
                let mut paths = sim.script(body, path);
                paths.iter_mut().filter(|path| path.flow == Flow::Continue).for_each(leave_loop);
                paths
            });
        }
        paths.iter_mut().for_each(leave_loop);
        paths
    }
}

fn leave_loop(path: &mut Path) {
    if matches!(path.flow, Flow::Break | Flow::Continue) {
        path.flow = Flow::Running;
    }
}

/// Whether a statement runs programs without acting on their failure or keeping a tally.
fn only_checks(statement: &Statement<'_>) -> bool {
    let acts = |name| matches!(name, "exit" | "return" | "break" | "continue" | "false" | "rm");
    statement.pipelines.iter().all(|(connector, pipeline)| {
        *connector == Connector::And
            && pipeline.stages.iter().all(|s| s.name().is_some_and(|n| !acts(n)))
    })
}
