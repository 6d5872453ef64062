//! Shows a job as it goes, and puts unapproved commands to the user.

use std::collections::HashMap;
use std::io::{self, IsTerminal};
use std::time::Duration;

use gates_core::text::{one_line, reveal};
use gates_core::{GateStatus, Reason};
use gates_engine::{Event, Observer, Request};
use gates_report::Text;
use indicatif::{ProgressBar, ProgressStyle};

use crate::console::Console;
use crate::signals;

pub(crate) struct Progress<'a> {
    console: &'a Console,
    pub text: Text,
    /// Renders a finished gate.
    render: fn(&Text, &GateStatus) -> String,
    bar: Option<ProgressBar>,
    /// What each gate's line has said, by ledger and id.
    shown: HashMap<(String, String), Reason>,
}

impl<'a> Progress<'a> {
    pub(crate) fn new(
        console: &'a Console,
        text: Text,
        render: fn(&Text, &GateStatus) -> String,
    ) -> Self {
        Self { console, text, render, bar: None, shown: HashMap::new() }
    }

    /// Takes the live line off the screen.
    pub(crate) fn finish(&mut self) {
        self.bar.take().inspect(|bar| bar.finish_and_clear());
    }

    /// Whether a line has already said what is finally true of `gate`.
    pub(crate) fn has_shown(&self, gate: &GateStatus) -> bool {
        self.shown.get(&(gate.ledger.clone(), gate.id.clone())) == Some(&gate.reason)
    }

    fn beneath_bar(&self, print: impl FnOnce()) {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        self.finish();
    }
}

impl Observer for Progress<'_> {
    fn event(&mut self, event: Event<'_>) {
        match (event, &self.bar) {
            (Event::Planned(count), Some(bar)) => bar.inc_length(count as u64),
            (Event::Planned(count @ 1..), None) => {
                signals::catch();
                self.bar =
                    (io::stderr().is_terminal() && !self.console.json).then(|| live_line(count));
            }
            (Event::Started(gate), Some(bar)) => bar.set_message(one_line(&gate.name())),
            (Event::Finished(gate), _) => {
                self.beneath_bar(|| self.console.out(&(self.render)(&self.text, gate)));
                self.bar.iter().for_each(|bar| bar.inc(1));
                self.shown.insert((gate.ledger.clone(), gate.id.clone()), gate.reason);
            }
            (Event::Warning(warning), _) => {
                self.beneath_bar(|| self.console.diagnostics(None, std::slice::from_ref(warning)));
            }
            _ => {}
        }
    }

    fn approves(&mut self, request: &Request) -> bool {
        let can_ask = io::stdin().is_terminal()
            && io::stderr().is_terminal()
            && !self.console.json
            && !self.text.commands.ci;
        if !can_ask {
            self.console.insist(&describe(request));
            return false;
        }
        self.console.err(&format!("{}Run it, now and until it changes? [y/N] ", describe(request)));
        let mut answer = String::new();
        io::stdin().read_line(&mut answer).is_ok()
            && matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
    }
}

fn live_line(count: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {pos}/{len} {elapsed} {wide_msg}");
    let bar = ProgressBar::new(count as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
    bar.enable_steady_tick(Duration::from_millis(120));
    bar
}

/// The whole of what would run, with nothing cut and nothing hidden.
fn describe(request: &Request) -> String {
    let invocation = &request.invocation;
    let lapse = match request.changed.as_slice() {
        [] => String::new(),
        changed => format!(" ({} changed since it was approved)", changed.join(", ")),
    };
    let place = format!(
        "{} with {}, for up to {}s",
        invocation.cwd.display(),
        invocation.shell.path().display(),
        invocation.timeout
    );
    let fields = [
        ("CHECK:", Some(&invocation.check)),
        ("EXPECT:", invocation.expect.as_ref()),
        ("BREAK:", invocation.break_command.as_ref()),
        ("in", Some(&place)),
    ];
    let mut text = format!("APPROVAL REQUIRED {}{lapse}\n", one_line(&request.name));
    for (label, value) in fields {
        text.extend(
            value
                .map(|value| format!("  {label} {}\n", reveal(value).replace('\n', "\n       | "))),
        );
    }
    text.extend(
        request
            .findings
            .iter()
            .map(|f| format!("  lint {} ({}): {}\n", f.level, f.rule, one_line(&f.message))),
    );
    text
}
