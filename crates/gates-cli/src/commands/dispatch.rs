//! `gates dispatch`: a wave, one step at a time.

use clap::{Args, Subcommand};
use gates_plan::{Error, PlanScope};
use gates_project::plan::{Wave, WaveState, WaveStep};
use serde_json::{Value, json};

use super::scope_context::{ScopeContext, line};
use crate::context::Context;
use crate::exit::{CommandResult, Exit};

#[derive(Debug, Subcommand)]
pub(crate) enum Dispatch {
    /// Open a wave of leaves
    Open {
        #[command(flatten)]
        wave: WaveId,
        /// A leaf of the wave; repeat it for each
        #[arg(long = "leaf", value_name = "STEM", required = true)]
        leaves: Vec<String>,
    },
    /// Record that a leaf's agent was launched
    Start {
        #[command(flatten)]
        wave: WaveId,
        /// The leaf
        #[arg(long, value_name = "STEM")]
        leaf: String,
        /// What the host calls that agent
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        handle: String,
    },
    /// Record that every leaf was launched
    Seal(WaveId),
    /// Record that a leaf's agent came back, whatever it achieved
    Return {
        #[command(flatten)]
        wave: WaveId,
        /// The leaf
        #[arg(long, value_name = "STEM")]
        leaf: String,
    },
    /// Give a wave up, which makes its scope a handoff
    Abandon {
        #[command(flatten)]
        wave: WaveId,
        /// Why it cannot finish
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        reason: String,
    },
    /// Say how far a wave has come; exit 0 only if it is complete
    Status(WaveId),
}

#[derive(Debug, Args)]
pub(crate) struct WaveId {
    /// The wave
    #[arg(long = "wave", value_name = "ID")]
    id: String,
}

impl Dispatch {
    pub(crate) fn run(self, context: &Context) -> CommandResult {
        let cx = ScopeContext::open(context)?;
        cx.conclude(self.act(&cx))
    }

    fn act(self, cx: &ScopeContext<'_>) -> Result<Exit, Error> {
        let (WaveId { id }, step) = match self {
            Self::Open { wave, leaves } => (wave, Some(WaveStep::Open(leaves))),
            Self::Start { wave, leaf, handle } => (wave, Some(WaveStep::Start { leaf, handle })),
            Self::Seal(wave) => (wave, Some(WaveStep::Seal)),
            Self::Return { wave, leaf } => (wave, Some(WaveStep::Return(leaf))),
            Self::Abandon { wave, reason } => (wave, Some(WaveStep::Abandon(reason))),
            Self::Status(wave) => (wave, None),
        };
        let plan_scope = PlanScope::open_or_new(&cx.project, &cx.scope_id()?)?;
        let (wave, warnings) = match &step {
            Some(step) => {
                plan_scope.dispatch(&id, step).map(|done| (done.wave, done.diagnostics))?
            }
            None => (plan_scope.wave(&id)?, Vec::new()),
        };
        let is_complete = wave.state() == WaveState::Complete;
        let is_done = is_complete || step.is_some();
        let mut object = as_json(&id, &wave);
        object["ok"] = is_done.into();
        cx.report(object, &warnings, || match &step {
            Some(WaveStep::Start { leaf, .. }) => {
                line(&format!("STARTED {id} {leaf} ({})", wave.progress()))
            }
            Some(WaveStep::Return(leaf)) if !is_complete => {
                line(&format!("RETURNED {id} {leaf} ({})", wave.progress()))
            }
            _ => as_line(&id, &wave),
        });
        Ok(Exit::unless(!is_done))
    }
}

pub(super) fn as_line(id: &str, wave: &Wave) -> String {
    let label = format!("{:?}", wave.state()).to_uppercase();
    let reason = wave.reason().map(|reason| format!(": {reason}")).unwrap_or_default();
    line(&format!("{label} {id} ({}){reason}", wave.progress()))
}

pub(super) fn as_json(id: &str, wave: &Wave) -> Value {
    json!({
        "wave": id,
        "state": wave.state(),
        "leaves": wave.leaves(),
        "unstarted": wave.unstarted(),
        "unreturned": wave.unreturned(),
        "reason": wave.reason(),
    })
}
