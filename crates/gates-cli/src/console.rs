//! The only place that prints. A reader that has left changes no result, but any other failure to
//! write to stdout is an error, since the answer is lost.

use std::collections::HashMap;
use std::io::{self, ErrorKind, Write};
use std::sync::OnceLock;
use std::thread;
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use gates_core::text::{is_hidden, strip_colour};
use gates_core::{Assessment, Diagnostic, Finding};
use gates_project::Project;
use gates_report::{Commands, Text};
use serde::Serialize;

use crate::environment;
use crate::exit::{Exit, Fault};

/// The rest are counted; JSON has them all.
const MAX_SHOWN_ERRORS: usize = 50;

/// About a thousand tokens.
pub(crate) const FEEDBACK_BYTES: usize = 4000;

/// An assessment, with the text to hand back to a model.
#[derive(Serialize)]
pub(crate) struct Answer<'a> {
    #[serde(flatten)]
    assessment: &'a Assessment,
    feedback: String,
}

/// The first failure to write to stdout.
static LOST_OUTPUT: OnceLock<io::Error> = OnceLock::new();

#[derive(Debug)]
pub(crate) struct Console {
    pub json: bool,
    /// Whether events go before the JSON, a line each.
    pub events: bool,
    in_github_actions: bool,
}

impl Console {
    pub(crate) fn new(json: bool) -> Self {
        Self { json, events: false, in_github_actions: environment::is_github_actions() }
    }

    /// The renderer for stdout.
    pub(crate) fn text(&self, commands: Commands) -> Text {
        let mut text = Text::default();
        (text.colour, text.commands) = (has_colour(&io::stdout()), commands);
        text
    }

    /// Prints text for people, unless JSON was asked for.
    pub(crate) fn out(&self, text: &str) {
        if !self.json {
            note(self.write(&mut AutoStream::always(io::stdout().lock()), text));
        }
    }

    pub(crate) fn err(&self, text: &str) {
        _ = self.write(&mut AutoStream::always(io::stderr().lock()), text);
    }

    /// Asks the person at the terminal. Anything but a yes is a no.
    pub(crate) fn confirm(&self, question: &str) -> bool {
        self.err(&format!("{question} [y/N] "));
        let mut answer = String::new();
        io::stdin().read_line(&mut answer).is_ok()
            && matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
    }

    /// Prints text that must be seen, on stdout unless that is kept for JSON.
    pub(crate) fn insist(&self, text: &str) {
        if self.json { self.err(text) } else { self.out(text) }
    }

    /// Prints `object` if JSON was asked for, and else what `text` gives.
    pub(crate) fn report(&self, object: &impl Serialize, text: impl FnOnce() -> String) {
        match self.json {
            true => note(send(
                &mut io::stdout().lock(),
                gates_report::json(object).replace("##[", "##\\u005b").as_bytes(),
            )),
            false => self.out(&text()),
        }
    }

    /// Prints an assessment with its diagnostics, and gives its exit code.
    pub(crate) fn verdict(
        &self,
        project: &Project,
        assessment: &Assessment,
        text: impl FnOnce() -> String,
    ) -> Exit {
        if !self.json {
            self.diagnostics(Some(project), &assessment.diagnostics);
        }
        self.report(&self.answer(assessment), text);
        assessment.verdict().into()
    }

