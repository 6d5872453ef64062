use std::collections::HashSet;

use gates_core::text::list;
use gates_core::{Class, Field, Gate, Ledger};

use crate::rule::{Check, Hit, Rule};
use crate::searches::only_searches;

pub(super) const RULE: Rule = Rule {
    name: "covered-by-search",
    class: Class::Advice,
    summary: "A criterion is covered only by a search of the source.",
    why: "Finding a name in the source shows that it was typed, and not that it works.",
    bad: "CRITERIA-FROM: spec.md\n\n- [ ] G1: amounts are in cents\n  \
          CHECK: grep -q to_cents src/export.py\n  COVERS: R1",
    good: "CRITERIA-FROM: spec.md\n\n- [ ] G1: amounts are in cents\n  CHECK: pytest -k cents\n  \
           COVERS: R1",
    check: Check::Gates(check),
};

fn check(ledger: &Ledger) -> Vec<(&Gate, Hit)> {
    let covering =
        ledger.gates().iter().filter(|it| !it.covers.is_empty() && it.abandoned.is_none());
    let (searches, others): (Vec<&Gate>, Vec<&Gate>) = covering.partition(|it| only_searches(it));
    let keys = others.iter().flat_map(|gate| &gate.covers);
    let observed: HashSet<String> = keys.map(|key| key.to_lowercase()).collect();
    let hits = searches.into_iter().filter_map(|gate| {
        let keys =
            Vec::from_iter(gate.covers.iter().filter(|it| !observed.contains(&it.to_lowercase())));
        let message = format!("only a search of the source covers {}", list(&keys, 3));
        let help = "run the code, and check what it does";
        (!keys.is_empty()).then(|| (gate, Hit::new(Field::Check, message, help)))
    });
    hits.collect()
}
