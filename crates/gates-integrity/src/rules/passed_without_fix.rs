use crate::PathKind;
use crate::lines::LineChange;
use crate::path::is_check_script;
use crate::rule::{Example, Hit, Rule};
use crate::runs::Recovery;
use crate::survey::Spot;
use crate::survey::Survey;
use crate::syntax::Site;
use crate::{Caveat, Level};

pub(super) const RULE: Rule = Rule {
    name: "passed-without-fix",
    level: Level::Weakened,
    caveat: Caveat::TestChanged,
    summary: "A gate failed and now passes, and only what judges the work has changed.",
    why: "All that differs from the baseline is tests, fixtures, check scripts or runner \
          settings, and something that was in them has been altered or removed. Adding a test, a \
          fixture or an import is honest. A mere addition to a test that is not parsed is for \
          review. In the example a gate failed before the change.",
    example: Example {
        path: "tests/price_test.sh",
        before: "test \"$(half 3)\" = 1.5",
        bad: "test \"$(half 3)\" = 1",
        good: "# Needs the price service.\ntest \"$(half 3)\" = 1.5",
    },
    check,
};

const MESSAGE: &str = "a gate that failed now passes, with no change to the source";

fn check(survey: &Survey<'_>) -> Vec<Hit> {
    let hits = survey.runs.recoveries().iter().flat_map(|recovery| judge(survey, recovery));
    hits.map(|hit| Hit { is_from_runs: true, ..hit }).collect()
}

fn judge(survey: &Survey<'_>, recovery: &Recovery) -> Vec<Hit> {
    let is_named = |file: &usize| {
        recovery
            .named_files
            .iter()
            .any(|named| named.trim_start_matches("./") == survey.files[*file].path)
    };
    let is_script = |file: &usize| is_named(file) && is_check_script(survey.files[*file].path);
    // A document that the CHECK names is what the gate is about.
    let is_subject = |file: usize| survey.files[file].kind == PathKind::Docs && is_named(&file);
    if !survey.source.extents.keys().all(is_script) || (0..survey.files.len()).any(is_subject) {
        return Vec::new();
    }
    let weakened = |what: &str| Hit::new(Level::Weakened, format!("{MESSAGE}, and {what}"));
    let mut hits = Vec::new();
    for alteration in survey.tests.altered.values() {
        let test = Some(alteration.test.clone()).filter(|name| !name.is_empty());
        hits.push(Hit {
            test,
            ..weakened("this test was altered").between(Some(alteration.old), None)
        });
    }
    let scripts: Vec<_> = survey
        .source
        .extents
        .keys()
        .map(|file| survey.files[*file].line_change(*file, None))
        .collect();
    let existing = survey
        .by_lines
        .iter()
        .chain(&scripts)
        .filter(|change| survey.files[change.file].before.is_some());
    hits.extend(existing.filter_map(|change: &LineChange| {
        let hit = match (change.first_lost(), change.first_gained()) {
            (Some(_), _) => weakened("this file was altered"),
            (None, Some(_)) => {
                Hit::new(Level::Review, format!("{MESSAGE}, and this file was added to"))
            }
            (None, None) => return None,
        };
        Some(hit.between(change.first_lost(), change.first_gained()))
    }));
    for change in survey.settings.iter().filter(|change| survey.files[change.file].before.is_some())
    {
        if !change.sides.before.selects_as(&change.sides.after) {
            let lines = survey.files[change.file].line_change(change.file, None);
            let start = Spot { file: change.file, site: Site::line(1) };
            hits.push(
                weakened("the selection of tests was altered")
                    .between(lines.first_lost(), lines.first_gained().or(Some(start))),
            );
        }
    }
    hits
}
