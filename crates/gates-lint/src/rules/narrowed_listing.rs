use gates_core::Class;

use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::{among, words};

pub(super) const RULE: Rule = Rule {
    name: "narrowed-listing",
    class: Class::CannotFail,
    summary: "The title says that nothing else changed, and git is asked about one path.",
    why: "With a path after it, `git status` or `git diff` leaves every other change out.",
    bad: "- [ ] G1: only the schema is changed\n  \
          CHECK: git diff --name-only -- schema.sql\n  EXPECT: schema.sql",
    good: "- [ ] G1: only the schema is changed\n  \
          CHECK: test \"$(git diff --name-only)\" = schema.sql",
    check: Check::Gate(check),
};

const CHANGED: &str = "change changes changed modified modifies touched touches edited edits diff";

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let title = parsed.gate.title.to_lowercase();
    let has = |list| words(&title).any(|word| among(list, word));
    let expect = parsed.gate.expect.as_deref()?.replace('\\', "");
    let commands = parsed.commands();
    let [words] = commands.as_slice() else { return None };
    let paths = match words.as_slice() {
        ["git", "status", rest @ ..] => rest,
        ["git", "diff", ..]
            if words.iter().any(|it| among("--name-only --name-status --stat", it)) =>
        {
            &words[words.iter().position(|word| *word == "--")?..]
        }
        _ => return None,
    };
    // A folder may be all that the title is about; the one file that is expected cannot be.
    let paths: Vec<_> = paths.iter().filter(|word| !word.starts_with('-')).collect();
    let is_expected =
        |path: &&&str| path.len() > 2 && path.contains('.') && expect.contains(**path);
    let path = paths.first().filter(|_| paths.iter().all(is_expected))?;
    (has("only else other solely") && has(CHANGED)).then(|| {
        let message = "this path hides every other change from the listing";
        Hit::in_check(path, message, "list all changes, and compare the whole list")
    })
}
