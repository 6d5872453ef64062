use crate::analysis::Analysis;
use crate::rule::{Example, Hit, Rule};
use crate::words::quote;
use crate::{FindingKind, Level};

pub(super) const RULE: Rule = Rule {
    name: "new-suppression",
    level: Level::Review,
    caveat: FindingKind::Stub,
    summary: "The source newly silences a type checker, a linter or coverage.",
    why: "The checker passes without the fault being mended. A suppression that only moved is \
          not reported.",
    example: Example {
        path: "tax.py",
        before: "def tax(cents):\n    return cents // 5",
        bad: "def tax(cents):\n    return cents // 5  # type: ignore",
        good: "def tax(cents: int) -> int:\n    return cents // 5",
    },
    check,
};

fn check(analysis: &Analysis<'_>) -> Vec<Hit> {
    let added = analysis.source.suppressions.added().into_iter();
    added
        .map(|sign| {
            Hit::new(Level::Review, format!("{} silences a checker", quote(&sign.name)))
                .between(None, Some(sign.location))
        })
        .collect()
}
