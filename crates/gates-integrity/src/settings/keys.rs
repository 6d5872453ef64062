//! What the keys of each tool's settings do.

use super::Effect::{self, *};
use super::data::Entry;
use super::{Limit, commands};
use crate::words::{among, has_word};

/// Whether an entry of a manifest belongs to a test tool, and so is no part of the build.
pub(super) fn is_runners(entry: &Entry) -> bool {
    let is_dependency = entry.is_under("dependenc") || entry.is_under("require");
    !is_dependency
        && entry.table().iter().any(|key| {
            has_word(key, "pytest coverage tox jest mocha ava nyc c8 surefire failsafe jacoco")
        })
}

pub(super) fn limits(file: &str, entry: &Entry, all: &[Entry]) -> Vec<Limit> {
    let (key, value) = (entry.key(), entry.value.trim());
    let is_of = |tools: &str| {
        has_word(file, tools) || entry.table().iter().any(|table| has_word(table, tools))
    };
    let one = |effect: Option<Effect>| {
        effect.map(|effect| Limit::new(effect, key, value)).into_iter().collect()
    };
    let each = |effect| {
        value
            .split_whitespace()
            .map(|word| Limit::new(effect, key, word.trim_matches(',')))
            .collect()
    };
    if entry.is_under("dependenc") || entry.is_under("optional profile") {
        return Vec::new();
    }
    match key {
        "PYTEST_ADDOPTS" => commands::options("pytest", value),
        "GOFLAGS" => commands::options("go", value),
        "addopts" => {
            // A list of options is read as a whole, at its first item.
            let parts =
                || all.iter().filter(|other| other.key() == "addopts" && other.path == entry.path);
            let is_first = parts().next().is_some_and(|first| std::ptr::eq(first, entry));
            let quoted = |part: &Entry| {
                if parts().nth(1).is_some() && !part.value.starts_with('-') {
                    format!("'{}'", part.value)
                } else {
                    part.value.replace('\n', " ")
                }
            };
            if is_first {
                commands::options("pytest", &parts().map(quoted).collect::<Vec<_>>().join(" "))
            } else {
                Vec::new()
            }
        }
        "testpaths" | "python_files" => each(Selects),
        "norecursedirs" => each(Excludes),
        "python_functions" | "python_classes"
            if !value
                .split_whitespace()
                .any(|word| among(word, "test test* test_* test_ Test Test*")) =>
        {
            one(Some(Filters))
        }
        _ if is_of("coverage coveragerc nyc nycrc c8 c8rc jacoco codecov kover")
            || key.contains("overage") =>
        {
            match coverage(key, value) {
                Some(Uncounts) => each(Uncounts),
                effect => one(effect),
            }
        }
        "ignore_errors" | "ignore_outcome" if is_of("tox testenv") => {
            one(is_true(value).then_some(Forgives))
        }
        _ if file == "Cargo.toml" => cargo(entry, all).into_iter().collect(),
        "default-filter"
            if value != "all()" && entry.is_under("default")
                || value != "all()" && entry.is_under("ci") =>
        {
            one(Some(Filters))
        }
        _ if file == "pom.xml" => one(maven(entry)),
        _ if file.starts_with("build.gradle") => one(gradle(entry)),
        _ if is_of("jest mocha mocharc ava playwright")
            || file.starts_with("vite") && entry.is_under("test") =>
        {
            match value.strip_prefix('!') {
                Some(pattern) if javascript(key, value) == Some(Selects) => {
                    vec![Limit::new(Excludes, key, pattern)]
                }
                _ => one(javascript(key, value)
                    .filter(|_| !entry.is_under("typecheck") && !entry.is_under("deps"))),
            }
        }
        _ => Vec::new(),
    }
}

fn is_true(value: &str) -> bool {
    value.eq_ignore_ascii_case("true")
}

