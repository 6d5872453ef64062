//! The work as a whole: every file that has changed since the oldest task under way began.

use std::collections::{BTreeMap, BTreeSet};

use crate::baseline::{Baseline, SETTINGS, Touch};
use crate::text::{decode, sha256_hex};
use serde::{Deserialize, Serialize};

use super::{Observer, Since};
use crate::observe::inputs::{Choice, files_in};
use crate::observe::origin::Origin;
use crate::observe::{Changes, LedgerAt, Recall, Role, Store, Workspace};

pub(super) const FIRST_SIGHT: &str = "first-sight";
pub(super) const FIRST_FILES: &str = "first-files-1";
pub(super) const FIRST_TEXTS: &str = "first-texts-1";
/// How much of a project with no commit is copied, the tests first.
const MOST_COPIED_BYTES: usize = 32 << 20;

pub(super) struct Work {
    pub before: Before,
    pub changes: Changes,
}

/// Where the files are kept as they were.
pub(super) enum Before {
    Git(Origin),
    Copy(FirstSight),
}

/// Stands in for a commit where there is none. This is stored.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct FirstSight {
    /// The ledgers whose baseline it is.
    tasks: BTreeSet<String>,
    digest: String,
    settings: Option<String>,
}

/// A first sight that is to be stored, with its files unless those are stored already.
pub(crate) struct Sighting {
    sight: FirstSight,
    files: BTreeMap<&'static str, Vec<u8>>,
}

impl Sighting {
    pub(crate) fn store<R>(self, records: &mut impl Store<R>) {
        self.files.iter().for_each(|(name, bytes)| records.write_file(name, bytes));
        records.put(FIRST_SIGHT, &self.sight);
    }
}

impl Before {
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Git(origin) => &origin.commit,
            Self::Copy(sight) => &sight.digest,
        }
    }
}

