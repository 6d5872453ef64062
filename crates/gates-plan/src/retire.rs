//! Archives a whole plan: its ledgers, then its own files.

use std::collections::HashSet;
use std::fs;

use gates_core::{GateBuilder, GateStatus, Kind, Ledger, Reason, State};
use gates_project::{Archived, LedgerFile, Project, Scope, Selection, Tracker};

use crate::store::Writer;
use crate::{Error, PlanScope};

/// What a scope keeps beside its ledgers.
const OWN_FILES: [&str; 4] = ["PLAN.md", "dispatch.json", "status.log", "session"];

impl PlanScope<'_> {
    /// Moves every ledger of the scope to its `gates/archive/`, and the plan with them, and ends its
    /// leases. If anything is open, that needs a `reason`, for which it is abandoned.
    pub fn archive(&self, reason: Option<&str>) -> Result<Vec<Archived>, Error> {
        let selection = self.select()?;
        let assessment = Tracker::new(self.project).assess(&selection);
        if let Some(error) = assessment.diagnostics.iter().find(|found| found.is_error()) {
            return Err(error.clone().into());
        }
        let is_left =
            |gate: &&GateStatus| gate.state != State::Met && gate.reason != Reason::InputsChanged;
        let left: Vec<&GateStatus> = assessment.gates.iter().filter(is_left).collect();
        let open: Vec<String> =
            left.iter().filter(|gate| gate.state.is_open()).map(|gate| gate.name()).collect();
        let reason = reason.filter(|reason| gates_core::text::is_a_reason(reason));
        if reason.is_none() && !open.is_empty() {
            let ledger = self.scope.folder.clone();
            return Err(gates_project::Error::Unfinished { ledger, open }.into());
        }

        let mut paths = parents_first(&selection);
        let deleted = left.iter().filter(|gate| gate.kind == Kind::Orphan && gate.state.is_open());
        paths.extend(deleted.map(|gate| gate.ledger.clone()));
        paths.dedup();
        paths.extend(self.write_leftovers(&left, reason.unwrap_or_default())?);
        let archived = paths.iter().map(|path| self.project.archive(path, reason));
        let archived = archived.collect::<Result<Vec<_>, _>>()?;
        self.move_own_files()?;
        Ok(archived)
    }

    /// Writes the outcomes and waves that are not done into a ledger, so that giving them up is a
    /// handoff like any other. Returns its path.
    fn write_leftovers(&self, left: &[&GateStatus], reason: &str) -> Result<Option<String>, Error> {
        let mut ids = HashSet::new();
        let own = left.iter().filter(|one| matches!(one.kind, Kind::Outcome | Kind::Wave));
        let own: Vec<(String, &GateStatus)> = (1..)
            .zip(own)
            .map(|(number, &one)| match Scope::is_valid_id(&one.id) && ids.insert(&one.id) {
                true => (one.id.clone(), one),
                false => (format!("item-{number}"), one),
            })
            .collect();
        if own.is_empty() {
            return Ok(None);
        }
        let gates = own.iter().map(|(id, one)| GateBuilder::new(id, &one.title));
        let builder = Ledger::builder(&format!("what the plan {} left undone", self.scope.id));
        let ledger = gates.fold(builder, |all, gate| all.gate(gate)).build();
        let ledger = ledger.map_err(|error| Error::refused(error.to_string()))?;
        let refused = |error: gates_core::EditError| Error::refused(error.to_string());
        let mut edit = ledger.edit();
        for (id, one) in own.iter().filter(|(_, one)| !one.state.is_open()) {
            let why = [&*one.detail, reason].into_iter().find(|why| !why.is_empty());
            edit.abandon(id, why.unwrap_or("given up")).map_err(refused)?;
        }
        let ledger = edit.finish().map_err(refused)?;
        let path = self.unused("gates/undone", ".md");
        Writer::lock(self.project)?.replace(&path, ledger.as_bytes())?;
        Ok(Some(path))
    }

    fn move_own_files(&self) -> Result<(), Error> {
        let writer = Writer::lock(self.project)?;
        writer.release(&self.scope.id, None)?;
        let folder = self.unused("gates/archive/plan", "");
        for name in OWN_FILES.into_iter().filter(|name| self.has(&self.path(name))) {
            writer.create_folder(&folder)?;
            let from = self.project.writable_path(&self.scope.folder)?.join(name);
            let moved = fs::rename(from, self.project.writable_path(&folder)?.join(name));
            moved.map_err(gates_project::Error::io("move", self.path(name)))?;
        }
        Ok(())
    }

    fn has(&self, path: &str) -> bool {
        self.project.root().join(path).symlink_metadata().is_ok()
    }

    fn unused(&self, start: &str, end: &str) -> String {
        let numbers = [String::new()].into_iter().chain((2..).map(|number| format!("-{number}")));
        let mut paths = numbers.map(|number| self.path(&format!("{start}{number}{end}")));
        paths.find(|path| !self.has(path)).unwrap_or_default()
    }
}

/// Whether all that is left of `scope` is its archive.
pub(crate) fn is_retired(project: &Project, scope: &Scope) -> bool {
    let plan_scope = PlanScope { project, scope: scope.clone() };
    plan_scope.has(&plan_scope.path("gates/archive"))
        && !OWN_FILES.into_iter().any(|name| plan_scope.has(&plan_scope.path(name)))
        && plan_scope.select().is_ok_and(|selection| selection.files().is_empty())
}

/// A parent is judged by its children, so it must go while they are still there.
fn parents_first(selection: &Selection) -> Vec<String> {
    let (mut ordered, mut waiting) = (Vec::new(), Vec::from_iter(selection.asked()));
    while !waiting.is_empty() {
        let children: HashSet<&String> =
            waiting.iter().flat_map(|file| file.children.values().flatten()).collect();
        let (later, ready): (Vec<&LedgerFile>, Vec<&LedgerFile>) =
            waiting.iter().partition(|file| children.contains(&file.path));
        if ready.is_empty() {
            break;
        }
        ordered.extend(ready.into_iter().map(|file| file.path.clone()));
        waiting = later;
    }
    ordered
}
