use gates_core::{Class, Field};

use crate::defect::Defect;
use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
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

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    if let Some(Defect::Inverted(command)) = parsed.defect() {
        let message = format!("the gate passes only when {} finds a fault", quote(command));
        let help = format!("write {}", quote(&format!("test -z \"$({command})\"")));
        return Some(Hit::in_check(command, message, help));
    }
    let check = parsed.check();
    if wants_any_offender(parsed) {
        let help = format!("write {}", quote(&format!("test -z \"$({check})\"")));
        return Some(Hit::new(
            Field::Expect,
            "this needs a list of what the title rules out",
            help,
        ));
    }
    let arguments =
        check.strip_prefix("grep ").filter(|_| !check.contains(['|', ';', '&', '\n']))?;
    let is_harmless_option = |word: &&str| word.starts_with('-') && !word.contains(['v', 'L', 'c']);
    let pattern = arguments.split_whitespace().find(|word| !is_harmless_option(word))?;
    let title = parsed.gate.title.to_lowercase();
    let sought = denies(&title, &pattern.trim_matches(['"', '\'', '(']).to_lowercase())
        && pattern.starts_with(['"', '\'']) == pattern.ends_with(['"', '\'']);
    (sought && parsed.behaviour().is_some()).then(|| {
        let help = format!("write {}", quote(&format!("test -e PATH && ! {check}")));
        Hit::new(Field::Check, "this succeeds when it finds what the title rules out", help)
    })
}

/// A lone listing or search, which must print something, under a title that wants nothing found.
fn wants_any_offender(parsed: &ParsedGate<'_>) -> bool {
    let (check, title) = (parsed.check(), parsed.gate.title.to_lowercase());
    let wants_none = title.starts_with("no ")
        || title.starts_with("nothing ")
        || [" clean", " untouched", " unchanged"].iter().any(|end| title.ends_with(end));
    let lists = ["git status --porcelain", "git status -s", "git diff ", "find ", "grep -r"];
    wants_none
        && lists.iter().any(|command| check.starts_with(command))
        && !check.contains(['|', ';', '&', '\n'])
        && parsed.behaviour().is_some_and(|b| b.accepts("zq\n") && !b.accepts(""))
}

/// Whether a title says that `thing` is absent: "no TODOs", "no longer calls eval", "eval is gone".
fn denies(title: &str, thing: &str) -> bool {
    let words: Vec<_> = title.split_whitespace().map(|word| word.trim_matches('`')).collect();
    let is_thing = |word: &&str| *word == thing || word.strip_suffix('s') == Some(thing);
    let Some(at) = words.iter().position(is_thing) else { return false };
    matches!(words[..at], ["no"] | [.., "has" | "contains", "no"] | [.., "no", "longer", _])
        || matches!(words[at + 1..], ["is" | "are", "gone", ..])
}
