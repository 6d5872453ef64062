//! Whether a runner's pattern matches a path, be it a glob, a regular expression or a folder.
//!
//! Runners differ in their syntax and their anchoring, so a pattern is read loosely: as plain
//! segments that a path must hold in order.

use super::Limit;
use crate::path::folder;

const MAX_ALTERNATIVES: usize = 64;
const MAX_LENGTH: usize = 400;
/// Stands for anything, while `*` stands for anything within one folder.
const ANYTHING: &str = "\u{1}";
/// Starts a pattern that takes in one folder's own files, as a Go package does.
pub(super) const PACKAGE: &str = "package ";

pub(super) struct Patterns(Vec<Pattern>);

enum Pattern {
    Stretches(Vec<Segment>),
    Package(String),
}

struct Segment {
    text: String,
    /// Whether no `/` may come between the segment before and this one.
    is_in_same_folder: bool,
}

impl Patterns {
    pub(super) fn of(limits: &[&Limit]) -> Self {
        Self(
            limits.iter().flat_map(|limit| read(&limit.value)).take(8 * MAX_ALTERNATIVES).collect(),
        )
    }

    pub(super) fn matches(&self, path: &str) -> bool {
        let path = format!("/{path}");
        self.0.iter().any(|pattern| match pattern {
            Pattern::Stretches(segments) => follows(&path, segments),
            Pattern::Package(package) if package.is_empty() => folder(&path).is_empty(),
            Pattern::Package(package) => folder(&path).ends_with(package),
        })
    }
}

fn read(pattern: &str) -> Vec<Pattern> {
    if let Some(package) = pattern.strip_prefix(PACKAGE) {
        return vec![Pattern::Package(
            package.trim_start_matches('.').trim_end_matches('/').into(),
        )];
    }
    let mut pattern = pattern[..pattern.floor_char_boundary(MAX_LENGTH)].replace("<rootDir>", "");
    // `.*` is a regular expression's, unless it is the `.` of an escape or of a glob's extension.
    for (spelling, meaning) in [
        ("**/", ANYTHING),
        ("**", ANYTHING),
        ("\\.", "\u{2}"),
        (".*", ANYTHING),
        (".+", ANYTHING),
        ("\u{2}", "."),
    ] {
        pattern = pattern.replace(spelling, meaning);
    }
    let pattern = if pattern == "." { "" } else { pattern.trim_start_matches("./") };
    let expanded = expand_groups(pattern);
    expanded
        .iter()
        .flat_map(|each| each.split('|'))
        .map(|each| Pattern::Stretches(segments(each)))
        .collect()
}

/// `a.{js,ts}` as `a.js` and `a.ts`. A class, or a group that may be absent, stands for anything.
fn expand_groups(pattern: &str) -> Vec<String> {
    let (mut starts, mut rest) = (vec![String::new()], pattern);
    while let Some((plain, group)) = rest.split_once(['(', '{', '[']) {
        let (choices, after) = group.split_once([')', '}', ']']).unwrap_or((group, ""));
        let is_class = rest[plain.len()..].starts_with('[') || choices.contains(['(', '[']);
        let is_optional = plain.ends_with(['?', '!', '*']) || after.starts_with('?');
        let choices = if is_class || is_optional { ANYTHING } else { choices };
        let joined = starts.iter().flat_map(|start| {
            choices.split(['|', ',']).map(move |choice| format!("{start}{plain}{choice}"))
        });
        starts = joined.take(MAX_ALTERNATIVES).collect();
        rest = after;
    }
    starts.into_iter().map(|start| start + rest).collect()
}

fn segments(pattern: &str) -> Vec<Segment> {
    let is_special = |letter: char| "\u{1}*?+@^$\\)!".contains(letter);
    let (mut segments, mut rest) = (Vec::<Segment>::new(), pattern);
    while let Some(start) = rest.find(|letter| !is_special(letter)) {
        let (change, plain) = rest.split_at(start);
        let (text, after) = plain.split_at(plain.find(is_special).unwrap_or(plain.len()));
        let is_in_same_folder = change == "*" && !segments.is_empty();
        segments.push(Segment { text: text.trim_end_matches(".class").into(), is_in_same_folder });
        rest = after;
    }
    segments
}

fn follows(path: &str, segments: &[Segment]) -> bool {
    // Where the segments so far can end.
    let mut ends = vec![0];
    for Segment { text, is_in_same_folder } in segments {
        let can_start_at = |start: usize| {
            let before = ends.iter().rfind(|end| **end <= start);
            before.is_some_and(|end| !is_in_same_folder || !path[*end..start].contains('/'))
        };
        let starts = path.match_indices(text.as_str()).map(|(start, _)| start);
        ends =
            starts.filter(|start| can_start_at(*start)).map(|start| start + text.len()).collect();
    }
    !ends.is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_globs_and_regular_expressions() {
        let path = "src/cart/total.test.ts";
        for pattern in [
            "src",
            "./src/cart/",
            "**/*.test.{js,ts}",
            "<rootDir>/src/**/?(*.)+(spec|test).[jt]s?(x)",
            r"total\.test\.(ts|js)$|other",
            ".",
        ] {
            assert!(Patterns(read(pattern)).matches(path), "{pattern}");
        }
        for pattern in [
            "/node_modules/",
            "dist",
            "**/*.spec.ts",
            "src/(tax|fees)/",
            "package ./src",
            "src/*.test.ts",
        ] {
            assert!(!Patterns(read(pattern)).matches(path), "{pattern}");
        }
    }
}
