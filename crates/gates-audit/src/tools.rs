//! The kinds of tool that a claim can be about, and which of them a command runs.

use gates_tools::{Call, Kind};

/// What a tool checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Category {
    Tests,
    Lint,
    Types,
    Format,
    Build,
}

impl Category {
    pub(crate) const ALL: [Self; 5] =
        [Self::Tests, Self::Lint, Self::Types, Self::Format, Self::Build];

    fn kind(self) -> Kind {
        match self {
            Self::Tests => Kind::Test,
            Self::Lint => Kind::Lint,
            Self::Types => Kind::Types,
            Self::Format => Kind::Format,
            Self::Build => Kind::Build,
        }
    }
}

/// One tool, or with no name any of the category.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ToolRef {
    pub(crate) category: Category,
    pub(crate) name: Option<&'static str>,
}

#[rustfmt::skip]
const CATEGORIES: [(Category, &[&str]); 5] = [
    (Category::Tests, &["test", "tests", "spec", "specs", "suite", "suites", "testsuite", "nextest", "doctests", "e2e", "tox"]),
    (Category::Lint, &["lint", "lints", "linter", "linters", "linting"]),
    (Category::Types, &["typecheck", "typechecks", "typechecking", "typechecker", "type-check", "type-checks", "type-checking", "type-checker", "types", "type", "typing", "typescript"]),
    (Category::Format, &["format", "formatting", "formatter", "fmt"]),
    (Category::Build, &["build", "builds", "compile", "compiles", "compilation", "compiler"]),
];

/// Names of tools that in a report are more often ordinary words, or say which tests are meant.
const AMBIGUOUS: &str = "prove tap tape pest jasmine ginkgo cross nice sudo nohup stdbuf xvfb-run \
                         dash zsh pwsh perl lua julia Rscript ts-node vite-node";
const TEST_FILTERS: &[&str] =
    &["-k", "-t", "-run", "-p", "--test", "--lib", "--doc", "--grep", "--filter", "--package"];

impl ToolRef {
    pub(crate) fn any(category: Category) -> Self {
        Self { category, name: None }
    }

    /// The tool or the category that a word names.
    pub(crate) fn called(word: &str) -> Option<Self> {
        let word = word.to_ascii_lowercase();
        let program = in_prose(&word).filter(|_| !word.contains(' ')).and_then(|tool| {
            let category = Category::ALL.into_iter().find(|category| tool.is(category.kind()))?;
            Some(Self { category, name: Some(tool.name) })
        });
        program.or_else(|| {
            Some(Self::any(CATEGORIES.iter().find(|category| category.1.contains(&&*word))?.0))
        })
    }

    /// What two words in a row name: "ruff format" is a formatter, and "lint tests" are tests.
    pub(crate) fn followed_by(self, next: Self) -> Self {
        let keeps_name = self.category == next.category || next.category == Category::Format;
        Self { category: next.category, name: next.name.or(self.name.filter(|_| keeps_name)) }
    }
}

/// The tool that a word of a report names.
pub(crate) fn in_prose(word: &str) -> Option<gates_tools::Tool> {
    gates_tools::Tool::named(word).filter(|_| !AMBIGUOUS.split(' ').any(|other| other == word))
}

/// The commands of a shell line, roughly: quoting is not followed.
pub(crate) fn steps(command: &str) -> impl Iterator<Item = &str> {
    let steps = command.split([';', '&', '|', '\n', '(', ')']).map(str::trim);
    steps.filter(|step| step.contains(char::is_alphabetic) && !step.starts_with("cd "))
}

/// The tools that `command` calls, by the names of its programs, tasks and scripts.
pub(crate) fn run_by(command: &str) -> Vec<ToolRef> {
    let mut tools = Vec::new();
    for tool in steps(command).flat_map(run_by_step) {
        if !tools.contains(&tool) {
            tools.push(tool);
        }
    }
    tools
}

fn run_by_step(step: &str) -> Vec<ToolRef> {
    let words = Vec::from_iter(step.split_whitespace().map(|word| word.trim_matches(['"', '\''])));
    let call = gates_tools::calls(&words).last();
    let call = call.filter(|call| !call.program().is_some_and(gates_tools::Tool::launches));
    if words[..words.len() - call.map_or(0, |call| call.words.len())].contains(&"--test") {
        return vec![ToolRef::any(Category::Tests)];
    }
    let Some(call @ Call { words: &[word, ref arguments @ ..] }) = call else { return Vec::new() };
    let launchers = gates_tools::calls(&words).filter_map(Call::program);
    let runner = launchers.filter(|tool| tool.is(Kind::TaskRunner)).last().map(|tool| tool.name);
    if runner == Some("cargo") && word == "check" {
        vec![ToolRef::any(Category::Types), ToolRef::any(Category::Build)]
    } else if let Some(tool) = ToolRef::called(call.name()).filter(|tool| tool.name.is_some()) {
        let formats = arguments.first() == Some(&"format");
        vec![if formats { tool.followed_by(ToolRef::any(Category::Format)) } else { tool }]
    } else if matches!(runner, Some("make" | "mvn" | "gradle")) {
        let tasks = call.words.iter().filter(|task| !task.starts_with('-'));
        tasks.filter_map(|task| named_by_task(task)).collect()
    } else {
        let is_own = (word.contains(['/', '.']) || word == "tox") && call.name() != "test";
        Vec::from_iter(named_by_task(word).filter(|_| is_own || runner.is_some()))
    }
}

/// What a task such as `test:unit` or a script such as `scripts/lint.sh` is for.
fn named_by_task(task: &str) -> Option<ToolRef> {
    let name = task.rsplit('/').next().unwrap_or(task);
    let mut parts = name.split([':', '-', '_', '.']).chain(task.split('/'));
    // `build_index.py` makes something, but is not the project's build.
    let is_build = |part: &str| name.split([':', '.']).any(|whole| whole == part);
    parts.find_map(|part| {
        ToolRef::called(part).filter(|tool| tool.category != Category::Build || is_build(part))
    })
}

/// Whether a command picks out some of a project's tests.
pub(crate) fn selects_tests(command: &str) -> bool {
    steps(command)
        .filter(|step| run_by(step).iter().any(|tool| tool.category == Category::Tests))
        .any(|step| {
            let mut words = step.split_whitespace().skip(1);
            words.any(|word| {
                let is_file = word.contains("::")
                    || ["test_", ".test.", ".spec.", "_test.", "_spec."]
                        .iter()
                        .any(|mark| word.contains(mark));
                let is_subfolder = ["test/", "tests/"].iter().any(|folder| {
                    word.split_once(folder)
                        .is_some_and(|(_, rest)| rest.starts_with(char::is_alphabetic))
                });
                is_file || is_subfolder || TEST_FILTERS.contains(&word) && !step.starts_with("node")
            })
        })
}
