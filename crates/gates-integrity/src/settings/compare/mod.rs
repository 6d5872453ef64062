//! Whether the current settings run every test that the baseline's did, and fail as readily.

mod limits;
mod test_commands;

use std::cell::OnceCell;

use super::{Format, Limit, SettingsChange, TestCommand};
use crate::PathKind;
use crate::analysis::{File, Location, Repository, Sides};
use crate::change::Text;
use crate::languages::Language;
use crate::path::{file_name, folder};
use crate::words::{among, has_word};

/// How many limits, and how many commands, of one file are compared.
const MAX_ITEMS: usize = 300;
const MAX_RELATED: usize = 16;

/// One way in which the settings have become more lenient.
#[derive(Debug)]
pub(crate) struct Relaxation {
    pub kind: RelaxationKind,
    pub message: String,
    pub old: Option<Location>,
    pub new: Option<Location>,
    pub is_excusable: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum RelaxationKind {
    Narrowed,
    Swallowed,
    Coverage,
}

pub(crate) fn compare(
    changes: &[SettingsChange],
    files: &[File<'_>],
    repo: &Repository<'_>,
) -> Vec<Relaxation> {
    let all_tests = OnceCell::new();
    let mut relaxations = Vec::new();
    for change in changes {
        let diff = SettingsDiff::new(change, changes, files, repo, &all_tests);
        relaxations.extend(diff.global_limits());
        let jobs = &change.sides.before.jobs;
        let runs = jobs.iter().flat_map(|job| job.runs.iter().map(move |run| (job, run)));
        relaxations
            .extend(runs.take(MAX_ITEMS).filter_map(|(job, run)| diff.test_command(job, run)));
    }
    relaxations
}

/// Compares the two sides of one file.
struct SettingsDiff<'a> {
    change: &'a SettingsChange,
    /// The changed settings that something may have moved to or from, these first.
    related: Vec<&'a SettingsChange>,
    files: &'a [File<'a>],
    repo: &'a Repository<'a>,
    /// The test files that were there at the baseline and are there now.
    all_tests: &'a OnceCell<Vec<String>>,
}

/// Where limits were read: a changed file, and the command in it, if they are those of one.
#[derive(Clone, Copy)]
struct LimitSource<'a> {
    file: usize,
    command: Option<&'a TestCommand>,
}

impl<'a> SettingsDiff<'a> {
    fn new(
        change: &'a SettingsChange,
        changes: &'a [SettingsChange],
        files: &'a [File<'a>],
        repo: &'a Repository<'a>,
        all_tests: &'a OnceCell<Vec<String>>,
    ) -> Self {
        let group = |change: &SettingsChange| match change.format {
            Format::Workflow => "",
            _ => folder(files[change.file].path),
        };
        let beside = changes
            .iter()
            .filter(|other| other.file != change.file && group(other) == group(change));
        let related = [change].into_iter().chain(beside.take(MAX_RELATED)).collect();
        Self { change, related, files, repo, all_tests }
    }

    fn file(&self) -> &'a File<'a> {
        &self.files[self.change.file]
    }

    /// Compares what holds for every run of the tests.
    fn global_limits(&self) -> Vec<Relaxation> {
        let (file, own) = (self.file(), self.change.sides.map(|settings| &settings.limits));
        // A new manifest governs only what comes with it, but pytest reads the nearest that it finds.
        let is_new_package = file.before.is_none()
            && file.kind == PathKind::Manifest
            && !among(file_name(file.path), "pyproject.toml setup.cfg");
        if own.before == own.after || is_new_package {
            return Vec::new();
        }
        let related = || self.related.iter().map(|change| &change.sides);
        let limits = Sides {
            before: related().flat_map(|sides| &sides.before.limits).take(MAX_ITEMS).collect(),
            after: related().flat_map(|sides| &sides.after.limits).collect(),
        };
        let is_own = |change: &limits::LimitDiff<'_>| match change.limits {
            Sides { after: Some(new), .. } => own.after.contains(new),
            Sides { before, .. } => before.is_some_and(|old| own.before.contains(old)),
        };
        let origin = LimitSource { file: self.change.file, command: None };
        let changes = self.changes(&limits).into_iter().filter(is_own);
        changes.map(|change| self.locate(change, origin, origin)).collect()
    }

    /// The lasting test files that these settings can govern.
    fn tests(&self) -> impl Iterator<Item = &'a str> {
        let all = self.all_tests.get_or_init(|| {
            let lasts = |file: &&File<'_>| {
                file.kind == PathKind::Test && file.before.is_some() && file.after.is_some()
            };
            let changed = self.files.iter().filter(lasts).map(|file| file.path);
            let all = changed.chain(self.repo.unchanged(PathKind::Test));
            all.filter(|path| holds_tests(path)).map(String::from).collect()
        });
        let path = self.file().path;
        let runs_from_the_top = matches!(self.change.format, Format::Workflow | Format::Script)
            || path.starts_with('.');
        let home = if runs_from_the_top { "" } else { folder(path) };
        all.iter().map(String::as_str).filter(move |test| test.starts_with(home))
    }

    fn locate(
        &self,
        change: limits::LimitDiff<'_>,
        old: LimitSource<'_>,
        new: LimitSource<'_>,
    ) -> Relaxation {
        Relaxation {
            old: old.find(self.files[old.file].before.as_ref(), change.limits.before),
            new: new.find(self.files[new.file].after.as_ref(), change.limits.after),
            kind: change.kind,
            message: change.message,
            is_excusable: change.is_excusable,
        }
    }
}

impl LimitSource<'_> {
    /// The parsers keep no positions, so this searches for the most specific text that there is.
    fn find(self, text: Option<&Text<'_>>, limit: Option<&Limit>) -> Option<Location> {
        let text = text.filter(|_| limit.is_some() || self.command.is_some())?;
        let (key, value) = limit.map_or(("", ""), |limit| (&*limit.key, &*limit.value));
        let command = self.command.map_or("", |command| &command.text);
        let span = text.find(&[
            if key.ends_with(':') { key } else { "" },
            command,
            if value.len() > 5 { value } else { "" },
            if key.len() > 2 { key } else { "" },
            value,
            command.split(' ').next().unwrap_or_default(),
        ]);
        Some(Location { file: self.file, span })
    }
}

/// Whether a file among the tests is likely to hold some, rather than to serve them.
fn holds_tests(path: &str) -> bool {
    let is_support = || has_word(path, "helper helpers util utils common support setup mocks");
    Language::of(path).is_some_and(|language| {
        (language.collects_file)(path) || language.declares_by_call && !is_support()
    })
}
