//! Holds ledgers against the local records and the files as they are. The rules are those of
//! [`gates_core::observe`].

mod recording;

use std::collections::BTreeSet;

use gates_core::baseline::{Rigour, Seen};
use gates_core::observe::{Commits, Since, Tree, Watch, releases};
use gates_core::{Assessment, Diagnostic, Facts, Gate, GateStatus, GlobList};

pub use self::recording::{Fingerprint, Finished, RunRecord, Site};
use crate::disk::Disk;
use crate::{
    Config, Error, Examination, Handout, LedgerFile, Project, Records, Selection, Surroundings,
};

/// Gives the outcomes or waves in a text of the plan's file at a path, with the gates that they
/// name among some ledgers. `None` means that the text cannot be read.
pub type PlanReader =
    fn(path: &str, text: &str, ledgers: &[LedgerFile]) -> Option<Vec<gates_core::Coverage>>;

/// How a change is held to its base.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Review<'a> {
    /// The git reference whose merge base is the baseline.
    pub reference: &'a str,
    /// Whether amendments are accepted.
    pub rigour: Rigour,
    /// Whether a person has agreed to what the author excused.
    pub is_reviewed: bool,
}

impl<'a> Review<'a> {
    /// Against `reference`, with amendments accepted, and with nobody's agreement yet.
    pub fn since(reference: &'a str) -> Self {
        Self { reference, rigour: Rigour::Review, is_reviewed: false }
    }
}

/// Gathers the facts about ledgers, and records new ones. It looks at each of the project's files
/// at most once until [`settle`](Self::settle).
#[derive(Debug)]
pub struct Tracker<'p>(Watch<Disk<'p>>);

impl<'p> Tracker<'p> {
    /// A tracker over the project's local records.
    pub fn new(project: &'p Project) -> Self {
        Self::over(project, Records::open(project), Since::Memory)
    }

    /// A tracker that knows only the runs recorded through it, and writes no file.
    pub fn detached(project: &'p Project) -> Self {
        Self::over(project, Records::default(), Since::Nothing)
    }

    fn over(project: &'p Project, records: Records, since: Since) -> Self {
        Self(Watch::new(Disk::new(project, &records), records, since))
    }

    /// Takes in what only the calling process knows.
    #[must_use]
    pub fn amid(mut self, mut around: Surroundings) -> Self {
        around.outputs.retain(|output| output.is_file());
        self.0.surround(around);
        self
    }

    /// Has plans' outcomes and waves compared from now on, as `reader` finds them.
    pub fn read_plans_with(&mut self, reader: PlanReader) {
        self.0.plans = Some(reader);
    }

    /// Takes the baseline from the merge base of a reference and HEAD, and returns that commit.
    pub fn look_from(&mut self, review: &Review<'_>) -> Result<String, Error> {
        let Review { reference, rigour, is_reviewed } = *review;
        let commit = self.project().git().ok_or(Error::NotGit)?.merge_base(reference)?;
        self.0.since = Since::Commit { commit: commit.clone(), rigour, is_reviewed };
        Ok(commit)
    }

    /// As [`look_from`](Self::look_from), and compares `selection` at once, so that nothing that
    /// happens to the files later makes a difference.
    pub fn hold_to_base(
        &mut self,
        selection: &Selection,
        review: &Review<'_>,
    ) -> Result<String, Error> {
        let commit = self.look_from(review)?;
        self.0.review(&selection.0).map(|()| commit)
    }

    /// Holds a ledger to what a plan handed out.
    pub fn hold_to_handout(&mut self, handout: Handout) {
        self.0.since = Since::Handout(Box::new(handout));
    }

