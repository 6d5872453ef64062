//! Which files a pass depends on, and whether they still hold what they held.

mod by_products;
pub(crate) mod ledgers;
mod manifest;
mod stamp;
mod tree;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use gates_core::Gate;

use self::by_products::ByProducts;
pub(crate) use self::manifest::Manifest;
pub(crate) use self::stamp::Hash;
use self::tree::{Rules, Tree};
use crate::{Error, Globs, LedgerFile, Project, Records, layout};

const STAT_CACHE: &str = "stat-cache";
const RULES_KEY: &str = "walk-rules";

/// The contents of a gate's inputs at one moment.
#[derive(Clone, Debug)]
pub struct Fingerprint(pub(crate) Arc<Manifest>);

/// The globs that choose a gate's inputs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Choice {
    globs: Vec<String>,
    /// Whether they were asked for by name, and so may reach ignored files.
    explicit: bool,
}

impl Choice {
    pub(crate) fn named(globs: &[String]) -> Self {
        Self { globs: globs.to_vec(), explicit: true }
    }

    pub(crate) fn everything() -> Self {
        Self { globs: vec!["**".to_owned()], explicit: false }
    }

    pub(crate) fn of(file: &LedgerFile, gate: &Gate) -> Self {
        let written = gate.inputs.as_deref();
        if let Some(globs) =
            written.filter(|globs| globs.is_empty() || globs.iter().any(|g| !g.starts_with('!')))
        {
            return Self::named(globs);
        }
        let owned =
            Some(file.ledger.owns()).filter(|owns| file.is_leaf() && Globs::new(owns).is_ok());
        let mut globs = owned.map_or_else(|| Self::everything().globs, <[String]>::to_vec);
        globs.extend_from_slice(written.unwrap_or_default());
        Self { globs, explicit: false }
    }
}

/// The project's files, walked at most once until [`settle`](Self::settle), and only on demand.
#[derive(Debug)]
pub(crate) struct Inputs<'p> {
    project: &'p Project,
    cache: Option<Tree>,
    tree: Option<Tree>,
    by_products: ByProducts,
    /// Ledgers kept in places where none is looked for.
    pub other_ledgers: HashSet<String>,
    /// The ledgers whose gates may be running.
    pub loaded: HashSet<String>,
    manifests: HashMap<Choice, Arc<Manifest>>,
    changes: HashMap<(String, String), Vec<String>>,
}

impl<'p> Inputs<'p> {
    pub(crate) fn new(project: &'p Project) -> Self {
        Self {
            project,
            cache: None,
            tree: None,
            by_products: ByProducts::default(),
            other_ledgers: HashSet::new(),
            loaded: HashSet::new(),
            manifests: HashMap::new(),
            changes: HashMap::new(),
        }
    }

    pub(crate) fn is_ours(&self, path: &str) -> bool {
        layout::is_ours(path)
            || (!self.other_ledgers.is_empty() && self.other_ledgers.contains(path))
    }

    /// Walks the tree now, before a run can write to it.
    pub(crate) fn prepare(&mut self, records: &mut Records) {
        let rules = self.project.git().map(Rules::ask).unwrap_or_default();
        if rules != records.get(RULES_KEY).unwrap_or_default() {
            records.update(|records| records.put(RULES_KEY, &rules));
            self.tree = None;
            self.manifests.clear();
        }
        let mut tree = self.take_tree(records);
        for path in self.by_products.0.keys() {
            _ = tree.position(path).map(|position| tree.hash(self.project.root(), position));
        }
        self.tree = Some(tree);
    }

    /// Walks again after a run, and takes the untracked files that changed as its by-products.
    pub(crate) fn settle(&mut self, records: &mut Records) {
        self.manifests.clear();
        self.changes.clear();
        let Some(before) = self.tree.take() else { return };
        let mut after =
            Tree::scan(self.project, &records.get(RULES_KEY).unwrap_or_default(), &before);
        let updates = self.by_products.after_run(self.project, &before, &mut after, &self.loaded);
        if !updates.is_empty() {
            self.by_products = records.update(|records| {
                let mut all: ByProducts = records.get(by_products::KEY).unwrap_or_default();
                for (path, entry) in updates {
                    // Another checker got there first, and may have seen the file when it was whole.
                    let theirs =
                        all.0.get(&path).filter(|&now| Some(now) != self.by_products.0.get(&path));
                    if theirs.is_some_and(|theirs| {
                        theirs.left == after.hash_now(self.project.root(), &path)
                    }) {
                        continue;
                    }
                    _ = entry.map_or(all.0.remove(&path), |entry| all.0.insert(path, entry));
                }
                records.put(by_products::KEY, &all);
                all
            });
        }
        self.tree = Some(after);
    }

    /// Stores what has been hashed, so that it need not be read again.
    pub(crate) fn store_cache(&mut self, records: &mut Records) {
        if let Some(tree) = self.tree.as_mut().filter(|tree| tree.has_news) {
            records.update(|records| records.write_file(STAT_CACHE, &tree.to_cache()));
            tree.has_news = false;
        }
    }

