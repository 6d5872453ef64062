//! Gates with CHILDREN, which pass when every gate of those ledgers has just been found met.

use std::collections::HashSet;

use gates_core::{Ending, Reason, Round, Run, State};
use gates_project::Finished;

use super::{Name, Session};
use crate::Error;
use crate::consent::status_of;

impl Session<'_, '_> {
    /// Settles `parents`, a level of the tree at a time. In a partition, each is judged by its
    /// children in that partition.
    pub(super) fn settle_parents(&mut self, parents: &[Name]) -> Result<(), Error> {
        let mut waiting: Vec<&Name> = parents.iter().collect();
        while !waiting.is_empty() {
            let facts = self.facts();
            let statuses = self.selection.assess_loaded(&facts).gates;
            let unmet = statuses
                .iter()
                .filter(|status| status.state != State::Met)
                .map(|status| status.ledger.as_str());
            let unmet: HashSet<&str> = unmet.collect();
            let unsettled: HashSet<&String> = waiting.iter().map(|name| &name.ledger).collect();
            let children_of = |Name { ledger: path, id }: &Name| {
                self.selection
                    .file(path)
                    .and_then(|f| f.children.get(id))
                    .cloned()
                    .unwrap_or_default()
            };
            let (ready, later): (Vec<&Name>, Vec<&Name>) = waiting
                .iter()
                .partition(|name| children_of(name).iter().all(|child| !unsettled.contains(child)));
            if ready.is_empty() {
                break;
            }
            for name in ready {
                let is_met = |child: &String| {
                    !unmet.contains(child.as_str())
                        && self.selection.file(child).is_some_and(|f| f.ledger.is_valid())
                };
                let children =
                    self.selection.file(&name.ledger).and_then(|file| file.children.get(&name.id));
                let met = children
                    .filter(|children| children.iter().all(is_met))
                    .map(|children| children.join(", "));
                self.settle_parent(name, met)?;
            }
            self.flush();
            waiting = later;
        }
        if !parents.is_empty() {
            self.tracker.end_round(Round::Alone)?;
        }
        Ok(())
    }

    /// `met` lists the children if all of them are.
    fn settle_parent(
        &mut self,
        Name { ledger: path, id }: &Name,
        met: Option<String>,
    ) -> Result<(), Error> {
        let Some((file, gate)) =
            self.selection.file(path).and_then(|file| Some((file, file.ledger.gate(id)?)))
        else {
            return Ok(());
        };
        let written = self.tracker.evidence_written(path, id);
        let Some(children) = met else {
            self.writer.push(file, gate, None, written);
            return Ok(());
        };
        let site = self.engine.site(&self.engine.invocation(file, gate, false));
        let run = Run::new(Ending::Exited(0), format!("every gate is met in {children}\n"), "");
        let outcome = gate.judge(&run, &self.engine.setting(&site));
        self.writer.push(file, gate, Some(outcome.clone()), written);
        let mut finished = Finished::new(site, outcome, run.output);
        finished.inputs = Some(self.tracker.fingerprint(file, gate)?);
        self.tracker.record(&self.selection, file, gate, finished);
        self.writer.announce(Some(status_of(file, gate, Reason::Verified)));
        Ok(())
    }
}
