//! `gates plan accept`.

use std::path::PathBuf;

use clap::Args;
use gates_core::Verdict;
use gates_core::text::list;
use gates_plan::Acceptance;
use gates_report::Text;
use serde_json::json;

use super::views;
use crate::args::RunFlags;
use crate::commands::scope_context::{ScopeContext, line};
use crate::context::Context;
use crate::exit::{CommandResult, Fault};
use crate::progress::Progress;

/// The rest are counted; JSON has them all.
const MAX_SHOWN_FILES: usize = 20;

#[derive(Debug, Args)]
pub(crate) struct Accept {
    /// The leaf's id or stem
    leaf: String,
    /// The git work tree that the leaf was done in [default: this checkout]
    #[arg(long, value_name = "DIR", conflicts_with = "cwd")]
    worktree: Option<PathBuf>,
    #[command(flatten)]
    flags: RunFlags,
}

impl Accept {
    pub(super) fn run(self, context: &Context, cx: &ScopeContext<'_>) -> CommandResult {
        let mut engine = context.engine(&cx.project, &self.flags)?;
        if engine.is_inside_ci() {
            return Err(Fault::new("`gates ci` writes nothing, so no leaf is accepted inside it"));
        }
        let received =
            cx.plan_scope().and_then(|p| p.receive(&self.leaf, self.worktree.as_deref()));
        let handback = match received {
            Ok(handback) => handback,
            Err(error) => return cx.conclude(Err(error)),
        };
        let (there, query) = (handback.project().clone(), handback.query());
        let scope = query.scope.unwrap_or_default();
        let mut args =
            [query.targets, vec!["--scope".into(), scope.clone()], self.flags.bound()].concat();
        let mut commands = cx.commands.clone();
        commands.check_args.clone_from(&args);
        if there.root() != cx.project.root() {
            let root = there.root().display().to_string();
            args.extend(["--worktree".to_owned(), root.clone()]);
            commands.root = Some(root);
        }

        // A folder of approvals inside either work tree is refused.
        engine.approvals = context.approvals(&cx.project)?;
        if commands.root != cx.commands.root && engine.approvals.is_some() {
            engine.approvals = context.approvals(&there)?;
        }
        let mut progress = Progress::new(cx.console, cx.console.text(commands), Text::result);
        let acceptance = engine.accept(handback, &mut progress)?;
        progress.finish();

        let assessment = &acceptance.assessment;
        if !cx.console.json {
            cx.console.diagnostics(Some(&there), &assessment.diagnostics);
        }
        let mut object = json!(acceptance);
        object["ready"] = views::ready(&acceptance.leaves).into();
        cx.console.report(&object, || {
            let whole = progress.text.remainder(assessment, |gate| progress.has_shown(gate));
            let closing = progress.text.remainder(assessment, |_| true);
            let unaccounted = assessment.changes.iter().filter(|change| !change.accepted);
            let rewrites = unaccounted.filter(|change| !change.rewrites.is_empty());
            let again = cx.commands.spell("plan accept", &args);
            [
                whole.strip_suffix(&closing).unwrap_or_default(),
                &rewrites.map(|change| progress.text.change(change)).collect::<String>(),
                &outside(&acceptance),
                &decision(cx, &scope, &acceptance, &again),
                &closing,
            ]
            .concat()
        });
        Ok(assessment.verdict().into())
    }
}

fn outside(acceptance: &Acceptance) -> String {
    let whose = if acceptance.worktree.is_some() { "its own paths" } else { "every claimed path" };
    match acceptance.outside.as_deref() {
        Some([]) => String::new(),
        Some(paths) => line(&format!("OUTSIDE {whose}, changed: {}", list(paths, MAX_SHOWN_FILES))),
        None => line("NOTE no start of it is pending here, so nothing was compared with one"),
    }
}

fn decision(cx: &ScopeContext<'_>, scope: &str, acceptance: &Acceptance, again: &str) -> String {
    let leaf = &acceptance.leaf;
    let outcome = match acceptance.assessment.verdict() {
        Verdict::AllMet => format!("ACCEPTED {leaf}"),
        _ if acceptance.returned => format!("RETURNED {leaf} as a handoff"),
        _ => return line(&format!("REJECTED {leaf}; once it is mended: {again}")),
    };
    line(&outcome) + &views::prospects(cx, scope, &acceptance.leaves)
}
