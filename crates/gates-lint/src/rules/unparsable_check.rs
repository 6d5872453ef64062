use gates_core::{Class, Field};

use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    name: "unparsable-check",
    class: Class::CannotPass,
    summary: "CHECK is not valid shell.",
    why: "The shell stops at a syntax error before it runs anything. The usual causes are a \
          remark in brackets after the command, and a quote that is never closed.",
    bad: "CHECK: make docs (needs pandoc)",
    good: "CHECK: make docs\nNOTE: needs pandoc",
    check: Check::Gate(check),
};

/// What starts the forms that shells accept, and that lint's grammar may not.
const UNMODELLED: &str = "(( =( $' >( |& <& <> << ` ;& @( !( +( ?( *( >&- >&$ >&/ >&3 >&4 >&5 >&6 \
                          >&7 >&8 >&9 function coproc select";

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let check = Some(parsed.check()).filter(|_| parsed.is_malformed())?;
    let words: Vec<&str> = check.split_whitespace().collect();
    let is_unmodelled = UNMODELLED.split(' ').any(|form| check.contains(form))
        || words.windows(3).any(|run| run[0] == "for" && run[2] != "in")
        || words.iter().any(|word| matches!(*word, "time" | ">&"));
    let help = "close each quote and bracket, and move any remark to a `NOTE:` line";
    (!is_unmodelled).then(|| Hit::new(Field::Check, "the shell cannot parse this", help))
}
