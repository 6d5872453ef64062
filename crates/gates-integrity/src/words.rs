//! Small helpers for names and text.

use std::hash::{DefaultHasher, Hash, Hasher};

/// Valid only within one build.
pub(crate) fn hash<T: Hash + ?Sized>(value: &T) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The words of a name in any case convention, in lower case.
pub(crate) fn words(name: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), ' ');
    for letter in name.chars() {
        let starts =
            !previous.is_alphanumeric() || letter.is_uppercase() && !previous.is_uppercase();
        if letter.is_alphanumeric() {
            match words.last_mut() {
                Some(word) if !starts => word.extend(letter.to_lowercase()),
                _ => words.push(letter.to_lowercase().collect()),
            }
        }
        previous = letter;
    }
    words
}

/// Whether `word` is one of the words in `list`, which has spaces between them.
pub(crate) fn among(word: &str, list: &str) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|known| known == word.as_bytes())
}

/// Whether a word of `name` is in `list`.
pub(crate) fn has_word(name: &str, list: &str) -> bool {
    words(name).iter().any(|word| among(word, list))
}

/// `text` in backticks, on one line, and cut short if it is long.
pub(crate) fn quote(text: &str) -> String {
    let mut line = text.split_whitespace().take(60).collect::<Vec<_>>().join(" ");
    if let Some((end, _)) = line.char_indices().nth(100) {
        line.replace_range(end.., "…");
    }
    format!("`{line}`")
}

pub(crate) fn nearest(name: &str, known: impl IntoIterator<Item = &'static str>) -> &'static str {
    let name: String = name.to_lowercase().chars().take(64).collect();
    let similarity = |known: &&str| strsim::jaro_winkler(&name, known);
    known.into_iter().max_by(|a, b| similarity(a).total_cmp(&similarity(b))).unwrap_or_default()
}