    pub(crate) fn manifest(
        &mut self,
        records: &Records,
        choice: &Choice,
    ) -> Result<Arc<Manifest>, Error> {
        if let Some(known) = self.manifests.get(choice) {
            return Ok(Arc::clone(known));
        }
        let globs = Globs::new(&choice.globs)?;
        let manifest = Arc::new(match globs.included.is_empty() {
            true => Manifest::new(std::iter::empty(), Vec::new()),
            false => self.list(records, &globs, choice.explicit),
        });
        self.manifests.insert(choice.clone(), Arc::clone(&manifest));
        Ok(manifest)
    }

    /// The files that `globs` name, with what they really hold. Ledgers are left out.
    pub(crate) fn files(&mut self, records: &Records, globs: &[String]) -> BTreeMap<String, Hash> {
        let Ok(manifest) = self.manifest(records, &Choice::named(globs)) else {
            return BTreeMap::new();
        };
        let settings = Globs::new(globs).is_ok_and(|globs| globs.matches(crate::config::FILE));
        let paths = manifest::files_in(&manifest.bytes)
            .into_keys()
            .chain(settings.then_some(crate::config::FILE));
        paths.filter_map(|path| Some((path.to_owned(), self.hash_now(records, path)?))).collect()
    }

    /// What one file holds now. This walks nothing.
    pub(crate) fn hash_now(&mut self, records: &Records, path: &str) -> Option<Hash> {
        let known = match &self.tree {
            Some(tree) => tree,
            None => self.cache.get_or_insert_with(|| load_cache(records)),
        };
        known.hash_now(self.project.root(), path)
    }

    /// The files that differ between the manifest with digest `then` and `now`.
    pub(crate) fn changes(&mut self, records: &Records, then: &str, now: &Manifest) -> Vec<String> {
        if then == now.digest {
            return Vec::new();
        }
        let key = (then.to_owned(), now.digest.clone());
        if let Some(known) = self.changes.get(&key) {
            return known.clone();
        }
        let Some(stored) = records.blob(then) else { return vec!["its inputs".to_owned()] };
        let (old, new) = (manifest::files_in(&stored), manifest::files_in(&now.bytes));
        let differs = |path: &&str| {
            let held = old.get(path).copied();
            // Another checker may have noted a by-product only after this run had listed it.
            let is_left_by_run = || {
                self.by_products.0.get(*path).is_some_and(|known| {
                    known.left == held && known.counts_as == new.get(path).copied()
                })
            };
            held != new.get(path).copied() && !self.is_ours(path) && !is_left_by_run()
        };
        let paths: BTreeSet<&str> = old.keys().chain(new.keys()).copied().filter(differs).collect();
        self.changes.entry(key).or_insert(paths.into_iter().map(str::to_owned).collect()).clone()
    }

    fn take_tree(&mut self, records: &Records) -> Tree {
        self.tree.take().unwrap_or_else(|| {
            self.by_products = records.get(by_products::KEY).unwrap_or_default();
            let cache = self.cache.take().unwrap_or_else(|| load_cache(records));
            Tree::scan(self.project, &records.get(RULES_KEY).unwrap_or_default(), &cache)
        })
    }

    fn list(&mut self, records: &Records, globs: &Globs, explicit: bool) -> Manifest {
        let root = self.project.root();
        let mut tree = self.take_tree(records);
        let (mut chosen, mut beyond, mut unmatched) = (Vec::new(), Vec::new(), Vec::new());
        for glob in &globs.included {
            let (wanted, before) =
                (|path: &str| glob.matches(path) && !globs.excludes(path), chosen.len());
            for position in tree.beneath(glob.base()) {
                let path = &tree.entries[position].path;
                if wanted(path) && !self.is_ours(path) {
                    let holds = Some(tree.hash(root, position));
                    let counts_as = self.by_products.effective(&tree.entries[position].path, holds);
                    chosen.extend(counts_as.map(|hash| (position, hash)));
                }
            }
            let deleted_by_runs = self.by_products.0.iter().filter(|(path, known)| {
                known.left.is_none() && wanted(path) && tree.position(path).is_none()
            });
            beyond.extend(
                deleted_by_runs.filter_map(|(path, known)| Some((path.clone(), known.counts_as?))),
            );
            if explicit && chosen.len() == before {
                // It names only ignored files or by-products, so those are what it means.
                let all = Tree::scan_all(root, glob.base(), &tree).entries;
                let mut matching =
                    all.into_iter().filter(|entry| glob.matches(&entry.path)).peekable();
                unmatched.extend(matching.peek().is_none().then(|| glob.written.clone()));
                let counted =
                    matching.filter(|entry| wanted(&entry.path) && !self.is_ours(&entry.path));
                beyond.extend(
                    counted
                        .map(|mut entry| (entry.hashed(root).0, entry.path))
                        .map(|(h, p)| (p, h)),
                );
            }
        }
        let walked =
            chosen.iter().map(|&(position, hash)| (tree.entries[position].path.as_str(), hash));
        let mut files: Vec<(&str, Hash)> =
            walked.chain(beyond.iter().map(|(p, h)| (p.as_str(), *h))).collect();
        files.sort();
        files.dedup();
        let manifest = Manifest::new(files.into_iter(), unmatched);
        self.tree = Some(tree);
        manifest
    }
}

fn load_cache(records: &Records) -> Tree {
    Tree::from_cache(&records.read_file(STAT_CACHE).unwrap_or_default())
}
