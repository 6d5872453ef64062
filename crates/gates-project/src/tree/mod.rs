//! The work tree at one moment: its files, what they hold, and how it stands to its commits.
//!
//! Nothing is looked at until it is asked for, and then only once until [`Tree::refresh`].

mod history;
mod listing;
mod stamp;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, thread};

use gates_core::Glob;
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::history::Answers;
pub(crate) use self::history::{Changes, Origin, Position};
pub(crate) use self::listing::Listing;
use self::stamp::StatCache;
pub(crate) use self::stamp::{Sight, Stamp, mark, nanos_since_epoch};
use crate::{Error, Git, Project, Records, files, layout, names};

const STAT_CACHE: &str = "stat-cache";
const MEMO: &str = "examined-1";
const LISTING: &str = "listing-1";
/// A thread pays for itself from about this many files.
const FILES_PER_THREAD: usize = 1000;

/// All that has been looked at since the last refresh.
#[derive(Debug, Default)]
pub(crate) struct Moment {
    listing: Option<Arc<Listing>>,
    /// What each file of the listing holds.
    listed: Option<Arc<[Sight]>>,
    /// What the other paths hold.
    others: BTreeMap<String, Sight>,
    /// By folder, every file beneath it, ignored or not.
    beneath: HashMap<String, Arc<[String]>>,
}

impl Moment {
    /// What was at `path`, if that was looked at.
    pub(crate) fn get(&self, path: &str) -> Option<&Sight> {
        let listed = || self.listed.as_ref()?.get(self.listing.as_ref()?.position(path)?);
        self.others.get(path).or_else(listed)
    }

    /// Whether the work tree was listed, and `path` was not in it.
    pub(crate) fn did_not_list(&self, path: &str) -> bool {
        self.listing.as_ref().is_some_and(|listing| listing.position(path).is_none())
    }

    pub(crate) fn was_tracked(&self, path: &str) -> bool {
        self.listing.as_ref().is_some_and(|listing| listing.is_tracked(path))
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &String> {
        let listed = self.listing.iter().filter(|_| self.listed.is_some());
        listed.flat_map(|listing| &listing.files).chain(self.others.keys())
    }
}

#[derive(Debug)]
pub(crate) struct Tree<'p> {
    pub project: &'p Project,
    /// `None` outside git, or once it has turned out not to be installed.
    git: Option<&'p Git>,
    /// Where caches are kept, if there are any.
    store: Option<PathBuf>,
    /// Whether answers will be wanted again, so that it pays to note what they rest on.
    pub is_lasting: bool,
    cache: Option<StatCache>,
    /// A listing from before, which may still hold.
    earlier: Option<Arc<Listing>>,
    is_listing_new: bool,
    answers: Answers,
    /// The latest costly result with the mark of what it came from, as JSON, if it is not stored yet.
    memo: Option<Vec<u8>>,
    pub now: Moment,
}

impl<'p> Tree<'p> {
    pub(crate) fn new(project: &'p Project, records: &Records) -> Self {
        let store = records.folder_in_use();
        let (cache, earlier, is_listing_new, answers, memo, now) = Default::default();
        let (git, is_lasting) = (project.git(), store.is_some());
        Self { project, git, store, is_lasting, cache, earlier, is_listing_new, answers, memo, now }
    }

