//! The other versions of a ledger that git holds.

use crate::baseline::{Revision, Whereabouts};
use crate::{Evidence, Ledger, Outcome};

use super::Observer;
use crate::observe::runs::{GateRuns, runs_key};
use crate::observe::{Recall, Version, Workspace};

impl<W: Workspace> Observer<'_, W> {
    /// Where else the gates of the ledger at `path` are.
    pub(super) fn whereabouts(&mut self, path: &str) -> Result<Whereabouts, W::Error> {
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

        let others = self.inputs.tree.unmerged_branches(began)?;
        found.on_other_branches = self.versions(others, path)?.into_iter().flatten().collect();
        let stashes = self.inputs.tree.stashes()?;
        found.stashed = self.versions(stashes, path)?.into_iter().flatten().collect();
        Ok(found)
    }

    fn versions(
        &mut self,
        revisions: impl IntoIterator<Item = String>,
        path: &str,
    ) -> Result<Vec<Option<Ledger>>, W::Error> {
        let versions = revisions.into_iter().map(|revision| Version::new(&revision, path));
        self.inputs.tree.ledgers(&Vec::from_iter(versions))
    }
}
