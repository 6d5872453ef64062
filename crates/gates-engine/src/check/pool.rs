//! Hands commands to workers and records what comes back. Only this thread touches the records.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use gates_core::{Ending, GateStatus, Outcome, Reason, Run};
use gates_exec::{Cancel, Executor};
use gates_project::{Fingerprint, Finished};

use super::due::Job;
use super::{Mode, Session};
use crate::consent::status_of;
use crate::facts::cannot_fail;
use crate::{Error, Event};

/// How long a result may wait for others to share its write.
const PATIENCE: Duration = Duration::from_millis(40);

/// A job's place in the list, the job, and what its inputs hold.
type Order<'j> = (usize, &'j Job, Fingerprint);
/// A job's place in the list, and its result unless it was cancelled.
type Done = (usize, Option<Finished>);

impl Session<'_, '_> {
    /// Runs `jobs`, writes their results, and looks at the files afterwards.
    pub(super) fn run_all(&mut self, jobs: &[Job]) -> Result<(), Error> {
        let (executor, cancel) = (self.engine.executor, self.engine.cancel.clone());
        let (sender, results) = mpsc::channel::<Done>();
        let mut ended: BTreeMap<usize, Option<GateStatus>> = BTreeMap::new();
        let (mut next, mut running, mut reported) = (0, 0, 0);
        let (order, orders) = mpsc::channel::<Order<'_>>();
        let (orders, workers) =
            (Mutex::new(orders), self.engine.options.jobs.max(1).min(jobs.len()));
        thread::scope(|scope| {
            // Owned here, so that the workers stop however this ends.
            let order = order;
            for _ in 0..workers {
                scope.spawn(|| work(executor, &cancel, &orders, &sender));
            }
            loop {
                while running < workers && next < jobs.len() && !cancel.is_cancelled() {
                    let (index, job) = (next, &jobs[next]);
                    (next, running) = (next + 1, running + 1);
                    match self.start(job, index) {
                        Some(Ok(inputs)) => _ = order.send((index, job, inputs)),
                        Some(Err(why)) => {
                            _ = sender.send((
                                index,
                                Some(judged(job, Run::new(Ending::NotStarted(why), "", ""))),
                            ))
                        }
                        None => _ = sender.send((index, None)),
                    }
                }
                if running == 0 {
                    break;
                }
                let result = if self.writer.is_idle() {
                    results.recv().ok()
                } else {
                    results.recv_timeout(PATIENCE).ok()
                };
                let is_quiet = result.is_none();
                if let Some((index, finished)) = result {
                    running -= 1;
                    ended.insert(
                        index,
                        finished.and_then(|finished| self.record(&jobs[index], finished)),
                    );
                    while let Some(status) = ended.remove(&reported) {
                        self.writer.announce(status);
                        reported += 1;
                    }
                }
                if is_quiet || self.writer.can_afford_a_write() {
                    self.flush();
                }
            }
        });
        ended.into_values().for_each(|status| self.writer.announce(status));
        self.flush();
        self.tracker.settle();
        // A pipeline judges the ledgers as they were compared, whatever a check does to them.
        if self.mode == Mode::Local {
            self.selection.reload(self.engine.project);
        }
        if cancel.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// The inputs of `job` as it starts, or why it cannot. `None` if its gate has been given up.
    fn start(&mut self, job: &Job, index: usize) -> Option<Result<Fingerprint, String>> {
        // A check that may look at a ledger must find the earlier results in it.
        let command = job.approved.command().to_lowercase();
        if index > 0 && (command.contains("gates") || command.contains(".md")) {
            self.flush();
        }
        if index > 0 && command.contains("gates") {
            self.tracker.settle();
        }
        let file = self.selection.file(&job.path)?;
        if file.ledger.gate(&job.gate.id).is_some_and(|gate| gate.abandoned.is_some()) {
            return None;
        }
        self.observer.event(Event::Started(&status_of(file, &job.gate, Reason::Unchecked)));
        Some(self.tracker.fingerprint(file, &job.gate).map_err(|error| error.to_string()))
    }

    fn record(&mut self, job: &Job, mut finished: Finished) -> Option<GateStatus> {
        let file = self.selection.file(&job.path)?;
        let mut status = status_of(file, &job.gate, Reason::Verified);
        match &finished.outcome {
            Outcome::Pass(pass) => {
                let present = file.ledger.gate(&job.gate.id);
                finished.cannot_fail = present.and_then(|gate| cannot_fail(file, gate, &self.lint));
                status.detail = pass.deciding_line().unwrap_or_default().to_owned();
            }
            Outcome::Fail(failure) => {
                (status.state, status.reason) = (Reason::Failed.state(), Reason::Failed);
                status.detail = failure.cause.to_string();
            }
        }
        // A strict project gives no tick to a gate that cannot fail.
        let is_withheld = self.engine.project.config().strict && finished.cannot_fail.is_some();
        let outcome = Some(finished.outcome.clone()).filter(|_| !is_withheld);
        let earlier = self.tracker.last_run(&job.path, &job.gate.id).map(|run| run.outcome);
        self.writer.push(file, &job.gate, outcome, earlier);
        status.history = self.tracker.record(&self.selection, file, &job.gate, finished);
        Some(status).filter(|_| !is_withheld)
    }
}

/// Sends a worker's result when it ends. A panic in a caller's executor also ends the run.
struct Reply<'a> {
    results: &'a Sender<Done>,
    cancel: &'a Cancel,
    done: Done,
}

impl Drop for Reply<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.cancel.cancel();
        }
        _ = self.results.send((self.done.0, self.done.1.take()));
    }
}

/// Runs the jobs that come from `orders`, until there are no more.
fn work(
    executor: &dyn Executor,
    cancel: &Cancel,
    orders: &Mutex<Receiver<Order<'_>>>,
    results: &Sender<Done>,
) {
    while let Some((index, job, inputs)) = orders.lock().ok().and_then(|orders| orders.recv().ok())
    {
        let (mut reply, started) = (Reply { results, cancel, done: (index, None) }, Instant::now());
        reply.done.1 = executor.run(&job.approved, cancel).map(|run| {
            let millis = started.elapsed().as_millis() as u64;
            let mut finished = judged(job, run);
            (finished.inputs, finished.millis) = (Some(inputs), millis);
            finished
        });
    }
}

fn judged(job: &Job, run: Run) -> Finished {
    Finished::new(job.site.clone(), job.gate.judge(&run, &job.setting), run.output)
}
