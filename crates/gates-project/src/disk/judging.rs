//! Hands gates to lint, and changed files to test integrity, whose paths start at the top of the
//! work tree.

use gates_core::baseline::{TestChange, TestLevel};
use gates_core::observe::{
    FileChange, Files, Judge, LARGEST_READ, Listing, Recovery, Role, Shell, paths,
};
use gates_core::{CaveatKind, Gate};
use gates_integrity::{Change, Context, Finding, PathKind, Runs};

use super::Disk;
use crate::{Config, Error, Git, LedgerFile};

const MEMO: &str = "examined-2";

impl Judge for Disk<'_> {
    type File = LedgerFile;
    type Settings = Config;

    fn cannot_fail(
        &self,
        settings: &Config,
        file: &LedgerFile,
        gate: &Gate,
        shell: Shell,
    ) -> Option<String> {
        let options = settings.lint_options(shell == Shell::Posix).unwrap_or_default();
        self.project.cannot_fail(file, gate, &options)
    }

    fn roles(&self, settings: &Config, paths: &[String]) -> Result<Vec<Role>, Error> {
        let top = self.top();
        let options = settings.integrity_options(&top.prefix)?;
        let roles = paths.iter().map(|path| match options.classify(&top.path(path)) {
            PathKind::Docs => Role::Document,
            PathKind::Source => Role::Source,
            _ => Role::Judge,
        });
        Ok(roles.collect())
    }

    fn examine_tests(
        &mut self,
        settings: &Config,
        changes: Vec<FileChange>,
        recoveries: Vec<Recovery>,
        listing: &Listing,
    ) -> Result<Vec<TestChange>, Error> {
        tracing::debug!(files = changes.len(), "examining the tests");
        let top = self.top();
        let options = settings.integrity_options(&top.prefix)?;
        let recoveries = Vec::from_iter(recoveries.into_iter().map(|it| top.recovery(it)));
        let runs = if recoveries.is_empty() { Runs::Unknown } else { Runs::Seen(&recoveries) };
        let rest = Rest { disk: self, top: self.top(), listing };
        let found = gates_integrity::examine(&top.changes(changes), &rest, &options, runs);
        Ok(found.into_iter().map(|found| top.test_change(found)).collect())
    }

    fn added_tests(
        &mut self,
        settings: &Config,
        changes: Vec<FileChange>,
    ) -> Result<Vec<String>, Error> {
        let top = self.top();
        let options = settings.integrity_options(&top.prefix)?;
        Ok(gates_integrity::added_tests(&top.changes(changes), &options))
    }

    fn memo(&self) -> Vec<u8> {
        self.caches.get(MEMO).unwrap_or_default()
    }

    fn keep_memo(&mut self, memo: Vec<u8>) {
        self.caches.put(MEMO, &memo);
    }
}

impl Disk<'_> {
    fn top(&self) -> Top {
        Top { prefix: self.project.git().map(Git::prefix).unwrap_or_default() }
    }
}

/// Takes paths between the project root and the top of the work tree.
struct Top {
    prefix: String,
}

impl Top {
    fn path(&self, from_root: &str) -> String {
        paths::beside_folder(&self.prefix, from_root)
    }

    fn changes(&self, changes: Vec<FileChange>) -> Vec<Change> {
        changes
            .into_iter()
            .map(|it| Change::new(self.path(&it.path), it.before, it.after))
            .collect()
    }

    fn recovery(&self, seen: Recovery) -> gates_integrity::Recovery {
        let mut recovery = gates_integrity::Recovery::default();
        recovery.failed = seen.failed;
        recovery.written = Some(seen.written);
        recovery.passed = seen.passed;
        recovery.skipped = seen.skipped;
        recovery.named_files = seen.named_files.iter().map(|path| self.path(path)).collect();
        recovery
    }

    fn test_change(&self, found: Finding) -> TestChange {
        let file = paths::from_folder(&self.prefix, found.file);
        let mut test = TestChange::new(found.rule, file, found.message);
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

/// The files that have not changed.
struct Rest<'a> {
    disk: &'a Disk<'a>,
    top: Top,
    listing: &'a Listing,
}

impl Context for Rest<'_> {
    fn paths(&self) -> Vec<String> {
        self.listing.files.iter().map(|path| self.top.path(path)).collect()
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        let path = paths::from_folder(&self.top.prefix, path.to_owned());
        self.disk.contents(&path, LARGEST_READ).ok()?
    }
}
