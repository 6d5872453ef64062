//! `gates prove`.

use clap::Args;
use gates_core::{Diagnostic, Reason};
use gates_engine::ProveOptions;
use gates_report::Text;
use serde_json::json;

use crate::args::{RunFlags, Targets};
use crate::context::Context;
use crate::environment;
use crate::exit::{Exit, Outcome};
use crate::progress::Progress;

/// With these set, a build in the copy would overwrite the real project's.
const SHARED_BUILD_FOLDERS: [&str; 3] =
    ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"];

#[derive(Debug, Args)]
#[command(mut_arg("jobs", |jobs| jobs.hide(true)))]
pub(crate) struct Prove {
    #[command(flatten)]
    targets: Targets,
    #[command(flatten)]
    flags: RunFlags,
    /// Undo the work back to here [default: the commit at which the ledger was first seen, else HEAD]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Fail unless every gate is proven
    #[arg(long)]
    strict: bool,
}

impl Prove {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let (project, query) = context.open(&self.targets.names)?;
        let mut engine = context.engine(&project, &self.flags)?;
        engine.approvals =
            if engine.is_inside_ci() { None } else { context.approvals(&project)? };
        let mut options = ProveOptions::default();
        options.base.clone_from(&self.base);
        options.shared_folders = SHARED_BUILD_FOLDERS
            .into_iter()
            .filter(|name| environment::variable(name).is_some())
            .map(str::to_owned)
            .collect();

        let (console, mut commands) =
            (&context.console, context.commands(&project, &query, &self.flags));
        commands
            .check_args
            .extend(self.base.into_iter().flat_map(|base| ["--base".to_owned(), base]));
        commands.check_args.extend(self.strict.then(|| "--strict".to_owned()));
        let mut progress = Progress::new(console, console.text(commands.clone()), Text::proof);
        let proofs = engine.prove(&query, &options, &mut progress)?;
        progress.finish();
        if proofs.diagnostics.iter().any(Diagnostic::is_error) {
            return Ok(console.faults(Some(&project), proofs.diagnostics));
        }
        let ok = proofs.passes(self.strict);
        console.report(
            &json!({"ok": ok, "gates": proofs.gates, "diagnostics": proofs.diagnostics}),
            || {
                let needs_consent =
                    proofs.gates.iter().any(|gate| gate.reason == Reason::NotApproved);
                let next = format!(
                    "next: read the commands, then: {}\n",
                    commands.spell("prove --approve", &commands.check_args)
                );
                let summary = progress.text.proof_summary(&proofs.gates, ok);
                if needs_consent { next + &summary } else { summary }
            },
        );
        Ok(Exit::unless(!ok))
    }
}
