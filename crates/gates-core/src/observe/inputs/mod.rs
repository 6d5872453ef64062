//! Which files a pass depends on, and whether they still hold what they held.

mod freshness;
mod ledgers;
mod manifest;
mod named;
mod writes;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::{ByProducts, Gate, GlobList};

use self::manifest::Entry;
pub(crate) use self::manifest::{Manifest, files_in};
pub(crate) use self::named::Named;
pub(crate) use self::writes::Disturbance;
use super::{Fault, LedgerAt, Recall, Sight, Tree, Workspace, places};

const BY_PRODUCTS: &str = "by-products";

/// The contents of a gate's inputs at one moment.
#[derive(Debug)]
pub struct Print {
    pub(super) choice: Choice,
    pub(super) manifest: Arc<Manifest>,
    pub(super) named: Named,
    /// When the last of all these files changed.
    pub(super) newest: u64,
}

/// The globs that choose a gate's inputs. The default is the whole work tree.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Choice {
    source: Source,
    globs: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Source {
    /// What git does not ignore. The globs only exclude.
    #[default]
    WorkTree,
    /// The part of that which a leaf owns, if it owns any.
    Owned,
    /// Whatever the globs match.
    Globs,
}

impl Choice {
    pub(crate) fn of(file: &impl LedgerAt, gate: &Gate) -> Self {
        let written = gate.inputs.clone().unwrap_or_default();
        let only_excludes = !written.is_empty() && written.iter().all(|glob| glob.starts_with('!'));
        if gate.inputs.is_some() && !only_excludes {
            Self { source: Source::Globs, globs: written }
        } else if file.is_leaf() && GlobList::new(file.ledger().owns()).is_ok() {
            Self { source: Source::Owned, globs: [file.ledger().owns(), &written].concat() }
        } else {
            Self { source: Source::WorkTree, globs: written }
        }
    }

    /// `INPUTS: none`.
    pub(crate) fn nothing() -> Self {
        Self { source: Source::Globs, globs: Vec::new() }
    }

    /// Whether INPUTS names the files.
    pub(crate) fn is_explicit(&self) -> bool {
        self.source == Source::Globs
    }
}

/// The work tree as gates depend on it.
#[derive(Debug)]
pub(crate) struct Inputs<W> {
    pub tree: Tree<W>,
    by_products: ByProducts,
    /// Whether checks are running, so that by-products may hold anything.
    pub is_mid_run: bool,
    /// Ledgers kept in places where none is looked for.
    pub other_ledgers: HashSet<String>,
    /// The files that our own output has gone to.
    pub outputs: HashSet<String>,
    /// By folder, whether it is the root of another project.
    neighbours: HashMap<String, bool>,
    manifests: HashMap<Choice, Arc<Manifest>>,
    /// The manifests that runs have been bound to, by digest.
    bound: HashMap<String, Arc<Manifest>>,
    differences: HashMap<[String; 2], Vec<String>>,
}

impl<W: Workspace> Inputs<W> {
    pub(crate) fn new(workspace: W, records: &W::Records) -> Self {
        Self {
            tree: Tree::new(workspace),
            by_products: records.get(BY_PRODUCTS).unwrap_or_default(),
            is_mid_run: false,
            other_ledgers: HashSet::new(),
            outputs: HashSet::new(),
            neighbours: HashMap::new(),
            manifests: HashMap::new(),
            bound: HashMap::new(),
            differences: HashMap::new(),
        }
    }

    /// Whether `path` is a ledger, a plan or the settings of any project in the work tree.
    pub(crate) fn is_ours(&mut self, path: &str) -> bool {
        places::is_ours(path)
            || (!self.other_ledgers.is_empty() && self.other_ledgers.contains(path))
            || places::root_if_ours(path).is_some_and(|folder| {
                let is_a_root = || self.tree.is_a_root(folder);
                *self.neighbours.entry(folder.to_owned()).or_insert_with(is_a_root)
            })
    }

    /// Whether `path` is no input unless it is asked for.
    pub(crate) fn is_left_out(&mut self, path: &str) -> bool {
        let is_noise = self.outputs.contains(path) || places::is_an_agents_own(path);
        self.is_ours(path)
            || (is_noise && !self.tree.listing().is_ok_and(|all| all.is_tracked(path)))
    }

    pub(crate) fn is_by_product(&self, path: &str) -> bool {
        self.by_products.contains(path)
    }

