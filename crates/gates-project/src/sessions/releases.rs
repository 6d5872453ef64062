//! The stops that the hook let through with gates still open.

use gates_core::text::list;
use gates_core::{Assessment, Notice, NoticeKind};

use crate::{Records, Selection, Transaction};

const RELEASED: &str = "released:";

/// Records that an agent was let go after `blocks` blocks, with the gates `open` in the ledger at
/// `path`; none if the ledger was invalid. Assessments carry a notice until it has nothing open.
pub fn record_release(records: &mut Transaction<'_>, path: &str, open: &[String], blocks: u32) {
    let left = match open {
        [] => "an error unmended".to_owned(),
        _ => format!("{} open", list(open, 5)),
    };
    let unit = if blocks == 1 { "block" } else { "blocks" };
    let text = format!("the stop hook released an agent after {blocks} {unit}, with {left}");
    records.put(&format!("{RELEASED}{path}"), &text);
}

pub(crate) fn notices(records: &Records, selection: &Selection) -> Vec<Notice> {
    let asked = records
        .keys(RELEASED)
        .filter(|path| selection.covers(path) || selection.file(path).is_some());
    let notices = asked.filter_map(|path| {
        let text: String = records.get(&format!("{RELEASED}{path}"))?;
        Some(Notice::new(NoticeKind::Released, path, text))
    });
    notices.collect()
}

/// Forgets the releases of ledgers in which nothing is open any more, and drops their `notices`.
pub(crate) fn forget_settled(
    records: &mut Transaction<'_>,
    selection: &Selection,
    loaded: &Assessment,
    notices: &mut Vec<Notice>,
) {
    for notice in self::notices(records, selection) {
        let path = &notice.ledger;
        if !loaded.gates.iter().any(|gate| gate.ledger == *path && gate.state.is_open())
            && !loaded.diagnostics.iter().any(|error| error.file == *path && error.is_error())
        {
            records.remove(&format!("{RELEASED}{path}"));
            notices.retain(|other| *other != notice);
        }
    }
}
