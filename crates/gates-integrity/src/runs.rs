//! What gates saw fail and then pass, and the names that runners give to tests.

use serde::{Deserialize, Serialize};

use crate::words::words;

/// The evidence from runs.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Runs<'a> {
    /// There are no runs to go by, as in CI. A test in a language that is not parsed is then
    /// judged by its lines.
    Unknown,
    /// The gates that failed during the task, and pass now.
    Seen(&'a [Recovery]),
}

/// A gate that failed, and passes now. Tests are named as the runner printed them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Recovery {
    /// The files that its CHECK names, as paths from the top of the work tree.
    pub named_files: Vec<String>,
    /// The tests that were failing.
    pub failed: Vec<String>,
    /// The tests that the passing run reported as passed. Many runners name none.
    pub passed: Vec<String>,
    /// The tests that the passing run reported as skipped.
    pub skipped: Vec<String>,
    /// What [`added_tests`](crate::added_tests) gave when the gate failed. With it, a test that the
    /// task wrote and then renamed is told from one that it deleted. Without it, names are weighed.
    pub written: Option<Vec<String>>,
}

impl<'a> Runs<'a> {
    pub(crate) fn recoveries(self) -> &'a [Recovery] {
        match self {
            Self::Unknown => &[],
            Self::Seen(recoveries) => recoveries,
        }
    }
}

/// A test as a runner named it.
#[derive(Debug)]
pub(crate) struct Reported<'a> {
    /// Its own name, without its file, class, parameters or subtest.
    pub name: &'a str,
    pub file: Option<&'a str>,
}

impl<'a> Reported<'a> {
    /// `None` for a failure to load or to collect, and for a doctest, which is part of the source.
    pub(crate) fn parse(printed: &'a str) -> Option<Self> {
        let printed = printed.trim();
        let is_file = |word: &str| {
            !word.contains(' ') && crate::languages::Language::of(word).is_some()
                || word.ends_with(".sh")
        };
        if printed.contains("_FailedTest")
            || printed.contains("(line ")
            || is_file(printed)
            || printed.contains("failed to run")
            || printed.ends_with(" failed]")
        {
            return None;
        }
        let is_identifier = |word: &str| {
            !word.is_empty()
                && word.chars().all(|letter| letter.is_alphanumeric() || "_.$:#".contains(letter))
        };
        let head = printed.split(['[', '(', '/', ' ']).next().unwrap_or_default();
        let name = if let Some((path, _)) =
            printed.split_once("::").filter(|(path, _)| !path.contains(' ') || is_file(path))
        {
            let name = printed.split('[').next()?.rsplit("::").next()?;
            return Some(Self { name, file: Some(path).filter(|path| is_file(path)) });
        } else if let Some((_, last)) = printed.rsplit_once(" › ").or(printed.rsplit_once(" > "))
        {
            last.trim_end_matches("()")
        } else if is_identifier(head)
            && (!printed[head.len()..].starts_with(' ') || printed[head.len()..].starts_with(" ("))
        {
            head.rsplit(['.', '#', ':']).next()?
        } else {
            printed
        };
        let file = printed.split(' ').next().filter(|first| is_file(first));
        Some(Self { name, file }).filter(|_| {
            !name.is_empty()
                && !crate::words::among(name, "setUpClass setUpModule initializationError")
        })
    }

    /// Whether a test that is declared under this title is the one. A title may have
    /// placeholders, and a runner may put the titles of its groups before it.
    pub(crate) fn is(&self, title: &str) -> bool {
        let mut stretches =
            title.split(['%', '$']).enumerate().map(|(place, stretch)| match place {
                0 => stretch,
                _ => stretch.trim_start_matches(|letter: char| {
                    letter.is_alphanumeric() || "_.#".contains(letter)
                }),
            });
        let is_template =
            title.contains(['%', '$']) || title.ends_with(' ') || title.starts_with(' ');
        title == self.name
            || self
                .name
                .strip_suffix(title)
                .is_some_and(|groups| groups.ends_with(' ') && !title.is_empty())
            || is_template
                && stretches
                    .try_fold(self.name, |rest, stretch| Some(rest.split_once(stretch)?.1))
                    .is_some()
    }

    /// Whether a file that has no model may declare it.
    pub(crate) fn may_be_in(&self, text: &str) -> bool {
        let parts: Vec<_> = self.name.split(' ').collect();
        let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        let stands_alone = |(at, found): (usize, &str)| {
            !text[..at].ends_with(is_word) && !text[at + found.len()..].starts_with(is_word)
        };
        text.match_indices(self.name).any(stands_alone)
            || parts.len() > 2
                && parts
                    .windows(parts.len().div_ceil(2).max(2))
                    .any(|some| text.contains(&some.join(" ")))
    }

    /// Whether most of the words of its name are in `title`.
    pub(crate) fn resembles(&self, title: &str) -> bool {
        let (mut own, theirs) = (words(self.name), words(title));
        own.retain(|word| word != "test");
        2 * own.iter().filter(|word| theirs.contains(word)).count() > own.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_name_in_what_each_runner_prints() {
        for (printed, name) in [
            ("tests/a.py::Prices::test_x[a::b-1]", Some("test_x")),
            ("test_half (tests.test_price.Prices.test_half)", Some("test_half")),
            ("TestA/sub_case", Some("TestA")),
            ("price::tests::halves", Some("halves")),
            ("shop.FareTest.capsTheFare(int)[2]", Some("capsTheFare")),
            ("basket › adds up the lines", Some("adds up the lines")),
            ("src/a.test.ts > span > reads 5m", Some("reads 5m")),
            ("greets by name", Some("greets by name")),
            ("test_third (unittest.loader._FailedTest.test_third)", None),
            ("tests/test_a.py", None),
            ("src/lib.rs - half (line 3)", None),
        ] {
            assert_eq!(Reported::parse(printed).map(|test| test.name), name, "{printed}");
        }
    }
}
