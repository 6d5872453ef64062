//! Finds the ledger in which an `AMEND:` line belongs.

use gates_core::baseline::Now;
use gates_core::text::shell_word;
use gates_core::{Kind, State, stem};

use crate::{Error, Globs, LedgerFile, Project, Query, Tracker};

impl Project {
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
