use gates_core::{Class, Field};

use crate::defect::Defect;
use crate::rule::{Check, Hit, Rule};
use crate::subject::Subject;
use crate::wording::quote;

pub(super) const RULE: Rule = Rule {
    name: "inverted-check",
    class: Class::CannotFail,
    summary: "The gate passes when the fault is there.",
    why: "`gofmt -l` prints the files that are wrong, and a search succeeds when it finds what \
          should be gone.",
    bad: "CHECK: gofmt -l .\nEXPECT: /go/",
    good: "CHECK: test -z \"$(gofmt -l .)\"",
    check: Check::Gate(check),
};

fn check(subject: &Subject<'_>) -> Option<Hit> {
    if let Some(Defect::Inverted(command)) = subject.defect() {
        let message = format!("the gate passes only when {} finds a fault", quote(command));
        let help = format!("write {}", quote(&format!("test -z \"$({command})\"")));
        return Some(Hit::in_check(command, message, help));
    }
    let check = subject.check();
    let arguments =
        check.strip_prefix("grep ").filter(|_| !check.contains(['|', ';', '&', '\n']))?;
    let is_harmless_option = |word: &&str| word.starts_with('-') && !word.contains(['v', 'L', 'c']);
    let pattern = arguments.split_whitespace().find(|word| !is_harmless_option(word))?;
    let title = subject.gate.title.to_lowercase();
    let denied = title.strip_prefix("no ")?.split_whitespace().next()?;
    let sought = pattern.trim_matches(['"', '\'']).eq_ignore_ascii_case(denied);
    (sought && subject.behaviour().is_some()).then(|| {
        let help = format!("write {}", quote(&format!("test -e PATH && ! {check}")));
        Hit::new(Field::Check, "this succeeds when it finds what the title rules out", help)
    })
}
