//! Which commands run tests, and what their options leave out.

use super::Effect::{self, *};
use super::shell::{self, Command, Mode};
use super::{Invocation, Limit};
use crate::path::file_name;
use crate::words::{among, has_word};

/// A family of runners that share their options. Each list has spaces between its flags.
struct Runner {
    name: &'static str,
    programs: &'static str,
    /// One of these must follow the program.
    verbs: &'static str,
    /// Flags that take a value.
    valued: &'static [(Effect, &'static str)],
    switches: &'static [(Effect, &'static str)],
    /// What a bare argument does.
    argument: Option<Effect>,
}

const RUNNERS: [Runner; 10] = [
    Runner {
        name: "pytest",
        programs: "pytest py.test",
        verbs: "",
        valued: &[
            (Filters, "-k -m --deselect"),
            (Excludes, "--ignore --ignore-glob"),
            (Floor, "--cov-fail-under"),
        ],
        switches: &[
            (
                Filters,
                "--co --collect-only --lf --last-failed --setup-only --setup-plan --version --help --fixtures",
            ),
            (Forgives, "--snapshot-update --suppress-tests-failed-exit-code --force-regen"),
            (Widens, "--doctest-modules"),
        ],
        argument: Some(Selects),
    },
    Runner {
        name: "unittest",
        programs: "unittest",
        verbs: "",
        valued: &[(Filters, "-k"), (Selects, "-p --pattern -s --start-directory")],
        switches: &[(Filters, "--help")],
        argument: Some(Selects),
    },
    Runner {
        name: "javascript",
        programs: "jest vitest mocha _mocha ava tape tap jasmine --test",
        verbs: "",
        valued: &[
            (
                Filters,
                "-t --testNamePattern -g --grep --fgrep --match --test-name-pattern --test-skip-pattern --findRelatedTests --changedSince",
            ),
            (Excludes, "--testPathIgnorePatterns --modulePathIgnorePatterns --exclude --ignore"),
            (
                Selects,
                "--testPathPattern --testPathPatterns --testMatch --testRegex --spec --dir --roots",
            ),
        ],
        switches: &[
            (
                Filters,
                "-o --onlyChanged --onlyFailures --changed --listTests --showConfig --dry-run --test-only --version --help",
            ),
            (
                Forgives,
                "-u --updateSnapshot --update --update-snapshots --test-update-snapshots --pass-on-failing-test-suite",
            ),
            (Widens, "--recursive"),
        ],
        argument: Some(Selects),
    },
    Runner {
        name: "go",
        programs: "go $(GO) $GO",
        verbs: "test",
        valued: &[(Filters, "-run -skip -list -test.run")],
        switches: &[(Filters, "-short -c -n -count=0"), (Forgives, "-update")],
        argument: Some(Selects),
    },
    Runner {
        name: "cargo",
        programs: "cargo cross $(CARGO)",
        verbs: "test t nextest llvm-cov tarpaulin",
        valued: &[
            (Filters, "--skip --exclude -E --filterset --test --bin -p --package"),
            (Floor, "--fail-under --fail-under-lines"),
        ],
        switches: &[
            (Filters, "--no-run --list --lib --bins --doc --ignored"),
            (Widens, "--workspace --all --include-ignored"),
        ],
        argument: Some(Filters),
    },
    Runner {
        name: "maven",
        programs: "mvn mvnw",
        verbs: "test verify package install deploy",
        valued: &[(Filters, "-Dtest -Dgroups -DexcludedGroups -pl -Dsurefire.excludes")],
        switches: &[
            (
                Filters,
                "-DskipTests -DskipTests=true -Dmaven.test.skip -Dmaven.test.skip=true -DskipITs",
            ),
            (
                Forgives,
                "-fn --fail-never -Dmaven.test.failure.ignore -Dmaven.test.failure.ignore=true -DtestFailureIgnore=true",
            ),
        ],
        argument: None,
    },
    Runner {
        name: "gradle",
        programs: "gradle gradlew",
        verbs: "test check build",
        valued: &[(Filters, "--tests -x --exclude-task")],
        switches: &[(Filters, "-m --dry-run")],
        argument: None,
    },
    Runner {
        name: "coverage",
        programs: "coverage nyc c8",
        verbs: "report check-coverage",
        valued: &[(Floor, "--fail-under --lines --branches --functions --statements")],
        switches: &[],
        argument: None,
    },
    Runner {
        name: "other",
        programs: "tox nox rspec phpunit ctest bats prove gotestsum ginkgo",
        verbs: "",
        valued: &[(Filters, "-k --filter --example -R")],
        switches: &[(Filters, "--notest --dry-run")],
        argument: None,
    },
    Runner {
        name: TASK,
        programs: "npm yarn pnpm bun deno make $(MAKE) just task rake dotnet mix swift playwright hatch",
        verbs: "test tests t check",
        valued: &[
            (Filters, "-t -k --testNamePattern --grep --filter"),
            (Excludes, "--testPathIgnorePatterns --exclude --ignore"),
        ],
        switches: &[(Filters, "-n --dry-run"), (Forgives, "-i --ignore-errors -u")],
        argument: None,
    },
];

