//! Where each leaf stands, worked out from ledgers, leases and waves.

use std::collections::{HashMap, HashSet};

use gates_core::internal::stem;
use gates_core::text::list;
use gates_core::{Assessment, GateStatus, Reason, State};
use gates_project::{LedgerFile, Observation, Scope, Selection, Tracker};
use serde::Serialize;

use crate::lease::Leases;
use crate::{Error, Lease, Next, PlanScope, leaf_start};
use gates_project::plan::WaveState;
use gates_project::plan::Waves;
use gates_project::plan::names::{self, Ledgers};
use gates_project::plan::{Plan, Row};

/// Where a leaf or a branch stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum LeafState {
    /// It can start now.
    Ready,
    /// Something that it needs is not verified.
    Waiting,
    /// Another leaf holds one of its paths.
    Blocked,
    /// It holds a lease, or a wave waits for it.
    InFlight,
    /// It was accepted in another work tree, and is not met in this one.
    Unmerged,
    /// It passed, and files that it depends on have changed since.
    Stale,
    /// Only someone's signature is missing.
    Signoff,
    /// All its gates are met.
    Verified,
    /// Nothing is left to do, and a gate was given up.
    Abandoned,
    /// It is a branch with gates to meet.
    Open,
    /// Its ledger or its row in the plan is at fault.
    Invalid,
}

impl std::fmt::Display for LeafState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// A leaf, and where it stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Leaf {
    /// The stem of its ledger.
    pub name: String,
    /// Where it stands.
    pub state: LeafState,
    /// The particulars: what it waits for, or who holds its path.
    pub detail: String,
    /// The command that would move it on, unless that is to start it.
    #[serde(skip)]
    pub next: Option<Next>,
}

/// A scope as it is at one moment.
#[derive(Debug)]
pub struct PlanStatus<'p> {
    pub(crate) plan_scope: PlanScope<'p>,
    pub(crate) plan: Option<Plan>,
    pub(crate) selection: Selection,
    pub(crate) assessment: Assessment,
    /// For each ledger, by path, the places of its gates in the assessment.
    positions: HashMap<String, Vec<usize>>,
    pub(crate) tracker: Tracker<'p>,
    pub(crate) observed: Observation,
    pub(crate) leases: Leases,
    pub(crate) waves: Waves,
}

impl<'p> PlanScope<'p> {
    /// Reads the plan, the ledgers, the leases and the waves. This runs and writes nothing.
    pub fn status(&self) -> Result<PlanStatus<'p>, Error> {
        let (selection, mut tracker) = (self.select()?, Tracker::new(self.project));
        let observed = tracker.observe(&selection);
        let assessment = selection.assess_loaded(&observed.facts);
        let mut positions: HashMap<String, Vec<usize>> = HashMap::new();
        for (place, gate) in assessment.gates.iter().enumerate() {
            positions.entry(gate.ledger.clone()).or_default().push(place);
        }
        Ok(PlanStatus {
            plan_scope: self.clone(),
            plan: Plan::read(self.project, &self.scope)?,
            tracker,
            observed,
            leases: Leases::read(self.project)?,
            waves: Waves::read(self.project, &self.scope)?,
            selection,
            assessment,
            positions,
        })
    }
}

