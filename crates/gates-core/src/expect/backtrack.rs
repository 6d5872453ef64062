//! Runs a compiled pattern as JavaScript would, within a budget of steps and of stack.

use std::ops::Range;

use super::ExpectError;
use super::classes::{FOLDED_LETTERS, LINE_ENDS};
use super::program::{Chars, Program, Step};
use super::syntax::Pattern;
use super::tree::{Anchor, Count, Flags};

/// About a second of work in a release build.
const STEP_BUDGET: usize = 100_000_000;
const MAX_STACK: usize = 4_000_000;
const UNSET: usize = usize::MAX;

pub(super) struct Found {
    pub end: usize,
    registers: Vec<usize>,
}

impl Found {
    pub(super) fn group(&self, number: usize) -> Option<Range<usize>> {
        group(&self.registers, number)
    }
}

fn group(registers: &[usize], number: usize) -> Option<Range<usize>> {
    let (start, end) = (*registers.get(2 * number)?, *registers.get(2 * number + 1)?);
    (start <= end && end != UNSET).then_some(start..end)
}

pub(super) fn search(pattern: &Pattern, text: &str) -> Result<Option<Found>, ExpectError> {
    let program = Program::compile(pattern);
    let registers = vec![UNSET; program.registers];
    let mut machine = Machine { program: &program, text, registers, stack: Vec::new(), spent: 0 };
    let anchored = pattern.flags.sticky
        || matches!(program.steps[0], Step::Anchor(Anchor::Start, flags) if !flags.multiline);
    let starts = text.char_indices().map(|(at, _)| at).chain([text.len()]);
    for start in starts.take(if anchored { 1 } else { usize::MAX }) {
        if let Some(end) = machine.run(0, start, false)? {
            return Ok(Some(Found { end, registers: machine.registers }));
        }
    }
    Ok(None)
}

/// What to do on coming back after a failure.
enum Frame {
    Resume {
        step: usize,
        at: usize,
    },
    Restore {
        register: usize,
        value: usize,
    },
    /// A greedy run can give characters back until it ends at `least`.
    Shorten {
        step: usize,
        at: usize,
        least: usize,
    },
    /// A lazy run can take up to `room` more characters.
    Lengthen {
        step: usize,
        at: usize,
        room: usize,
    },
}

struct Machine<'a> {
    program: &'a Program,
    text: &'a str,
    registers: Vec<usize>,
    stack: Vec<Frame>,
    spent: usize,
}

