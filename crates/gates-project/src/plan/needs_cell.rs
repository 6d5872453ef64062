//! The Needs column, in which ids stand among other words: `1.1 verified, after 2.1–2.3`.

use std::collections::HashMap;

use super::Row;
use super::document::{ids, outside_brackets};
use super::names::leaf_stem;

/// Replaces each row's Needs, as written, by the ids in it.
pub(super) fn resolve(rows: &mut [Row]) {
    let order: Vec<String> = rows.iter().map(|row| row.id.clone()).collect();
    let places = order.iter().enumerate().map(|(at, id)| (leaf_stem(id), at)).collect();
    let leaves = Leaves { order: &order, places };
    for row in rows {
        let cell = outside_brackets(&row.needs.concat()).collect::<Vec<_>>().join(",");
        let items = cell.split([',', ';', '+', '&']).flat_map(|item| item.split(" and "));
        row.needs = items.flat_map(|item| leaves.named_in(item)).collect();
    }
}

struct Leaves<'a> {
    order: &'a [String],
    places: HashMap<String, usize>,
}

impl Leaves<'_> {
    /// An item with no id in it keeps its words, so that a misspelt name is reported.
    fn named_in(&self, item: &str) -> Vec<String> {
        let before_gate = |word: String| word.split(':').next().unwrap_or_default().to_owned();
        let mut words: Vec<String> = ids(item).map(before_gate).collect();
        if words.iter().any(|word| self.is_id(word)) {
            words.retain(|word| self.is_id(word));
        }
        let each = words.into_iter().map(|word| self.range(&word).unwrap_or_else(|| vec![word]));
        each.flatten().collect()
    }

    fn is_id(&self, word: &str) -> bool {
        word.contains(|c: char| c.is_ascii_digit())
            || word.starts_with("leaf-")
            || word.starts_with("node-")
            || self.place(word).is_some()
    }

    fn place(&self, id: &str) -> Option<usize> {
        self.places.get(&leaf_stem(id)).copied()
    }

    /// The rows from one id to another.
    fn range(&self, word: &str) -> Option<Vec<String>> {
        let (from, to) = ["..", "–", "-"].iter().find_map(|dash| word.split_once(dash))?;
        let rows = self.order.get(self.place(from)?..=self.place(to)?)?;
        (self.place(word).is_none() && !rows.is_empty()).then(|| rows.to_vec())
    }
}

#[cfg(test)]
mod tests {
    use crate::plan::Plan;

    #[test]
    fn words_beside_an_id_are_a_remark_and_words_alone_are_kept() {
        for (cell, wanted) in [
            ("after 1 is merged", &["1"][..]),
            ("api done and 2 VERIFIED", &["api", "2"]),
            ("1–3", &["1", "2", "3"]),
            ("leaf-2:G1", &["leaf-2"]),
            ("1, aip", &["1", "aip"]),
            ("nothing (first, by itself)", &[]),
        ] {
            let table = "|Leaf|Needs|\n|-|-|\n|1|-|\n|2|-|\n|3|-|\n|api|-|\n";
            assert_eq!(Plan::parse(&format!("{table}|9|{cell}|")).rows[4].needs, wanted, "{cell}");
        }
    }
}
