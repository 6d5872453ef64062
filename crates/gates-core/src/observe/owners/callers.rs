//! Which session a command comes from, when its shell does not say. Times are seconds since 1970.

use super::{ANNOUNCEMENT_SECONDS, UNNAMED};
use crate::observe::{Journal, Store};

const ANNOUNCED: &str = "announced-check";

/// Notes that `session` is about to run a command that needs its name.
pub fn announce(records: &mut impl Journal, session: &str, now: u64) {
    records.update(|records| records.put(ANNOUNCED, &(session, now)));
}

/// The sessions of a shell that has `named` these, and may belong to an unnamed one too. That is
/// taken from an announcement, which is then used up.
pub fn identify(
    records: &mut impl Journal,
    named: &[String],
    has_unnamed: bool,
    now: u64,
) -> Vec<String> {
    let announced = records
        .get::<(String, u64)>(ANNOUNCED)
        .filter(|(_, at)| now.abs_diff(*at) < ANNOUNCEMENT_SECONDS)
        .filter(|_| has_unnamed || named.is_empty());
    if announced.is_some() {
        records.update(|records| records.remove(ANNOUNCED));
    }
    let unnamed = announced.map(|(session, _)| session).or(has_unnamed.then(|| UNNAMED.to_owned()));
    named.iter().cloned().chain(unnamed).collect()
}
