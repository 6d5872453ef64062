//! What well-known tools usually print when they succeed and when they fail.

use gates_tools::{Family, Kind, Tool};

use super::command::Call;
use crate::wording::among;

#[derive(Debug)]
pub(crate) struct ToolOutput {
    /// The names of the tools that print this, separated by commas.
    tools: &'static str,
    /// Empty for a tool that succeeds in silence.
    pub success: &'static str,
    /// `{n}` is the number of failures.
    pub failure: &'static str,
    /// The count of failures is left out when it is zero.
    pub omits_zero: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ToolRole {
    /// Run for its exit status.
    Checker,
    /// Run for the files that it makes.
    Builder,
    Unknown,
}

const fn tool(tools: &'static str, success: &'static str, failure: &'static str) -> ToolOutput {
    ToolOutput { tools, success, failure, omits_zero: false }
}

const fn no_zero(tools: &'static str, success: &'static str, failure: &'static str) -> ToolOutput {
    ToolOutput { tools, success, failure, omits_zero: true }
}

/// A checker whose failures are worded in ways that are not known here.
const fn checker(tools: &'static str, success: &'static str) -> ToolOutput {
    tool(tools, success, "\u{E000}\n")
}

/// A project's own `test` script, which most likely calls one of the usual runners.
static TEST_SCRIPT: ToolOutput = tool(
    "",
    "37 passing\nTests: 37 passed, 37 total\n",
    "37 passing\n{n} failing\nTests: {n} failed, 37 passed, 47 total\n",
);

const NOTHING_FOUND: &str = "No issues errors problems vulnerabilities found \u{E000}\n";
/// Any other tool of [`Kind::Check`].
static OTHER_CHECKER: ToolOutput = checker("checker", NOTHING_FOUND);

#[rustfmt::skip]
static OUTPUTS: &[ToolOutput] = &[
    no_zero("pytest", "test session starts\ncollected 37 items\n[100%]\n37 passed in 0.53s\n", "test session starts\ncollected 47 items\n[100%]\nFAILED tests/test_a.py::test_a\n{n} failed, 37 passed in 0.53s\n"),
    no_zero("unittest,manage.py test", "Ran 37 tests in 0.053s\n\nOK\n", "Ran 37 tests in 0.053s\n\nFAILED (failures={n})\n"),
    no_zero("jest", "PASS a.test.js\nTest Suites: 7 passed, 7 total\nTests:       37 passed, 37 total\nSnapshots:   0 total\nTime:        1.3 s\nRan all test suites.\n", "PASS a.test.js\nFAIL b.test.js\nTest Suites: 1 failed, 7 passed, 8 total\nTests:       {n} failed, 37 passed, 47 total\nSnapshots:   0 total\nTime:        1.3 s\nRan all test suites.\n"),
    no_zero("vitest", " Test Files  7 passed (7)\n      Tests  37 passed (37)\n   Duration  1.3s\n", " Test Files  1 failed | 7 passed (8)\n      Tests  {n} failed | 37 passed (47)\n   Duration  1.3s\n"),
    no_zero("mocha", "  37 passing (53ms)\n", "  37 passing (53ms)\n  {n} failing\n"),
    no_zero("playwright test", "Running 37 tests using 3 workers\n  37 passed (5.3s)\n", "Running 47 tests using 3 workers\n  {n} failed\n  37 passed (5.3s)\n"),
    no_zero("ava", "  37 tests passed\n", "  37 tests passed\n  {n} tests failed\n"),
    tool("cypress run", "Passing: 37\nFailing: 0\nAll specs passed!\n", "Passing: 37\nFailing: {n}\n1 of 7 failed\n"),
    tool("node --test", "# tests 37\n# pass 37\n# fail 0\n", "ok 1 - a\nnot ok 2 - b\n# tests 47\n# pass 37\n# fail {n}\n"),
    tool("bun test", " 37 pass\n 0 fail\nRan 37 tests across 7 files.\n", " 37 pass\n {n} fail\nRan 47 tests across 7 files.\n"),
    tool("deno test", "ok | 37 passed | 0 failed (53ms)\n", "FAILED | 37 passed | {n} failed (53ms)\n"),
    tool("cargo test", "running 37 tests\ntest a ... ok\ntest result: ok. 37 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.53s\n", "running 47 tests\ntest a ... ok\ntest result: FAILED. 37 passed; {n} failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.53s\nerror: test failed\n"),
    no_zero("cargo nextest", "Summary 37 tests run: 37 passed, 0 skipped\n", "Summary 47 tests run: 37 passed, {n} failed, 0 skipped\n"),
    no_zero("cargo build,cargo check,cargo clippy,cargo doc", "Compiling Checking a\nFinished `dev` `release` profile [unoptimized + debuginfo] [optimized] target(s) in 0.53s\n", "Compiling Checking a\nerror: could not compile `a` due to {n} previous errors\n"),
    no_zero("go test", "--- PASS: TestA\nPASS\nok  \texample.com/a\t0.053s\tcoverage: 73.3% of statements\n", "--- PASS: TestA\n--- FAIL: TestB\nok  \texample.com/a\t0.053s\nFAIL\texample.com/b\t0.053s\nFAIL\n"),
    tool("rspec", "Finished in 0.53 seconds\n37 examples, 0 failures\n", "Finished in 0.53 seconds\n37 examples, {n} failures\n"),
    tool("rails test,rake test", "37 runs, 73 assertions, 0 failures, 0 errors, 0 skips\n", "37 runs, 73 assertions, {n} failures, 0 errors, 0 skips\n"),
    tool("mix test,bats", "37 tests, 0 failures\n", "37 tests, {n} failures\n"),
    no_zero("phpunit,pest,artisan test", "Tests: 37 passed\nOK (37 tests, 73 assertions)\n", "FAILURES!\nTests: 47, Assertions: 73, Failures: {n}.\n"),
    tool("mvn", "Tests run: 37, Failures: 0, Errors: 0, Skipped: 0\nBUILD SUCCESS\n", "Tests run: 37, Failures: {n}, Errors: 0, Skipped: 0\nBUILD FAILURE\n"),
    no_zero("gradle", "BUILD SUCCESSFUL in 3s\n7 actionable tasks: 7 executed\n", "47 tests completed, {n} failed\nBUILD FAILED in 3s\n7 actionable tasks: 7 executed\n"),
    tool("dotnet test", "Test Run Successful.\nPassed!  - Failed:     0, Passed:    37, Skipped:     0, Total:    37\n", "Failed!  - Failed:     {n}, Passed:    37, Skipped:     0, Total:    47\n"),
    tool("dotnet build", "Build succeeded.\n    0 Warning(s)\n    0 Error(s)\n", "Build FAILED.\n    0 Warning(s)\n    {n} Error(s)\n"),
    tool("ctest", "100% tests passed, 0 tests failed out of 37\n", "73% tests passed, {n} tests failed out of 47\n"),
    tool("swift test", "Test Suite 'All tests' passed\nExecuted 37 tests, with 0 failures (0 unexpected)\n", "Test Suite 'All tests' failed\nExecuted 37 tests, with {n} failures (0 unexpected)\n"),
    no_zero("flutter test,dart test", "+37: All tests passed!\n", "+37 -{n}: Some tests failed.\n"),
    no_zero("flutter analyze,dart analyze", "Analyzing a...\nNo issues found!\n", "Analyzing a...\n{n} issues found.\n"),
    no_zero("mypy", "Success: no issues found in 37 source files\n", "a.py:3: error: a\nFound {n} errors in 3 files (checked 37 source files)\n"),
    tool("pyright", "0 errors, 0 warnings, 0 informations\n", "{n} errors, 0 warnings, 0 informations\n"),
    no_zero("ruff", "37 files already formatted\nAll checks passed!\n", "Found {n} errors.\n"),
    no_zero("black", "All done!\n37 files would be left unchanged.\n", "Oh no!\n{n} files would be reformatted, 37 files would be left unchanged.\n"),
    no_zero("prettier", "Checking formatting...\nAll matched files use Prettier code style!\n", "Checking formatting...\n[warn] Code style issues found in {n} files.\n"),
    no_zero("rubocop", "37 files inspected, no offenses detected\n", "37 files inspected, {n} offenses detected\n"),
    tool("pylint", "Your code has been rated at 10.00/10\n", "Your code has been rated at 7.37/10\n"),
    tool("phpstan", "[OK] No errors\n", "[ERROR] Found {n} errors\n"),
    tool("golangci-lint", "0 issues.\n", "{n} issues:\n"),
    tool("npm audit,pnpm audit,pip-audit", "No known vulnerabilities found\nfound 0 vulnerabilities\n", "{n} vulnerabilities\n"),
    tool("terraform validate,tofu validate", "Success! The configuration is valid.\n", "Error: Invalid reference\n"),
    tool("helm lint", "1 chart(s) linted, 0 chart(s) failed\n", "Error: 1 chart(s) linted, 1 chart(s) failed\n"),
    tool("vite build", "building for production...\n37 modules transformed.\nbuilt in 1.3s\n", "building for production...\nerror during build:\n"),
    checker("php -l", "No syntax errors detected in a.php\n"),
    checker("ruby -c,perl -c,apachectl", "a syntax OK\nSyntax OK\n"),
    checker("nginx", "nginx: the configuration file a syntax is ok\nnginx: configuration file a test is successful\n"),
    checker("composer validate,composer audit", "./composer.json is valid\nNo security vulnerability advisories found.\n"),
    checker("pip check", "No broken requirements found.\n"),
    checker("manage.py check,manage.py makemigrations", "System check identified no issues (0 silenced).\nNo changes detected\n"),
    checker("alembic check", "No new upgrade operations detected.\n"),
    checker("go mod", "all modules verified\n"),
    checker("govulncheck,bundler-audit,bundle-audit", "No vulnerabilities found.\n"),
    checker("bandit", "Test results:\nNo issues identified.\n"),
    checker("brakeman", "Security Warnings: 0\nNo warnings found\n"),
    checker("gitleaks", "37 commits scanned.\nno leaks found\n"),
    checker("cargo deny", "advisories ok, bans ok, licenses ok, sources ok\n"),
    checker("swiftlint", "Done linting! Found 0 violations, 0 serious in 37 files.\n"),
    checker("sqlfluff", "All Finished!\n"),
    checker("biome", "Checked 37 files in 53ms. No fixes applied.\n"),
    checker("psalm", "No errors found!\n"),
    checker("svelte-check", "svelte-check found 0 errors and 0 warnings\n"),
    checker("madge", "No circular dependency found!\n"),
    checker("prisma validate", "The schema at a.prisma is valid\n"),
    checker("mkdocs build", "Building documentation to directory: site\nDocumentation built in 0.53 seconds\n"),
    checker("sphinx-build", "build succeeded.\nThe HTML pages are in a.\n"),
    checker("next build,webpack", "Compiled successfully\nwebpack compiled successfully in 53 ms\n"),
    checker("terraform plan,tofu plan", "No changes. Your infrastructure matches the configuration.\nPlan: 3 to add, 0 to change, 0 to destroy.\n"),
    checker("kubectl rollout", "deployment \"a\" successfully rolled out\n"),
    checker("tox,nox", "congratulations :)\nSession a was successful.\n"),
    checker("oxlint,markdownlint,isort,dotnet format", NOTHING_FOUND),
    tool("tsc,vue-tsc", "", "a.ts(3,7): error TS2322: a\n"),
    tool("eslint,stylelint", "", "  3:7  error  a\n{n} problems ({n} errors, 0 warnings)\n"),
    tool("go build,go vet,staticcheck,cargo fmt,rustfmt,shellcheck,flake8,yamllint,hadolint,actionlint,py_compile,node --check,bash -n,sh -n,jq empty", "", "\u{E000}\n"),
];

const BUILDING: &str = "build compile bundle generate package install ci dist";
const CHECKING: &str = "test tests lint typecheck check verify validate e2e spec";
/// Options after which a tool prints something else, or leaves a report for a later command.
const REPORTING: &str = "--version --help --collect-only --co --list --listTests --watch --json \
                         --outputFile --junitxml --showConfig --listFiles --print-config --cov-report";

impl ToolOutput {
    fn of(tool: Tool) -> Option<&'static Self> {
        let own = OUTPUTS.iter().find(|it| it.tools.split(',').any(|name| name == tool.name));
        own.or(tool.is(Kind::Check).then_some(&OTHER_CHECKER))
    }