    pub(crate) fn git(&self) -> Option<&'p Git> {
        self.git
    }

    /// Goes on as if outside git if that is what `error` calls for, and says whether it was.
    pub(crate) fn does_without_git(&mut self, error: &Error) -> bool {
        self.git.take_if(|_| matches!(error, Error::NoGit)).is_some()
    }

    /// Forgets what has been seen, and returns it.
    pub(crate) fn refresh(&mut self) -> Moment {
        self.answers.doubt();
        self.earlier = self.now.listing.clone().or(self.earlier.take());
        std::mem::take(&mut self.now)
    }

    pub(crate) fn listing(&mut self) -> Result<Arc<Listing>, Error> {
        if let Some(listing) = &self.now.listing {
            return Ok(Arc::clone(listing));
        }
        let stored = || serde_json::from_slice(&self.stored(LISTING)).ok().map(Arc::new);
        let earlier = self.earlier.clone().or_else(stored);
        let listing = match earlier.filter(|listing| listing.holds(self.project.root())) {
            Some(listing) => listing,
            None => {
                self.is_listing_new = true;
                Arc::new(match Listing::take(self.project, self.git) {
                    Err(error) if self.does_without_git(&error) => {
                        Listing::take(self.project, None)?
                    }
                    taken => taken?,
                })
            }
        };
        Ok(Arc::clone(self.now.listing.insert(listing)))
    }

    /// What each file of the listing holds, in its order.
    pub(crate) fn listed(&mut self) -> Result<Arc<[Sight]>, Error> {
        if let Some(sights) = &self.now.listed {
            return Ok(Arc::clone(sights));
        }
        let listing = self.listing()?;
        tracing::debug!(files = listing.files.len(), "walked the tree");
        let sights = self.look_at_all(&listing.files);
        Ok(Arc::clone(self.now.listed.insert(sights.into())))
    }

    /// What is at the root-relative `path`.
    pub(crate) fn look(&mut self, path: &str) -> Sight {
        self.include(&[path.to_owned()]);
        self.now.get(path).cloned().unwrap_or_default()
    }

    /// Looks at those of `paths` that have not been looked at yet.
    pub(crate) fn include(&mut self, paths: &[String]) {
        let unseen: Vec<String> =
            paths.iter().filter(|path| self.now.get(path).is_none()).cloned().collect();
        if !unseen.is_empty() {
            let sights = self.look_at_all(&unseen);
            self.now.others.extend(unseen.into_iter().zip(sights));
        }
    }

    fn look_at_all(&mut self, paths: &[String]) -> Vec<Sight> {
        let mut cache =
            self.cache.take().unwrap_or_else(|| StatCache::from_bytes(&self.stored(STAT_CACHE)));
        let look = |some: &[String]| {
            Vec::from_iter(some.iter().map(|path| cache.look(self.project.root(), path)))
        };
        let sights = match paths.len() / FILES_PER_THREAD {
            0 | 1 => look(paths),
            most => thread::scope(|scope| {
                let threads = thread::available_parallelism().map_or(1, usize::from).min(most);
                let shares = paths.chunks(paths.len().div_ceil(threads));
                let workers: Vec<_> = shares.map(|some| scope.spawn(|| look(some))).collect();
                let ended = workers.into_iter().map(|worker| worker.join());
                ended
                    .flat_map(|sights| {
                        sights.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                    })
                    .collect()
            }),
        };
        paths.iter().zip(&sights).for_each(|(path, sight)| cache.learn(path, sight));
        self.cache = Some(cache);
        sights
    }

    /// The files that `glob` matches, ignored or not, and through linked folders.
    pub(crate) fn matching(&mut self, glob: &Glob) -> Result<Vec<String>, Error> {
        let files = match self.now.beneath.get(glob.base()) {
            Some(files) => Arc::clone(files),
            None => {
                let mut files = Vec::new();
                let is_folder = self.project.root().join(glob.base()).is_dir();
                match is_folder {
                    true => {
                        gather(self.project.root(), glob.base(), &mut HashSet::new(), &mut files)?
                    }
                    false => files.extend(
                        self.look(glob.base()).is_something().then(|| glob.base().to_owned()),
                    ),
                }
                Arc::clone(self.now.beneath.entry(glob.base().to_owned()).or_insert(files.into()))
            }
        };
        Ok(files.iter().filter(|path| glob.matches(path)).cloned().collect())
    }

    /// The files of one folder that a shell would put in the place of `glob`.
    pub(crate) fn expand(&self, glob: &Glob) -> Vec<String> {
        let items = listing::items_in(&self.project.root().join(glob.base())).unwrap_or_default();
        let files = items.iter().filter(|item| !item.is_folder && !item.name.starts_with('.'));
        files
            .map(|item| names::join(glob.base(), &item.name))
            .filter(|path| glob.matches(path))
            .collect()
    }

    /// Looks again at the files beneath the base of `glob`, which a check may just have built.
    pub(crate) fn forget_beneath(&mut self, glob: &Glob) {
        self.now.beneath.remove(glob.base());
        self.now.others.retain(|path, sight| sight.is_something() || !glob.matches(path));
    }

    /// The result that was last kept, if it came from `state`.
    pub(crate) fn memo<T: DeserializeOwned>(&self, state: u64) -> Option<T> {
        let stored = self.memo.clone().unwrap_or_else(|| self.stored(MEMO));
        let (mark, result): (u64, T) = serde_json::from_slice(&stored).ok()?;
        (mark == state).then_some(result)
    }

    pub(crate) fn keep_memo(&mut self, state: u64, result: &impl Serialize) {
        self.memo = serde_json::to_vec(&(state, result)).ok();
    }

    /// Stores what has been found out, so that it need not be asked or read again.
    pub(crate) fn store(&mut self, records: &mut Records) {
        let mut files = Vec::new();
        if let Some(cache) = self.cache.as_mut().filter(|cache| cache.has_news) {
            let is_wanted = |path: &str| {
                self.now.get(path).is_some() || self.project.root().join(path).exists()
            };
            files.push((STAT_CACHE, cache.to_bytes(is_wanted)));
            cache.has_news = false;
        }
        if self.is_listing_new && self.git == self.project.git() {
            let listing =
                self.now.listing.as_deref().and_then(|listing| serde_json::to_vec(listing).ok());
            files.extend(listing.map(|bytes| (LISTING, bytes)));
            self.is_listing_new = false;
        }
        files.extend(self.answers.news());
        files.extend(self.memo.take().map(|bytes| (MEMO, bytes)));
        if !files.is_empty() {
            records.update(|records| {
                files.iter().for_each(|(name, bytes)| records.write_file(name, bytes))
            });
            self.store = records.folder_in_use();
        }
    }

    fn stored(&self, name: &str) -> Vec<u8> {
        let file = self.store.as_ref().map(|folder| folder.join(name));
        file.and_then(|file| files::read_up_to(&file, 1 << 30).ok()).unwrap_or_default()
    }
}

