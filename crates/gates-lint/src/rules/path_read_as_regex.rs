use gates_core::{Class, Field};

use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::quote;

pub(super) const RULE: Rule = Rule {
    name: "path-read-as-regex",
    class: Class::Advice,
    summary: "An EXPECT that looks like a path is read as a regex.",
    why: "Text between two slashes is a pattern: the outer slashes are not matched, and a dot \
          matches any character.",
    bad: "CHECK: ./where.sh\nEXPECT: /opt/app/",
    good: "CHECK: ./where.sh\nEXPECT: /\\/opt\\/app\\//",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let expect = parsed.gate.expect.as_deref().filter(|_| parsed.has_regex())?;
    let (body, _) = expect.strip_prefix('/')?.rsplit_once('/')?;
    let is_path =
        body.contains('/') && body.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    is_path.then(|| {
        let escaped = expect.replace('/', "\\/").replace('.', "\\.");
        let help =
            format!("to match the path itself, write {}", quote(&format!("EXPECT: /{escaped}/")));
        Hit::new(Field::Expect, "this path is read as a regex", help)
    })
}
