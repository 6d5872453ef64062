//! A copy of every project's owners in the repository's own records. There they outlive
//! `git clean`, and can be found from any folder or work tree.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::owners::{Claim, OWNER};
use crate::{Project, Records};

/// Followed by a project's root, [`BEFORE_PATH`] and a ledger's path.
const SHARED_OWNERS: &str = "owners:";
const BEFORE_PATH: char = '\0';
/// Marks local records that hold all that the copy does.
const IS_WHOLE: &str = "owners-copied";

/// Brings the owners back if the local `records` of `project` have been deleted, and
/// then renews the copy in the repository's. That forgets the projects that no longer exist.
pub fn keep_owners(project: &Project, records: &mut Records) {
    let Some(mut shared) = project.git().map(Records::of_repository) else { return };
    let prefix = format!("{SHARED_OWNERS}{}{BEFORE_PATH}", project.root().display());
    let paths: BTreeSet<String> =
        shared.keys(&prefix).chain(records.keys(OWNER)).map(str::to_owned).collect();
    if !paths.is_empty() && records.get::<bool>(IS_WHOLE).is_none() {
        records.update(|records| {
            for path in &paths {
                let Some(kept) = shared.get(&format!("{prefix}{path}")) else { continue };
                let key = format!("{OWNER}{path}");
                let claim = match records.get::<Claim>(&key) {
                    Some(later) => later.after(kept),
                    None => kept,
                };
                records.put(&key, &claim);
            }
            records.put(IS_WHOLE, &true);
        });
    }
    let is_copied = |path: &&String| {
        shared.json(&format!("{prefix}{path}")) == records.json(&format!("{OWNER}{path}"))
    };
    let changed: Vec<&String> = paths.iter().filter(|path| !is_copied(path)).collect();
    if !changed.is_empty() {
        shared.update(|shared| {
            let gone = shared.keys(SHARED_OWNERS).filter(|rest| !root_in(rest).exists());
            let gone: Vec<String> = gone.map(|rest| format!("{SHARED_OWNERS}{rest}")).collect();
            gone.iter().for_each(|key| shared.remove(key));
            for path in changed {
                match records.get::<Claim>(&format!("{OWNER}{path}")) {
                    Some(claim) => shared.put(&format!("{prefix}{path}"), &claim),
                    None => shared.remove(&format!("{prefix}{path}")),
                }
            }
        });
    }
}

fn root_in(key: &str) -> &Path {
    Path::new(key.split_once(BEFORE_PATH).map_or(key, |(root, _)| root))
}

/// The roots of the projects in which `session` owns a ledger, by a repository's `shared` records.
pub fn roots_of(shared: &Records, session: &str) -> BTreeSet<PathBuf> {
    let quoted = serde_json::Value::from(session).to_string();
    let owns = |rest: &&str| {
        let key = format!("{SHARED_OWNERS}{rest}");
        shared.json(&key).is_some_and(|claim| claim.contains(&quoted))
            && shared.get::<Claim>(&key).is_some_and(|claim| claim.has(session))
    };
    shared
        .keys(SHARED_OWNERS)
        .filter(owns)
        .map(root_in)
        .filter(|root| root.is_dir())
        .map(Path::to_owned)
        .collect()
}