/// The runner of a command that leaves the work to a script or a target defined elsewhere.
pub(super) const TASK: &str = "task";
/// Programs that run no tests, whatever they are given.
const INERT: &str = "echo printf true : exit cd set export ls cat rm mkdir cp mv touch sleep tee tail head grep test [ [[ fi done } \
    pip pip3 apt-get brew git which command";
/// Flags whose value is neither a path to tests nor a filter.
const OTHER_VALUED: &str = "-t -c -C -n -j -o -p -r -W -R --cov --rootdir --config --require --reporter --import --loader --features \
    --target --profile --manifest-path --test-threads --jobs --color --format --timeout -timeout -tags -coverpkg -coverprofile --output-path";

pub(super) fn is_inert(command: &Command) -> bool {
    command.program().is_empty()
        || among(command.program(), INERT)
        || command.argv().iter().take(3).any(|word| among(word, "install add ci"))
            && !command.program().contains("mvn")
}

pub(super) fn invocation(command: &Command) -> Option<Invocation> {
    let argv = command.argv();
    if is_inert(command) {
        return None;
    }
    let is_verb = |runner: &Runner, word: &String| {
        among(word, runner.verbs)
            || runner.name == TASK
                && !word.starts_with('-')
                && has_word(word, "test tests")
                && !has_word(word, "watch build lint")
    };
    let (runner, arguments) = RUNNERS.iter().find_map(|runner| {
        let at = argv
            .iter()
            .position(|word| among(file_name(word).trim_end_matches(".js"), runner.programs))?;
        let is_node = argv[at] != "--test" || among(file_name(&argv[0]), "node tsx c8 nyc npx");
        let arguments = &argv[at + 1..];
        (is_node && (runner.verbs.is_empty() || arguments.iter().any(|word| is_verb(runner, word))))
            .then_some((runner, arguments))
    })?;
    let mut limits = runner.limits(arguments);
    for (name, value) in command.words.iter().filter_map(|word| word.split_once('=')) {
        match name {
            "PYTEST_ADDOPTS" | "GOFLAGS" => limits.extend(options(runner.name, value)),
            "--lines" | "--branches" | "--functions" | "--statements"
                if runner.name != "coverage" =>
            {
                limits.push(Limit::new(Floor, name, value))
            }
            _ => {}
        }
    }
    limits.extend(command.swallowed_by.map(|joint| Limit::new(Forgives, joint, "")));
    limits.extend((!command.is_reached).then(|| Limit::new(Filters, "an earlier command", "")));
    Some(Invocation { runner: runner.name, text: argv.join(" "), limits })
}

/// The limits in options that are given to every run of `runner`.
pub(super) fn options(runner: &str, text: &str) -> Vec<Limit> {
    let words: Vec<_> = shell::commands(text, Mode::default())
        .into_iter()
        .flat_map(|command| command.words)
        .collect();
    RUNNERS
        .iter()
        .filter(|known| known.name == runner)
        .flat_map(|runner| runner.limits(&words))
        .collect()
}

impl Runner {
    fn limits(&self, arguments: &[String]) -> Vec<Limit> {
        let effect = |table: &[(Effect, &str)], flag: &str| {
            table.iter().find(|(_, flags)| among(flag, flags)).map(|(effect, _)| *effect)
        };
        let (mut limits, mut words) = (Vec::new(), arguments.iter().map(String::as_str));
        while let Some(word) = words.next() {
            let (flag, attached) = match word.split_once('=') {
                Some((flag, value)) => (flag, Some(value)),
                None if self.name == "pytest"
                    && word.len() > 2
                    && (word.starts_with("-k") || word.starts_with("-m")) =>
                {
                    (&word[..2], Some(&word[2..]))
                }
                None => (word, None),
            };
            if let Some(effect) = effect(self.switches, word) {
                limits.push(Limit::new(
                    effect,
                    if word == "--all" { "--workspace" } else { word },
                    "",
                ));
            } else if let Some(effect) = effect(self.valued, flag) {
                limits.push(Limit::new(
                    effect,
                    flag,
                    attached.or_else(|| words.next()).unwrap_or_default(),
                ));
            } else if among(word, OTHER_VALUED) || word.ends_with(['>', '<']) {
                words.next();
            } else if word.contains("grep -v") {
                limits.push(Limit::new(Filters, "grep -v", word));
            } else if let Some(effect) =
                self.argument.filter(|_| is_selector(word) && !among(word, self.verbs))
            {
                let is_one_test = word.contains("::")
                    || self.name == "unittest"
                        && word.split('.').any(|part| part.starts_with(char::is_uppercase));
                limits.push(Limit::new(
                    if is_one_test { Filters } else { effect },
                    "",
                    &self.path(word),
                ));
            }
        }
        limits
    }

    /// An argument as a pattern over paths.
    fn path(&self, word: &str) -> String {
        match self.name {
            "go" => word.strip_suffix("...").map_or_else(
                || format!("^{}/*.go", word.trim_end_matches('/')),
                |folder| format!("{folder}**"),
            ),
            "unittest" if !word.contains('/') && !word.ends_with(".py") => word.replace('.', "/"),
            _ => word.into(),
        }
    }
}

fn is_selector(word: &str) -> bool {
    !word.starts_with(['-', '+'])
        && !word.contains(['$', '{', '>', '<', '='])
        && !among(word, "run discover watch")
        && word.parse::<f64>().is_err()
        || word.contains('*') && !word.contains('$') && !word.starts_with('-')
}
