use gates_core::{Class, Field};

use crate::model::Origin;
use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    name: "operator-in-expect",
    class: Class::CannotPass,
    summary: "EXPECT holds a comparison or a condition.",
    why: "EXPECT is one text or one regex. Operators and words such as `contains` are looked \
          for in the output like any others.",
    bad: "CHECK: ls icons | wc -l\nEXPECT: >= 12",
    good: "CHECK: test \"$(ls icons | wc -l)\" -ge 12",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let expect = parsed.unexplained_literal()?;
    let lower = expect.to_lowercase();
    let origin = parsed.origin()?;
    let operand = lower.trim_start_matches(['<', '>', '=', '!', '≥', '≤']);
    let reads_version_range =
        ["package.json", ".toml", "requirements"].iter().any(|name| parsed.check().contains(name))
            && origin >= Origin::Search
            && !expect.contains(' ');
    let compares = !reads_version_range
        && (1..=3).contains(&(lower.len() - operand.len()))
        && operand.trim_start().starts_with(|c: char| c.is_ascii_digit());
    let infix = origin <= Origin::Tool && INFIXES.iter().any(|infix| expect.contains(infix));
    let qualifies_count = origin == Origin::Count
        && lower.contains(|c: char| c.is_alphabetic() || c == '+')
        && !lower.contains("total")
        && !parsed.check().contains("echo");
    let bounds = |opener: &&str| {
        lower
            .strip_prefix(opener)
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    let is_own = parsed.behaviour()?.runs_own_code();
    let opens = OPENERS.iter().any(|opener| lower.starts_with(opener))
        && !(is_own && lower.starts_with("at ") && !["at least ", "at most "].iter().any(bounds))
        || !is_own && BOUNDS.iter().any(bounds)
        || expect.strip_prefix('!').is_some_and(|rest| rest.starts_with(char::is_uppercase));
    // Between two markers, as in `READY_A AND READY_B`, whoever prints them.
    let links_markers = matches!(
        expect.split(' ').collect::<Vec<_>>()[..],
        [left, "AND" | "OR" | "and" | "or" | "&&" | "||", right]
            if [left, right].iter().all(|marker| marker.contains(['_', '=']) || marker.parse::<u32>().is_ok())
    );
    let joins = ["/", "\"", "`", "'"].iter().any(|mark| {
        lower.starts_with(mark)
            && JOINTS.iter().any(|connector| lower.contains(&format!("{mark} {connector}")))
    });
    (compares || infix || qualifies_count || opens || joins || links_markers).then(|| {
        let help =
            "compare in CHECK, as in `test \"$(…)\" -ge 2`, and leave only printed text in EXPECT";
        Hit::new(Field::Expect, "this condition is looked for in the output, word for word", help)
    })
}

const INFIXES: [&str; 11] =
    [">=", "<=", " > ", " < ", "≥", "≤", " AND ", " OR ", " or ", " && ", " || "];
const BOUNDS: [&str; 9] = [
    "less than ",
    "fewer than ",
    "more than ",
    "under ",
    "over ",
    "below ",
    "above ",
    "between ",
    "matches ",
];
const JOINTS: [&str; 7] = ["and ", "or ", "&&", "||", "but ", "with ", "("];
const OPENERS: [&str; 14] = [
    "contains ",
    "contains:",
    "includes ",
    "matches /",
    "matches \"",
    "regex:",
    "not \"",
    "not /",
    "does not contain",
    "at least ",
    "at most ",
    "greater than ",
    "equals ",
    "starts with ",
];
