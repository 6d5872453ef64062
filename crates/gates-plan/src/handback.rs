//! Taking a leaf back. The caller runs its gates between the two halves.

use std::collections::HashSet;
use std::path::Path;

use gates_core::{Assessment, ChangeKind, Ledger, Verdict, stem};
use gates_project::{Globs, Handout, Project, Query, Records, Tracker};
use serde::Serialize;

use crate::baseline::{self, Baseline};
use crate::dispatch::Waves;
use crate::lease::Leases;
use crate::plan::Written;
use crate::store::{self, Writer};
use crate::{Error, Leaf, Lease, Pipeline, Standing, Step, WaveState, worktree};

/// A leaf that has come back and has yet to be verified.
#[derive(Debug)]
pub struct Handback<'p> {
    pipeline: Pipeline<'p>,
    /// The lease that its ledger asks for.
    wanted: Lease,
    path: String,
    twin: Option<Project>,
    baseline: Option<Baseline>,
    /// The ledger that its worker was given.
    given: Option<Ledger>,
}

/// What came of verifying a leaf.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Acceptance {
    /// The stem of its ledger.
    pub leaf: String,
    /// Its gates, as they were just run.
    #[serde(flatten)]
    pub assessment: Assessment,
    /// Whether nothing is left for its worker to do, so that its return was recorded and its lease
    /// released. The verdict says whether it is met or a handoff.
    pub returned: bool,
    /// The files changed outside every claimed path; `None` if its start was not recorded here.
    pub outside: Option<Vec<String>>,
    /// The project's root in the other work tree, if it was verified in one.
    pub worktree: Option<String>,
    /// Where every leaf of the scope stands now.
    pub leaves: Vec<Leaf>,
}

impl<'p> Pipeline<'p> {
    /// Gets ready to verify `leaf`, in this checkout or in the git work tree at `worktree`. If that
    /// has no copy of the leaf's ledger, it is given one.
    pub fn receive(&self, leaf: &str, worktree: Option<&Path>) -> Result<Handback<'p>, Error> {
        let selection = self.select()?;
        let file = self.valid_ledger(&selection, leaf)?;
        let leaf = stem(&file.path);
        let waves = Waves::read(self.project, &self.scope)?;
        if let Some((id, wave)) =
            waves.awaited().get(leaf).filter(|(_, w)| w.state() == WaveState::Open)
        {
            let cause = format!("{leaf} cannot return until wave {id} is sealed");
            return Err(Error::try_instead(cause, self.launching(id, wave)));
        }
        let twin =
            worktree.map(|folder| worktree::open(self.project, folder)).transpose()?.flatten();
        if let Some(twin) = &twin
            && store::read(twin, &file.path)?.is_none()
        {
            Writer::lock(twin)?.replace(&file.path, file.ledger.as_bytes())?;
        }
        let baseline = baseline::of(&Records::open(self.project), &self.scope, leaf);
        let given = baseline.as_ref().map(|baseline| Ledger::parse(&baseline.ledger));
        Ok(Handback {
            pipeline: self.clone(),
            wanted: Lease::wanted_by(&self.scope, file)?,
            path: file.path.clone(),
            given: twin.as_ref().map(|_| file.ledger.clone()).or(given),
            twin,
            baseline,
        })
    }
}

