//! Keeps each of git's answers for as long as the refs, or the files too, stay as they were.

use std::collections::BTreeMap;
use std::time::SystemTime;

use gates_core::Content;
use gates_core::observe::{Files, Moment, mark};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::stamp::is_settled;
use super::{Caches, Disk, hashes};
use crate::{Error, Git};

const ANSWERS: &str = "git-answers-2";

/// The answers that rest on one thing.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Shelf {
    /// A mark of that thing's stamps, if it was noted.
    ground: Option<u64>,
    /// What the files held whose stamps were too new to go by.
    fresh: BTreeMap<String, Option<Content>>,
    /// By question, as JSON.
    answers: BTreeMap<String, String>,
    #[serde(skip)]
    is_checked: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Shelves {
    refs: Shelf,
    files: Shelf,
}

#[derive(Debug, Default)]
pub(super) struct Answers {
    /// `None` until they are read.
    shelves: Option<Shelves>,
    has_news: bool,
}

impl Answers {
    pub(super) fn doubt(&mut self) {
        if let Some(Shelves { refs, files }) = &mut self.shelves {
            (refs.is_checked, files.is_checked) = (false, false);
        }
    }

    pub(super) fn put_news(&mut self, caches: &mut Caches) {
        if let Some(shelves) = self.shelves.as_ref().filter(|_| std::mem::take(&mut self.has_news))
        {
            caches.put(ANSWERS, shelves);
        }
    }
}

/// What can be kept, and is empty outside git.
pub(super) trait Answer: Serialize + DeserializeOwned + Default {}

impl<T: Serialize + DeserializeOwned + Default> Answer for T {}

impl Disk<'_> {
    /// The answer to a `question` that only the refs bear on.
    pub(super) fn recall<T: Answer>(
        &mut self,
        question: &str,
        ask: impl FnOnce(&mut Self, &Git) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let Some(git) = self.git else { return Ok(T::default()) };
        self.check_refs(git);
        self.recall_from(|shelves| &mut shelves.refs, question, |disk| ask(disk, git))
    }

    /// The answer to a `question` that the files bear on too, as `now` sees them.
    pub(super) fn recall_of_files<T: Answer>(
        &mut self,
        question: &str,
        now: &mut Moment,
        ask: impl FnOnce(&mut Self, &Git, &mut Moment) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let Some(git) = self.git else { return Ok(T::default()) };
        if !self.shelves().files.is_checked {
            self.check_files(git, now)?;
        }
        self.recall_from(|shelves| &mut shelves.files, question, |disk| ask(disk, git, now))
    }

    /// Whether the answer to a `question` about the refs is at hand.
    pub(super) fn knows(&mut self, question: &str) -> bool {
        self.git.is_some_and(|git| self.check_refs(git).answers.contains_key(question))
    }

    /// The shelf of answers about the refs, emptied if those may have changed.
    fn check_refs(&mut self, git: &Git) -> &Shelf {
        if !self.shelves().refs.is_checked {
            let ground = self
                .caches
                .are_wanted
                .then(|| mark((git.refs_mark(), git.prefix(), &self.project.config().base)));
            let shelf = &mut self.shelves().refs;
            if ground.is_none() || shelf.ground != ground {
                *shelf = Shelf { ground, ..Shelf::default() };
            }
            shelf.is_checked = true;
        }
        &self.shelves().refs
    }

    /// Empties the shelf of answers about the files, if those or the refs may have changed.
    fn check_files(&mut self, git: &Git, now: &mut Moment) -> Result<(), Error> {
        let mut shelf = Shelf::default();
        if self.caches.are_wanted {
            let (refs, listing) = (self.check_refs(git).ground, now.listing(self)?);
            let stamps = Vec::from_iter(now.glimpsed(self)?.iter().map(|sight| sight.stamp));
            let (ground, moment) = (Some(mark((refs, listing.mark, &stamps))), SystemTime::now());
            shelf = std::mem::take(&mut self.shelves().files);
            if shelf.ground != ground || self.contents_of(shelf.fresh.keys()) != shelf.fresh {
                let fresh =
                    listing.files.iter().zip(stamps).filter(|&(_, it)| !is_settled(it, moment));
                let fresh = self.contents_of(fresh.map(|(path, _)| path));
                shelf = Shelf { ground, fresh, ..Shelf::default() };
            }
        }
        self.shelves().files = Shelf { is_checked: true, ..shelf };
        Ok(())
    }

    fn contents_of<'a>(
        &self,
        paths: impl Iterator<Item = &'a String>,
    ) -> BTreeMap<String, Option<Content>> {
        let paths = Vec::from_iter(paths.cloned());
        let contents = hashes::read(self.root(), &paths).into_iter().map(|sight| sight.content);
        paths.into_iter().zip(contents).collect()
    }

    fn shelves(&mut self) -> &mut Shelves {
        self.answers.shelves.get_or_insert_with(|| self.caches.get(ANSWERS).unwrap_or_default())
    }

    fn recall_from<T: Answer>(
        &mut self,
        shelf: fn(&mut Shelves) -> &mut Shelf,
        question: &str,
        ask: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let known = shelf(self.shelves()).answers.get(question);
        if let Some(answer) = known.and_then(|json| serde_json::from_str(json).ok()) {
            return Ok(answer);
        }
        let answer = match ask(self) {
            Err(error) if self.does_without_git(&error) => return Ok(T::default()),
            answer => answer?,
        };
        let json = serde_json::to_string(&answer).map(|json| (question.to_owned(), json));
        shelf(self.shelves()).answers.extend(json);
        self.answers.has_news = true;
        Ok(answer)
    }
}
