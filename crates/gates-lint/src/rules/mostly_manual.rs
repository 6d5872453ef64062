use gates_core::{Class, Field, Ledger};

use crate::rule::{Check, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    name: "mostly-manual",
    class: Class::Advice,
    summary: "More than half of a ledger's gates are manual.",
    why: "A verdict on such a ledger says little that a re-run can confirm.",
    bad: "- [ ] G1: the legend fits\n- [ ] G2: the colours agree",
    good: "- [ ] G1: the legend fits\n- [ ] G2: the colours agree\n  CHECK: ./contrast.sh",
    check: Check::Ledger(check),
};

fn check(ledger: &Ledger) -> Option<Hit> {
    let live = || ledger.gates().iter().filter(|gate| gate.abandoned.is_none());
    let (manual, all) = (live().filter(|gate| gate.is_manual()).count(), live().count());
    (manual * 2 > all).then(|| {
        let help = "give a `CHECK:` to each gate whose outcome a command can observe";
        Hit::new(Field::Title, format!("{manual} of {all} gates are manual"), help)
    })
}
