//! Pairs each test command of the baseline with the one that replaces it.

use std::collections::HashSet;

use gates_tools::Family;

use super::limits::{LimitDiff, percentage};
use super::{LimitSource, MAX_ITEMS, Relaxation, RelaxationKind, SettingsDiff};
use crate::PathKind;
use crate::analysis::Sides;
use crate::path::folder;
use crate::settings::{Effect, Format, Job, Limit, Settings, TestCommand};
use crate::words::{has_word, quote};

const MAX_SUCCESSORS: usize = 30;

#[derive(Clone, Copy)]
struct Replacement<'a> {
    file: usize,
    run: &'a TestCommand,
}

impl<'a> SettingsDiff<'a> {
    pub(super) fn test_command(&self, job: &Job, old: &'a TestCommand) -> Option<Relaxation> {
        let same_name = self.change.sides.after.jobs.iter().find(|new| new.name == job.name);
        if old.has(Effect::AllowsFailure) || same_name.is_some_and(|new| new.runs.contains(old)) {
            return None;
        }
        let successors = self.successors(job, same_name, old);
        if successors.is_empty() {
            return self.dropped(job, same_name, old);
        }
        // Commands that share the files between them are compared on what they select together.
        let limits = successors.iter().flat_map(|new| &new.run.limits);
        let selected: Vec<_> = limits.filter(|limit| limit.effect == Effect::Selects).collect();
        let relaxations: Option<Vec<_>> =
            successors.iter().map(|new| self.worst_change(old, *new, &selected)).collect();
        relaxations?.into_iter().min_by_key(|it| !it.is_excusable)
    }

    fn is_workflow(&self) -> bool {
        self.change.format == Format::Workflow
    }

    /// People run a script by its name, but CI runs whatever jobs there are.
    fn successors(
        &self,
        job: &Job,
        same_name: Option<&'a Job>,
        old: &TestCommand,
    ) -> Vec<Replacement<'a>> {
        let may_succeed = |run: &TestCommand, known: &[&TestCommand]| {
            let is_new_runner = known.iter().all(|known| known.runner != run.runner);
            run.runner == old.runner
                || is_new_runner && old.runner != Family::Coverage && run.runner != Family::Coverage
        };
        let own: Vec<_> = job.runs.iter().take(MAX_ITEMS).collect();
        let runs = same_name.iter().flat_map(|new| &new.runs).filter(|run| may_succeed(run, &own));
        let mut found: Vec<_> =
            runs.map(|run| Replacement { file: self.change.file, run }).collect();
        if same_name.is_none() || self.is_workflow() {
            let known: Vec<_> = self.change.sides.before.runs().take(MAX_ITEMS).collect();
            // A command that was there already replaces only one that has gone altogether.
            let takes_any = found.is_empty();
            for other in self
                .related
                .iter()
                .filter(|other| (other.format == Format::Workflow) == self.is_workflow())
            {
                let runs = other.sides.after.runs().take(MAX_ITEMS);
                let runs = runs
                    .filter(|run| may_succeed(run, &known) && (takes_any || !known.contains(run)));
                found.extend(runs.map(|run| Replacement { file: other.file, run }));
            }
        }
        found.truncate(MAX_SUCCESSORS);
        found
    }

    fn worst_change(
        &self,
        old: &TestCommand,
        new: Replacement<'_>,
        selected: &[&Limit],
    ) -> Option<Relaxation> {
        let is_comparable = |limit: &&Limit| {
            old.runner == new.run.runner || !matches!(limit.effect, Effect::Widens | Effect::Floor)
        };
        let mut limits = Sides {
            before: old.limits.iter().filter(is_comparable).take(MAX_ITEMS).collect(),
            after: new.run.limits.iter().collect::<Vec<_>>(),
        };
        if new.run.has(Effect::Selects) {
            limits.after.extend(selected);
        }
        let changes =
            self.changes(&limits).into_iter().filter(|change| !self.is_floor_moved(change));
        let worst = changes.min_by_key(|change| change.is_excusable)?;
        let from = LimitSource { file: self.change.file, command: Some(old) };
        Some(self.locate(worst, from, LimitSource { file: new.file, command: Some(new.run) }))
    }

    /// Whether a floor that a command has lost is now in the settings.
    fn is_floor_moved(&self, change: &LimitDiff<'_>) -> bool {
        let Sides { before: Some(old), after: None } = change.limits else { return false };
        let mut current_test = self.related.iter().flat_map(|change| &change.sides.after.limits);
        old.effect == Effect::Floor
            && current_test
                .any(|new| new.effect == Effect::Floor && percentage(new) >= percentage(old))
    }

    /// No command that is known to run tests replaces `old`.
    fn dropped(&self, job: &Job, same_name: Option<&Job>, old: &TestCommand) -> Option<Relaxation> {
        // A script that is gone fails loudly when it is called.
        let is_noticed = same_name.is_none() && !self.is_workflow();
        if is_noticed || old.runner == Family::Coverage && !old.has(Effect::Floor) {
            return None;
        }
        let name = if job.name.is_empty() { "this script".into() } else { quote(&job.name) };
        let origin = LimitSource { file: self.change.file, command: Some(old) };
        let runs_others =
            old.runner == Family::Task && same_name.is_some_and(|new| !new.runs.is_empty());
        Some(Relaxation {
            kind: if old.runner == Family::Coverage {
                RelaxationKind::Coverage
            } else {
                RelaxationKind::Narrowed
            },
            message: format!("{name} no longer runs {}", quote(&old.text)),
            old: origin.find(self.file().before.as_ref(), None),
            new: None,
            is_excusable: runs_others
                || self.has_unknown_command(job, same_name)
                || self.runs_in_another_workflow(old),
        })
    }

    /// Whether a new command has come that might run the tests.
    fn has_unknown_command(&self, job: &Job, same_name: Option<&Job>) -> bool {
        let (mut before, mut after) = (vec![job], Vec::from_iter(same_name));
        if self.is_workflow() {
            before.extend(&self.change.sides.before.jobs);
            after.extend(self.related.iter().flat_map(|change| &change.sides.after.jobs));
        }
        let known: HashSet<_> = before.iter().flat_map(|job| &job.others).collect();
        after
            .iter()
            .flat_map(|job| &job.others)
            .any(|command| !known.contains(command) && may_run_tests(command))
    }

    fn runs_in_another_workflow(&self, old: &TestCommand) -> bool {
        let is_beside = |path: &&str| {
            Format::of(path) == Some(Format::Workflow) && folder(path) == folder(self.file().path)
        };
        let runs_it = |settings: Settings| settings.runs().any(|run| run.runner == old.runner);
        self.is_workflow() && {
            let mut workflows =
                self.repo.texts(self.repo.unchanged(PathKind::RunnerSettings).filter(is_beside));
            workflows.any(|(path, text)| {
                Settings::read(Format::Workflow, path, &text, None).is_ok_and(runs_it)
            })
        }
    }
}

fn may_run_tests(command: &str) -> bool {
    const OTHER_WORK: &str =
        "lint eslint tsc build fmt format clippy vet check compile ruff flake8 version";
    let is_other_work =
        has_word(command, OTHER_WORK) && !command.contains('/') || command.starts_with("go ");
    let is_one_liner = command.contains(" -e ") || command.contains(" -c ");
    !is_other_work && !is_one_liner
}
