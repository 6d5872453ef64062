//! The files and ledgers as a task found them.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use crate::Ledger;
use crate::baseline::{Agreed, Touch};

use super::{Observer, Since};
use crate::observe::origin::Origin;
use crate::observe::{Changes, Commit, Fault, LedgerAt, Version, Workspace, paths, places};

/// An origin, and how the work tree differs from it.
#[derive(Debug)]
pub(crate) struct Footing {
    pub origin: Origin,
    pub changes: Changes,
    /// What the ledgers that have changed held then.
    pub(super) ledgers: HashMap<String, Ledger>,
}

/// The ledgers that one commit touched, as it left them.
pub(super) struct Step {
    pub commit: String,
    pub ledgers: BTreeMap<String, Option<Ledger>>,
    pub archived: Vec<(String, Ledger)>,
}

impl<W: Workspace> Observer<'_, W> {
    /// The footing of a task that began at `commit` and made the `own` commits. `None` outside
    /// git, and before the first commit.
    pub(super) fn footing(
        &mut self,
        commit: &str,
        own: &[String],
    ) -> Result<Option<Rc<Footing>>, W::Error> {
        let key = (commit.to_owned(), own.to_vec());
        if let Some(known) = self.by_start.get(&key) {
            return Ok(known.clone());
        }
        let origin = match self.since {
            Since::Commit { .. } => Some(Origin::at(commit)),
            _ => self.inputs.tree.origin(commit, own)?,
        };
        let footing = origin.map(|origin| self.footing_at(origin)).transpose()?;
        self.by_start.insert(key, footing.clone());
        Ok(footing)
    }

    pub(super) fn footing_at(&mut self, origin: Origin) -> Result<Rc<Footing>, W::Error> {
        if let Some(known) = self.footings.iter().find(|known| known.origin == origin) {
            return Ok(Rc::clone(known));
        }
        let tree = &mut self.inputs.tree;
        let changes = tree.changes(&origin)?;
        let edited = changes
            .iter()
            .filter(|&(path, &touch)| touch != Touch::Added && places::is_ledger_place(path));
        let paths: Vec<&String> = edited.map(|(path, _)| path).collect();
        let texts = tree.ledgers(&Vec::from_iter(paths.iter().map(|path| origin.version(path))))?;
        let ledgers = paths
            .into_iter()
            .zip(texts)
            .filter_map(|(path, text)| Some((path.clone(), text?)))
            .collect();
        let footing = Rc::new(Footing { origin, changes, ledgers });
        self.footings.push(Rc::clone(&footing));
        Ok(footing)
    }

    /// What differs from the base branch, if there is one.
    pub(crate) fn base_branch(&mut self) -> Result<Option<Rc<Footing>>, W::Error> {
        let fork = self.position.fork.clone();
        fork.map_or(Ok(None), |fork| self.footing(&fork, &[]))
    }

    /// What is not committed.
    pub(super) fn footing_at_head(&mut self) -> Result<Option<Rc<Footing>>, W::Error> {
        let head = self.position.head.clone();
        head.map_or(Ok(None), |head| self.footing(&head, &[]))
    }

    /// The ledger at `path` as `footing` has it.
    pub(crate) fn agreed(&mut self, footing: &Footing, path: &str) -> Result<Agreed, W::Error> {
        let tree = &self.inputs.tree;
        let real = tree.real_path(path).map_or(path.to_owned(), |real| tree.relative(&real));
        let is_ordinary = real == path && places::is_ledger_place(path);
        let touch = footing.changes.get(path).or(footing.changes.get(&real));
        let then = match (touch, footing.ledgers.get(path)) {
            (Some(Touch::Added), _) => return Ok(Agreed::Absent),
            (_, Some(ledger)) => Some(ledger.clone()),
            (None, _) if is_ordinary => {
                return Ok(if self.is_committed(path)? {
                    Agreed::Unchanged
                } else {
                    Agreed::Absent
                });
            }
            _ if paths::is_outside(&real) => None,
            _ => self.inputs.tree.ledgers(&[footing.origin.version(&real)])?.pop().flatten(),
        };
        match (then, touch) {
            (Some(ledger), Some(_)) => Ok(Agreed::Was(Box::new(ledger))),
            (Some(_), None) => Ok(Agreed::Unchanged),
            (None, None) => Ok(Agreed::Absent),
            (None, Some(_)) => Err(Fault::Lost(footing.origin.version(path)).into()),
        }
    }

    /// Whether HEAD has a ledger at `path`, as it has not if git ignores it.
    fn is_committed(&mut self, path: &str) -> Result<bool, W::Error> {
        if self.committed.is_none() {
            self.committed = Some(self.inputs.tree.committed_ledgers()?);
        }
        Ok(self.committed.as_ref().is_some_and(|paths| paths.contains(path)))
    }

    /// The commits after `commit` that touch a ledger, oldest first.
    pub(super) fn commits_since(&mut self, commit: &str) -> Result<Vec<Commit>, W::Error> {
        let Some(head) = self.position.head.clone().filter(|head| head != commit) else {
            return Ok(Vec::new());
        };
        let named = self.selection.files().iter().map(|file| file.path());
        let elsewhere =
            named.filter(|path| !places::is_ledger_place(path) && !paths::is_outside(path));
        let places: Vec<&str> = places::PLACES.into_iter().chain(elsewhere).collect();
        self.inputs.tree.log(commit, &head, &places)
    }

    /// What each of those commits did to the ledgers that are `wanted`, and to the archive.
    pub(super) fn steps_since(
        &mut self,
        commit: &str,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Step>, W::Error> {
        let mut commits = self.commits_since(commit)?;
        commits.retain(|commit| commit.paths.iter().any(|path| wanted(path)));
        commits.iter_mut().for_each(|commit| {
            commit.paths.retain(|path| wanted(path) || places::is_archived(path))
        });
        let names = commits
            .iter()
            .flat_map(|commit| commit.paths.iter().map(|path| Version::new(&commit.id, path)));
        let mut texts = self.inputs.tree.ledgers(&Vec::from_iter(names))?.into_iter();
        let steps = commits.into_iter().map(|commit| {
            let touched = commit.paths.into_iter().zip(texts.by_ref());
            let (archived, ledgers): (BTreeMap<_, _>, _) =
                touched.partition(|(path, _)| places::is_archived(path));
            let archived =
                archived.into_iter().filter_map(|(path, ledger)| Some((path, ledger?))).collect();
            Step { commit: commit.id, ledgers, archived }
        });
        Ok(steps.collect())
    }
}
