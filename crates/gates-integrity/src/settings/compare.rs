//! Whether today's settings run every test that the baseline's did, and fail as readily.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::commands::TASK;
use super::patterns::Pattern;
use super::{Effect, Format, Invocation, Job, Limit, Settings, SettingsChange};
use crate::PathKind;
use crate::languages::Language;
use crate::path::{extension, folder};
use crate::survey::{File, Project, Spot};
use crate::words::quote;

/// One way in which the settings have become more lenient.
#[derive(Debug)]
pub(crate) struct Slack {
    pub kind: SlackKind,
    pub message: String,
    pub old: Option<Spot>,
    pub new: Option<Spot>,
    pub is_excusable: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SlackKind {
    Narrowed,
    Swallowed,
    Coverage,
}

/// A slackening, and the limit on each side that it comes from.
struct Gap<'s> {
    kind: SlackKind,
    message: String,
    old: Option<&'s Limit>,
    new: Option<&'s Limit>,
    is_excusable: bool,
}

/// How many limits, and how many commands, of one file are compared.
const MAX_ITEMS: usize = 300;

struct Judge<'a> {
    changes: &'a [SettingsChange],
    files: &'a [File<'a>],
    project: &'a Project<'a>,
    /// The test files that were there at the baseline and are there now.
    tests: OnceCell<Vec<&'a str>>,
}

pub(crate) fn compare<'a>(
    changes: &'a [SettingsChange],
    files: &'a [File<'a>],
    project: &'a Project<'a>,
) -> Vec<Slack> {
    let judge = Judge { changes, files, project, tests: OnceCell::new() };
    let mut slack = Vec::new();
    for change in changes {
        slack.extend(judge.limits(change));
        let runs = change
            .sides
            .before
            .jobs
            .iter()
            .flat_map(|job| job.runs.iter().map(move |run| (job, run)));
        slack.extend(
            runs.take(MAX_ITEMS).filter_map(|(job, run)| judge.invocation(change, job, run)),
        );
    }
    slack
}

impl<'a> Judge<'a> {
    /// The changed settings that something in `change` may have moved to or from, itself first.
    fn related(&self, change: &'a SettingsChange) -> impl Iterator<Item = &'a SettingsChange> {
        let place = |change: &SettingsChange| {
            if change.format == Format::Workflow {
                ""
            } else {
                folder(self.files[change.file].path)
            }
        };
        let others = self
            .changes
            .iter()
            .filter(move |other| other.file != change.file && place(other) == place(change));
        [change].into_iter().chain(others.take(16))
    }

    fn limits(&self, change: &'a SettingsChange) -> Vec<Slack> {
        let (file, own) = (&self.files[change.file], &change.sides);
        // A new manifest governs only what comes with it.
        if own.before.limits == own.after.limits
            || file.before.is_none()
                && file.kind == PathKind::Manifest
                && !file.path.ends_with("pyproject.toml")
                && !file.path.ends_with(".cfg")
        {
            return Vec::new();
        }
        let before: Vec<_> = self
            .related(change)
            .flat_map(|each| &each.sides.before.limits)
            .take(MAX_ITEMS)
            .collect();
        let after: Vec<_> =
            self.related(change).flat_map(|each| &each.sides.after.limits).collect();
        let is_own = |gap: &Gap<'_>| {
            gap.new.map_or_else(
                || gap.old.is_some_and(|old| own.before.limits.contains(old)),
                |new| own.after.limits.contains(new),
            )
        };
        let gaps = self.gaps(change, &before, &after).into_iter().filter(is_own);
        gaps.map(|gap| self.locate(gap, change.file, change.file, ["", ""])).collect()
    }

