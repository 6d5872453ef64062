//! What a check must print: plain text, or a regex in JavaScript's dialect.
//!
//! A regex runs on a lazy DFA, in linear time, whenever it can. Lookaround and backreferences go
//! to a backtracker that counts every step. No library offered both JavaScript's semantics and a
//! true budget: those with a limit do not count the work inside a lookahead.

mod automaton;
mod backtrack;
mod classes;
mod literal;
mod program;
mod syntax;
mod tree;

use self::syntax::Pattern;
use crate::text::strip_colour;

/// Why an EXPECT gives no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ExpectError {
    /// The regex is not valid JavaScript.
    #[error("{0}")]
    Syntax(&'static str),
    /// The regex is longer than [`Expect::MAX_REGEX_CHARS`].
    #[error("it is over the limit of 1,000 characters")]
    TooLong,
    /// Matching took more steps than allowed.
    #[error("the regex ran past its step limit on this output")]
    StepLimit,
}

/// A parsed `EXPECT:` value.
///
/// ```
/// use gates_core::Expect;
///
/// assert!(Expect::parse(r"/^\d+ passed$/")?.matches("12 passed\n")?);
/// assert!(!Expect::parse("0 failed")?.matches("10 failed")?);
/// # Ok::<(), gates_core::ExpectError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Expect(Matcher);

#[derive(Clone, Debug)]
enum Matcher {
    Literal(String),
    Regex(Pattern),
}

impl Expect {
    /// The length past which a regex is refused.
    pub const MAX_REGEX_CHARS: usize = 1000;

    /// Reads `/pattern/flags` as a regex and anything else as text. Nothing is compiled yet.
    pub fn parse(value: &str) -> Result<Self, ExpectError> {
        let plain = strip_colour(value);
        let value = if plain.is_empty() { value } else { &plain };
        Ok(Self(match Pattern::parse(value) {
            Some(pattern) => Matcher::Regex(pattern?),
            None => Matcher::Literal(value.to_owned()),
        }))
    }

    /// Whether this is a regex and not plain text.
    pub fn is_regex(&self) -> bool {
        matches!(self.0, Matcher::Regex(_))
    }

    /// Whether `output` matches, once colour codes are removed and CRLF is LF.
    pub fn matches(&self, output: &str) -> Result<bool, ExpectError> {
        Ok(self.find_end(&crate::run::plain(output))?.is_some())
    }

    /// What each named group holds in the first match; nothing if there is none.
    pub fn named_groups(&self, output: &str) -> Result<Vec<(String, String)>, ExpectError> {
        let Matcher::Regex(pattern) = &self.0 else { return Ok(Vec::new()) };
        if pattern.names.is_empty() {
            return Ok(Vec::new());
        }
        let output = crate::run::plain(output);
        let Some(found) = first_of(&output, |text| backtrack::search(pattern, text))? else {
            return Ok(Vec::new());
        };
        let text = |group: usize| found.group(group).map(|range| output[range].to_owned());
        let names = pattern.names.iter();
        Ok(names.filter_map(|(name, group)| Some((name.clone(), text(*group)?))).collect())
    }

    /// Where the first match in `plain` output ends.
    pub(crate) fn find_end(&self, plain: &str) -> Result<Option<usize>, ExpectError> {
        match &self.0 {
            Matcher::Literal(text) => Ok(literal::find_end(text, plain)),
            Matcher::Regex(pattern) => {
                let mut automaton = automaton::Automaton::new(pattern);
                first_of(plain, |text| match automaton.as_mut().map(|dfa| dfa.find_end(text)) {
                    Some(Ok(end)) => Ok(end),
                    _ => Ok(backtrack::search(pattern, text)?.map(|found| found.end)),
                })
            }
        }
    }

    /// The characters that a match must hold, for finding the line that came nearest.
    pub(crate) fn gist(&self) -> String {
        match &self.0 {
            Matcher::Literal(text) => text.clone(),
            Matcher::Regex(pattern) => pattern.root.gist(),
        }
    }
}

/// Searches `output`, then once more without its final line end, since `$` does not skip one.
fn first_of<T>(
    output: &str,
    mut search: impl FnMut(&str) -> Result<Option<T>, ExpectError>,
) -> Result<Option<T>, ExpectError> {
    match (search(output)?, output.strip_suffix('\n')) {
        (None, Some(shorter)) => search(shorter),
        (found, _) => Ok(found),
    }
}
