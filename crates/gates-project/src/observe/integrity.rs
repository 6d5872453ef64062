//! Hands the changed files, and what runs have shown, to [`gates_integrity`].

use std::collections::BTreeMap;
use std::path::Path;

use gates_core::baseline::{Baseline, Seen, Setback, TestChange, TestLevel, Touch};
use gates_core::{CaveatKind, Gate, LastRun, TestStatus, test_results};
use gates_integrity::{Change, Context, Finding, Options, PathKind, Recovery, Runs};
use serde::{Deserialize, Serialize};

use super::Observer;
use super::work::{Before, Work};
use crate::amend::MOST_READ_BYTES;
use crate::records::GateRuns;
use crate::tree::{Listing, mark};
use crate::{Error, Git, LedgerFile, Surroundings, files, names};

/// Packages that were installed where git does not ignore them.
const INSTALLED: [&str; 2] = ["node_modules", "site-packages"];

/// What one state of the files and runs gave. It is kept, so that nothing is parsed twice.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Examined {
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

/// The crate wants paths from the top of the work tree, and ours start at the project root.
struct Top<'a> {
    root: &'a Path,
    prefix: String,
    listing: &'a Listing,
}

impl Top<'_> {
    fn path(&self, from_root: &str) -> String {
        files::slashed(&files::normalize(&Path::new(&self.prefix).join(from_root)))
    }

    fn test_change(&self, found: Finding) -> TestChange {
        let mut test = TestChange::new(
            found.rule,
            names::from_folder(&self.prefix, found.file),
            found.message,
        );
        (test.line, test.test, test.was, test.now) = (found.line, found.test, found.was, found.now);
        if found.level == gates_integrity::Level::Weakened {
            test.level = TestLevel::Weakened;
        }
        if found.caveat == gates_integrity::Caveat::Stub {
            test.caveat = CaveatKind::Stub;
        }
        test
    }
}

impl Context for Top<'_> {
    fn paths(&self) -> Vec<String> {
        self.listing.files.iter().map(|path| self.path(path)).collect()
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        let path = names::from_folder(&self.prefix, path.to_owned());
        files::read_up_to(&self.root.join(names::path(&path)), MOST_READ_BYTES).ok()
    }
}

impl Observer<'_, '_> {
    pub(super) fn examine(&mut self, work: &Work, baseline: &Baseline) -> Result<Examined, Error> {
        let (comebacks, paths) = (self.comebacks(work, baseline), self.paths_to_examine(work));
        if paths.is_empty() && comebacks.is_empty() {
            return Ok(Examined::default());
        }
        self.inputs.tree.include(&paths);
        let contents: Vec<_> =
            paths.iter().map(|path| self.inputs.tree.look(path).content).collect();
        let runs = comebacks
            .iter()
            .map(|it| (it.setback, Vec::from_iter(it.passes.iter().map(|runs| &runs.output))));
        let arrived =
            if let Before::Git(origin) = &work.before { Some(&origin.arrived) } else { None };
        let settings = (&self.settings.integrity.levels, &self.settings.integrity.tests);
        let state = (work.before.name(), arrived, &paths, contents, settings, Vec::from_iter(runs));
        let state = mark((env!("CARGO_PKG_VERSION"), serde_json::to_vec(&state).ok()));
        if let Some(known) = self.inputs.tree.memo(state) {
            return Ok(known);
        }

        tracing::debug!(files = paths.len(), "examining the tests");
        let listing = self.inputs.tree.listing()?;
        let top = self.top(&listing);
        let options = self.settings.integrity_options(&top.prefix)?;
        let recoveries: Vec<Recovery> =
            comebacks.iter().map(|it| self.recovery(it, &top)).collect();
        let runs = if recoveries.is_empty() { Runs::Unknown } else { Runs::Seen(&recoveries) };
        let changes = self.read_changes(work, &paths, &top, &options)?;
        let found = gates_integrity::examine(&changes, &top, &options, runs);
        let mut examined = Examined::default();
        for test in found.into_iter().map(|found| top.test_change(found)) {
            if !examined.seals.contains_key(&test.file) {
                examined
                    .seals
                    .insert(test.file.clone(), self.inputs.tree.project.seal(&test.file)?);
            }
            examined.tests.push(test);
        }
        self.inputs.tree.keep_memo(state, &examined);
        Ok(examined)
    }

    fn top<'l>(&self, listing: &'l Listing) -> Top<'l>
    where
        Self: 'l,
    {
        let project = self.inputs.tree.project;
        Top {
            root: project.root(),
            prefix: project.git().map(Git::prefix).unwrap_or_default(),
            listing,
        }
    }

    fn paths_to_examine(&mut self, work: &Work) -> Vec<String> {
        let changes = work.changes.iter().filter(|&(path, &touch)| {
            touch != Touch::Added || !path.split('/').any(|folder| INSTALLED.contains(&folder))
        });
        changes.map(|(path, _)| path).filter(|path| self.is_work(path)).cloned().collect()
    }

    fn read_changes(
        &self,
        work: &Work,
        paths: &[String],
        top: &Top<'_>,
        options: &Options,
    ) -> Result<Vec<Change>, Error> {
        // That a document has changed is all that is asked of it.
        let (docs, others): (Vec<&String>, Vec<&String>) =
            paths.iter().partition(|path| options.classify(&top.path(path)) == PathKind::Docs);
        let mut changes: Vec<Change> =
            docs.iter().map(|path| Change::new(top.path(path), None, Some(Vec::new()))).collect();
        let old: Vec<&String> = others
            .iter()
            .copied()
            .filter(|path| work.changes.get(*path) != Some(&Touch::Added))
            .collect();
        let mut before: BTreeMap<_, _> =
            old.iter().copied().zip(self.contents_before(work, &old)?).collect();
        for path in others {
            changes.push(Change::new(
                top.path(path),
                before.remove(path).flatten(),
                self.inputs.tree.project.contents(path)?,
            ));
        }
        Ok(changes)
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
                let is_there = file.ledger.gate(id).is_some();
                let gates = file.ledger.commands().filter(|(gate, _)| !is_there || gate.id == *id);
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

    fn present_pass(&mut self, file: &LedgerFile, gate: &Gate) -> Option<GateRuns> {
        let (runs, around) = (self.runs(file, gate), Surroundings::default());
        let standing = runs.standing(gate, |run| {
            self.inputs.changes_since(self.records, file, gate, run, &around)
        });
        matches!(standing, Some(LastRun::Passed | LastRun::PassedUnwritten(_))).then_some(runs)
    }

    fn recovery(&self, Comeback { setback, passes }: &Comeback<'_>, top: &Top<'_>) -> Recovery {
        let mut recovery = Recovery::default();
        recovery.failed = setback.failed.iter().cloned().collect();
        recovery.written = Some(setback.written.clone());
        for runs in passes {
            let named = runs.runs.last().into_iter().flat_map(|run| &run.named.files);
            recovery
                .named_files
                .extend(named.filter(|(_, held)| !held.is_empty()).map(|(path, _)| top.path(path)));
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
    ) -> Result<(), Error> {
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

    fn added_tests(&mut self, work: &Work) -> Result<Vec<String>, Error> {
        let (paths, listing) = (self.paths_to_examine(work), self.inputs.tree.listing()?);
        let top = self.top(&listing);
        let options = self.settings.integrity_options(&top.prefix)?;
        Ok(gates_integrity::added_tests(
            &self.read_changes(work, &paths, &top, &options)?,
            &options,
        ))
    }
}
