//! The project's files at one moment, kept to tell later which of them have changed.

use crate::inputs::{Choice, Inputs};
use crate::{Project, Records};

const PREFIX: &str = "snapshot-1-";

impl Records {
    /// Stores what every file that git does not ignore holds now, less ledgers and plans, and
    /// returns a name for that.
    pub fn take_snapshot(&mut self, project: &Project) -> Option<String> {
        let mut inputs = Inputs::new(project, self);
        let now = inputs.manifest(&Choice::default()).ok()?;
        self.update(|records| records.write_file(&format!("{PREFIX}{}", now.digest), &now.bytes));
        inputs.tree.store(self);
        Some(now.digest.clone())
    }

    /// The files added, edited or deleted since a snapshot, other than the by-products of checks.
    /// `None` if the snapshot is lost.
    pub fn changed_since(&mut self, project: &Project, snapshot: &str) -> Option<Vec<String>> {
        let then = self.read_file(&file_name(snapshot)?)?;
        (gates_core::text::sha256_hex(&then) == snapshot).then_some(())?;
        let mut inputs = Inputs::new(project, self);
        let now = inputs.manifest(&Choice::default()).ok()?;
        Some(inputs.differing(&then, &now))
    }

    /// Deletes a snapshot.
    pub fn forget_snapshot(&self, project: &Project, snapshot: &str) {
        if let Some(name) = file_name(snapshot).filter(|_| self.trouble().is_none()) {
            _ = std::fs::remove_file(project.root().join(crate::layout::LOCAL).join(name));
        }
    }
}

fn file_name(snapshot: &str) -> Option<String> {
    snapshot.bytes().all(|byte| byte.is_ascii_hexdigit()).then(|| format!("{PREFIX}{snapshot}"))
}
