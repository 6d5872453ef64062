//! Gathers what an audit holds a report against.

use gates_core::{Assessment, Ending, Expect, GateStatus, Mask, Reason, Run, State};

use crate::audit::{Sources, VerifiedGate};

impl Sources {
    /// The counts of `assessment`, and for each gate that is verified, what `output_of` says that
    /// it printed, with `mask` applied.
    pub fn gather(
        assessment: &Assessment,
        mask: &Mask,
        output_of: impl Fn(&GateStatus) -> Option<String>,
    ) -> Self {
        let mut sources = Self::default();
        let counts = &mut sources.counts;
        counts.total = assessment.gates.len();
        counts.met = assessment.count(State::Met);
        counts.verified = assessment.count_reason(Reason::Verified);
        counts.recorded = assessment.count_reason(Reason::Recorded);
        counts.attested = assessment.count_reason(Reason::Attested);
        counts.unmet = assessment.gates.iter().filter(|gate| gate.state.is_open()).count();
        counts.abandoned = assessment.count(State::Abandoned);
        counts.waiting = assessment.count(State::Waiting);
        for gate in assessment.gates.iter().filter(|gate| gate.reason == Reason::Verified) {
            let (Some(check), Some(output)) = (&gate.definition.check, output_of(gate)) else {
                continue;
            };
            let output = mask.apply(&Run::new(Ending::Exited(0), output, "").plain_output());
            let expect =
                gate.definition.expect.as_deref().and_then(|expect| Expect::parse(expect).ok());
            let groups =
                expect.and_then(|expect| expect.named_groups(&output).ok()).unwrap_or_default();
            let (name, title, check) = (gate.name(), gate.title.clone(), check.clone());
            sources.gates.push(VerifiedGate { name, title, check, output, groups });
        }
        sources
    }
}
