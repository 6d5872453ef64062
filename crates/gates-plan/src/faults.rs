//! Holds a plan against its ledgers.

use std::collections::{BTreeSet, HashMap, HashSet};

use gates_core::Diagnostic;
use gates_core::internal::stem;
use gates_core::text::list;
use gates_project::LedgerFile;

use crate::needs::Needs;
use crate::plan_scope::MOVE_THE_PLAN;
use crate::status::Entry;
use crate::{LeafState, Lease, PlanStatus, leaf_start, overlap};
use gates_project::plan::names::{self, Ledgers};
use gates_project::plan::{Disposition, Plan, Row, RowState};

impl PlanStatus<'_> {
    /// Everything wrong with the plan and the scope's ledgers. Warnings need no mending.
    pub fn faults(&self) -> Vec<Diagnostic> {
        let mut faults = self.assessment.diagnostics.clone();
        faults.retain(Diagnostic::is_error);
        let Some(plan) = &self.plan else {
            let help = format!("`gates plan init {}` writes one", self.plan_scope.scope.id);
            faults.push(self.fault(0, "the scope has no plan".into(), &help));
            return faults;
        };
        let ledgers = self.ledgers();
        let entries = self.entries(&ledgers);
        faults.extend(self.outcome_faults(plan, &ledgers));
        faults.extend(self.table_faults(plan, &ledgers));
        let planned = plan.rows.iter().map(|row| names::leaf_stem(&row.id)).collect();
        faults.extend(entries.iter().flat_map(|entry| self.leaf_faults(entry, &ledgers, &planned)));
        faults.extend(self.order_faults(&entries, &ledgers));
        if self.scope().is_root() {
            let mut note = Diagnostic::warning(MOVE_THE_PLAN).in_file(Plan::path(self.scope()));
            note.line = 0;
            faults.push(note);
        }
        faults
    }

    fn fault(&self, line: usize, message: String, help: &str) -> Diagnostic {
        let mut fault = Diagnostic::error(message).with_help(help);
        fault.line = line;
        fault.in_file(Plan::path(&self.plan_scope.scope))
    }

    fn outcome_faults(&self, plan: &Plan, ledgers: &Ledgers<'_>) -> Vec<Diagnostic> {
        let active = plan.outcomes.iter().filter(|o| o.disposition() == Disposition::Active);
        let gaps = active.filter_map(|outcome| {
            let message =
                format!("outcome {} is unobserved: {}", outcome.id, outcome.gap(ledgers)?);
            let help = "name its gates as `ledger:id` under | Observing gate |; a review by hand needs \
                        a manual gate";
            Some(self.fault(outcome.line, message, help))
        });
        let none = plan.outcomes.is_empty().then(|| {
            let help = "list them in a table: | ID | Required outcome | Observing gate |";
            self.fault(0, "the plan lists no required outcome".into(), help)
        });
        gaps.chain(none).collect()
    }

    fn table_faults(&self, plan: &Plan, ledgers: &Ledgers<'_>) -> Vec<Diagnostic> {
        let mut faults = Vec::new();
        if plan.rows.is_empty() {
            let help = "list them in a table: | Leaf | Owns | Needs | State |";
            faults.push(self.fault(0, "the plan lists no leaf".into(), help));
        }
        if plan.contract.is_empty() {
            let message = "the plan has no Contract section, so briefs will carry none";
            faults.push(warning(self.fault(0, message.into(), "add one under `## Contract`")));
        }
        let mut planned = HashSet::new();
        for row in plan.rows.iter().filter(|row| !planned.insert(names::leaf_stem(&row.id))) {
            faults.push(self.fault(row.line, format!("leaf {} has two rows", row.id), "keep one"));
        }
        for row in plan.rows_without_a_ledger(ledgers) {
            if let Some(file) = ledgers.leaf(&row.id) {
                let message = format!("leaf {} shares {} with another leaf", row.id, file.path);
                faults.push(self.fault(row.line, message, "give each leaf a ledger of its own"));
            }
        }
        for (path, line) in &plan.drawn {
            if ledgers.leaf(path).is_none() && !planned.contains(stem(path)) {
                let message = format!("the tree names {path}, which is no ledger");
                faults.push(self.fault(*line, message, "write it, or take it out of the tree"));
            }
        }
        for file in self.selection.files() {
            for gate in file.ledger.gates().iter().filter(|gate| gate.is_placeholder()) {
                let message = format!("{}:{} is still a placeholder", stem(&file.path), gate.id);
                faults.push(self.fault(gate.line, message, "write the gate").in_file(&file.path));
            }
        }
        faults
    }

    fn leaf_faults(
        &self,
        entry: &Entry<'_>,
        ledgers: &Ledgers<'_>,
        planned: &HashSet<String>,
    ) -> Vec<Diagnostic> {
        let name = &entry.name;
        let Some(row) = entry.row else {
            let message = format!("the ledger {name} is no leaf of the plan");
            return vec![self.fault(0, message, "give it a row, or archive it")];
        };
        let is_planned = |need: &str| planned.contains(&names::leaf_stem(need));
        let unknown = row.needs.iter().filter(|n| ledgers.any(n).is_none() && !is_planned(n));
        let unknown = unknown.map(|need| {
            let message = format!("{name} needs {need}, which is unknown");
            self.fault(row.line, message, "Needs lists the ids of leaves or branches, or `-`")
        });
        let of_ledger = match entry.file {
            Some(file) => [self.owns_fault(row, file), self.state_fault(row, file)],
            None => {
                let help = format!("write {}", self.plan_scope.path(&format!("gates/{name}.md")));
                [Some(self.fault(row.line, format!("{name} has no ledger"), &help)), None]
            }
        };
        of_ledger.into_iter().flatten().chain(unknown).collect()
    }

    fn owns_fault(&self, row: &Row, file: &LedgerFile) -> Option<Diagnostic> {
        if let Err(error) = Lease::wanted_by(&self.plan_scope.scope, file) {
            return Some(self.fault(row.line, error.to_string(), "correct it").in_file(&file.path));
        }
        let meaning = |globs: &[String]| -> BTreeSet<String> {
            let normal = globs.iter().map(|g| overlap::normalize(g).unwrap_or_else(|_| g.clone()));
            normal.map(|glob| glob.trim_end_matches("/**").to_owned()).collect()
        };
        let shown =
            |globs: &[String]| if globs.is_empty() { "none".into() } else { list(globs, 8) };
        let (planned, owned) = (row.owns.as_deref()?, file.ledger.owns());
        (meaning(planned) != meaning(owned)).then(|| {
            let (name, planned, owned) = (stem(&file.path), shown(planned), shown(owned));
            let message = format!("Owns of {name} ({planned}) differs from its OWNS ({owned})");
            self.fault(row.line, message, "make them equal; it is the ledger's that is claimed")
        })
    }

    fn state_fault(&self, row: &Row, file: &LedgerFile) -> Option<Diagnostic> {
        let (name, scope) = (stem(&file.path), &self.plan_scope.scope);
        let (state, ids) = self.by_gates(file);
        if row.state != Some(RowState::Verified) || state == LeafState::Verified {
            return None;
        }
        let accept = match scope.is_root() {
            true => format!("`gates check {name}`"),
            false => format!("`gates plan accept {name} --scope {}`", scope.id),
        };
        let message = format!("{name} is marked VERIFIED, and its gates are not met ({ids})");
        Some(match leaf_start::unmerged(self.tracker.records(), scope, name) {
            None => self.fault(row.line, message, &format!("{accept} verifies it again")),
            Some(folder) => {
                let help = format!("merge the work in {folder}, then run {accept}");
                warning(self.fault(row.line, message, &help))
            }
        })
    }

    /// Circular Needs, and leaves that share a path with nothing to keep them apart in time.
    fn order_faults(&self, entries: &[Entry<'_>], ledgers: &Ledgers<'_>) -> Vec<Diagnostic> {
        let needs = Needs::new(self.needs_graph(entries, ledgers));
        let line = |at: usize| entries[at].row.map_or(0, |row| row.line);
        let mut faults = Vec::new();
        for cycle in needs.cycles() {
            let start = cycle[0];
            let names = cycle.iter().chain([&start]).map(|&at| entries[at].name.as_str());
            let message = format!("Needs are circular: {}", names.collect::<Vec<_>>().join(" -> "));
            faults.push(self.fault(line(start), message, "remove one of these Needs"));
        }

        let owned = entries.iter().map(|entry| {
            // A leaf that is done runs beside nothing.
            let file = entry.file.filter(|file| {
                !matches!(self.by_gates(file).0, LeafState::Verified | LeafState::Abandoned)
            });
            Some(Lease::wanted_by(&self.plan_scope.scope, file?).ok()?.globs)
        });
        let owned: Vec<Vec<String>> = owned.map(Option::unwrap_or_default).collect();
        let mut earlier = overlap::Index::default();
        for (late, ours) in owned.iter().enumerate() {
            for early in earlier.near(ours) {
                let shared = overlap::first_shared(&owned[early], ours);
                let Some((a, b)) = shared.filter(|_| !needs.orders(early, late)) else { continue };
                let (first, second) = (&entries[early].name, &entries[late].name);
                let message =
                    format!("{first} ({a}) and {second} ({b}) overlap, and could run together");
                faults.push(self.fault(
                    line(late),
                    message,
                    "split the paths, or let one need the other",
                ));
            }
            earlier.insert(ours, late);
        }
        faults
    }

    /// For each entry, the entries that it needs. To need a branch is to need the leaves beneath.
    fn needs_graph(&self, entries: &[Entry<'_>], ledgers: &Ledgers<'_>) -> Vec<Vec<usize>> {
        let positions: HashMap<&str, usize> =
            entries.iter().enumerate().map(|(at, entry)| (entry.name.as_str(), at)).collect();
        let beneath = |need: &String| {
            let Some(file) = ledgers.any(need) else {
                return Vec::from_iter(positions.get(names::leaf_stem(need).as_str()).copied());
            };
            let (mut pending, mut seen) = (vec![file], HashSet::new());
            while let Some(file) = pending.pop() {
                if seen.insert(stem(&file.path)) {
                    let children = file.children.values().flatten();
                    pending.extend(children.filter_map(|path| self.selection.file(path)));
                }
            }
            let found: BTreeSet<usize> =
                seen.iter().filter_map(|n| positions.get(n).copied()).collect();
            Vec::from_iter(found)
        };
        let needs = |entry: &Entry<'_>| {
            entry.row.iter().flat_map(|row| &row.needs).flat_map(beneath).collect()
        };
        entries.iter().map(needs).collect()
    }
}

fn warning(mut fault: Diagnostic) -> Diagnostic {
    fault.level = gates_core::Level::Warn;
    fault
}
