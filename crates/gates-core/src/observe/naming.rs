//! What a name on a command line means among the loaded ledgers.

use std::collections::{BTreeSet, HashSet};

use super::places::{MAIN_LEDGER, within_scope};
use super::{Fault, LedgerAt, Subject};
use crate::{Assessment, Kind, Reason, stem};

/// A ledger, or one thing in it.
#[derive(Clone, Copy)]
pub struct Meant<'a, F> {
    pub file: &'a F,
    /// A gate's id, or a criterion's key.
    pub id: Option<&'a str>,
}

/// Which ledger `gates archive` was asked for.
pub enum ToArchive<'a> {
    /// The one with this path or stem, or else the one at the `path` that the name is from where it
    /// was typed.
    Named { name: &'a str, path: Option<String> },
    /// A scope's main ledger, or its only one.
    OfTheScope,
    /// The project's main ledger, or its only one.
    OfTheProject,
}

/// Whether `name` is the ledger's path or its stem.
pub fn is_called(path: &str, name: &str) -> bool {
    path == name || stem(path) == name
}

/// The one thing that was `found` for `target`. Several are told apart by how each is `shown`.
pub(super) fn only<T>(
    target: &str,
    mut found: Vec<T>,
    shown: impl Fn(&T) -> String,
) -> Result<T, Fault> {
    if found.len() > 1 {
        let candidates = found.iter().map(shown).collect();
        return Err(Fault::Ambiguous { target: target.to_owned(), candidates });
    }
    found.pop().ok_or_else(|| Fault::Unknown(target.to_owned()))
}

impl<F: LedgerAt> Subject<F> {
    /// What `target` names: a stem, an id, or `stem:id`.
    pub fn by_name<'a>(&'a self, target: &'a str) -> Result<Meant<'a, F>, Fault> {
        let (name, id) = target.split_once(':').map_or((None, target), |(it, id)| (Some(it), id));
        let ledgers = self.files().iter().filter(|file| stem(file.path()) == target);
        let mut found = Vec::from_iter(ledgers.map(|file| Meant { file, id: None }));
        if found.is_empty() {
            let holders = self.files().iter().filter(|file| {
                name.is_none_or(|name| stem(file.path()) == name)
                    && file.ledger().gate(id).is_some()
            });
            found.extend(holders.map(|file| Meant { file, id: Some(id) }));
        }
        // The gate may be the very thing that could not be read.
        if found.is_empty()
            && let Some(first) = self.errors().into_iter().next()
        {
            return Err(Fault::Invalid(Box::new(first)));
        }
        let stems: HashSet<&str> = found.iter().map(|it| stem(it.file.path())).collect();
        let stems_differ = stems.len() == found.len();
        only(target, found, |Meant { file, id }| {
            let ledger = if stems_differ { stem(file.path()) } else { file.path() };
            id.map_or_else(|| ledger.to_owned(), |id| format!("{ledger}:{id}"))
        })
    }

    /// The criterion that `target` names, with or without `ledger:` before its key. It may have
    /// been deleted within the task.
    pub fn criterion<'a>(
        &'a self,
        assessment: &'a Assessment,
        target: &str,
    ) -> Result<Meant<'a, F>, Fault> {
        let (name, key) =
            target.rsplit_once(':').map_or((None, target), |(it, key)| (Some(it), key));
        let lost = assessment.gates.iter().filter(|status| status.kind == Kind::Missing);
        let present = assessment.criteria.iter().map(|row| (&row.ledger, &row.criterion.key));
        let all: BTreeSet<_> = present.chain(lost.map(|it| (&it.ledger, &it.id))).collect();
        let found = all.into_iter().filter_map(|(path, own)| {
            let file = self.file(path).filter(|file| file.ledger().criteria_from().is_some())?;
            (own.eq_ignore_ascii_case(key) && name.is_none_or(|name| is_called(path, name)))
                .then_some(Meant { file, id: Some(own) })
        });
        only(target, found.collect(), |it| format!("{}:{}", it.file.path(), it.id.unwrap_or(key)))
    }

    /// The path of the `wanted` ledger, which may have been deleted with gates open.
    pub fn to_archive(
        &self,
        assessment: &Assessment,
        wanted: &ToArchive<'_>,
    ) -> Result<String, Fault> {
        let gone = assessment.gates.iter().filter(|gate| gate.reason == Reason::Dropped);
        let loaded = self.files().iter().map(F::path);
        let known: BTreeSet<&str> = loaded.chain(gone.map(|gate| &*gate.ledger)).collect();
        let meant = known.iter().filter(|&&known_path| match wanted {
            ToArchive::Named { name, path } => {
                is_called(known_path, name) || path.as_deref() == Some(known_path)
            }
            _ if known.len() == 1 => true,
            ToArchive::OfTheScope => within_scope(known_path) == MAIN_LEDGER,
            ToArchive::OfTheProject => known_path == MAIN_LEDGER,
        });
        let name = if let ToArchive::Named { name, .. } = wanted { name } else { MAIN_LEDGER };
        only(name, meant.map(|&path| path.to_owned()).collect(), String::clone)
    }
}
