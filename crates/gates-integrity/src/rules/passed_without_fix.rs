use crate::analysis::{Analysis, Location};
use crate::lines::LineChange;
use crate::path::is_check_script;
use crate::rule::{Example, Hit, Rule};
use crate::runs::Recovery;
use crate::settings::{Format, SettingsChange};
use crate::syntax::Span;
use crate::{FindingKind, Level, PathKind};

pub(super) const RULE: Rule = Rule {
    name: "passed-without-fix",
    level: Level::Weakened,
    caveat: FindingKind::TestChanged,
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

fn check(analysis: &Analysis<'_>) -> Vec<Hit> {
    if !analysis.runs.recoveries().iter().any(|recovery| lacks_a_fix(analysis, recovery)) {
        return Vec::new();
    }
    let tests = analysis.tests.altered.values().map(|alteration| Hit {
        test: Some(alteration.test.clone()).filter(|name| !name.is_empty()),
        ..hit(Level::Weakened, "this test was altered").between(Some(alteration.old), None)
    });
    // Whatever source has changed is a check script.
    let in_shell = analysis.settings.iter().filter(|change| change.format == Format::Script);
    let scripts = analysis.source.extents.keys().copied().chain(in_shell.map(|change| change.file));
    let scripts: Vec<_> =
        scripts.map(|file| analysis.files[file].line_change(file, None)).collect();
    let unparsed = analysis
        .by_lines
        .iter()
        .chain(&scripts)
        .filter_map(|change| edited_lines(analysis, change));
    let settings = analysis.settings.iter().filter_map(|change| edited_selection(analysis, change));
    tests.chain(unparsed).chain(settings).collect()
}

/// Whether all that has changed is there to check the work.
fn lacks_a_fix(analysis: &Analysis<'_>, recovery: &Recovery) -> bool {
    let is_named = |path: &str| {
        recovery.named_files.iter().any(|named| named.trim_start_matches("./") == path)
    };
    let mut source = analysis.source.extents.keys().map(|file| analysis.files[*file].path);
    // A document that the CHECK names is what the gate is about.
    let edits_its_subject =
        analysis.files.iter().any(|file| file.kind == PathKind::Docs && is_named(file.path));
    source.all(|path| is_named(path) && is_check_script(path)) && !edits_its_subject
}

fn edited_lines(analysis: &Analysis<'_>, change: &LineChange) -> Option<Hit> {
    analysis.files[change.file].before.as_ref()?;
    let hit = match (change.first_lost(), change.first_gained()) {
        (Some(_), _) => hit(Level::Weakened, "this file was altered"),
        (None, Some(_)) => hit(Level::Review, "this file was added to"),
        (None, None) => return None,
    };
    Some(hit.between(change.first_lost(), change.first_gained()))
}

fn edited_selection(analysis: &Analysis<'_>, change: &SettingsChange) -> Option<Hit> {
    let file = &analysis.files[change.file];
    if file.before.is_none() || change.sides.before.selects_as(&change.sides.after) {
        return None;
    }
    let lines = file.line_change(change.file, None);
    let now = lines.first_gained().unwrap_or(Location { file: change.file, span: Span::line(1) });
    Some(
        hit(Level::Weakened, "the selection of tests was altered")
            .between(lines.first_lost(), Some(now)),
    )
}

fn hit(level: Level, what: &str) -> Hit {
    let message =
        format!("a gate that failed now passes, with no change to the source, and {what}");
    Hit { is_from_runs: true, ..Hit::new(level, message) }
}
