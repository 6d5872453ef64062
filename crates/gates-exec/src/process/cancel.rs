//! Cancelling checks, and ending the processes that they leave.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::platform::Leftover;

/// Asks running checks to stop, and ends what finished ones left running. Clones share both.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<CancelState>);

#[derive(Debug, Default)]
struct CancelState {
    flag: Arc<AtomicBool>,
    leftovers: Mutex<Vec<Leftover>>,
}

impl Cancel {
    /// Sets the flag.
    pub fn cancel(&self) {
        self.0.flag.store(true, Ordering::SeqCst);
    }

    /// Whether the flag is set.
    pub fn is_cancelled(&self) -> bool {
        self.0.flag.load(Ordering::SeqCst)
    }

    /// Ends what is still in the process groups of the commands that [`ShellExecutor`] has
    /// finished under this value or its clones: SIGTERM, then SIGKILL half a second later. On
    /// Windows it ends their jobs. It spares a process that has left its group, and the group of
    /// an invocation that [may leave it running](crate::Invocation::may_leave_running).
    ///
    /// [`ShellExecutor`]: crate::ShellExecutor
    pub fn end_leftovers(&self) {
        let leftovers = std::mem::take(&mut *self.leftovers());
        Leftover::end_all(&leftovers);
    }

    pub(super) fn note(&self, leftover: Option<Leftover>) {
        self.leftovers().extend(leftover);
    }

    fn leftovers(&self) -> MutexGuard<'_, Vec<Leftover>> {
        self.0.leftovers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Uses a flag that something else sets, such as a signal handler.
impl From<Arc<AtomicBool>> for Cancel {
    fn from(flag: Arc<AtomicBool>) -> Self {
        Self(Arc::new(CancelState { flag, leftovers: Mutex::default() }))
    }
}
