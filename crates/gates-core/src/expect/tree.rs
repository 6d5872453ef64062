//! A parsed regex. Each node carries the flags that hold where it stands.

use regex_syntax::hir::ClassUnicode;

use super::classes;

#[derive(Clone, Copy, Debug)]
pub(super) struct Flags {
    pub ignore_case: bool,
    pub multiline: bool,
    pub dot_all: bool,
    pub unicode: bool,
    pub sticky: bool,
    /// The `v` flag.
    pub set_notation: bool,
}

impl Flags {
    /// Whether `\w` and `\b` also take in the two characters that fold to ASCII letters.
    pub(super) fn folds_words(self) -> bool {
        self.ignore_case && self.unicode
    }
}

#[derive(Clone, Debug)]
pub(super) struct Set {
    pub class: ClassUnicode,
    pub negated: bool,
    pub flags: Flags,
}

impl Set {
    /// The characters that it matches. Case is folded before negation.
    pub(super) fn resolve(&self) -> ClassUnicode {
        let class = match self.flags.ignore_case {
            true => classes::both_cases(&self.class, self.flags.unicode),
            false => self.class.clone(),
        };
        if self.negated { classes::negated(class) } else { class }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Count {
    pub min: u32,
    pub max: Option<u32>,
    pub greedy: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Anchor {
    Start,
    End,
    Boundary,
    NotBoundary,
}

#[derive(Clone, Debug)]
pub(super) enum Node {
    Set(Set),
    Anchor(Anchor, Flags),
    Sequence(Vec<Node>),
    Either(Vec<Node>),
    Group(usize, Box<Node>),
    /// With the numbers of the groups inside, which each round starts afresh.
    Repeat(Count, Box<Node>, std::ops::Range<usize>),
    Look {
        behind: bool,
        negated: bool,
        body: Box<Node>,
    },
    /// To whichever of these groups took part; several share a name in different alternatives.
    Reference(Vec<usize>, Flags),
}

impl Node {
    /// The single characters in it, with `0` for any digit.
    pub(super) fn gist(&self) -> String {
        match self {
            Self::Set(Set { class, negated: false, .. }) => match class.ranges() {
                [only] if only.start() == only.end() => only.start().to_string(),
                [only] if only.start().is_ascii_digit() => "0".to_owned(),
                _ => " ".to_owned(),
            },
            Self::Sequence(nodes) | Self::Either(nodes) => nodes.iter().map(Self::gist).collect(),
            Self::Group(_, body) | Self::Repeat(_, body, _) => body.gist(),
            _ => String::new(),
        }
    }
}
