//! Leases: one leaf's hold on the paths that it owns, across all scopes.

use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;

use gates_core::text::sha256_hex;
use gates_project::{LedgerFile, Project, Scope};
use serde::{Deserialize, Serialize};

use crate::store::Writer;
use crate::{Conflict, Error, Next, leaf_start, overlap};

const OWN_FOLDER: &str = ".gates/locks";
const UNLAZY_FOLDER: &str = ".unlazy/locks";

/// One leaf's hold on its OWNS.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Lease {
    /// The id of its scope.
    pub scope: String,
    /// The stem of the leaf's ledger.
    pub leaf: String,
    /// What it holds.
    pub globs: Vec<String>,
    /// The process that claimed it. A lease outlives that process.
    #[serde(default)]
    pid: u64,
}

impl Lease {
    /// The lease that the ledger in `file` asks for.
    pub(crate) fn wanted_by(scope: &Scope, file: &LedgerFile) -> Result<Self, Error> {
        let globs = file.ledger.owns().iter().map(|glob| overlap::normalize(glob));
        let globs = globs.collect::<Result<_, _>>();
        Ok(Self {
            scope: scope.id.clone(),
            leaf: gates_core::internal::stem(&file.path).to_owned(),
            globs: globs.map_err(|why| Error::refused(format!("{}: in OWNS, {why}", file.path)))?,
            pid: std::process::id().into(),
        })
    }

    fn read(project: &Project, path: &str) -> Option<Self> {
        let mut lease: Self = serde_json::from_slice(&project.read_small_file(path).ok()??).ok()?;
        lease.globs =
            lease.globs.iter().map(|g| overlap::normalize(g).ok()).collect::<Option<_>>()?;
        (!lease.globs.is_empty() && is_record_of(path, &lease.scope, &lease.leaf)).then_some(lease)
    }
}

fn file_name(scope: &str, leaf: &str) -> String {
    format!("{}.lease", &sha256_hex(format!("{scope}::{leaf}"))[..24])
}

fn is_record_of(path: &str, scope: &str, leaf: &str) -> bool {
    path.rsplit('/').next() == Some(&file_name(scope, leaf))
}

/// Every lease of a project.
#[derive(Clone, Debug, Default)]
pub(crate) struct Leases {
    /// Each record's path (empty if it is only supposed), and what it says if it is valid.
    records: Vec<(String, Option<Lease>)>,
    /// The places in `records` of the valid ones, by scope and leaf and by what they hold.
    by_holder: HashMap<(String, String), usize>,
    by_glob: overlap::Index,
    invalid: Vec<usize>,
}

