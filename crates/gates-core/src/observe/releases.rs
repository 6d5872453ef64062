//! The stops that the hook let through with gates still open.

use super::{LedgerAt, Recall, Store, Subject};
use crate::text::list;
use crate::{Assessment, Facts, Notice, NoticeKind};

const RELEASED: &str = "released:";

/// Records that an agent was let go after `blocks` blocks, with the gates `open` in the ledger at
/// `path`; none if the ledger was invalid. Assessments carry a notice until it has nothing open.
pub fn record<R>(records: &mut impl Store<R>, path: &str, open: &[&str], blocks: u32) {
    let left = match open {
        [] => "an error unmended".to_owned(),
        _ => format!("{} open", list(open, 5)),
    };
    let unit = if blocks == 1 { "block" } else { "blocks" };
    let text = format!("the stop hook released an agent after {blocks} {unit}, with {left}");
    records.put(&format!("{RELEASED}{path}"), &text);
}

pub fn add_notices(records: &impl Recall, selection: &Subject<impl LedgerAt>, facts: &mut Facts) {
    let paths = records.keys(RELEASED);
    let asked = paths.filter(|path| selection.covers(path) || selection.file(path).is_some());
    facts.notices.extend(asked.filter_map(|path| {
        let text: String = records.get(&format!("{RELEASED}{path}"))?;
        Some(Notice::new(NoticeKind::Released, path, text))
    }));
}

/// Forgets the releases of ledgers in which nothing is open any more.
pub(super) fn settle<R: Recall>(
    records: &mut impl Store<R>,
    selection: &Subject<impl LedgerAt>,
    loaded: &Assessment,
) {
    let is_settled = |path: &&str| {
        (selection.covers(path) || selection.file(path).is_some())
            && !loaded.gates.iter().any(|gate| gate.ledger == *path && gate.state.is_open())
            && !loaded.diagnostics.iter().any(|error| error.file == *path && error.is_error())
    };
    let settled: Vec<String> =
        records.keys(RELEASED).filter(is_settled).map(|path| format!("{RELEASED}{path}")).collect();
    settled.iter().for_each(|key| records.remove(key));
}
