//! `gates run`.

mod agent;

use std::ffi::OsString;
use std::path::Path;

use clap::{Args, value_parser};
use gates_core::{Assessment, Verdict};
use gates_engine::internal::RunLoop;
use gates_engine::{Engine, Error};
use gates_project::{Project, Query};
use gates_report::Text;

use self::agent::Agent;
use crate::args::RunFlags;
use crate::console::FEEDBACK_BYTES;
use crate::context::Context;
use crate::exit::{CommandResult, Exit, Fault};
use crate::progress::Progress;
use crate::signals;

const USUAL_PROMPT: &str =
    "Do the work that this project's gates describe. `gates status` lists them.";
const BEFORE_FEEDBACK: &str =
    "The work is not done yet. The gates were checked after the last attempt:";
const AFTER_FEEDBACK: &str = "Mend the work, and do not weaken the gates or the tests. If a gate cannot be met, run: \
    gates abandon ID --reason \"WHY\"";

#[derive(Debug, Args)]
pub(crate) struct Run {
    /// The task. The agent gets it on stdin, and in place of an argument that is `{}`
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, default_value = USUAL_PROMPT, hide_default_value = true)]
    prompt: String,
    /// How many times the agent may be run
    #[arg(long, value_name = "N", default_value_t = 6, value_parser = value_parser!(u32).range(1..=1000))]
    rounds: u32,
    /// Agree also to commands that the agent adds or changes, unread
    #[arg(long)]
    approve_new: bool,
    #[command(flatten)]
    flags: RunFlags,
    /// The agent's command line
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

/// How the gates stood after one round.
struct Round {
    project: Project,
    assessment: Assessment,
    /// The lines of the verdict that have not been shown yet.
    remainder: String,
}

impl Run {
    pub(crate) fn run(self, context: &Context) -> CommandResult {
        let (project, query) = context.open(&[])?;
        let console = &context.console;
        let agent = Agent::find(&self.command, console.json)?;
        let mut run_loop = self
            .engine(context, &project, self.flags.approve)?
            .begin_run_loop(&query, &mut self.progress(context, &project, &query))?;
        if run_loop.lacks_consent {
            console.err("The agent was not started, since a command has no approval. Read it, then add `--approve`.\n");
            console.report(&console.answer(&run_loop.start), || "UNMET: not approved\n".to_owned());
            return Ok(Exit::No);
        }
        let mut prompt = self.prompt.clone();
        for number in 1..=self.rounds {
            console.insist(&format!("ROUND {number} of {}\n", self.rounds));
            let status = agent.run(&prompt)?;
            if signals::caught().is_some() {
                return Err(Error::Cancelled.into());
            }
            if !status.success() {
                console.insist(&format!("the agent ended with {status}; checking all the same\n"));
            }
            let Round { project, assessment, remainder } =
                self.check(context, project.root(), &query, &mut run_loop)?;
            if number == self.rounds
                || !matches!(assessment.verdict(), Verdict::Unmet | Verdict::Invalid)
            {
                return Ok(console.verdict(&project, &assessment, || remainder));
            }
            console.diagnostics(Some(&project), &assessment.diagnostics);
            console.insist(&remainder);
            let feedback = gates_core::feedback(&assessment, FEEDBACK_BYTES);
            prompt = format!("{}\n\n{BEFORE_FEEDBACK}\n{feedback}{AFTER_FEEDBACK}", self.prompt);
        }
        Ok(Exit::No)
    }

    /// Checks the project as the agent has left it. What keeps it from being checked is for the
    /// agent to mend too, so that is an assessment with an error.
    fn check(
        &self,
        context: &Context,
        root: &Path,
        query: &Query,
        run_loop: &mut RunLoop,
    ) -> Result<Round, Fault> {
        let checked = Project::open(root).map_err(Fault::from).and_then(|project| {
            let mut progress = self.progress(context, &project, query);
            let assessment =
                run_loop.check(&mut self.engine(context, &project, false)?, &mut progress)?;
            progress.finish();
            let remainder = progress.text.remainder(&assessment, |gate| progress.has_shown(gate));
            Ok(Round { project, assessment, remainder })
        });
        checked.or_else(|fault| {
            if signals::caught().is_some() {
                return Err(fault);
            }
            let mut assessment = Assessment::default();
            assessment.diagnostics.push(*fault.0);
            Ok(Round {
                project: Project::with_default_config(root.to_owned()),
                assessment,
                remainder: String::new(),
            })
        })
    }

    fn engine<'a>(
        &self,
        context: &Context,
        project: &'a Project,
        approve: bool,
    ) -> Result<Engine<'a>, Fault> {
        let flags = RunFlags { approve: approve || self.approve_new, ..self.flags.clone() };
        let mut engine = context.engine(project, &flags)?;
        engine.approvals = context.approvals(project)?;
        Ok(engine)
    }

    fn progress<'a>(&self, context: &'a Context, project: &Project, query: &Query) -> Progress<'a> {
        let console = &context.console;
        Progress::new(
            console,
            console.text(context.commands(project, query, &self.flags)),
            Text::result,
        )
    }
}
