//! The files that a pipeline asks for, and what GitHub Actions is told.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use gates_core::{Assessment, Diagnostic};
use gates_project::Error;
use gates_report::{Digest, github_annotations, junit, sarif};

use crate::console::Console;
use crate::context::write_report;
use crate::environment;

#[derive(Debug, Args)]
pub(super) struct Reports {
    /// Write JUnit XML here
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write SARIF here
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// Write the summary for a reviewer here, in Markdown
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
}

impl Reports {
    pub(super) fn flags(&self) -> [(&'static str, &Option<PathBuf>); 3] {
        [("--junit", &self.junit), ("--sarif", &self.sarif), ("--markdown", &self.markdown)]
    }

    /// Writes every report. One that cannot be written joins the diagnostics.
    pub(super) fn publish(
        &self,
        console: &Console,
        assessment: &mut Assessment,
        prefix: &str,
        digest: Digest,
    ) {
        let reports = [
            self.junit.as_ref().map(|path| (path, junit(assessment))),
            self.sarif.as_ref().map(|path| (path, sarif(assessment, prefix))),
            self.markdown.as_ref().map(|path| (path, digest.render(assessment))),
        ];
        let unwritten = reports.into_iter().flatten();
        let unwritten = unwritten.filter_map(|(path, text)| write_report(path, &text).err());
        assessment.diagnostics.extend(unwritten.map(Diagnostic::from));
        if environment::is_github_actions() && environment::nesting().is_none() {
            console.insist(&github_annotations(assessment, prefix));
            assessment.diagnostics.extend(add_step_summary(assessment, digest));
        }
    }
}

fn add_step_summary(assessment: &Assessment, mut digest: Digest) -> Option<Diagnostic> {
    let path = environment::variable("GITHUB_STEP_SUMMARY")?;
    // The limit is for the step, whose earlier commands may have written too.
    let used = fs::metadata(&path).map_or(0, |file| file.len() as usize);
    digest.max_bytes = digest.max_bytes.saturating_sub(used);
    let file = File::options().create(true).append(true).open(&path);
    let error = file.and_then(|mut file| writeln!(file, "{}", digest.render(assessment))).err()?;
    Some(Diagnostic::warning(Error::io("write", &path)(error).to_string()))
}
