//! The state of one way through a CHECK.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Origin, Text};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Code(u8),
    /// Any status but zero.
    Failed,
}

impl Default for Status {
    fn default() -> Self {
        Self::OK
    }
}

impl Status {
    pub(crate) const OK: Self = Self::Code(0);

    pub(crate) fn of(success: bool) -> Self {
        Self::Code(u8::from(!success))
    }
}

/// Something that went wrong on a path, and so ought to fail the gate.
#[derive(Debug, Clone)]
pub(crate) struct Fault {
    pub kind: FaultKind,
    pub command: Rc<str>,
    /// How many losses and observations came before it.
    pub losses_before: usize,
    pub observations_before: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FaultKind {
    /// A test runner, a linter or an assertion failed.
    Checker,
    /// As `Checker`, with ten failures, so that the count ends in a zero.
    TenFailures,
    /// A program failed that may only be preparing for a later check.
    Step,
    MissingFile,
    /// A tool listed offenders and exited 0.
    Offenders,
    /// curl fetched an error page and exited 0.
    HttpError,
}

/// A failing status that was thrown away.
#[derive(Debug, Clone)]
pub(crate) struct Loss {
    pub cause: LossCause,
    pub command: Rc<str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum LossCause {
    Pipe,
    Fallback,
    Sequence,
    Loop,
    ErrexitExemption,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Flow {
    #[default]
    Running,
    Break,
    Continue,
    Return,
    Exit,
}

/// What a subshell cannot change for its parent.
#[derive(Debug, Clone, Default)]
pub(super) struct Shell {
    pub variables: BTreeMap<Rc<str>, Rc<Text>>,
    pub functions: BTreeMap<Rc<str>, Rc<str>>,
    pub errexit: bool,
    pub pipefail: bool,
    /// Inside a condition, where `-e` does not apply.
    pub tested: bool,
    /// Standard output goes to a pipe or a substitution.
    pub captured: bool,
    /// Where `cd` has led: empty, or ending in `/`.
    pub folder: Rc<str>,
}

#[derive(Debug, Clone)]
pub(super) enum File {
    Missing,
    Present,
    Written(Rc<Text>),
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Path {
    pub status: Status,
    pub out: Text,
    pub err: Text,
    /// It rests on an outcome that is possible but rare, such as a full disk.
    pub is_unlikely: bool,
    /// After a fault, it rests on a guess about data that may have revealed the fault.
    pub is_guessed: bool,
    pub faults: Vec<Fault>,
    pub losses: Vec<Loss>,
    /// The programs that succeeded.
    pub successes: Vec<Rc<str>>,
    /// How many commands looked at the project.
    pub observations: usize,
    /// The last command that counted something, and the last that only listed.
    pub counter: Option<Rc<str>>,
    pub lister: Option<Rc<str>>,
    pub(super) flow: Flow,
    pub(super) shell: Shell,
    pub(super) input: Option<Rc<Text>>,
    pub(super) files: BTreeMap<Rc<str>, File>,
    /// A build succeeded, so files that it may have made are taken to exist.
    pub(super) built: bool,
}

impl Path {
    pub(crate) fn succeeded(&self) -> bool {
        self.status == Status::OK
    }

    /// Whether it has made, written or found any file.
    pub(crate) fn touches_files(&self) -> bool {
        !self.files.is_empty()
    }

    pub(super) fn is_running(&self) -> bool {
        self.flow == Flow::Running
    }

    pub(super) fn ending(mut self, status: Status) -> Self {
        self.status = status;
        self
    }

    pub(super) fn printing(mut self, text: &Text) -> Self {
        self.out.push(text);
        self
    }

    pub(super) fn printing_error(mut self, text: &Text) -> Self {
        self.err.push(text);
        self
    }

    pub(super) fn unlikely(mut self) -> Self {
        self.is_unlikely = true;
        self
    }

    /// An unlikely failure of a command that is not there to check anything.
    pub(super) fn rare_error(&self) -> Self {
        self.clone().unlikely().printing_error(&Text::unknown()).ending(Status::Failed)
    }

    /// Branches on unknown data.
    pub(super) fn guessing(mut self) -> Self {
        self.is_guessed |= !self.faults.is_empty();
        self
    }

    pub(super) fn observing(mut self) -> Self {
        self.observations += 1;
        self
    }

    pub(super) fn faulting(mut self, kind: FaultKind, command: &str) -> Self {
        self.faults.push(Fault {
            kind,
            command: command.into(),
            losses_before: self.losses.len(),
            observations_before: self.observations,
        });
        self
    }

    /// Notes that the status, if it is a failure, is about to be thrown away.
    pub(super) fn discard_status(&mut self, cause: LossCause, command: &str) {
        if !self.succeeded() {
            self.losses.push(Loss { cause, command: command.into() });
        }
    }

    pub(super) fn set(&mut self, name: &str, value: Text) {
        self.shell.variables.insert(name.into(), Rc::new(value));
    }

    pub(super) fn file(&self, name: &str) -> Option<&File> {
        self.files.get(normalize(name))
    }

    pub(super) fn with_file(mut self, name: &str, file: File) -> Self {
        self.files.insert(normalize(name).into(), file);
        self
    }

    pub(super) fn having_seen(mut self, name: &str) -> Self {
        self.files.entry(normalize(name).into()).or_insert(File::Present);
        self
    }

    /// Allows for a program having changed the files that the CHECK wrote.
    pub(super) fn forget_written_files(&mut self) {
        for file in self.files.values_mut() {
            if let File::Written(text) = file
                && let Some(exact) = text.exact()
            {
                let empty = Text::like("", Origin::Project);
                *text = Rc::new(if exact.is_empty() { empty } else { Text::unknown() });
            }
        }
    }

    /// Whether a file, its content or the folder of a wildcard may still be missing.
    pub(super) fn may_lack(&self, name: &str) -> bool {
        let name = normalize(name);
        let vouches = |(known, file): (&Rc<str>, &File)| {
            let inside = known.strip_prefix(name).is_some_and(|rest| rest.starts_with('/'));
            let globbed = name.contains('*') && name.starts_with(&**known);
            !matches!(file, File::Missing) && (**known == *name || inside || globbed)
        };
        !self.built && !matches!(name, "" | "." | ".." | "*") && !self.files.iter().any(vouches)
    }
}

fn normalize(name: &str) -> &str {
    name.trim_start_matches("./").trim_end_matches('/')
}
