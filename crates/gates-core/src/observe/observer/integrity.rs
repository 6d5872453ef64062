//! Chooses the files, and the runs, by which the tests are judged.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Observer;
use super::work::{Before, Work};
use crate::baseline::{Baseline, Seen, Setback, TestChange, Touch};
use crate::observe::runs::GateRuns;
use crate::observe::{
    FileChange, LedgerAt, Recovery, Role, Settings, Surroundings, Workspace, mark,
};
use crate::{Gate, LastRun, TestStatus, test_results};

/// Packages that were installed where git does not ignore them.
const INSTALLED: [&str; 2] = ["node_modules", "site-packages"];

/// What one state of the files and runs gave. It is kept, so that it is examined once.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Examined {
    /// A mark of that state.
    state: u64,
    pub tests: Vec<TestChange>,
    pub seals: BTreeMap<String, String>,
}

/// A gate, by its ledger's path and its id.
pub(crate) type GateKey = (String, String);

/// A setback that has been overcome, with the runs that show it.
struct Comeback<'a> {
    setback: &'a Setback,
    passes: Vec<GateRuns>,
}

impl<W: Workspace> Observer<'_, W> {
    pub(super) fn examine(
        &mut self,
        work: &Work,
        baseline: &Baseline,
    ) -> Result<Examined, W::Error> {
        let (comebacks, paths) = (self.comebacks(work, baseline), self.paths_to_examine(work));
        if paths.is_empty() && comebacks.is_empty() {
            return Ok(Examined::default());
        }
        self.inputs.tree.include(&paths);
        let sights = Vec::from_iter(paths.iter().map(|path| self.inputs.tree.look(path)));
        let contents = Vec::from_iter(sights.iter().map(|sight| sight.content));
        let runs = comebacks
            .iter()
            .map(|it| (it.setback, Vec::from_iter(it.passes.iter().map(|runs| &runs.output))));
        let arrived =
            if let Before::Git(origin) = &work.before { Some(&origin.arrived) } else { None };
        let settings = self.settings.integrity_mark();
        let state = (work.before.name(), arrived, &paths, contents, settings, Vec::from_iter(runs));
        let state = mark((env!("CARGO_PKG_VERSION"), serde_json::to_vec(&state).ok()));
        let known = serde_json::from_slice::<Examined>(&self.inputs.tree.memo()).ok();
        if let Some(known) = known.filter(|known| known.state == state) {
            return Ok(known);
        }

        let (listing, changes) = (self.inputs.tree.listing()?, self.read_changes(work, &paths)?);
        let recoveries = comebacks.iter().map(|it| self.recovery(it)).collect();
        let tree = &mut self.inputs.tree;
        let tests = tree.examine_tests(&self.settings, changes, recoveries, &listing)?;
        let files = BTreeSet::from_iter(tests.iter().map(|test| &test.file)).into_iter();
        let seals = files.map(|file| Ok((file.clone(), tree.seal(file)?)));
        let examined = Examined { state, seals: seals.collect::<Result<_, W::Error>>()?, tests };
        // A file that was edited after it was hashed may have been read in another state.
        let glimpses = tree.glimpse(&paths);
        if glimpses.iter().zip(&sights).all(|(now, then)| now.stamp == then.stamp) {
            tree.keep_memo(serde_json::to_vec(&examined).unwrap_or_default());
        }
        Ok(examined)
    }

    fn paths_to_examine(&mut self, work: &Work) -> Vec<String> {
        let changes = work.changes.iter().filter(|&(path, &touch)| {
            touch != Touch::Added || !path.split('/').any(|folder| INSTALLED.contains(&folder))
        });
        changes.map(|(path, _)| path).filter(|path| self.is_work(path)).cloned().collect()
    }

    fn read_changes(&self, work: &Work, paths: &[String]) -> Result<Vec<FileChange>, W::Error> {
        let roles = self.inputs.tree.roles(&self.settings, paths)?;
        let files = || paths.iter().zip(roles.iter().copied());
        let old = files().filter(|&(path, role)| {
            role != Role::Document && work.changes.get(path) != Some(&Touch::Added)
        });
        let old: Vec<&String> = old.map(|(path, _)| path).collect();
        let mut before = BTreeMap::from_iter(old.iter().zip(self.contents_before(work, &old)?));
        let changes = files().map(|(path, role)| {
            let after = match role {
                // That a document has changed is all that is asked of it.
                Role::Document => Some(Vec::new()),
                Role::Judge | Role::Source => self.inputs.tree.bytes(path)?,
            };
            Ok(FileChange { path: path.clone(), before: before.remove(&path).flatten(), after })
        });
        changes.collect()
    }

    /// The setbacks of this baseline whose gates pass as things are. They are noted as `overcome`.
    fn comebacks<'b>(&mut self, work: &Work, baseline: &'b Baseline) -> Vec<Comeback<'b>> {
        let mut comebacks = Vec::new();
        self.overcome.clear();
        for (path, task) in &baseline.tasks {
            let Some((file, seen)) = self.selection.file(path).zip(task.seen.as_ref()) else {
                continue;
            };
            for (id, setback) in
                seen.setbacks.iter().filter(|(_, it)| it.baseline == work.before.name())
            {
                // A gate that has been renamed may be any of its ledger's.
                let is_there = file.ledger().gate(id).is_some();
                let gates =
                    file.ledger().commands().filter(|(gate, _)| !is_there || gate.id == *id);
                let passes: Option<Vec<_>> =
                    gates.map(|(gate, _)| self.present_pass(file, gate)).collect();
                if let Some(passes) = passes.filter(|passes| !passes.is_empty()) {
                    comebacks.push(Comeback { setback, passes });
                    self.overcome.push((path.clone(), id.clone()));
                }
            }
        }
        comebacks
    }

    fn present_pass(&mut self, file: &W::File, gate: &Gate) -> Option<GateRuns> {
        let (runs, around) = (self.runs(file, gate), Surroundings::default());
        let standing = runs.standing(gate, |run| {
            self.inputs.changes_since(self.records, file, gate, run, &around)
        });
        matches!(standing, Some(LastRun::Passed | LastRun::PassedUnwritten(_))).then_some(runs)
    }

    fn recovery(&self, Comeback { setback, passes }: &Comeback<'_>) -> Recovery {
        let failed = setback.failed.iter().cloned().collect();
        let mut recovery =
            Recovery { failed, written: setback.written.clone(), ..Recovery::default() };
        for runs in passes {
            let named = runs.runs.last().into_iter().flat_map(|run| &run.named.files);
            let present = named.filter(|(_, held)| !held.is_empty());
            recovery.named_files.extend(present.map(|(path, _)| path.clone()));
            let output = runs.output(self.records).filter(|_| !setback.failed.is_empty());
            for result in test_results(&output.unwrap_or_default()) {
                match result.status {
                    TestStatus::Passed => recovery.passed.push(result.name),
                    TestStatus::Skipped => recovery.skipped.push(result.name),
                    _ => {}
                }
            }
        }
        recovery
    }

    /// Adds to `memories` the tests that have just `failed`, and lets go of each setback that an
    /// honest pass has followed.
    pub(super) fn note_setbacks(
        &mut self,
        memories: &mut BTreeMap<String, Seen>,
        failed: &BTreeMap<GateKey, Vec<String>>,
        is_honest: bool,
    ) -> Result<(), W::Error> {
        let Some(work) = self.work.clone() else { return Ok(()) };
        for (path, id) in self.overcome.iter().filter(|_| is_honest) {
            memories.get_mut(path).and_then(|seen| seen.setbacks.remove(id));
        }
        let mut written = None;
        for ((path, id), tests) in failed {
            let Some(seen) = memories.get_mut(path) else { continue };
            seen.setbacks.retain(|_, setback| setback.baseline == work.before.name());
            let setback = seen.setbacks.entry(id.clone()).or_default();
            work.before.name().clone_into(&mut setback.baseline);
            if tests.iter().any(|test| !setback.failed.contains(test)) {
                setback.failed.extend(tests.iter().cloned());
                let added = written.take().map_or_else(|| self.added_tests(&work), Ok)?;
                setback.written.clone_from(written.insert(added));
            }
        }
        Ok(())
    }

    fn added_tests(&mut self, work: &Work) -> Result<Vec<String>, W::Error> {
        let paths = self.paths_to_examine(work);
        let changes = self.read_changes(work, &paths)?;
        self.inputs.tree.added_tests(&self.settings, changes)
    }
}
