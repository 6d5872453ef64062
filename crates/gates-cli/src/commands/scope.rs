//! `gates scope`, and the same actions as flags of `gates check`.

use clap::{Args, Subcommand};
use gates_plan::Error;
use serde_json::json;

use super::scope_context::{ScopeContext, line};
use crate::context::Context;
use crate::exit::{CommandResult, Exit};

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
    pub(crate) fn run(self, context: &Context) -> CommandResult {
        let cx = ScopeContext::open(context)?;
        cx.conclude(self.act(&cx))
    }

    fn act(self, cx: &ScopeContext<'_>) -> Result<Exit, Error> {
        let (object, text) = match self {
            Self::Claim(Which { name, leaf }) => {
                let lease = cx.plan_scope()?.claim(name.or(leaf).as_deref())?;
                let (count, globs) = (lease.globs.len(), lease.globs.join(", "));
                let text =
                    format!("CLAIMED {count} path(s) for {}/{}: {globs}", lease.scope, lease.leaf);
                (json!({"ok": true, "lease": lease}), line(&text))
            }
            Self::Release(Which { name, leaf }) => {
                let (id, leaf) = (cx.scope_id()?, name.or(leaf));
                let count = gates_plan::release_leases(&cx.project, &id, leaf.as_deref())?;
                let holder = leaf.map_or(id.clone(), |leaf| format!("{id}/{leaf}"));
                let text = format!("released {count} lease(s) for {holder}");
                (json!({"ok": true, "released": count}), line(&text))
            }
            Self::Log { text } => {
                let path = cx.plan_scope()?.log(&text)?;
                (json!({"ok": true, "log": path}), line(&format!("appended to {path}")))
            }
            Self::Bind { session } => {
                let plan_scope = cx.plan_scope()?;
                plan_scope.bind(&session)?;
                let id = &plan_scope.scope().id;
                let text = format!("bound session {session} to scope {id}");
                (json!({"ok": true, "scope": id, "session": session}), line(&text))
            }
            Self::List => {
                let ids: Vec<String> = cx.project.scopes()?.into_iter().map(|s| s.id).collect();
                let text = if ids.is_empty() { "(no scopes)".to_owned() } else { ids.join("\n") };
                (json!({"scopes": ids}), text + "\n")
            }
        };
        cx.console.report(&object, || text);
        Ok(Exit::Done)
    }
}
