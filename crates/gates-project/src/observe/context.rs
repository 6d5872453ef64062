//! What every step of one observation reads from.

use std::collections::BTreeMap;
use std::rc::Rc;

use gates_core::Ledger;

use super::{BaselineSource, TestCache};
use crate::baseline::Agreed;
use crate::git::{Commit, Version};
use crate::inputs::Inputs;
use crate::records::BranchMemory;
use crate::tree::{BaseCommit, BaseDiff, Head, WorkTree};
use crate::{Error, Records, Selection, paths, places};

pub(crate) struct Context<'a> {
    pub tree: &'a WorkTree<'a>,
    pub inputs: &'a Inputs<'a>,
    pub records: &'a Records,
    pub selection: &'a Selection,
    pub source: &'a BaselineSource,
    pub test_cache: &'a TestCache,
    /// Empty unless the records count.
    pub memory: BranchMemory,
    /// As much of it as bears on the baseline. A reviewer's owes nothing to the base branch.
    pub head: Head,
    /// Where a commit may have touched a ledger of the selection.
    ledger_places: Vec<&'a str>,
}

/// The ledgers that one commit touched, as it left them.
pub(super) struct CommittedLedgers {
    pub commit: String,
    /// `None` for one that it deleted.
    pub ledgers: BTreeMap<String, Option<Ledger>>,
    pub archived: Vec<(String, Ledger)>,
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        inputs: &'a Inputs<'a>,
        records: &'a Records,
        selection: &'a Selection,
        source: &'a BaselineSource,
        test_cache: &'a TestCache,
    ) -> Result<Self, Error> {
        let (tree, repository) = (&inputs.tree, &inputs.tree.repository);
        let (head, memory) = match source {
            BaselineSource::Nothing => Default::default(),
            BaselineSource::Commit { .. } => (
                Head { commit: repository.head()?.commit.clone(), ..Head::default() },
                BranchMemory::default(),
            ),
            _ => (repository.head()?.clone(), BranchMemory::open(repository, records)?),
        };
        let named = selection.files().iter().map(|file| file.path.as_str());
        let unusual = named.filter(|it| !places::is_ledger_place(it) && !paths::is_outside(it));
        let ledger_places = places::PLACES.into_iter().chain(unusual).collect();
        Ok(Self {
            tree,
            inputs,
            records,
            selection,
            source,
            test_cache,
            memory,
            head,
            ledger_places,
        })
    }

    /// What a task has done that began at `commit` and made the `own` commits. `None` outside git,
    /// and before the first commit.
    pub(super) fn diff_since(
        &self,
        commit: &str,
        own: &[String],
    ) -> Result<Option<Rc<BaseDiff>>, Error> {
        match self.source {
            BaselineSource::Commit { .. } => self.tree.diff(BaseCommit::at(commit)).map(Some),
            _ => self.tree.diff_of_task(commit, own),
        }
    }

    /// The same, for whatever has no start of its own: since the merge base, or failing that HEAD.
    pub(super) fn default_diff(&self) -> Result<Option<Rc<BaseDiff>>, Error> {
        let commit = match self.source {
            BaselineSource::Commit { commit, .. } => Some(commit),
            BaselineSource::Handout { commit, .. } => commit.as_ref(),
            _ => self.head.merge_base.as_ref().or(self.head.commit.as_ref()),
        };
        commit.map_or(Ok(None), |commit| self.diff_since(commit, &[]))
    }

    /// What is not committed.
    pub(super) fn uncommitted(&self) -> Result<Option<Rc<BaseDiff>>, Error> {
        self.head.commit.as_ref().map_or(Ok(None), |head| self.diff_since(head, &[]))
    }

    /// The ledger at `path` as HEAD has it.
    pub(crate) fn at_head(&self, path: &str) -> Result<Agreed, Error> {
        self.uncommitted()?.map_or(Ok(Agreed::Absent), |diff| self.tree.agreed(&diff, path))
    }

    /// Whether the ledger at `path`, which is `now` if it is there, is finished and committed.
    pub(super) fn is_finished_and_committed(
        &self,
        path: &str,
        now: Option<&Ledger>,
    ) -> Result<bool, Error> {
        Ok(now.is_some_and(Ledger::is_settled) && matches!(self.at_head(path)?, Agreed::Unchanged))
    }

    /// The commits after `commit` that touch a ledger, oldest first.
    pub(crate) fn ledger_commits(&self, commit: &str) -> Result<Vec<Commit>, Error> {
        let Some(head) = &self.head.commit else { return Ok(Vec::new()) };
        self.tree.repository.log(commit, head, &self.ledger_places)
    }

    /// What each of those commits did to the ledgers that are `wanted`, and to the archive.
    pub(super) fn committed_ledgers(
        &self,
        commit: &str,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<CommittedLedgers>, Error> {
        let mut commits = self.ledger_commits(commit)?;
        commits.retain(|commit| commit.paths.iter().any(|path| wanted(path)));
        for commit in &mut commits {
            commit.paths.retain(|path| wanted(path) || places::is_archived(path));
        }
        let versions =
            commits.iter().flat_map(|it| it.paths.iter().map(|path| Version::new(&it.id, path)));
        let mut texts = self.tree.repository.ledgers(&Vec::from_iter(versions))?.into_iter();
        let each = commits.into_iter().map(|commit| {
            let touched = commit.paths.into_iter().zip(texts.by_ref());
            let (archived, ledgers): (BTreeMap<_, _>, _) =
                touched.partition(|(path, _)| places::is_archived(path));
            let archived =
                archived.into_iter().filter_map(|(path, it)| Some((path, it?))).collect();
            CommittedLedgers { commit: commit.id, ledgers, archived }
        });
        Ok(each.collect())
    }

    /// The commits since `base` that touch `paths`, oldest first. One from before the last of others'
    /// changes to those files arrived is left out, as it holds what they may have removed.
    pub(super) fn own_commits(
        &self,
        base: &BaseCommit,
        paths: &[&str],
    ) -> Result<Vec<String>, Error> {
        let (repository, mut own) = (&self.tree.repository, Vec::new());
        let Some(head) = &self.head.commit else { return Ok(own) };
        for commit in repository.log(&base.commit, head, paths)? {
            let mut is_current = true;
            for revision in
                paths.iter().filter_map(|it| base.arrived.get(*it)).chain([&base.commit])
            {
                is_current &= repository.descends(&commit.id, revision)?;
            }
            own.extend(is_current.then_some(commit.id));
        }
        Ok(own)
    }
}