    /// Whether the project decides what it prints.
    pub(super) fn is_project_defined(&self) -> bool {
        self.tools.is_empty()
    }

    /// Whether it prints the name of each test unasked.
    pub(crate) fn lists_tests(&self) -> bool {
        self.is_one_of("mocha,node --test,jest,playwright test,ava,bun test,deno test,cypress run")
    }

    /// Whether `success` holds every word of success that it prints.
    pub(crate) fn has_fixed_summary(&self) -> bool {
        self.is_one_of("pytest,unittest,go test,cargo test,mocha,jest,vitest")
    }

    fn is_one_of(&self, list: &str) -> bool {
        list.split(',').any(|name| self.tools.split(',').next() == Some(name))
    }
}

pub(super) fn identify(call: Call<'_>) -> (Option<&'static ToolOutput>, ToolRole) {
    if call.words().any(|word| among(REPORTING, word.split('=').next().unwrap_or(word))) {
        return (None, ToolRole::Unknown);
    }
    // A build tool told to keep quiet, or to run the project's program, prints nothing of its own.
    let is_build_tool = Tool::named(call.name.trim_start_matches("./"))
        .is_some_and(|tool| matches!(tool.family, Some(Family::Gradle | Family::Maven)));
    if is_build_tool && call.has(&["-q", "--quiet", "run", "exec:java"]) && !call.has(&["test"]) {
        return (None, ToolRole::Unknown);
    }
    let words: Vec<&str> = [call.name].into_iter().chain(call.words()).collect();
    let launched = gates_tools::launched(&words);
    let known = launched.and_then(|it| ToolOutput::of(it.tool()?));
    let subcommand = launched.and_then(|it| it.words.get(1)?.rsplit('/').next());
    let scripted = Tool::named(call.name).is_some_and(|tool| tool.task_file.is_some());
    let task = call.operands().find(|word| *word != "run").unwrap_or_default();
    let task = task.split([':', '-', '_']).next().unwrap_or_default();
    let role = match known {
        _ if among(BUILDING, task) || subcommand == Some("build") => ToolRole::Builder,
        Some(_) => ToolRole::Checker,
        None if scripted && among(CHECKING, task) => ToolRole::Checker,
        None => ToolRole::Unknown,
    };
    (known.or((scripted && task == "test").then_some(&TEST_SCRIPT)), role)
}

