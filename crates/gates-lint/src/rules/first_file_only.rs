use gates_core::Class;

use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::quote;

pub(super) const RULE: Rule = Rule {
    name: "first-file-only",
    class: Class::CannotFail,
    summary: "A syntax check is given several files, and reads only the first.",
    why: "`node --check`, `sh -n`, `ruby -c` and `perl -c` take the other names for arguments \
          of the first file.",
    bad: "CHECK: bash -n deploy.sh rollback.sh",
    good: "CHECK: bash -n deploy.sh && bash -n rollback.sh",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    parsed.commands().iter().find_map(|words| {
        let (["node", "--check" | "-c", files @ ..]
        | ["sh" | "bash" | "dash" | "zsh", "-n", files @ ..]
        | ["ruby" | "perl", "-c" | "-wc" | "-cw", files @ ..]) = words.as_slice()
        else {
            return None;
        };
        let first = files.first().filter(|first| !first.starts_with('-'))?;
        let unread = files.get(1).or(first.contains('*').then_some(first))?;
        let message = format!("{} checks only the first file", quote(&words[..2].join(" ")));
        Some(Hit::in_check(unread, message, "run it once for each file, joined by `&&`"))
    })
}
