//! Where ledgers, scopes and our own files live.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use crate::files::DRAFT_SUFFIX;
use crate::{Error, config};

pub(crate) const MAIN_LEDGER: &str = "GATES.md";
pub(crate) const LOCAL: &str = ".gates/.local";
pub(crate) const SCOPE_HOMES: [&str; 2] = [".gates", ".unlazy"];
/// Where ledgers and their archives are, as pathspecs.
pub(crate) const PLACES: [&str; 4] = [MAIN_LEDGER, "gates", ".gates", ".unlazy"];
/// What a scope holds beside its ledgers that bears on its verdict.
pub(crate) const PLAN_FILES: [&str; 2] = ["PLAN.md", "dispatch.json"];
const AGENT_FOLDERS: &str = "agents aider amp augment claude cline codex continue copilot cursor gemini goose junie kilocode opencode qwen roo serena windsurf";

/// A folder of ledgers for one job: `.gates/<id>/` or `.unlazy/<id>/`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scope {
    /// Its id.
    pub id: String,
    /// Its folder, relative to the project root.
    pub folder: String,
}

impl Scope {
    /// Whether `id` can name a scope.
    pub fn is_valid_id(id: &str) -> bool {
        id.len() <= 64
            && id != "locks"
            && id.starts_with(|c: char| c.is_ascii_alphanumeric())
            && id.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    }

    /// The project's root, taken as the scope of a plan that lies there.
    pub fn root() -> Self {
        Self { id: String::new(), folder: String::new() }
    }

    /// Whether it is the [`root`](Self::root).
    pub fn is_root(&self) -> bool {
        self.folder.is_empty()
    }

    /// The root-relative path of its file `name`.
    pub fn path(&self, name: &str) -> String {
        if self.is_root() { name.to_owned() } else { format!("{}/{name}", self.folder) }
    }

    /// The scope that the root-relative `path` lies in.
    pub fn holding(path: &str) -> Option<Self> {
        let (home, rest) = path.split_once('/')?;
        let (id, _) = rest.split_once('/')?;
        (SCOPE_HOMES.contains(&home) && Self::is_valid_id(id))
            .then(|| Self { id: id.to_owned(), folder: format!("{home}/{id}") })
    }
}

/// `path` from its scope's folder on, or whole if it is in none.
pub(crate) fn within_scope(path: &str) -> &str {
    Scope::holding(path).map_or(path, |scope| &path[scope.folder.len() + 1..])
}

/// Whether the root-relative `path` is a place where ledgers are looked for.
pub(crate) fn is_ledger_place(path: &str) -> bool {
    let path = within_scope(path);
    path == MAIN_LEDGER || path.strip_prefix("gates/").is_some_and(is_ledger_name)
}

/// Whether `path` is where a scope keeps its outcomes or its waves.
pub(crate) fn is_plan_file(path: &str) -> bool {
    let place = within_scope(path);
    place != path && PLAN_FILES.contains(&place)
}

pub(crate) fn is_archived(path: &str) -> bool {
    within_scope(path).strip_prefix("gates/archive/").is_some_and(is_ledger_name)
}

pub(crate) fn is_ledger_name(name: &str) -> bool {
    let is_markdown = name.rsplit_once('.').is_some_and(|(_, end)| end.eq_ignore_ascii_case("md"));
    is_markdown && !name.starts_with('.') && !name.contains('/')
}

/// Whether the root-relative `path` is a ledger, a plan or a file of ours, and so by default no
/// input of a check.
pub fn is_ours(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name == MAIN_LEDGER
        || name.ends_with(DRAFT_SUFFIX)
        || matches!(path, config::FILE | "PLAN.md" | ".claude/settings.local.json")
        || (path.starts_with("gates/") && (is_ledger_place(path) || is_archived(path)))
        || ((path.starts_with('.') || path.contains("/.")) && is_scope_state(path, name))
}

/// The folder that, if it is the root of a project, makes `path` one of that project's own files.
pub(crate) fn root_if_ours(path: &str) -> Option<&str> {
    let (folder, name) =
        path.rsplit_once('/').filter(|_| path.ends_with(".md") || path.ends_with(".toml"))?;
    let beneath = || {
        folder
            .strip_suffix("/gates")
            .or(folder.strip_suffix("/gates/archive"))
            .filter(|_| is_ledger_name(name))
    };
    matches!(name, config::FILE | "PLAN.md").then_some(folder).or_else(beneath)
}

