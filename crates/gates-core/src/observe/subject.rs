//! The ledgers that one command is about.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{LedgerAt, places};
use crate::{Assessment, Diagnostic, Facts, Gate, Kind, Ledger, assess};

/// Which ledgers would be in a selection if they existed.
#[derive(Clone, Debug, PartialEq)]
pub enum Extent {
    Everything,
    Scope(String),
    Named,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Pick {
    All,
    Only(HashSet<String>),
    /// Loaded only because another ledger's CHILDREN name it.
    Child,
}

/// Loaded ledgers, with which of their gates were asked about.
#[derive(Clone, Debug)]
pub struct Subject<F> {
    files: Vec<F>,
    picks: Vec<Pick>,
    by_path: HashMap<String, usize>,
    unreadable: Vec<Diagnostic>,
    /// What is said of files that look like ledgers and were not read.
    pub strays: Vec<Diagnostic>,
    extent: Extent,
    /// The units that have been left out as history.
    pub history: BTreeSet<String>,
}

impl<F: LedgerAt> Subject<F> {
    pub fn new(extent: Extent) -> Self {
        Self {
            files: Vec::new(),
            picks: Vec::new(),
            by_path: HashMap::new(),
            unreadable: Vec::new(),
            strays: Vec::new(),
            extent,
            history: BTreeSet::new(),
        }
    }

    /// Every loaded ledger, children included.
    pub fn files(&self) -> &[F] {
        &self.files
    }

    /// The same, for newer texts. Their paths must stay as they are.
    pub fn files_mut(&mut self) -> &mut [F] {
        &mut self.files
    }

    /// Where among them the ledger at `path` is.
    pub fn position(&self, path: &str) -> Option<usize> {
        self.by_path.get(path).copied()
    }

    pub(super) fn ledger(&self, path: &str) -> Option<&Ledger> {
        self.file(path).map(F::ledger)
    }

    /// Every gate of every loaded ledger, asked about or not.
    pub(super) fn loaded_gates(&self) -> impl Iterator<Item = (&F, &Gate)> {
        self.files.iter().flat_map(|file| file.ledger().gates().iter().map(move |it| (file, it)))
    }

    /// The ledgers that were asked about, wholly or in part.
    pub fn asked(&self) -> impl Iterator<Item = &F> {
        self.files
            .iter()
            .zip(&self.picks)
            .filter(|(_, pick)| **pick != Pick::Child)
            .map(|(file, _)| file)
    }

    /// The loaded ledger at `path`.
    pub fn file(&self, path: &str) -> Option<&F> {
        self.by_path.get(path).map(|&index| &self.files[index])
    }

    /// The gates that were asked about, in order.
    pub fn gates(&self) -> impl Iterator<Item = (&F, &Gate)> {
        self.loaded_gates().filter(|(file, gate)| self.includes(file.path(), &gate.id))
    }

    /// Whether this gate was asked about.
    pub fn includes(&self, path: &str, id: &str) -> bool {
        match self.pick(path) {
            Some(Pick::Only(ids)) => ids.contains(id),
            _ => self.covers(path),
        }
    }

    /// Whether the whole ledger at `path` was asked about, or would have been if it existed.
    pub fn covers(&self, path: &str) -> bool {
        match (self.pick(path), &self.extent) {
            (Some(pick), _) => *pick == Pick::All,
            (None, Extent::Everything) => !self.history.contains(places::unit_of(path)),
            (None, Extent::Scope(id)) => places::scope_id(path) == Some(id),
            (None, Extent::Named) => false,
        }
    }

    /// Whether it was made without targets, and so holds whole scopes.
    pub fn is_whole(&self) -> bool {
        self.extent != Extent::Named
    }

    /// Whether it was made without targets or a scope.
    pub fn is_everything(&self) -> bool {
        self.extent == Extent::Everything
    }

    /// Whether it has good reason to hold no gate: history, or a ledger of amendments alone.
    pub(super) fn may_be_empty(&self) -> bool {
        !self.history.is_empty() || self.asked().any(|file| file.ledger().gates().is_empty())
    }

