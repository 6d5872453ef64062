use gates_core::{Class};

use crate::wording::{quote};
use crate::rule::{Check, Hit, Rule};
use crate::subject::Subject;

pub(super) const RULE: Rule = Rule {
    name: "count-of-zero",
    class: Class::CannotPass,
    summary: "`grep -c` is expected to count nothing.",
    why: "grep exits 1 when it counts no line, so the gate fails exactly when the count is \
          right.",
    bad: "CHECK: grep -c FIXME src/main.c\nEXPECT: 0",
    good: "CHECK: test -f src/main.c && ! grep -q FIXME src/main.c",
    check: Check::Gate(check),
};

fn check(subject: &Subject<'_>) -> Option<Hit> {
    let behaviour = subject.behaviour()?;
    let mut paths = behaviour.paths().map(|(path, _)| path);
    let zero = paths.find(|path| !path.succeeded() && path.out.typical.ends_with("0\n") && behaviour.shows(path, "1"))?;
    let counter = zero.counter.as_deref().filter(|counter| counter.contains("grep"))?;
    let passes_otherwise = behaviour.paths().any(|(path, _)| path.succeeded() && behaviour.shows(path, "7"));
    (!passes_otherwise).then(|| {
        let message = format!("{} exits 1 when the count is 0", quote(counter));
        Hit::in_check(counter, message, "add `|| true` after it and write `EXPECT: /^0$/`")
    })
}
