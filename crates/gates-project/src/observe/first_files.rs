//! A stored copy of the files as a task found them, which is its baseline where there is no commit.

use std::collections::{BTreeMap, BTreeSet};

use gates_core::internal::SETTINGS;
use gates_core::text::{decode, sha256_hex};
use serde::{Deserialize, Serialize};

use super::tasks::Starts;
use super::work::Side;
use super::{Compared, Context};
use crate::git::{Changes, FileChange};
use crate::inputs::{InputSet, files_in};
use crate::{Error, Records, Transaction};

pub(crate) const KEY: &str = "first-sight";
const MANIFEST: &str = "first-files-1";
const TEXTS: &str = "first-texts-1";
pub(crate) const FILES: [&str; 2] = [MANIFEST, TEXTS];
/// How much of a project is copied, the tests first.
const MOST_COPIED_BYTES: usize = 32 << 20;

/// What the records say of the copy. This is stored.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct FirstFiles {
    /// The ledgers whose baseline it is.
    tasks: BTreeSet<String>,
    /// Of the manifest of all the files.
    pub digest: String,
    settings: Option<String>,
}

/// A copy that is to be stored, with its files unless those are stored already.
pub(crate) struct NewCopy {
    record: FirstFiles,
    files: Vec<(&'static str, Vec<u8>)>,
}

impl FirstFiles {
    /// The copy that is the baseline of one of `tasks`, if there is one, and what has changed since.
    pub(super) fn compare(
        cx: &Context<'_>,
        tasks: &[String],
        starts: &Starts,
    ) -> Result<Option<(Self, Changes)>, Error> {
        let continues = |path: &&String| starts.get(*path).is_some_and(|start| !start.is_new);
        let is_own = |copy: &Self| tasks.iter().filter(continues).any(|it| copy.tasks.contains(it));
        let Some(copy) = cx.records.get(KEY).filter(is_own) else { return Ok(None) };
        let then = cx.records.read_file(MANIFEST).filter(|then| sha256_hex(then) == copy.digest);
        let Some(then) = then else { return Ok(None) };

        let how = |was_there: bool, is_there: bool| match (was_there, is_there) {
            (false, _) => FileChange::Added,
            (true, true) => FileChange::Changed,
            (true, false) => FileChange::Deleted,
        };
        let (now, held) = (cx.inputs.manifest(&InputSet::default())?, files_in(&then));
        let mut changes = Changes::new();
        for path in cx.inputs.differing(&then, &now) {
            let change = how(held.contains_key(&*path), cx.tree.state(&path).exists());
            changes.insert(path, change);
        }
        let settings = cx.tree.bytes(SETTINGS)?.map(decode);
        if settings != copy.settings {
            changes.insert(SETTINGS.to_owned(), how(copy.settings.is_some(), settings.is_some()));
        }
        Ok(Some((copy, changes)))
    }

    /// What each of `paths` held, if it was copied.
    pub(super) fn contents(&self, records: &Records, paths: &[&str]) -> Vec<Option<Vec<u8>>> {
        let stored = records.read_file(TEXTS).unwrap_or_default();
        let mut texts: BTreeMap<String, String> =
            serde_json::from_slice(&stored).unwrap_or_default();
        texts.extend(self.settings.clone().map(|text| (SETTINGS.to_owned(), text)));
        paths.iter().map(|path| texts.remove(*path).map(String::into_bytes)).collect()
    }
}

impl NewCopy {
    /// What to store for the tasks that have just begun, if there is anything new.
    pub(crate) fn of(cx: &Context<'_>, compared: &Compared) -> Result<Option<Self>, Error> {
        let begun = compared.starts.iter().filter(|(_, start)| start.is_new);
        let begun: BTreeSet<String> = begun.map(|(path, _)| path.clone()).collect();
        let known: Option<FirstFiles> = cx.records.get(KEY);
        if begun.is_empty() || (known.is_none() && cx.head.commit.is_some()) {
            return Ok(None);
        }
        let mut record = known.unwrap_or_default();
        let is_open =
            |path: &str| cx.tree.project.read(path).is_ok_and(|file| !file.ledger.is_settled());
        record.tasks.retain(|path| !begun.contains(path) && is_open(path));
        let is_in_use = !record.tasks.is_empty();
        record.tasks.extend(begun.into_iter().filter(|_| cx.head.commit.is_none()));
        if is_in_use || record.tasks.is_empty() {
            return Ok(Some(Self { record, files: Vec::new() }));
        }
        let now = cx.inputs.manifest(&InputSet::default())?;
        let texts =
            texts(cx, &Vec::from_iter(files_in(&now.bytes).into_keys().map(str::to_owned)))?;
        (record.digest, record.settings) =
            (now.digest.clone(), cx.tree.bytes(SETTINGS)?.map(decode));
        Ok(Some(Self { record, files: vec![(MANIFEST, now.bytes.clone()), (TEXTS, texts)] }))
    }

    pub(crate) fn store(self, records: &mut Transaction<'_>) {
        self.files.iter().for_each(|(name, bytes)| records.write_file(name, bytes));
        records.put(KEY, &self.record);
    }
}

/// The contents of as many of `paths` as there is room for, as they are stored.
fn texts(cx: &Context<'_>, paths: &[String]) -> Result<Vec<u8>, Error> {
    let sides = Side::of_each(cx, cx.tree.project.config(), paths)?.into_iter().zip(paths);
    let (mut texts, mut size) = (BTreeMap::new(), 0);
    for (_, path) in BTreeSet::from_iter(sides.filter(|(side, _)| side.is_some())) {
        let bytes = cx.tree.bytes(path)?.unwrap_or_default();
        size += bytes.len();
        if size > MOST_COPIED_BYTES {
            break;
        }
        texts.insert(path, String::from_utf8_lossy(&bytes).into_owned());
    }
    Ok(serde_json::to_vec(&texts).unwrap_or_default())
}
