//! PROTECT: files that must stay as they were when the line was first seen.

use std::collections::BTreeMap;

use gates_core::{GateStatus, Kind, Ledger, Reason};
use serde::{Deserialize, Serialize};

use crate::globs::Glob;
use crate::inputs::{Hash, Inputs};
use crate::{Globs, Records};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Protected {
    globs: Vec<String>,
    files: BTreeMap<String, Hash>,
    /// For a path, how many AMEND lines named it, and what it held when the last appeared.
    amended: BTreeMap<String, (usize, Option<Hash>)>,
}

impl Protected {
    /// What has been changed or left unprotected. Binds each new AMEND to the present contents.
    pub(super) fn inspect(
        &mut self,
        (path, ledger): (&str, &Ledger),
        inputs: &mut Inputs<'_>,
        records: &Records,
        came_from_upstream: impl Fn(&str) -> bool,
    ) -> Vec<GateStatus> {
        let Some(current) = Globs::new(ledger.protect()).ok().filter(|_| !self.globs.is_empty())
        else {
            return Vec::new();
        };
        let amends: Vec<Glob> =
            ledger.amendments().iter().filter_map(|a| Glob::new(&a.subject).ok()).collect();
        let status = |id: &str, detail: String| {
            GateStatus::new(Kind::Path, path, id, Reason::ProtectedChanged)
                .described("protected", detail)
        };
        let mut found = self
            .narrowed(ledger, &current)
            .iter()
            .map(|glob| status(glob, format!("PROTECT no longer covers {glob}")))
            .collect::<Vec<_>>();
        let mut pulled = Vec::new();
        for (file, original) in &self.files {
            let holds = inputs.hash_now(records, file);
            let lines = amends.iter().filter(|amend| amend.matches(file)).count();
            let (bound_lines, bound) = self.amended.get(file).copied().unwrap_or_default();
            let covered = if lines > bound_lines { holds } else { bound };
            match lines {
                0 => _ = self.amended.remove(file),
                _ => _ = self.amended.insert(file.clone(), (lines, covered)),
            }
            if holds != Some(*original) && (lines == 0 || holds != covered) {
                if came_from_upstream(file) {
                    pulled.push((file.clone(), holds));
                    continue;
                }
                let how = if holds.is_some() { "changed" } else { "deleted" };
                found.push(status(file, format!("{file} was {how}")));
            }
        }
        for (file, holds) in pulled {
            self.files.remove(&file);
            self.files.extend(holds.map(|hash| (file, hash)));
        }
        found
    }

    /// The globs that no longer cover all their files. Those that an AMEND names are let go.
    fn narrowed(&mut self, ledger: &Ledger, current: &Globs) -> Vec<String> {
        let is_amended = |name: &str| {
            ledger.amendments().iter().any(|a| a.subject == name || a.subject == "PROTECT")
        };
        let mut narrowed = Vec::new();
        for written in std::mem::take(&mut self.globs) {
            let Ok(glob) = Glob::new(&written) else { continue };
            let is_lost = |file: &String| glob.matches(file) && !current.matches(file);
            self.files
                .retain(|file, _| !is_lost(file) || !(is_amended(&written) || is_amended(file)));
            let has_lost = self.files.keys().any(is_lost);
            narrowed.extend(has_lost.then(|| written.clone()));
            if has_lost
                || ledger.protect().contains(&written)
                || self.files.keys().any(|f| glob.matches(f))
            {
                self.globs.push(written);
            }
        }
        narrowed
    }

    /// Takes in the files of any glob that is new to the PROTECT line.
    pub(super) fn extend(&mut self, ledger: &Ledger, inputs: &mut Inputs<'_>, records: &Records) {
        let (excluded, included): (Vec<&String>, Vec<&String>) =
            ledger.protect().iter().partition(|glob| glob.starts_with('!'));
        for glob in included {
            if !self.globs.contains(glob) {
                let with_exclusions: Vec<String> =
                    [glob].into_iter().chain(excluded.iter().copied()).cloned().collect();
                for (file, hash) in inputs.files(records, &with_exclusions) {
                    self.files.entry(file).or_insert(hash);
                }
                self.globs.push(glob.clone());
            }
        }
    }
}
