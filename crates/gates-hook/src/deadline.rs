//! Bounds the time spent on what the hook can do without.

use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

pub(crate) struct Deadline(Instant);

impl Deadline {
    pub(crate) fn after(time: Duration) -> Self {
        Self(Instant::now() + time)
    }

    /// The result of `job`, if it comes in time. Otherwise the job is left to end by itself.
    pub(crate) fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let left = self.0.checked_duration_since(Instant::now())?;
        let (sender, result) = mpsc::channel();
        thread::Builder::new().spawn(move || sender.send(job())).ok()?;
        result.recv_timeout(left).ok()
    }
}
