//! A first ledger that fits the project, and that cannot be met until it is edited.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};

use gates_core::text::clip;
use gates_core::{Diagnostic, GateBuilder, Ledger, stem};

use crate::{Error, Project};

/// A gate's title, CHECK and EXPECT.
type Suggestion = (&'static str, &'static str, Option<&'static str>);

const ADVICE: &str = "\
<!-- One gate for each outcome that someone could observe, written before the work.
     A CHECK must be able to fail. A gate without one is manual: `gates attest` meets it. -->";

const PLACEHOLDER: Suggestion = (
    "<an outcome that the task must bring about>",
    "<a command that fails until it holds>",
    Some("<text that only success prints>"),
);

const MOST_TITLE_BYTES: usize = 160;

impl Project {
    /// Starts a ledger at the root-relative `path`. An existing file is never overwritten.
    pub fn init(&self, path: &str) -> Result<(), Error> {
        let mut text = format!("# Gates: <the task>\n\n{ADVICE}\n");
        for (number, (title, check, expect)) in
            (1..).zip([PLACEHOLDER].into_iter().chain(self.suggestions()))
        {
            // Without the blank line, Prettier would indent the attributes as part of the title.
            text += &format!("\n- [ ] G{number}: {title}\n\n  CHECK: {check}\n");
            text.extend(expect.map(|expect| format!("  EXPECT: {expect}\n")));
            text += "  EVIDENCE: pending\n";
        }
        self.create(path, &text)
    }

    /// Starts a ledger at `path` with a placeholder gate for each criterion in the file at `from`.
    /// Both paths are from the root.
    pub fn init_from(&self, path: &str, from: &str) -> Result<(), Error> {
        let criteria = self.held_specification(from)?.criteria;
        let task = if stem(path) == "GATES" { from } else { stem(path) };
        let gates = (1..).zip(&criteria).map(|(number, criterion)| {
            GateBuilder::new(format!("G{number}"), &clip(&criterion.text, MOST_TITLE_BYTES))
                .covers([&criterion.key])
                .check(PLACEHOLDER.1)
        });
        let ledger =
            gates.fold(Ledger::builder(task).criteria_from(from), |all, gate| all.gate(gate));
        let fault =
            |error: gates_core::BuildError| Diagnostic::error(error.to_string()).in_file(from);
        let ledger = ledger.build().map_err(|error| Error::Invalid(Box::new(fault(error))))?;
        // As above, the blank line is for Prettier.
        self.create(path, &ledger.text().replace("\n  COVERS: ", "\n\n  COVERS: "))
    }

    /// Writes a new ledger at the root-relative `path`. An existing file is never overwritten.
    pub fn create(&self, path: &str, text: &str) -> Result<(), Error> {
        if self.root().join(path).symlink_metadata().is_ok() {
            return Err(Error::Exists(path.to_owned()));
        }
        let real = self.writable_path(path)?;
        fs::create_dir_all(real.parent().unwrap_or(self.root()))
            .map_err(Error::io("create the folder for", path))?;
        match File::create_new(real).and_then(|mut file| file.write_all(text.as_bytes())) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                Err(Error::Exists(path.to_owned()))
            }
            written => written.map_err(Error::io("write", path)),
        }
    }

    /// The title, CHECK and EXPECT of a gate for each test suite that the project seems to have.
    pub fn suggestions(&self) -> Vec<Suggestion> {
        let has = |name: &str| self.root().join(name).exists();
        let python = [
            "pyproject.toml",
            "pytest.ini",
            "conftest.py",
            "setup.py",
            "setup.cfg",
            "tox.ini",
            "requirements.txt",
        ];
        let test_files = [self.root().to_owned(), self.root().join("tests")]
            .map(|folder| crate::layout::names_in(&folder));
        let has_python_tests = test_files
            .into_iter()
            .flatten()
            .flatten()
            .any(|name| name.starts_with("test_") && name.ends_with(".py"));
        let node = match (has("pnpm-lock.yaml"), has("yarn.lock")) {
            (true, _) => "pnpm test",
            (_, true) => "yarn test",
            _ => "npm test",
        };
        let pytest = match (cfg!(windows), has(".venv/pyvenv.cfg")) {
            (true, true) => r".venv\Scripts\python -m pytest -q",
            (true, false) => "python -m pytest -q",
            (false, true) => ".venv/bin/python -m pytest -q",
            (false, false) => "python3 -m pytest -q",
        };
        let candidates = [
            (
                has("Cargo.toml"),
                (
                    "the Rust tests pass",
                    "cargo test --workspace",
                    Some(r"/test result: ok\. [1-9]\d* passed/"),
                ),
            ),
            (has("package.json"), ("the package's tests pass", node, None)),
            (
                python.into_iter().any(has) || has_python_tests,
                ("the Python tests pass", pytest, Some(r"/\d+ passed/")),
            ),
            (has("go.mod"), ("the Go tests pass", "go test ./...", Some(r"/^ok\s/m"))),
        ];
        candidates.into_iter().filter_map(|(applies, gate)| applies.then_some(gate)).collect()
    }
}
