//! Parses JavaScript's regex dialect, with the leniencies that it has without the `u` flag.

use regex_syntax::hir::ClassUnicode;

use super::tree::{Anchor, Count, Flags, Node, Set};
use super::{Expect, ExpectError, classes};

const MAX_NESTING: usize = 100;

#[derive(Clone, Debug)]
pub(super) struct Pattern {
    pub root: Node,
    pub flags: Flags,
    pub groups: usize,
    pub names: Vec<(String, usize)>,
}

impl Pattern {
    /// `None` unless `value` has the form `/pattern/flags`.
    pub(super) fn parse(value: &str) -> Option<Result<Self, ExpectError>> {
        let (source, letters) = value.strip_prefix('/')?.rsplit_once('/')?;
        let is_flag = |c: char| "dgimsuvy".contains(c) && letters.matches(c).count() == 1;
        if source.is_empty() || letters.len() > 8 || !letters.chars().all(is_flag) {
            return None;
        }
        let flags = Flags {
            ignore_case: letters.contains('i'),
            multiline: letters.contains('m'),
            dot_all: letters.contains('s'),
            unicode: letters.contains(['u', 'v']),
            sticky: letters.contains('y'),
            set_notation: letters.contains('v'),
        };
        if source.chars().nth(Expect::MAX_REGEX_CHARS).is_some() {
            return Some(Err(ExpectError::TooLong));
        }
        // A backreference can come before its group, so a first pass finds the groups.
        let first = Parser::read(source, flags, None);
        Some(first.and_then(|first| Parser::read(source, flags, Some(&first))))
    }
}

type Parsed<T> = Result<T, ExpectError>;

fn invalid<T>(cause: &'static str) -> Parsed<T> {
    Err(ExpectError::Syntax(cause))
}

/// One character, which can end a range, or a whole class, which cannot.
enum Member {
    Point(u32),
    Class(ClassUnicode),
}