    /// `assessment` as `--json` prints it.
    pub(crate) fn answer<'a>(&self, assessment: &'a Assessment) -> Answer<'a> {
        let feedback = self.json.then(|| gates_core::feedback(assessment, FEEDBACK_BYTES));
        Answer { assessment, feedback: feedback.unwrap_or_default() }
    }

    /// `exit`, unless something could not be written to stdout.
    pub(crate) fn close(&self, exit: Exit) -> Exit {
        let Some(error) = LOST_OUTPUT.get() else { return exit };
        self.diagnostics(None, &[Diagnostic::error(format!("cannot write to stdout: {error}"))]);
        Exit::Error
    }

    pub(crate) fn fault(&self, Fault(diagnostic): Fault) -> Exit {
        self.faults(None, vec![*diagnostic])
    }

    /// Prints errors that leave a command with nothing else to say.
    pub(crate) fn faults(&self, project: Option<&Project>, diagnostics: Vec<Diagnostic>) -> Exit {
        if !self.json {
            self.diagnostics(project, &diagnostics);
        }
        let mut assessment = Assessment::default();
        assessment.diagnostics = diagnostics;
        self.report(&self.answer(&assessment), String::new);
        Exit::Error
    }

    /// Draws diagnostics on stderr, against their lines if `project` has the files.
    pub(crate) fn diagnostics(&self, project: Option<&Project>, diagnostics: &[Diagnostic]) {
        let (mut text, mut sources) = (Text::default(), Sources::new(project));
        text.colour = !diagnostics.is_empty() && has_colour(&io::stderr());
        for diagnostic in diagnostics.iter().take(MAX_SHOWN_ERRORS) {
            let source = diagnostic.span.and_then(|_| sources.text(&diagnostic.file));
            self.err(&text.diagnostic(diagnostic, source));
        }
        if diagnostics.len() > MAX_SHOWN_ERRORS {
            self.err(&format!(
                "and {} more, which `--json` lists\n",
                diagnostics.len() - MAX_SHOWN_ERRORS
            ));
        }
    }

    /// The lint findings that nothing waives, drawn against their lines.
    pub(crate) fn findings(&self, project: &Project, findings: &[Finding]) -> String {
        let (text, mut sources) = (self.text(Commands::default()), Sources::new(Some(project)));
        let shown = findings.iter().filter(|finding| finding.waived.is_none());
        shown.map(|finding| text.finding(finding, sources.text(&finding.file)) + "\n").collect()
    }

    fn write(&self, stream: &mut dyn Write, text: &str) -> io::Result<()> {
        // The Actions runner obeys this older form of command anywhere in a line.
        let text = if self.in_github_actions { &text.replace("##[", "# #[") } else { text };
        send(stream, text.as_bytes())
    }
}

/// Notes how a write to stdout went, for [`Console::close`].
pub(crate) fn note(written: io::Result<()>) {
    if let Some(error) = written.err().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
        _ = LOST_OUTPUT.set(error);
    }
}

/// Writes all of `bytes`, waiting for a slow reader even if it made the pipe non-blocking.
fn send(stream: &mut dyn Write, mut bytes: &[u8]) -> io::Result<()> {
    loop {
        let step = if bytes.is_empty() { stream.flush().map(|()| 0) } else { stream.write(bytes) };
        match step {
            Ok(0) if bytes.is_empty() => return Ok(()),
            Ok(0) => return Err(ErrorKind::WriteZero.into()),
            Ok(count) => bytes = &bytes[count..],
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
            {
                thread::sleep(Duration::from_millis(5))
            }
            Err(error) => return Err(error),
        }
    }
}

/// `text` with its lines and tabs, and with every other control character spelled out.
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in strip_colour(text).replace("\r\n", "\n").chars() {
        match c {
            '\r' => shown.push('\n'),
            '\n' | '\t' | '\u{200c}' | '\u{200d}' => shown.push(c),
            _ if is_hidden(c) => shown.extend(c.escape_unicode()),
            _ => shown.push(c),
        }
    }
    shown
}

/// Colour is for terminals alone, whatever a variable forces on the checks' own tools.
fn has_colour(stream: &(impl anstream::stream::RawStream + io::IsTerminal)) -> bool {
    io::IsTerminal::is_terminal(stream) && AutoStream::choice(stream) != ColorChoice::Never
}

/// Files' texts, each read once.
struct Sources<'a> {
    project: Option<&'a Project>,
    read: HashMap<String, Option<String>>,
}

impl<'a> Sources<'a> {
    fn new(project: Option<&'a Project>) -> Self {
        Self { project, read: HashMap::new() }
    }

    fn text(&mut self, path: &str) -> Option<&str> {
        let read = || Some(self.project?.read(path).ok()?.ledger.text().to_owned());
        self.read.entry(path.to_owned()).or_insert_with(read).as_deref()
    }
}
