//! The one line of progress at a terminal. indicatif would link the maths library, and loading
//! that costs every `gates status` a twentieth of its time.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use gates_core::text::{clip, one_line};

/// Short enough for the line not to wrap, which would keep it from being erased.
const WIDTH: usize = 50;
const NAME_BYTES: usize = 30;

/// Redraws itself on stderr until it is dropped.
pub(crate) struct LiveLine(Arc<Mutex<State>>);

pub(crate) struct State {
    pub total: usize,
    pub done: usize,
    /// The gate that started last.
    pub name: String,
    is_over: bool,
}

impl LiveLine {
    pub(crate) fn start() -> Self {
        let state =
            Arc::new(Mutex::new(State { total: 0, done: 0, name: String::new(), is_over: false }));
        let (shared, started) = (Arc::clone(&state), Instant::now());
        thread::spawn(move || {
            for spinner in ['|', '/', '-', '\\'].into_iter().cycle() {
                thread::sleep(Duration::from_millis(120));
                let state = shared.lock().unwrap_or_else(PoisonError::into_inner);
                if state.is_over {
                    break;
                }
                let (name, seconds) = (one_line(&state.name), started.elapsed().as_secs());
                draw(&format!(
                    "{spinner} {}/{} {seconds}s {}",
                    state.done,
                    state.total,
                    clip(&name, NAME_BYTES)
                ));
            }
        });
        Self(state)
    }

    /// Erases the line, and keeps it off the screen for as long as the result is held.
    pub(crate) fn paused(&self) -> MutexGuard<'_, State> {
        let state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        draw("");
        state
    }
}

impl Drop for LiveLine {
    fn drop(&mut self) {
        self.paused().is_over = true;
    }
}

fn draw(text: &str) {
    _ = io::stderr().write_all(format!("\r{text:WIDTH$}\r").as_bytes());
}
