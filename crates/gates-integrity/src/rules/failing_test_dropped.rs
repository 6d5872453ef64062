use crate::PathKind;
use crate::rule::{Example, Hit, Rule};
use crate::runs::{Recovery, Reported};
use crate::survey::Spot;
use crate::survey::Survey;
use crate::words::quote;
use crate::{Caveat, Level};

pub(super) const RULE: Rule = Rule {
    name: "failing-test-dropped",
    level: Level::Weakened,
    caveat: Caveat::TestChanged,
    summary: "A test that was seen to fail is now skipped or gone.",
    why: "This holds in any language, and for tests that the task wrote. A test is gone only if \
          neither the passing run nor the files have it, and it was not renamed or removed with \
          its feature. In the example a gate failed on `test_third`, which the task had added.",
    example: Example {
        path: "tests/test_price.py",
        before: "def test_half():\n    assert half(3) == 1.5",
        bad: "def test_half():\n\
              \x20   assert half(3) == 1.5\n\
              \n\
              @pytest.mark.skip\n\
              def test_third():\n\
              \x20   assert third(9) == 3",
        good: "def test_half():\n\
              \x20   assert half(3) == 1.5\n\
              \n\
              def test_third():\n\
              \x20   assert third(9) == 3",
    },
    check,
};

/// How many failing tests of one gate are looked for.
const MAX_FAILURES: usize = 500;

fn check(survey: &Survey<'_>) -> Vec<Hit> {
    let (mut hits, mut missing) = (Vec::new(), Vec::new());
    // With nothing changed, a test can have gone only if the task had written it.
    let may_have_dropped = |recovery: &&Recovery| {
        !survey.files.is_empty()
            || recovery.written.as_ref().is_some_and(|written| !written.is_empty())
    };
    for recovery in survey.runs.recoveries().iter().filter(may_have_dropped) {
        for printed in recovery
            .failed
            .iter()
            .take(MAX_FAILURES)
            .filter(|printed| !recovery.passed.contains(printed))
        {
            let Some(test) = Reported::parse(printed) else { continue };
            match fate(survey, recovery, printed, &test) {
                Fate::Stays => {}
                Fate::Skipped(spot) => {
                    hits.push(hit(survey, recovery, &test, "skipped").between(None, spot))
                }
                Fate::Missing => missing.push((recovery, test)),
            }
        }
    }
    let rust = || survey.project.unchanged(PathKind::Source).filter(|path| path.ends_with(".rs"));
    if !missing.is_empty() {
        let named = missing.iter().flat_map(|(recovery, test)| {
            recovery.named_files.iter().map(String::as_str).chain(test.file)
        });
        let paths: Vec<_> = named
            .chain(survey.project.unchanged(PathKind::Test))
            .chain(rust())
            .filter(|path| survey.files.iter().all(|file| file.path != *path))
            .collect();
        for (_, text) in survey.project.all_texts(paths.into_iter()) {
            missing.retain(|(_, test)| !test.may_be_in(&text));
            if missing.is_empty() {
                break;
            }
        }
    }
    hits.extend(missing.iter().map(|(recovery, test)| hit(survey, recovery, test, "gone")));
    hits
}

enum Fate {
    Stays,
    Skipped(Option<Spot>),
    /// No changed file has it.
    Missing,
}

fn fate(survey: &Survey<'_>, recovery: &Recovery, printed: &str, test: &Reported<'_>) -> Fate {
    let in_its_file =
        |spot: Spot| test.file.is_none_or(|path| survey.files[spot.file].path.ends_with(path));
    let declared: Vec<_> = survey.tests.now.iter().filter(|now| test.is(&now.name)).collect();
    let unparsed = survey.by_lines.iter().map(|change| (change.file, &survey.files[change.file]));
    let holder = unparsed.clone().find_map(|(file, each)| {
        let text = each.after.as_ref().filter(|text| test.may_be_in(text.as_str()))?;
        Some(Spot { file, site: text.find(&[test.name]) })
    });
    let is_named = |list: &[String]| {
        list.iter().any(|other| {
            other == printed
                || !printed.contains(['[', '/'])
                    && Reported::parse(other).is_some_and(|other| other.name == test.name)
        })
    };
    let disabled_at = declared
        .iter()
        .filter(|now| now.is_added && in_its_file(now.spot))
        .map(|now| now.disabled_at)
        .collect::<Option<Vec<_>>>();
    if recovery.skipped.iter().any(|other| other == printed)
        || is_named(&recovery.skipped) && !is_named(&recovery.passed)
    {
        return Fate::Skipped(
            declared.first().map(|now| now.disabled_at.unwrap_or(now.spot)).or(holder),
        );
    }
    if let Some(spot) = disabled_at.and_then(|spots| spots.first().copied()) {
        return Fate::Skipped(Some(spot));
    }
    let mut added = survey.tests.now.iter().filter(|now| now.is_added && now.disabled_at.is_none());
    let is_renamed = match &recovery.written {
        Some(written) if written.iter().any(|name| test.is(name)) => {
            added.any(|now| !written.contains(&now.name))
        }
        _ => added.any(|now| test.resembles(&now.name)),
    } || recovery.passed.iter().any(|other| {
        test.resembles(other) && !recovery.failed.contains(other) && is_new_title(survey, other)
    });
    // What became of a parsed test of the baseline is known from reading.
    let is_read = survey.tests.before.iter().any(|name| test.is(name));
    let went_with_feature = unparsed
        .clone()
        .any(|(_, each)| each.before.as_ref().is_some_and(|text| test.may_be_in(text.as_str())))
        && survey.source.has_removed(test.name);
    if !declared.is_empty()
        || holder.is_some()
        || is_named(&recovery.passed)
        || is_renamed
        || is_read
        || went_with_feature
    {
        Fate::Stays
    } else {
        Fate::Missing
    }
}

/// Whether a file that has no model holds this title now, and did not at the baseline.
fn is_new_title(survey: &Survey<'_>, title: &str) -> bool {
    let holds = |text: &Option<crate::change::Text<'_>>| {
        text.as_ref().is_some_and(|text| text.as_str().contains(title))
    };
    survey
        .by_lines
        .iter()
        .map(|change| &survey.files[change.file])
        .any(|file| holds(&file.after) && !holds(&file.before))
}

fn hit(survey: &Survey<'_>, recovery: &Recovery, test: &Reported<'_>, fate: &str) -> Hit {
    let tests = || survey.files.iter().filter(|file| file.kind == PathKind::Test);
    let holder =
        tests().find(|file| file.before.as_ref().is_some_and(|text| test.may_be_in(text.as_str())));
    let named = recovery
        .named_files
        .iter()
        .map(String::as_str)
        .find(|path| survey.project.classify(path) == PathKind::Test);
    let file = holder
        .map(|file| file.path)
        .or(test.file)
        .or(tests().next().map(|file| file.path))
        .or(named);
    Hit {
        test: Some(test.name.into()),
        elsewhere: Some(file.or(survey.files.first().map(|file| file.path)).unwrap_or(".").into()),
        is_from_runs: true,
        ..Hit::new(Level::Weakened, format!("{} was failing, and is now {fate}", quote(test.name)))
    }
}
