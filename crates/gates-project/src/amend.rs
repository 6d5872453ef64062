//! Finds the ledger in which an `AMEND:` line belongs, and the files that it is for.

use std::collections::{BTreeMap, BTreeSet};

use gates_core::baseline::Now;
use gates_core::text::{sha256_hex, shell_word};
use gates_core::{Amendment, Glob, Kind, State, stem};

use crate::{Error, Globs, LedgerFile, PlanReader, Project, Query, Tracker, files, names};

/// A larger file is known only to have changed.
pub(crate) const MOST_READ_BYTES: usize = 16 << 20;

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
        let (mut paths, mut unflagged, mut ledger) = (BTreeSet::new(), Vec::new(), None);
        for subject in subjects {
            let holder = subject.split_once(':').and_then(|(name, path)| {
                let file = selection
                    .files()
                    .iter()
                    .find(|file| file.path == name || stem(&file.path) == name)?;
                Some((file.path.clone(), path))
            });
            let written = holder.as_ref().map_or(subject.as_str(), |(_, path)| path);
            let mut covered = self.covered(query, written, &found.flagged);
            if covered.is_empty()
                && matches!(
                    self.place_amendment(query, subject, None),
                    Err(Error::UnknownTarget(_))
                )
            {
                covered = self.covered(query, written, &found.changed);
                covered.retain(|path| *path == crate::config::FILE || !crate::is_ours(path));
            }
            if covered.is_empty() {
                unflagged.push(subject.clone());
            } else {
                ledger = holder.map(|(path, _)| path).or(ledger);
            }
            paths.extend(covered);
        }
        let standing = self.config().policy.standing_ledgers();
        let task =
            found.task.filter(|path| selection.file(path).is_some() && !standing.matches(path));
        let seal = |path: &String| Ok((path.clone(), self.seal(path)?));
        let seals: BTreeMap<String, String> =
            paths.into_iter().map(seal).collect::<Result<_, Error>>()?;
        // The name is one that a parallel branch is unlikely to choose.
        let fresh = || {
            format!(
                "gates/amendments-{}.md",
                &sha256_hex(format!("{:?}{seals:?}", found.base))[..8]
            )
        };
        Ok(FileAmendment { ledger: ledger.or(task).unwrap_or_else(fresh), seals, unflagged })
    }

    /// What the file at `path` holds, up to just past the limit.
    pub(crate) fn contents(&self, path: &str) -> Result<Option<Vec<u8>>, Error> {
        let full = self.root().join(names::path(path));
        let bytes = full.is_file().then(|| files::read_up_to(&full, MOST_READ_BYTES));
        bytes.transpose().map_err(Error::io("read", path))
    }

    pub(crate) fn seal(&self, path: &str) -> Result<String, Error> {
        Ok(Amendment::seal_of(self.contents(path)?.as_deref()))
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
        let statuses = Tracker::new(self).assess(&selection).gates;
        let (prefix, name) =
            subject.split_once(':').map_or((None, subject), |(prefix, name)| (Some(prefix), name));
        let typed_path = query
            .from
            .as_ref()
            .map(|from| from.join(name))
            .filter(|path| prefix.is_none() && path.exists());
        let name = typed_path.map_or(name.to_owned(), |path| self.relative(&path));
        let is_meant =
            |path: &str| prefix.is_none_or(|prefix| prefix == path || prefix == stem(path));
        let named = prefix
            .filter(|path| selection.file(path).is_none())
            .and_then(|path| self.read(path).ok());
        let files = || selection.files().iter().chain(&named).filter(|file| is_meant(&file.path));
        let having = |test: &dyn Fn(&LedgerFile) -> bool| {
            files().filter(|f| test(f)).map(|f| f.path.clone()).collect::<Vec<_>>()
        };
        let alarmed = statuses.iter().filter(|s| {
            s.id == name
                && is_meant(&s.ledger)
                && (s.state == State::Weakened || s.kind == Kind::Missing)
        });

        let searches: [&dyn Fn() -> Vec<String>; 5] = [
            &|| alarmed.clone().map(|status| status.ledger.clone()).collect(),
            &|| having(&|file| file.ledger.gate(&name).is_some()),
            &|| {
                having(&|file| {
                    Globs::new(file.ledger.protect()).is_ok_and(|globs| globs.matches(&name))
                })
            },
            &|| {
                having(&|file| {
                    self.once_held(&file.path, &name)
                        || (self.once_held(&name, "") && self.once_held(&file.path, "PROTECT"))
                })
            },
            &|| {
                prefix
                    .filter(|path| self.once_held(path, &name))
                    .map(str::to_owned)
                    .into_iter()
                    .collect()
            },
        ];
        let mut ledgers = searches
            .iter()
            .map(|search| search())
            .find(|found| !found.is_empty())
            .unwrap_or_default();
        ledgers.dedup();
        let (holder, written) = match ledgers.as_slice() {
            [] => return Err(Error::UnknownTarget(subject.to_owned())),
            [path] => match files().find(|file| file.path == *path) {
                Some(file) => (file, name),
                None => (
                    selection.files().first().ok_or_else(|| self.ledger_gone(path))?,
                    format!("{path}:{name}"),
                ),
            },
            _ => {
                let candidates = ledgers.iter().map(|path| format!("{path}:{name}")).collect();
                return Err(Error::AmbiguousTarget { target: subject.to_owned(), candidates });
            }
        };
        let now = Now::of(selection.files().iter().map(|file| (file.path.as_str(), &file.ledger)));
        match replacement.filter(|id| {
            *id == written
                || now.replacement(id, &holder.ledger).is_none_or(|gate| gate.abandoned.is_some())
        }) {
            Some(name) => Err(Error::BadReplacement(name.to_owned())),
            None => Ok((holder.path.clone(), written)),
        }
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
