//! The commands that only look: `check`, `next` and `tree`.

use gates_core::Diagnostic;
use gates_plan::{Error, Leaf, Standing};
use serde_json::json;

use crate::commands::desk::{Desk, line};
use crate::exit::Exit;

pub(super) fn check(desk: &Desk<'_>) -> Result<Exit, Error> {
    let survey = desk.survey_any()?;
    let (mut faults, leaves) = (survey.faults(), survey.leaves());
    for help in faults.iter_mut().filter_map(|fault| fault.help.as_mut()) {
        *help = with_root(desk, help);
    }
    let errors = faults.iter().filter(|fault| fault.is_error()).count();
    let object = json!({"ok": errors == 0, "diagnostics": faults, "ready": ready(&leaves)});
    desk.console.report(&object, || {
        let listed: String = faults.iter().map(describe).collect();
        match errors {
            0 if survey.scope().is_root() => format!("{listed}PLAN OK\n"),
            0 => format!("{listed}{}PLAN OK\n", prospects(desk, &survey.scope().id, &leaves)),
            _ => format!("{listed}PLAN FINDINGS: {errors}\n"),
        }
    });
    Ok(Exit::unless(errors > 0))
}

/// `help`, with each command in it spelled so that it works from here.
fn with_root(desk: &Desk<'_>, help: &str) -> String {
    let pieces = help.split('`').map(|piece| match piece.strip_prefix("gates ") {
        Some(command) => desk.commands.spell::<&str>(command, &[]),
        None => piece.to_owned(),
    });
    pieces.collect::<Vec<_>>().join("`")
}

fn describe(fault: &Diagnostic) -> String {
    let label = if fault.is_error() { "FAULT" } else { "NOTE" };
    let number = if fault.line > 0 { format!(":{}", fault.line) } else { String::new() };
    let fix = fault.help.iter().map(|help| format!("  fix: {}", line(help)));
    line(&format!("{label} {}{number} {}", fault.file, fault.message)) + &fix.collect::<String>()
}

pub(super) fn next(desk: &Desk<'_>) -> Result<Exit, Error> {
    let pipeline = desk.pipeline()?;
    let leaves = pipeline.survey()?.leaves();
    desk.console.report(&json!({"ready": ready(&leaves), "leaves": leaves}), || {
        let held =
            leaves.iter().filter(|l| !matches!(l.state, Standing::Ready | Standing::Verified));
        let held = held
            .map(|leaf| line(&format!("{} {} ({})", label(leaf.state), leaf.name, leaf.detail)));
        held.collect::<String>() + &prospects(desk, &pipeline.scope().id, &leaves)
    });
    Ok(Exit::Done)
}

pub(super) fn ready(leaves: &[Leaf]) -> Vec<&str> {
    leaves.iter().filter(|leaf| leaf.state == Standing::Ready).map(|leaf| &*leaf.name).collect()
}

/// What is ready, and the one command that moves the job on.
pub(super) fn prospects(desk: &Desk<'_>, scope: &str, leaves: &[Leaf]) -> String {
    let ready = ready(leaves);
    let in_scope = |name: &str, args: &[&str]| {
        desk.commands.spell(name, &[args, &["--scope", scope]].concat())
    };
    let movable = leaves.iter().filter_map(|leaf| Some((leaf, leaf.next.as_ref()?)));
    let next = match movable.min_by_key(|(leaf, next)| {
        (next.subcommand() == "abandon", leaf.state == Standing::InFlight)
    }) {
        _ if !ready.is_empty() => in_scope("plan start", &ready),
        Some((leaf, next)) if leaf.state == Standing::Unmerged => {
            format!("{}, then: {}", leaf.detail, desk.spell(next))
        }
        Some((leaf, next)) if next.subcommand() == "abandon" => {
            format!("{} {}; change its Needs, or: {}", leaf.name, leaf.detail, desk.spell(next))
        }
        Some((leaf, next))
            if leaf.state == Standing::InFlight
                && matches!(next.subcommand(), "plan accept" | "dispatch return") =>
        {
            format!("when {} returns: {}", leaf.name, desk.spell(next))
        }
        Some((_, next)) => desk.spell(next),
        None if leaves.iter().any(|leaf| leaf.state == Standing::Blocked) => {
            format!("when those paths are released: {}", in_scope("plan next", &[]))
        }
        None => in_scope("check", &[]),
    };
    let lines = ready.iter().map(|name| line(&format!("READY {name}")));
    lines.chain([line(&format!("next: {next}"))]).collect()
}

pub(super) fn tree(desk: &Desk<'_>) -> Result<Exit, Error> {
    let nodes = desk.pipeline()?.survey()?.tree();
    desk.console.report(&json!({"nodes": nodes}), || {
        let lines = nodes.iter().map(|node| {
            let detail =
                if node.detail.is_empty() { String::new() } else { format!("; {}", node.detail) };
            let counts = format!("{}/{} met{detail}", node.met, node.gates);
            let text = format!("{} {} {} ({counts})", label(node.state), node.name, node.title);
            "  ".repeat(node.depth) + &line(&text)
        });
        lines.collect()
    });
    Ok(Exit::Done)
}

fn label(state: Standing) -> String {
    state.to_string().to_uppercase()
}
