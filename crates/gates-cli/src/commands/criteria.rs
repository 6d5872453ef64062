//! `gates criteria`.

use std::path::PathBuf;

use clap::Args;
use gates_core::text::one_line;
use serde_json::json;

use crate::context::Context;
use crate::exit::{CommandResult, Exit};

#[derive(Debug, Args)]
pub(crate) struct Criteria {
    /// A specification of spec-kit, OpenSpec, Kiro or Ralph, or a list in Markdown
    file: PathBuf,
}

impl Criteria {
    pub(crate) fn run(self, context: &Context) -> CommandResult {
        let (project, query) = context.open_to_edit(&[])?;
        let path = project.locate(&query, &self.file);
        let read = project.specification(&path)?;
        let object = json!({"ok": true, "format": read.format, "criteria": read.criteria});
        context.console.report(&object, || {
            let lines = read.criteria.iter().map(|one| format!("{}: {}\n", one.key, one.text));
            let total = format!(
                "{} in {}, read as {}\n",
                read.criteria.len(),
                one_line(&path),
                read.format
            );
            gates_core::internal::defused(&format!(
                "{}CRITERIA: {total}",
                lines.collect::<String>()
            ))
        });
        Ok(Exit::Done)
    }
}
