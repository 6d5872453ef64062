//! From words as written to the arguments that a command receives.

use super::{LossCause, MAX_PATHS, Path, Simulation, Status, Text, UNKNOWN};
use crate::shell::{Part, Word};

impl Simulation {
    /// The arguments on each path. A path's status becomes that of its last substitution.
    pub(super) fn expand(&mut self, words: &[Word<'_>], start: Path) -> Vec<(Path, Vec<Text>)> {
        let status = start.status;
        let mut states = vec![(start, Vec::new())];
        for word in words {
            let mut next = Vec::new();
            for (path, arguments) in self.bounded(states) {
                let mut values = self.value(word, status, path);
                let last = values.pop();
                let extended = |mut arguments: Vec<Text>, value| {
                    arguments.extend(fields(word, value));
                    arguments
                };
                next.extend(values.into_iter().map(|(p, v)| (p, extended(arguments.clone(), v))));
                next.extend(last.map(|(path, value)| (path, extended(arguments, value))));
            }
            states = next;
        }
        states
    }

    /// One word's text, unsplit. `status` is what `$?` stands for.
    pub(super) fn value(
        &mut self,
        word: &Word<'_>,
        status: Status,
        start: Path,
    ) -> Vec<(Path, Text)> {
        let mut states = vec![(start, Text::default())];
        for part in &word.parts {
            let Part::Substitution { script, .. } = part else {
                for (path, text) in &mut states {
                    text.push(&self.plain_part(part, status, path));
                }
                continue;
            };
            let mut next = Vec::new();
            for (path, text) in self.bounded(states) {
                // Shells differ on whether `-e` reaches into a substitution.
                self.approximate |= path.shell.errexit && script.len() > 1;
                let inner = |sim: &mut Self, path: Path| sim.script(script, path.ending(status));
                for (path, printed) in self.capture(path, inner) {
                    let mut text = text.clone();
                    text.push(&printed.map(|printed| printed.trim_end_matches('\n').into()));
                    next.push((path, text));
                }
            }
            states = next;
        }
        states
    }

    fn bounded<T>(&mut self, mut states: Vec<T>) -> Vec<T> {
        self.truncated |= states.len() > MAX_PATHS;
        states.truncate(MAX_PATHS);
        states
    }

    fn plain_part(&mut self, part: &Part<'_>, status: Status, path: &Path) -> Text {
        match part {
            Part::Bare(text) if text.contains(['*', '?', '~']) || is_pattern(text) => {
                Text::like(text, super::Origin::Tool)
            }
            Part::Bare(text) | Part::Quoted(text) => Text::literal(text),
            Part::Variable { name: "?", .. } => match status {
                Status::Code(code) => Text::literal(&code.to_string()),
                Status::Failed => Text::count(),
            },
            Part::Variable { name, .. } => match path.shell.variables.get(*name) {
                Some(value) => Text::clone(value),
                None => Text::unknown(),
            },
            Part::Arithmetic(source) | Part::Opaque(source) => {
                // These can end the shell, assign, or run commands of their own.
                self.approximate = true;
                self.unmodelled |= source.contains('?') || source.contains("$(");
                Text::unknown()
            }
            Part::Substitution { .. } => Text::unknown(),
        }
    }
}

fn is_pattern(text: &str) -> bool {
    !matches!(text, "[" | "[[" | "{}") && text.contains(['[', '{'])
}

/// Splits the value of an unquoted expansion at white space.
fn fields(word: &Word<'_>, value: Text) -> Vec<Text> {
    let unquoted = |part: &Part<'_>| {
        matches!(
            part,
            Part::Variable { quoted: false, .. } | Part::Substitution { quoted: false, .. }
        )
    };
    if !word.parts.iter().any(unquoted) {
        return vec![value];
    }
    match value.exact() {
        Some(text) if word.parts.len() == 1 && !text.contains(['*', '?', '[']) => {
            text.split_whitespace().map(Text::literal).collect()
        }
        _ if value.sure.contains(|c: char| c.is_whitespace() || "*?[".contains(c)) => {
            vec![Text { sure: UNKNOWN.into(), ..value }]
        }
        _ => vec![value],
    }
}

/// Notes that a command's own status replaces that of a substitution in its arguments.
pub(super) fn discard_substitution(path: &mut Path, words: &[Word<'_>]) {
    if let Some(word) = words.iter().rfind(|word| substitutes(word)) {
        path.discard_status(LossCause::Sequence, word.span);
    }
}

pub(super) fn substitutes(word: &Word<'_>) -> bool {
    word.parts.iter().any(|part| matches!(part, Part::Substitution { .. }))
}
