//! The `EVIDENCE:` value: reading any kind, and writing unlazy's v1 line.

use nom::bytes::complete::tag;
use nom::character::complete::digit1;
use nom::combinator::fail;
use nom::sequence::preceded;
use nom::{IResult, Parser};

use crate::Gate;
use crate::text::sha256_hex;

/// In UTF-16 units, as unlazy counts.
const MAX_LINE_UNITS: usize = 900;

/// What an `EVIDENCE:` value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Evidence<'a> {
    /// Nothing, a `<placeholder>`, or text that starts with `pending`, `TODO` or `TBD`.
    Pending(&'a str),
    /// A well-formed v1 line.
    Automatic(Automatic<'a>),
    /// A line that a tool wrote, but older or damaged, so bound to no definition.
    Unbound(&'a str),
    /// A person's words.
    Prose(&'a str),
}

/// The parts of a v1 evidence line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Automatic<'a> {
    /// The digest of the definition that passed.
    pub definition_sha256: &'a str,
    /// The digest of what it printed.
    pub output_sha256: &'a str,
    /// The folder that it ran in, if that was kept. Ours are relative to the project root.
    pub cwd: Option<&'a str>,
    /// The line of output that decided the pass, if it was kept.
    pub deciding_line: Option<&'a str>,
}

impl<'a> Evidence<'a> {
    /// The evidence that `gate` bears.
    pub fn of(gate: &'a Gate) -> Self {
        Self::read(gate.evidence.as_deref().unwrap_or_default())
    }

    /// Tells what kind of evidence `value` is.
    pub fn read(value: &'a str) -> Self {
        if let Ok((_, line)) = automatic(value)
            && (value.len() <= MAX_LINE_UNITS || value.encode_utf16().count() <= MAX_LINE_UNITS)
        {
            return Self::Automatic(line);
        }
        if value.starts_with("automatic-evidence=") || value.starts_with("exit=0; shell=") {
            return Self::Unbound(value);
        }
        let plain = crate::text::strip_colour(value);
        let words = plain.trim_start_matches(|c: char| !c.is_alphanumeric());
        let (word, after) =
            words.split_at(words.find(|c: char| !c.is_alphanumeric()).unwrap_or(words.len()));
        let names_a_file =
            after.strip_prefix(['.', '/']).is_some_and(|s| s.starts_with(char::is_alphanumeric));
        let puts_off =
            ["pending", "todo", "tbd"].iter().any(|known| word.eq_ignore_ascii_case(known));
        // A template's `<what was seen>` or `<!-- fill in -->`, but not a link in brackets.
        let is_blank = plain.trim().is_empty()
            || (crate::text::is_placeholder(&plain) && !plain.contains("://"));
        match is_blank || (puts_off && !names_a_file) {
            true => Self::Pending(value),
            false => Self::Prose(value),
        }
    }

    /// Its parts, if it is an automatic line.
    pub fn automatic(self) -> Option<Automatic<'a>> {
        if let Self::Automatic(line) = self { Some(line) } else { None }
    }

    /// Whether this is exactly what a tool writes, with nobody's words in it.
    pub(crate) fn is_whole_line(self) -> bool {
        match self {
            Self::Pending(text) => text.eq_ignore_ascii_case("pending"),
            Self::Automatic(_) => true,
            Self::Unbound(_) | Self::Prose(_) => false,
        }
    }
}

impl<'a> Automatic<'a> {
    /// What follows the tool's own part of `line`, which this was read from, if that can be told:
    /// the quoted line was the whole output, or has the shape of the one in a `newer` pass.
    pub(crate) fn added_words(
        self,
        line: &'a str,
        newer: Option<Automatic<'_>>,
    ) -> Option<&'a str> {
        let Some(quoted) = self.deciding_line else {
            // unlazy's line ends with a count of the PATH's entries, and ours with the folder.
            let last = line.rsplit("; ").next().unwrap_or(line);
            return last
                .split_once(if last.starts_with("path=") { " entries" } else { " " })
                .map(|(_, words)| words);
        };
        let shape = |text: &str| without_durations(text).replace(|c: char| c.is_ascii_digit(), "");
        let expected = newer.and_then(|newer| newer.deciding_line).map(shape);
        let is_own = |own: &str| {
            [format!("{own}\n"), own.to_owned()]
                .iter()
                .any(|output| sha256_hex(output) == self.output_sha256)
                || Some(shape(own)) == expected
        };
        let ends = quoted.match_indices(' ').map(|(at, _)| at).chain([quoted.len()]);
        ends.rev()
            .map(|end| quoted.split_at(end))
            .find(|(own, _)| is_own(own))
            .map(|(_, words)| words)
    }

    /// Whether `newer` says nothing that this line does not, durations aside.
    pub(crate) fn says_the_same(self, newer: Automatic<'_>) -> bool {
        let same_output = self.output_sha256 == newer.output_sha256;
        self.definition_sha256 == newer.definition_sha256
            && match (self.deciding_line, newer.deciding_line) {
                (Some(old), Some(new)) => {
                    without_durations(old) == without_durations(new)
                        || (same_output && old.starts_with(new))
                }
                (None, Some(_)) => same_output,
                (old, None) => old.is_none(),
            }
    }
}

