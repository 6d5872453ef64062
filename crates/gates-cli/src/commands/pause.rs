//! `gates pause`.

use clap::Args;
use gates_core::text::is_a_reason;
use gates_project::sessions;
use serde_json::json;

use crate::context::Context;
use crate::environment;
use crate::exit::{CommandResult, Exit, Fault};

#[derive(Debug, Args)]
pub(crate) struct Pause {
    /// The question for the user, who is shown it with the open gates
    #[arg(long, value_name = "QUESTION", allow_hyphen_values = true)]
    reason: String,
}

impl Pause {
    pub(crate) fn run(self, context: &Context) -> CommandResult {
        let question = self.reason.trim();
        if !is_a_reason(question) || question == "QUESTION" {
            return Err(Fault::new("`--reason` needs the question that the user is to answer"));
        }
        // A session that is blocked for its broken settings must still be able to ask.
        let project = context.open_despite_settings()?;
        sessions::pause(&project, &environment::caller(), question)?;
        context.console.report(&json!({"ok": true, "question": question}), || {
            "PAUSED: your next stop will be let through, and the open gates stay unmet\n\
             next: put the question to the user, and stop\n"
                .to_owned()
        });
        Ok(Exit::Done)
    }
}
