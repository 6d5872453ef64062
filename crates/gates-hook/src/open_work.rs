//! The gates and errors that hold one session.

use gates_core::{Diagnostic, GateStatus};

/// What a session answers for.
#[derive(Debug, Default)]
pub(crate) struct OpenWork<'a> {
    pub gates: Vec<&'a GateStatus>,
    pub errors: Vec<&'a Diagnostic>,
}

impl<'a> OpenWork<'a> {
    pub(crate) fn open(&self) -> impl Iterator<Item = &'a GateStatus> {
        self.gates.iter().copied().filter(|gate| gate.state.is_open())
    }

    pub(crate) fn is_unfinished(&self) -> bool {
        !self.errors.is_empty() || self.open().next().is_some()
    }
}
