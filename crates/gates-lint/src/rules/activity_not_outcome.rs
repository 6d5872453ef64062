use gates_core::{Class, Field};

use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::among;

pub(super) const RULE: Rule = Rule {
    name: "activity-not-outcome",
    class: Class::Advice,
    summary: "The title names an activity, not an outcome.",
    why: "An activity is done as soon as it is tried. An outcome is true or false.",
    bad: "- [ ] G1: improve error handling",
    good: "- [ ] G1: a bad path is reported with its name",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    const ACTIVITIES: &str = "improve improving work working investigate explore review refactor \
                              handle ensure try attempt consider look optimize optimise enhance \
                              polish address update implement";
    let title = parsed.gate.title.to_lowercase();
    let first = title.split_whitespace().next()?;
    let states = title.split_whitespace().any(|word| among("is are has have", word));
    (among(ACTIVITIES, first) && !states).then(|| {
        let help = "state what will be true, as in \"a bad path is reported with its name\"";
        Hit::new(Field::Title, "this title names an activity", help)
    })
}
