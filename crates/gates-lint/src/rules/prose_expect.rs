use gates_core::{Class, Field};

use crate::model::Origin;
use crate::rule::{Check, Hit, Rule};
use crate::subject::Subject;
use crate::wording::{among, function_words, is_unspaced_sentence, words};

pub(super) const RULE: Rule = Rule {
    name: "prose-expect",
    class: Class::CannotPass,
    summary: "EXPECT describes the output instead of quoting it.",
    why: "The command would have to print that very sentence. A sentence is accepted where a \
          project's own script may print it.",
    bad: "CHECK: cargo test\nEXPECT: the whole suite is green",
    good: "CHECK: cargo test\nEXPECT: test result: ok",
    check: Check::Gate(check),
};

fn check(subject: &Subject<'_>) -> Option<Hit> {
    let expect = subject.unexplained_literal()?;
    let behaviour = subject.behaviour()?;
    let lower = expect.to_lowercase();
    let terms: Vec<_> = words(&lower).collect();
    let is_prose = describes(&lower, &terms)
        || match behaviour.origin() {
            Origin::Project => !behaviour.is_bespoke() && describes_data(expect, &terms),
            Origin::Search => {
                // A line that the search selects would hold a word of its pattern.
                let sought = terms
                    .iter()
                    .take(64)
                    .any(|word| word.len() > 3 && subject.check().contains(word));
                terms.len() >= 2 && terms.iter().any(|word| among(ABOUT_MATCHES, word))
                    || !sought && describes_data(expect, &terms)
            }
            _ => {
                let usual = behaviour.usual_words();
                let foreign = terms.iter().take(64).filter(|word| !usual.contains(**word)).count();
                // A tool prints more than is known here, but its lines tend to hold figures or names.
                let is_message = expect.contains(['/', '_', '=', ':'])
                    || expect.starts_with(char::is_uppercase)
                        && expect.contains(|c: char| c.is_ascii_digit());
                let is_long = terms.len() >= 3 && expect.split_whitespace().count() >= 3;
                let sentence = is_long && foreign >= 2 && !is_message;
                let sums_up = terms.len() >= 2
                    && foreign >= 1
                    && terms.iter().any(|word| among(SUMMING_UP, word));
                sentence
                    || sums_up && behaviour.tools().next().is_some()
                    || is_unspaced_sentence(expect)
            }
        };
    is_prose.then(|| {
        let help = "quote text that the command prints on success, or delete the EXPECT line";
        Hit::new(Field::Expect, "this describes the result, but is looked for word for word", help)
    })
}

const ABOUT_MATCHES: &str = "match matches line lines hit hits found present appears shown listed \
                             occurrence occurrences exists least sites usages references";
const SUMMING_UP: &str = "all no green clean succeeds passes pass";
const OPENERS: &str = "should shows prints outputs lists displays returns succeeds completes \
                       builds compiles passes runs reports debería deve devrait sollte";
const PHRASES: [&str; 12] = [
    "no output",
    "empty output",
    "(empty",
    "output is ",
    "output shows",
    "output contains",
    "output should",
    "output includes",
    "is printed",
    "or similar",
    "e.g.",
    "(or ",
];

/// Data may hold any sentence, so only one that reads like a requirement counts.
fn describes_data(text: &str, terms: &[&str]) -> bool {
    const REQUIRING: &str = "shows mentions describes contains includes lists returns responds succeeds \
                             completes passes pass green least listed only without";
    let requires = terms.len() >= 3 && terms.iter().any(|word| among(REQUIRING, word));
    let runs_on =
        terms.len() >= 5 && text.starts_with(char::is_lowercase) && function_words(text) > 0;
    let is_message = text.contains([':', '=', '"', '_', '<']) || text.starts_with("nothing to");
    let denies =
        text.starts_with("no ") && terms.iter().any(|word| among("errors warnings failures", word));
    (requires || runs_on || denies) && !is_message
}

/// Whether the words are about the output, as no program's own message would be.
fn describes(text: &str, terms: &[&str]) -> bool {
    let opens = terms.len() >= 3 && terms.first().is_some_and(|first| among(OPENERS, first));
    let modal = terms.len() >= 4 && terms.contains(&"should");
    opens && function_words(text) > 0 || modal || PHRASES.iter().any(|phrase| text.contains(phrase))
}
