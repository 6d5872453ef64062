//! The other versions of a ledger that git holds.

use gates_core::baseline::{Revision, Whereabouts};
use gates_core::{Evidence, Ledger, Outcome};

use super::Observer;
use crate::Error;
use crate::records::{GateRuns, runs_key};
use crate::tree::Origin;

impl Observer<'_, '_> {
    /// Where else the gates of the ledger at `path` are.
    pub(super) fn whereabouts(&mut self, path: &str) -> Result<Whereabouts, Error> {
        let mut found = Whereabouts::default();
        for id in self.records.keys(&runs_key(path, "")) {
            let latest = self
                .records
                .get::<GateRuns>(&runs_key(path, id))
                .and_then(|mut all| all.runs.pop());
            if let Some(Outcome::Pass(pass)) = latest.map(|run| run.outcome)
                && let Evidence::Automatic(line) = Evidence::read(&pass.evidence)
            {
                found.passed.insert(line.definition_sha256.to_owned());
            }
        }
        let start = self.starts.get(path).cloned().unwrap_or_default();
        let Some(began) = start.footing.as_ref().map(|footing| footing.origin.commit.as_str())
        else {
            return Ok(found);
        };

        let mut arrivals = self.inputs.tree.arrivals(began, &start.own_commits, &[path])?;
        arrivals.retain(|arrival| !arrival.is_own);
        let mut steps = self.steps_since(began, |touched| touched == path)?;
        steps.retain(|step| arrivals.iter().all(|arrival| arrival.commit.id != step.commit));
        found.committed =
            steps.into_iter().flat_map(|step| step.ledgers.into_values().flatten()).collect();
        let edges = arrivals
            .iter()
            .flat_map(|arrival| [format!("{}^", arrival.commit.id), arrival.commit.id.clone()]);
        let texts = self
            .versions(edges, path)?
            .into_iter()
            .map(|text| text.unwrap_or_else(|| Ledger::parse("")));
        let texts: Vec<Ledger> = texts.collect();
        found.arrivals = texts
            .as_chunks()
            .0
            .iter()
            .cloned()
            .map(|[before, after]| Revision { before, after })
            .collect();

        let others = [
            "for-each-ref",
            "--format=%(objectname)",
            "--contains",
            began,
            "--no-merged",
            "HEAD",
            "refs/heads",
        ];
        let others = self.inputs.tree.answer(&others)?.unwrap_or_default();
        found.on_other_branches =
            self.versions(others.lines().map(str::to_owned), path)?.into_iter().flatten().collect();
        // The third parent of a stash holds the untracked files.
        let stashes =
            self.inputs.tree.answer(&["stash", "list", "--format=%H"])?.unwrap_or_default();
        let stashes = stashes.lines().flat_map(|stash| [stash.to_owned(), format!("{stash}^3")]);
        found.stashed = self.versions(stashes, path)?.into_iter().flatten().collect();
        Ok(found)
    }

    fn versions(
        &mut self,
        revisions: impl Iterator<Item = String>,
        path: &str,
    ) -> Result<Vec<Option<Ledger>>, Error> {
        self.inputs
            .tree
            .ledgers(&Vec::from_iter(revisions.map(|revision| Origin::at(&revision).name(path))))
    }
}
