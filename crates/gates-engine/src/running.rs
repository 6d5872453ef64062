//! Runs one command through the caller's executor, and takes none of its bookkeeping on trust.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, UNIX_EPOCH};

use gates_core::text::sha256_hex;
use gates_core::{Ending, Run};
use gates_exec::{Approved, Cancel, Executor, Files};

use crate::Error;

/// An executor needs a moment after the command's end, to collect what it printed.
const SLACK: Duration = Duration::from_millis(150);

/// A run that says something about the work.
pub(crate) fn run(
    executor: &dyn Executor,
    approved: &Approved,
    cancel: &Cancel,
) -> Result<Run, Error> {
    let (started, limit) = (Instant::now(), approved.invocation().timeout);
    let mut run = executor.run(approved, cancel).ok_or(Error::Cancelled)?;
    let is_late = started.elapsed().saturating_sub(SLACK) > Duration::from_secs(limit);
    match run.ending {
        Ending::Outage(why) => return Err(Error::Outage(why)),
        Ending::Exited(_) if is_late => run.ending = Ending::TimedOut(limit),
        _ => {}
    }
    Ok(run)
}

/// What stands for `files` in the records, if they are not the project's own.
pub(crate) fn sandbox_hash(files: &Files) -> Option<String> {
    static JOBS: AtomicU64 = AtomicU64::new(0);
    match files {
        Files::Unknown | Files::Host => None,
        Files::Fingerprint(fingerprint) => Some(sha256_hex(fingerprint)),
        // No other job has this hash, so none can take its passes.
        _ => {
            let (now, job) = (UNIX_EPOCH.elapsed(), JOBS.fetch_add(1, Ordering::Relaxed));
            Some(sha256_hex(format!("{now:?} {} {job}", std::process::id())))
        }
    }
}
