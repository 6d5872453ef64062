//! Keeps each of git's answers for as long as the refs, or the files too, stay as they were.

use std::collections::BTreeMap;

use gates_core::observe::{Moment, mark};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::Disk;
use crate::{Error, Git};

const ANSWERS: &str = "git-answers-2";

/// The answers that rest on one thing.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Shelf {
    /// A mark of that thing, if it was noted.
    ground: Option<u64>,
    answers: BTreeMap<String, Box<RawValue>>,
    #[serde(skip)]
    is_checked: bool,
}

impl Shelf {
    /// Empties it unless it is known to rest on what is there `now`.
    fn check(&mut self, now: Option<u64>) {
        if now.is_none() || self.ground != now {
            *self = Self { ground: now, ..Self::default() };
        }
        self.is_checked = true;
    }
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

    pub(super) fn news(&mut self) -> Option<(&'static str, Vec<u8>)> {
        let shelves = self.shelves.as_ref().filter(|_| std::mem::take(&mut self.has_news))?;
        Some((ANSWERS, serde_json::to_vec(shelves).ok()?))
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
        if !self.shelves().refs.is_checked {
            let ground =
                self.is_lasting.then(|| mark((git.refs_mark(), &self.project.config().base)));
            self.shelves().refs.check(ground);
        }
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
            let ground = self.is_lasting.then(|| self.mark_of_files(git, now)).transpose()?;
            self.shelves().files.check(ground);
        }
        self.recall_from(|shelves| &mut shelves.files, question, |disk| ask(disk, git, now))
    }

    fn mark_of_files(&mut self, git: &Git, now: &mut Moment) -> Result<u64, Error> {
        let refs = (git.refs_mark(), &self.project.config().base);
        let (listing, sights) = (now.listing(self)?, now.listed(self)?);
        let contents: Vec<_> = sights.iter().map(|sight| sight.content).collect();
        Ok(mark((refs, &listing.index, &listing.files, contents)))
    }

    fn shelves(&mut self) -> &mut Shelves {
        let stored = self.answers.shelves.is_none().then(|| self.stored(ANSWERS));
        let read = || serde_json::from_slice(&stored.unwrap_or_default()).unwrap_or_default();
        self.answers.shelves.get_or_insert_with(read)
    }

    fn recall_from<T: Answer>(
        &mut self,
        shelf: fn(&mut Shelves) -> &mut Shelf,
        question: &str,
        ask: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let known = shelf(self.shelves()).answers.get(question);
        if let Some(answer) = known.and_then(|raw| serde_json::from_str(raw.get()).ok()) {
            return Ok(answer);
        }
        let answer = match ask(self) {
            Err(error) if self.does_without_git(&error) => return Ok(T::default()),
            answer => answer?,
        };
        let raw = to_raw_value(&answer).map(|raw| (question.to_owned(), raw));
        shelf(self.shelves()).answers.extend(raw);
        self.answers.has_news = true;
        Ok(answer)
    }
}
