//! `gates ci`.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use gates_core::{Assessment, Diagnostic};
use gates_engine::CiOptions;
use gates_project::Error;
use gates_report::{Text, github_annotations, junit, markdown, sarif};

use crate::args::{RunFlags, Targets};
use crate::context::{Context, repository_prefix, write_report};
use crate::environment;
use crate::exit::{Fault, Outcome};
use crate::progress::Progress;

#[derive(Debug, Args)]
pub(crate) struct Ci {
    #[command(flatten)]
    targets: Targets,
    #[command(flatten)]
    flags: RunFlags,
    /// Also fail on anything weakened since the merge base with this reference
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Accept no AMEND line and no retired ledger
    #[arg(long, requires = "base")]
    no_amend: bool,
    /// Stop at the first failure
    #[arg(long)]
    fail_fast: bool,
    /// Run only the Kth of N shares of the checks
    #[arg(long, value_name = "K/N", value_parser = partition)]
    partition: Option<(usize, usize)>,
    /// Write JUnit XML here
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write SARIF here
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// Write the Markdown report here
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
}

impl Ci {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        // The report files are written whatever happens, so that none is left from an earlier run.
        let (project, query) = context.open(&self.targets.names).inspect_err(|Fault(cause)| {
            self.write_reports(&Assessment::from(Diagnostic::clone(cause)), "");
        })?;
        let mut options = CiOptions::default();
        (options.base, options.no_amend, options.partition) =
            (self.base.clone(), self.no_amend, self.partition);
        let mut commands = context.commands(&project, &query, &self.flags);
        commands.check_args.extend(self.own_flags());
        (commands.ci, commands.no_amend) = (true, self.no_amend);
        let console = &context.console;
        let mut progress = Progress::new(console, console.text(commands), Text::result);
        let verified = context.engine(&project, &self.flags).and_then(|mut engine| {
            engine.options.fail_fast = self.fail_fast;
            Ok(engine.ci(&query, &options, &mut progress)?)
        });
        let mut assessment = verified.unwrap_or_else(|Fault(cause)| Assessment::from(*cause));
        progress.finish();

        let prefix = repository_prefix(&project);
        let unwritten = self.write_reports(&assessment, &prefix);
        assessment.diagnostics.extend(unwritten);
        if environment::is_github_actions() && environment::nesting().is_none() {
            console.insist(&github_annotations(&assessment, &prefix));
            assessment.diagnostics.extend(add_step_summary(&assessment));
        }
        Ok(console.verdict(&project, &assessment, || {
            console.findings(&project, &assessment.findings)
                + &progress.text.remainder(&assessment, |gate| progress.has_shown(gate))
        }))
    }

    /// The flags that only `ci` has, as they would be typed again.
    fn own_flags(&self) -> Vec<String> {
        let file = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
        let values = [
            ("--base", self.base.clone()),
            ("--partition", self.partition.map(|(part, parts)| format!("{part}/{parts}"))),
            ("--junit", file(&self.junit)),
            ("--sarif", file(&self.sarif)),
            ("--markdown", file(&self.markdown)),
        ];
        let pairs = values.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?]));
        let switches =
            [self.no_amend.then_some("--no-amend"), self.fail_fast.then_some("--fail-fast")];
        pairs.flatten().chain(switches.into_iter().flatten().map(str::to_owned)).collect()
    }

    /// Writes the files that were asked for, and says which could not be.
    fn write_reports(&self, assessment: &Assessment, prefix: &str) -> Vec<Diagnostic> {
        let reports = [
            self.junit.as_ref().map(|path| (path, junit(assessment))),
            self.sarif.as_ref().map(|path| (path, sarif(assessment, prefix))),
            self.markdown.as_ref().map(|path| (path, markdown(assessment))),
        ];
        reports
            .into_iter()
            .flatten()
            .filter_map(|(path, text)| write_report(path, &text).err().map(Diagnostic::from))
            .collect()
    }
}

fn add_step_summary(assessment: &Assessment) -> Option<Diagnostic> {
    let path = environment::variable("GITHUB_STEP_SUMMARY")?;
    let file = File::options().create(true).append(true).open(&path);
    let error = file.and_then(|mut file| writeln!(file, "{}", markdown(assessment))).err()?;
    Some(Diagnostic::warning(Error::io("write", &path)(error).to_string()))
}

fn partition(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text
        .split_once('/')
        .and_then(|(part, parts)| Some((part.parse().ok()?, parts.parse().ok()?)));
    numbers
        .filter(|&(part, parts)| (1..=parts).contains(&part))
        .ok_or("write K/N with K from 1 to N, such as 2/4")
}
