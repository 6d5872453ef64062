//! The values of literals, so that a change of spelling is no change.

/// A string literal of any language, without its prefix, quotes and escapes.
pub(super) fn unquote(literal: &str) -> String {
    let Some(opening) = literal.find(['"', '\'', '`']) else { return literal.into() };
    let (prefix, quoted) = literal.split_at(opening);
    let quoted = quoted.trim_end_matches('#');
    let is_triple =
        quoted.len() >= 6 && (quoted.starts_with("\"\"\"") || quoted.starts_with("'''"));
    let width = if is_triple { 3 } else { 1 };
    let inner = quoted.get(width..quoted.len().saturating_sub(width)).unwrap_or_default();
    if prefix.contains(['r', 'R']) || quoted.starts_with('`') {
        return inner.into();
    }
    let (mut value, mut letters) = (String::with_capacity(inner.len()), inner.chars());
    while let Some(letter) = letters.next() {
        if letter != '\\' {
            value.push(letter);
            continue;
        }
        match letters.next() {
            Some('n') => value.push('\n'),
            Some('t') => value.push('\t'),
            Some('r') => value.push('\r'),
            Some('\n') | None => {}
            Some(plain @ ('"' | '\'' | '\\')) => value.push(plain),
            Some(other) => value.extend(['\\', other]),
        }
    }
    value
}

/// A number in decimal, without separators or a type suffix.
pub(super) fn number(literal: &str) -> String {
    let digits = literal.replace('_', "").to_lowercase();
    let radix = [("0x", 16), ("0o", 8), ("0b", 2)]
        .into_iter()
        .find_map(|(prefix, radix)| Some((digits.strip_prefix(prefix)?, radix)));
    let (body, radix) = radix.unwrap_or((&digits, 10));
    let is_suffix = |c: char| c.is_alphabetic() && !c.is_digit(radix) && c != 'e';
    let body = body.split(is_suffix).next().unwrap_or_default();
    match (u128::from_str_radix(body, radix), body.parse::<f64>()) {
        (Ok(whole), _) => whole.to_string(),
        (_, Ok(real)) => real.to_string(),
        _ => digits,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_value_agree() {
        for text in [r#""a\"b""#, r#"'a"b'"#, r##"r#"a"b"#"##, r#"'''a"b'''"#, "`a\"b`"] {
            assert_eq!(unquote(text), "a\"b", "{text}");
        }
        for text in ["255", "0xFF", "2_55u8", "255.0", "255L", "2.55e2", "0b1111_1111"] {
            assert_eq!(number(text), "255", "{text}");
        }
    }
}
