//! What each task has done to the files that it protects.

use std::collections::BTreeMap;

use crate::baseline::{Guard, GuardedFile, Protected, Seen, Task, Touch};
use crate::{Diagnostic, Glob, GlobList, Ledger};

use super::{Footing, Observer, Since};
use crate::baseline::SETTINGS;
use crate::observe::{Settings, Workspace, places};

type Touches = BTreeMap<String, Touch>;

impl<W: Workspace> Observer<'_, W> {
    pub(super) fn guard(&mut self, path: &str, task: &Task) -> Result<Guard, W::Error> {
        let now = self.selection.ledger(path);
        let start = self.starts.get(path).cloned().unwrap_or_default();
        let is_review = matches!(self.since, Since::Commit { .. });
        let agreed = task
            .agreed(now)
            .filter(|_| is_review || now.is_none_or(|now| task.agreed.goes_on_in(now)));
        let (agreed, present) = (
            agreed.map_or([].as_slice(), Ledger::protect),
            now.map_or([].as_slice(), Ledger::protect),
        );
        if let Err(error) = GlobList::new(present) {
            self.diagnostics.push(Diagnostic::error(format!("in PROTECT, {error}")).in_file(path));
        }
        let mut guard = Guard::default();
        if !agreed.is_empty() && !start.is_under_way && self.was_history(path)? {
            return Ok(guard);
        }
        let remembered = task.seen.as_ref().map(|seen| seen.protected.clone()).unwrap_or_default();
        guard.globs = remembered
            .globs
            .iter()
            .chain(agreed)
            .filter(|glob| !glob.starts_with('!'))
            .cloned()
            .collect();

        let mut touches = Touches::new();
        if let Some(footing) = start
            .footing
            .as_ref()
            .filter(|_| start.is_under_way || !start.is_remembered || remembered.globs.is_empty())
        {
            touches = edited(path, agreed, &footing.changes);
        }
        let mut for_a_reviewer = Touches::new();
        if let Some(footing) = start
            .footing
            .as_ref()
            .filter(|_| is_review || (start.is_under_way && present != agreed))
        {
            for (since, globs) in self.added_globs(path, footing, agreed)? {
                guard.globs.extend(
                    globs.iter().filter(|glob| is_review && !glob.starts_with('!')).cloned(),
                );
                let later = self.inputs.tree.changes_since(&since)?;
                for_a_reviewer.extend(
                    edited(path, &globs, &later)
                        .into_iter()
                        .filter(|(file, _)| footing.changes.contains_key(file)),
                );
            }
        }
        touches.extend(for_a_reviewer.extract_if(.., |_, _| is_review));
        for (file, &original) in &remembered.files {
            let holds = self.inputs.tree.look(file).readable(file)?;
            let has_arrived = start.footing.as_ref().is_some_and(|own| {
                own.origin.arrived.contains_key(file) && !own.changes.contains_key(file)
            });
            if holds != Some(original)
                && !has_arrived
                && !(holds.is_none() && self.inputs.tree.is_left_out(file)?)
            {
                touches.insert(
                    file.clone(),
                    if holds.is_some() { Touch::Changed } else { Touch::Deleted },
                );
            }
        }

        guard.globs.sort();
        guard.globs.dedup();
        let mut covered: Vec<String> =
            remembered.files.keys().chain(touches.keys()).cloned().collect();
        let is_narrowed = guard.globs.iter().any(|glob| !present.contains(glob))
            || present.iter().any(|glob| glob.starts_with('!'));
        for glob in
            guard.globs.iter().filter(|glob| is_narrowed && !remembered.globs.contains(glob))
        {
            let was_there = |file: &String| {
                start
                    .footing
                    .as_ref()
                    .is_none_or(|own| own.changes.get(file) != Some(&Touch::Added))
            };
            covered.extend(
                self.protected_by(
                    path,
                    glob,
                    if agreed.contains(glob) { agreed } else { present },
                )?
                .into_iter()
                .filter(was_there),
            );
        }
        let files = covered.into_iter().map(|file| {
            let mut guarded = GuardedFile::default();
            (guarded.touch, guarded.holds) =
                (touches.get(&file).copied(), self.inputs.tree.look(&file).content);
            (file, guarded)
        });
        guard.files = Some(files.collect());
        for_a_reviewer.retain(|file, _| {
            !touches.contains_key(file) && !now.is_some_and(|now| now.amends(file))
        });
        if start.is_under_way {
            self.warn(path, present, &remembered, &for_a_reviewer)?;
        }
        Ok(guard)
    }

    /// Whether the ledger at `path` was history where the change began, so that its PROTECT has ended.
    fn was_history(&mut self, path: &str) -> Result<bool, W::Error> {
        let policy = self.inputs.tree.settings().policy().clone();
        let Some(fork) = self.fork()?.filter(|_| policy.standing.is_some()) else {
            return Ok(false);
        };
        let merged = self.inputs.tree.merged(&fork.origin.commit)?;
        Ok(merged.ended(&policy, &[path.to_owned()]).contains(places::unit_of(path)))
    }

    /// Each PROTECT line that brought a new glob, with the commit from which that holds: the one
    /// before the commit that brought it.
    fn added_globs(
        &mut self,
        path: &str,
        footing: &Footing,
        agreed: &[String],
    ) -> Result<Vec<(String, Vec<String>)>, W::Error> {
        let now = self.selection.ledger(path);
        let steps = self.steps_since(&footing.origin.commit, |touched| touched == path)?;
        let committed = steps.iter().filter_map(|step| {
            Some((format!("{}^", step.commit), step.ledgers.get(path)?.as_ref()?))
        });
        let versions = committed.chain(self.position.head.clone().zip(now));
        let (mut known, mut added) = (agreed.to_vec(), Vec::new());
        for (since, ledger) in
            versions.filter(|(_, version)| now.is_none_or(|now| Seen::of(version).goes_on_in(now)))
        {
            let mut globs = ledger.protect().to_vec();
            globs.retain(|glob| glob.starts_with('!') || !known.contains(glob));
            if globs.iter().any(|glob| !glob.starts_with('!')) {
                known.extend(globs.iter().cloned());
                let since = self.inputs.tree.resolve(&since)?;
                added.extend(since.map(|since| (since, globs)));
            }
        }
        Ok(added)
    }

    fn warn(
        &mut self,
        path: &str,
        globs: &[String],
        remembered: &Protected,
        refused: &Touches,
    ) -> Result<(), W::Error> {
        for written in globs.iter().filter(|glob| !glob.starts_with('!')) {
            let Ok(glob) = Glob::new(written) else { continue };
            if !remembered.files.keys().any(|file| glob.matches(file))
                && self.inputs.tree.matching(&glob)?.is_empty()
                && self.inputs.tree.listing()?.overlooked.is_empty()
            {
                self.diagnostics.push(
                    Diagnostic::warning(format!("`{written}` in PROTECT matches no file"))
                        .in_file(path),
                );
            }
        }
        if !refused.is_empty() {
            let files = crate::text::list(&Vec::from_iter(refused.keys()), 3);
            let warning = Diagnostic::warning(format!(
                "`gates ci --base` would refuse the change to {files}, which PROTECT covers"
            ));
            let help = "commit such a change before the PROTECT line, or account for it with `gates amend`";
            self.diagnostics.push(warning.in_file(path).with_help(help));
        }
        Ok(())
    }

    /// Takes in the files of any glob that is new to the PROTECT line.
    pub(super) fn take_in_protected(
        &mut self,
        path: &str,
        ledger: &Ledger,
        protected: &mut Protected,
    ) -> Result<(), W::Error> {
        for glob in ledger.protect().iter().filter(|glob| !glob.starts_with('!')) {
            if !protected.globs.contains(glob) {
                for file in self.protected_by(path, glob, ledger.protect())? {
                    let holds = self.inputs.tree.look(&file).readable(&file)?;
                    protected.files.extend(
                        holds
                            .filter(|_| !protected.files.contains_key(&file))
                            .map(|holds| (file, holds)),
                    );
                }
                protected.globs.push(glob.clone());
            }
        }
        Ok(())
    }

    /// The files that `glob`, of the PROTECT `line` in the ledger at `path`, covers. Ignored files
    /// are mostly caches, so they count only where the glob can mean nothing else.
    fn protected_by(
        &mut self,
        path: &str,
        glob: &str,
        line: &[String],
    ) -> Result<Vec<String>, W::Error> {
        let (Ok(glob), Ok(line)) = (Glob::new(glob), GlobList::new(line)) else {
            return Ok(Vec::new());
        };
        let listing = self.inputs.tree.listing()?;
        let mut files = self.inputs.tree.matching(&glob)?;
        files.retain(|file| !line.excludes(file) && can_be_protected(path, &glob, file));
        let is_listed = |file: &String| {
            file.match_indices('/')
                .map(|(end, _)| &file[..end])
                .chain([&**file])
                .any(|part| listing.has(part))
        };
        if files.iter().any(is_listed) {
            files.retain(|file| is_listed(file) && !self.inputs.is_by_product(file));
        }
        Ok(files)
    }
}

/// The files among `changes` that were there before, and that the PROTECT `line` covers.
fn edited(ledger: &str, line: &[String], changes: &Touches) -> Touches {
    let globs = GlobList::new(line).unwrap_or_default();
    let covers = |file: &str| {
        !globs.excludes(file)
            && globs
                .included()
                .iter()
                .any(|glob| glob.matches(file) && can_be_protected(ledger, glob, file))
    };
    let edits = changes.iter().filter(|&(file, &touch)| touch != Touch::Added && covers(file));
    edits.map(|(file, &touch)| (file.clone(), touch)).collect()
}

/// What gates itself writes is protected only by its very name, and never by itself.
fn can_be_protected(ledger: &str, glob: &Glob, file: &str) -> bool {
    let is_written_by_us = places::is_ours(file) && !matches!(file, "PLAN.md" | SETTINGS);
    file != ledger && (!is_written_by_us || glob.base() == file)
}
