use gates_core::{Class, Field};

use crate::model::Origin;
use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::{claims_success, quote};

pub(super) const RULE: Rule = Rule {
    name: "regex-without-slashes",
    class: Class::CannotPass,
    summary: "EXPECT is written as a regex but has no slashes.",
    why: "Without slashes EXPECT is plain text, so the output would have to hold the \
          backslashes and anchors themselves.",
    bad: "CHECK: cargo test\nEXPECT: \\d+ passed",
    good: "CHECK: cargo test\nEXPECT: /\\d+ passed/",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let expect = parsed.unexplained_literal()?;
    let class = ["\\d", "\\s", "\\w", "\\b", "\\S"].iter().any(|class| {
        let mut after = expect.split(class).skip(1);
        after.any(|rest| !rest.starts_with(char::is_alphanumeric) || expect.starts_with(class))
    });
    let operator = [".*", ".+", "[0-9]", "[1-9]", "[a-z", "\\.", "\\(", "(?"]
        .iter()
        .any(|o| expect.contains(o));
    // `^1.2.0` is a version range.
    let anchored = expect
        .strip_prefix('^')
        .is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
        || expect.len() > 1 && expect.ends_with('$');
    let grouped = expect.starts_with('(') && expect.ends_with(')');
    let choice = expect.contains('|')
        && !expect.contains("| ")
        && (grouped || expect.split('|').all(claims_success) || parsed.origin()? <= Origin::Tool);
    (!expect.starts_with('/') && (class || operator || anchored || choice)).then(|| {
        let help = format!("write {}", quote(&format!("EXPECT: /{expect}/")));
        Hit::new(Field::Expect, "this is matched as plain text, not as a regex", help)
    })
}
