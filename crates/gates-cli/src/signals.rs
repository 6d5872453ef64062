//! What a signal does. Checks run in process groups of their own, where the terminal's Ctrl-C
//! does not reach, so once any may be running a signal only raises the flag that ends them.

use std::process::{self, ExitCode};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Once};
use std::thread;
use std::time::Duration;

use gates_engine::Cancel;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// How long tidying up may take, as when stdout is a pipe that nobody reads.
const LAST_CHANCE: Duration = Duration::from_secs(20);

static RAISED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

pub(crate) fn cancel() -> Cancel {
    Cancel::from(Arc::clone(&RAISED))
}

/// Starts catching signals. Until then, as at a prompt, they end the process at once.
pub(crate) fn catch() {
    static CAUGHT: Once = Once::new();
    CAUGHT.call_once(|| {
        for signal in [SIGINT, SIGTERM].into_iter().chain(terminal_signals()) {
            _ = flag::register_usize(signal, Arc::clone(&SIGNAL), signal as usize);
            _ = flag::register(signal, Arc::clone(&RAISED));
        }
        // If this was inherited as ignored, no child's exit status could be read.
        #[cfg(unix)]
        drop(flag::register(signal_hook::consts::SIGCHLD, Arc::default()));
        thread::spawn(|| {
            while !RAISED.load(Ordering::SeqCst) {
                thread::sleep(Duration::from_millis(250));
            }
            thread::sleep(LAST_CHANCE);
            process::exit(128 + SIGNAL.load(Ordering::SeqCst) as i32);
        });
    });
}

pub(crate) fn caught() -> Option<i32> {
    Some(SIGNAL.load(Ordering::SeqCst) as i32).filter(|&signal| signal > 0)
}

/// 128 plus the signal, as a shell reports one, if any was caught.
pub(crate) fn exit_code() -> Option<ExitCode> {
    caught().map(|signal| ExitCode::from(128 + signal as u8))
}

#[cfg(unix)]
fn terminal_signals() -> Vec<i32> {
    use signal_hook::consts::{SIGHUP, SIGQUIT};
    [SIGQUIT].into_iter().chain((!ignores_hang_ups()).then_some(SIGHUP)).collect()
}

#[cfg(not(unix))]
fn terminal_signals() -> Vec<i32> {
    Vec::new()
}

/// Whether this process was started under `nohup`, whose effect a handler would undo. Only Linux
/// can be asked without unsafe code; elsewhere the sign is that `nohup` takes the terminal away.
#[cfg(unix)]
fn ignores_hang_ups() -> bool {
    use std::io::{IsTerminal, stdout};
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    match ignored.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok()) {
        Some(mask) => mask >> (signal_hook::consts::SIGHUP - 1) & 1 == 1,
        None => !stdout().is_terminal(),
    }
}
