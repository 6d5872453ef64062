//! Telling sentences from commands, and quoting a ledger's text in a message.

/// Articles, prepositions and conjunctions of English, Spanish, Portuguese, French, German and Italian.
const FUNCTION_WORDS: &str = "the a an and or that with without of to in on for is are it each \
    every all then whether if by from no any only under \
    el la los las un una que y de del en con sin por para se \
    o os as um uma e do da no na com sem \
    le les des du et dans sur avec sans est \
    der die das den dem und im mit ohne ob ist auf \
    il che di nel senza sono tutti todas todos cada tous toutes aucun aucune alle keine werden \
    wird sind het een geen zijn zonder без все не в на и";

const INSTRUCTIONS: &str = "run open verify confirm check ensure inspect review read look ask \
                            visit click compare see try load launch start navigate";

const QUOTED_CHARS: usize = 80;

/// Whether a word is in a list separated by spaces.
pub(crate) fn among(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty())
}

pub(crate) fn function_words(text: &str) -> usize {
    text.split_whitespace().take(64).filter(|word| among(FUNCTION_WORDS, word)).count()
}

pub(crate) fn is_instruction(word: &str) -> bool {
    among(INSTRUCTIONS, word)
}

/// Whether a marker says that all went well, and not that something was rightly refused.
pub(crate) fn claims_success(marker: &str) -> bool {
    const SUCCESS: &str = "ok pass passed passes passing green done success successful good built";
    const REFUSAL: &str = "no not fail fails failed reject rejects rejected refused denied blocked \
                           invalid error absent gone missing removed expected";
    let marker = marker.to_lowercase();
    words(&marker).any(|word| among(SUCCESS, word))
        && !words(&marker).any(|word| among(REFUSAL, word))
}

/// Whether a text holds a phrase in an East Asian script, where spaces do not count the words.
pub(crate) fn is_unspaced_sentence(text: &str) -> bool {
    text.chars().filter(|c| ('\u{3040}'..='\u{D7AF}').contains(c)).count() >= 4
}

/// A ledger's text as one short line in backticks.
pub(crate) fn quote(text: &str) -> String {
    let visible = |c: char| if c.is_control() { ' ' } else { c };
    let shown: String = text.chars().take(QUOTED_CHARS).map(visible).collect();
    let cut = if text.chars().nth(QUOTED_CHARS).is_some() { "…" } else { "" };
    format!("`{shown}{cut}`")
}
