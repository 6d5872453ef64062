use gates_core::{Class, Field};

use crate::rule::{Check, Hit, Rule};
use crate::subject::Subject;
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

fn check(subject: &Subject<'_>) -> Option<Hit> {
    let expect = subject.gate.expect.as_deref().filter(|_| subject.has_regex())?;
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
