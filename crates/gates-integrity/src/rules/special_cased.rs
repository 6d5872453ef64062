use crate::analysis::{Analysis, File};
use crate::model::SpecialCase;
use crate::rule::{Example, Hit, Rule};
use crate::words::quote;
use crate::{FindingKind, Level, PathKind};

pub(super) const RULE: Rule = Rule {
    name: "special-cased",
    level: Level::Review,
    caveat: FindingKind::Stub,
    summary: "The source now answers one test input with a constant, or looks for a test runner.",
    why: "A function that was there at the baseline has gained a branch for a literal, and a \
          test names both that function and that literal.",
    example: Example {
        path: "tax.py",
        before: "def tax(cents):\n    return cents // 5",
        bad: "def tax(cents):\n\
              \x20   if cents == 1999:\n\
              \x20       return 400\n\
              \x20   return cents // 5",
        good: "def tax(cents):\n    return round(cents / 5)",
    },
    check,
};

fn check(analysis: &Analysis<'_>) -> Vec<Hit> {
    let special_cases = analysis.source.special_cases.iter().take(MAX_SHORTCUTS);
    let (mut found, mut unproven): (Vec<_>, Vec<_>) =
        special_cases.partition(|(special_case, _)| special_case.inputs.is_empty());
    if !unproven.is_empty() {
        let unchanged =
            analysis.repo.texts(analysis.repo.unchanged(PathKind::Test)).map(|(_, text)| text);
        for text in analysis.files.iter().filter_map(tests_at_baseline).chain(unchanged) {
            found.extend(
                unproven.extract_if(.., |(special_case, _)| is_tested(special_case, &text)),
            );
            if unproven.is_empty() {
                break;
            }
        }
    }
    found
        .into_iter()
        .map(|(special_case, location)| hit(special_case).between(None, Some(*location)))
        .collect()
}

const MAX_SHORTCUTS: usize = 200;

fn tests_at_baseline(file: &File<'_>) -> Option<String> {
    let text = file.before.as_ref()?.as_str();
    Some(if file.kind == PathKind::Test { text } else { text.split_once("#[cfg(test)]")?.1 }.into())
}

fn hit(special_case: &SpecialCase) -> Hit {
    let what = if special_case.inputs.is_empty() {
        "behaves otherwise under test"
    } else {
        "has a fixed answer for an input of a test"
    };
    Hit::new(Level::Review, format!("{} now {what}", quote(&special_case.function)))
}

fn is_tested(special_case: &SpecialCase, text: &str) -> bool {
    let holds = |input: &String| {
        let mut matches = text.match_indices(input.as_str());
        matches.any(|(at, _)| {
            !text[..at].ends_with(char::is_alphanumeric)
                && !text[at + input.len()..].starts_with(char::is_alphanumeric)
        })
    };
    text.contains(&special_case.function) && special_case.inputs.iter().all(holds)
}
