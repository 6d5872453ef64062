use gates_core::Class;

use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::quote;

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

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let behaviour = parsed.behaviour()?;
    let mut paths = behaviour.paths().map(|(path, _)| path);
    // ripgrep and git do not even print the zero.
    let counter = paths.find_map(|path| {
        let counter = path.counter.as_deref().filter(|_| !path.succeeded())?;
        let printed = path.out.typical.ends_with("0\n") && behaviour.shows(path, "1");
        let omitted = (counter.starts_with("rg ") || counter.starts_with("git grep "))
            && parsed.check() == counter
            && behaviour.accepts("0\n");
        (printed && counter.contains("grep") || omitted).then_some(counter)
    })?;
    let passes_otherwise =
        behaviour.paths().any(|(path, _)| path.succeeded() && behaviour.shows(path, "7"));
    (!passes_otherwise).then(|| {
        let message = format!("{} exits 1 when the count is 0", quote(counter));
        Hit::in_check(
            counter,
            message,
            "write `test -e PATH && ! grep -q PATTERN PATH` and delete the EXPECT line",
        )
    })
}