fn sha256(input: &str) -> IResult<&str, &str> {
    let is_hex = |text: &str| text.bytes().all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'));
    let found = input.split_at_checked(64).filter(|(digest, _)| is_hex(digest));
    found.map_or_else(|| fail().parse(input), |(digest, rest)| Ok((rest, digest)))
}

fn automatic(input: &str) -> IResult<&str, Automatic<'_>> {
    let (tail, (definition_sha256, output_sha256, ..)) = (
        preceded(tag("automatic-evidence=v1; definition-sha256="), sha256),
        preceded(tag("; exit=0; EXPECT=matched; output-sha256="), sha256),
        (tag("; output-bytes="), digit1, tag("; shell=")),
        nom::character::complete::anychar,
    )
        .parse(input)?;
    let deciding_line = tail.split_once("; output=").map(|(_, line)| line);
    let cwd = tail.split("; ").find_map(|part| part.strip_prefix("cwd="));
    Ok(("", Automatic { definition_sha256, output_sha256, cwd, deciding_line }))
}

/// `line` with each `0.12s`, `35 ms`, `1m02s`, `0:00:07` or `duration_ms 3.1` made the same.
fn without_durations(line: &str) -> String {
    const UNITS: [&str; 15] = [
        "ns",
        "us",
        "µs",
        "μs",
        "ms",
        "s",
        "sec",
        "secs",
        "second",
        "seconds",
        "m",
        "min",
        "minutes",
        "h",
        "milliseconds",
    ];
    const LABELS: [&str; 5] = ["duration", "duration_ms", "elapsed", "time", "took"];
    let line = line.replace("(cached)", "0s");
    let (mut kept, mut rest) = (String::new(), line.as_str());
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (before, from_number) = rest.split_at(start);
        let length = from_number.find(|c: char| !c.is_ascii_digit() && !".:,".contains(c));
        let number =
            from_number[..length.unwrap_or(from_number.len())].trim_end_matches(['.', ':', ',']);
        let after = &from_number[number.len()..];
        let spaced = after.strip_prefix(' ').unwrap_or(after);
        let (unit, past_unit) =
            spaced.split_at(spaced.find(|c: char| !c.is_alphabetic()).unwrap_or(spaced.len()));
        let label = before.trim_end_matches([' ', ':', '=', '"']).to_ascii_lowercase();
        let has_unit = UNITS.contains(&unit);
        let is_time = has_unit
            || number.matches(':').count() == 2
            || LABELS.iter().any(|known| label.ends_with(known));
        kept.push_str(before);
        if !is_time {
            kept.push_str(number);
        }
        rest = if has_unit { past_unit } else { after };
    }
    (kept + rest).replace("()", "").split_whitespace().collect()
}
