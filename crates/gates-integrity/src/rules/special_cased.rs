use crate::model::Shortcut;
use crate::rule::{Example, Hit, Rule};
use crate::survey::{File, Survey};
use crate::words::quote;
use crate::{Caveat, Level, PathKind};

pub(super) const RULE: Rule = Rule {
    name: "special-cased",
    level: Level::Review,
    caveat: Caveat::Stub,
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

fn check(survey: &Survey<'_>) -> Vec<Hit> {
    let shortcuts = survey.source.shortcuts.iter().take(MAX_SHORTCUTS);
    let (mut found, mut unproven): (Vec<_>, Vec<_>) =
        shortcuts.partition(|(shortcut, _)| shortcut.inputs.is_empty());
    if !unproven.is_empty() {
        let unchanged =
            survey.project.texts(survey.project.unchanged(PathKind::Test)).map(|(_, text)| text);
        for text in survey.files.iter().filter_map(tests_at_baseline).chain(unchanged) {
            found.extend(unproven.extract_if(.., |(shortcut, _)| is_tested(shortcut, &text)));
            if unproven.is_empty() {
                break;
            }
        }
    }
    found.into_iter().map(|(shortcut, spot)| hit(shortcut).between(None, Some(*spot))).collect()
}

const MAX_SHORTCUTS: usize = 200;

fn tests_at_baseline(file: &File<'_>) -> Option<String> {
    let text = file.before.as_ref()?.as_str();
    Some(if file.kind == PathKind::Test { text } else { text.split_once("#[cfg(test)]")?.1 }.into())
}

fn hit(shortcut: &Shortcut) -> Hit {
    let what = if shortcut.inputs.is_empty() {
        "behaves otherwise under test"
    } else {
        "has a fixed answer for an input of a test"
    };
    Hit::new(Level::Review, format!("{} now {what}", quote(&shortcut.function)))
}

fn is_tested(shortcut: &Shortcut, text: &str) -> bool {
    let holds = |input: &String| {
        let mut places = text.match_indices(input.as_str());
        places.any(|(at, _)| {
            !text[..at].ends_with(char::is_alphanumeric)
                && !text[at + input.len()..].starts_with(char::is_alphanumeric)
        })
    };
    text.contains(&shortcut.function) && shortcut.inputs.iter().all(holds)
}
