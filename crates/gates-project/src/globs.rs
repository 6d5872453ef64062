//! The globs of INPUTS, OWNS and PROTECT.

use globset::{GlobBuilder, GlobMatcher};

use crate::Error;

/// A list of globs relative to the project root. `!` excludes, and a match on a folder covers
/// everything beneath it.
#[derive(Clone, Debug)]
pub struct Globs {
    pub(crate) included: Vec<Glob>,
    excluded: Vec<Glob>,
}

#[derive(Clone, Debug)]
pub(crate) struct Glob {
    pub written: String,
    /// The glob read as a plain path, so that `app/[id]/page.tsx` matches itself.
    literal: String,
    /// `None` when the plain path says it all, which spares compiling a regex.
    matcher: Option<GlobMatcher>,
}

impl Globs {
    /// Compiles `globs`.
    pub fn new<T: AsRef<str>>(globs: &[T]) -> Result<Self, Error> {
        let (mut included, mut excluded) = (Vec::new(), Vec::new());
        for glob in globs.iter().map(AsRef::as_ref) {
            match glob.strip_prefix('!') {
                Some(rest) => excluded.push(Glob::new(rest)?),
                None => included.push(Glob::new(glob)?),
            }
        }
        Ok(Self { included, excluded })
    }

    /// Whether the root-relative `path` is included and not excluded.
    pub fn matches(&self, path: &str) -> bool {
        self.included.iter().any(|glob| glob.matches(path)) && !self.excludes(path)
    }

    pub(crate) fn excludes(&self, path: &str) -> bool {
        self.excluded.iter().any(|glob| glob.matches(path))
    }
}

impl Glob {
    pub(crate) fn new(written: &str) -> Result<Self, Error> {
        let slashed = written.trim().replace('\\', "/");
        let pattern = slashed.trim_start_matches("./").trim_matches('/');
        let pattern = pattern.strip_suffix("/**").unwrap_or(pattern);
        let literal = if matches!(pattern, "." | "**") { "" } else { pattern };
        let matcher = literal
            .contains(is_wild)
            .then(|| GlobBuilder::new(literal).literal_separator(true).build());
        let matcher = matcher.transpose().map_err(|error| Error::Glob {
            glob: written.to_owned(),
            cause: format!("is not valid: {}", error.kind()),
        })?;
        let matcher = matcher.map(|glob| glob.compile_matcher());
        Ok(Self { written: written.to_owned(), literal: literal.to_owned(), matcher })
    }

    pub(crate) fn matches(&self, path: &str) -> bool {
        let rest = path.strip_prefix(&self.literal);
        if self.literal.is_empty()
            || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        {
            return true;
        }
        let Some(matcher) = &self.matcher else { return false };
        matcher.is_match(path)
            || path.match_indices('/').any(|(at, _)| matcher.is_match(&path[..at]))
    }

    /// The file or folder that every match lies in.
    pub(crate) fn base(&self) -> &str {
        match self.literal.find(is_wild) {
            Some(wild) => &self.literal[..self.literal[..wild].rfind('/').unwrap_or(0)],
            None => &self.literal,
        }
    }
}

fn is_wild(c: char) -> bool {
    matches!(c, '*' | '?' | '[' | '{')
}
