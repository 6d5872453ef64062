//! What `gates prove --changes` found, for a terminal and as Markdown.

use gates_core::text::{list, one_line};
use gates_core::{Break, BreakKind, BreakResult};

const MAX_SHOWN: usize = 30;

pub(crate) fn with_result(breaks: &[Break], result: BreakResult) -> impl Iterator<Item = &Break> {
    breaks.iter().filter(move |it| it.result == result)
}

/// What an unnoticed break shows, and what to do about it.
pub(crate) fn lesson(kind: BreakKind) -> &'static str {
    match kind {
        BreakKind::Emptied => {
            "every gate passes when this function does nothing; test what it does, or remove it"
        }
        BreakKind::Flipped => {
            "every gate passes when this condition is reversed; test both of its outcomes"
        }
        _ => "every gate passes with this change undone; add a test that needs it, or take it out",
    }
}

pub(crate) fn tally(breaks: &[Break]) -> String {
    let results = [
        (BreakResult::Noticed, "noticed"),
        (BreakResult::Unnoticed, "unnoticed"),
        (BreakResult::NotViable, "not viable"),
        (BreakResult::NotTried, "not tried"),
    ];
    match breaks.is_empty() {
        true => "no change to the source was found to break".into(),
        false => results
            .map(|(result, words)| format!("{} {words}", with_result(breaks, result).count()))
            .join(", "),
    }
}

pub(crate) fn not_tried(breaks: &[Break]) -> Option<String> {
    let places: Vec<_> = with_result(breaks, BreakResult::NotTried).map(Break::place).collect();
    (!places.is_empty()).then(|| list(&places, 10))
}

/// A Markdown section on `breaks`, with a diff for each that went unnoticed.
pub(crate) fn markdown(breaks: &[Break]) -> String {
    let mut out =
        format!("\n### Whether the gates notice the change\n\nBreaks: {}.\n", tally(breaks));
    let unnoticed: Vec<_> = with_result(breaks, BreakResult::Unnoticed).collect();
    // Within a fence all is text, and no line of this one can close it.
    let fenced = |kind, lines: Vec<String>| {
        let longest = lines.iter().flat_map(|line| line.split(|c| c != '`')).map(str::len).max();
        let fence = "`".repeat(longest.unwrap_or(0).max(2) + 1);
        format!("\n{fence}{kind}\n{}\n{fence}\n", lines.join("\n"))
    };
    for it in unnoticed.iter().take(MAX_SHOWN) {
        let heading = format!("@@ {}: {}", one_line(&it.place()), lesson(it.how));
        out += &fenced(
            "diff",
            [heading].into_iter().chain(it.diff.iter().map(|line| visible(line))).collect(),
        );
    }
    if unnoticed.len() > MAX_SHOWN {
        out += &format!("\n{} more went unnoticed.\n", unnoticed.len() - MAX_SHOWN);
    }
    out.extend(
        not_tried(breaks)
            .map(|places| fenced("text", vec![format!("Not tried: {}", one_line(&places))])),
    );
    out
}

/// A line of source with its indentation, and with nothing that a terminal would act on.
pub(crate) fn visible(line: &str) -> String {
    gates_core::text::reveal(&line.replace('\t', "    "))
}