impl Leases {
    pub(crate) fn read(project: &Project) -> Result<Self, Error> {
        let mut records = Vec::new();
        for folder in [OWN_FOLDER, UNLAZY_FOLDER] {
            let failed = |error| gates_project::Error::io("list", folder)(error);
            let entries = match fs::read_dir(project.root().join(folder)) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                entries => entries.map_err(failed)?,
            };
            for entry in entries {
                let path = format!("{folder}/{}", entry.map_err(failed)?.file_name().display());
                if path.ends_with(".lease") {
                    records.push((path.clone(), Lease::read(project, &path)));
                }
            }
        }
        records.sort_by(|a, b| a.0.cmp(&b.0));
        let mut leases = Self::default();
        records.into_iter().for_each(|(path, lease)| leases.add(path, lease));
        Ok(leases)
    }

    fn add(&mut self, path: String, lease: Option<Lease>) {
        let place = self.records.len();
        match &lease {
            Some(lease) => {
                self.by_holder.entry((lease.scope.clone(), lease.leaf.clone())).or_insert(place);
                self.by_glob.insert(&lease.globs, place);
            }
            None => self.invalid.push(place),
        }
        self.records.push((path, lease));
    }

    fn place_of(&self, scope: &str, leaf: &str) -> Option<usize> {
        self.by_holder.get(&(scope.to_owned(), leaf.to_owned())).copied()
    }

    pub(crate) fn valid(&self) -> impl Iterator<Item = &Lease> {
        self.records.iter().filter_map(|(_, lease)| lease.as_ref())
    }

    pub(crate) fn of(&self, scope: &str, leaf: &str) -> Option<&Lease> {
        self.records[self.place_of(scope, leaf)?].1.as_ref()
    }

    /// What stands in the way of `wanted`. A leaf's own lease does, whatever it holds.
    pub(crate) fn conflicts(&self, wanted: &Lease) -> Vec<Conflict> {
        let Some(first) = wanted.globs.first() else { return Vec::new() };
        let mut positions = self.by_glob.near(&wanted.globs);
        positions
            .extend(self.invalid.iter().copied().chain(self.place_of(&wanted.scope, &wanted.leaf)));
        let conflicts = positions.into_iter().filter_map(|place| {
            let (path, lease) = &self.records[place];
            let leaf = wanted.leaf.clone();
            let Some(lease) = lease else {
                let (glob, holder) = (first.clone(), path.clone());
                return Some(Conflict { leaf, glob, holder, held: None, release: None });
            };
            let is_own = lease.scope == wanted.scope && lease.leaf == wanted.leaf;
            let own = lease.globs.first().filter(|_| is_own).map(|held| (&**first, &**held));
            let (glob, held) = overlap::first_shared(&wanted.globs, &lease.globs).or(own)?;
            Some(Conflict {
                leaf,
                glob: glob.to_owned(),
                holder: format!("{}/{}", lease.scope, lease.leaf),
                held: Some(held.to_owned()),
                release: (!path.is_empty())
                    .then(|| Next::new("scope release", &["--leaf", &lease.leaf], &lease.scope)),
            })
        });
        conflicts.collect()
    }

    /// Counts `lease` as held, without storing it.
    pub(crate) fn suppose(&mut self, lease: Lease) {
        if !lease.globs.is_empty() {
            self.add(String::new(), Some(lease));
        }
    }

    /// Fails unless all of `wanted` could be held at once, beside what is held already.
    pub(crate) fn admit(mut self, wanted: &[Lease]) -> Result<(), Error> {
        let mut conflicts = Vec::new();
        for lease in wanted {
            conflicts.extend(self.conflicts(lease));
            self.suppose(lease.clone());
        }
        if conflicts.is_empty() { Ok(()) } else { Err(Error::Conflict(conflicts)) }
    }
}

impl Writer<'_> {
    /// Stores a lease that has been [admitted](Leases::admit), where unlazy would see it if the
    /// project uses that too.
    pub(crate) fn grant(&self, lease: &Lease) -> Result<(), Error> {
        let root = self.project.root();
        let folder = if root.join(".unlazy").is_dir() { UNLAZY_FOLDER } else { OWN_FOLDER };
        let ignore = format!("{OWN_FOLDER}/.gitignore");
        if folder == OWN_FOLDER && !root.join(&ignore).exists() {
            self.replace(&ignore, b"*\n")?;
        }
        let path = format!("{folder}/{}", file_name(&lease.scope, &lease.leaf));
        Ok(self.replace(&path, format!("{:#}\n", serde_json::json!(lease)).as_bytes())?)
    }

    pub(crate) fn release(&self, scope: &str, leaf: Option<&str>) -> Result<usize, Error> {
        let mut count = 0;
        for (path, lease) in Leases::read(self.project)?.records {
            let is_meant = match leaf {
                Some(leaf) => is_record_of(&path, scope, leaf),
                None => lease.as_ref().is_some_and(|lease| lease.scope == scope),
            };
            if is_meant {
                lease.inspect(|lease| leaf_start::note_release(self.project, &lease.globs));
                self.remove(&path)?;
                count += 1;
            }
        }
        Ok(count)
    }
}

/// Releases the lease of `leaf`, or every lease of the scope, and says how many there were. The
/// scope need no longer exist.
pub fn release_leases(project: &Project, scope: &str, leaf: Option<&str>) -> Result<usize, Error> {
    if !Scope::is_valid_id(scope) {
        return Err(gates_project::Error::BadScope(scope.to_owned()).into());
    }
    let writer = Writer::lock(project)?;
    let mut count = 0;
    for stem in
        leaf.map_or(vec![None], |leaf| gates_project::plan::names::stems(leaf).map(Some).to_vec())
    {
        if count == 0 {
            count = writer.release(scope, stem.as_deref())?;
        }
    }
    Ok(count)
}
