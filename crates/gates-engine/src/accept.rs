//! `accept`: a parent's own run of a leaf's gates, and the bookkeeping that follows from it.

use gates_plan::{Acceptance, ReturnedLeaf};

use crate::{Engine, Error, Observer, Options};

impl Engine<'_> {
    /// Runs every gate of a returned leaf again, in the work tree where it was done, and
    /// [settles](ReturnedLeaf::settle) it by the result.
    #[doc(hidden)]
    pub fn accept(
        &mut self,
        returned: ReturnedLeaf<'_>,
        observer: &mut dyn Observer,
    ) -> Result<Acceptance, Error> {
        let mut there = Engine {
            project: returned.project(),
            executor: self.executor,
            cancel: self.cancel.clone(),
            approvals: self.approvals.take(),
            options: Options { reverify: true, ..self.options.clone() },
        };
        let assessment = there.check(&returned.query(), observer);
        self.approvals = there.approvals;
        Ok(returned.settle(assessment?)?)
    }
}
