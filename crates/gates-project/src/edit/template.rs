//! A first ledger that fits the project, and that cannot be met until it is edited.

use gates_core::internal::stem;
use gates_core::text::clip;
use gates_core::{BuildError, Criterion, GateBuilder, Ledger};

/// A gate to start from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Suggestion {
    /// What it claims.
    pub title: &'static str,
    /// Its CHECK.
    pub check: &'static str,
    /// Its EXPECT.
    pub expect: Option<&'static str>,
}

const ADVICE: &str = "\
<!-- One gate for each outcome that someone could observe, written before the work.
     A CHECK must be able to fail. A gate without one is manual: `gates attest` meets it. -->";

const PLACEHOLDER: Suggestion = Suggestion {
    title: "<an outcome that the task must bring about>",
    check: "<a command that fails until it holds>",
    expect: Some("<text that only success prints>"),
};

const MOST_TITLE_BYTES: usize = 160;
const PYTHON_FILES: &str =
    "pyproject.toml pytest.ini conftest.py setup.py setup.cfg tox.ini requirements.txt";

/// The text of a ledger with one placeholder gate, and then the `suggestions`.
pub(super) fn blank(suggestions: &[Suggestion]) -> String {
    let mut text = format!("# Gates: <the task>\n\n{ADVICE}\n");
    for (number, gate) in (1..).zip([&PLACEHOLDER].into_iter().chain(suggestions)) {
        // Without the blank line, Prettier would indent the attributes as part of the title.
        text += &format!("\n- [ ] G{number}: {}\n\n  CHECK: {}\n", gate.title, gate.check);
        text.extend(gate.expect.map(|expect| format!("  EXPECT: {expect}\n")));
        text += "  EVIDENCE: pending\n";
    }
    text
}

/// The text of a ledger for `path`, with a placeholder gate for each of the `criteria` in the file
/// at `from`.
pub(super) fn for_criteria(
    path: &str,
    from: &str,
    criteria: &[Criterion],
) -> Result<String, BuildError> {
    let task = if stem(path) == "GATES" { from } else { stem(path) };
    let gates = (1..).zip(criteria).map(|(number, criterion)| {
        GateBuilder::new(format!("G{number}"), &clip(&criterion.text, MOST_TITLE_BYTES))
            .covers([&criterion.key])
            .check(PLACEHOLDER.check)
    });
    let ledger = gates.fold(Ledger::builder(task).criteria_from(from), |all, gate| all.gate(gate));
    // As above, the blank line is for Prettier.
    Ok(ledger.build()?.text().replace("\n  COVERS: ", "\n\n  COVERS: "))
}

/// A gate for each test suite that a project seems to have, given the paths of the `files` in its
/// root, in `tests` and in `.venv`.
pub(super) fn suggestions(files: &[String]) -> Vec<Suggestion> {
    let has = |name: &str| files.iter().any(|file| file == name);
    let is_a_python_test = |file: &String| {
        file.trim_start_matches("tests/").starts_with("test_") && file.ends_with(".py")
    };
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
        has("Cargo.toml").then_some(Suggestion {
            title: "the Rust tests pass",
            check: "cargo test --workspace",
            expect: Some(r"/test result: ok\. [1-9]\d* passed/"),
        }),
        has("package.json").then_some(Suggestion {
            title: "the package's tests pass",
            check: node,
            expect: None,
        }),
        (PYTHON_FILES.split(' ').any(has) || files.iter().any(is_a_python_test)).then_some(
            Suggestion {
                title: "the Python tests pass",
                check: pytest,
                expect: Some(r"/\d+ passed/"),
            },
        ),
        has("go.mod").then_some(Suggestion {
            title: "the Go tests pass",
            check: "go test ./...",
            expect: Some(r"/^ok\s/m"),
        }),
    ];
    candidates.into_iter().flatten().collect()
}
