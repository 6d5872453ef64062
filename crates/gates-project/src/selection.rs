//! The ledgers that one command is about, and the reading of them again.

use std::collections::HashMap;

use gates_core::observe::{LedgerAt, Pick, Subject};
use gates_core::{Assessment, Diagnostic, Facts, Gate, Ledger};

use crate::{Error, LedgerFile, Project};

/// Loaded ledgers, with which of their gates were asked about.
#[derive(Clone, Debug)]
pub struct Selection(pub(crate) Subject<LedgerFile>);

impl Selection {
    /// Every loaded ledger, children included.
    pub fn files(&self) -> &[LedgerFile] {
        self.0.files()
    }

    /// The ledgers that were asked about, wholly or in part.
    pub fn asked(&self) -> impl Iterator<Item = &LedgerFile> {
        self.0.asked()
    }

    /// The loaded ledger at `path`.
    pub fn file(&self, path: &str) -> Option<&LedgerFile> {
        self.0.file(path)
    }

    /// The gates that were asked about, in order.
    pub fn gates(&self) -> impl Iterator<Item = (&LedgerFile, &Gate)> {
        self.0.gates()
    }

    /// Whether this gate was asked about.
    pub fn includes(&self, path: &str, id: &str) -> bool {
        self.0.includes(path, id)
    }

    /// Whether the whole ledger at `path` was asked about, or would have been if it existed.
    pub fn covers(&self, path: &str) -> bool {
        self.0.covers(path)
    }

    /// Whether it was made without targets, and so holds whole scopes.
    pub fn is_whole(&self) -> bool {
        self.0.is_whole()
    }

    /// Whether it was made without targets or a scope.
    pub fn is_everything(&self) -> bool {
        self.0.is_everything()
    }

    /// What keeps any of these ledgers from being read.
    pub fn errors(&self) -> Vec<Diagnostic> {
        self.0.errors()
    }

    /// Assesses the gates that were asked about.
    pub fn assess(&self, facts: &Facts) -> Assessment {
        self.0.assess(facts)
    }

    /// Assesses every loaded gate, asked about or not.
    pub fn assess_loaded(&self, facts: &Facts) -> Assessment {
        self.0.assess_loaded(facts)
    }

    /// Leaves in `assessment` only what was asked about.
    pub fn narrow(&self, assessment: Assessment) -> Assessment {
        self.0.narrow(assessment)
    }

    /// Has each ledger that was named by its path run from the root if that is where it last ran.
    /// Says whether there was any.
    pub fn follow_evidence(&mut self, project: &Project) -> bool {
        let shown = |folder: &str| project.relative(&project.root().join(folder));
        let files = self.0.files_mut().iter_mut();
        let moved = files.filter(|file| file.named && file.last_ran_from_root(shown));
        moved.map(|file| file.named = false).count() > 0
    }

    /// Takes a newer text of the ledger at `path`.
    pub fn refresh(&mut self, project: &Project, path: &str, ledger: Ledger) {
        let Some(index) = self.0.position(path) else { return };
        self.0.files_mut()[index].ledger = ledger;
        self.load_children_of(project, index);
    }

    /// Reads every ledger again. One that can no longer be read becomes an error.
    pub fn reload(&mut self, project: &Project) {
        for index in 0..self.files().len() {
            let LedgerFile { path, ledger, .. } = &mut self.0.files_mut()[index];
            match crate::files::read_up_to(&project.root().join(&*path), Ledger::MAX_BYTES) {
                Ok(bytes) if bytes == ledger.as_bytes() => {}
                Ok(bytes) => *ledger = Ledger::from_bytes(bytes),
                Err(error) => {
                    let path = path.clone();
                    self.add_unreadable(&path, Error::io("read", &path)(error));
                }
            }
        }
        if self.is_whole() {
            let paths = project.ledger_paths(None).unwrap_or_default();
            let added = paths.iter().filter(|path| self.file(path).is_none() && self.covers(path));
            let added = added.filter_map(|path| project.read(path).ok());
            for file in Vec::from_iter(added.filter(|file| !file.is_passed_over())) {
                self.0.add(file, Pick::All);
            }
        }
        self.load_children(project);
    }

    pub(crate) fn add_unreadable(&mut self, path: &str, error: Error) {
        self.0.add_unreadable(Diagnostic::from(error).in_file(path));
    }

    pub(crate) fn load_children(&mut self, project: &Project) {
        let mut index = 0;
        while index < self.files().len() {
            self.load_children_of(project, index);
            index += 1;
        }
    }

    fn load_children_of(&mut self, project: &Project, index: usize) {
        let parent = &self.files()[index];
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
                self.0.add(child, Pick::Child);
            }
        }
        self.0.files_mut()[index].children = resolved;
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
