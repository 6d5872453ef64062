use gates_core::{Class, Field};

use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::{among, quote};

pub(super) const RULE: Rule = Rule {
    name: "weak-expect",
    class: Class::Advice,
    summary: "EXPECT is one vague word of success.",
    why: "Words such as `ok` and `done` turn up in failing output too, and inside other words.",
    bad: "CHECK: ./smoke.sh\nEXPECT: ok",
    good: "CHECK: ./smoke.sh\nEXPECT: smoke: 12 routes answered",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    const VAGUE: &str = "ok okay done pass passed passes passing success successful succeeded \
                         complete completed finished good fine true yes";
    let expect = parsed.gate.expect.as_deref()?;
    among(VAGUE, &expect.trim_matches(['.', '!', '/']).to_lowercase()).then(|| {
        let message = format!("{} can appear in failing output too", quote(expect));
        Hit::new(Field::Expect, message, "expect a whole line that only success prints")
    })
}
