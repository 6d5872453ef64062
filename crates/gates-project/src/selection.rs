//! The ledgers that one command is about.

use std::collections::{BTreeSet, HashMap, HashSet};

use gates_core::{Assessment, Diagnostic, Facts, Gate, Kind, Ledger, assess};

use crate::history::unit_of;
use crate::{Error, LedgerFile, Project, Scope};

/// Which ledgers would be in a selection if they existed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Extent {
    Everything,
    Scope(String),
    Named,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Pick {
    All,
    Only(HashSet<String>),
    /// Loaded only because another ledger's CHILDREN name it.
    Child,
}

/// Loaded ledgers, with which of their gates were asked about.
#[derive(Clone, Debug)]
pub struct Selection {
    files: Vec<LedgerFile>,
    picks: Vec<Pick>,
    by_path: HashMap<String, usize>,
    unreadable: Vec<Diagnostic>,
    /// What is said of files that look like ledgers and were not read.
    pub(crate) strays: Vec<Diagnostic>,
    extent: Extent,
    /// The units that have been left out as history.
    pub(crate) history: BTreeSet<String>,
}

impl Selection {
    pub(crate) fn new(extent: Extent) -> Self {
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
    pub fn files(&self) -> &[LedgerFile] {
        &self.files
    }

    /// The ledgers that were asked about, wholly or in part.
    pub fn asked(&self) -> impl Iterator<Item = &LedgerFile> {
        self.files
            .iter()
            .zip(&self.picks)
            .filter(|(_, pick)| **pick != Pick::Child)
            .map(|(file, _)| file)
    }

    /// The loaded ledger at `path`.
    pub fn file(&self, path: &str) -> Option<&LedgerFile> {
        self.by_path.get(path).map(|&index| &self.files[index])
    }

    /// The gates that were asked about, in order.
    pub fn gates(&self) -> impl Iterator<Item = (&LedgerFile, &Gate)> {
        let all =
            self.files.iter().flat_map(|file| file.ledger.gates().iter().map(move |g| (file, g)));
        all.filter(|(file, gate)| self.includes(&file.path, &gate.id))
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
            (None, Extent::Everything) => !self.history.contains(&unit_of(path)),
            (None, Extent::Scope(id)) => Scope::holding(path).is_some_and(|scope| scope.id == *id),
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
    pub(crate) fn may_be_empty(&self) -> bool {
        !self.history.is_empty() || self.asked().any(|file| file.ledger.gates().is_empty())
    }

    /// What keeps any of these ledgers from being read.
    pub fn errors(&self) -> Vec<Diagnostic> {
        let parsed = self.files.iter().flat_map(|file| {
            file.ledger
                .diagnostics()
                .iter()
                .filter(|d| d.is_error())
                .map(|d| d.clone().in_file(&file.path))
        });
        let strays = self.strays().filter(|stray| stray.is_error());
        self.unreadable.iter().chain(strays).cloned().chain(parsed).collect()
    }

    /// A file that CHILDREN names is read, wherever it lies.
    fn strays(&self) -> impl Iterator<Item = &Diagnostic> {
        self.strays.iter().filter(|stray| self.file(&stray.file).is_none())
    }

    /// Has each ledger that was named by its path run from the root if that is where it last ran.
    /// Says whether there was any.
    pub fn follow_evidence(&mut self, project: &Project) -> bool {
        let moved =
            self.files.iter_mut().filter(|file| file.named && file.last_ran_from_root(project));
        moved.map(|file| file.named = false).count() > 0
    }

    /// Takes a newer text of the ledger at `path`.
    pub fn refresh(&mut self, project: &Project, path: &str, ledger: Ledger) {
        let Some(&index) = self.by_path.get(path) else { return };
        let children =
            |ledger: &Ledger| ledger.gates().iter().any(|gate| !gate.children.is_empty());
        let has_children = children(&ledger) || children(&self.files[index].ledger);
        self.files[index].ledger = ledger;
        if has_children {
            self.load_children_of(project, index);
        }
    }

    /// Reads every ledger again. One that can no longer be read becomes an error.
    pub fn reload(&mut self, project: &Project) {
        for file in &mut self.files {
            match crate::files::read_up_to(&project.root().join(&file.path), Ledger::MAX_BYTES) {
                Ok(bytes) if bytes == file.ledger.as_bytes() => {}
                Ok(bytes) => file.ledger = Ledger::from_bytes(bytes),
                Err(error) => {
                    let lost =
                        Diagnostic::from(Error::io("read", &file.path)(error)).in_file(&file.path);
                    self.unreadable.retain(|earlier| *earlier != lost);
                    self.unreadable.push(lost);
                }
            }
        }
        if let Extent::Everything | Extent::Scope(_) = &self.extent {
            let paths = project.ledger_paths(None).unwrap_or_default();
            let added = paths.iter().filter(|path| self.file(path).is_none() && self.covers(path));
            let added: Vec<LedgerFile> = added.filter_map(|path| project.read(path).ok()).collect();
            added
                .into_iter()
                .filter(|f| !f.is_passed_over())
                .for_each(|file| self.add(file, Pick::All));
        }
        self.load_children(project);
    }

    /// Assesses the gates that were asked about.
    pub fn assess(&self, facts: &Facts) -> Assessment {
        self.narrow(self.assess_loaded(facts))
    }

    /// Assesses every loaded gate, asked about or not.
    pub fn assess_loaded(&self, facts: &Facts) -> Assessment {
        let mut assessment = assess(self.files.iter().map(|f| (f.path.as_str(), &f.ledger)), facts);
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
            match self.file(&caveat.ledger).and_then(|file| file.ledger.gate(&caveat.id)) {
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

    pub(crate) fn add(&mut self, file: LedgerFile, pick: Pick) {
        let Some(&index) = self.by_path.get(&file.path) else {
            self.by_path.insert(file.path.clone(), self.files.len());
            self.files.push(file);
            return self.picks.push(pick);
        };
        match (&mut self.picks[index], pick) {
            (Pick::Only(ids), Pick::Only(more)) => ids.extend(more),
            (Pick::All, _) | (_, Pick::Child) => {}
            (earlier, pick) => *earlier = pick,
        }
    }

    pub(crate) fn add_unreadable(&mut self, path: &str, error: Error) {
        self.unreadable.push(Diagnostic::from(error).in_file(path));
    }

    pub(crate) fn is_unreadable(&self, path: &str) -> bool {
        self.unreadable.iter().any(|diagnostic| diagnostic.file == path)
    }

    pub(crate) fn load_children(&mut self, project: &Project) {
        let mut index = 0;
        while index < self.files.len() {
            self.load_children_of(project, index);
            index += 1;
        }
    }

    fn load_children_of(&mut self, project: &Project, index: usize) {
        let parent = &self.files[index];
        let parents = parent.ledger.gates().iter().filter(|gate| !gate.children.is_empty());
        let resolved: HashMap<String, Vec<String>> = parents
            .map(|gate| {
                let paths = gate.children.iter().map(|name| child_path(project, parent, name));
                (gate.id.clone(), paths.collect())
            })
            .collect();
        let in_order: Vec<String> = parent
            .ledger
            .gates()
            .iter()
            .filter_map(|gate| resolved.get(&gate.id))
            .flatten()
            .cloned()
            .collect();
        for path in in_order {
            if self.file(&path).is_none()
                && let Ok(child) = project.read(&path)
            {
                self.add(child, Pick::Child);
            }
        }
        self.files[index].children = resolved;
    }
}

/// A child is a path from its parent's folder, or the stem of a ledger beside it or in its scope.
fn child_path(project: &Project, parent: &LedgerFile, name: &str) -> String {
    let file = project.root().join(&parent.path);
    let folder = file.parent().unwrap_or(project.root());
    let home = parent.scope().map_or(project.root().to_owned(), |s| project.root().join(s.folder));
    let name = name.replace('\\', "/");
    let places = [
        folder.join(&name),
        folder.join(format!("{name}.md")),
        home.join(format!("gates/{name}.md")),
        home.join(format!("{name}.md")),
    ];
    project.relative(places.iter().find(|place| place.is_file()).unwrap_or(&places[0]))
}
