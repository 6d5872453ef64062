//! Attribute names that are almost right, and ids for gates that have none.

use crate::Field;
use crate::text::sha256_hex;

/// The attribute that `name` is a slip for.
pub(super) fn near_miss(name: &str) -> Option<Field> {
    if name.len() > 16 {
        return None;
    }
    let name = name.to_ascii_uppercase();
    Field::NAMED.into_iter().find(|&field| {
        let known = field.name();
        let ending = name.strip_prefix(known);
        let inflected = ending.is_some_and(|ending| {
            matches!(ending, "S" | "D" | "ED" | "ATION" | "ATIONS" | "ED-OUTPUT" | "ED_OUTPUT")
                || ending.trim_start_matches(['-', '_']).parse::<u8>().is_ok()
        });
        let distance = strsim::osa_distance(&name, known);
        match field {
            // Short names are one letter away from too many words.
            Field::Cwd => matches!(name.as_str(), "CDW" | "WCD"),
            Field::Owns => matches!(name.as_str(), "OWN" | "ONWS" | "OWSN"),
            Field::Check | Field::Expect => inflected || distance == 1 || name == "EXCEPT",
            Field::Children => distance == 1 || name == "CHILD",
            Field::Break | Field::Allow | Field::CriteriaFrom => distance == 1,
            // A slip in it leaves a criterion uncovered, which is told.
            Field::Covers => false,
            _ => inflected || distance == 1,
        }
    })
}

/// CHECK or EXPECT at the start of a line that is no attribute for want of a colon.
pub(super) fn missing_colon(text: &str) -> Option<Field> {
    let text = text.trim_start_matches(['*', '_']);
    [Field::Check, Field::Expect].into_iter().find(|field| {
        let rest = text.strip_prefix(field.name());
        rest.is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
    })
}

/// The attribute of a line such as `EVIDENCE (on a phone): ...`. For CHECK and EXPECT, see
/// [`missing_colon`].
pub(super) fn before_remark(text: &str) -> Option<Field> {
    let (head, _) = text.split_once(':')?;
    let (name, _) =
        head.trim_start_matches(['*', '_']).split_once(['(', '[', '-', '–', '—', ','])?;
    let name = name.trim_end_matches(['*', '_', ' ']);
    [Field::Evidence, Field::Cwd, Field::Timeout, Field::Inputs, Field::Signoff, Field::Children]
        .into_iter()
        .find(|field| field.name() == name)
}

/// An id that depends on the title's words alone: a few of them, and a short hash of all.
pub(super) fn derived_id(title: &str) -> String {
    let title = title.to_lowercase();
    let words: Vec<&str> =
        title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let short = words.iter().filter(|word| word.is_ascii() && word.len() <= 16).take(3);
    let mut id: String = short.flat_map(|word| [word, "-"]).collect();
    if id.is_empty() {
        id.push_str("gate-");
    }
    id + &sha256_hex(words.join(" "))[..4]
}

/// Whether `word` is one slip away from an `id` that is long enough for that to be no chance.
pub(super) fn is_slip_for(word: &str, id: &str) -> bool {
    (5..=32).contains(&id.len())
        && word.len().abs_diff(id.len()) <= 1
        && strsim::osa_distance(word, id) == 1
}

/// What comes before an id's number: `G` in `G12`.
pub(super) fn id_family(id: &str) -> Option<&str> {
    id.find(|c: char| c.is_ascii_digit()).map(|at| &id[..at]).filter(|family| !family.is_empty())
}
