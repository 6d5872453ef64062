//! Any other Markdown: the list under a heading that announces criteria, or else every list.

use gates_core::Criterion;

use crate::Error;
use crate::keys::{Id, derived};
use crate::outline::{Block, BlockKind, is_within, sections};

const HEADINGS: [&str; 3] = ["acceptance criteria", "requirements", "definition of done"];

pub(crate) fn read(blocks: &[Block]) -> Result<Vec<Criterion>, Error> {
    let announced = sections(blocks, |heading| heading.contains_any(&HEADINGS));
    let counts = |block: &Block| announced.is_empty() || is_within(&announced, block);
    // BMAD writes these two in its epics and its specs, beside lists that are no criteria.
    let is_bare_scenario = |block: &Block| {
        block.kind == BlockKind::Paragraph
            && block.after("given ").is_some()
            && (block.starts_bold || (!announced.is_empty() && block.contains_any(&[" then "])))
            && counts(block)
    };
    let is_capability =
        |block: &Block| block.starts_bold && Id::of(block).is_some_and(|id| id.series == "CAP");
    if let Some(block) = blocks.iter().find(|it| is_bare_scenario(it) || is_capability(it)) {
        return Err(Error::Unsupported { line: block.line });
    }
    let items = blocks.iter().filter(|block| block.is_top_item() && counts(block));
    let criteria = items.map(|item| match Id::of(item) {
        Some(id) => id.criterion(item.line),
        None => Criterion::derived(derived(&item.text), &item.text, item.line),
    });
    Ok(criteria.collect())
}
