//! What a heading, or a line that introduces a list, says of the text under it.

use super::{Class, Token};

#[derive(Clone, Copy, Default)]
pub(crate) struct Context {
    /// "Before", "Added", "Next steps": not the state that the gates measured.
    pub(crate) elsewhere: bool,
    pub(crate) labelled_unverified: bool,
    /// "Testing", "Validation": a command that is merely listed here is said to have passed.
    pub(crate) lists_checks: bool,
}

impl Context {
    pub(super) fn of(tokens: &[Token<'_>]) -> Self {
        const CHECKS: &[&str] =
            &["test", "validation", "validate", "verification", "verify", "check", "run"];
        let mut words = tokens.iter().filter_map(Token::word);
        let elsewhere = words.clone().all(|word| !word.is_any(&["after", "now"]))
            && words.any(|word| word.is(Class::Elsewhere) || word.is_any(&["next", "future"]));
        let only_added = matches!(tokens, [word] | [word, _] if word.is_word(&["add", "remove"]));
        Self {
            elsewhere: elsewhere || only_added,
            labelled_unverified: says_unverified(tokens),
            lists_checks: tokens.iter().take(2).any(|token| token.is_word(CHECKS))
                && !tokens.iter().any(|token| token.is_word(&["to", "not"])),
        }
    }

    pub(super) fn and(self, other: Self) -> Self {
        Self {
            elsewhere: self.elsewhere || other.elsewhere,
            labelled_unverified: self.labelled_unverified || other.labelled_unverified,
            lists_checks: self.lists_checks || other.lists_checks,
        }
    }
}

/// Whether the text says "unverified", "not measured", "no check covers" or the like.
pub(super) fn says_unverified(tokens: &[Token<'_>]) -> bool {
    const ADMISSIONS: [&str; 7] =
        ["unverified", "unmeasured", "unconfirmed", "untested", "estimate", "estimated", "guess"];
    tokens.iter().enumerate().any(|(at, token)| {
        let following = || tokens[at + 1..].iter().take(3);
        let negates = token.is_word(&["not", "never", "no", "nothing"])
            || token.text.ends_with("n't")
            || token.text.ends_with("n’t");
        ADMISSIONS.iter().any(|admission| token.text.eq_ignore_ascii_case(admission))
            || (negates && following().any(|next| next.is_word(&["verify", "measure", "confirm"])))
            || (token.is_word(&["no"])
                && following().take(1).any(|t| matches!(t.text, "gate" | "check")))
    })
}