impl Machine<'_> {
    /// Where the steps from `step` on end when matched at `at`.
    fn run(
        &mut self,
        mut step: usize,
        mut at: usize,
        backward: bool,
    ) -> Result<Option<usize>, ExpectError> {
        let base = self.stack.len();
        loop {
            self.spent += 1;
            if self.spent > STEP_BUDGET || self.stack.len() > MAX_STACK {
                return Err(ExpectError::StepLimit);
            }
            let onward = |holds: bool| holds.then_some((step + 1, at));
            let next = match self.program.steps[step] {
                Step::Done => return Ok(Some(at)),
                Step::Run(ref chars, count) => {
                    self.take_run(chars, count, step, at, backward).map(|end| (step + 1, end))
                }
                Step::Anchor(anchor, flags) => onward(self.holds(anchor, flags, at)),
                Step::Jump(target) => Some((target, at)),
                Step::Fork(other) => {
                    self.stack.push(Frame::Resume { step: other, at });
                    onward(true)
                }
                Step::Mark(register) => {
                    self.set(register, at);
                    onward(true)
                }
                Step::Reference(ref numbers, flags) => {
                    self.take_again(numbers, flags, at, backward).map(|end| (step + 1, end))
                }
                Step::Look { behind, negated, after } => {
                    (self.look(step + 1, at, behind)? != negated).then_some((after, at))
                }
                Step::LoopStart(register) => {
                    self.set(register, 0);
                    onward(true)
                }
                Step::LoopTest { register, count, after } => Some((
                    self.choose_round(self.registers[register], count, step + 1, after, at),
                    at,
                )),
                Step::RoundStart { register, ref captures } => {
                    captures.clone().for_each(|capture| self.set(capture, UNSET));
                    self.set(register + 1, at);
                    onward(true)
                }
                Step::RoundEnd { register, min, test } => {
                    let rounds = self.registers[register];
                    let idle = self.registers[register + 1] == at && rounds >= min as usize;
                    self.set(register, rounds + 1);
                    (!idle).then_some((test, at))
                }
            };
            match next.or_else(|| self.back_up(base, backward)) {
                Some(next) => (step, at) = next,
                None => return Ok(None),
            }
        }
    }

    fn set(&mut self, register: usize, value: usize) {
        self.spent += 1;
        let value = std::mem::replace(&mut self.registers[register], value);
        self.stack.push(Frame::Restore { register, value });
    }

    /// A lookaround matches once: its captures stay, its other choices do not.
    fn look(&mut self, body: usize, at: usize, behind: bool) -> Result<bool, ExpectError> {
        let base = self.stack.len();
        let matched = self.run(body, at, behind)?.is_some();
        let choices = |frame: &mut Frame| !matches!(frame, Frame::Restore { .. });
        self.spent += self.stack.len() - base;
        self.stack.extract_if(base.., choices).for_each(drop);
        Ok(matched)
    }

    fn choose_round(
        &mut self,
        rounds: usize,
        count: Count,
        body: usize,
        after: usize,
        at: usize,
    ) -> usize {
        if rounds < count.min as usize {
            return body;
        }
        if count.max.is_some_and(|max| rounds >= max as usize) {
            return after;
        }
        let (first, second) = if count.greedy { (body, after) } else { (after, body) };
        self.stack.push(Frame::Resume { step: second, at });
        first
    }

    fn back_up(&mut self, base: usize, backward: bool) -> Option<(usize, usize)> {
        while self.stack.len() > base {
            match self.stack.pop()? {
                Frame::Resume { step, at } => return Some((step, at)),
                Frame::Restore { register, value } => self.registers[register] = value,
                Frame::Shorten { step, at, least } => {
                    let (_, at) = self.neighbour(at, !backward)?;
                    if at != least {
                        self.stack.push(Frame::Shorten { step, at, least });
                    }
                    return Some((step + 1, at));
                }
                Frame::Lengthen { step, at, room } => {
                    if let Step::Run(chars, _) = &self.program.steps[step]
                        && let Some(at) = self.take(chars, at, backward).filter(|_| room > 0)
                    {
                        self.stack.push(Frame::Lengthen { step, at, room: room - 1 });
                        return Some((step + 1, at));
                    }
                }
            }
        }
        None
    }

    /// The character beside `at`, and the position past it.
    fn neighbour(&self, at: usize, backward: bool) -> Option<(char, usize)> {
        match backward {
            true => self.text[..at].chars().next_back().map(|c| (c, at - c.len_utf8())),
            false => self.text[at..].chars().next().map(|c| (c, at + c.len_utf8())),
        }
    }

    fn take(&self, chars: &Chars, at: usize, backward: bool) -> Option<usize> {
        self.neighbour(at, backward).filter(|&(c, _)| chars.contains(c)).map(|(_, past)| past)
    }

    fn take_run(
        &mut self,
        chars: &Chars,
        count: Count,
        step: usize,
        mut at: usize,
        backward: bool,
    ) -> Option<usize> {
        for _ in 0..count.min {
            at = self.take(chars, at, backward)?;
            self.spent += 1;
        }
        let (least, room) = (at, count.max.map_or(usize::MAX, |max| (max - count.min) as usize));
        if !count.greedy {
            self.stack.push(Frame::Lengthen { step, at, room });
            return Some(at);
        }
        for _ in 0..room {
            let Some(past) = self.take(chars, at, backward) else { break };
            at = past;
            self.spent += 1;
        }
        if at != least {
            self.stack.push(Frame::Shorten { step, at, least });
        }
        Some(at)
    }

    /// Matches what a group last held. A group that took no part matches nothing, successfully.
    fn take_again(
        &mut self,
        numbers: &[usize],
        flags: Flags,
        mut at: usize,
        backward: bool,
    ) -> Option<usize> {
        self.spent += numbers.len().saturating_sub(1);
        let range = numbers.iter().find_map(|&number| group(&self.registers, number));
        let mut held = self.text[range.unwrap_or(0..0)].chars();
        while let Some(wanted) = if backward { held.next_back() } else { held.next() } {
            self.spent += 1;
            let (c, past) = self.neighbour(at, backward)?;
            let alike = || flags.ignore_case && c.to_lowercase().eq(wanted.to_lowercase());
            at = (c == wanted || alike()).then_some(past)?;
        }
        Some(at)
    }

    fn holds(&self, anchor: Anchor, flags: Flags, at: usize) -> bool {
        let side = |backward: bool| self.neighbour(at, backward).map(|(c, _)| c);
        let is_edge = |c: Option<char>| c.is_none_or(|c| flags.multiline && LINE_ENDS.contains(&c));
        let is_folded = |c: char| flags.folds_words() && FOLDED_LETTERS.contains(&c);
        let is_word = |c: Option<char>| {
            c.is_some_and(|c| c.is_ascii_alphanumeric() || c == '_' || is_folded(c))
        };
        match anchor {
            Anchor::Start => is_edge(side(true)),
            Anchor::End => is_edge(side(false)),
            Anchor::Boundary => is_word(side(true)) != is_word(side(false)),
            Anchor::NotBoundary => is_word(side(true)) == is_word(side(false)),
        }
    }
}
