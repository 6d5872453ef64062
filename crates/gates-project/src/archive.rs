//! Moves a ledger out of the way of the next task.

use std::collections::BTreeSet;
use std::fs;

use gates_core::{GateStatus, Kind, Reason, State, stem};

use crate::files::FolderLock;
use crate::layout::{MAIN_LEDGER, within_scope};
use crate::selection::{Extent, Pick};
use crate::{Error, Project, Query, Scope, Selection, Tracker, ledger_file};

/// What archiving a ledger did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Archived {
    /// Where the ledger was.
    pub from: String,
    /// Where it is now, unless it had already been deleted.
    pub to: Option<String>,
    /// The gates that were given up or left waiting, now or earlier.
    pub handed_off: Vec<GateStatus>,
}

impl Project {
    /// The one ledger that `query` names, which may have been deleted with gates open.
    pub fn ledger_to_archive(&self, query: &Query) -> Result<String, Error> {
        let target = query.targets.first();
        if let Some(file) = target
            .and_then(|_| self.select(query).ok())
            .as_ref()
            .and_then(|s| s.asked().find(|f| s.covers(&f.path)))
        {
            return Ok(file.path.clone());
        }
        let selection = self.all_ledgers(query.scope.as_deref())?;
        let gates = Tracker::new(self).assess(&selection).gates;
        let gone =
            gates.iter().filter(|gate| gate.reason == Reason::Dropped).map(|gate| &gate.ledger);
        let known: BTreeSet<&String> =
            selection.files().iter().map(|file| &file.path).chain(gone).collect();
        let is_meant = |path: &&String| match target {
            Some(target) => {
                *path == target
                    || stem(path) == target
                    || query.from.iter().any(|from| self.relative(&from.join(target)) == **path)
            }
            None => {
                known.len() == 1
                    || (query.scope.is_some() || *path == MAIN_LEDGER)
                        && within_scope(path) == MAIN_LEDGER
            }
        };
        let name = || target.cloned().unwrap_or(MAIN_LEDGER.to_owned());
        match known.iter().copied().filter(is_meant).cloned().collect::<Vec<String>>().as_slice() {
            [only] => Ok(only.clone()),
            [] => Err(Error::UnknownTarget(name())),
            several => Err(Error::AmbiguousTarget { target: name(), candidates: several.to_vec() }),
        }
    }

    /// Moves the ledger at the root-relative `path` to `gates/archive/`. With open gates, or if
    /// it was deleted with open gates, that needs a `reason`, for which they are abandoned.
    pub fn archive(&self, path: &str, reason: Option<&str>) -> Result<Archived, Error> {
        let exists = self.root().join(path).exists();
        let mut selection = Selection::new(if exists { Extent::Named } else { Extent::Everything });
        if exists {
            selection.add(self.read(path)?, Pick::All);
            selection.load_children(self);
        }
        let mut tracker = Tracker::new(self);
        let mut gates = tracker.assess(&selection).gates;
        gates.retain(|gate| {
            gate.ledger == path && gate.state != State::Met && gate.reason != Reason::InputsChanged
        });
        let is_valid = selection.file(path).is_none_or(|file| file.ledger.is_valid());
        if !is_valid {
            // Its errors may hide gates, so memory has to say which were open.
            let seen = tracker.last_seen(path).unwrap_or_default();
            let hidden = seen.unfinished().filter(|old| gates.iter().all(|gate| gate.id != old.id));
            let mut hidden: Vec<_> =
                hidden.map(|old| (old.id.as_str(), old.title.as_str())).collect();
            hidden.extend(
                (hidden.is_empty() && gates.is_empty())
                    .then_some(("unread", "a ledger with errors")),
            );
            gates.extend(hidden.into_iter().map(|(id, title)| {
                GateStatus::new(Kind::Orphan, path, id, Reason::Dropped).described(title, "")
            }));
        }
        let is_open = |gate: &&GateStatus| gate.state.is_open();
        let open: Vec<String> = gates.iter().filter(is_open).map(|gate| gate.id.clone()).collect();
        let reason = match reason
            .map(gates_core::text::one_line)
            .filter(|reason| gates_core::text::is_a_reason(reason))
        {
            _ if !exists && open.is_empty() => return Err(Error::UnknownTarget(path.to_owned())),
            None if !open.is_empty() => {
                return Err(Error::Unfinished { ledger: path.to_owned(), open });
            }
            reason => reason.unwrap_or_default(),
        };

        let to = exists.then(|| self.archive_path(path)).transpose()?;
        if exists && is_valid && !open.is_empty() {
            self.update(path, |ledger| {
                let mut edit = ledger.edit();
                for gate in gates.iter().filter(is_open) {
                    match ledger
                        .gate(&gate.id)
                        .filter(|_| !matches!(gate.kind, Kind::Missing | Kind::Path))
                    {
                        Some(present) if present.abandoned.is_none() => {
                            edit.abandon(&gate.id, &reason)?
                        }
                        None if gate.kind == Kind::Criterion => {
                            edit.abandon_criterion(&gate.id, &reason)?
                        }
                        _ => edit.amend(&gate.id, None, &reason)?,
                    }
                }
                edit.finish()
            })?;
        }
        // What the text now gives up is assessed again. The rest goes with its ledger.
        selection.reload(self);
        let mut reassessed = tracker.assess(&selection).gates;
        reassessed.retain(|gate| gate.ledger == path && gate.reason == Reason::Abandoned);
        let handed_off =
            gates.into_iter().map(|gate| match reassessed.iter().find(|new| new.id == gate.id) {
                _ if !gate.state.is_open() => gate,
                Some(abandoned) => abandoned.clone(),
                None => GateStatus::new(gate.kind, path, gate.id, Reason::Abandoned)
                    .described(gate.title, &reason),
            });
        let handed_off: Vec<GateStatus> = handed_off.collect();
        if let Some(to) = &to {
            self.move_ledger(path, to)?;
        }
        Tracker::new(self)
            .remember_archive(path, if open.is_empty() { &[] } else { &handed_off })?;
        Ok(Archived { from: path.to_owned(), to, handed_off })
    }

    /// A name in the archive that is not taken.
    fn archive_path(&self, path: &str) -> Result<String, Error> {
        let home = Scope::holding(path).map(|scope| scope.folder + "/").unwrap_or_default();
        let first = format!("{home}gates/archive/{}", stem(path));
        let mut name = format!("{first}.md");
        for number in 2.. {
            if self.root().join(&name).symlink_metadata().is_err() {
                break;
            }
            name = format!("{first}-{number}.md");
        }
        self.writable_path(&name).map(|_| name)
    }

    fn move_ledger(&self, from: &str, to: &str) -> Result<(), Error> {
        let (source, target) = (self.writable_path(from)?, self.writable_path(to)?);
        let _lock = FolderLock::acquire(source.parent().unwrap_or(self.root()))
            .map_err(Error::io("lock", from))?;
        ledger_file::open_for_replacing(&source, from)?;
        fs::create_dir_all(target.parent().unwrap_or(self.root()))
            .map_err(Error::io("create the folder for", to))?;
        if target.exists() {
            return Err(Error::Exists(to.to_owned()));
        }
        fs::rename(&source, target).map_err(Error::io("move", from))?;
        let link = self.root().join(from);
        if link.is_symlink() {
            fs::remove_file(link).map_err(Error::io("remove the link", from))?;
        }
        Ok(())
    }
}