    /// Those of `paths`, which git does not ignore, that `choice` covers.
    pub(crate) fn covered<'a>(
        &mut self,
        choice: &Choice,
        paths: impl Iterator<Item = &'a String>,
    ) -> Result<Vec<String>, W::Error> {
        let globs = GlobList::new(&choice.globs)?;
        let is_whole = self.is_whole_tree(choice, &globs)?;
        let chosen =
            paths.filter(|path| if is_whole { !globs.excludes(path) } else { globs.matches(path) });
        let chosen = chosen.filter(|path| !path.split('/').any(places::is_never_an_input));
        Ok(chosen
            .filter(|path| !self.is_left_out(path) && !self.is_by_product(path))
            .cloned()
            .collect())
    }

    fn is_whole_tree(&mut self, choice: &Choice, globs: &GlobList) -> Result<bool, W::Error> {
        Ok(match choice.source {
            Source::WorkTree => true,
            Source::Owned => !self
                .tree
                .listing()?
                .files
                .iter()
                .any(|path| globs.matches(path) && !places::is_ours(path)),
            Source::Globs => false,
        })
    }

    pub(crate) fn manifest(&mut self, choice: &Choice) -> Result<Arc<Manifest>, W::Error> {
        if let Some(known) = self.manifests.get(choice) {
            return Ok(Arc::clone(known));
        }
        let globs = GlobList::new(&choice.globs)?;
        let manifest = match choice.source {
            Source::Globs => self.of_globs(&globs)?,
            _ if self.is_whole_tree(choice, &globs)? => {
                self.of_listing(|path| !globs.excludes(path), |path| !globs.excludes(path))?
            }
            _ => self.of_listing(
                |path| globs.matches(path),
                |path| globs.included().iter().any(|glob| glob.may_reach(path)),
            )?,
        };
        Ok(Arc::clone(self.manifests.entry(choice.clone()).or_insert(Arc::new(manifest))))
    }

    fn of_listing(
        &mut self,
        wants: impl Fn(&str) -> bool,
        wants_folder: impl Fn(&str) -> bool,
    ) -> Result<Manifest, W::Error> {
        let (listing, sights) = (self.tree.listing()?, self.tree.listed()?);
        if let Some((folder, cause)) =
            listing.unreadable.iter().find(|(folder, _)| wants_folder(folder))
        {
            let (path, cause) = (folder.clone(), cause.clone());
            return Err(Fault::Unreadable { action: "list", path, cause }.into());
        }
        let unlisted = self.by_products.paths().filter(|path| !listing.has(path));
        let mut deleted_by_runs: Vec<String> = unlisted.map(str::to_owned).collect();
        deleted_by_runs.retain(|path| !self.tree.look(path).is_something());
        let nothing = Sight::default();
        let files = listing
            .files
            .iter()
            .zip(sights.iter())
            .chain(deleted_by_runs.iter().map(|path| (path, &nothing)));
        let mut entries = Vec::with_capacity(listing.files.len());
        for (path, sight) in files {
            if wants(path) && !self.is_left_out(path) {
                entries.extend(self.entry(path, sight)?);
            }
        }
        Ok(Manifest::new(entries, Vec::new()))
    }

    fn of_globs(&mut self, globs: &GlobList) -> Result<Manifest, W::Error> {
        let matches = globs.included().iter().map(|glob| self.tree.matching(glob));
        let matches = matches.collect::<Result<Vec<_>, _>>()?;
        let (mut entries, mut unmatched) = (Vec::new(), Vec::new());
        for (glob, paths) in globs.included().iter().zip(&matches) {
            unmatched.extend(paths.is_empty().then(|| glob.written().to_owned()));
            self.tree.include(paths);
            let wanted: Vec<&String> =
                paths.iter().filter(|path| !globs.excludes(path) && !self.is_ours(path)).collect();
            // A glob that names only by-products means those.
            let means_by_products = wanted.iter().all(|path| self.is_by_product(path));
            for path in wanted {
                let sight = self.tree.look(path);
                entries.extend(match means_by_products {
                    true => {
                        sight.readable(path)?.map(|content| Entry { path, content, changed: 0 })
                    }
                    false => self.entry(path, &sight)?,
                });
            }
        }
        Ok(Manifest::new(entries, unmatched))
    }

    /// What the file at `path` counts as, if it counts as a file.
    fn entry<'a>(&self, path: &'a str, sight: &Sight) -> Result<Option<Entry<'a>>, W::Error> {
        let holds = sight.readable(path)?;
        let (content, changed) = match self.is_by_product(path) {
            false => (holds, sight.stamp.changed),
            true if self.is_mid_run => (self.by_products.during_a_run(path, holds), 0),
            true => (self.by_products.effective(path, holds), 0),
        };
        Ok(content.map(|content| Entry { path, content, changed }))
    }

    /// What `choice` and `named` stand for now. A glob that matches nothing is an error.
    pub(crate) fn print(&mut self, choice: Choice, named: Named) -> Result<Print, W::Error> {
        let mut manifest = self.manifest(&choice)?;
        if !manifest.unmatched.is_empty() {
            // An earlier gate may just have built it.
            GlobList::new(&manifest.unmatched)?
                .included()
                .iter()
                .for_each(|glob| self.tree.forget_beneath(glob));
            self.manifests.remove(&choice);
            manifest = self.manifest(&choice)?;
        }
        if let Some(glob) = manifest.unmatched.first() {
            let cause = "in INPUTS matches no file".to_owned();
            return Err(crate::GlobError { glob: glob.clone(), cause }.into());
        }
        self.bound.insert(manifest.digest.clone(), Arc::clone(&manifest));
        Ok(Print { newest: manifest.newest.max(self.newest_of(&named)), choice, manifest, named })
    }
}
