//! Takes and records the steps of waves.

use std::collections::{BTreeMap, HashSet};

use gates_core::Diagnostic;
use gates_project::Scope;
use gates_project::plan::{Wave, WaveState, WaveStep, Waves, names};

use crate::store::Writer;
use crate::{Error, Next, PlanScope};

const PLACEHOLDER: &str = "<handle>";

/// A step that was taken.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dispatched {
    /// The wave as it is now.
    pub wave: Wave,
    /// Warnings of what could not be written beside it.
    pub diagnostics: Vec<Diagnostic>,
}

/// Launches that were recorded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Launched {
    /// The waves that they belong to, by id, as they are now.
    pub waves: BTreeMap<String, Wave>,
    /// Warnings of what could not be written beside them.
    pub diagnostics: Vec<Diagnostic>,
}

impl Writer<'_> {
    /// Stores all the steps that have been taken in `waves`, at once.
    pub(crate) fn store_waves(&self, scope: &Scope, waves: &Waves) -> Result<(), Error> {
        if !waves.events().is_empty() {
            self.replace(
                &Waves::path(scope),
                format!("{:#}\n", serde_json::json!(waves)).as_bytes(),
            )?;
        }
        waves.events().iter().for_each(|event| self.log_event(scope, event));
        Ok(())
    }
}

impl PlanScope<'_> {
    /// The wave with this id.
    pub fn wave(&self, id: &str) -> Result<Wave, Error> {
        let wave = Waves::read(self.project, &self.scope)?.waves.remove(id);
        wave.ok_or_else(|| Error::refused(format!("wave {id}: there is no such wave")))
    }

    /// Takes one step in the wave with this id.
    pub fn dispatch(&self, id: &str, step: &WaveStep) -> Result<Dispatched, Error> {
        let writer = Writer::lock(self.project)?;
        let mut waves = Waves::read(self.project, &self.scope)?;
        let wave = waves.take(id, step).map_err(Error::refused)?;
        writer.store_waves(&self.scope, &waves)?;
        Ok(Dispatched { wave, diagnostics: writer.into_warnings() })
    }

    /// Records that each leaf was launched under its handle, all or none, and seals each wave that
    /// then has every start. Repeating a launch changes nothing.
    pub fn record_launches(&self, launches: &[(String, String)]) -> Result<Launched, Error> {
        let writer = Writer::lock(self.project)?;
        let mut waves = Waves::read(self.project, &self.scope)?;
        let mut touched = BTreeMap::new();
        for (id, starts) in self.starts_by_wave(&waves, launches)? {
            let mut wave = waves.take_all(&id, &starts).map_err(Error::refused)?;
            if wave.state() == WaveState::Open && wave.unstarted().is_empty() {
                wave = waves.take(&id, &WaveStep::Seal).map_err(Error::refused)?;
            }
            touched.insert(id, wave);
        }
        writer.store_waves(&self.scope, &waves)?;
        Ok(Launched { waves: touched, diagnostics: writer.into_warnings() })
    }

    /// For each wave that `launches` concern, those that it has yet to record.
    fn starts_by_wave(
        &self,
        waves: &Waves,
        launches: &[(String, String)],
    ) -> Result<BTreeMap<String, Vec<WaveStep>>, Error> {
        let (awaited, mut seen) = (waves.awaited(), HashSet::new());
        let mut starts: BTreeMap<String, Vec<WaveStep>> = BTreeMap::new();
        for (name, handle) in launches {
            let found = names::stems(name).iter().find_map(|leaf| awaited.get_key_value(&**leaf));
            let (&leaf, &(id, wave)) = found.ok_or_else(|| {
                Error::try_instead(
                    format!("no wave waits for {name}"),
                    self.next::<&str>("plan next", &[]),
                )
            })?;
            let handle = handle.trim();
            if handle == PLACEHOLDER {
                return Err(Error::refused(format!(
                    "put the id of {leaf}'s agent in place of {PLACEHOLDER}"
                )));
            }
            let is_new = wave.handle(leaf) != Some(handle) && seen.insert((leaf, handle));
            let start = || WaveStep::Start { leaf: leaf.to_owned(), handle: handle.to_owned() };
            starts.entry(id.to_owned()).or_default().extend(is_new.then(start));
        }
        Ok(starts)
    }

    /// The command that brings an open wave nearer to its seal.
    pub(crate) fn launching(&self, id: &str, wave: &Wave) -> Next {
        let pairs: Vec<String> =
            wave.unstarted().iter().map(|leaf| format!("{leaf}={PLACEHOLDER}")).collect();
        match pairs.is_empty() {
            true => self.next("dispatch seal", &["--wave", id]),
            false => self.next("plan launched", &pairs),
        }
    }
}
