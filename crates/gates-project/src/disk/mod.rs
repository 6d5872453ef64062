//! Answers the questions of [`gates_core::observe`] from the disk and from git.

mod answers;
mod commits;
mod judging;
mod listing;
mod stamp;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::ScopedJoinHandle;

use gates_core::Criterion;
use gates_core::observe::{Files, Listing, Moment, Sight, Stamp, Store, Workspace};

use self::answers::Answers;
use self::listing::Survey;
use self::stamp::StatCache;
pub(crate) use self::stamp::{nanos_since_epoch, stamp_at};
use crate::{Config, Error, Git, LedgerFile, Project, Records, files, layout, names};

const STAT_CACHE: &str = "stat-cache";
const MEMO: &str = "examined-2";
const LISTING: &str = "listing-2";

#[derive(Debug)]
pub(crate) struct Disk<'p> {
    project: &'p Project,
    /// `None` outside git, or once it has turned out not to be installed.
    git: Option<&'p Git>,
    /// Where caches are kept, if there are any.
    store: Option<PathBuf>,
    /// Whether answers will be wanted again, so that it pays to note what they rest on.
    is_lasting: bool,
    cache: Option<StatCache>,
    /// The latest listing, which may still hold.
    survey: Option<Survey>,
    is_survey_new: bool,
    answers: Answers,
    /// What the tests' examination last gave, if that is not stored yet.
    memo: Option<Vec<u8>>,
}

impl<'p> Disk<'p> {
    pub(crate) fn new(project: &'p Project, records: &Records) -> Self {
        let store = records.folder_in_use();
        Self {
            project,
            git: project.git(),
            is_lasting: store.is_some(),
            store,
            cache: None,
            survey: None,
            is_survey_new: false,
            answers: Answers::default(),
            memo: None,
        }
    }

    pub(crate) fn project(&self) -> &'p Project {
        self.project
    }

    /// Whether the project is in a work tree, and git has turned out not to be installed.
    pub(crate) fn lacks_git(&self) -> bool {
        self.git != self.project.git()
    }

    /// Goes on as if outside git if that is what `error` calls for, and says whether it was.
    fn does_without_git(&mut self, error: &Error) -> bool {
        self.git.take_if(|_| matches!(error, Error::NoGit)).is_some()
    }

    /// Stores what has been found out by `now`, so that it need not be asked or read again.
    pub(crate) fn store(&mut self, now: &Moment, records: &mut Records) {
        let mut files = Vec::new();
        if let Some(cache) = self.cache.as_mut().filter(|cache| cache.has_news) {
            let root = self.project.root();
            let is_wanted = |path: &str| now.get(path).is_some() || root.join(path).exists();
            files.push((STAT_CACHE, cache.to_bytes(is_wanted)));
            cache.has_news = false;
        }
        if std::mem::take(&mut self.is_survey_new) && !self.lacks_git() {
            files.extend(serde_json::to_vec(&self.survey).map(|bytes| (LISTING, bytes)));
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

    fn full(&self, path: &str) -> PathBuf {
        self.project.root().join(names::path(path))
    }
}

/// What a thread gave. Its panic goes on in this one.
fn joined<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

impl Files for Disk<'_> {
    type Error = Error;

    fn root(&self) -> &Path {
        self.project.root()
    }

    fn extent(&self) -> &Path {
        self.project.git().map_or(self.root(), Git::extent)
    }

    fn relative(&self, full: &Path) -> String {
        self.project.relative(full)
    }

    fn real_path(&self, path: &str) -> Option<PathBuf> {
        files::real_path(&self.full(path)).ok()
    }

    fn stamp(&self, path: &str) -> Option<Stamp> {
        stamp_at(&self.full(path))
    }

    fn contents(&self, path: &str, limit: usize) -> Result<Option<Vec<u8>>, Error> {
        let full = self.full(path);
        match files::read_up_to(&full, limit) {
            Err(_) if !full.is_file() => Ok(None),
            bytes => bytes.map(Some).map_err(Error::io("read", path)),
        }
    }

    fn list(&mut self) -> Result<Arc<Listing>, Error> {
        let earlier =
            self.survey.take().or_else(|| serde_json::from_slice(&self.stored(LISTING)).ok());
        let survey = match earlier.filter(|survey| survey.holds(self.root())) {
            Some(survey) => survey,
            None => {
                self.is_survey_new = true;
                match Survey::take(self.project, self.git) {
                    Err(error) if self.does_without_git(&error) => {
                        Survey::take(self.project, None)?
                    }
                    taken => taken?,
                }
            }
        };
        Ok(Arc::clone(&self.survey.insert(survey).listing))
    }

    fn look_at(&mut self, paths: &[String]) -> Vec<Sight> {
        let cache =
            self.cache.take().unwrap_or_else(|| StatCache::from_bytes(&self.stored(STAT_CACHE)));
        self.cache.insert(cache).look_at(self.project.root(), paths)
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        layout::names_in(&self.full(folder)).unwrap_or_default()
    }

    fn files_in(&self, folder: &str) -> Vec<String> {
        let items = listing::items_in(&self.full(folder)).unwrap_or_default().into_iter();
        items.filter(|item| !item.is_folder).map(|item| item.name).collect()
    }

    fn files_beneath(&self, folder: &str) -> Result<Option<Vec<String>>, Error> {
        let mut files = Vec::new();
        let gather = || listing::gather(self.root(), folder, &mut HashSet::new(), &mut files);
        Ok(self.full(folder).is_dir().then(gather).transpose()?.map(|()| files))
    }

    fn doubt(&mut self) {
        self.answers.doubt();
    }

    fn expect_more(&mut self) {
        self.is_lasting = true;
    }
}

impl Workspace for Disk<'_> {
    type Records = Records;

    fn settings(&self) -> &Config {
        self.project.config()
    }

    fn read(&self, path: &str) -> Option<LedgerFile> {
        self.project.read(path).ok()
    }

    fn ledger_paths(&self) -> Result<Vec<String>, Error> {
        self.project.ledger_paths(None)
    }

    fn scope_folders(&self) -> Vec<String> {
        self.project.scopes().unwrap_or_default().into_iter().map(|scope| scope.folder).collect()
    }

    fn is_a_root(&self, folder: &str) -> bool {
        crate::project::holds_work(&self.full(folder))
    }

    fn can_hold(&self, path: &str) -> bool {
        self.project.can_hold(path)
    }

    fn criteria_at(&self, path: &str) -> Result<Vec<Criterion>, Error> {
        Ok(self.project.held_specification(path)?.criteria)
    }

    fn criteria_in(&self, text: String) -> Vec<Criterion> {
        gates_criteria::read(text).map(|read| read.criteria).unwrap_or_default()
    }
}