/// Whether a command is a standard program or a conventional task, with standard output messages.
pub(super) fn is_standard(call: Call<'_>) -> bool {
    const PROGRAMS: &str = "git gh curl wget ls find diff cmp stat du gofmt jq yq psql mysql sqlite3 \
                            kubectl helm terraform aws gcloud openssl tar unzip file tree pip";
    let task = call.operands().find(|word| *word != "run").unwrap_or_default();
    let conventional = !call.name.contains(['/', '.'])
        && among("build test lint typecheck install ci ls outdated ps images", task)
        || call.name == "docker" && !call.has(&["run", "exec", "up", "logs"]);
    among(PROGRAMS, call.name) || conventional || identify(call).0.is_some()
}

/// Whether a command runs a script or task of the project's, as opposed to an installed program.
pub(super) fn runs_own_code(call: Call<'_>) -> bool {
    const OTHERS: &str = "java docker composer artisan flask xargs";
    let mut words = [call.name].into_iter().chain(call.operands());
    let program = words.find(|word| !among("npx bunx uvx bundle exec", word)).unwrap_or_default();
    program.contains(['/', '.', '_', super::UNKNOWN])
        || among(OTHERS, program)
        || Tool::named(program).is_some_and(|tool| tool.launches() && !tool.is(Kind::Wrapper))
}

/// Whether a word is the name of a common program, and so no start of a sentence.
pub(crate) fn is_known_program(word: &str) -> bool {
    const OTHERS: &str = "echo printf git npm make just cargo go docker kubectl grep rg ls cat test \
                          for if while until case cd rm cp mv mkdir touch diff Rscript";
    let name = Tool::named(word).map_or(word, |tool| tool.name);
    let mut tools = Tool::all().iter().filter(|tool| tool.name.split(' ').next() == Some(name));
    // The other tools have such names as `prove`, `tap` and `time`.
    among(OTHERS, word)
        || word != "run" && tools.any(|it| it.is(Kind::Launcher) || ToolOutput::of(*it).is_some())
}

#[cfg(test)]
mod tests {
    use super::{OUTPUTS, Tool};

    #[test]
    fn each_output_belongs_to_a_tool_of_the_table() {
        for name in OUTPUTS.iter().flat_map(|output| output.tools.split(',')) {
            assert_eq!(Tool::named(name).map(|tool| tool.name), Some(name));
        }
    }
}
