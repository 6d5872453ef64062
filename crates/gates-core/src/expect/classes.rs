//! Sets of characters as JavaScript defines them.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

pub(super) const LINE_ENDS: [char; 4] = ['\n', '\r', '\u{2028}', '\u{2029}'];
/// The long s and the Kelvin sign, whose other cases are `s` and `k`.
pub(super) const FOLDED_LETTERS: [char; 2] = ['\u{17f}', '\u{212a}'];

pub(super) fn of(ranges: impl IntoIterator<Item = (char, char)>) -> ClassUnicode {
    ClassUnicode::new(ranges.into_iter().map(|(low, high)| ClassUnicodeRange::new(low, high)))
}

/// The code points `low..=high`, less the surrogates, which no output holds.
pub(super) fn range(low: u32, high: u32) -> ClassUnicode {
    let low = char::from_u32(low).unwrap_or('\u{e000}');
    let high = char::from_u32(high).unwrap_or('\u{d7ff}');
    of((low <= high).then_some((low, high)))
}

pub(super) fn negated(mut class: ClassUnicode) -> ClassUnicode {
    class.negate();
    class
}

pub(super) fn dot(matches_line_ends: bool) -> ClassUnicode {
    negated(of(LINE_ENDS.into_iter().filter(|_| !matches_line_ends).map(|c| (c, c))))
}

/// `\d`, `\w`, `\s` and their capitals.
pub(super) fn shorthand(letter: char, folds_words: bool) -> Option<ClassUnicode> {
    let class = match letter.to_ascii_lowercase() {
        'd' => of([('0', '9')]),
        'w' => {
            let folded = FOLDED_LETTERS.into_iter().filter(|_| folds_words).map(|c| (c, c));
            of(folded.chain([('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')]))
        }
        's' => {
            let singles = " \u{a0}\u{1680}\u{2028}\u{2029}\u{202f}\u{205f}\u{3000}\u{feff}".chars();
            of(singles.map(|c| (c, c)).chain([('\t', '\r'), ('\u{2000}', '\u{200a}')]))
        }
        _ => return None,
    };
    Some(if letter.is_ascii_uppercase() { negated(class) } else { class })
}

/// `\p{name}`.
pub(super) fn property(name: &str) -> Option<ClassUnicode> {
    match regex_syntax::parse(&format!(r"\p{{{name}}}")).ok()?.into_kind() {
        HirKind::Class(Class::Unicode(class)) => Some(class),
        HirKind::Literal(literal) => {
            Some(of(str::from_utf8(&literal.0).ok()?.chars().map(|c| (c, c))))
        }
        _ => None,
    }
}

/// `class` with the other case of each letter. Without the `u` flag, no letter outside ASCII is
/// the other case of one inside it.
pub(super) fn both_cases(class: &ClassUnicode, unicode: bool) -> ClassUnicode {
    let ascii = of([('\0', '\x7f')]);
    let sides = if unicode { vec![dot(true)] } else { vec![negated(ascii.clone()), ascii] };
    let mut folded = ClassUnicode::empty();
    for side in sides {
        let mut part = class.clone();
        part.intersect(&side);
        // Folding a class such as `.` visits a million characters; what it lacks tells as much.
        let is_vast = part.ranges().last().is_some_and(|range| range.end() == char::MAX);
        let mut lacking = side.clone();
        lacking.difference(&part);
        let mut probe = if is_vast { lacking.clone() } else { ClassUnicode::empty() };
        probe.case_fold_simple();
        probe.intersect(&side);
        if !is_vast || probe != lacking {
            part.case_fold_simple();
        }
        part.intersect(&side);
        folded.union(&part);
    }
    folded
}