/// Whether `path` is git's own state or ours, or what interpreters and desktops drop unasked.
pub(crate) fn is_never_an_input(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    matches!(name, ".git" | "__pycache__" | ".DS_Store")
        || (name == ".local" && path.ends_with(LOCAL))
}

/// Whether `path` is in a folder where an agent client keeps its own notes and logs.
pub(crate) fn is_an_agents_own(path: &str) -> bool {
    let mut folders = path.rsplit('/').skip(1).filter_map(|folder| folder.strip_prefix('.'));
    folders.any(|name| AGENT_FOLDERS.split(' ').any(|known| known == name))
}

/// Git itself would wait for ever on an ignore file that is a pipe.
pub(crate) fn refuse_a_pipe(file: &Path, shown: &str) -> Result<(), Error> {
    match fs::metadata(file) {
        Ok(found) if !found.is_file() && !found.is_dir() => {
            Err(Error::io("read", shown)(io::Error::other("it is not a regular file")))
        }
        _ => Ok(()),
    }
}

/// A script kept in a scope is an input like any other. Its Markdown and bookkeeping are not.
fn is_scope_state(path: &str, name: &str) -> bool {
    let mut folders = path.split('/');
    let is_inside = folders.any(|part| SCOPE_HOMES.contains(&part));
    let is_state = matches!(name, "status.log" | "session" | "dispatch.json" | "hook-state.json");
    is_inside && (is_state || is_ledger_name(name) || folders.next() == Some("locks"))
}

pub(crate) fn scopes(root: &Path) -> Result<Vec<Scope>, Error> {
    let mut scopes = Vec::new();
    for home in SCOPE_HOMES {
        for id in names_in(&root.join(home)).map_err(Error::io("list", home))? {
            let folder = format!("{home}/{id}");
            if Scope::is_valid_id(&id) && root.join(&folder).is_dir() {
                scopes.push(Scope { id, folder });
            }
        }
    }
    Ok(scopes)
}

/// The folders among the scopes that hold ledgers, and whose names keep those from being read.
pub(crate) fn misnamed_scopes(root: &Path) -> Vec<String> {
    let folders = SCOPE_HOMES.into_iter().flat_map(|home| {
        let names = names_in(&root.join(home)).unwrap_or_default().into_iter();
        names
            .filter(|id| !Scope::is_valid_id(id) && id != ".local")
            .map(move |id| format!("{home}/{id}"))
    });
    folders
        .filter(|folder| ledger_paths(root, folder).is_ok_and(|paths| !paths.is_empty()))
        .collect()
}

/// The files that may be ledgers in `folder`, which is a scope's or empty for the root.
pub(crate) fn ledger_paths(root: &Path, folder: &str) -> Result<Vec<String>, Error> {
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    let (main, others) = (format!("{prefix}{MAIN_LEDGER}"), format!("{prefix}gates"));
    let absent = fs::symlink_metadata(root.join(&main)).is_err_and(|error| is_absence(&error));
    let names = names_in(&root.join(&others)).map_err(Error::io("list", &others))?;
    let others =
        names.iter().filter(|name| is_ledger_name(name)).map(|name| format!("{others}/{name}"));
    Ok((!absent).then_some(main).into_iter().chain(others).collect())
}

/// The names in a folder, in natural order (`leaf-2` before `leaf-10`); none if it is absent.
pub(crate) fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if is_absence(&error) => return Ok(Vec::new()),
        entries => entries?,
    };
    let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<io::Result<Vec<String>>>()?;
    names.sort_by_cached_key(|name| {
        let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
        let padded = runs.flat_map(|run| {
            let width =
                if run[0].is_ascii_digit() { 12_usize.saturating_sub(run.len()) } else { 0 };
            std::iter::repeat_n(b'0', width).chain(run.iter().copied())
        });
        (padded.collect::<Vec<u8>>(), name.clone())
    });
    Ok(names)
}

pub(crate) fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}