impl PlanStatus<'_> {
    /// The scope.
    pub fn scope(&self) -> &Scope {
        &self.plan_scope.scope
    }

    /// Every leaf, in the plan's order. Those that are ready can all be started together.
    pub fn leaves(&self) -> Vec<Leaf> {
        let (ledgers, awaited) = (self.ledgers(), self.awaited());
        let mut leases = self.leases.clone();
        let leaves = self.entries(&ledgers).into_iter().map(|entry| {
            let (mut leaf, wanted) = self.state_of(&entry, &ledgers, &awaited);
            match wanted.map(|wanted| (leases.conflicts(&wanted).into_iter().next(), wanted)) {
                Some((Some(conflict), _)) => {
                    (leaf.state, leaf.detail) = (LeafState::Blocked, conflict.to_string());
                }
                Some((None, wanted)) => leases.suppose(wanted),
                None => {}
            }
            leaf
        });
        let mut leaves: Vec<Leaf> = leaves.collect();
        // A wave opened by hand may call its leaves anything.
        let known: HashSet<&str> = leaves.iter().map(|leaf| leaf.name.as_str()).collect();
        let mut strangers: Vec<_> = awaited.iter().filter(|(n, _)| !known.contains(*n)).collect();
        strangers.sort_by_key(|(name, _)| **name);
        leaves.extend(strangers.into_iter().map(|(&name, &(id, ref launching))| Leaf {
            name: name.to_owned(),
            state: LeafState::InFlight,
            detail: format!("wave {id}"),
            next: Some(launching.clone().unwrap_or_else(|| {
                self.plan_scope.next("dispatch return", &["--wave", id, "--leaf", name])
            })),
        }));
        leaves
    }

    pub(crate) fn awaited(&self) -> Awaited<'_> {
        let mut launching = HashMap::new();
        let awaited = self.waves.awaited().into_iter().map(|(leaf, (id, wave))| {
            let next = launching.entry(id).or_insert_with(|| {
                (wave.state() == WaveState::Open).then(|| self.plan_scope.launching(id, wave))
            });
            (leaf, (id, next.clone()))
        });
        awaited.collect()
    }

    pub(crate) fn ledgers(&self) -> Ledgers<'_> {
        Ledgers::of(&self.plan_scope.scope, self.selection.files())
    }

    pub(crate) fn rows(&self) -> &[Row] {
        self.plan.as_ref().map_or(&[], |plan| &plan.rows)
    }

    pub(crate) fn gates(&self, file: &LedgerFile) -> impl Iterator<Item = &GateStatus> + Clone {
        self.positions.get(&file.path).into_iter().flatten().map(|&at| &self.assessment.gates[at])
    }

    /// The rows of the plan, then the leaves' ledgers that no row names.
    pub(crate) fn entries<'s>(&'s self, ledgers: &Ledgers<'s>) -> Vec<Entry<'s>> {
        let planned = self.rows().iter().map(|row| {
            let file = ledgers.leaf(&row.id);
            let name = file.map_or_else(|| names::leaf_stem(&row.id), |f| stem(&f.path).to_owned());
            Entry { name, row: Some(row), file }
        });
        let files = self.selection.files().iter();
        let others = files
            .filter(|file| names::is_in(&self.plan_scope.scope, file) && !names::is_branch(file))
            .map(|file| Entry { name: stem(&file.path).to_owned(), row: None, file: Some(file) });
        let mut seen = HashSet::new();
        planned.chain(others).filter(|entry| seen.insert(entry.name.clone())).collect()
    }

    /// Where a ledger stands by its gates alone. [`LeafState::Open`] means that there is work to do.
    pub(crate) fn by_gates(&self, file: &LedgerFile) -> (LeafState, String) {
        let named = |wanted: fn(&GateStatus) -> bool| {
            let ids: Vec<&str> = self.gates(file).filter(|g| wanted(g)).map(|g| &*g.id).collect();
            (!ids.is_empty()).then(|| list(&ids, 5))
        };
        let found = |state, wanted| Some((state, named(wanted)?));
        if !file.ledger.is_valid() {
            return (LeafState::Invalid, "its ledger has an error".to_owned());
        }
        let undone =
            found(LeafState::Open, |g| g.state.is_open() && g.reason != Reason::InputsChanged);
        undone
            .or_else(|| found(LeafState::Stale, |gate| gate.state.is_open()))
            .or_else(|| found(LeafState::Abandoned, |gate| gate.state == State::Abandoned))
            .or_else(|| found(LeafState::Signoff, |gate| gate.state != State::Met))
            .unwrap_or((LeafState::Verified, String::new()))
    }

    /// Where a leaf stands if its paths are free, and if it is ready, the lease that it wants.
    pub(crate) fn state_of(
        &self,
        entry: &Entry<'_>,
        ledgers: &Ledgers<'_>,
        awaited: &Awaited<'_>,
    ) -> (Leaf, Option<Lease>) {
        let (plan_scope, name) = (&self.plan_scope, entry.name.as_str());
        let leaf = |state, detail: &str, next| {
            (Leaf { name: name.to_owned(), state, detail: detail.to_owned(), next }, None)
        };
        let invalid = |why: &str| {
            leaf(LeafState::Invalid, why, Some(plan_scope.next::<&str>("plan check", &[])))
        };
        let accept = || Some(plan_scope.next("plan accept", &[name]));
        let Some(file) = entry.file else { return invalid("it has no ledger") };
        match awaited.get(name) {
            Some((id, Some(launching))) => {
                let detail = format!("wave {id} is not sealed");
                return leaf(LeafState::InFlight, &detail, Some(launching.clone()));
            }
            Some((id, _)) => return leaf(LeafState::InFlight, &format!("wave {id}"), accept()),
            None if self.is_leased(name) => return leaf(LeafState::InFlight, "claimed", accept()),
            None => {}
        }
        match (
            self.by_gates(file),
            leaf_start::unmerged(self.tracker.records(), &plan_scope.scope, name),
        ) {
            ((LeafState::Invalid, why), _) => return invalid(&why),
            ((LeafState::Open | LeafState::Stale, _), Some(folder)) => {
                return leaf(LeafState::Unmerged, &format!("merge the work in {folder}"), accept());
            }
            ((LeafState::Stale, ids), _) => return leaf(LeafState::Stale, &ids, accept()),
            ((LeafState::Open, _), _) => {}
            ((state, ids), _) => return leaf(state, &ids, None),
        }
        if entry.row.is_none() && !self.rows().is_empty() {
            return invalid("the plan has no row for it");
        }
        if file.ledger.gates().iter().any(gates_core::Gate::is_placeholder) {
            return invalid("its ledger still holds a placeholder");
        }
        let (mut lacking, mut next) = (Vec::new(), None);
        for need in entry.row.iter().flat_map(|row| &row.needs) {
            let Some(needed) = ledgers.any(need) else {
                return invalid(&format!("it needs {need}, which has no ledger"));
            };
            let (needed_name, state) = (stem(&needed.path), self.by_gates(needed).0);
            let is_out = awaited.contains_key(needed_name) || self.is_leased(needed_name);
            if !is_out && state == LeafState::Abandoned {
                let open = self.gates(file).find(|gate| gate.state.is_open()).map(GateStatus::name);
                let give_up =
                    open.map(|gate| plan_scope.next("abandon", &[&gate, "--reason", "<why>"]));
                return leaf(
                    LeafState::Waiting,
                    &format!("needs {needed_name}, which was abandoned"),
                    give_up,
                );
            }
            if is_out || state != LeafState::Verified {
                lacking.push(needed_name);
                if names::is_branch(needed) && self.awaits_only_a_run(needed) {
                    next = Some(plan_scope.next("check", &[needed_name]));
                }
            }
        }
        match Lease::wanted_by(&plan_scope.scope, file) {
            Err(error) => invalid(&error.to_string()),
            Ok(_) if !lacking.is_empty() => {
                leaf(LeafState::Waiting, &format!("needs {}", list(&lacking, 8)), next)
            }
            Ok(wanted) => (leaf(LeafState::Ready, "", None).0, Some(wanted)),
        }
    }

    fn awaits_only_a_run(&self, branch: &LedgerFile) -> bool {
        let mut gates = self.gates(branch);
        gates.all(|gate| gate.reason != Reason::ChildUnmet && !gate.state.is_handoff())
    }

    fn is_leased(&self, leaf: &str) -> bool {
        self.leases.of(&self.plan_scope.scope.id, leaf).is_some()
    }
}

/// For each leaf that a wave waits for, that wave's id and, while it is open, its next command.
pub(crate) type Awaited<'a> = HashMap<&'a str, (&'a str, Option<Next>)>;

/// A leaf, as the plan and the ledgers know it. One of the two may not.
pub(crate) struct Entry<'a> {
    pub name: String,
    pub row: Option<&'a Row>,
    pub file: Option<&'a LedgerFile>,
}
