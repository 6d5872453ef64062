//! `gates scope`, the same actions as flags of `gates check`, and what the commands that work on a
//! scope share.

use clap::{Args, Subcommand};
use gates_core::Diagnostic;
use gates_core::text::one_line;
use gates_plan::{Error, Next, Pipeline};
use gates_project::Project;
use gates_report::{Commands, defused};
use serde_json::json;

use crate::args::RunFlags;
use crate::console::Console;
use crate::context::Context;
use crate::exit::{Exit, Fault, Outcome};

#[derive(Debug, Subcommand)]
pub(crate) enum Scope {
    /// Take a lease on a leaf's whole OWNS list, unless another lease overlaps it
    Claim(Which),
    /// Give up a leaf's lease, or all of a scope's
    Release(Which),
    /// Append a line to the scope's status.log
    Log {
        /// What happened
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Tie the scope to one agent session, for the stop hook
    Bind {
        /// The session's id
        session: String,
    },
    /// Print each scope's id
    List,
}

#[derive(Debug, Args)]
pub(crate) struct Which {
    /// The stem of the leaf's ledger
    #[arg(value_name = "LEAF")]
    name: Option<String>,
    /// The same, as a flag
    #[arg(long, value_name = "STEM", conflicts_with = "name")]
    leaf: Option<String>,
}

// The spelling that unlazy has for these actions.
#[derive(Debug, Args)]
#[command(next_help_heading = "Scope actions, in place of a run")]
#[command(group(
    clap::ArgGroup::new("action")
        .args(["claim", "release", "log", "bind", "list_scopes"])
        .conflicts_with_all(["names", "approve", "reverify", "status"])
))]
#[command(group(clap::ArgGroup::new("lease").args(["claim", "release"])))]
pub(crate) struct ScopeFlags {
    /// As `gates scope claim`
    #[arg(long)]
    claim: bool,
    /// As `gates scope release`
    #[arg(long)]
    release: bool,
    /// The leaf to claim or release
    #[arg(long, value_name = "STEM", requires = "lease")]
    leaf: Option<String>,
    /// As `gates scope log`
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    log: Option<String>,
    /// As `gates scope bind`
    #[arg(long, value_name = "SESSION")]
    bind: Option<String>,
    /// As `gates scope list`
    #[arg(long)]
    list_scopes: bool,
}

impl ScopeFlags {
    pub(crate) fn action(self) -> Option<Scope> {
        let which = Which { name: None, leaf: self.leaf };
        match (self.log, self.bind) {
            (Some(text), _) => Some(Scope::Log { text }),
            (_, Some(session)) => Some(Scope::Bind { session }),
            _ if self.claim => Some(Scope::Claim(which)),
            _ if self.release => Some(Scope::Release(which)),
            _ => self.list_scopes.then_some(Scope::List),
        }
    }
}

impl Scope {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let desk = Desk::open(context)?;
        desk.conclude(self.act(&desk))
    }

    fn act(self, desk: &Desk<'_>) -> Result<Exit, Error> {
        let (object, text) = match self {
            Self::Claim(Which { name, leaf }) => {
                let lease = desk.pipeline()?.claim(name.or(leaf).as_deref())?;
                let (count, globs) = (lease.globs.len(), lease.globs.join(", "));
                let text =
                    format!("CLAIMED {count} path(s) for {}/{}: {globs}", lease.scope, lease.leaf);
                (json!({"ok": true, "lease": lease}), line(&text))
            }
            Self::Release(Which { name, leaf }) => {
                let (id, leaf) = (desk.scope_id()?, name.or(leaf));
                let count = gates_plan::release(&desk.project, &id, leaf.as_deref())?;
                let holder = leaf.map_or(id.clone(), |leaf| format!("{id}/{leaf}"));
                let text = format!("released {count} lease(s) for {holder}");
                (json!({"ok": true, "released": count}), line(&text))
            }
            Self::Log { text } => {
                let path = desk.pipeline()?.log(&text)?;
                (json!({"ok": true, "log": path}), line(&format!("appended to {path}")))
            }
            Self::Bind { session } => {
                let pipeline = desk.pipeline()?;
                pipeline.bind(&session)?;
                let id = &pipeline.scope().id;
                let text = format!("bound session {session} to scope {id}");
                (json!({"ok": true, "scope": id, "session": session}), line(&text))
            }
            Self::List => {
                let ids: Vec<String> = desk.project.scopes()?.into_iter().map(|s| s.id).collect();
                let text = if ids.is_empty() { "(no scopes)".to_owned() } else { ids.join("\n") };
                (json!({"scopes": ids}), text + "\n")
            }
        };
        desk.console.report(&object, || text);
        Ok(Exit::Done)
    }
}

/// One line of output, in which nobody's text can act on a terminal or pass for a verdict.
pub(super) fn line(text: &str) -> String {
    defused(&one_line(text)) + "\n"
}

/// The project, the scope asked for, and the means to report on them.
pub(super) struct Desk<'c> {
    pub console: &'c Console,
    pub project: Project,
    pub commands: Commands,
    scope: Option<String>,
}

impl<'c> Desk<'c> {
    pub(super) fn open(context: &'c Context) -> Result<Self, Fault> {
        let (project, query) = context.open(&[])?;
        let commands = context.commands(&project, &query, &RunFlags::default());
        Ok(Self { console: &context.console, project, commands, scope: query.scope })
    }

    pub(super) fn pipeline(&self) -> Result<Pipeline<'_>, Error> {
        Pipeline::open(&self.project, self.scope.as_deref())
    }

    /// The id that was asked for, whether or not there is such a scope, or else the only one.
    pub(super) fn scope_id(&self) -> Result<String, Error> {
        self.scope.clone().map_or_else(|| Ok(self.pipeline()?.scope().id.clone()), Ok)
    }

    pub(super) fn spell(&self, next: &Next) -> String {
        self.commands.spell(next.name, &next.args)
    }

    /// Reports a refusal with its way out, and a conflict with its own exit code.
    pub(super) fn conclude(&self, result: Result<Exit, Error>) -> Outcome {
        let conflicts = match result {
            Err(Error::Conflict(conflicts)) => conflicts,
            Err(Error::Refused { cause, next: Some(next) }) => {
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
