//! Positions in a ledger, and what can be wrong at one.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A stretch of [`Ledger::text`](crate::Ledger::text).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Span {
    /// Byte offset of the first character.
    pub start: usize,
    /// Byte offset just past the last character.
    pub end: usize,
    /// The line that `start` is on, from 1.
    pub line: usize,
}

impl Span {
    /// The span as a range for slicing.
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

/// How serious a diagnostic or finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Level {
    /// Stops a verdict from being given.
    Error,
    /// Worth reading; changes no verdict.
    Warn,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warn => "warning",
        })
    }
}

/// A fault in a file or in its surroundings, with the way to mend it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Diagnostic {
    /// The file at fault. Empty while only its text is known, or when no file is at fault.
    pub file: String,
    /// The line at fault, from 1; 0 when there is none.
    pub line: usize,
    /// How serious it is.
    pub level: Level,
    /// The cause.
    pub message: String,
    /// The fix.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// The text at fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span: Option<Span>,
}

impl Diagnostic {
    /// An error with no position yet.
    pub fn error(message: impl Into<String>) -> Self {
        let (file, message) = (String::new(), message.into());
        Self { file, line: 0, level: Level::Error, message, help: None, span: None }
    }

    /// A warning with no position yet.
    pub fn warning(message: impl Into<String>) -> Self {
        Self { level: Level::Warn, ..Self::error(message) }
    }

    /// Names the file at fault.
    #[must_use]
    pub fn in_file(self, file: impl Into<String>) -> Self {
        Self { file: file.into(), ..self }
    }

    /// Points at the text at fault.
    #[must_use]
    pub fn at(self, span: Span) -> Self {
        Self { line: span.line, span: Some(span), ..self }
    }

    /// Adds the fix.
    #[must_use]
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Whether this stops a verdict from being given.
    pub fn is_error(&self) -> bool {
        self.level == Level::Error
    }
}

/// What a lint finding says about its gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Class {
    /// The gate passes even when the work is wrong.
    CannotFail,
    /// The gate fails even when the work is right.
    CannotPass,
    /// The gate works, and could be better.
    Advice,
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::CannotFail => "cannot-fail",
            Self::CannotPass => "cannot-pass",
            Self::Advice => "advice",
        })
    }
}

/// One thing that a lint rule found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Finding {
    /// The path of its ledger. Empty while only the text is known.
    pub file: String,
    /// The rule's name.
    pub rule: String,
    /// How serious it is.
    pub level: Level,
    /// What it says about the gate.
    pub class: Class,
    /// The gate's id, unless the finding is about the whole ledger.
    pub gate: Option<String>,
    /// The text at fault. Its `start`, `end` and `line` serialize as the finding's own.
    #[serde(flatten)]
    pub span: Span,
    /// The reason.
    pub message: String,
    /// A concrete rewrite.
    pub help: String,
    /// The reason on the `ALLOW:` line that waives it.
    pub waived: Option<String>,
}

impl Finding {
    /// A finding about no gate in particular, which nothing waives.
    pub fn new(
        rule: impl Into<String>,
        level: Level,
        class: Class,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Self {
        let (rule, message, help) = (rule.into(), message.into(), help.into());
        Self {
            file: String::new(),
            rule,
            level,
            class,
            gate: None,
            span,
            message,
            help,
            waived: None,
        }
    }

    /// Whether it is an error that nothing waives.
    pub fn is_error(&self) -> bool {
        self.level == Level::Error && self.waived.is_none()
    }
}
