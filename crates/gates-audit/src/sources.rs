//! What an audit checks a report against.

use gates_core::{Assessment, Cause, Ending, Expect, GateStatus, Mask, Reason, Run, State};

/// Everything that a report's claims are checked against.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sources {
    /// The ledgers' own counts.
    pub counts: GateCounts,
    /// The gates that are verified now. Stale output must be left out.
    pub gates: Vec<VerifiedGate>,
    /// The gates whose latest run failed. They can contradict a claim, but back none.
    pub failed: Vec<FailedGate>,
}

/// How many gates are in each state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GateCounts {
    /// All gates.
    pub total: usize,
    /// Met, for any reason.
    pub met: usize,
    /// Met by a run here, on these inputs.
    pub verified: usize,
    /// Met by evidence from elsewhere.
    pub(crate) recorded: usize,
    /// Met by a person's word.
    pub attested: usize,
    /// Unmet, stale or weakened.
    pub unmet: usize,
    /// Given up.
    pub(crate) abandoned: usize,
    /// Waiting for a sign-off.
    pub(crate) waiting: usize,
}

/// A gate that is verified now, with what its check printed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct VerifiedGate {
    /// The full name, such as `GATES:G1`.
    pub(crate) name: String,
    /// The title. It only helps to tell one gate's numbers from another's.
    pub title: String,
    /// The CHECK, which also says what tools it ran.
    pub check: String,
    /// The output, with LF line ends and no colour codes.
    pub(crate) output: String,
    /// The name and matched text of each named group in the EXPECT.
    pub groups: Vec<(String, String)>,
    /// Whether lint says that it passes whatever the work, so that only its output counts.
    pub(crate) cannot_fail: bool,
}

impl VerifiedGate {
    /// A gate with no title, CHECK or groups; set those fields afterwards.
    pub fn new(name: impl Into<String>, output: impl Into<String>) -> Self {
        Self { name: name.into(), output: output.into(), ..Self::default() }
    }
}

/// A gate whose latest run failed, with what its check printed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FailedGate {
    /// The full name, such as `GATES:G1`.
    pub(crate) name: String,
    /// The title.
    pub(crate) title: String,
    /// The CHECK.
    pub check: String,
    /// The output, with LF line ends and no colour codes.
    pub(crate) output: String,
    /// Whether the failure may not be the tool's verdict: a missed EXPECT or a timeout, say.
    pub(crate) is_inconclusive: bool,
}

impl FailedGate {
    /// A gate that exited with a failure and has no title or CHECK; set those fields afterwards.
    pub fn new(name: impl Into<String>, output: impl Into<String>) -> Self {
        Self { name: name.into(), output: output.into(), ..Self::default() }
    }
}

impl Sources {
    /// The counts of `assessment`, and for each gate that is verified or has failed, what
    /// `output_of` says that it printed, with `mask` applied.
    pub fn gather(
        assessment: &Assessment,
        mask: &Mask,
        output_of: impl Fn(&GateStatus) -> Option<String>,
    ) -> Self {
        let mut sources = Self { counts: GateCounts::of(assessment), ..Self::default() };
        let has_run = |gate: &&GateStatus| matches!(gate.reason, Reason::Verified | Reason::Failed);
        for gate in assessment.gates.iter().filter(has_run) {
            let (Some(check), Some(output)) = (&gate.definition.check, output_of(gate)) else {
                continue;
            };
            let output = mask.apply(&Run::new(Ending::Exited(0), output, "").plain_output());
            let (name, title, check) = (gate.name(), gate.title.clone(), check.clone());
            if gate.reason == Reason::Failed {
                let cause = gate.history.failure.as_ref().map(|failure| &failure.cause);
                let is_inconclusive = !matches!(cause, Some(Cause::Ended(Ending::Exited(_))));
                sources.failed.push(FailedGate { name, title, check, output, is_inconclusive });
                continue;
            }
            let expect =
                gate.definition.expect.as_deref().and_then(|expect| Expect::parse(expect).ok());
            let groups =
                expect.and_then(|expect| expect.named_groups(&output).ok()).unwrap_or_default();
            let cannot_fail = gate.history.cannot_fail.is_some();
            sources.gates.push(VerifiedGate { name, title, check, output, groups, cannot_fail });
        }
        sources
    }

    /// The verified gates, then those that failed.
    pub(crate) fn outputs(&self) -> Vec<GateOutput<'_>> {
        let verified = self.gates.iter().map(|gate| {
            let VerifiedGate { name, title, check, output, groups, cannot_fail } = gate;
            let (has_failed, is_conclusive) = (false, !cannot_fail);
            GateOutput { name, title, check, output, groups, has_failed, is_conclusive }
        });
        let failed = self.failed.iter().map(|gate| {
            let FailedGate { name, title, check, output, is_inconclusive } = gate;
            let (has_failed, is_conclusive) = (true, !is_inconclusive);
            GateOutput { name, title, check, output, groups: &[], has_failed, is_conclusive }
        });
        verified.chain(failed).collect()
    }
}

impl GateCounts {
    fn of(assessment: &Assessment) -> Self {
        Self {
            total: assessment.gates.len(),
            met: assessment.count(State::Met),
            verified: assessment.count_reason(Reason::Verified),
            recorded: assessment.count_reason(Reason::Recorded),
            attested: assessment.count_reason(Reason::Attested),
            unmet: assessment.gates.iter().filter(|gate| gate.state.is_open()).count(),
            abandoned: assessment.count(State::Abandoned),
            waiting: assessment.count(State::Waiting),
        }
    }
}

/// A gate that has run, whatever the result.
#[derive(Clone, Copy)]
pub(crate) struct GateOutput<'a> {
    pub(crate) name: &'a str,
    pub(crate) title: &'a str,
    pub(crate) check: &'a str,
    pub(crate) output: &'a str,
    pub(crate) groups: &'a [(String, String)],
    pub(crate) has_failed: bool,
    /// Whether its result is the verdict of the tools that it ran.
    pub(crate) is_conclusive: bool,
}
