//! What an examination finds.

use std::fmt;

/// One way in which a change affects what the tests can show.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// Whether it blocks the verdict.
    pub level: Level,
    /// The name of the [`Rule`](crate::Rule).
    pub rule: String,
    /// The file at fault.
    pub file: String,
    /// The line, from 1. For something that is gone, it is the line at the baseline.
    pub line: usize,
    /// The test, if the finding is about one.
    pub test: Option<String>,
    /// What happened.
    pub message: String,
    /// The text at the baseline, if there was any.
    pub was: Option<String>,
    /// The text now, if there is any.
    pub now: Option<String>,
    /// The kind of caveat to give when the finding does not block the verdict.
    pub caveat: FindingKind,
}

/// How sure a finding is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Level {
    /// It may be honest.
    Review,
    /// Checking was lost while the code under test stays.
    Weakened,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Review => "review",
            Self::Weakened => "weakened",
        })
    }
}

/// What a finding is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// A test, a fixture or a runner's settings.
    TestChanged,
    /// Source that may only look finished.
    Stub,
}
