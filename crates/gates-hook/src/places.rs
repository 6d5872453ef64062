//! Finds the projects that an event can concern.

use std::path::{Path, PathBuf};

use gates_core::Diagnostic;
use gates_core::baseline::SETTINGS;
use gates_project::{Git, Project, Records, sessions};

use crate::event::{Event, Moment, Start};
use crate::{Hook, session};

/// How the session stands to a project.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reach {
    /// Its commands would find the project by themselves.
    Inside,
    /// The project is another of its workspace's folders.
    Beside,
    /// It works somewhere else, so only what it owns here concerns it.
    Afar,
}

pub(crate) struct Place {
    pub project: Project,
    /// Why the project has the default settings, and not its own.
    pub bad_config: Option<Diagnostic>,
    pub reach: Reach,
}

impl Place {
    fn open(root: PathBuf, reach: Reach) -> Self {
        match Project::open(&root) {
            Ok(project) => Self { project, bad_config: None, reach },
            Err(error) => {
                let bad_config = Some(Diagnostic::from(error).in_file(SETTINGS));
                Self { project: Project::with_default_config(root), bad_config, reach }
            }
        }
    }
}

/// The folders that the agent works in, its current one first.
pub(crate) fn folders(hook: &Hook, event: &Event) -> Vec<PathBuf> {
    let named = event.folders.iter().map(|folder| hook.folder.join(folder));
    let all = named.chain(event.folders.is_empty().then(|| hook.folder.clone()));
    all.filter_map(|folder| existing(&folder)).collect()
}

/// The agent may have deleted the folder that it stands in.
fn existing(folder: &Path) -> Option<PathBuf> {
    folder.ancestors().find_map(|folder| gates_project::files::real_path(folder).ok())
}

/// The projects around the agent's folders, and then those in which the session owns something.
pub(crate) fn find(hook: &Hook, event: &Event) -> Vec<Place> {
    let folders = folders(hook, event);
    let began_in = hook.session_folder.as_deref().and_then(existing);
    let began_in = began_in.filter(|first| !folders.contains(first));
    let reaches = std::iter::once(Reach::Inside).chain(std::iter::repeat(Reach::Beside));
    let around = folders.iter().zip(reaches).chain(began_in.iter().map(|it| (it, Reach::Afar)));
    let mut roots: Vec<(PathBuf, Reach)> =
        around.filter_map(|(folder, reach)| Some((Project::find_root(folder)?, reach))).collect();

    let outer =
        std::iter::successors(roots.last().map(|(root, _)| root.clone()), |it| enclosing_root(it));
    let repositories = folders.iter().chain(&began_in).filter_map(|folder| Git::containing(folder));
    let owned = repositories.flat_map(|git| owned_roots(&git, event));
    let further: Vec<PathBuf> = outer.chain(owned).collect();
    roots.extend(further.into_iter().map(|root| (root, Reach::Afar)));

    let mut places: Vec<Place> = Vec::new();
    for (root, reach) in roots {
        if places.iter().all(|place| place.project.root() != root) {
            places.push(Place::open(root, reach));
        }
    }
    places
}

fn owned_roots(git: &Git, event: &Event) -> Vec<PathBuf> {
    let shared = Records::of_repository(git);
    let forerunner =
        session::forerunner(&shared).filter(|_| event.moment == Moment::Start(Start::Cleared));
    let owners = [&event.session].into_iter().chain(&forerunner);
    owners.flat_map(|owner| sessions::roots_of(&shared, owner)).collect()
}

/// The agent may have stepped into a project that is nested in the one that it owns.
fn enclosing_root(root: &Path) -> Option<PathBuf> {
    let mut above = root
        .ancestors()
        .take_while(|folder| !folder.join(".git").exists())
        .filter_map(Path::parent);
    // Only a project with records can have an owner.
    above.find(|folder| folder.join(".gates/.local").is_dir()).map(Path::to_owned)
}
