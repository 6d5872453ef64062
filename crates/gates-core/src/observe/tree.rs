//! The work tree at one moment. Nothing is looked at until it is asked for, and then only once
//! until [`Tree::refresh`].

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::{Deref, DerefMut};
use std::path::Path;
use std::sync::Arc;

use super::{Changes, Files, LARGEST_READ, Listing, Sight, Workspace, paths, places};
use crate::{Amendment, Glob};

/// A short stand-in for `value`, by which a cache can tell that it is still the same.
pub fn mark(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// All that has been looked at since the last refresh.
#[derive(Debug, Default)]
pub struct Moment {
    listing: Option<Arc<Listing>>,
    /// A glimpse of each file of the listing, until they are read.
    glimpsed: Option<Vec<Sight>>,
    /// What each file of the listing holds.
    listed: Option<Arc<Vec<Sight>>>,
    /// What the other paths hold.
    others: BTreeMap<String, Sight>,
    /// By folder, every file beneath it, ignored or not.
    beneath: HashMap<String, Arc<[String]>>,
}

impl Moment {
    pub fn listing<F: Files>(&mut self, files: &mut F) -> Result<Arc<Listing>, F::Error> {
        let listing = self.listing.clone().map_or_else(|| files.list(), Ok)?;
        Ok(Arc::clone(self.listing.insert(listing)))
    }

    /// Each file of the listing in its order, with its stamp, and perhaps not what it holds.
    pub fn glimpsed<F: Files>(&mut self, files: &mut F) -> Result<&[Sight], F::Error> {
        let listing = self.listing(files)?;
        Ok(match &self.listed {
            Some(listed) => listed,
            None => self.glimpsed.get_or_insert_with(|| files.glimpse(&listing.files)),
        })
    }

    /// What each file of the listing holds, in its order.
    fn listed<F: Files>(&mut self, files: &mut F) -> Result<Arc<Vec<Sight>>, F::Error> {
        let listing = self.listing(files)?;
        Ok(Arc::clone(self.listed.get_or_insert_with(|| {
            let mut sights = self.glimpsed.take().unwrap_or_else(|| files.glimpse(&listing.files));
            files.read_into(&listing.files, &mut sights);
            Arc::new(sights)
        })))
    }

    /// What was at `path`, if that was looked at.
    pub fn get(&self, path: &str) -> Option<&Sight> {
        let listed = || self.listed.as_ref()?.get(self.listing.as_ref()?.position(path)?);
        self.others.get(path).or_else(listed)
    }

    /// Whether the work tree was listed, and `path` was not in it.
    pub(super) fn did_not_list(&self, path: &str) -> bool {
        self.listing.as_ref().is_some_and(|listing| !listing.has(path))
    }

    pub(super) fn was_tracked(&self, path: &str) -> bool {
        self.listing.as_ref().is_some_and(|listing| listing.is_tracked(path))
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &String> {
        let listed = self.listing.iter().filter(|_| self.listed.is_some());
        listed.flat_map(|listing| &listing.files).chain(self.others.keys())
    }
}

/// A workspace, with what has been seen of its files.
#[derive(Debug)]
pub struct Tree<W> {
    pub workspace: W,
    pub now: Moment,
}

impl<W> Deref for Tree<W> {
    type Target = W;

    fn deref(&self) -> &W {
        &self.workspace
    }
}

impl<W> DerefMut for Tree<W> {
    fn deref_mut(&mut self) -> &mut W {
        &mut self.workspace
    }
}

impl<W: Workspace> Tree<W> {
    pub fn new(workspace: W) -> Self {
        Self { workspace, now: Moment::default() }
    }

    /// Forgets what has been seen, and returns it.
    pub(super) fn refresh(&mut self) -> Moment {
        self.workspace.doubt();
        std::mem::take(&mut self.now)
    }

    pub(super) fn listing(&mut self) -> Result<Arc<Listing>, W::Error> {
        self.now.listing(&mut self.workspace)
    }

    pub(super) fn listed(&mut self) -> Result<Arc<Vec<Sight>>, W::Error> {
        self.now.listed(&mut self.workspace)
    }

    /// What the work tree has that `commit` had not.
    pub(super) fn changes_since(&mut self, commit: &str) -> Result<Changes, W::Error> {
        self.workspace.changes_from(commit, &mut self.now)
    }

    /// Whether the file at `path` is absent only because a sparse checkout leaves it out.
    pub(super) fn is_left_out(&mut self, path: &str) -> Result<bool, W::Error> {
        self.workspace.is_sparse_at(path, &mut self.now)
    }

    pub(super) fn look(&mut self, path: &str) -> Sight {
        self.include(&[path.to_owned()]);
        self.now.get(path).cloned().unwrap_or_default()
    }

    /// Looks at those of `paths` that have not been looked at yet.
    pub(super) fn include(&mut self, paths: &[String]) {
        let unseen: Vec<String> =
            paths.iter().filter(|path| self.now.get(path).is_none()).cloned().collect();
        if !unseen.is_empty() {
            let mut sights = self.glimpse(&unseen);
            self.workspace.read_into(&unseen, &mut sights);
            self.now.others.extend(unseen.into_iter().zip(sights));
        }
    }

    /// The files that `glob` matches, ignored or not, and through linked folders.
    pub(super) fn matching(&mut self, glob: &Glob) -> Result<Vec<String>, W::Error> {
        let base = glob.base();
        if !self.now.beneath.contains_key(base) {
            let files = self.workspace.files_beneath(base)?.unwrap_or_else(|| {
                Vec::from_iter(self.look(base).is_something().then(|| base.to_owned()))
            });
            self.now.beneath.insert(base.to_owned(), files.into());
        }
        let files = self.now.beneath.get(base).into_iter().flat_map(|files| files.iter());
        Ok(files.filter(|path| glob.matches(path)).cloned().collect())
    }

    /// The files of one folder that a shell would put in the place of `glob`.
    pub(super) fn expand(&self, glob: &Glob) -> Vec<String> {
        let names = self.files_in(glob.base()).into_iter().filter(|name| !name.starts_with('.'));
        names.map(|name| paths::join(glob.base(), &name)).filter(|it| glob.matches(it)).collect()
    }

    /// Looks again at the files beneath the base of `glob`, which a check may just have built.
    pub(super) fn forget_beneath(&mut self, glob: &Glob) {
        self.now.beneath.remove(glob.base());
        self.now.others.retain(|path, sight| sight.is_something() || !glob.matches(path));
    }

    /// What the file at `path` holds, if there is one.
    pub(super) fn bytes(&self, path: &str) -> Result<Option<Vec<u8>>, W::Error> {
        self.contents(path, LARGEST_READ)
    }

    /// What an amendment of the file at `path`, as it is now, is bound to.
    pub fn seal(&self, path: &str) -> Result<String, W::Error> {
        Ok(Amendment::seal_of(self.bytes(path)?.as_deref()))
    }

    /// The path from the root of the file at `full`, if that is in the work tree.
    pub(super) fn locate(&self, full: &Path) -> Option<String> {
        let inside = |path: &Path| Some(paths::slashed(path.strip_prefix(self.extent()).ok()?));
        let path = paths::from_folder(&inside(self.root())?, inside(&paths::normalize(full))?);
        Some(path).filter(|path| !path.is_empty() && !path.contains(places::LOCAL))
    }
}
