//! Reads the specifications that ledgers name, as they are and as the task has had them.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::baseline::{Agreed, Baseline, Seen, Task};
use crate::{Criterion, Diagnostic, Ledger, Roll};

use super::{Footing, Observer};
use crate::observe::{LedgerAt, Version, Workspace};

/// A ledger as one of the task's commits left it.
struct Edition {
    commit: String,
    ledger: Ledger,
}

impl<W: Workspace> Observer<'_, W> {
    /// The criteria in each file that a loaded or `archived` ledger names. For a loaded one, a
    /// file that gives none is an error.
    pub(super) fn specifications(
        &mut self,
        archived: &[W::File],
    ) -> BTreeMap<String, Vec<Criterion>> {
        let mut all = BTreeMap::new();
        for file in self.selection.files().iter().chain(archived) {
            let Some(path) = file.ledger().criteria_from().filter(|path| !all.contains_key(*path))
            else {
                continue;
            };
            match self.inputs.tree.criteria_at(path) {
                Ok(criteria) => _ = all.insert(path.to_owned(), criteria),
                Err(_) if self.selection.file(file.path()).is_none() => {}
                Err(error) => {
                    let help = "CRITERIA-FROM gives a path from the project root; restore the file, or say where it is now";
                    let fault =
                        Diagnostic::error(error.to_string()).with_help(help).in_file(file.path());
                    self.diagnostics
                        .push(fault.at(file.ledger().criteria_span().unwrap_or_default()));
                }
            }
        }
        all
    }

    /// Gives each task the criteria that it has had, and the files of those their seals.
    pub(super) fn add_criteria(&mut self, baseline: &mut Baseline) -> Result<(), W::Error> {
        for (path, task) in &mut baseline.tasks {
            task.criteria = self.roll(path, task)?;
            for file in task.criteria.files() {
                let seal = self.inputs.tree.seal(file).unwrap_or_default();
                baseline.judges.seals.insert(file.to_owned(), seal);
            }
        }
        Ok(())
    }

    fn roll(&mut self, path: &str, task: &Task) -> Result<Roll, W::Error> {
        let now = self.selection.ledger(path);
        let start = self.starts.get(path).cloned().unwrap_or_default();
        let seen = task.seen.as_ref().filter(|_| start.is_remembered);
        let goes_on = |seen: &&Seen| {
            (seen.is_current || seen.is_archived())
                && !now.is_some_and(|now| seen.gives_way_to(now))
        };
        let mut roll = seen.filter(goes_on).map(|seen| seen.criteria.clone()).unwrap_or_default();
        let Some(footing) = start.footing else { return Ok(roll) };
        if !roll.is_empty() {
            let arrivals = roll.files().into_iter().filter_map(|it| footing.origin.arrival(it));
            for versions in Vec::from_iter(arrivals) {
                if let [before, after] = &self.criteria_in(&versions)?[..] {
                    roll.accept(before, after);
                }
            }
            return Ok(roll);
        }
        // What has been seen with no specification has none to be looked for.
        let names_one = |ledger: &Ledger| ledger.criteria_from().is_some();
        let is_untouched = matches!(task.agreed, Agreed::Unchanged)
            && !now
                .and_then(Ledger::criteria_from)
                .is_some_and(|it| footing.changes.contains_key(it));
        match is_untouched || (seen.is_some() && !now.is_some_and(names_one)) {
            true => Ok(roll),
            false => self.roll_from_git(path, task.agreed(now), now, &footing),
        }
    }

    /// The criteria of the baseline, and of each commit since.
    fn roll_from_git(
        &mut self,
        path: &str,
        agreed: Option<&Ledger>,
        now: Option<&Ledger>,
        footing: &Rc<Footing>,
    ) -> Result<Roll, W::Error> {
        let editions = self.editions(path, agreed, now, footing)?;
        let names = editions.iter().filter_map(|Edition { commit, ledger }| {
            Some(Version::new(commit, ledger.criteria_from()?))
        });
        let mut texts = self.criteria_in(&Vec::from_iter(names))?.into_iter();
        let committed = editions
            .iter()
            .map(|it| (&it.ledger, it.ledger.criteria_from().and_then(|_| texts.next())));
        let [first, last] =
            [agreed, now].map(|it| it.filter(|it| self.is_readable(it)).map(|it| (it, None)));
        let versions = first.into_iter().chain(committed).chain(last);

        let (mut roll, mut last) = (Roll::default(), None::<&Ledger>);
        for (ledger, criteria) in versions {
            if !roll.is_open() && last.is_some_and(|last| Seen::of(last).gives_way_to(ledger)) {
                roll = Roll::default();
            }
            if let Some(file) = ledger.criteria_from().filter(|_| roll.is_empty()) {
                let first = self.criteria_in(&[footing.origin.version(file)])?;
                roll.take_ledger(ledger, &first.concat());
            }
            roll.take_ledger(ledger, &criteria.unwrap_or_default());
            last = Some(ledger);
        }
        Ok(roll)
    }

    /// Whether `ledger` is valid, and any specification that it names is one that git could hold.
    fn is_readable(&self, ledger: &Ledger) -> bool {
        ledger.is_valid() && ledger.criteria_from().is_none_or(|it| self.inputs.tree.can_hold(it))
    }

    /// The ledger at `path` in each of the task's commits that touches it or its specification.
    fn editions(
        &mut self,
        path: &str,
        agreed: Option<&Ledger>,
        now: Option<&Ledger>,
        footing: &Footing,
    ) -> Result<Vec<Edition>, W::Error> {
        let steps = self.steps_since(&footing.origin.commit, |touched| touched == path)?;
        let ledgers = steps.iter().flat_map(|step| step.ledgers.values().flatten());
        let files = ledgers.chain(agreed).chain(now).filter_map(Ledger::criteria_from);
        let mut paths: BTreeSet<&str> = files.filter(|it| self.inputs.tree.can_hold(it)).collect();
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        paths.insert(path);
        let commits = self.own_commits(footing, &Vec::from_iter(paths))?;
        let names = commits.iter().map(|commit| Version::new(commit, path));
        let ledgers = self.inputs.tree.ledgers(&Vec::from_iter(names))?;
        let editions = commits.into_iter().zip(ledgers).filter_map(|(commit, ledger)| {
            Some(Edition { commit, ledger: ledger.filter(|it| self.is_readable(it))? })
        });
        Ok(editions.collect())
    }

    /// The commits since `footing` that touch `paths`, oldest first. One from before the last of
    /// others' changes to those files arrived is left out, as it holds what they may have removed.
    pub(super) fn own_commits(
        &mut self,
        footing: &Footing,
        paths: &[&str],
    ) -> Result<Vec<String>, W::Error> {
        let began = footing.origin.commit.as_str();
        let Some(head) = self.position.head.clone().filter(|head| head != began) else {
            return Ok(Vec::new());
        };
        let mut own = Vec::new();
        for commit in self.inputs.tree.log(began, &head, paths)? {
            let revisions = paths.iter().filter_map(|path| footing.origin.arrived.get(*path));
            let mut is_current = true;
            for revision in revisions.map(String::as_str).chain([began]) {
                is_current &= self.inputs.tree.descends(&commit.id, revision)?;
            }
            own.extend(is_current.then_some(commit.id));
        }
        Ok(own)
    }

    /// The criteria that each version holds. One that cannot be read holds none.
    fn criteria_in(&mut self, versions: &[Version]) -> Result<Vec<Vec<Criterion>>, W::Error> {
        let texts = self.inputs.tree.texts(versions)?.into_iter();
        Ok(texts.map(|text| self.inputs.tree.criteria_in(text.unwrap_or_default())).collect())
    }
}
