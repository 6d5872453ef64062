//! Text that is only partly known.

/// Stands for any text, or none.
pub(crate) const UNKNOWN: char = '\u{E000}';
/// Stands for a whole number above zero.
pub(crate) const COUNT: char = '\u{E001}';
/// Stands for a value that an inline script computes.
pub(crate) const VALUE: char = '\u{E002}';

const MAX_BYTES: usize = 8 * 1024;

/// Where text comes from, from the most predictable source to the least.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Origin {
    #[default]
    Literal,
    /// A tool that says nothing when it succeeds.
    QuietTool,
    Count,
    Tool,
    /// Lines of a file that a search selected.
    Search,
    /// A project's own script or data, which may say anything.
    Project,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Text {
    /// What is certain, with placeholders for the rest.
    pub sure: String,
    /// The same, with a tool's usual words in place of a placeholder.
    pub typical: String,
    pub origin: Origin,
}

impl Text {
    pub(crate) fn literal(text: &str) -> Self {
        Self { sure: text.into(), typical: text.into(), origin: Origin::Literal }
    }

    pub(crate) fn like(typical: &str, origin: Origin) -> Self {
        Self { sure: UNKNOWN.into(), typical: typical.into(), origin }
    }

    pub(crate) fn unknown() -> Self {
        Self::like(&String::from(UNKNOWN), Origin::Project)
    }

    pub(crate) fn count() -> Self {
        Self { sure: COUNT.into(), typical: COUNT.into(), origin: Origin::Count }
    }

    pub(crate) fn exact(&self) -> Option<&str> {
        (!self.sure.contains([UNKNOWN, COUNT, VALUE])).then_some(&self.sure)
    }

    pub(crate) fn push(&mut self, other: &Self) {
        self.sure.push_str(&other.sure);
        self.typical.push_str(&other.typical);
        self.origin = self.origin.max(other.origin);
        if self.sure.len().max(self.typical.len()) > MAX_BYTES {
            *self = Self::unknown();
        }
    }

    pub(crate) fn line(mut self) -> Self {
        self.sure.push('\n');
        self.typical.push('\n');
        self
    }

    /// Applies a change that leaves placeholders meaning what they did.
    pub(crate) fn map(&self, change: impl Fn(&str) -> String) -> Self {
        Self { sure: change(&self.sure), typical: change(&self.typical), origin: self.origin }
    }

    /// Applies a change that can only be trusted on exact text.
    pub(crate) fn filter(&self, change: impl Fn(&str) -> String) -> Self {
        match self.exact() {
            Some(_) => self.map(change),
            None => Self::like(&change(&self.typical), self.origin),
        }
    }
}
