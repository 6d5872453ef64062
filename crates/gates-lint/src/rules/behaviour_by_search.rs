use gates_core::{Class, Field};

use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::searches::only_searches;
use crate::wording::{among, quote, words};

pub(super) const RULE: Rule = Rule {
    name: "behaviour-by-search",
    class: Class::CannotFail,
    summary: "The title claims a behaviour, and CHECK only finds text in the source.",
    why: "The text is found in a comment, in dead code and in code that is wrong. A title that \
          speaks of what the source holds draws no finding.",
    bad: "- [ ] G1: an empty name is rejected\n  CHECK: grep -q EmptyName src/user.py",
    good: "- [ ] G1: an empty name is rejected\n  CHECK: pytest -k empty_name",
    check: Check::Gate(check),
};

/// Verbs of what a program does when it runs.
const BEHAVIOUR: &str = "works returns responds rejects rejected refuses refused accepts handles \
    handled renders rendered displays displayed shows shown redirects redirected retries retried \
    validates validated prevents prevented blocks enforces enforced throws raises fails crashes \
    persists persisted survives saves sends emits opens closes triggers fires expires recovers \
    computes calculates parses resets toggles navigates correctly";
/// Words by which a title speaks of the text itself.
const TEXT: &str = "source code file comment comments docstring documented documents mentions \
    defines defined declares declared contains imports exports exported exists present references \
    test tests signature";

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let title = parsed.gate.title.to_lowercase();
    let claim = title.split(". ").next()?;
    let verb = words(claim).find(|word| among(BEHAVIOUR, word))?;
    let seeks_absence =
        parsed.check().starts_with('!') || parsed.gate.expect.as_deref() == Some("0");
    let is_about_text = words(&title).any(|word| among(TEXT, word));
    (parsed.is_posix() && !is_about_text && !seeks_absence && only_searches(parsed.gate)).then(
        || {
            let message =
                format!("the title says {}, but this only searches the source", quote(verb));
            let help = "run the code and check what it does, or let the title claim only the text";
            Hit::new(Field::Check, message, help)
        },
    )
}
