//! What a job tells its caller as it goes, and the one thing that it asks.

use gates_core::{Break, Diagnostic, Finding, GateStatus};
use gates_exec::Invocation;

/// A command that is due to run and has no approval.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// The gate's full name.
    pub name: String,
    /// What would be run, and how.
    pub invocation: Invocation,
    /// What differs from an earlier approval of this gate.
    pub changed: Vec<&'static str>,
    /// What lint says of the gate.
    pub findings: Vec<Finding>,
}

/// Something that has just happened.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// This many gates are about to run.
    Planned(usize),
    /// A gate's command has been started.
    Started(&'a GateStatus),
    /// A gate's command has ended.
    Printed {
        /// The gate.
        gate: &'a GateStatus,
        /// All that it printed, with nothing masked.
        output: &'a str,
    },
    /// A gate's result is stored. These come in ledger order, however many run at once.
    Finished(&'a GateStatus),
    /// This many breaks are about to be tried.
    BreaksPlanned(usize),
    /// A break has its result. These come as they are found.
    Tried(&'a Break),
    /// Something is amiss that changes no verdict.
    Warning(&'a Diagnostic),
}

/// Hears a job's events. A closure over an [`Event`] is one, and so is `()`.
pub trait Observer {
    /// Called on the thread that started the job.
    fn event(&mut self, event: Event<'_>);

    /// Shows the user a command, and says whether they agree to it. By default they do not.
    fn approves(&mut self, _request: &Request) -> bool {
        false
    }
}

impl Observer for () {
    fn event(&mut self, _: Event<'_>) {}
}

impl<F: FnMut(Event<'_>)> Observer for F {
    fn event(&mut self, event: Event<'_>) {
        self(event);
    }
}
