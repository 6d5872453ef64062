//! Which gates are due to run, in what order, and whether they may.

use std::collections::{HashMap, HashSet};

use gates_core::{Assessment, Gate, Reason, Setting, State};
use gates_exec::Approved;
use gates_project::{LedgerFile, Selection, Site};

use super::{Mode, Name, Session};
use crate::{Engine, Error};

/// One approved command, with what it takes to judge it.
pub(super) struct Job {
    pub path: String,
    pub gate: Gate,
    pub approved: Approved,
    pub site: Site,
    pub setting: Setting,
}

impl Job {
    pub(super) fn new(
        engine: &Engine<'_>,
        file: &LedgerFile,
        gate: &Gate,
        approved: Approved,
    ) -> Self {
        let site = engine.site(approved.invocation());
        Self {
            path: file.path.clone(),
            gate: gate.clone(),
            setting: engine.setting(&site),
            site,
            approved,
        }
    }
}

/// The live gates that are not manual, each once, a parent's children before it. The flag says
/// whether the gate was asked about, and not only reached through CHILDREN.
pub(super) fn in_order(selection: &Selection) -> Vec<(&LedgerFile, &Gate, bool)> {
    let mut pending: Vec<_> = selection.gates().map(|(file, gate)| (file, gate, false)).collect();
    pending.reverse();
    let (mut ordered, mut seen) = (Vec::new(), HashSet::new());
    while let Some((file, gate, is_expanded)) = pending.pop() {
        if is_expanded {
            ordered.push((file, gate, selection.includes(&file.path, &gate.id)));
        } else if !gate.is_manual()
            && gate.abandoned.is_none()
            && seen.insert((&file.path, &gate.id))
        {
            pending.push((file, gate, true));
            let children = file
                .children
                .get(&gate.id)
                .into_iter()
                .flatten()
                .filter_map(|path| selection.file(path));
            pending.extend(
                children
                    .flat_map(|child| child.ledger.gates().iter().map(move |g| (child, g, false)))
                    .rev(),
            );
        }
    }
    ordered
}

impl Session<'_, '_> {
    /// The commands to run, and the gates with CHILDREN to settle after them.
    pub(super) fn plan(&mut self, before: &Assessment) -> Result<(Vec<Job>, Vec<Name>), Error> {
        let reasons: HashMap<(&str, &str), Reason> =
            before.gates.iter().rev().map(|s| ((&*s.ledger, &*s.id), s.reason)).collect();
        let reason_of = |file: &LedgerFile, gate: &Gate| {
            reasons.get(&(&*file.path, &*gate.id)).copied().unwrap_or(Reason::Unchecked)
        };
        let everything = self.engine.options.reverify || self.mode != Mode::Local;
        let ordered = in_order(&self.selection);

        // A child's own word counts for nothing, so a parent that is due has all of them run.
        let (mut parents, mut distrusted) = (Vec::new(), HashSet::new());
        for &(file, gate, asked) in ordered.iter().rev().filter(|(_, gate, _)| gate.check.is_none())
        {
            if distrusted.contains(&file.path)
                || (asked && (everything || reason_of(file, gate) != Reason::Verified))
            {
                distrusted.extend(file.children.get(&gate.id).into_iter().flatten());
                parents.insert(0, (file.path.clone(), gate.id.clone()));
            }
        }

        let commands = ordered.iter().filter(|(_, gate, _)| gate.check.is_some());
        let commands: Vec<_> = commands
            .map(|&(f, g, asked)| {
                (f, g, asked, self.engine.invocation(f, g, self.mode != Mode::Local))
            })
            .collect();
        if self.engine.options.approve {
            self.engine
                .store_consent(commands.iter().map(|(.., invocation)| invocation), self.observer);
        }
        let mut jobs = Vec::new();
        for (index, (file, gate, asked, invocation)) in commands.into_iter().enumerate() {
            let (name, reason) = ((file.path.clone(), gate.id.clone()), reason_of(file, gate));
            if matches!(self.mode, Mode::Pipeline(Some((part, parts))) if index % parts + 1 != part)
            {
                self.elsewhere.insert(name);
                continue;
            }
            let ran_elsewhere = || {
                self.tracker
                    .last_run(&file.path, &gate.id)
                    .is_some_and(|run| run.site != self.engine.site(&invocation))
            };
            // A leaf's pass covers only its own files, so the scope as a whole has it run again.
            let is_narrow = self.selection.is_whole() && file.is_leaf() && gate.inputs.is_none();
            let must_run = distrusted.contains(&file.path) || (asked && (everything || is_narrow));
            if !must_run && (!asked || (reason == Reason::Verified && !ran_elsewhere())) {
                continue;
            }
            self.engine.refuse_reentry(file, &invocation)?;
            let approved = match self.engine.standing_consent(&invocation) {
                Ok(approved) => Ok(approved),
                Err(_) if reason.state() == State::Met && !must_run => continue,
                Err(lapse) => self.engine.ask((file, gate), invocation, lapse, self.observer)?,
            };
            match approved {
                Ok(approved) => jobs.push(Job::new(self.engine, file, gate, approved)),
                Err(lapsed) => _ = self.refused.insert(name, (lapsed, must_run)),
            }
        }
        Ok((jobs, parents))
    }
}
