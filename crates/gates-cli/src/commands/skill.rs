//! `gates skill`.

use clap::Subcommand;
use gates_hook::Place;

use super::hook;
use crate::context::Context;
use crate::exit::{Fault, Outcome};

#[derive(Debug, Subcommand)]
pub(crate) enum Skill {
    /// Write the skill into .agents/skills and .claude/skills
    Install {
        /// In your home folder, for every project
        #[arg(long)]
        global: bool,
    },
}

impl Skill {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let Self::Install { global } = self;
        let (project, _) = context.open(&[])?;
        let mut installer = hook::installer(&project);
        installer.place = if global { Place::Global } else { Place::Shared };
        Ok(hook::show(context, &project, &installer.install_skill().map_err(Fault::new)?))
    }
}
