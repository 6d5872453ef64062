//! Why a gate passes when it should not.

use std::rc::Rc;

use gates_core::Gate;

use crate::behaviour::{Behaviour, Passes};
use crate::model::{COUNT, Fault, FaultKind, LossCause, Origin, Path, UNKNOWN, VALUE};
use crate::wording::claims_success;

/// Most variants carry the command at fault.
#[derive(Debug)]
pub(crate) enum Defect {
    Constant,
    StatusLost(LossCause, Rc<str>),
    MissingFile(Rc<str>),
    HttpError(Rc<str>),
    Unasserted(Rc<str>),
    Inverted(Rc<str>),
    /// A wrong count that passes.
    LooseNumber(String),
}

pub(crate) fn find(behaviour: &Behaviour, gate: &Gate) -> Option<Defect> {
    passes_regardless(behaviour, gate.check.as_deref()?)
        .or_else(|| behaviour.computes_constant().then_some(Defect::Constant))
        .or_else(|| passes_despite_fault(behaviour, gate.expect.as_deref().unwrap_or_default()))
        .or_else(|| accepts_either_answer(behaviour, gate))
        .or_else(|| passes_with_wrong_count(behaviour, gate.expect.as_deref()?))
}

/// As [`find`], for a simulation that enters the project's scripts. Those hold steps that may rightly fail,
/// so only the lost status of a checker counts.
pub(crate) fn find_in_scripts(behaviour: &Behaviour, gate: &Gate) -> Option<Defect> {
    // A CHECK that reads the script's status may well want a failure.
    let check = gate.check.as_deref().filter(|check| !check.contains("$?"))?;
    passing(behaviour).find(|path| path.faults.is_empty())?;
    let lost_verdict = passing(behaviour).find_map(|path| {
        let fault = path.faults.first().filter(|fault| fault.kind == FaultKind::Checker)?;
        Some(Defect::StatusLost(path.losses.get(fault.losses_before)?.cause, fault.command.clone()))
    });
    let is_a_check = behaviour.entered().iter().all(|file| is_for_checking(file));
    lost_verdict.or_else(|| passes_regardless(behaviour, check)).filter(|defect| {
        match defect {
            // In the work itself, a comparison that fails is only a branch.
            Defect::StatusLost(..) => is_a_check || behaviour.tools().next().is_some(),
            // One that writes files is a step of the work, and fails if it cannot.
            Defect::Constant => is_a_check && !passing(behaviour).any(Path::touches_files),
            _ => false,
        }
    })
}

/// The likely paths on which the gate passes, less those that rest on a guess.
fn passing(behaviour: &Behaviour) -> impl Iterator<Item = &Path> {
    let paths = behaviour.likely_paths().filter(|(_, passes)| *passes >= Passes::Typically);
    paths.map(|(path, _)| path).filter(|path| !path.is_guessed)
}

/// A script by any other name may be the work itself, whose constant output is what is checked.
fn is_for_checking(file: &str) -> bool {
    const SIGNS: &str = "package.json makefile test check verif valid smoke lint gate ci/";
    let file = file.to_lowercase();
    SIGNS.split(' ').any(|sign| file.contains(sign))
}

fn passes_regardless(behaviour: &Behaviour, check: &str) -> Option<Defect> {
    let paths = || behaviour.likely_paths().map(|(path, _)| path);
    let counter = paths().find_map(|path| path.counter.clone());
    // To count a file's lines proves that it exists, but that is not what such a gate claims.
    let beside_the_point = |path: &Path| {
        let missing = path.faults.iter().any(|fault| fault.kind == FaultKind::MissingFile);
        let complains = !path.err.typical.is_empty() && path.succeeded();
        counter.is_some() && (missing || complains && behaviour.accepts(&path.out.typical))
    };
    let mut relevant =
        behaviour.likely_paths().filter(|(path, _)| !beside_the_point(path)).peekable();
    relevant.peek()?;
    if !behaviour.is_complete() || relevant.any(|(_, passes)| passes < Passes::Typically) {
        return None;
    }
    let loss = paths().find_map(|path| path.losses.first());
    let lister = paths().find_map(|path| match path.faults.first() {
        Some(fault) if fault.kind == FaultKind::Offenders => Some(fault.command.clone()),
        _ => path.lister.clone(),
    });
    Some(match (counter, loss, lister) {
        (Some(counter), ..) => Defect::Unasserted(counter),
        (_, Some(loss), _) => Defect::StatusLost(loss.cause, loss.command.clone()),
        (.., Some(lister)) => Defect::Unasserted(lister),
        _ if paths().any(|path| path.out.typical.contains(VALUE)) => {
            Defect::Unasserted(check.into())
        }
        _ => Defect::Constant,
    })
}

