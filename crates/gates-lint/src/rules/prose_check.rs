use gates_core::{Class, Field};

use crate::model::is_known_program;
use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::{among, function_words, is_instruction, is_unspaced_sentence};

pub(super) const RULE: Rule = Rule {
    name: "prose-check",
    class: Class::CannotPass,
    summary: "CHECK is an instruction to a person.",
    why: "The shell takes the first word for a program and does not find it. What only a person \
          can judge is a manual gate.",
    bad: "CHECK: Look at the chart and make sure that the legend fits",
    good: "EVIDENCE: pending",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let check = parsed.gate.check.as_deref().filter(|_| parsed.is_posix())?;
    let line = check.lines().next()?.trim_start_matches('(');
    let first = line.split_whitespace().next()?.trim_end_matches([':', ',', ')']);
    let lower = first.to_lowercase();
    let is_word =
        first.chars().all(char::is_alphabetic) || lower == "n/a" || is_unspaced_sentence(first);
    let opens_sentence = ["make sure ", "go to ", "go through ", "test that ", "test the "]
        .iter()
        .any(|o| line.starts_with(o));
    let unquoted = line.split(['"', '\'', '#']).next().unwrap_or(line);
    let goes_on =
        [" and then ", " and confirm ", " and verify ", " and check that ", " and make sure "];
    let is_mixed = opens_sentence
        || !among("echo printf", first) && goes_on.iter().any(|words| unquoted.contains(words));
    if !is_word || is_known_program(first) && !is_mixed || parsed.proves(Class::CannotFail) {
        return None;
    }
    let length = line.split_whitespace().count();
    let capitalised = first.starts_with(char::is_uppercase) && first.ends_with(char::is_lowercase);
    let plain = !line.contains(['|', '$', '=']) && !line.contains(" -") && !line.contains("&&");
    // No path, option or quote in all those words.
    let is_bare = check.chars().all(|c| c.is_alphabetic() || " (),-".contains(c))
        && (check.starts_with('(') || length >= 5);
    let needed = if is_instruction(&lower) || is_bare { 1 } else { 2 };
    let is_prose = !first.is_ascii()
        || is_mixed && plain && length >= 4
        || among("manual manually visual visually n/a none", &lower)
        || capitalised && length >= 2 && (plain || function_words(line) >= 2)
        || plain && length >= 4 && function_words(unquoted) >= needed;
    let help =
        "write a command that tests this, or delete CHECK and EXPECT to make the gate manual";
    is_prose.then(|| Hit::new(Field::Check, "this reads as a sentence, not a command", help))
}
