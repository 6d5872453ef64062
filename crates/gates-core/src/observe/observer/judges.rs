//! What the work has done to the settings and to the files that the policy names.

use crate::GlobList;
use crate::baseline::{Agreed, Baseline, Judges, Rigour, SETTINGS, Touch};

use super::work::Work;
use super::{Observer, Since};
use crate::observe::{LedgerAt, Settings, Shell, Workspace, places};

impl<W: Workspace> Observer<'_, W> {
    /// Also settles which settings govern.
    pub(super) fn judges(&mut self, baseline: &Baseline) -> Result<Judges, W::Error> {
        let mut judges = Judges::default();
        let tasks = self.under_way(baseline)?;
        self.work = self.work(&tasks)?.map(Into::into);
        let Some(work) = self.work.clone() else { return Ok(judges) };
        if let Some(before) = self.settings_before(&work)? {
            let now = self.inputs.tree.settings();
            (judges.loosened, self.settings) = (now.loosenings(&before), now.with_all_of(&before));
        }
        let policy = self.settings.policy().clone();
        let (protect, require) = (GlobList::new(&policy.protect)?, GlobList::new(&policy.require)?);
        for (path, &touch) in &work.changes {
            if touch != Touch::Added
                && protect.matches(path)
                && (path == SETTINGS || !self.inputs.is_ours(path))
            {
                judges.protected.insert(path.clone(), touch);
            }
            if require.matches(path) && self.is_work(path) {
                judges.required.push(path.clone());
            }
        }

        let standing = policy.standing_ledgers();
        let is_own = |path: &&String| !standing.matches(path);
        judges.task = tasks
            .iter()
            .max_by_key(|path| (self.selection.file(path).is_some(), is_own(path)))
            .cloned();
        judges.lacks_a_task = !judges.required.is_empty()
            && self.selection.is_everything()
            && !tasks.iter().filter(is_own).any(|path| self.is_a_task(path, baseline));
        if judges.task.is_some()
            || !judges.required.is_empty()
            || baseline.rigour != Rigour::Working
            || self.is_thorough
        {
            let examined = self.examine(&work, baseline)?;
            (judges.tests, judges.seals) = (examined.tests, examined.seals);
        }
        let settings = (!judges.loosened.is_empty()).then_some(SETTINGS);
        for path in judges.protected.keys().map(String::as_str).chain(settings) {
            judges.seals.insert(path.to_owned(), self.inputs.tree.seal(path)?);
        }
        judges.is_unreviewed = matches!(self.since, Since::Commit { is_reviewed: false, .. });
        judges.policy = policy;
        Ok(judges)
    }

    /// The baseline's settings, if they are not those of the work tree.
    fn settings_before(&mut self, work: &Work) -> Result<Option<W::Settings>, W::Error> {
        let text = match work.changes.get(SETTINGS) {
            None => return Ok(None),
            Some(Touch::Added) => None,
            Some(_) => self.contents_before(work, &[&SETTINGS.to_owned()])?.pop().flatten(),
        };
        // Settings that could not be read governed nothing.
        Ok(Some(text.and_then(Settings::from_bytes).unwrap_or_default()))
    }

    /// Whether a change to the file at `path` is somebody's work, and not a side effect of ours.
    pub(super) fn is_work(&mut self, path: &str) -> bool {
        !self.inputs.is_left_out(path)
            && !self.inputs.is_by_product(path)
            && !path.split('/').any(places::is_never_an_input)
    }

    /// Whether the ledger at `path` is new or changed, and has a gate that runs and can fail.
    fn is_a_task(&self, path: &str, baseline: &Baseline) -> bool {
        let is_changed =
            baseline.tasks.get(path).is_some_and(|task| !matches!(task.agreed, Agreed::Unchanged));
        self.selection.file(path).filter(|_| is_changed).is_some_and(|file| {
            let mut gates = file.ledger().gates().iter();
            gates.any(|gate| {
                gate.check.is_some()
                    && !gate.is_placeholder()
                    && self
                        .inputs
                        .tree
                        .cannot_fail(&self.settings, file, gate, Shell::NATIVE)
                        .is_none()
            })
        })
    }
}
