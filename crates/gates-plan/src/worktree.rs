//! A leaf's work in another git work tree of the same repository.

use std::path::{Path, PathBuf};

use gates_project::{Git, Project, files};

use crate::Error;

/// The project as it is in the work tree that holds `folder`, or `None` if that is its own.
pub(crate) fn open(project: &Project, folder: &Path) -> Result<Option<Project>, Error> {
    let there = Project::open(folder)?;
    let strange =
        || Error::refused(format!("{} is no work tree of this repository", folder.display()));
    let (ours, theirs) = project.git().zip(there.git()).ok_or_else(strange)?;
    if repository(project, ours)? != repository(&there, theirs)? {
        return Err(strange());
    }
    let inside = project.root().strip_prefix(ours.top()).map_err(|_| strange())?;
    let other_tree = Project::open(&theirs.top().join(inside))?;
    Ok((other_tree.root() != project.root()).then_some(other_tree))
}

fn repository(project: &Project, git: &Git) -> Result<PathBuf, Error> {
    let folder = project.root().join(git.text(&["rev-parse", "--git-common-dir"])?);
    Ok(files::real_path(&folder).map_err(gates_project::Error::io("open the folder", &folder))?)
}

/// The commit at which `other_tree` parted from `project`.
pub(crate) fn parting(project: &Project, other_tree: &Project) -> Option<String> {
    other_tree.git()?.merge_base(&project.git()?.commit("HEAD").ok()?).ok()
}

/// What merging `other_tree` into `project` would bring, committed or not, less the files of scopes.
pub(crate) fn changes(project: &Project, other_tree: &Project) -> Option<Vec<String>> {
    let (git, base) = (other_tree.git()?, parting(project, other_tree)?);
    let diff =
        ["diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", "--relative", &base, "--"];
    let mut paths = git.fields(&diff).ok()?;
    paths.extend(git.fields(&["ls-files", "-z", "--others", "--exclude-standard"]).ok()?);
    paths.retain(|path| !path.starts_with(".gates/") && !path.starts_with(".unlazy/"));
    paths.sort();
    Some(paths)
}
