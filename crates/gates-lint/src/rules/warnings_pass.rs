use gates_core::Class;
use gates_tools::{Tool, launched};

use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::{among, words};

pub(super) const RULE: Rule = Rule {
    name: "warnings-pass",
    class: Class::CannotFail,
    summary: "The title promises no warnings, and the tool exits 0 on them.",
    why: "Compilers and most linters fail only on errors, unless they are told otherwise.",
    bad: "- [ ] G1: clippy gives no warnings\n  CHECK: cargo clippy",
    good: "- [ ] G1: clippy gives no warnings\n  CHECK: cargo clippy -- -D warnings",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let title = parsed.gate.title.to_lowercase();
    let terms: Vec<&str> = title.split(|c: char| !c.is_alphanumeric()).collect();
    let at = terms.iter().position(|term| among("warning warnings", term))?;
    let promises = terms[at.saturating_sub(3)..at].iter().any(|it| among("0 no zero without", it))
        || terms.get(at + 1) == Some(&"free");
    let gate = format!("{} {}", parsed.check(), parsed.gate.expect.as_deref().unwrap_or_default());
    let checks_warnings = gate.contains("-D")
        || words(&gate.to_lowercase())
            .any(|word| word.contains("warn") || among("werror deny", word));
    if !promises || checks_warnings || parsed.behaviour()?.has_custom_output() {
        return None;
    }
    parsed.commands().iter().find_map(|words| {
        // `yarn eslint` may be a script of the project's, with options of its own.
        let is_script = Tool::named(words.first()?).is_some_and(|it| it.task_file.is_some());
        let call = launched(words).filter(|_| !is_script)?;
        let option = match call.tool()?.name {
            "cargo clippy" => "-- -D warnings",
            "cargo build" | "cargo check" => "RUSTFLAGS=-Dwarnings",
            "eslint" | "stylelint" => "--max-warnings 0",
            "dotnet build" => "-warnaserror",
            _ => return None,
        };
        let message = "the title promises no warnings, but this passes with them";
        Some(Hit::in_check(&call.words.join(" "), message, format!("add `{option}`")))
    })
}
