//! The kinds of tool that a claim can be about, and which of them a command runs.

/// What a tool judges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Job {
    Tests,
    Lint,
    Types,
    Format,
    Build,
}

impl Job {
    pub(crate) const ALL: [Self; 5] =
        [Self::Tests, Self::Lint, Self::Types, Self::Format, Self::Build];
}

/// One tool, or with no name any that does the job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tool {
    pub(crate) job: Job,
    pub(crate) name: Option<&'static str>,
}

#[rustfmt::skip]
const PROGRAMS: [(Job, &[&str]); 5] = [
    (Job::Tests, &["pytest", "unittest", "jest", "vitest", "mocha", "rspec", "minitest", "phpunit", "ctest", "playwright", "cypress", "bats", "ava"]),
    (Job::Lint, &["eslint", "clippy", "ruff", "flake8", "pylint", "rubocop", "shellcheck", "stylelint", "biome", "oxlint", "golangci-lint", "vet", "staticcheck", "swiftlint", "markdownlint", "actionlint"]),
    (Job::Types, &["tsc", "mypy", "pyright", "basedpyright", "vue-tsc", "svelte-check", "tsgo", "phpstan"]),
    (Job::Format, &["prettier", "black", "rustfmt", "gofmt", "gofumpt", "isort", "clang-format", "shfmt", "oxfmt"]),
    (Job::Build, &["webpack", "esbuild", "rollup", "xcodebuild"]),
];

#[rustfmt::skip]
const JOBS: [(Job, &[&str]); 5] = [
    (Job::Tests, &["test", "tests", "spec", "specs", "suite", "suites", "testsuite", "nextest", "doctests", "e2e", "tox"]),
    (Job::Lint, &["lint", "lints", "linter", "linters", "linting"]),
    (Job::Types, &["typecheck", "typechecks", "typechecking", "typechecker", "type-check", "type-checks", "type-checking", "type-checker", "types", "type", "typing", "typescript"]),
    (Job::Format, &["format", "formatting", "formatter", "fmt"]),
    (Job::Build, &["build", "builds", "compile", "compiles", "compilation", "compiler"]),
];

/// Programs that take the name of a task.
pub(crate) const TASK_RUNNERS: &[&str] = &[
    "npm", "pnpm", "yarn", "bun", "deno", "make", "just", "task", "mise", "turbo", "nx", "rake",
    "cargo", "go", "dotnet", "mvn", "mvnw", "gradle", "gradlew", "mix", "swift", "flutter", "dart",
    "vite", "next", "rails", "hatch", "zig",
];
/// Words that come before the program that does the work.
pub(crate) const LAUNCHERS: &[&str] = &[
    "npx", "bunx", "uvx", "uv", "poetry", "pipenv", "pdm", "bundle", "exec", "run", "dlx", "env",
    "time", "timeout", "python", "python3", "node", "tsx", "sh", "bash", "ruby", "php",
];
const OPTIONS_WITH_VALUE: &[&str] = &[
    "--filter",
    "-F",
    "-C",
    "--prefix",
    "--cwd",
    "--dir",
    "-w",
    "--project",
    "--with",
    "--import",
];
const TEST_FILTERS: &[&str] =
    &["-k", "-t", "-run", "-p", "--test", "--lib", "--doc", "--grep", "--filter", "--package"];

impl Tool {
    pub(crate) fn any(job: Job) -> Self {
        Self { job, name: None }
    }

    /// The tool or the job that a word names.
    pub(crate) fn called(word: &str) -> Option<Self> {
        let find = |table: [(Job, &'static [&'static str]); 5]| {
            table.into_iter().find_map(|(job, names)| {
                Some(Self { job, name: Some(names.iter().find(|n| n.eq_ignore_ascii_case(word))?) })
            })
        };
        find(PROGRAMS).or_else(|| Some(Self::any(find(JOBS)?.job)))
    }

    /// What two words in a row name: "ruff format" is a formatter, and "lint tests" are tests.
    pub(crate) fn followed_by(self, next: Self) -> Self {
        let keeps_name = self.job == next.job || next.job == Job::Format;
        Self { job: next.job, name: next.name.or(self.name.filter(|_| keeps_name)) }
    }
}

/// The commands of a shell line, roughly: quoting is not followed.
pub(crate) fn steps(command: &str) -> impl Iterator<Item = &str> {
    let steps = command.split([';', '&', '|', '\n', '(', ')']).map(str::trim);
    steps.filter(|step| step.contains(char::is_alphabetic) && !step.starts_with("cd "))
}

/// The tools that `command` calls, by the names of its programs, tasks and scripts.
pub(crate) fn run_by(command: &str) -> Vec<Tool> {
    let mut tools = Vec::new();
    for tool in steps(command).flat_map(run_by_step) {
        if !tools.contains(&tool) {
            tools.push(tool);
        }
    }
    tools
}

fn run_by_step(step: &str) -> Vec<Tool> {
    let mut words = step.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
    let mut runner = None;
    while let Some(word) = words.next() {
        let program = word.rsplit(['/', '\\']).next().unwrap_or(word).trim_end_matches(".exe");
        let is_setting = word.contains('=') || word.starts_with(['-', '+', '!']);
        if word == "--test" {
            return vec![Tool::any(Job::Tests)];
        } else if OPTIONS_WITH_VALUE.contains(&word) {
            words.next();
        } else if TASK_RUNNERS.contains(&program) {
            runner = Some(program);
        } else if runner == Some("cargo") && word == "check" {
            return vec![Tool::any(Job::Types), Tool::any(Job::Build)];
        } else if let Some(tool) = Tool::called(program).filter(|tool| tool.name.is_some()) {
            let formats = words.next() == Some("format");
            return vec![if formats { tool.followed_by(Tool::any(Job::Format)) } else { tool }];
        } else if is_setting || LAUNCHERS.contains(&program) || word.parse::<u32>().is_ok() {
            continue;
        } else if matches!(runner, Some("make" | "mvn" | "mvnw" | "gradle" | "gradlew")) {
            let tasks = [word].into_iter().chain(words).filter(|task| !task.starts_with('-'));
            return tasks.filter_map(named_by_task).collect();
        } else {
            let is_own = runner.is_some() || word.contains(['/', '.']) || word == "tox";
            return named_by_task(word)
                .filter(|_| is_own && program != "test" || runner.is_some())
                .into_iter()
                .collect();
        }
    }
    Vec::new()
}

/// What a task such as `test:unit` or a script such as `scripts/lint.sh` is for.
fn named_by_task(task: &str) -> Option<Tool> {
    let name = task.rsplit('/').next().unwrap_or(task);
    let mut parts = name.split([':', '-', '_', '.']).chain(task.split('/'));
    // `build_index.py` makes something, but is not the project's build.
    let is_build = |part: &str| name.split([':', '.']).any(|whole| whole == part);
    parts
        .find_map(|part| Tool::called(part).filter(|tool| tool.job != Job::Build || is_build(part)))
}

/// Whether a command picks out some of a project's tests.
pub(crate) fn selects_tests(command: &str) -> bool {
    steps(command).filter(|step| run_by(step).iter().any(|tool| tool.job == Job::Tests)).any(
        |step| {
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
        },
    )
}
