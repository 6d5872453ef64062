//! Finds the ledger in which an `AMEND:` line belongs, and the files that it is for.

use std::collections::{BTreeMap, BTreeSet};

use gates_core::Glob;
use gates_core::observe::{Amending, is_called};
use gates_core::text::shell_word;

use crate::{Error, PlanReader, Project, Query, Tracker, files};

/// The lines that would account for some changed files.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FileAmendment {
    /// The path of the ledger that they belong in, which may not exist yet.
    pub ledger: String,
    /// By path, the seal of each file as it is now.
    pub seals: BTreeMap<String, String>,
    /// The subjects that cover no flagged file.
    pub unflagged: Vec<String>,
}

impl Project {
    /// The weakened tests, loosened settings, cut specifications and plans, and files under the
    /// policy's protection that `subjects` cover.
    /// Each is a file, a folder or a glob, with or without `ledger:` before it.
    /// One that covers none of those, and names no gate or protected path, covers any changed file.
    pub fn place_file_amendment(
        &self,
        query: &Query,
        subjects: &[String],
        plans: PlanReader,
    ) -> Result<FileAmendment, Error> {
        let selection = self.select(query)?;
        let mut tracker = Tracker::new(self);
        tracker.read_plans_with(plans);
        let found = tracker.examine(&selection)?;
        let amendable = found.amendable();
        let (mut seals, mut unflagged, mut ledger) = (BTreeMap::new(), Vec::new(), None);
        for subject in subjects {
            let holder = subject.split_once(':').and_then(|(name, path)| {
                let file = selection.files().iter().find(|file| is_called(&file.path, name))?;
                Some((file.path.clone(), path))
            });
            let written = holder.as_ref().map_or(subject.as_str(), |(_, path)| path);
            let mut covered = self.covered(query, written, &found.flagged);
            let as_a_gate = || self.place_amendment(query, subject, None);
            if covered.is_empty() && matches!(as_a_gate(), Err(Error::UnknownTarget(_))) {
                covered = self.covered(query, written, &amendable);
            }
            if covered.is_empty() {
                unflagged.push(subject.clone());
            } else {
                ledger = holder.map(|(path, _)| path).or(ledger);
            }
            for path in covered {
                seals.insert(path.clone(), tracker.seal(path)?);
            }
        }
        let usual = || selection.0.ledger_for_files(&found, &self.config().policy, &seals);
        Ok(FileAmendment { ledger: ledger.unwrap_or_else(usual), seals, unflagged })
    }

    /// Those of `paths` that `written` covers from where it was typed, or else from the root.
    fn covered<'a>(
        &self,
        query: &Query,
        written: &str,
        paths: &'a BTreeSet<String>,
    ) -> Vec<&'a String> {
        let starts = query.from.as_deref().into_iter().chain([self.root()]);
        let mut found = starts.map(|start| {
            let place = files::normalize(&start.join(written));
            let glob = Glob::new(&self.relative(&place)).ok();
            let is_covered = |path: &&String| {
                files::normalize(&self.root().join(path)).starts_with(&place)
                    || glob.as_ref().is_some_and(|glob| glob.matches(path))
            };
            Vec::from_iter(paths.iter().filter(is_covered))
        });
        found.find(|covered| !covered.is_empty()).unwrap_or_default()
    }

    /// The path of the ledger for an amendment of `subject`, and how to write the subject there.
    ///
    /// The subject is a gate that is or was in a ledger of `query`, or a protected path, with or
    /// without `ledger:` before it. Any `replacement` must be a live gate.
    pub fn place_amendment(
        &self,
        query: &Query,
        subject: &str,
        replacement: Option<&str>,
    ) -> Result<(String, String), Error> {
        let selection = self.select(query)?;
        let assessment = Tracker::new(self).assess(&selection);
        let (ledger, name) =
            subject.split_once(':').map_or((None, subject), |(it, name)| (Some(it), name));
        let typed = query.from.as_ref().map(|from| from.join(name));
        let typed = typed.filter(|path| ledger.is_none() && path.exists());
        let name = typed.map_or(name.to_owned(), |path| self.relative(&path));
        let unloaded =
            ledger.filter(|it| selection.file(it).is_none()).and_then(|it| self.read(it).ok());
        let amending = Amending { subject, ledger, name: &name, unloaded: unloaded.as_ref() };
        let owner =
            amending.owner(&selection.0, &assessment, |path, text| self.once_held(path, text))?;
        let (holder, written) =
            match selection.files().iter().chain(&unloaded).find(|it| it.path == owner) {
                Some(file) => (file, name),
                None => {
                    let first =
                        selection.files().first().ok_or_else(|| self.ledger_gone(&owner))?;
                    (first, format!("{owner}:{name}"))
                }
            };
        replacement
            .map(|id| selection.0.check_replacement(&holder.ledger, &written, id))
            .transpose()?;
        Ok((holder.path.clone(), written))
    }

    fn ledger_gone(&self, path: &str) -> Error {
        let last_held = self.git().and_then(|git| {
            git.text(&["log", "-1", "--format=%h", "--diff-filter=AM", "--", path]).ok()
        });
        let word = shell_word(path);
        let restore = last_held
            .filter(|commit| !commit.is_empty())
            .map(|commit| format!("git restore --source {commit} -- {word} && "));
        let remedy =
            format!("{}gates archive {word} --reason \"<why>\"", restore.unwrap_or_default());
        Error::LedgerGone { ledger: path.to_owned(), remedy }
    }

    /// Whether any commit of the file at `path` held `text`.
    fn once_held(&self, path: &str, text: &str) -> bool {
        let search = format!("-S{text}");
        let filter = if text.is_empty() { "--no-patch" } else { &search };
        let commit = self.git().and_then(|git| {
            git.text(&["log", "-1", "--format=%h", "--no-textconv", filter, "--", path]).ok()
        });
        commit.is_some_and(|commit| !commit.is_empty())
    }
}
