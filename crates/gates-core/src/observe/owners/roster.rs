//! A copy of every project's owners in the repository's own records. There they outlive
//! `git clean`, and can be found from any folder or work tree.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Claim, OWNER};
use crate::observe::{Journal, Recall, Store};

/// Followed by a project's root, [`BEFORE_PATH`] and a ledger's path.
const ROSTER: &str = "owners:";
const BEFORE_PATH: char = '\0';
/// Marks local records that hold all that the copy does.
const IS_WHOLE: &str = "owners-copied";

/// Brings the owners back if the local `records` of the project at `root` have been deleted, and
/// then renews the copy in the `shared` ones. That forgets the projects that no longer exist.
pub fn keep_copy<J: Journal>(
    root: &Path,
    records: &mut J,
    shared: &mut J,
    exists: fn(&Path) -> bool,
) {
    let prefix = format!("{ROSTER}{}{BEFORE_PATH}", root.display());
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
    let news: Vec<&String> = paths.iter().filter(|path| !is_copied(path)).collect();
    if !news.is_empty() {
        shared.update(|shared| {
            let gone = shared.keys(ROSTER).filter(|rest| !exists(root_in(rest)));
            let gone: Vec<String> = gone.map(|rest| format!("{ROSTER}{rest}")).collect();
            gone.iter().for_each(|key| shared.remove(key));
            for path in news {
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
pub fn roots_of(shared: &impl Recall, session: &str) -> BTreeSet<PathBuf> {
    let quoted = serde_json::Value::from(session).to_string();
    let owns = |rest: &&str| {
        let key = format!("{ROSTER}{rest}");
        shared.json(&key).is_some_and(|claim| claim.contains(&quoted))
            && shared.get::<Claim>(&key).is_some_and(|claim| claim.has(session))
    };
    shared.keys(ROSTER).filter(owns).map(|key| root_in(key).to_owned()).collect()
}