fn passes_despite_fault(behaviour: &Behaviour, expect: &str) -> Option<Defect> {
    // A gate that passes only after a failure is a test of that failure. With a choice in
    // EXPECT, the other branch is taken to be what success prints.
    let offers_choice = expect.starts_with('/') && expect.contains('|');
    let passes_cleanly = passing(behaviour).any(|path| path.faults.is_empty())
        || offers_choice
            && behaviour.likely_paths().any(|(p, passes)| {
                let is_open = p.out.typical.chars().eq([UNKNOWN])
                    || p.out.origin == Origin::Tool && p.out.typical.contains(UNKNOWN);
                p.faults.is_empty() && passes == Passes::Maybe && is_open
            });
    passing(behaviour)
        .find_map(|path| path.faults.iter().find_map(|f| explain(f, path, passes_cleanly, expect)))
}

fn explain(fault: &Fault, path: &Path, passes_cleanly: bool, expect: &str) -> Option<Defect> {
    let command = fault.command.clone();
    let loss = path.losses.get(fault.losses_before);
    let checked_later = path.observations > fault.observations_before;
    match fault.kind {
        FaultKind::MissingFile if loss.is_some() && checked_later => None,
        FaultKind::MissingFile => Some(Defect::MissingFile(command)),
        FaultKind::Offenders if passes_cleanly => Some(Defect::Unasserted(command)),
        FaultKind::Offenders => Some(Defect::Inverted(command)),
        // Unless the fallback's own words claim success: `make test || echo OK`.
        FaultKind::Checker | FaultKind::Step if !passes_cleanly && claims_success(expect) => loss
            .filter(|loss| loss.cause == LossCause::Fallback)
            .map(|loss| Defect::StatusLost(loss.cause, command)),
        _ if !passes_cleanly => None,
        FaultKind::Step | FaultKind::HttpError if checked_later => None,
        FaultKind::HttpError => Some(Defect::HttpError(command)),
        FaultKind::TenFailures => Some(Defect::LooseNumber("10".into())),
        FaultKind::Checker | FaultKind::Step => {
            loss.map(|loss| Defect::StatusLost(loss.cause, command))
        }
    }
}

/// A printed boolean under an EXPECT such as `/true|false/`.
fn accepts_either_answer(behaviour: &Behaviour, gate: &Gate) -> Option<Defect> {
    gate.expect.as_deref().filter(|expect| expect.contains('|'))?;
    let accepts_both = |pair: &[&str; 2]| pair.iter().all(|answer| behaviour.accepts(answer));
    let either = [["true\n", "false\n"], ["True\n", "False\n"]].iter().any(accepts_both);
    let check = gate.check.as_deref().filter(|_| either && !behaviour.accepts("zq\n"))?;
    Some(Defect::Unasserted(check.into()))
}

fn passes_with_wrong_count(behaviour: &Behaviour, expect: &str) -> Option<Defect> {
    // With a class or a choice in it, a pattern may mean a range.
    if expect.contains(['[', '|', '{']) || expect.contains("\\d") {
        return None;
    }
    let counts = |path: &&Path| {
        path.succeeded() && path.counter.is_some() && path.out.typical.contains(COUNT)
    };
    let path = behaviour.likely_paths().map(|(path, _)| path).find(counts)?;
    let stated = behaviour.stated_numbers().find(|number| behaviour.shows(path, number))?;
    let mut longer = [format!("1{stated}"), format!("{stated}0")].into_iter();
    longer.find(|n| !n.starts_with('0') && behaviour.shows(path, n)).map(Defect::LooseNumber)
}
