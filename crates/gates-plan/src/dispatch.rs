//! `dispatch.json`: the waves of one scope.

use std::collections::{BTreeMap, HashMap, HashSet};

use gates_core::Diagnostic;
use gates_project::{Project, Scope};
use serde::{Deserialize, Serialize};

use crate::store::{self, Writer};
use crate::wave::{Unknown, check_id};
use crate::{Error, Next, Pipeline, Step, Wave, WaveState, names, time};

const SCHEMA: u32 = 1;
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Waves {
    schema: u32,
    pub waves: BTreeMap<String, Wave>,
    #[serde(flatten)]
    unknown: Unknown,
    /// Lines for the log, one for each step not yet stored.
    #[serde(skip)]
    events: Vec<String>,
}

pub(crate) fn path(scope: &Scope) -> String {
    scope.path("dispatch.json")
}

impl Waves {
    pub(crate) fn read(project: &Project, scope: &Scope) -> Result<Self, Error> {
        let Some(bytes) = store::read(project, &path(scope))? else {
            let (waves, unknown, events) = Default::default();
            return Ok(Self { schema: SCHEMA, waves, unknown, events });
        };
        Self::parse(&gates_core::text::decode(bytes)).map_err(|cause| {
            let fault = Diagnostic::error(format!("invalid dispatch state: {cause}"));
            let help =
                "restore the file, or move it aside and dispatch the unfinished leaves again";
            fault.in_file(path(scope)).with_help(help).into()
        })
    }

    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let all: Self = serde_json::from_str(text).map_err(|error| error.to_string())?;
        if all.schema != SCHEMA {
            return Err(format!("its schema is {}, and only {SCHEMA} is known", all.schema));
        }
        for (id, wave) in &all.waves {
            check_id("wave", id)?;
            wave.validate()
                .map_err(|cause| format!("wave {id} has an impossible history: {cause}"))?;
        }
        Ok(all)
    }

    /// For each leaf that an unfinished wave waits for, that wave and its id.
    pub(crate) fn awaited(&self) -> HashMap<&str, (&str, &Wave)> {
        let unfinished = self.waves.iter().filter(|(_, wave)| wave.is_unfinished());
        let leaves = unfinished.flat_map(|(id, wave)| {
            wave.unreturned().into_iter().map(move |leaf| (leaf, (id.as_str(), wave)))
        });
        leaves.collect()
    }

    pub(crate) fn unused_id(&self) -> String {
        let ids = (self.waves.len() + 1..).map(|number| format!("w{number}"));
        ids.into_iter().find(|id| !self.waves.contains_key(id)).unwrap_or_default()
    }

    /// Takes a step in memory.
    pub(crate) fn take(&mut self, id: &str, step: &Step) -> Result<Wave, Error> {
        self.take_all(id, std::slice::from_ref(step))
    }

    /// Takes several steps in memory, all or none, in one pass over the wave.
    fn take_all(&mut self, id: &str, steps: &[Step]) -> Result<Wave, Error> {
        check_id("wave", id).map_err(Error::refused)?;
        let wave = Wave::after(self.waves.get(id), steps, time::now())
            .map_err(|cause| Error::refused(format!("wave {id}: {cause}")))?;
        self.events.extend(steps.iter().map(|step| match step {
            Step::Open(leaves) => format!("wave {id} opened: {}", leaves.join(", ")),
            Step::Start { leaf, handle } => format!("wave {id} started {leaf} as {handle}"),
            Step::Seal => format!("wave {id} sealed"),
            Step::Return(leaf) => format!("wave {id} returned {leaf}"),
            Step::Abandon(reason) => format!("wave {id} abandoned: {reason}"),
        }));
        self.waves.insert(id.to_owned(), wave.clone());
        Ok(wave)
    }

    /// Stores all the steps taken, at once.
    pub(crate) fn store(self, writer: &Writer<'_>, scope: &Scope) -> Result<(), Error> {
        if !self.events.is_empty() {
            writer.replace(&path(scope), format!("{:#}\n", serde_json::json!(self)).as_bytes())?;
        }
        self.events.iter().for_each(|event| writer.log_event(scope, event));
        Ok(())
    }
}

impl Pipeline<'_> {
    /// The wave with this id.
    pub fn wave(&self, id: &str) -> Result<Wave, Error> {
        let wave = Waves::read(self.project, &self.scope)?.waves.remove(id);
        wave.ok_or_else(|| Error::refused(format!("wave {id}: there is no such wave")))
    }

    /// Takes one step in the wave with this id.
    pub fn dispatch(&self, id: &str, step: &Step) -> Result<Dispatched, Error> {
        let writer = Writer::lock(self.project)?;
        let mut waves = Waves::read(self.project, &self.scope)?;
        let wave = waves.take(id, step)?;
        waves.store(&writer, &self.scope)?;
        Ok(Dispatched { wave, diagnostics: writer.into_warnings() })
    }

    /// Records that each leaf was launched under its handle, all or none, and seals each wave that
    /// then has every start. Repeating a launch changes nothing.
    pub fn record_launches(&self, launches: &[(String, String)]) -> Result<Launched, Error> {
        let writer = Writer::lock(self.project)?;
        let mut waves = Waves::read(self.project, &self.scope)?;
        let mut touched = BTreeMap::new();
        for (id, starts) in self.starts_by_wave(&waves, launches)? {
            let mut wave = waves.take_all(&id, &starts)?;
            if wave.state() == WaveState::Open && wave.unstarted().is_empty() {
                wave = waves.take(&id, &Step::Seal)?;
            }
            touched.insert(id, wave);
        }
        waves.store(&writer, &self.scope)?;
        Ok(Launched { waves: touched, diagnostics: writer.into_warnings() })
    }

    /// For each wave that `launches` concern, those that it has yet to record.
    fn starts_by_wave(
        &self,
        waves: &Waves,
        launches: &[(String, String)],
    ) -> Result<BTreeMap<String, Vec<Step>>, Error> {
        let (awaited, mut seen) = (waves.awaited(), HashSet::new());
        let mut starts: BTreeMap<String, Vec<Step>> = BTreeMap::new();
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
            let start = || Step::Start { leaf: leaf.to_owned(), handle: handle.to_owned() };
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
