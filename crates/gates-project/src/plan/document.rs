//! `PLAN.md`, read as people write it: a contract, a table of outcomes and a table of leaves.

use std::collections::HashMap;
use std::ops::Range;

use gates_core::Diagnostic;

use super::markdown::{self, Line, LineKind};
use super::names::{Ledgers, leaf_stem};
use super::{PlanOutcome, RowState, needs_cell};
use crate::{Error, Project, Scope};

#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub contract: String,
    pub outcomes: Vec<PlanOutcome>,
    pub rows: Vec<Row>,
    /// The ledgers that the drawn tree names, each with its line.
    pub drawn: Vec<(String, usize)>,
    /// The line of a fence or comment that hides the rest of the file.
    pub unclosed: Option<usize>,
}

/// A row of the table of leaves.
#[derive(Clone, Debug)]
pub struct Row {
    pub line: usize,
    pub id: String,
    /// `None` if the table has no such column.
    pub owns: Option<Vec<String>>,
    pub needs: Vec<String>,
    pub tier: String,
    pub state: Option<RowState>,
    /// Where the State cell is in the decoded text.
    pub(super) state_cell: Option<Range<usize>>,
}

/// A table's column names, in lower case.
struct Header(Vec<String>);

#[derive(Clone, Copy, PartialEq)]
enum Table {
    Outcomes,
    Leaves,
}

const OUTCOME: &[&str] = &["outcome", "requirement", "required", "constraint"];
const OBSERVER: &[&str] = &["observing", "gate", "gates", "observer", "observed"];
const LEAF: &[&str] = &["leaf", "id"];
const OWNS: &[&str] = &["owns", "paths"];
const NEEDS: &[&str] = &["needs", "depends", "dependencies"];

impl Header {
    fn new(line: &str) -> Self {
        let names = markdown::cells(line, 0).into_iter();
        Self(names.map(|cell| markdown::plain(&line[cell]).to_lowercase()).collect())
    }

    /// The column that has the earliest of `words` in its name.
    fn column(&self, words: &[&str]) -> Option<usize> {
        words.iter().find_map(|wanted| {
            let is_wanted = |word: &str| word == *wanted || word.strip_suffix('s') == Some(wanted);
            self.0.iter().position(|name| name.split(|c: char| !c.is_alphabetic()).any(is_wanted))
        })
    }

    fn table(&self) -> Option<Table> {
        let has = |words| self.column(words).is_some();
        if has(LEAF) && (has(&["owns"]) || has(NEEDS)) && !has(&["observing", "disposition"]) {
            Some(Table::Leaves)
        } else {
            // Required outcomes with no column for their gates are unobserved, not absent.
            let is_required = self.0.iter().any(|name| name.contains("required outcome"));
            (is_required || (has(OUTCOME) && (has(OBSERVER) || has(&["disposition"]))))
                .then_some(Table::Outcomes)
        }
    }
}

impl Plan {
    /// Where the plan of `scope` is.
    pub fn path(scope: &Scope) -> String {
        scope.path("PLAN.md")
    }

    /// The scope's plan, if it has one.
    pub fn read(project: &Project, scope: &Scope) -> Result<Option<Self>, Error> {
        let Some(bytes) = project.read_small_file(&Self::path(scope))? else { return Ok(None) };
        let plan = Self::parse(&gates_core::text::decode(bytes));
        let Some(line) = plan.unclosed else { return Ok(Some(plan)) };
        let mut fault = Diagnostic::error("this fence or comment hides the rest of the plan");
        fault.line = line;
        Err(fault.in_file(Self::path(scope)).with_help("close it").into())
    }

    pub fn parse(text: &str) -> Self {
        let (lines, unclosed) = markdown::lines(text);
        let mut plan = Self { unclosed, ..Self::default() };
        // A table outlasts blank lines and remarks, so that no row is passed over.
        let (mut header, mut follows_row) = (None::<Header>, false);
        let mut contract_level = None;
        for (index, line) in lines.iter().enumerate().filter(|(_, l)| l.kind != LineKind::Comment) {
            if let Some((level, words)) = line.heading() {
                let words = words.to_lowercase();
                let is_inventory = words.contains("inventory");
                let opens =
                    words.contains("contract") && !words.starts_with("plan") && !is_inventory;
                contract_level = contract_level.filter(|&outer| level > outer);
                if contract_level.is_none() && opens {
                    (contract_level, header, follows_row) = (Some(level), None, false);
                    continue;
                }
            }
            let (text, has_outer_pipe) = (line.text, line.text.trim_start().starts_with('|'));
            let may_be_row = line.kind == LineKind::Text && text.contains('|');
            let rule = lines.get(index + 1).map(|next| next.text).filter(|t| markdown::is_rule(t));
            let is_header = may_be_row
                && match rule {
                    Some(_) => !follows_row || names_columns(text),
                    None => !follows_row && has_outer_pipe && names_columns(text),
                };
            if is_header {
                header = Some(Header::new(text));
            }
            follows_row = may_be_row && (is_header || follows_row || has_outer_pipe);
            match header.as_ref().filter(|header| follows_row && header.table().is_some()) {
                Some(_) if is_header || markdown::is_rule(text) => {}
                Some(header) => plan.add_row(header, line),
                None => {
                    plan.drawn.extend(drawn_ledger(line).map(|path| (path, line.number)));
                    plan.contract.extend(contract_level.map(|_| format!("{text}\n")));
                }
            }
        }
        plan.contract = plan.contract.trim().to_owned();
        needs_cell::resolve(&mut plan.rows);
        plan
    }

