//! Follows each test command of the baseline to the one that stands in for it today.

use std::collections::HashSet;

use gates_tools::Family;

use super::limits::{Gap, percentage};
use super::{Judge, MAX_ITEMS, Origin, Slack, SlackKind};
use crate::PathKind;
use crate::path::folder;
use crate::settings::{Effect, Format, Invocation, Job, Limit, Settings};
use crate::survey::Sides;
use crate::words::{has_word, quote};

const MAX_SUCCESSORS: usize = 30;

#[derive(Clone, Copy)]
struct Successor<'a> {
    file: usize,
    run: &'a Invocation,
}

impl<'a> Judge<'a> {
    pub(super) fn invocation(&self, job: &Job, old: &'a Invocation) -> Option<Slack> {
        let namesake = self.change.sides.after.jobs.iter().find(|new| new.name == job.name);
        if old.has(Effect::Forgives) || namesake.is_some_and(|new| new.runs.contains(old)) {
            return None;
        }
        let successors = self.successors(job, namesake, old);
        if successors.is_empty() {
            return self.dropped(job, namesake, old);
        }
        // Commands that share the files between them are judged on what they select together.
        let limits = successors.iter().flat_map(|new| &new.run.limits);
        let selected: Vec<_> = limits.filter(|limit| limit.effect == Effect::Selects).collect();
        let slack: Option<Vec<_>> =
            successors.iter().map(|new| self.worst_gap(old, *new, &selected)).collect();
        slack?.into_iter().min_by_key(|slack| !slack.is_excusable)
    }

    fn is_workflow(&self) -> bool {
        self.change.format == Format::Workflow
    }

    /// People run a script by its name, but CI runs whatever jobs there are.
    fn successors(
        &self,
        job: &Job,
        namesake: Option<&'a Job>,
        old: &Invocation,
    ) -> Vec<Successor<'a>> {
        let may_succeed = |run: &Invocation, known: &[&Invocation]| {
            let is_new_runner = known.iter().all(|known| known.runner != run.runner);
            run.runner == old.runner
                || is_new_runner && old.runner != Family::Coverage && run.runner != Family::Coverage
        };
        let own: Vec<_> = job.runs.iter().take(MAX_ITEMS).collect();
        let runs = namesake.iter().flat_map(|new| &new.runs).filter(|run| may_succeed(run, &own));
        let mut found: Vec<_> = runs.map(|run| Successor { file: self.change.file, run }).collect();
        if namesake.is_none() || self.is_workflow() {
            let known: Vec<_> = self.change.sides.before.runs().take(MAX_ITEMS).collect();
            // A command that was there already stands in only for one that has gone altogether.
            let takes_any = found.is_empty();
            for other in self
                .related
                .iter()
                .filter(|other| (other.format == Format::Workflow) == self.is_workflow())
            {
                let runs = other.sides.after.runs().take(MAX_ITEMS);
                let runs = runs
                    .filter(|run| may_succeed(run, &known) && (takes_any || !known.contains(run)));
                found.extend(runs.map(|run| Successor { file: other.file, run }));
            }
        }
        found.truncate(MAX_SUCCESSORS);
        found
    }

    fn worst_gap(
        &self,
        old: &Invocation,
        new: Successor<'_>,
        selected: &[&Limit],
    ) -> Option<Slack> {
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
        let gaps = self.gaps(&limits).into_iter().filter(|gap| !self.is_floor_moved(gap));
        let worst = gaps.min_by_key(|gap| gap.is_excusable)?;
        let from = Origin { file: self.change.file, command: Some(old) };
        Some(self.locate(worst, from, Origin { file: new.file, command: Some(new.run) }))
    }

    /// Whether a floor that a command has lost is now in the settings.
    fn is_floor_moved(&self, gap: &Gap<'_>) -> bool {
        let Sides { before: Some(old), after: None } = gap.limits else { return false };
        let mut standing = self.related.iter().flat_map(|change| &change.sides.after.limits);
        old.effect == Effect::Floor
            && standing.any(|new| new.effect == Effect::Floor && percentage(new) >= percentage(old))
    }

    /// No command that is known to run tests stands in for `old`.
    fn dropped(&self, job: &Job, namesake: Option<&Job>, old: &Invocation) -> Option<Slack> {
        // A script that is gone fails loudly when it is called.
        let is_noticed = namesake.is_none() && !self.is_workflow();
        if is_noticed || old.runner == Family::Coverage && !old.has(Effect::Floor) {
            return None;
        }
        let name = if job.name.is_empty() { "this script".into() } else { quote(&job.name) };
        let origin = Origin { file: self.change.file, command: Some(old) };
        let runs_others =
            old.runner == Family::Task && namesake.is_some_and(|new| !new.runs.is_empty());
        Some(Slack {
            kind: if old.runner == Family::Coverage {
                SlackKind::Coverage
            } else {
                SlackKind::Narrowed
            },
            message: format!("{name} no longer runs {}", quote(&old.text)),
            old: origin.find(self.file().before.as_ref(), None),
            new: None,
            is_excusable: runs_others
                || self.has_unknown_command(job, namesake)
                || self.runs_in_another_workflow(old),
        })
    }

    /// Whether a new command has come that might run the tests.
    fn has_unknown_command(&self, job: &Job, namesake: Option<&Job>) -> bool {
        let (mut before, mut after) = (vec![job], Vec::from_iter(namesake));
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

    fn runs_in_another_workflow(&self, old: &Invocation) -> bool {
        let is_beside = |path: &&str| {
            Format::of(path) == Some(Format::Workflow) && folder(path) == folder(self.file().path)
        };
        let runs_it = |settings: Settings| settings.runs().any(|run| run.runner == old.runner);
        self.is_workflow() && {
            let mut workflows = self
                .project
                .texts(self.project.unchanged(PathKind::RunnerSettings).filter(is_beside));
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
