use gates_core::Class;

use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    name: "echoed-number",
    class: Class::CannotFail,
    summary: "The figure that the gate claims is echoed, not measured.",
    why: "A number typed into `echo` is printed whatever the true figure is.",
    bad: "- [ ] G1: all 48 specs pass\n  CHECK: make test && echo \"48 specs pass\"\n  EXPECT: 48 specs pass",
    good: "- [ ] G1: all 48 specs pass\n  CHECK: make test\n  EXPECT: 48 passed",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let (command, echoed) = parsed.check().rsplit_once("&& echo ")?;
    let expect = parsed.gate.expect.as_deref()?;
    // A program that is given no figure cannot have checked one; a `test` or a search may have.
    let runs_program = parsed.behaviour()?.paths().any(|(path, _)| !path.successes.is_empty());
    let measures =
        command.contains(|c: char| c.is_ascii_digit() || c == '$') || echoed.contains('$');
    let claimed = |number: &&str| {
        [expect, &parsed.gate.title].iter().all(|text| long_numbers(text).any(|n| n == *number))
    };
    let number =
        long_numbers(echoed).take(8).find(claimed).filter(|_| runs_program && !measures)?;
    let message = format!("{number} comes from the `echo`; nothing measures it");
    Some(Hit::in_check(
        echoed,
        message,
        "drop the `echo` and expect the figure that the tool prints",
    ))
}

/// Numbers of two digits or more that stand alone; smaller ones are mostly names or versions.
fn long_numbers(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|c: char| c.is_whitespace() || "\"'=:%,/".contains(c));
    pieces.filter(|piece| piece.len() > 1 && piece.parse::<f64>().is_ok_and(f64::is_finite))
}