    /// The rows that have no ledger, or whose ledger is that of another leaf above.
    pub fn rows_without_a_ledger(&self, ledgers: &Ledgers<'_>) -> impl Iterator<Item = &Row> {
        let mut owners = HashMap::new();
        self.rows.iter().filter(move |row| {
            let id = leaf_stem(&row.id);
            ledgers
                .leaf(&row.id)
                .is_none_or(|file| *owners.entry(&file.path).or_insert_with(|| id.clone()) != id)
        })
    }

    fn add_row(&mut self, header: &Header, line: &Line<'_>) {
        let cells = markdown::cells(line.text, header.0.len());
        let range = |words: &[&str]| cells.get(header.column(words)?).cloned();
        let raw = |words: &[&str]| range(words).map_or("", |cell| &line.text[cell]);
        let plain = |words: &[&str]| markdown::plain(raw(words));
        if header.table() == Some(Table::Outcomes) {
            let id = Some(plain(&["id"])).filter(|id| !id.is_empty());
            return self.outcomes.push(PlanOutcome {
                line: line.number,
                id: id.unwrap_or_else(|| format!("row-{}", self.outcomes.len() + 1)),
                text: plain(OUTCOME),
                owner: plain(&["owner"]),
                observers: plain(OBSERVER),
                disposition: plain(&["disposition", "status"]),
            });
        }
        let (leaf, needs) = (plain(LEAF), plain(NEEDS));
        let Some(id) = ids(&leaf).next() else { return };
        let id = id.trim_end_matches(':').to_owned();
        let state = &["state", "status"];
        self.rows.push(Row {
            line: line.number,
            id,
            owns: header.column(OWNS).map(|_| markdown::globs(raw(OWNS))),
            needs: vec![needs],
            tier: plain(&["tier"]),
            state: RowState::find(raw(state)).map(|(state, _)| state),
            state_cell: range(state).map(|cell| line.start + cell.start..line.start + cell.end),
        });
    }
}

/// Whether a row reads as one of our headers, where its place does not settle that.
fn names_columns(line: &str) -> bool {
    let header = Header::new(line);
    header.table().is_some() && !line.contains(|c: char| c.is_ascii_digit() || c == ':')
}

/// The ids in a cell, less any remark in brackets.
pub(super) fn ids(cell: &str) -> impl Iterator<Item = String> {
    let words = outside_brackets(cell).flat_map(markdown::words);
    words.filter(|word| !matches!(*word, "and" | "leaf" | "Leaf")).map(str::to_owned)
}

pub(super) fn outside_brackets(cell: &str) -> impl Iterator<Item = &str> {
    cell.split('(').enumerate().map(|(index, part)| match index {
        0 => part,
        _ => part.split_once(')').map_or("", |(_, after)| after),
    })
}

/// The `gates/….md` that a line of the drawn tree names after its number.
fn drawn_ledger(line: &Line<'_>) -> Option<String> {
    let text = markdown::plain(line.text);
    let mut words = markdown::words(&text).skip_while(|word| !word.contains(char::is_alphanumeric));
    words
        .next()
        .filter(|first| line.kind == LineKind::Text && first.starts_with(char::is_numeric))?;
    let is_ledger = |word: &&str| word.starts_with("gates/") && word.ends_with(".md");
    words.map(|word| word.trim_start_matches('.')).find(is_ledger).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leaves_are_read_in_any_markup() {
        for table in [
            "| Leaf | Owns | Needs | State |\n|---|---|---|---|\n| 1.2 | src/**, {a,b}.rs | 1.1 | READY |",
            "State | **Needs** | `Leaf` | Owns\r\n:-|-|-|-:\r\n**Ready** | `1.1` | **1.2** | `src/**`, `{a,b}.rs` (new)\r\n",
            "| Leaf | Owns | Needs | State |\r\r|1.2 (api)|src/\\*\\*<br>**{a,b}.rs**|1.1 (types)|READY",
            "```\n| Leaf | Owns |\n|-|-|\n| 9 | x |\n```\n|Leaf|Owns|Needs|State|\n|-|-|-|-|\n<!-- | 8 | -->\n|1.2|`src/**, {a,b}.rs`|1.1|READY|",
        ] {
            let plan = Plan::parse(table);
            let [row] = plan.rows.as_slice() else { panic!("{table}: {:?}", plan.rows) };
            assert_eq!((&*row.id, row.state), ("1.2", Some(RowState::Ready)), "{table}");
            assert_eq!(row.owns.as_deref().unwrap(), ["src/**", "{a,b}.rs"], "{table}");
            assert_eq!(row.needs, ["1.1"], "{table}");
        }
    }

    #[test]
    fn no_outcome_is_passed_over() {
        let plan = Plan::parse(
            "## Contract\nUse tabs.\n\n| ID | Required outcome | Observing gate |\n|--|--|--|\n\
             | C1 | `a|b` is the outcome | GATES:G1 |\n\n### Later\n| C2 | an outcome | the gate |\n\
             | C3 | short\n\n## Other\n| Name | Gate |\n|--|--|\n| x | y |\n",
        );
        let read: Vec<_> = plan.outcomes.iter().map(|o| (&*o.id, &*o.observers)).collect();
        assert_eq!(read, [("C1", "GATES:G1"), ("C2", "the gate"), ("C3", "")]);
        assert_eq!(plan.contract, "Use tabs.\n\n\n### Later");
    }
}
