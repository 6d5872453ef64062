//! The test runners, and what their options do.

use gates_tools::Family;

use super::Effect::{self, *};

/// A family of runners that share their options. Each list has spaces between its flags.
pub(super) struct Runner {
    pub family: Family,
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
        family: Family::Pytest,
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
            (AllowsFailure, "--snapshot-update --suppress-tests-failed-exit-code --force-regen"),
            (Widens, "--doctest-modules"),
            (LiftsFloor, "--no-cov"),
        ],
        argument: Some(Selects),
    },
    Runner {
        family: Family::Unittest,
        verbs: "",
        valued: &[(Filters, "-k"), (Selects, "-p --pattern -s --start-directory")],
        switches: &[(Filters, "--help")],
        argument: Some(Selects),
    },
    Runner {
        family: Family::JavaScript,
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
                AllowsFailure,
                "-u --updateSnapshot --update --update-snapshots --test-update-snapshots \
                 --pass-on-failing-test-suite",
            ),
            (Widens, "--recursive"),
        ],
        argument: Some(Selects),
    },
    Runner {
        family: Family::Go,
        verbs: "test",
        valued: &[(Filters, "-run -skip -list -test.run")],
        switches: &[(Filters, "-short -c -n -count=0"), (AllowsFailure, "-update")],
        argument: Some(Selects),
    },
    Runner {
        family: Family::Cargo,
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
        family: Family::Maven,
        verbs: "test verify package install deploy",
        valued: &[(Filters, "-Dtest -Dgroups -DexcludedGroups -pl -Dsurefire.excludes")],
        switches: &[
            (
                Filters,
                "-DskipTests -DskipTests=true -Dmaven.test.skip -Dmaven.test.skip=true -DskipITs",
            ),
            (
                AllowsFailure,
                "-fn --fail-never -Dmaven.test.failure.ignore \
                 -Dmaven.test.failure.ignore=true -DtestFailureIgnore=true",
            ),
        ],
        argument: None,
    },
    Runner {
        family: Family::Gradle,
        verbs: "test check build",
        valued: &[(Filters, "--tests -x --exclude-task")],
        switches: &[(Filters, "-m --dry-run")],
        argument: None,
    },
    Runner {
        family: Family::Coverage,
        verbs: "report check-coverage",
        valued: &[(Floor, "--fail-under --lines --branches --functions --statements")],
        switches: &[],
        argument: None,
    },
    Runner {
        family: Family::Other,
        verbs: "",
        valued: &[(Filters, "-k --filter --example -R")],
        switches: &[(Filters, "--notest --dry-run")],
        argument: None,
    },
    Runner {
        family: Family::Task,
        verbs: "test tests t check",
        valued: &[
            (Filters, "-t -k --testNamePattern --grep --filter"),
            (Excludes, "--testPathIgnorePatterns --exclude --ignore"),
        ],
        switches: &[(Filters, "-n --dry-run"), (AllowsFailure, "-i --ignore-errors -u")],
        argument: None,
    },
];
