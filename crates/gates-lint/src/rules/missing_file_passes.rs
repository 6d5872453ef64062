use gates_core::Class;

use crate::defect::Defect;
use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::quote;

pub(super) const RULE: Rule = Rule {
    name: "missing-file-passes",
    class: Class::CannotFail,
    summary: "The gate passes when the file that it reads is missing.",
    why: "A search that cannot open its file finds nothing, and two values read from missing \
          files are equal. After a rename or a typing mistake the gate passes for good.",
    bad: "CHECK: ! grep -q unsafe src/lib.rs",
    good: "CHECK: test -f src/lib.rs && ! grep -q unsafe src/lib.rs",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let Defect::MissingFile(command) = parsed.defect()? else { return None };
    let message = format!("the gate also passes when {} cannot find its file", quote(command));
    let help = "prove that the file is there first: `test -e PATH && …`";
    Some(Hit::in_check(command, message, help))
}
