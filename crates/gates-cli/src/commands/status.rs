//! `gates status` and `gates report`: the same assessment, as lines or as Markdown.

use clap::Args;
use gates_core::Assessment;
use gates_project::{Project, Query};

use crate::args::{RunFlags, Targets};
use crate::context::{Context, choose_scope};
use crate::exit::{Fault, Outcome};
use crate::signals;

#[derive(Debug, Args)]
pub(crate) struct Status {
    #[command(flatten)]
    targets: Targets,
}

impl Status {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        show(context, &self.targets.names, &RunFlags::default())
    }
}

#[derive(Debug, Args)]
pub(crate) struct Report {
    #[command(flatten)]
    targets: Targets,
}

impl Report {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let (project, query) = context.open(&self.targets.names)?;
        let assessment = assess(context, &project, &query, &RunFlags::default())?;
        Ok(context.console.verdict(&project, &assessment, || gates_report::markdown(&assessment)))
    }
}

pub(super) fn show(context: &Context, targets: &[String], flags: &RunFlags) -> Outcome {
    let (project, query) = context.open(targets)?;
    let assessment = assess(context, &project, &query, flags)?;
    let mut commands = context.commands(&project, &query, flags);
    choose_scope(&mut commands, &query, &assessment);
    Ok(context
        .console
        .verdict(&project, &assessment, || context.console.text(commands).status(&assessment)))
}

pub(super) fn assess(
    context: &Context,
    project: &Project,
    query: &Query,
    flags: &RunFlags,
) -> Result<Assessment, Fault> {
    let mut engine = context.engine(project, flags)?;
    if engine.is_inside_ci() {
        signals::catch();
    }
    Ok(engine.status(query)?)
}
