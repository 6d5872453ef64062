//! Plain text, which never matches inside a longer number.

/// How far a number is followed to either side of a match.
const LONGEST_NUMBER: usize = 64;

pub(super) fn find_end(text: &str, output: &str) -> Option<usize> {
    let starts_with_digit = text.starts_with(|c: char| c.is_ascii_digit());
    let ends_with_digit = text.ends_with(|c: char| c.is_ascii_digit());
    let bytes = output.as_bytes();
    let mut from = 0;
    while let Some(found) = output.get(from..)?.find(text) {
        let (start, end) = (from + found, from + found + text.len());
        let cut_before = starts_with_digit && is_inside_number(bytes, start);
        let cut_after = ends_with_digit && is_inside_number(bytes, end);
        if !cut_before && !cut_after {
            return Some(end);
        }
        // A match cannot start further into the same digits.
        let digits = bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        from = output.ceil_char_boundary(start + digits.max(1));
    }
    None
}

/// Whether `cut` splits digits, a decimal (`1.5`) or a grouped number (`1,204`). A version such
/// as `3.11.7` and a list such as `1,0,3` are several numbers.
fn is_inside_number(bytes: &[u8], cut: usize) -> bool {
    let (before, after) = bytes.split_at(cut);
    let touches = match (before, after) {
        ([.., b'0'..=b'9'], [b'0'..=b'9', ..]) => return true,
        ([.., b'0'..=b'9', mark @ (b'.' | b',')], [b'0'..=b'9', ..])
        | ([.., b'0'..=b'9'], [mark @ (b'.' | b','), b'0'..=b'9', ..]) => *mark,
        _ => return false,
    };
    let is_part = |byte: &&u8| byte.is_ascii_digit() || **byte == touches;
    let start = cut - before.iter().rev().take(LONGEST_NUMBER).take_while(is_part).count();
    let end = cut + after.iter().take(LONGEST_NUMBER).take_while(is_part).count();
    let parts = bytes[start..end].split(|&byte| byte == touches).filter(|part| !part.is_empty());
    let lengths: Vec<usize> = parts.map(<[u8]>::len).collect();
    match (touches, lengths.as_slice()) {
        (b'.', [_, _]) => true,
        (b',', [1..=3, groups @ ..]) => groups.iter().all(|&length| length == 3),
        _ => false,
    }
}
