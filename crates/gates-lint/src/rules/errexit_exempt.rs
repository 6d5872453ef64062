use gates_core::Class;

use crate::model::LossCause;
use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::quote;

pub(super) const RULE: Rule = Rule {
    name: "errexit-exempt",
    class: Class::CannotFail,
    summary: "A line fails in a way that `sh -e` ignores.",
    why: "A CHECK of several lines stops at a failing line, unless the line starts with `!` or \
          fails before its last `&&`.",
    bad: "CHECK: test -d out && test -s out/app\n  echo BUILT\nEXPECT: BUILT",
    good: "CHECK: test -d out\n  test -s out/app\n  echo BUILT\nEXPECT: BUILT",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let command = parsed.status_lost_by(LossCause::ErrexitExemption)?;
    let message = format!("`sh -e` carries on when {} fails", quote(command));
    let help = format!("write {}", quote(&format!("{command} || exit 1")));
    Some(Hit::in_check(command, message, help))
}
