//! One scope of a project, and the small files that it keeps.

use gates_core::Diagnostic;
use gates_core::internal::stem;
use gates_core::text::{list, one_line};
use gates_project::{LedgerFile, Project, Query, Scope, Selection};

use crate::lease::Leases;
use crate::store::Writer;
use crate::{Error, Lease, Next, PlanStatus};
use gates_project::plan::names::Ledgers;
use gates_project::plan::printable;
use gates_project::plan::time;

const TEMPLATES: [(&str, &str); 2] = [
    ("GATES.md", include_str!("templates/root.md")),
    ("PLAN.md", include_str!("templates/plan.md")),
];

pub(crate) const MOVE_THE_PLAN: &str = "a plan in the project root is only checked; to hand out its \
    leaves and have its outcomes count, move PLAN.md, GATES.md and gates/ into .gates/NAME/";

/// The work of one scope: its plan, leaves, leases and waves.
#[derive(Clone, Debug)]
pub struct PlanScope<'p> {
    pub(crate) project: &'p Project,
    pub(crate) scope: Scope,
}

impl<'p> PlanScope<'p> {
    /// The scope with this id, or with none, the project's only scope.
    pub fn open(project: &'p Project, id: Option<&str>) -> Result<Self, Error> {
        let mut scopes = project.scopes()?;
        scopes.retain(|scope| id.is_some() || !crate::retire::is_retired(project, scope));
        let scope = match (id, scopes.as_slice()) {
            (Some(id), _) => project.scope(id)?,
            (None, [only]) => only.clone(),
            (None, []) if has_root_plan(project) => return Err(Error::refused(MOVE_THE_PLAN)),
            (None, []) => {
                return Err(Error::refused("no scope here; `gates plan init NAME` starts one"));
            }
            (None, several) => {
                let ids = several.iter().map(|scope| scope.id.clone()).collect();
                return Err(gates_project::Error::SeveralScopes(ids).into());
            }
        };
        Ok(Self { project, scope })
    }

    /// The status of what [`open`](Self::open) gives, or in a project with no scope, the `PLAN.md` and
    /// the ledgers of its root.
    pub fn status_of_any(project: &'p Project, id: Option<&str>) -> Result<PlanStatus<'p>, Error> {
        match id.is_none() && project.scopes()?.is_empty() && has_root_plan(project) {
            true => Self { project, scope: Scope::root() }.status(),
            false => Self::open(project, id)?.status(),
        }
    }

    /// The scope with this id. If there is none, the first write makes its folder.
    pub fn open_or_new(project: &'p Project, id: &str) -> Result<Self, Error> {
        let scope = match project.scope(id) {
            Err(gates_project::Error::UnknownScope(_)) => Scope::holding(&format!(".gates/{id}/"))
                .ok_or_else(|| gates_project::Error::BadScope(id.to_owned()))?,
            found => found?,
        };
        Ok(Self { project, scope })
    }

    /// Its scope.
    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    /// Writes whichever of a plan and a root ledger is missing, and returns their paths.
    pub fn scaffold(&self) -> Result<Vec<String>, Error> {
        let writer = Writer::lock(self.project)?;
        let mut written = Vec::new();
        writer.create_folder(&self.path("gates"))?;
        for (name, text) in TEMPLATES {
            let path = self.path(name);
            if self.project.root().join(&path).symlink_metadata().is_err() {
                writer.replace(&path, text.as_bytes())?;
                written.push(path);
            }
        }
        match written.is_empty() {
            true => Err(gates_project::Error::Exists(self.scope.folder.clone()).into()),
            false => Ok(written),
        }
    }

    /// Claims the whole OWNS list of `leaf`, or with none, of the only ledger that has such a list.
    pub fn claim(&self, leaf: Option<&str>) -> Result<Lease, Error> {
        let selection = self.select()?;
        let owners = selection.files().iter().filter(|file| !file.ledger.owns().is_empty());
        let owners: Vec<&str> = owners.map(|file| stem(&file.path)).collect();
        let name = match (leaf, owners.as_slice()) {
            (Some(name), _) | (None, &[name]) => name,
            (None, []) => return Err(Error::refused("no ledger in the scope has an OWNS line")),
            (None, _) => {
                return Err(Error::refused(format!("choose with `--leaf`: {}", list(&owners, 8))));
            }
        };
        let file = self.valid_ledger(&selection, name)?;
        let lease = Lease::wanted_by(&self.scope, file)?;
        if lease.globs.is_empty() {
            return Err(Error::refused(format!("{} has no OWNS line to claim", file.path)));
        }
        let writer = Writer::lock(self.project)?;
        Leases::read(self.project)?.admit(std::slice::from_ref(&lease))?;
        writer.grant(&lease).map(|()| lease)
    }

    /// Appends `text` to the scope's log as one line, and returns the log's path.
    pub fn log(&self, text: &str) -> Result<String, Error> {
        let (path, line) = (log_path(&self.scope), one_line(text));
        if line.is_empty() {
            return Err(Error::refused("there is no text to log"));
        }
        Writer::lock(self.project)?.append_line(&path, &line)?;
        Ok(path)
    }

    /// Makes `session` the one agent session whose stops this scope holds.
    pub fn bind(&self, session: &str) -> Result<(), Error> {
        let line = printable("session id", session, 1024).map_err(Error::refused)? + "\n";
        Ok(Writer::lock(self.project)?.replace(&self.path("session"), line.as_bytes())?)
    }

    pub(crate) fn path(&self, name: &str) -> String {
        self.scope.path(name)
    }

    pub(crate) fn next<T: AsRef<str>>(&self, name: &'static str, args: &[T]) -> Next {
        Next::new(name, args, &self.scope.id)
    }

    pub(crate) fn select(&self) -> Result<Selection, Error> {
        let mut query = Query::default();
        query.scope = (!self.scope.is_root()).then(|| self.scope.id.clone());
        Ok(self.project.select(&query)?)
    }

    pub(crate) fn valid_ledger<'s>(
        &self,
        selection: &'s Selection,
        name: &str,
    ) -> Result<&'s LedgerFile, Error> {
        self.valid_among(&Ledgers::of(&self.scope, selection.files()), name)
    }

    /// As [`valid_ledger`](Self::valid_ledger), for a caller that has many names to look up.
    pub(crate) fn valid_among<'s>(
        &self,
        ledgers: &Ledgers<'s>,
        name: &str,
    ) -> Result<&'s LedgerFile, Error> {
        let file = ledgers.leaf(name).ok_or_else(|| {
            let cause = format!("the scope {} has no ledger for a leaf `{name}`", self.scope.id);
            Error::try_instead(cause, self.next::<&str>("plan tree", &[]))
        })?;
        match file.ledger.diagnostics().iter().find(|found| Diagnostic::is_error(found)) {
            Some(error) => Err(error.clone().in_file(&file.path).into()),
            None => Ok(file),
        }
    }
}

fn has_root_plan(project: &Project) -> bool {
    project.root().join("PLAN.md").is_file()
}

fn log_path(scope: &Scope) -> String {
    format!("{}/status.log", scope.folder)
}

impl Writer<'_> {
    /// Logs a step that has been taken, which a failure here cannot undo.
    pub(crate) fn log_event(&self, scope: &Scope, event: &str) {
        let line = format!("{} {}", time::format(time::now()), one_line(event));
        if let Err(error) = self.append_line(&log_path(scope), &line) {
            self.warn(&log_path(scope), format!("the step was taken, but not logged: {error}"));
        }
    }
}