impl<W: Workspace> Observer<'_, W> {
    /// The ledgers of the tasks that are under way, less those that the start of another ends.
    pub(super) fn under_way(&mut self, baseline: &Baseline) -> Result<Vec<String>, W::Error> {
        let another_begins = self.starts.values().any(|start| start.is_new);
        let mut paths = Vec::new();
        for (path, task) in &baseline.tasks {
            let Some(start) = self.starts.get(path).filter(|start| start.is_under_way) else {
                continue;
            };
            let may_end = task.seen.as_ref().is_some_and(|seen| seen.is_current && seen.may_end());
            let now = self.selection.ledger(path);
            if !(another_begins && !start.is_new && may_end && self.is_at_rest(path, now)?) {
                paths.push(path.clone());
            }
        }
        Ok(paths)
    }

    /// What has been done since the oldest of `tasks` began, or with none, since the base branch.
    pub(super) fn work(&mut self, tasks: &[String]) -> Result<Option<Work>, W::Error> {
        if let Some(sight) = self.first_sight_of(tasks) {
            let then =
                self.records.read_file(FIRST_FILES).filter(|then| sha256_hex(then) == sight.digest);
            if let Some(then) = then {
                return self.work_since(sight, &then).map(Some);
            }
        }
        let mut footings: Vec<_> =
            tasks.iter().filter_map(|path| self.starts.get(path)?.footing.clone()).collect();
        let Some(mut oldest) = footings.pop().map_or_else(|| self.fork(), |last| Ok(Some(last)))?
        else {
            return Ok(None);
        };
        for other in footings {
            if self.inputs.tree.descends(&oldest.origin.commit, &other.origin.commit)? {
                oldest = other;
            }
        }
        Ok(Some(Work {
            before: Before::Git(oldest.origin.clone()),
            changes: oldest.changes.clone(),
        }))
    }

    fn first_sight_of(&self, tasks: &[String]) -> Option<FirstSight> {
        let is_own = |sight: &FirstSight| {
            tasks.iter().any(|path| {
                sight.tasks.contains(path) && self.starts.get(path).is_some_and(|it| !it.is_new)
            })
        };
        self.records
            .get(FIRST_SIGHT)
            .filter(|_| !matches!(self.since, Since::Commit { .. }))
            .filter(is_own)
    }

    fn work_since(&mut self, sight: FirstSight, then: &[u8]) -> Result<Work, W::Error> {
        let (now, held) = (self.inputs.manifest(&Choice::default())?, files_in(then));
        let mut changes = Changes::new();
        let touch = |was_there: bool, is_there: bool| match (was_there, is_there) {
            (false, _) => Touch::Added,
            (true, true) => Touch::Changed,
            (true, false) => Touch::Deleted,
        };
        for path in self.inputs.differing(then, &now) {
            let how = touch(held.contains_key(&*path), self.inputs.tree.look(&path).is_something());
            changes.insert(path, how);
        }
        let settings = self.inputs.tree.bytes(SETTINGS)?.map(decode);
        if settings != sight.settings {
            changes
                .insert(SETTINGS.to_owned(), touch(sight.settings.is_some(), settings.is_some()));
        }
        Ok(Work { before: Before::Copy(sight), changes })
    }

    /// What each of `paths` held. One that is too large to read holds nothing.
    pub(super) fn contents_before(
        &self,
        work: &Work,
        paths: &[&String],
    ) -> Result<Vec<Option<Vec<u8>>>, W::Error> {
        match &work.before {
            Before::Git(origin) => {
                self.inputs.tree.blobs(&Vec::from_iter(paths.iter().map(|it| origin.version(it))))
            }
            Before::Copy(sight) => {
                let stored = self.records.read_file(FIRST_TEXTS).unwrap_or_default();
                let mut texts: BTreeMap<String, String> =
                    serde_json::from_slice(&stored).unwrap_or_default();
                texts.extend(sight.settings.clone().map(|text| (SETTINGS.to_owned(), text)));
                Ok(paths.iter().map(|path| texts.remove(*path).map(String::into_bytes)).collect())
            }
        }
    }

    /// What to keep for the tasks that have no commit to begin from, if there is anything new.
    pub(crate) fn sighting(&mut self) -> Result<Option<Sighting>, W::Error> {
        let begun = self.starts.iter().filter(|(_, start)| start.is_new);
        let begun: BTreeSet<String> = begun.map(|(path, _)| path.clone()).collect();
        let known: Option<FirstSight> = self.records.get(FIRST_SIGHT);
        if begun.is_empty() || (known.is_none() && self.position.head.is_some()) {
            return Ok(None);
        }
        let mut sight = known.unwrap_or_default();
        let tree = &self.inputs.tree;
        let is_open = |path: &str| tree.read(path).is_some_and(|file| !file.ledger().is_settled());
        sight.tasks.retain(|path| !begun.contains(path) && is_open(path));
        let is_in_use = !sight.tasks.is_empty();
        sight.tasks.extend(begun.into_iter().filter(|_| self.position.head.is_none()));
        if is_in_use || sight.tasks.is_empty() {
            return Ok(Some(Sighting { sight, files: BTreeMap::new() }));
        }

        let now = self.inputs.manifest(&Choice::default())?;
        let paths: Vec<String> = files_in(&now.bytes).into_keys().map(str::to_owned).collect();
        let roles = self.inputs.tree.roles(self.inputs.tree.settings(), &paths)?;
        let mut files: Vec<(Role, &String)> = roles.into_iter().zip(&paths).collect();
        files.retain(|&(role, _)| role != Role::Document);
        files.sort();
        let (mut texts, mut size) = (BTreeMap::new(), 0);
        for (_, path) in files {
            let bytes = self.inputs.tree.bytes(path)?.unwrap_or_default();
            size += bytes.len();
            if size > MOST_COPIED_BYTES {
                break;
            }
            texts.insert(path, String::from_utf8_lossy(&bytes).into_owned());
        }
        (sight.digest, sight.settings) =
            (now.digest.clone(), self.inputs.tree.bytes(SETTINGS)?.map(decode));
        let texts = serde_json::to_vec(&texts).unwrap_or_default();
        let files = BTreeMap::from([(FIRST_FILES, now.bytes.clone()), (FIRST_TEXTS, texts)]);
        Ok(Some(Sighting { sight, files }))
    }
}
