//! Which ledger an `AMEND:` line belongs in.

use std::collections::{BTreeMap, BTreeSet};

use super::naming::{is_called, only};
use super::{Examination, Fault, LedgerAt, Subject, places};
use crate::baseline::{Now, SETTINGS};
use crate::text::sha256_hex;
use crate::{Assessment, GlobList, Kind, Ledger, Policy, State};

/// A request to amend a gate that is or was in a ledger, or a protected path.
pub struct Amending<'a, F> {
    /// As it was typed.
    pub subject: &'a str,
    /// The ledger that was named before it, if any was.
    pub ledger: Option<&'a str>,
    /// The gate's id, or the path from the root.
    pub name: &'a str,
    /// The named ledger, if it is there and is not loaded.
    pub unloaded: Option<&'a F>,
}

impl<F: LedgerAt> Amending<'_, F> {
    /// The path of the ledger that the subject is of, which may be gone. `once_held` says whether
    /// any commit of a file held a text.
    pub fn owner(
        &self,
        selection: &Subject<F>,
        assessment: &Assessment,
        once_held: impl Fn(&str, &str) -> bool,
    ) -> Result<String, Fault> {
        let name = self.name;
        let is_meant = |path: &str| self.ledger.is_none_or(|ledger| is_called(path, ledger));
        let having = |test: &dyn Fn(&F) -> bool| {
            let files = selection.files().iter().chain(self.unloaded);
            Vec::from_iter(files.filter(|it| is_meant(it.path()) && test(it)).map(F::path))
        };
        let alarmed = || {
            let own = assessment.gates.iter().filter(|it| it.id == name && is_meant(&it.ledger));
            let alarms = own.filter(|it| it.state == State::Weakened || it.kind == Kind::Missing);
            Vec::from_iter(alarms.map(|status| status.ledger.as_str()))
        };
        let has_it = |file: &F| file.ledger().gate(name).is_some();
        let protects_it =
            |file: &F| GlobList::new(file.ledger().protect()).is_ok_and(|it| it.matches(name));
        let once_did = |file: &F| {
            once_held(file.path(), name)
                || (once_held(name, "") && once_held(file.path(), "PROTECT"))
        };
        // The later searches ask git, so each is made only if the earlier ones find nothing.
        let searches: [&dyn Fn() -> Vec<_>; 5] = [
            &alarmed,
            &|| having(&has_it),
            &|| having(&protects_it),
            &|| having(&once_did),
            &|| Vec::from_iter(self.ledger.filter(|path| once_held(path, name))),
        ];
        let mut found = searches.iter().map(|search| search());
        let mut paths = found.find(|paths| !paths.is_empty()).unwrap_or_default();
        paths.dedup();
        only(self.subject, paths, |path| format!("{path}:{name}")).map(str::to_owned)
    }
}

impl<F: LedgerAt> Subject<F> {
    /// Refuses a `replacement` for the `amended` subject in `holder` unless it is another live gate.
    pub fn check_replacement(
        &self,
        holder: &Ledger,
        amended: &str,
        replacement: &str,
    ) -> Result<(), Fault> {
        let now = Now::of(self.files().iter().map(|file| (file.path(), file.ledger())));
        let gate = now.replacement(replacement, holder).filter(|_| replacement != amended);
        match gate.is_some_and(|gate| gate.abandoned.is_none()) {
            true => Ok(()),
            false => Err(Fault::BadReplacement(replacement.to_owned())),
        }
    }

    /// The ledger for amendments of the files with these `seals`: the task's own, or else a new one.
    pub fn ledger_for_files(
        &self,
        found: &Examination,
        policy: &Policy,
        seals: &BTreeMap<String, String>,
    ) -> String {
        let standing = policy.standing_ledgers();
        let task = found.task.clone().filter(|it| self.file(it).is_some() && !standing.matches(it));
        // The name is one that a parallel branch is unlikely to choose.
        let unique = || sha256_hex(format!("{:?}{seals:?}", found.base));
        task.unwrap_or_else(|| format!("gates/amendments-{}.md", &unique()[..8]))
    }
}

impl Examination {
    /// The changed files that can be amended though nothing flags them.
    #[doc(hidden)]
    pub fn amendable(&self) -> BTreeSet<String> {
        self.changed.iter().filter(|it| *it == SETTINGS || !places::is_ours(it)).cloned().collect()
    }
}
