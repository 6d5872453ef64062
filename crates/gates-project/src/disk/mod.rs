//! Answers the questions of [`gates_core::observe`] from the disk and from git.

mod answers;
mod caches;
mod commits;
mod hashes;
mod judging;
mod listing;
mod stamp;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::ScopedJoinHandle;

use gates_core::Criterion;
use gates_core::observe::{Files, Listing, Moment, Sight, Stamp, Workspace, names};

use self::answers::Answers;
use self::caches::Caches;
use self::hashes::Hashes;
use self::listing::Survey;
pub(crate) use self::stamp::{nanos_since_epoch, stamp_at};
use crate::{Config, Error, Git, LedgerFile, Project, Records, files, layout};

const HASHES: &str = "stat-cache-2";
const LISTING: &str = "listing-2";

#[derive(Debug)]
pub(crate) struct Disk<'p> {
    project: &'p Project,
    /// `None` outside git, or once it has turned out not to be installed.
    git: Option<&'p Git>,
    pub caches: Caches,
    hashes: Option<Hashes>,
    /// The latest listing, which may still hold.
    survey: Option<Survey>,
    answers: Answers,
}

impl<'p> Disk<'p> {
    pub(crate) fn new(project: &'p Project, records: &Records) -> Self {
        let (caches, answers) = (Caches::beside(records), Answers::default());
        Self { project, git: project.git(), caches, hashes: None, survey: None, answers }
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

    /// Gives the caches what has been found out by `now`, so that it need not be asked or read again.
    pub(crate) fn note_news(&mut self, now: &Moment) {
        if let Some(hashes) = self.hashes.as_mut().filter(|hashes| hashes.has_news) {
            hashes.retain(|it| now.get(it).is_some() || self.project.root().join(it).exists());
            self.caches.put(HASHES, hashes);
            hashes.has_news = false;
        }
        self.answers.put_news(&mut self.caches);
    }

    fn full(&self, path: &str) -> PathBuf {
        self.project.root().join(names::path(path))
    }
}

/// What a thread gave. Its panic goes on in this one.
fn joined<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// What `one` and `other` give, of which the first runs on a thread of its own.
fn at_once<T: Send, U>(one: impl FnOnce() -> T + Send, other: impl FnOnce() -> U) -> (T, U) {
    std::thread::scope(|scope| {
        let (one, other) = (scope.spawn(one), other());
        (joined(one), other)
    })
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
        let earlier = self.survey.take().or_else(|| self.caches.get(LISTING));
        let survey = match earlier.filter(|survey| survey.holds(self.root())) {
            Some(survey) => survey,
            None => match Survey::take(self.project, self.git) {
                Err(error) if self.does_without_git(&error) => Survey::take(self.project, None)?,
                taken if self.lacks_git() => taken?,
                taken => taken.inspect(|survey| self.caches.put(LISTING, survey))?,
            },
        };
        Ok(Arc::clone(&self.survey.insert(survey).listing))
    }

    fn glimpse(&self, paths: &[String]) -> Vec<Sight> {
        hashes::glimpse(self.root(), paths)
    }

    fn read_into(&mut self, paths: &[String], sights: &mut [Sight]) {
        tracing::debug!(files = paths.len(), "hashing");
        let hashes = self.hashes.get_or_insert_with(|| self.caches.get(HASHES).unwrap_or_default());
        hashes.fill_in(self.project.root(), paths, sights);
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
        self.caches.are_wanted = true;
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