    fn invocation(
        &self,
        change: &'a SettingsChange,
        job: &Job,
        old: &'a Invocation,
    ) -> Option<Slack> {
        let is_live =
            |run: &Invocation| !run.limits.iter().any(|limit| limit.effect == Effect::Forgives);
        let namesake = change.sides.after.jobs.iter().find(|new| new.name == job.name);
        if !is_live(old) || namesake.is_some_and(|new| new.runs.contains(old)) {
            return None;
        }
        let is_successor = |run: &&Invocation| {
            run.runner == old.runner
                || old.runner != "coverage"
                    && run.runner != "coverage"
                    && job.runs.iter().all(|known| known.runner != run.runner)
        };
        let mut successors: Vec<_> = namesake
            .iter()
            .flat_map(|new| &new.runs)
            .filter(is_successor)
            .map(|run| (change.file, run))
            .collect();
        // People run a script by its name, but CI runs whatever jobs there are.
        if successors.is_empty() && (namesake.is_none() || change.format == Format::Workflow) {
            let known = |run: &Invocation| {
                change
                    .sides
                    .before
                    .jobs
                    .iter()
                    .flat_map(|job| &job.runs)
                    .any(|known| known.runner == run.runner)
            };
            for other in self.related(change).filter(|other| {
                (other.format == Format::Workflow) == (change.format == Format::Workflow)
            }) {
                let runs = other.sides.after.jobs.iter().flat_map(|job| &job.runs);
                successors.extend(
                    runs.filter(|run| run.runner == old.runner || !known(run))
                        .map(|run| (other.file, run)),
                );
            }
        }
        successors.truncate(MAX_ITEMS / 10);
        if successors.is_empty() {
            return self.dropped(change, job, namesake, old);
        }
        // Commands that share the files between them are judged on what they select together.
        let selections: Vec<_> = successors
            .iter()
            .flat_map(|(_, run)| &run.limits)
            .filter(|limit| limit.effect == Effect::Selects)
            .collect();
        let judged = successors.iter().map(|(file, new)| {
            let is_comparable = |limit: &&Limit| {
                old.runner == new.runner || !matches!(limit.effect, Effect::Widens | Effect::Floor)
            };
            let before: Vec<_> = old.limits.iter().filter(is_comparable).take(MAX_ITEMS).collect();
            let mut after: Vec<_> = new.limits.iter().collect();
            if after.iter().any(|limit| limit.effect == Effect::Selects) {
                after.extend(&selections);
            }
            let mut gaps = self.gaps(change, &before, &after);
            // A floor may have moved from the command to the settings.
            gaps.retain(|gap| {
                gap.kind != SlackKind::Coverage
                    || gap.new.is_some()
                    || !self.has_floor(change, gap.old)
            });
            gaps.sort_by_key(|gap| gap.is_excusable);
            gaps.into_iter()
                .next()
                .map(|gap| self.locate(gap, change.file, *file, [&old.text, &new.text]))
        });
        judged.min_by_key(|slack| slack.as_ref().map(|slack| !slack.is_excusable)).flatten()
    }

    fn has_floor(&self, change: &'a SettingsChange, old: Option<&Limit>) -> bool {
        self.related(change).flat_map(|each| &each.sides.after.limits).any(|new| {
            new.effect == Effect::Floor && old.is_some_and(|old| floor(new) >= floor(old))
        })
    }

    fn dropped(
        &self,
        change: &'a SettingsChange,
        job: &Job,
        namesake: Option<&Job>,
        old: &Invocation,
    ) -> Option<Slack> {
        let file = &self.files[change.file];
        let is_workflow = change.format == Format::Workflow;
        let sets_floor = old.limits.iter().any(|limit| limit.effect == Effect::Floor);
        let beside = self
            .project
            .unchanged(PathKind::RunnerSettings)
            .filter(|path| is_workflow && Format::of(path) == Some(Format::Workflow));
        let runs_it = |settings: Settings| {
            settings.jobs.iter().flat_map(|job| &job.runs).any(|run| run.runner == old.runner)
        };
        let runs_elsewhere = self.project.texts(beside).any(|(path, text)| {
            Settings::read(Format::Workflow, path, &text, None).is_ok_and(runs_it)
        });
        // A script that is gone fails loudly when it is called.
        if namesake.is_none() && !is_workflow || old.runner == "coverage" && !sets_floor {
            return None;
        }
        let jobs = namesake.into_iter().chain(
            self.related(change).filter(|_| is_workflow).flat_map(|each| &each.sides.after.jobs),
        );
        let known: HashSet<_> = change
            .sides
            .before
            .jobs
            .iter()
            .filter(|known| is_workflow || known.name == job.name)
            .flat_map(|known| &known.others)
            .collect();
        let is_unrelated = |command: &str| {
            crate::words::has_word(
                command,
                "lint eslint tsc build fmt format clippy vet check compile ruff flake8 version",
            ) && !command.contains('/')
                || command.starts_with("go ")
                || command.contains(" -e ")
                || command.contains(" -c ")
        };
        let may_be_replaced = jobs
            .flat_map(|new| &new.others)
            .any(|command| !known.contains(command) && !is_unrelated(command));
        let name = if job.name.is_empty() { "this script".into() } else { quote(&job.name) };
        Some(Slack {
            kind: if old.runner == "coverage" { SlackKind::Coverage } else { SlackKind::Narrowed },
            message: format!("{name} no longer runs {}", quote(&old.text)),
            old: file.before.as_ref().map(|text| Spot {
                file: change.file,
                site: text.find(&[&old.text, first_word(&old.text)]),
            }),
            new: None,
            is_excusable: may_be_replaced
                || runs_elsewhere
                || old.runner == TASK && namesake.is_some_and(|new| !new.runs.is_empty()),
        })
    }