impl Handback<'_> {
    /// The project in which to run the leaf's gates.
    pub fn project(&self) -> &Project {
        self.twin.as_ref().unwrap_or(self.pipeline.project)
    }

    /// The gates to run again, whatever their evidence says.
    pub fn query(&self) -> Query {
        let mut query = Query::new([&self.wanted.leaf]);
        query.scope = Some(self.pipeline.scope.id.clone());
        query
    }

    /// Acts on the `assessment` from that run. Unless there is work left, it records the return,
    /// updates State and releases the lease; each of these may safely be done twice.
    pub fn settle(self, assessment: Assessment) -> Result<Acceptance, Error> {
        let (pipeline, leaf) = (&self.pipeline, self.wanted.leaf.as_str());
        let mut assessment = self.hold_to_given(assessment)?;
        let outside = self.changed_files().map(|paths| self.outside(paths)).transpose()?;
        let worktree = self.twin.as_ref().map(|twin| twin.root().display().to_string());
        let verdict = assessment.verdict();
        let state = match verdict {
            Verdict::AllMet => Some(Written::Verified),
            Verdict::Handoff if assessment.count(gates_core::State::Abandoned) > 0 => {
                Some(Written::Abandoned)
            }
            Verdict::Handoff => Some(Written::Waiting),
            _ => None,
        };

        let writer = Writer::lock(pipeline.project)?;
        if state.is_some() {
            let mut waves = Waves::read(pipeline.project, &pipeline.scope)?;
            while let Some(id) = waves.awaited().get(leaf).map(|(id, _)| (*id).to_owned()) {
                waves.take(&id, &Step::Return(leaf.to_owned()))?;
            }
            waves.store(&writer, &pipeline.scope)?;
            pipeline.mark(&writer, |name, _| state.filter(|_| name == leaf));
            writer.release(&pipeline.scope.id, Some(leaf))?;
            baseline::end(pipeline.project, &pipeline.scope, leaf, worktree.as_deref());
        }
        let strays = outside.iter().filter(|paths| !paths.is_empty());
        let strays =
            strays.map(|paths| format!("; outside claims: {}", gates_core::text::list(paths, 20)));
        writer.log_event(
            &pipeline.scope,
            &format!("{leaf} re-verified: {verdict}{}", strays.collect::<String>()),
        );

        let leaves = pipeline.survey()?.leaves();
        let ready: HashSet<&str> =
            leaves.iter().filter(|l| l.state == Standing::Ready).map(|l| &*l.name).collect();
        pipeline.mark(&writer, |name, written| {
            let is_refuted = name == leaf && state.is_none() && written == Some(Written::Verified);
            match ready.contains(name) {
                true => (is_refuted || written == Some(Written::Waiting)).then_some(Written::Ready),
                false => is_refuted.then_some(Written::Waiting),
            }
        });
        assessment.diagnostics.extend(writer.into_warnings());
        let (leaf, returned) = (leaf.to_owned(), state.is_some());
        Ok(Acceptance { leaf, assessment, returned, outside, worktree, leaves })
    }

    /// Where the leaf stands when it is held to the ledger that was handed out, after a `run` of it.
    fn hold_to_given(&self, run: Assessment) -> Result<Assessment, Error> {
        let Some(given) = self.given.clone().filter(|_| run.verdict() != Verdict::Invalid) else {
            return Ok(run);
        };
        let commit =
            self.twin.as_ref().and_then(|twin| worktree::parting(self.pipeline.project, twin));
        let (selection, mut tracker) =
            (self.project().select(&self.query())?, Tracker::new(self.project()));
        tracker.hold_to_handout(Handout { path: self.path.clone(), ledger: given, commit });
        let mut facts = crate::observe(&mut tracker, &selection);
        facts.changes.retain(|change| change.kind != ChangeKind::Abandoned);
        facts.changes.iter_mut().for_each(|change| change.detail += " since it was handed out");
        // What the run found wanting stays so, and a failure is more useful news than an edit.
        for gate in run.gates.iter().filter(|gate| gate.kind.is_gate() && gate.state.is_open()) {
            facts.gate_mut(&gate.ledger, &gate.id).weakened =
                Some((gate.reason, gate.detail.clone()));
        }
        let mut assessment = selection.assess(&facts);
        let unheard: Vec<_> = run
            .diagnostics
            .into_iter()
            .filter(|one| !assessment.diagnostics.contains(one))
            .collect();
        assessment.diagnostics.extend(unheard);
        Ok(assessment)
    }

    fn changed_files(&self) -> Option<Vec<String>> {
        let project = self.pipeline.project;
        match &self.twin {
            Some(twin) => worktree::changes(project, twin),
            None => Records::open(project)
                .changed_since(project, self.baseline.as_ref()?.snapshot.as_ref()?),
        }
    }

    fn outside(&self, mut changed: Vec<String>) -> Result<Vec<String>, Error> {
        let leases = Leases::read(self.pipeline.project)?;
        let own = leases.of(&self.wanted.scope, &self.wanted.leaf).unwrap_or(&self.wanted);
        let mut claims = vec![&own.globs];
        // In a work tree of its own, no change can be another leaf's.
        if self.twin.is_none() {
            claims.extend(leases.valid().map(|lease| &lease.globs));
            claims.extend(self.baseline.iter().flat_map(|baseline| &baseline.released));
        }
        let claims: Vec<Globs> = claims.iter().filter_map(|globs| Globs::new(globs).ok()).collect();
        changed.retain(|path| !claims.iter().any(|claim| claim.matches(path)));
        Ok(changed)
    }
}
