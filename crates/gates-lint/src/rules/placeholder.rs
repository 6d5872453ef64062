use gates_core::{Class, Field};

use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::{among, quote};

pub(super) const RULE: Rule = Rule {
    name: "placeholder",
    class: Class::CannotPass,
    summary: "A template's placeholder is still in CHECK or EXPECT.",
    why: "The shell reads `<name>` as two redirections, and no program prints the placeholder \
          itself.",
    bad: "CHECK: ./migrate.sh <database-url>\nEXPECT: migrated",
    good: "CHECK: ./migrate.sh \"$DATABASE_URL\"\nEXPECT: migrated",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let check = parsed.gate.check.as_deref()?;
    let hit = |field, found: &str| {
        let message = format!("{} is a placeholder", quote(found));
        Hit::new(field, message, "replace it with the real value").at(found)
    };
    if let Some(found) = in_command(check).filter(|_| parsed.is_posix()) {
        return Some(hit(Field::Check, found));
    }
    let expect = parsed.unexplained_literal()?;
    let markup = ["curl", "grep", "html", "xml", "svg", "cat ", "help", " -h"]
        .iter()
        .any(|hint| check.contains(hint));
    let generic = |found: &&str| {
        expect.split(' ').any(|word| word.ends_with(found) && word != *found && !word.contains('='))
    };
    let found = bracketed(expect).filter(|found| !markup && !generic(found));
    found.or(among("TBD ... ???", expect).then_some(expect)).map(|found| hit(Field::Expect, found))
}

fn in_command(check: &str) -> Option<&str> {
    let stub = check.split([' ', ':']).next().filter(|word| among("TODO TBD ...", word));
    let pieces = if check.contains("<<") { Vec::new() } else { unquoted(check) };
    let mut addresses = check.split([' ', '"', '\'']).filter(|word| word.starts_with("http"));
    let is_described = check.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let is_described = is_described.is_some_and(|inner| inner.starts_with(char::is_alphabetic));
    stub.or(is_described.then_some(check))
        .or_else(|| pieces.into_iter().find_map(bracketed))
        .or_else(|| addresses.find_map(bracketed).filter(|_| check.starts_with("curl")))
        .or_else(|| quoted_argument(check))
        .or_else(|| check.split([' ', '=']).find(|word| is_placeholder(word)))
}

/// `"<api-key>"` as a whole argument. A single word may be a tag, and a search may want anything.
fn quoted_argument(check: &str) -> Option<&str> {
    let handles_text = ["grep", "rg ", "sed ", "awk ", "echo", "printf", " -e ", " -c ", "<<"];
    if handles_text.iter().any(|hint| check.contains(hint)) {
        return None;
    }
    let mut arguments = check.split(['"', '\'']).skip(1).step_by(2);
    arguments.find(|text| bracketed(text) == Some(text) && text.contains(['-', '_', ' ']))
}

/// Quoted words are left alone: the gate may be searching for leftover placeholders.
fn is_placeholder(word: &str) -> bool {
    let templated = word.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}"));
    templated.is_some_and(crate::shell::is_name)
        || word.trim_start_matches(['.', '/']).starts_with("path/to/")
        || !word.contains(['"', '\'', '$']) && word.split('/').any(|part| part.starts_with("YOUR_"))
}

/// The first `<some words>`.
fn bracketed(text: &str) -> Option<&str> {
    text.match_indices('<').find_map(|(start, _)| {
        let rest = &text[start + 1..];
        let length = rest.find(|c: char| !c.is_alphanumeric() && !" -_/:,|".contains(c))?;
        let inner = &rest[..length];
        let tight = inner.starts_with(char::is_alphabetic) && !inner.ends_with([' ', '1', '2']);
        (tight && rest[length..].starts_with('>')).then(|| &text[start..start + length + 2])
    })
}

fn unquoted(text: &str) -> Vec<&str> {
    let (mut open, mut escaped) = (None, false);
    let is_quoted = |c: char| {
        let was_open = open.is_some() || escaped;
        match (open, c) {
            _ if escaped => escaped = false,
            (None | Some('"'), '\\') => escaped = true,
            (None, '"' | '\'') => open = Some(c),
            (None, '#') => open = Some('\n'),
            _ => open = open.filter(|closer| *closer != c),
        }
        was_open || open.is_some()
    };
    text.split(is_quoted).filter(|piece| !piece.is_empty()).collect()
}