fn coverage(key: &str, value: &str) -> Option<Effect> {
    match key {
        "fail_under" | "fail-under" | "lines" | "branches" | "functions" | "statements"
        | "minimum" | "target" | "minValue"
            if value.starts_with(|first: char| first.is_ascii_digit()) =>
        {
            Some(Floor)
        }
        "omit" | "exclude" | "coveragePathIgnorePatterns" => Some(Uncounts),
        "check-coverage" | "haltOnFailure" if value == "false" => Some(Forgives),
        _ => None,
    }
}

fn javascript(key: &str, value: &str) -> Option<Effect> {
    match key {
        "testPathIgnorePatterns"
        | "modulePathIgnorePatterns"
        | "exclude"
        | "ignore"
        | "testIgnore" => Some(Excludes),
        "testMatch" | "testRegex" | "roots" | "include" | "spec" | "files" | "testDir" | "dir" => {
            Some(Selects)
        }
        "testNamePattern" | "grep" | "fgrep" | "grepInvert" | "match" => Some(Filters),
        "dry-run" | "dryRun" | "onlyChanged" | "changed" if is_true(value) => Some(Filters),
        "recursive" if is_true(value) => Some(Widens),
        "dangerouslyIgnoreUnhandledErrors"
        | "update"
        | "updateSnapshot"
        | "pass-on-failing-test-suite"
            if is_true(value) =>
        {
            Some(Forgives)
        }
        "testFailureExitCode" if value == "0" => Some(Forgives),
        _ => None,
    }
}

fn cargo(entry: &Entry, all: &[Entry]) -> Option<Limit> {
    let (table, key, value) = (entry.path.first()?.as_str(), entry.key(), entry.value.as_str());
    let name = || {
        all.iter()
            .find(|other| other.key() == "name" && other.table() == entry.table())
            .map(|name| &name.value)
    };
    Some(match (table, key, value) {
        ("test", "test" | "harness", "false") | ("test", "required-features", _) => {
            Limit::new(Excludes, key, &format!("tests/{}", name()?))
        }
        ("lib", "test" | "harness" | "doctest", "false") | ("bin", "test" | "harness", "false") => {
            Limit::new(Filters, key, value)
        }
        ("package", "autotests", "false") if !all.iter().any(|other| other.path[0] == "test") => {
            Limit::new(Filters, key, value)
        }
        ("workspace", "members" | "default-members", _) => Limit::new(Selects, key, value),
        ("workspace", "exclude", _) if entry.path.len() == 2 => Limit::new(Excludes, key, value),
        _ => return None,
    })
}

fn maven(entry: &Entry) -> Option<Effect> {
    let (is_set, in_runner) =
        (is_true(&entry.value), entry.is_under("surefire") || entry.is_under("failsafe"));
    match entry.key() {
        "skipTests" | "maven.test.skip" | "maven.test.skip.exec" | "skipITs" | "surefire.skip"
            if is_set =>
        {
            Some(Filters)
        }
        "testFailureIgnore" | "maven.test.failure.ignore" if is_set => Some(Forgives),
        "skip" | "skipExec" if is_set && in_runner => Some(Filters),
        "phase" if in_runner && entry.value == "none" => Some(Filters),
        "groups" | "excludedGroups" | "test" if in_runner || entry.is_under("properties") => {
            Some(Filters)
        }
        "exclude" if in_runner => Some(Excludes),
        "include" if in_runner => Some(Selects),
        _ => None,
    }
}

fn gradle(entry: &Entry) -> Option<Effect> {
    let value = entry.value.as_str();
    if !entry.table().iter().any(|block| has_word(block, "test tests")) {
        return None;
    }
    match entry.key() {
        "enabled" | "isEnabled" | "setEnabled" if value == "false" && !entry.is_under("report") => {
            Some(Filters)
        }
        "onlyIf"
        | "excludeTestsMatching"
        | "includeTestsMatching"
        | "excludeTags"
        | "includeTags"
        | "excludeCategories"
        | "excludeGroups"
        | "excludeTest"
        | "includeTest" => Some(Filters),
        "ignoreFailures" | "setIgnoreFailures" if is_true(value) => Some(Forgives),
        "exclude" => Some(Excludes),
        "include" => Some(Selects),
        _ => None,
    }
}
