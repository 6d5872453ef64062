//! The commits between two others.

use super::Git;
use crate::{Error, names, paths};

/// A commit, with the paths that it touched among those asked about.
#[derive(Clone, Debug)]
pub(crate) struct Commit {
    pub id: String,
    pub committer: String,
    pub paths: Vec<String>,
}

impl Git {
    /// The commits after `since` and up to `tip` that touch `places`, oldest first. These paths
    /// start at the project root.
    pub(crate) fn log(
        &self,
        since: &str,
        tip: &str,
        places: &[&str],
    ) -> Result<Vec<Commit>, Error> {
        let fixed = "--literal-pathspecs log -z --name-only --no-renames --no-merges --full-history \
                     --reverse --topo-order --no-show-signature --no-follow --no-relative \
                     --format=%x01%H%x01%ce";
        let args =
            fixed.split(' ').chain([tip, "--not", since, "--"]).chain(places.iter().copied());
        let (mut commits, prefix) = (Vec::<Commit>::new(), self.prefix());
        for field in names::fields(&self.output(&Vec::from_iter(args))?) {
            let field = field.trim_start_matches('\n');
            if let Some((id, committer)) =
                field.strip_prefix('\x01').and_then(|it| it.split_once('\x01'))
            {
                commits.push(Commit {
                    id: id.into(),
                    committer: committer.into(),
                    paths: Vec::new(),
                });
            } else if let Some(last) = commits.last_mut() {
                last.paths.push(paths::from_folder(&prefix, field.into()));
            }
        }
        Ok(commits)
    }
}