impl Member {
    fn class(self) -> ClassUnicode {
        match self {
            Self::Point(point) => classes::range(point, point),
            Self::Class(class) => class,
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    flags: Flags,
    groups: usize,
    names: Vec<(String, usize)>,
    /// The names of the groups that could take part in one match with what is read next.
    names_in_reach: Vec<&'a str>,
    first_pass: Option<&'a Pattern>,
}

impl<'a> Parser<'a> {
    fn read(source: &'a str, flags: Flags, first_pass: Option<&'a Pattern>) -> Parsed<Pattern> {
        let (names, names_in_reach) = (Vec::new(), Vec::new());
        let mut parser = Self { rest: source, flags, groups: 0, names, names_in_reach, first_pass };
        let root = parser.alternatives(0)?;
        if !parser.rest.is_empty() {
            return invalid("a `)` closes no group");
        }
        Ok(Pattern { root, flags, groups: parser.groups, names: parser.names })
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn until(&mut self, end: char) -> Option<&'a str> {
        let (inside, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(inside)
    }

    fn alternatives(&mut self, depth: usize) -> Parsed<Node> {
        if depth > MAX_NESTING {
            return invalid("groups are nested more than 100 deep");
        }
        let (mut branches, mut names, outer_names) =
            (Vec::new(), Vec::new(), self.names_in_reach.len());
        loop {
            let mut terms = Vec::new();
            while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
                terms.push(self.term(depth)?);
            }
            branches.push(Node::Sequence(terms));
            names.extend(self.names_in_reach.drain(outer_names..));
            if !self.eat("|") {
                self.names_in_reach.extend(names);
                return Ok(if branches.len() == 1 {
                    branches.remove(0)
                } else {
                    Node::Either(branches)
                });
            }
        }
    }

    fn term(&mut self, depth: usize) -> Parsed<Node> {
        if self.count()?.is_some() {
            return invalid("there is nothing to repeat");
        }
        let first_group = self.groups + 1;
        let atom = self.atom(depth)?;
        let repeatable = match atom {
            Node::Anchor(..) => false,
            Node::Look { behind, .. } => !behind && !self.flags.unicode,
            _ => true,
        };
        let count = if repeatable { self.count()? } else { None };
        Ok(match count {
            Some(count) => Node::Repeat(count, Box::new(atom), first_group..self.groups + 1),
            None => atom,
        })
    }

    fn count(&mut self) -> Parsed<Option<Count>> {
        let (min, max) = if self.eat("*") {
            (0, None)
        } else if self.eat("+") {
            (1, None)
        } else if self.eat("?") {
            (0, Some(1))
        } else if let Some((bounds, rest)) = braces(self.rest) {
            self.rest = rest;
            bounds
        } else {
            return Ok(None);
        };
        if max.is_some_and(|max| max < min) {
            return invalid("the numbers in `{}` are out of order");
        }
        Ok(Some(Count { min, max, greedy: !self.eat("?") }))
    }

    fn atom(&mut self, depth: usize) -> Parsed<Node> {
        let class = match self.next() {
            Some('^') => return Ok(Node::Anchor(Anchor::Start, self.flags)),
            Some('$') => return Ok(Node::Anchor(Anchor::End, self.flags)),
            Some('(') => return self.group(depth),
            Some('[') => return self.class().map(Node::Set),
            Some('.') => classes::dot(self.flags.dot_all),
            Some('\\') if self.eat("b") => return Ok(Node::Anchor(Anchor::Boundary, self.flags)),
            Some('\\') if self.eat("B") => {
                return Ok(Node::Anchor(Anchor::NotBoundary, self.flags));
            }
            Some('\\') => match self.reference()? {
                Some(groups) => return Ok(Node::Reference(groups, self.flags)),
                None => self.escape(false)?.class(),
            },
            Some('{' | '}' | ']') if self.flags.unicode => {
                return invalid("a bracket is not escaped");
            }
            Some(c) => classes::of([(c, c)]),
            None => return invalid("the pattern ends too soon"),
        };
        Ok(Node::Set(Set { class, negated: false, flags: self.flags }))
    }

    fn group(&mut self, depth: usize) -> Parsed<Node> {
        let look = ["?=", "?!", "?<=", "?<!"].into_iter().find(|opener| self.eat(opener));
        let (outer_flags, mut number) = (self.flags, None);
        if look.is_none() && !self.modifiers()? {
            self.groups += 1;
            number = Some(self.groups);
            if self.eat("?<") {
                let name = self.until('>').filter(|name| is_group_name(name));
                let Some(name) = name.filter(|name| !self.names_in_reach.contains(name)) else {
                    return invalid("a group's name is invalid or used twice");
                };
                self.names.push((name.to_owned(), self.groups));
                self.names_in_reach.push(name);
            }
        }
        let body = Box::new(self.alternatives(depth + 1)?);
        self.flags = outer_flags;
        if !self.eat(")") {
            return invalid("a `(` is never closed");
        }
        Ok(match (look, number) {
            (Some(opener), _) => {
                Node::Look { behind: opener.contains('<'), negated: opener.contains('!'), body }
            }
            (None, Some(number)) => Node::Group(number, body),
            (None, None) => *body,
        })
    }

    /// Reads the `?:` or `?i-ms:` that opens a group without a number, and applies its flags.
    fn modifiers(&mut self) -> Parsed<bool> {
        if self.rest.starts_with("?<") || !self.eat("?") {
            return Ok(false);
        }
        let is_valid = |letters: &&str| {
            let is_known = |c: char| "ims-".contains(c) && letters.matches(c).count() == 1;
            *letters != "-" && letters.chars().all(is_known)
        };
        let Some(letters) = self.until(':').filter(is_valid) else {
            return invalid("JavaScript has no such `(?` group; flags go after the last slash");
        };
        let mut is_on = true;
        for letter in letters.chars() {
            match letter {
                'i' => self.flags.ignore_case = is_on,
                'm' => self.flags.multiline = is_on,
                's' => self.flags.dot_all = is_on,
                _ => is_on = false,
            }
        }
        Ok(true)
    }

    /// The groups of a backreference, if the text after a backslash is one.
    fn reference(&mut self) -> Parsed<Option<Vec<usize>>> {
        let digits = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        if let Ok(group @ 1..) = self.rest[..digits].parse::<usize>()
            && !self.rest.starts_with('0')
            && self.first_pass.is_none_or(|first| group <= first.groups)
        {
            self.rest = &self.rest[digits..];
            return Ok(Some(vec![group]));
        }
        let has_names = self.first_pass.is_some_and(|first| !first.names.is_empty());
        if !(has_names || self.flags.unicode) || !self.eat("k") {
            return Ok(None);
        }
        let name = if self.eat("<") { self.until('>') } else { None };
        let Some(first) = self.first_pass else { return Ok(Some(Vec::new())) };
        let named = first.names.iter().filter(|(known, _)| Some(known.as_str()) == name);
        let groups: Vec<usize> = named.map(|&(_, group)| group).collect();
        if groups.is_empty() { invalid("`\\k` names no group") } else { Ok(Some(groups)) }
    }

    fn class(&mut self) -> Parsed<Set> {
        let mut set =
            Set { negated: self.eat("^"), class: ClassUnicode::empty(), flags: self.flags };
        while !self.eat("]") {
            let low = self.member()?;
            if self.rest.starts_with("-]") || !self.eat("-") {
                set.class.union(&low.class());
                continue;
            }
            match (low, self.member()?) {
                (Member::Point(low), Member::Point(high)) if low <= high => {
                    set.class.union(&classes::range(low, high));
                }
                (Member::Point(_), Member::Point(_)) => return invalid("a range is out of order"),
                _ if self.flags.unicode => return invalid("a class cannot end a range"),
                (low, high) => {
                    for member in [low, Member::Point('-'.into()), high] {
                        set.class.union(&member.class());
                    }
                }
            }
        }
        Ok(set)
    }

    fn member(&mut self) -> Parsed<Member> {
        let operators = ["[", "--", "&&"];
        if self.flags.set_notation && operators.iter().any(|op| self.rest.starts_with(op)) {
            return invalid("set operations in a class are not supported");
        }
        match self.next() {
            Some('\\') => self.escape(true),
            Some(c) => Ok(Member::Point(c.into())),
            None => invalid("a `[` is never closed"),
        }
    }

    fn escape(&mut self, in_class: bool) -> Parsed<Member> {
        let (before, unicode) = (self.rest, self.flags.unicode);
        let Some(c) = self.next() else { return invalid("the pattern ends with a backslash") };
        if let Some(class) = classes::shorthand(c, self.flags.folds_words()) {
            return Ok(Member::Class(class));
        }
        let point = match c {
            'p' | 'P' if unicode => {
                let name = if self.eat("{") { self.until('}') } else { None };
                return match name.and_then(classes::property) {
                    Some(class) if c == 'p' => Ok(Member::Class(class)),
                    // Under `v`, case is folded before the property is negated.
                    Some(class) if self.flags.set_notation && self.flags.ignore_case => {
                        Ok(Member::Class(classes::negated(classes::both_cases(&class, true))))
                    }
                    Some(class) => Ok(Member::Class(classes::negated(class))),
                    None => invalid("`\\p` names no Unicode property"),
                };
            }
            'b' => Some(8),
            't' => Some(9),
            'n' => Some(10),
            'v' => Some(11),
            'f' => Some(12),
            'r' => Some(13),
            'c' if self.rest.starts_with(|c: char| c.is_ascii_alphabetic()) => {
                self.next().map(|letter| u32::from(letter) % 32)
            }
            'c' if !unicode => {
                self.rest = before;
                Some('\\'.into())
            }
            'x' => self.hex(2),
            'u' => self.code_point(),
            '0' if !self.rest.starts_with(|c: char| c.is_ascii_digit()) => Some(0),
            '0'..='7' if !unicode => {
                let octal = before.bytes().take(if c < '4' { 3 } else { 2 });
                let (digits, rest) =
                    before.split_at(octal.take_while(|b| (b'0'..b'8').contains(b)).count());
                self.rest = rest;
                u32::from_str_radix(digits, 8).ok()
            }
            _ => None,
        };
        let is_syntax = "^$\\.*+?()[]{}|/".contains(c) || (in_class && c == '-');
        match point {
            None if unicode && !is_syntax => invalid("an escape is not valid with the `u` flag"),
            _ => Ok(Member::Point(point.unwrap_or(c.into()))),
        }
    }

    fn hex(&mut self, length: usize) -> Option<u32> {
        let (digits, rest) = self.rest.split_at_checked(length)?;
        let value = u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?;
        self.rest = rest;
        Some(value)
    }

    /// What follows `\u`. A surrogate pair is one character.
    fn code_point(&mut self) -> Option<u32> {
        if self.flags.unicode && self.eat("{") {
            let point = self.hex(self.rest.find('}')?).filter(|&point| point <= 0x10_FFFF);
            return point.filter(|_| self.eat("}"));
        }
        let high = self.hex(4)?;
        let after_high = self.rest;
        let low = if self.eat("\\u") { self.hex(4) } else { None };
        if let (0xD800..0xDC00, Some(low @ 0xDC00..0xE000)) = (high, low) {
            return Some(0x1_0000 + ((high - 0xD800) << 10) + (low - 0xDC00));
        }
        self.rest = after_high;
        Some(high)
    }
}

/// `{n}`, `{n,}` or `{n,m}` at the start of `text`, and what follows.
fn braces(text: &str) -> Option<((u32, Option<u32>), &str)> {
    let (inside, rest) = text.strip_prefix('{')?.split_once('}')?;
    let number = |digits: &str| {
        let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        is_number.then(|| digits.parse().unwrap_or(u32::MAX))
    };
    let bounds = match inside.split_once(',') {
        None => (number(inside)?, number(inside)),
        Some((min, "")) => (number(min)?, None),
        Some((min, max)) => (number(min)?, Some(number(max)?)),
    };
    Some((bounds, rest))
}

fn is_group_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_numeric())
        && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '$'))
}