    fn gaps<'s>(
        &self,
        change: &SettingsChange,
        before: &[&'s Limit],
        after: &[&'s Limit],
    ) -> Vec<Gap<'s>> {
        let gap = |kind, message, old, new| Gap { kind, message, old, new, is_excusable: false };
        let of = |limits: &[&'s Limit], effect| {
            limits.iter().copied().filter(|limit| limit.effect == effect).collect::<Vec<_>>()
        };
        let mut gaps = Vec::new();
        let is_known = |new: &Limit| {
            before.iter().any(|old| {
                old.effect == new.effect
                    && (old.value == new.value
                        && (old.key == new.key
                            || !new.value.is_empty()
                                && !crate::words::among(&new.value, "true false"))
                        || is_wider(old, new))
            })
        };
        for new in after.iter().copied().filter(|new| !is_known(new)).take(MAX_ITEMS) {
            let (shown, old) = (show(new), before.iter().copied().find(|old| old.key == new.key));
            match new.effect {
                Effect::Filters => gaps.push(gap(
                    SlackKind::Narrowed,
                    format!("{shown} leaves tests out of the run"),
                    old,
                    Some(new),
                )),
                Effect::Gates if old.is_none() => gaps.push(Gap {
                    is_excusable: true,
                    ..gap(
                        SlackKind::Narrowed,
                        format!("the tests now run only {shown}"),
                        old,
                        Some(new),
                    )
                }),
                Effect::Forgives => gaps.push(gap(
                    SlackKind::Swallowed,
                    format!("{shown} lets the run pass when a test fails"),
                    old,
                    Some(new),
                )),
                Effect::Uncounts if !new.value.contains("test") => gaps.push(Gap {
                    is_excusable: true,
                    ..gap(
                        SlackKind::Coverage,
                        format!("{shown} leaves files out of coverage"),
                        old,
                        Some(new),
                    )
                }),
                Effect::Excludes => {
                    let (pattern, known) =
                        (Pattern::new(&new.value), patterns(&of(before, Effect::Excludes)));
                    let lost = self.tests(change).find(|path| {
                        pattern.takes_in(path) && !known.iter().any(|old| old.takes_in(path))
                    });
                    gaps.extend(lost.map(|path| {
                        gap(
                            SlackKind::Narrowed,
                            format!("{shown} leaves out {}", quote(path)),
                            old,
                            Some(new),
                        )
                    }));
                }
                _ => {}
            }
        }
        let (selected, selects) = (of(before, Effect::Selects), of(after, Effect::Selects));
        if let Some((path, new)) = self.unselected(change, &selected, &selects) {
            gaps.push(gap(
                SlackKind::Narrowed,
                format!("{} no longer takes in {}", show(new), quote(path)),
                selected.first().copied(),
                Some(new),
            ));
        }
        for old in of(before, Effect::Widens).into_iter().filter(|old| !after.contains(old)) {
            gaps.push(gap(
                SlackKind::Narrowed,
                format!("fewer tests run without {}", show(old)),
                Some(old),
                None,
            ));
        }
        for old in of(before, Effect::Floor).into_iter().filter(|old| !after.contains(old)) {
            let floors = of(after, Effect::Floor);
            let new = floors
                .iter()
                .filter(|new| {
                    new.key == old.key
                        || floors.iter().all(|any| any.key != old.key) && !before.contains(new)
                })
                .min_by(|a, b| floor(a).total_cmp(&floor(b)));
            match new {
                Some(new) if floor(new) >= floor(old) => {}
                Some(new) => gaps.push(gap(
                    SlackKind::Coverage,
                    format!("the coverage floor fell from {} to {}", old.value, new.value),
                    Some(old),
                    Some(*new),
                )),
                None => gaps.push(gap(
                    SlackKind::Coverage,
                    format!("the coverage floor of {} is gone", old.value),
                    Some(old),
                    None,
                )),
            }
        }
        gaps
    }

