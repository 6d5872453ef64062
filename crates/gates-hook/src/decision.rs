//! Whether an agent may stop: one function of plain data.

use std::collections::{BTreeMap, BTreeSet};

use gates_core::{Kind, State};
use serde::{Deserialize, Serialize};

use crate::event::Task;
use crate::mark::mark;
use crate::work::Work;

/// How many stops one background command excuses in a session.
const PAUSES_PER_COMMAND: u32 = 3;

pub(crate) struct Situation<'a> {
    pub work: &'a Work<'a>,
    pub tasks: &'a [Task],
    /// Whether a number in the agent's last message is contradicted.
    pub misreports: bool,
    pub max_blocks: u32,
    pub max_total_blocks: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Decision {
    /// Nothing is left to do.
    Allow,
    /// The agent is waiting for background work, which will wake it.
    Pause,
    Block {
        is_last: bool,
    },
    /// Nothing is left to do but to correct a number.
    Correct,
    /// Work is left, and the blocks are spent.
    Release {
        blocks: u32,
    },
}

/// What a session has used up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Tally {
    /// This starts afresh with each message from the user.
    pub turn: TurnTally,
    /// The stops excused by each background command that is still running.
    pauses: BTreeMap<String, u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TurnTally {
    /// Blocks since the last progress.
    stalled: u32,
    total: u32,
    most_met: usize,
    /// For each wave, marks of the steps at which it has been seen.
    wave_steps: BTreeMap<String, BTreeSet<String>>,
    corrected: bool,
    pub released: bool,
}

/// Decides one stop, and counts it in `tally`.
pub(crate) fn decide(situation: &Situation<'_>, tally: &mut Tally) -> Decision {
    let Situation { work, tasks, misreports, max_blocks, max_total_blocks } = *situation;
    if tally.turn.note_progress(work) {
        tally.turn.stalled = 0;
    }
    if !work.is_unfinished() {
        let is_first = misreports && !std::mem::replace(&mut tally.turn.corrected, true);
        return if is_first { Decision::Correct } else { Decision::Allow };
    }
    if tally.take_pause(tasks) {
        return Decision::Pause;
    }
    let turn = &mut tally.turn;
    let is_spent = |turn: &TurnTally| turn.stalled >= max_blocks || turn.total >= max_total_blocks;
    turn.released = is_spent(turn);
    if turn.released {
        return Decision::Release { blocks: turn.total };
    }
    turn.stalled += 1;
    turn.total += 1;
    Decision::Block { is_last: is_spent(turn) }
}

impl Tally {
    fn take_pause(&mut self, tasks: &[Task]) -> bool {
        let used = |task: &Task| self.pauses.get(&task.id).copied().unwrap_or(0);
        let waits = tasks.iter().any(|task| task.is_subagent || used(task) < PAUSES_PER_COMMAND);
        let commands = tasks.iter().filter(|task| !task.is_subagent);
        let counted =
            commands.map(|task| (task.id.clone(), PAUSES_PER_COMMAND.min(used(task) + 1)));
        self.pauses = counted.collect();
        waits
    }
}

impl TurnTally {
    /// Only a new best counts, so a gate that flips back and forth is progress at most once.
    fn note_progress(&mut self, work: &Work<'_>) -> bool {
        let met = work.gates.iter().filter(|gate| gate.state == State::Met).count();
        let mut is_progress = met > self.most_met;
        self.most_met = self.most_met.max(met);

        // A wave's last step takes it out of the assessment.
        let mut steps: BTreeMap<String, &str> =
            self.wave_steps.keys().map(|wave| (wave.clone(), "complete")).collect();
        let waves = work.gates.iter().filter(|gate| gate.kind == Kind::Wave);
        steps.extend(waves.map(|wave| (format!("{}:{}", wave.ledger, wave.id), &*wave.detail)));
        for (wave, step) in steps {
            is_progress |= self.wave_steps.entry(wave).or_default().insert(mark(step));
        }
        is_progress
    }
}

#[cfg(test)]
mod tests {
    use gates_core::{GateStatus, Reason};
    use proptest::prelude::*;

    use super::*;

    const BLOCK: Decision = Decision::Block { is_last: false };
    const LAST: Decision = Decision::Block { is_last: true };

    fn stop(gates: &[GateStatus], tally: &mut Tally) -> Decision {
        let work = &Work { gates: gates.iter().collect(), errors: Vec::new() };
        let situation =
            Situation { work, tasks: &[], misreports: false, max_blocks: 2, max_total_blocks: 9 };
        decide(&situation, tally)
    }

    fn with_met(met: usize) -> Vec<GateStatus> {
        let reason = |index| if index < met { Reason::Verified } else { Reason::Failed };
        (0..50).map(|index| GateStatus::new(Kind::Check, "GATES.md", "G", reason(index))).collect()
    }

    #[test]
    fn a_wave_step_is_progress_once() {
        let mut tally = Tally::default();
        let decisions = ["1 started", "2 started", "1 started", "2 started"].map(|step| {
            let wave =
                GateStatus::new(Kind::Wave, ".gates/a/dispatch.json", "w1", Reason::Unchecked);
            stop(&[wave.described("", step)], &mut tally)
        });
        assert_eq!(decisions, [BLOCK, BLOCK, LAST, Decision::Release { blocks: 3 }]);
    }

    #[test]
    fn a_flipping_gate_is_progress_once() {
        let mut tally = Tally::default();
        let decisions = [0, 1, 0, 1].map(|met| stop(&with_met(met), &mut tally));
        assert_eq!(decisions, [BLOCK, BLOCK, LAST, Decision::Release { blocks: 3 }]);
    }

    proptest! {
        #[test]
        fn every_turn_is_released_after_a_warning(counts in prop::collection::vec(0..50_usize, 10)) {
            let mut tally = Tally::default();
            let decisions: Vec<_> = counts.iter().map(|&met| stop(&with_met(met), &mut tally)).collect();
            let release = decisions.iter().position(|d| matches!(d, Decision::Release { .. }));
            prop_assert_eq!(release.map(|at| decisions[at - 1]), Some(LAST));
            prop_assert!(!decisions.contains(&Decision::Allow));
        }
    }
}
