//! The test runners, and what their options do.

use super::Effect::{self, *};

/// A family of runners that share their options. Each list has spaces between its flags.
pub(super) struct Runner {
    pub name: &'static str,
    pub programs: &'static str,
    /// One of these must follow the program.
    pub verbs: &'static str,
    /// Flags that take a value.
    pub valued: &'static [(Effect, &'static str)],
    pub switches: &'static [(Effect, &'static str)],
    /// What a bare argument does.
    pub argument: Option<Effect>,
}

pub(super) const RUNNERS: [Runner; 10] = [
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
                "--co --collect-only --lf --last-failed --setup-only --setup-plan --version \
                 --help --fixtures",
            ),
            (Forgives, "--snapshot-update --suppress-tests-failed-exit-code --force-regen"),
            (Widens, "--doctest-modules"),
            (LiftsFloor, "--no-cov"),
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
                "-t --testNamePattern -g --grep --fgrep --match --test-name-pattern \
                 --test-skip-pattern --findRelatedTests --changedSince --shard --ignoreProjects",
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
                "-o --onlyChanged --onlyFailures --changed --listTests --showConfig --dry-run \
                 --test-only --version --help",
            ),
            (
                Forgives,
                "-u --updateSnapshot --update --update-snapshots --test-update-snapshots \
                 --pass-on-failing-test-suite",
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
                "-fn --fail-never -Dmaven.test.failure.ignore \
                 -Dmaven.test.failure.ignore=true -DtestFailureIgnore=true",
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
        name: COVERAGE,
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
        programs: "npm yarn pnpm bun deno make $(MAKE) just task rake dotnet mix swift \
                 playwright hatch",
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
/// The runner of a command that only reports on coverage.
pub(super) const COVERAGE: &str = "coverage";
