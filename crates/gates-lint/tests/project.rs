//! Findings that rest on more than CHECK and EXPECT: the project's scripts, the title, the evidence.

#![cfg(test)]

use gates_core::{Class, Gate, Ledger};
use gates_lint::{Options, lint_with};

fn rule_for(text: &str, files: &[(&str, &str)]) -> Option<String> {
    let read = |_: &Gate, path: &str| {
        files.iter().find(|(name, _)| *name == path).map(|(_, text)| (*text).to_owned())
    };
    let findings = lint_with(&Ledger::parse(text), &Options::default(), &read);
    findings.into_iter().find(|it| it.class != Class::Advice).map(|it| it.rule)
}

fn hides(check: &str, files: &[(&str, &str)]) -> bool {
    let rule = rule_for(&format!("- [ ] G1: it holds\n  CHECK: {check}\n"), files);
    rule.is_some_and(|rule| rule == "script-hides-failure")
}

#[test]
fn an_npm_script_is_followed() {
    let manifest = r#"{"scripts": {
        "test": "npm run unit", "unit": "vitest run || true", "lint": "eslint .",
        "e2e": "echo skipped", "types": "tsc | tee types.log", "loop": "npm run loop",
        "ci": "rm -r out || true; jest"}}"#;
    let files =
        [("package.json", manifest), ("web/package.json", r#"{"scripts":{"test":"jest"}}"#)];
    for check in ["npm test", "pnpm unit", "npm run -s e2e", "yarn types", "npm run lint && npm t"]
    {
        assert!(hides(check, &files), "{check}");
    }
    for check in
        ["npm run lint", "npm run loop", "npm run ci", "cd web && npm test", "npm test -w web"]
    {
        assert!(!hides(check, &files), "{check}");
    }
}

#[test]
fn a_make_target_is_followed() {
    let makefile = "RUN = pytest -q\n.PHONY: test\nall: lint test\ntest:\n\t@-$(RUN)\n\
                    lint: ## style\n\t-rm -r .cache\n\truff check .\n\t@echo done\n\
                    types:\n\tmypy src; \\\n\techo typed\n";
    for (target, wanted) in [("test", true), ("all", true), ("types", true), ("lint", false)] {
        assert_eq!(hides(&format!("make {target}"), &[("Makefile", makefile)]), wanted, "{target}");
    }
    assert!(!hides("make types", &[("Makefile", &format!(".SHELLFLAGS = -ec\n{makefile}"))]));
}

#[test]
fn a_shell_script_is_followed() {
    for (script, wanted) in [
        ("#!/bin/sh\npytest\necho finished\n", true),
        ("#!/bin/bash\nset -e\ncargo test | tail -5\n", true),
        ("#!/bin/sh\nexit 0\npytest\n", true),
        ("#!/bin/sh -e\npytest\necho finished\n", false),
        ("#!/usr/bin/env bash\nset -euo pipefail\n./stop || true\ncargo test | tail\n", false),
        ("#!/bin/sh\nbad=0\npytest || bad=1\nmypy . || bad=$((bad+1))\nexit $bad\n", false),
        ("#!/bin/bash\nbad=\npytest || bad+=x\ntest -z \"$bad\"\n", false),
        ("#!/bin/sh\necho seeded > db.txt\n", false),
        ("#!/usr/bin/env python3\ntrue\n", false),
    ] {
        assert_eq!(hides("./ci/run", &[("ci/run", script)]), wanted, "{script}");
    }
    let greeter = [("greet.sh", "echo hello\n"), ("verify.sh", "echo hello\n")];
    assert!(!hides("sh greet.sh | grep -x hello", &greeter) && hides("sh verify.sh", &greeter));
    assert!(!hides("sh -e run.sh", &[("run.sh", "pytest\necho finished\n")]));
}

#[test]
fn a_gate_that_wants_a_script_to_refuse_is_sound() {
    let script =
        "[ -n \"$1\" ] || { echo usage >&2; exit 2; }\necho \"$1\" | tr a b | sed s/c/d/\n";
    for name in ["name.sh", "check-name.sh"] {
        for check in ["sh NAME ''; test $? -eq 2", "! sh NAME", "sh NAME 2>&1 | grep usage"] {
            assert!(!hides(&check.replace("NAME", name), &[(name, script)]), "{name}: {check}");
        }
    }
    assert!(hides("sh run.sh", &[("run.sh", "pytest\necho finished\n")]));
}

#[test]
fn a_title_is_held_against_its_check() {
    for (title, check, wanted) in [
        ("a bad token is rejected", "grep -q verify src/a.ts", Some("behaviour-by-search")),
        ("the module exports `verify`", "grep -q verify src/a.ts", None),
        ("the guide shows a token", "grep -q token docs/a.md", None),
        ("lint is warning-free", "npx eslint src", Some("warnings-pass")),
        ("lint is warning-free", "npx eslint --max-warnings 0 src", None),
        ("warnings are listed", "npx eslint src", None),
    ] {
        let found = rule_for(&format!("- [ ] G1: {title}\n  CHECK: {check}\n"), &[]);
        assert_eq!(found.as_deref(), wanted, "{title}: {check}");
    }
}

#[test]
fn a_gate_that_has_passed_can_pass() {
    let gate = "- [x] G1: a\n  CHECK: cargo test\n  EXPECT: the whole suite is green\n";
    let digest = Ledger::parse(gate).gates()[0].digest();
    let evidence = |digest: &str| {
        format!(
            "{gate}  EVIDENCE: automatic-evidence=v1; definition-sha256={digest}; exit=0; \
             EXPECT=matched; output-sha256={digest}; output-bytes=9; shell=sh; cwd=.\n"
        )
    };
    assert_eq!(rule_for(&evidence(&digest), &[]), None);
    assert_eq!(rule_for(&evidence(&"0".repeat(64)), &[]).as_deref(), Some("prose-expect"));
}