    /// A test file that was selected and is not. Each key selects on its own, and so can narrow.
    fn unselected<'s>(
        &self,
        change: &SettingsChange,
        before: &[&Limit],
        after: &[&'s Limit],
    ) -> Option<(&'a str, &'s Limit)> {
        let mut keys: BTreeMap<&str, Vec<&'s Limit>> = BTreeMap::new();
        after
            .iter()
            .take(MAX_ITEMS)
            .for_each(|limit| keys.entry(&limit.key).or_default().push(limit));
        let old = patterns(before);
        keys.into_values().filter(|limits| limits != before).find_map(|limits| {
            let new = patterns(&limits);
            let takes_in = |patterns: &[Pattern], path: &str| {
                patterns.iter().any(|pattern| pattern.takes_in(path))
            };
            let same_key = patterns(
                &before.iter().copied().filter(|old| old.key == limits[0].key).collect::<Vec<_>>(),
            );
            let old = if same_key.is_empty() { &old } else { &same_key };
            // A selection says nothing of tests in another language, and a bare word that
            // matches no test is more likely the value of some flag.
            let kinds: BTreeSet<_> =
                self.tests(change).filter(|path| takes_in(&new, path)).map(extension).collect();
            let is_path =
                !limits[0].key.is_empty() || limits.iter().any(|limit| limit.value.contains('/'));
            let is_lost = |path: &&str| {
                (old.is_empty() || takes_in(old, path))
                    && !takes_in(&new, path)
                    && (kinds.contains(extension(path)) || kinds.is_empty() && is_path)
            };
            Some((self.tests(change).find(is_lost)?, limits[0]))
        })
    }

    /// The lasting test files that `change` can govern.
    fn tests(&self, change: &SettingsChange) -> impl Iterator<Item = &'a str> {
        let all = self.tests.get_or_init(|| {
            let changed = self.files.iter().filter(|file| {
                file.kind == PathKind::Test && file.before.is_some() && file.after.is_some()
            });
            let all = changed.map(|file| file.path).chain(self.project.unchanged(PathKind::Test));
            let is_support = |path: &str| {
                crate::words::has_word(path, "helper helpers util utils common support setup mocks")
            };
            let holds_tests = |path: &&str| {
                Language::of(path).is_some_and(|language| {
                    (language.collects_file)(path) || language.declares_by_call && !is_support(path)
                })
            };
            all.filter(holds_tests).collect()
        });
        let path = self.files[change.file].path;
        let home = if matches!(change.format, Format::Workflow | Format::Script)
            || path.starts_with('.')
        {
            ""
        } else {
            folder(path)
        };
        all.iter().copied().filter(move |path| path.starts_with(home))
    }

    /// `commands` are the texts of the old and the new command, if the gap is between two.
    fn locate(&self, gap: Gap<'_>, old_file: usize, new_file: usize, commands: [&str; 2]) -> Slack {
        let spot = |file: usize,
                    text: &Option<crate::change::Text<'_>>,
                    limit: Option<&Limit>,
                    command: &str| {
            let (key, value) = limit.map_or(("", ""), |limit| (&*limit.key, &*limit.value));
            let is_telling = value.len() > 5;
            let needles = [
                if key.ends_with(':') { key } else { "" },
                command,
                if is_telling { value } else { "" },
                if key.len() > 2 { key } else { "" },
                value,
                first_word(command),
            ];
            Some(Spot {
                file,
                site: text
                    .as_ref()
                    .filter(|_| limit.is_some() || !command.is_empty())?
                    .find(&needles),
            })
        };
        let old = spot(old_file, &self.files[old_file].before, gap.old, commands[0]);
        let new = spot(new_file, &self.files[new_file].after, gap.new, commands[1]);
        Slack { kind: gap.kind, message: gap.message, old, new, is_excusable: gap.is_excusable }
    }
}

fn first_word(text: &str) -> &str {
    text.split(' ').next().unwrap_or_default()
}

fn patterns(limits: &[&Limit]) -> Vec<Pattern> {
    limits.iter().map(|limit| Pattern::new(&limit.value)).collect()
}

fn show(limit: &Limit) -> String {
    quote(&format!("{} {}", limit.key, limit.value))
}

/// As a percentage.
fn floor(limit: &Limit) -> f64 {
    let digits = limit
        .value
        .split(|letter: char| !letter.is_ascii_digit() && letter != '.')
        .next()
        .unwrap_or_default();
    let number = digits.trim_end_matches('.').parse().unwrap_or(0.0);
    if limit.key == "minimum" && number <= 1.0 { number * 100.0 } else { number }
}

/// Whether a filter has only dropped a term that left tests out, or gained one that takes them in.
fn is_wider(old: &Limit, new: &Limit) -> bool {
    let terms = |value: &str, joint: &str| {
        value.split(joint).map(|term| term.trim().to_owned()).collect::<BTreeSet<_>>()
    };
    let is_negative = crate::words::has_word(&old.key, "skip exclude excluded deselect invert");
    let is_grown = ["|", ",", " or "].iter().any(|joint| {
        if is_negative {
            terms(&new.value, joint).is_subset(&terms(&old.value, joint))
        } else {
            terms(&old.value, joint).is_subset(&terms(&new.value, joint))
        }
    });
    old.effect == Effect::Filters
        && old.key == new.key
        && (is_grown || terms(&new.value, " and ").is_subset(&terms(&old.value, " and ")))
}