impl Sight {
    pub(crate) fn is_something(&self) -> bool {
        self.content.is_some() || self.fault.is_some()
    }

    /// What the file at `path` holds. It is an error if it cannot be read.
    pub(crate) fn readable(&self, path: &str) -> Result<Option<gates_core::Content>, Error> {
        match &self.fault {
            Some(cause) => Err(Error::io("read", path)(std::io::Error::other(&**cause))),
            None => Ok(self.content),
        }
    }
}

/// Adds every file beneath `folder`. A linked folder is `entered` only once, so that loops end.
fn gather(
    root: &Path,
    folder: &str,
    entered: &mut HashSet<PathBuf>,
    files: &mut Vec<String>,
) -> Result<(), Error> {
    let full = root.join(names::path(folder));
    let items = listing::items_in(&full).map_err(Error::io("list", folder))?;
    let is_checkout = || Git::at(&full).is_some_and(|git| git.is_linked_work_tree());
    if !folder.is_empty() && items.iter().any(|item| item.name == ".git") && is_checkout() {
        return Ok(());
    }
    for item in items {
        let path = names::join(folder, &item.name);
        if layout::is_never_an_input(&path) {
            continue;
        }
        let target = item.is_link.then(|| fs::canonicalize(root.join(names::path(&path))).ok());
        let linked = target.flatten().filter(|real| real.is_dir() && !root.starts_with(real));
        match item.is_folder || linked.is_some_and(|real| entered.insert(real)) {
            true => gather(root, &path, entered, files)?,
            false => files.push(path),
        }
    }
    Ok(())
}
