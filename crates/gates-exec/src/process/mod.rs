//! Runs one approved command, within its limits of time and output.

mod cancel;
#[cfg(target_os = "linux")]
mod escaped;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

use std::io;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use gates_core::{Ending, Run};

pub use self::cancel::Cancel;
use self::platform::{Pipes, ProcessTree};
use crate::{Approved, Executor, Files, Invocation};

/// How often the clock and the cancel flag are looked at.
const TICK: Duration = Duration::from_millis(20);
/// How long output is awaited from children that outlive the shell.
const LINGER: Duration = Duration::from_millis(100);

/// Runs commands on this machine with no standard input. On a timeout, too much output or
/// cancellation, the whole process tree is ended. What a finished command leaves in its process
/// group runs on until [`Cancel::end_leftovers`].
#[derive(Clone, Copy, Debug, Default)]
pub struct ShellExecutor;

impl Executor for ShellExecutor {
    fn files(&self) -> Files {
        Files::Host
    }

    fn run(&self, approved: &Approved, cancel: &Cancel) -> Option<Run> {
        let not_started = |why: String| Some(Run::new(Ending::NotStarted(why), "", ""));
        let invocation = approved.invocation();
        if !invocation.cwd.is_dir() {
            return not_started(format!("its CWD, {}, is not a folder", invocation.cwd.display()));
        }
        let mut process = match invocation.shell.process(approved.as_written()) {
            Ok(process) => process,
            Err(why) => return not_started(why),
        };
        process.current_dir(&invocation.cwd);
        invocation.unset.iter().for_each(|name| _ = process.env_remove(name));
        process.envs(invocation.path.iter().map(|path| ("PATH", path)));
        // Of two values for one name, the first holds.
        process.envs(invocation.env.iter().rev().cloned());
        tracing::debug!(gate = invocation.gate, "starting");
        supervise(process, invocation, cancel).unwrap_or_else(|error| {
            not_started(format!("{}: {error}", invocation.shell.path().display()))
        })
    }
}

/// The two streams, as far as they have been read.
#[derive(Default)]
struct Captured([Vec<u8>; 2]);

impl Captured {
    fn len(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }
}

fn supervise(
    mut process: Command,
    invocation: &Invocation,
    cancel: &Cancel,
) -> io::Result<Option<Run>> {
    let ((stdout, stdout_writer), (stderr, stderr_writer)) = (io::pipe()?, io::pipe()?);
    process.stdin(Stdio::null()).stdout(stdout_writer).stderr(stderr_writer);
    // The command owns the writers, and must be gone before the pipes can end.
    let mut tree = ProcessTree::start(process)?;
    let mut pipes = Pipes::new([stdout, stderr]);
    let mut captured = Captured::default();
    let started = Instant::now();
    let mut exit: Option<(Ending, Instant)> = None;
    let mut pause = Duration::from_micros(20);
    let ending = loop {
        if pipes.is_open() {
            pipes.read(&mut captured, TICK);
        } else {
            // The pipes close an instant before the exit can be seen.
            std::thread::sleep(pause);
            pause = TICK.min(pause * 2);
        }
        if exit.is_none() {
            exit = tree.ending()?.map(|ending| (ending, Instant::now()));
        }
        match &exit {
            _ if captured.len() > Run::MAX_OUTPUT_BYTES => break Some(Ending::OutputLimit),
            Some((ending, at)) if !pipes.is_open() || at.elapsed() > LINGER => {
                pipes.discard_the_rest();
                if !invocation.may_leave_running {
                    cancel.note(tree.leftover());
                }
                let [stdout, stderr] = captured.0;
                return Ok(Some(Run::new(ending.clone(), stdout, stderr)));
            }
            Some(_) => {}
            None if cancel.is_cancelled() => break None,
            None if started.elapsed().as_secs() >= invocation.timeout => {
                break Some(Ending::TimedOut(invocation.timeout));
            }
            None => {}
        }
    };
    tree.end();
    let [stdout, stderr] = captured.0;
    Ok(ending.map(|ending| Run::new(ending, stdout, stderr)))
}
