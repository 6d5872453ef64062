//! Each path of a CHECK, matched against its EXPECT.

use std::cell::RefCell;
use std::collections::HashMap;

use gates_core::Expect;

use crate::model::{COUNT, Origin, Path, Simulation, ToolOutput, UNKNOWN, VALUE};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Passes {
    No,
    /// It depends on text that is not known.
    Maybe,
    /// On what the programs usually print.
    Typically,
    Surely,
}

pub(crate) struct Behaviour {
    sim: Simulation,
    outcomes: Vec<Passes>,
    expect: Option<Expect>,
    /// EXPECT as written.
    source: String,
    /// `None` where the regex ran out of steps.
    answers: RefCell<HashMap<String, Option<bool>>>,
}

impl Behaviour {
    pub(crate) fn new(sim: Simulation, expect: Option<Expect>, source: &str) -> Self {
        let (source, answers) = (source.into(), RefCell::default());
        let mut behaviour = Self { sim, outcomes: Vec::new(), expect, source, answers };
        behaviour.outcomes =
            behaviour.sim.paths.iter().map(|path| behaviour.evaluate(path)).collect();
        behaviour
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = (&Path, Passes)> {
        self.sim.paths.iter().zip(self.outcomes.iter().copied())
    }

    pub(crate) fn likely_paths(&self) -> impl Iterator<Item = (&Path, Passes)> {
        self.paths().filter(|(path, _)| !path.is_unlikely)
    }

    pub(crate) fn tools(&self) -> impl Iterator<Item = &'static ToolOutput> {
        self.sim.tools.iter().copied()
    }

    /// The project's files that it was followed into.
    pub(crate) fn entered(&self) -> &[String] {
        &self.sim.entered
    }

    /// Whether it runs code of the project's own.
    pub(crate) fn has_custom_output(&self) -> bool {
        self.sim.has_custom_output
    }

    /// Whether that code is plainly the project's, and no installed program that lint does not know.
    pub(crate) fn runs_own_code(&self) -> bool {
        self.sim.runs_own_code
    }

    /// Whether its only work is a calculation on literals.
    pub(crate) fn computes_constant(&self) -> bool {
        self.sim.computes_constant && self.paths().all(|(path, _)| path.observations == 0)
    }

    /// Whether every path was followed to its end.
    pub(crate) fn is_complete(&self) -> bool {
        !self.sim.truncated
    }

    pub(crate) fn always_passes(&self) -> bool {
        self.is_certainly(Passes::Surely)
    }

    pub(crate) fn never_passes(&self) -> bool {
        self.is_certainly(Passes::No)
    }

    fn is_certainly(&self, outcome: Passes) -> bool {
        self.is_complete() && !self.sim.approximate && self.outcomes.iter().all(|o| *o == outcome)
    }

    /// Whether no path is known to pass.
    pub(crate) fn is_unexplained(&self) -> bool {
        let counted = |path: &Path| path.succeeded() && self.shows_stated_count(path);
        self.is_complete() && self.paths().all(|(path, o)| o <= Passes::Maybe && !counted(path))
    }

    /// The least predictable source of what a successful run prints.
    pub(crate) fn origin(&self) -> Origin {
        let successes = self.likely_paths().filter(|(path, _)| path.succeeded());
        let origins = successes.map(|(path, _)| path.out.origin.max(path.err.origin));
        origins.max().unwrap_or(Origin::Project)
    }

    /// Everything that the command usually prints, in lower case.
    pub(crate) fn usual_words(&self) -> String {
        self.paths().map(|(path, _)| path.out.typical.to_lowercase()).collect()
    }

    /// The numbers written in EXPECT.
    pub(crate) fn stated_numbers(&self) -> impl Iterator<Item = &str> {
        self.source.split(|c: char| !c.is_ascii_digit()).filter(|n| !n.is_empty()).take(4)
    }

    fn shows_stated_count(&self, path: &Path) -> bool {
        path.out.typical.contains(COUNT)
            && self.stated_numbers().any(|number| number != "0" && self.shows(path, number))
    }

    pub(crate) fn accepts(&self, output: &str) -> bool {
        self.answer(output) == Some(true)
    }

    /// Whether a path's usual output matches when its counts and values are `number`.
    pub(crate) fn shows(&self, path: &Path, number: &str) -> bool {
        let output = join(&path.out.typical, &path.err.typical);
        let output = output.replace([COUNT, VALUE], number);
        // Programs end their last line, so a marker that follows them starts one.
        self.accepts(&output.replace(UNKNOWN, "zq"))
            || self.source.starts_with("/^")
                && !self.accepts("\n")
                && self.accepts(&output.replace(UNKNOWN, "zq\n"))
    }

    fn answer(&self, output: &str) -> Option<bool> {
        let Some(expect) = &self.expect else { return Some(true) };
        let mut answers = self.answers.borrow_mut();
        if let Some(answer) = answers.get(output) {
            return *answer;
        }
        // A regex that ran out of steps once is not given another second for each path.
        let exhausted = answers.values().any(Option::is_none);
        let answer = if exhausted { None } else { expect.matches(output).ok() };
        answers.insert(output.into(), answer);
        answer
    }

    fn evaluate(&self, path: &Path) -> Passes {
        if !path.succeeded() {
            return Passes::No;
        }
        let Some(expect) = &self.expect else { return Passes::Surely };
        let sure = join(&path.out.sure, &path.err.sure);
        if !sure.contains([UNKNOWN, COUNT, VALUE]) {
            return match self.answer(&sure) {
                Some(true) => Passes::Surely,
                Some(false) => Passes::No,
                None => Passes::Maybe,
            };
        }
        let uses =
            |marks: &[&str]| expect.is_regex() && marks.iter().any(|m| self.source.contains(m));
        let holds_somewhere = if expect.is_regex() {
            !uses(&["^", "$", "\\b", "\\B", "(?"])
                && sure.split([UNKNOWN, COUNT, VALUE]).any(|piece| self.accepts(piece))
        } else {
            // Unknown text beside a number may lengthen it.
            self.accepts(&sure) && self.accepts(&sure.replace([UNKNOWN, COUNT, VALUE], "7"))
        };
        let values: &[&str] =
            if path.out.typical.contains(VALUE) { &["0", "38"] } else { &["1", "7", "38"] };
        if holds_somewhere {
            Passes::Surely
        } else if sure.trim_end().chars().eq([COUNT]) && matches!(&*self.source, "0" | "/^0$/") {
            Passes::No
        } else if !uses(&["(?!", "(?<!"]) && values.iter().all(|value| self.shows(path, value)) {
            Passes::Typically
        } else {
            Passes::Maybe
        }
    }
}

/// The one string that EXPECT is matched against.
fn join(out: &str, err: &str) -> String {
    let separator = if out.is_empty() || err.is_empty() { "" } else { "\n" };
    [out, separator, err].concat()
}
