//! Finds gates that cannot fail and gates that cannot pass, by reading them. Nothing is run.
//!
//! [`lint`] parses each CHECK as POSIX shell, follows every way that it can go, and asks which
//! failures reach the exit status and which text is printed regardless. [`Options`] sets the level
//! of each [`Rule`].
//!
//! ```
//! use gates_core::{Class, Ledger, Level};
//! use gates_lint::{Options, lint};
//!
//! let ledger = Ledger::parse("- [ ] G1: it builds\n  CHECK: make; echo BUILT\n  EXPECT: BUILT\n");
//! let findings = lint(&ledger, &Options::default());
//!
//! assert_eq!(findings[0].rule, "ignored-status");
//! assert_eq!((findings[0].class, findings[0].level), (Class::CannotFail, Level::Error));
//! assert_eq!(&ledger.text()[findings[0].span.range()], "make");
//! ```

mod behaviour;
mod custom;
mod defect;
mod model;
mod options;
mod parsed_gate;
mod rule;
mod rules;
mod scripts;
mod searches;
mod shell;
mod wording;

use gates_core::{Class, Finding, Gate, Ledger, Level};

pub use custom::CustomRule;
pub use options::{Options, OptionsError};
pub use rule::{Rule, reference};
pub use scripts::Scripts;

use parsed_gate::ParsedGate;
use rule::Check;

/// The findings for every gate in order, then those about the ledger as a whole.
///
/// A finding that an `ALLOW:` line waives is included, with its `waived` field set.
pub fn lint(ledger: &Ledger, options: &Options) -> Vec<Finding> {
    lint_with(ledger, options, &no_scripts)
}

/// As [`lint`], following each CHECK into the npm scripts, Make targets and shell scripts that
/// `scripts` supplies.
///
/// ```
/// use gates_core::{Gate, Ledger};
/// use gates_lint::{Options, lint_with};
///
/// let ledger = Ledger::parse("- [ ] G1: the tests pass\n  CHECK: make test\n");
/// let read = |_: &Gate, path: &str| (path == "Makefile").then(|| "test:\n\t-pytest\n".to_owned());
///
/// assert_eq!(lint_with(&ledger, &Options::default(), &read)[0].rule, "script-hides-failure");
/// ```
pub fn lint_with(ledger: &Ledger, options: &Options, scripts: &dyn Scripts) -> Vec<Finding> {
    let gates = ledger.gates();
    let each = gates.iter().flat_map(|gate| lint_gate_with(ledger, gate, options, scripts));
    let mut findings: Vec<_> = each.collect();
    for rule in rules::ALL {
        if let Check::Gates(check) = rule.check
            && let Some(level) = options.level(rule.name, Level::Warn)
        {
            for (gate, hit) in check(ledger) {
                let mut finding = hit.into_finding(rule, level, ledger, gate);
                (finding.gate, finding.waived) = (Some(gate.id.clone()), waiver(gate, rule.name));
                findings.push(finding);
            }
        }
        if let Check::Ledger(check) = rule.check
            && let Some(level) = options.level(rule.name, Level::Warn)
            && let Some(hit) = check(ledger)
            && let Some(first) = gates.iter().find(|gate| gate.abandoned.is_none())
        {
            let mut finding = hit.into_finding(rule, level, ledger, first);
            finding.waived = gates.iter().find_map(|gate| waiver(gate, rule.name));
            findings.push(finding);
        }
    }
    findings
}

/// The findings for one gate of `ledger`: at most one cannot-fail or cannot-pass, then advice.
///
/// An abandoned gate has none. `scripts` is as for [`lint_with`].
pub fn lint_gate_with(
    ledger: &Ledger,
    gate: &Gate,
    options: &Options,
    scripts: &dyn Scripts,
) -> Vec<Finding> {
    if gate.abandoned.is_some() {
        return Vec::new();
    }
    let parsed = ParsedGate::new(gate, options, scripts);
    let mut findings = Vec::new();
    let mut diagnosed = false;
    for rule in rules::ALL {
        let Check::Gate(check) = rule.check else { continue };
        if rule.class != Class::Advice && (diagnosed || parsed.rules_out(rule.class)) {
            continue;
        }
        let Some(hit) = check(&parsed) else { continue };
        // Even a rule that is off claims its defect, which would otherwise return under another name.
        diagnosed |= rule.class != Class::Advice;
        let natural = if parsed.proves(rule.class) { Level::Error } else { Level::Warn };
        if let Some(level) = options.level(rule.name, natural) {
            let mut finding = hit.into_finding(rule, level, ledger, gate);
            finding.gate = Some(gate.id.clone());
            finding.waived = waiver(gate, rule.name);
            findings.push(finding);
        }
    }
    findings.extend(options.custom.iter().filter_map(|rule| rule.find(gate, options)));
    findings
}

fn no_scripts(_: &Gate, _: &str) -> Option<String> {
    None
}

fn waiver(gate: &Gate, rule: &str) -> Option<String> {
    gate.allow.iter().find(|allow| allow.rule == rule).map(|allow| allow.reason.clone())
}