    /// The project.
    pub fn project(&self) -> &'p Project {
        self.0.tree().project()
    }

    /// The settings that govern: the project's own, with all that the baseline's ask once there
    /// has been a comparison.
    pub fn settings(&self) -> &Config {
        self.0.settings()
    }

    /// The records, for keeping other things beside the runs.
    pub fn records(&mut self) -> &mut Records {
        &mut self.0.records
    }

    /// Takes the file at the root-relative `path` to be no input of any gate, unless git tracks it.
    pub fn disregard(&mut self, path: &str) {
        self.0.disregard(path);
    }

    /// Assesses `selection` by the [facts](Self::facts). This writes nothing.
    pub fn assess(&mut self, selection: &Selection) -> Assessment {
        selection.assess(&self.facts(selection))
    }

    /// What the records, the files and git say about `selection`. Whatever cannot be found out is
    /// an error among the facts. This writes nothing.
    pub fn facts(&mut self, selection: &Selection) -> Facts {
        let mut facts = Facts::default();
        if let Err(error) = self.0.observe(&selection.0, &mut facts) {
            facts.diagnostics.push(error.into());
        }
        if self.0.tree().lacks_git() {
            let result =
                "every file counts that no .gitignore rules out, and no commit is a baseline";
            facts.diagnostics.push(Diagnostic::warning(format!("{}, so {result}", Error::NoGit)));
        }
        releases::add_notices(&self.0.records, &selection.0, &mut facts);
        facts
    }

    /// Calls `look`. In a work tree with no records yet, what git tells it is kept in git's own
    /// folder, so that the next look need not ask.
    pub fn keeping_answers<T>(&mut self, look: impl FnOnce(&mut Self) -> T) -> T {
        let git = self.project().git().filter(|_| matches!(self.0.since, Since::Memory));
        let keeps = git.is_some_and(|git| self.0.tree_and_records().0.caches.keep_in(git));
        let seen = look(self);
        if keeps {
            store_answers(&mut self.0);
        }
        seen
    }

    /// Compares the tests and the settings with those of the baseline. This writes nothing.
    pub fn examine(&mut self, selection: &Selection) -> Result<Examination, Error> {
        self.0.examine(&selection.0)
    }

    /// The ledgers of `selection` whose valid evidence is to be left alone: those that are as the
    /// base branch has them, while some other is new or changed or a policy names standing ones.
    /// Rewriting them would only make parallel branches conflict.
    pub fn spared_ledgers(&mut self, selection: &Selection) -> Result<BTreeSet<String>, Error> {
        self.0.spared_ledgers(&selection.0)
    }

    /// A mark of what the project's files hold, by which an edit can be told. With `globs`, it is
    /// of their files alone.
    pub fn mark_of_files(&mut self, globs: Option<&GlobList>) -> Result<String, Error> {
        self.0.mark_of_files(globs)
    }

    /// Notes which gates the ledgers of `selection` have and where each stands, so that a later
    /// deletion or forgery shows. `loaded` is from [`Selection::assess_loaded`].
    pub fn remember(&mut self, selection: &Selection, loaded: &Assessment) {
        if !matches!(self.0.since, Since::Memory) {
            return;
        }
        // The facts have the same error.
        let remembered = self.0.remember(&selection.0, loaded);
        _ = remembered.inspect_err(|error| tracing::warn!(%error, "nothing is remembered"));
        if self.settings().policy.standing.is_some() {
            // Asking now keeps the answer for the next selection.
            let (tree, _) = self.0.tree_and_records();
            _ = tree.position().map(|at| at.fork.map(|fork| tree.merged(&fork)));
        }
        store_answers(&mut self.0);
    }

    /// Takes the attestation of `gate` to be of the files that it cites, and of the criteria that
    /// it covers, as they are now.
    pub fn renew_attestation(&mut self, selection: &Selection, file: &LedgerFile, gate: &Gate) {
        self.0.renew_attestation(&selection.0, file, gate);
    }

    /// Remembers that the ledger at `path` has been archived, with `gates` given up.
    pub(crate) fn remember_archive(
        &mut self,
        path: &str,
        gates: &[GateStatus],
    ) -> Result<(), Error> {
        self.0.remember_archive(path, gates, &self.project().all_ledgers(None)?.0)
    }

    /// How the ledger at `path`, which is `now` if it can be read, looked when it was last seen.
    pub(crate) fn last_seen(&self, path: &str, now: Option<&LedgerFile>) -> Option<Seen> {
        let mut tree = Tree::new(Disk::new(self.project(), &self.0.records));
        tree.last_seen(&self.0.records, path, now.map(|file| &file.ledger))
    }

    /// The commit at which the task in the ledger at `path` began, if that has been stored.
    pub fn first_seen_at(&self, selection: &Selection, path: &str) -> Option<String> {
        self.last_seen(path, selection.file(path))?.commit
    }

    pub(crate) fn seal(&self, path: &str) -> Result<String, Error> {
        self.0.tree().seal(path)
    }
}

pub(crate) fn store_answers(watch: &mut Watch<Disk<'_>>) {
    let (tree, records) = watch.tree_and_records();
    tree.workspace.note_news(&tree.now);
    tree.caches.store(records);
}
