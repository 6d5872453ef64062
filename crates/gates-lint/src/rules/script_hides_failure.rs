use std::collections::BTreeSet;

use gates_core::text::list;
use gates_core::{Class, Field};

use crate::defect::{Defect, find_in_scripts};
use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::quote;

pub(super) const RULE: Rule = Rule {
    name: "script-hides-failure",
    class: Class::CannotFail,
    summary: "The project's own script, which CHECK runs, passes whatever happens.",
    why: "An npm script, a Make target or a shell script can lose a failure just as CHECK can. \
          In the example, `package.json` has `\"test\": \"jest || true\"`.",
    bad: "CHECK: npm test",
    good: "CHECK: npx jest",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let behaviour = parsed.followed()?;
    let defect = find_in_scripts(behaviour, parsed.gate)?;
    let files: BTreeSet<&String> = behaviour.entered().iter().collect();
    let files = list(&Vec::from_iter(files), 3);
    let message = match defect {
        Defect::StatusLost(_, command) => {
            format!("by way of {files}, the gate passes even when {} fails", quote(&command))
        }
        _ => format!("what this runs in {files} checks nothing"),
    };
    let help = "make the script fail when its check fails, or run that check directly";
    Some(Hit::new(Field::Check, message, help))
}
