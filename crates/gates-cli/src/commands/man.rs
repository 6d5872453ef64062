//! `gates man`.

use std::path::PathBuf;

use clap::Args;
use gates_core::text::one_line;
use gates_project::Error;
use serde_json::json;

use crate::context::Context;
use crate::exit::{CommandResult, Exit};

#[derive(Debug, Args)]
pub(crate) struct Man {
    /// Where to write them, such as ~/.local/share/man/man1
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Man {
    pub(crate) fn run(self, context: &Context) -> CommandResult {
        let written = std::fs::create_dir_all(&self.folder)
            .and_then(|()| clap_mangen::generate_to(crate::command(), &self.folder));
        written.map_err(Error::io("write man pages in", &self.folder))?;
        let folder = self.folder.display().to_string();
        context.console.report(&json!({"ok": true, "folder": folder}), || {
            format!("WROTE {}\n", one_line(&folder))
        });
        Ok(Exit::Done)
    }
}
