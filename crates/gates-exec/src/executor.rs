//! What it takes to run commands in another way than on this machine.

use gates_core::Run;

use crate::{Approved, Cancel};

/// A way of running commands: here, in a container, on another machine.
///
/// A closure is one, whose [`files`](Self::files) are unknown.
pub trait Executor: Sync {
    /// Runs [`Approved::argv`] to its end. `None` means that it was cancelled first, and
    /// [`Run::outage`] that the executor itself is unavailable.
    ///
    /// A run that comes back after its invocation's `timeout` counts as timed out, however it ended.
    fn run(&self, approved: &Approved, cancel: &Cancel) -> Option<Run>;

    /// The files that its commands see. It is asked at the start of each job, before any has run.
    fn files(&self) -> Files {
        Files::Unknown
    }
}

/// The files that an executor's commands see, which decide for how long a pass holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Files {
    /// They may not be the project's own, so every `check` runs every gate. Jobs that run nothing
    /// go by the project's folder.
    #[default]
    Unknown,
    /// The project's own folder. A pass holds until its inputs there change.
    Host,
    /// Files somewhere else. A pass holds only within the job that ran it.
    Elsewhere,
    /// Files somewhere else, of which this is a digest or a version that changes with any of them.
    /// A pass holds for as long as it stays the same.
    Fingerprint(String),
}

impl<F: Fn(&Approved, &Cancel) -> Option<Run> + Sync> Executor for F {
    fn run(&self, approved: &Approved, cancel: &Cancel) -> Option<Run> {
        self(approved, cancel)
    }
}

/// An executor whose commands are known to see the project's own folder.
#[derive(Clone, Copy, Debug)]
pub struct OnHost<E>(pub E);

impl<E: Executor> Executor for OnHost<E> {
    fn run(&self, approved: &Approved, cancel: &Cancel) -> Option<Run> {
        self.0.run(approved, cancel)
    }

    fn files(&self) -> Files {
        Files::Host
    }
}