    /// What keeps any of these ledgers from being read.
    pub fn errors(&self) -> Vec<Diagnostic> {
        let parsed = self.files.iter().flat_map(|file| {
            file.ledger()
                .diagnostics()
                .iter()
                .filter(|d| d.is_error())
                .map(|d| d.clone().in_file(file.path()))
        });
        let strays = self.strays().filter(|stray| stray.is_error());
        self.unreadable.iter().chain(strays).cloned().chain(parsed).collect()
    }

    /// A file that CHILDREN names is read, wherever it lies.
    fn strays(&self) -> impl Iterator<Item = &Diagnostic> {
        self.strays.iter().filter(|stray| self.file(&stray.file).is_none())
    }

    /// Assesses the gates that were asked about.
    pub fn assess(&self, facts: &Facts) -> Assessment {
        self.narrow(self.assess_loaded(facts))
    }

    /// Assesses every loaded gate, asked about or not.
    pub fn assess_loaded(&self, facts: &Facts) -> Assessment {
        let mut assessment = assess(self.files.iter().map(|f| (f.path(), f.ledger())), facts);
        assessment.diagnostics.extend(self.unreadable.iter().chain(self.strays()).cloned());
        assessment
    }

    /// Leaves in `assessment` only what was asked about.
    pub fn narrow(&self, mut assessment: Assessment) -> Assessment {
        assessment.gates.retain(|status| {
            let wanted = match status.kind {
                Kind::Check | Kind::Children | Kind::Manual => {
                    self.includes(&status.ledger, &status.id)
                }
                // Touching a protected file taints every gate of its ledger.
                Kind::Path => self.pick(&status.ledger) != Some(&Pick::Child),
                _ => self.pick(&status.ledger).is_none_or(|pick| *pick == Pick::All),
            };
            let passed_over = !wanted && self.pick(&status.ledger) != Some(&Pick::Child);
            assessment.unselected += usize::from(passed_over);
            wanted
        });
        assessment.criteria.retain(|row| self.covers(&row.ledger));
        assessment.caveats.retain(|caveat| {
            match self.file(&caveat.ledger).and_then(|file| file.ledger().gate(&caveat.id)) {
                Some(gate) => {
                    self.pick(&caveat.ledger) == Some(&Pick::Child)
                        || self.includes(&caveat.ledger, &gate.id)
                }
                None => true,
            }
        });
        if assessment.gates.is_empty()
            && (assessment.partition.is_none() || self.files.is_empty())
            && !assessment.may_be_empty
            && !assessment.is_retired()
            && !assessment.diagnostics.iter().any(Diagnostic::is_error)
        {
            assessment.diagnostics.push(match &self.extent {
                Extent::Scope(id) => {
                    Diagnostic::error(format!("there is no ledger in a scope `{id}`"))
                }
                Extent::Named => Diagnostic::error("the gates that were named are gone"),
                Extent::Everything => {
                    Diagnostic::error("no ledger here: no GATES.md, gates/*.md or scope")
                        .with_help("`gates init` starts one")
                }
            });
        }
        assessment
    }

    fn pick(&self, path: &str) -> Option<&Pick> {
        self.by_path.get(path).map(|&index| &self.picks[index])
    }

    pub fn add(&mut self, file: F, pick: Pick) {
        let Some(&index) = self.by_path.get(file.path()) else {
            self.by_path.insert(file.path().to_owned(), self.files.len());
            self.files.push(file);
            return self.picks.push(pick);
        };
        match (&mut self.picks[index], pick) {
            (Pick::Only(ids), Pick::Only(more)) => ids.extend(more),
            (Pick::All, _) | (_, Pick::Child) => {}
            (earlier, pick) => *earlier = pick,
        }
    }

    /// Notes, once, why a file could not be read.
    pub fn add_unreadable(&mut self, why: Diagnostic) {
        self.unreadable.retain(|earlier| *earlier != why);
        self.unreadable.push(why);
    }

    pub(super) fn is_unreadable(&self, path: &str) -> bool {
        self.unreadable.iter().any(|diagnostic| diagnostic.file == path)
    }
}
