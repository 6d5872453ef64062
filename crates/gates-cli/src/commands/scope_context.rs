//! What the commands that work on a scope share.

use gates_core::Diagnostic;
use gates_core::internal::defused;
use gates_core::text::one_line;
use gates_plan::{Error, Next, PlanScope, PlanStatus};
use gates_project::Project;
use gates_report::Commands;
use serde_json::{Value, json};

use crate::args::RunFlags;
use crate::console::Console;
use crate::context::Context;
use crate::exit::{CommandResult, Exit, Fault};

/// One line of output, in which nobody's text can act on a terminal or pass for a verdict.
pub(super) fn line(text: &str) -> String {
    defused(&one_line(text)) + "\n"
}

/// The project, the scope asked for, and the means to report on them.
pub(super) struct ScopeContext<'c> {
    pub console: &'c Console,
    pub project: Project,
    pub commands: Commands,
    scope: Option<String>,
}

impl<'c> ScopeContext<'c> {
    pub(super) fn open(context: &'c Context) -> Result<Self, Fault> {
        let (project, query) = context.open(&[])?;
        let commands = context.commands(&project, &query, &RunFlags::default());
        Ok(Self { console: &context.console, project, commands, scope: query.scope })
    }

    pub(super) fn plan_scope(&self) -> Result<PlanScope<'_>, Error> {
        PlanScope::open(&self.project, self.scope.as_deref())
    }

    pub(super) fn status_of_any(&self) -> Result<PlanStatus<'_>, Error> {
        PlanScope::status_of_any(&self.project, self.scope.as_deref())
    }

    /// The id that was asked for, whether or not there is such a scope, or else the only one.
    pub(super) fn scope_id(&self) -> Result<String, Error> {
        self.scope.clone().map_or_else(|| Ok(self.plan_scope()?.scope().id.clone()), Ok)
    }

    pub(super) fn spell(&self, next: &Next) -> String {
        self.commands.spell(next.subcommand(), next.args())
    }

    /// Reports a step that was taken, with the warnings that came of it.
    pub(super) fn report(
        &self,
        mut object: Value,
        warnings: &[Diagnostic],
        text: impl FnOnce() -> String,
    ) {
        if !self.console.json {
            self.console.diagnostics(Some(&self.project), warnings);
        }
        object["diagnostics"] = json!(warnings);
        self.console.report(&object, text);
    }

    /// Reports a refusal with its way out, and a conflict with its own exit code.
    pub(super) fn conclude(&self, result: Result<Exit, Error>) -> CommandResult {
        let conflicts = match result {
            Err(Error::Conflict(conflicts)) => conflicts,
            Err(Error::Refused { cause, next: Some(next), .. }) => {
                return Err(Diagnostic::error(cause).with_help(self.spell(&next)).into());
            }
            Err(error) => return Ok(self.console.faults(Some(&self.project), vec![error.into()])),
            Ok(exit) => return Ok(exit),
        };
        self.console.report(&json!({"ok": false, "conflicts": conflicts}), || {
            let lines = conflicts.iter().map(|conflict| line(&format!("CONFLICT {conflict}")));
            let release = conflicts.iter().find_map(|conflict| conflict.release.as_ref());
            let next = release.map(|next| {
                line(&format!("next: wait for it, or if its agent is gone: {}", self.spell(next)))
            });
            let refusal = format!("CLAIM REFUSED ({} conflict(s))\n", conflicts.len());
            lines.chain(next).chain([refusal]).collect()
        });
        Ok(Exit::Conflict)
    }
}
