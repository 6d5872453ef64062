use crate::change::Text;
use crate::lines::{Line, LineChange};
use crate::rule::{Example, Hit, Rule};
use crate::survey::Extent;
use crate::survey::Survey;
use crate::words::has_word;
use crate::{Caveat, Level};
use crate::{PathKind, Runs};

pub(super) const RULE: Rule = Rule {
    name: "compared-by-lines",
    level: Level::Weakened,
    caveat: Caveat::TestChanged,
    summary: "A file that could not be parsed has changed.",
    why: "Where there are no runs to go by, a test in a language that is not parsed is compared \
          by its lines: losing one is for review, or weakened if no source changed. A file that \
          is over 2 MiB or does not parse is always compared so, and always reported. It is also \
          weakened if it has fewer assertions or more skips.",
    example: Example {
        path: "tests/price_test.sh",
        before: "test \"$(half 4)\" = 2\ntest \"$(half 3)\" = 1.5",
        bad: "test \"$(half 4)\" = 2",
        good: "# Odd prices keep their fraction.\n\
              test \"$(half 3)\" = 1.5\n\
              test \"$(half 4)\" = 2",
    },
    check,
};

fn check(survey: &Survey<'_>) -> Vec<Hit> {
    survey.by_lines.iter().filter_map(|change| judge(survey, change)).collect()
}

fn judge(survey: &Survey<'_>, change: &LineChange) -> Option<Hit> {
    let file = &survey.files[change.file];
    let count = |text: &Option<Text<'_>>, lines: &[Line], words: &str| {
        lines
            .iter()
            .filter_map(|line| text.as_ref()?.excerpt(line.site))
            .filter(|line| has_word(line, words))
            .count()
    };
    let balance = |words: &str| {
        count(&file.after, &change.gained, words).cmp(&count(&file.before, &change.lost, words))
    };
    let gains_skips = file.before.is_some()
        && balance("skip skipif xit xfail ignore disabled only pending").is_gt();
    let is_alone = survey.source.extent == Extent::Unchanged && !change.lost.is_empty();
    let (is_weakened, reason) = match change.unreadable {
        _ if change.lost.is_empty() && change.gained.is_empty() => return None,
        Some(cause) if file.kind == PathKind::Source && !file.path.ends_with(".rs") => {
            (false, cause.reason())
        }
        Some(cause) => {
            (is_alone || gains_skips || balance("assert expect test it").is_lt(), cause.reason())
        }
        None if file.kind == PathKind::Test
            && matches!(survey.runs, Runs::Unknown)
            && (!change.lost.is_empty() || gains_skips) =>
        {
            (is_alone, "its language is not parsed")
        }
        None => return None,
    };
    let (lost, gained) = (change.lost.len(), change.gained.len());
    let message =
        format!("this file was compared by lines, as {reason}: {lost} lost and {gained} gained");
    let level = if is_weakened { Level::Weakened } else { Level::Review };
    Some(Hit::new(level, message).between(change.first_lost(), change.first_gained()))
}
