//! Takes apart output in which a task runner has labelled each line with the task that printed it.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::Deserialize;

const MAX_LABEL_BYTES: usize = 120;
/// Any `word: ` may be a label, so a linter's output can hold a great many.
const MAX_LABELS: usize = 100_000;
/// Enough for one task runner inside another.
pub(super) const MAX_NESTING: usize = 2;

/// The lines that share a label, without it.
#[derive(Default)]
pub(super) struct Stream {
    pub text: String,
    numbers: Vec<usize>,
}

impl Stream {
    /// The number that its line `number` has in the whole output.
    pub(super) fn place_of(&self, number: usize) -> usize {
        self.numbers[number - 1]
    }
}

/// The streams in `output`. Prose has colons too, so `label: ` counts only if it recurs.
pub(super) fn labelled(output: &str) -> impl Iterator<Item = Stream> {
    let mut streams: HashMap<Cow<'_, str>, Stream> = HashMap::new();
    for (number, line) in (1..).zip(output.lines()).filter(|(_, line)| line.len() > 1) {
        let Some(Labelled { label, text }) = go_event(line).or_else(|| prefixed(line)) else {
            continue;
        };
        if streams.len() < MAX_LABELS || streams.contains_key(&label) {
            let stream = streams.entry(label).or_default();
            stream.text.extend([&text, "\n"]);
            stream.numbers.push(number);
        }
    }
    let is_task = |(label, stream): &(Cow<'_, str>, Stream)| {
        stream.numbers.len() > 1 || !label.ends_with(':')
    };
    streams.into_iter().filter(is_task).map(|(_, stream)| stream)
}

struct Labelled<'a> {
    label: Cow<'a, str>,
    text: Cow<'a, str>,
}

/// A line of `go test -json`, which wraps each line that `go test -v` would print.
fn go_event(line: &str) -> Option<Labelled<'_>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Event {
        package: String,
        output: String,
    }
    if !line.starts_with("{\"Time\":") && !line.starts_with("{\"Action\":") {
        return None;
    }
    let Event { package, output } = serde_json::from_str(line).ok()?;
    Some(Labelled { label: package.into(), text: output.lines().next()?.to_owned().into() })
}

fn prefixed(line: &str) -> Option<Labelled<'_>> {
    let head = &line[..line.floor_char_boundary(MAX_LABEL_BYTES)];
    let first = head.split(' ').next().filter(|word| !word.is_empty())?;
    let after_first = head[first.len()..].trim_start_matches(' ');
    let second = after_first.split(' ').next().unwrap_or_default();
    let past_second = head.len() - after_first.len() + second.len();
    let is_number = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    let (label, end) = if first.starts_with('[') {
        // `[web]: ` from yarn, `[web] ` from concurrently and npm-run-all.
        let close = head.find(']')? + 1;
        (&head[..close], close + usize::from(head[close..].starts_with(':')))
    } else if first.ends_with(':') {
        // `web:test: ` from turbo, `web: ` from nx and lerna.
        (first, first.len())
    } else if second == "|" || second.ends_with(':') {
        // `web-1  | ` from docker compose, `packages/web test: ` from pnpm.
        (&head[..past_second], past_second)
    } else if first.strip_prefix('#').is_some_and(is_number) && is_number(second) {
        // `#12 3.456 ` from docker build.
        (first, past_second)
    } else {
        return None;
    };
    let text = line[end..].strip_prefix(' ').unwrap_or(&line[end..]);
    Some(Labelled { label: label.into(), text: text.into() })
}
