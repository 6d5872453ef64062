//! The project's files at one moment, kept to tell later which of them have changed.

use gates_core::observe::{Recall, Since, Store, Watch, places};
use gates_core::text::sha256_hex;

use crate::disk::Disk;
use crate::{Project, Records};

const PREFIX: &str = "snapshot-1-";

impl Records {
    /// Stores what every file that git does not ignore holds now, less ledgers and plans, and
    /// returns a name for that.
    pub fn take_snapshot(&mut self, project: &Project) -> Option<String> {
        self.watched(project, |watch| {
            let now = watch.snapshot().ok()?;
            let name = sha256_hex(&now);
            watch.records.update(|records| records.write_file(&format!("{PREFIX}{name}"), &now));
            crate::tracker::store_answers(watch);
            Some(name)
        })
    }

    /// The files added, edited or deleted since a snapshot, other than the by-products of checks.
    /// `None` if the snapshot is lost.
    pub fn changed_since(&mut self, project: &Project, snapshot: &str) -> Option<Vec<String>> {
        let then = self.read_file(&file_name(snapshot)?)?;
        (sha256_hex(&then) == snapshot).then_some(())?;
        self.watched(project, |watch| watch.changed_since(&then).ok())
    }

    fn watched<T>(&mut self, project: &Project, job: impl FnOnce(&mut Watch<Disk<'_>>) -> T) -> T {
        let mut watch = Watch::new(Disk::new(project, self), std::mem::take(self), Since::Memory);
        let result = job(&mut watch);
        *self = watch.records;
        result
    }

    /// Deletes a snapshot.
    pub fn forget_snapshot(&self, project: &Project, snapshot: &str) {
        if let Some(name) = file_name(snapshot).filter(|_| self.trouble().is_none()) {
            _ = std::fs::remove_file(project.root().join(places::LOCAL).join(name));
        }
    }
}

fn file_name(snapshot: &str) -> Option<String> {
    snapshot.bytes().all(|byte| byte.is_ascii_hexdigit()).then(|| format!("{PREFIX}{snapshot}"))
}
