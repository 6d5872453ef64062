//! Wires a project for a team in one go: the hook, the skill, the settings, a pipeline, and the
//! formatter's ignore file. A file of the project's own is never rewritten.

mod formatters;
mod pipeline;
mod settings;

use std::path::PathBuf;

pub use self::pipeline::{Forge, Pipeline};
use crate::install::Edit;
use crate::{Action, Change, Client, Error, Installer};

/// What [`Installer::set_up`] should write.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Setup {
    /// Whose settings get the hook.
    pub clients: Vec<Client>,
    /// Whether what an author excuses waits for a second person.
    pub review: bool,
    /// GlobList under which a change needs a task.
    pub require: Vec<String>,
    /// The text of a ledger that runs for every change.
    pub standing: Option<String>,
    /// The pipeline to add.
    pub pipeline: Option<Pipeline>,
}

/// One file's edit, and what the user should know of it.
struct Step {
    path: PathBuf,
    edit: Edit,
    notes: Vec<String>,
}

impl Step {
    fn is_new(&self) -> bool {
        self.edit.before.is_none()
    }

    /// What the file held, or nothing.
    fn old_text(&self) -> &str {
        self.edit.before.as_deref().unwrap_or_default()
    }

    fn noting(mut self, note: Option<impl Into<String>>) -> Self {
        self.notes.extend(note.map(Into::into));
        self
    }
}

impl Installer<'_> {
    /// Installs the hook and the skill, and adds whichever of the other files are missing. Doing
    /// it twice changes nothing.
    pub fn set_up(&self, setup: &Setup) -> Result<Vec<Change>, Error> {
        let mut steps = self.settings_steps(setup)?;
        steps.extend(self.formatter_steps()?);
        if let Some(pipeline) = &setup.pipeline {
            steps.extend(self.pipeline_steps(pipeline)?);
        }
        let actions: Vec<Action> =
            steps.iter().map(|step| step.edit.action()).collect::<Result<_, _>>()?;
        let mut changes = self.install(&setup.clients)?;
        changes.extend(self.install_skill()?);
        for (Step { path, edit, notes }, action) in steps.into_iter().zip(actions) {
            edit.make()?;
            changes.push(Change { client: None, path, action, notes });
        }
        Ok(changes)
    }

    /// A step that so far leaves the file at `path` as it is.
    fn step(&self, path: PathBuf) -> Result<Step, Error> {
        Ok(Step { edit: self.edit(&path)?, path, notes: Vec::new() })
    }

    /// A step that gives the file at `path` this `text`, unless the file is there already.
    fn create(&self, path: PathBuf, text: &str) -> Result<Step, Error> {
        let mut step = self.step(path)?;
        step.edit.after.get_or_insert_with(|| text.to_owned());
        Ok(step)
    }
}

/// `text` as a string in TOML or YAML, both of which read JSON's.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
