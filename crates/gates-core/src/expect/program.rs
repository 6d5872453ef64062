//! Compiles a pattern into instructions for the backtracker.

use std::ops::Range;

use regex_syntax::hir::ClassUnicode;

use super::syntax::Pattern;
use super::tree::{Anchor, Count, Flags, Node};

/// A class that tests ASCII in one step.
pub(super) struct Chars {
    ascii: u128,
    class: ClassUnicode,
}

impl Chars {
    fn new(class: ClassUnicode) -> Self {
        let points = class
            .ranges()
            .iter()
            .flat_map(|range| u32::from(range.start())..=u32::from(range.end()).min(127));
        Self { ascii: points.fold(0, |bits, point| bits | 1 << point), class }
    }

    pub(super) fn contains(&self, c: char) -> bool {
        if c.is_ascii() {
            return self.ascii >> u32::from(c) & 1 == 1;
        }
        let ranges = self.class.ranges();
        ranges.get(ranges.partition_point(|range| range.end() < c)).is_some_and(|r| r.start() <= c)
    }
}

/// Registers hold each group's two ends, then each loop's round count and round start.
pub(super) enum Step {
    /// A run of single characters, which needs one stack entry however long it is.
    Run(Chars, Count),
    Anchor(Anchor, Flags),
    /// Goes on, and on failure tries the given step.
    Fork(usize),
    Jump(usize),
    Mark(usize),
    Reference(Vec<usize>, Flags),
    /// The body follows, ends in `Done`, and matching goes on at `after`.
    Look {
        behind: bool,
        negated: bool,
        after: usize,
    },
    LoopStart(usize),
    LoopTest {
        register: usize,
        count: Count,
        after: usize,
    },
    RoundStart {
        register: usize,
        captures: Range<usize>,
    },
    RoundEnd {
        register: usize,
        min: u32,
        test: usize,
    },
    Done,
}

pub(super) struct Program {
    pub steps: Vec<Step>,
    pub registers: usize,
}

impl Program {
    pub(super) fn compile(pattern: &Pattern) -> Self {
        let registers = 2 * (pattern.groups + 1);
        let mut program = Self { steps: Vec::new(), registers };
        program.emit(&pattern.root, false);
        program.steps.push(Step::Done);
        program
    }

    /// Holds a place for a step that needs to know what follows it.
    fn reserve(&mut self) -> usize {
        self.steps.push(Step::Done);
        self.steps.len() - 1
    }

    fn emit(&mut self, node: &Node, backward: bool) {
        match node {
            Node::Set(set) => {
                let once = Count { min: 1, max: Some(1), greedy: true };
                self.steps.push(Step::Run(Chars::new(set.resolve()), once));
            }
            &Node::Anchor(anchor, flags) => self.steps.push(Step::Anchor(anchor, flags)),
            Node::Reference(groups, flags) => {
                self.steps.push(Step::Reference(groups.clone(), *flags))
            }
            Node::Sequence(nodes) if backward => {
                nodes.iter().rev().for_each(|n| self.emit(n, true))
            }
            Node::Sequence(nodes) => nodes.iter().for_each(|node| self.emit(node, false)),
            Node::Either(branches) => self.emit_either(branches, backward),
            Node::Group(number, body) => {
                self.steps.push(Step::Mark(2 * number + usize::from(backward)));
                self.emit(body, backward);
                self.steps.push(Step::Mark(2 * number + usize::from(!backward)));
            }
            &Node::Look { behind, negated, ref body } => {
                let look = self.reserve();
                self.emit(body, behind);
                self.steps.push(Step::Done);
                self.steps[look] = Step::Look { behind, negated, after: self.steps.len() };
            }
            &Node::Repeat(count, ref body, ref groups) => match &**body {
                Node::Set(set) => self.steps.push(Step::Run(Chars::new(set.resolve()), count)),
                body => {
                    let register = self.registers;
                    self.registers += 2;
                    self.steps.push(Step::LoopStart(register));
                    let test = self.reserve();
                    let captures = 2 * groups.start..2 * groups.end;
                    self.steps.push(Step::RoundStart { register, captures });
                    self.emit(body, backward);
                    self.steps.push(Step::RoundEnd { register, min: count.min, test });
                    self.steps[test] = Step::LoopTest { register, count, after: self.steps.len() };
                }
            },
        }
    }

    fn emit_either(&mut self, branches: &[Node], backward: bool) {
        let Some((last, others)) = branches.split_last() else { return };
        let mut exits = Vec::new();
        for branch in others {
            let fork = self.reserve();
            self.emit(branch, backward);
            exits.push(self.reserve());
            self.steps[fork] = Step::Fork(self.steps.len());
        }
        self.emit(last, backward);
        for exit in exits {
            self.steps[exit] = Step::Jump(self.steps.len());
        }
    }
}
