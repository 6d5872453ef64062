use gates_core::{Class, Field};

use crate::rule::{Check, Hit, Rule};
use crate::subject::Subject;
use crate::wording::among;

pub(super) const RULE: Rule = Rule {
    name: "tautological-check",
    class: Class::Advice,
    summary: "The whole CHECK is `echo`, `printf`, `true` or `exit 0`.",
    why: "Such a command says something and checks nothing.",
    bad: "CHECK: true",
    good: "CHECK: make check",
    check: Check::Gate(check),
};

fn check(subject: &Subject<'_>) -> Option<Hit> {
    let check = subject.gate.check.as_deref().filter(|_| subject.is_posix())?;
    let says = among("echo printf true :", check.split_whitespace().next()?);
    (check == "exit 0" || says && !check.contains(['|', '&', ';', '$', '`', '\n'])).then(|| {
        Hit::new(
            Field::Check,
            "this command observes nothing",
            "run a command that observes the outcome",
        )
    })
}
