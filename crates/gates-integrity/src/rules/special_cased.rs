use crate::PathKind;
use crate::model::Shortcut;
use crate::rule::{Example, Hit, Rule};
use crate::survey::Survey;
use crate::words::quote;
use crate::{Caveat, Level};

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
    let mut shortcuts: Vec<_> = survey.source.shortcuts.iter().collect();
    let mut found: Vec<_> =
        shortcuts.extract_if(.., |(shortcut, _)| shortcut.inputs.is_empty()).collect();
    let mut search = |text: &str| {
        found.extend(shortcuts.extract_if(.., |(shortcut, _)| is_tested(shortcut, text)));
        shortcuts.is_empty()
    };
    let changed =
        survey.files.iter().filter_map(|file| match (file.kind, file.before.as_ref()?.as_str()) {
            (PathKind::Test, text) => Some(text),
            (_, text) => Some(text.split_once("#[cfg(test)]")?.1),
        });
    if ![""].into_iter().chain(changed).any(&mut search) {
        survey
            .project
            .texts(survey.project.unchanged(PathKind::Test))
            .any(|(_, text)| search(&text));
    }
    let hit = |(shortcut, spot): &&(Shortcut, crate::survey::Spot)| {
        let what = if shortcut.inputs.is_empty() {
            "behaves otherwise under test"
        } else {
            "has a fixed answer for an input of a test"
        };
        Hit::new(Level::Review, format!("{} now {what}", quote(&shortcut.function)))
            .between(None, Some(*spot))
    };
    found.iter().map(hit).collect()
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
