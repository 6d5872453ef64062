use gates_core::{Class, Field};

use crate::model::Origin;
use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::{among, quote};

pub(super) const RULE: Rule = Rule {
    name: "silent-check",
    class: Class::CannotPass,
    summary: "CHECK never prints what EXPECT asks for.",
    why: "Commands such as `test`, `grep -q` and `tsc` succeed in silence, and an `echo` prints \
          only its own words.",
    bad: "CHECK: test -x bin/serve\nEXPECT: executable",
    good: "CHECK: test -x bin/serve && echo executable\nEXPECT: executable",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let expect = parsed.gate.expect.as_deref()?;
    let behaviour = parsed.behaviour()?;
    let succeeds = behaviour.paths().any(|(path, _)| path.succeeded());
    let silent = behaviour.is_unexplained() && behaviour.origin() <= Origin::QuietTool;
    // `go test` says `ok`, never `passed`.
    let other_verdict = parsed.unexplained_literal().is_some()
        && is_success_summary(expect)
        && behaviour.origin() == Origin::Tool
        && behaviour.tools().next().is_some()
        && behaviour.tools().all(|tool| tool.has_fixed_summary() && !tool.success.contains(expect));
    (succeeds && (silent || other_verdict || behaviour.never_passes())).then(|| {
        let message = format!("when the command succeeds it does not print {}", quote(expect));
        let help = "delete the EXPECT line, or end CHECK with `&& echo TOKEN` and expect `TOKEN`";
        Hit::new(Field::Expect, message, help)
    })
}

/// Whether it is made of nothing but the words in which runners sum up a success.
fn is_success_summary(expect: &str) -> bool {
    const SUCCESS: &str = "passed pass passing ok success successful succeeded";
    let expect = expect.to_lowercase();
    let verdict = expect.rsplit_once(' ').map_or(&*expect, |(_, last)| last);
    among(SUCCESS, verdict)
        && expect.split(' ').rev().skip(1).all(|word| among("all test tests suite suites", word))
}
