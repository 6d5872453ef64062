//! `dispatch.json`: the waves of one scope.

use std::collections::{BTreeMap, HashMap};

use gates_core::Diagnostic;
use serde::{Deserialize, Serialize};

use super::wave::UnknownFields;
use super::{Wave, WaveStep, check_id, time};
use crate::{Error, Project, Scope};

const SCHEMA: u32 = 1;

/// All the waves of one scope.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Waves {
    schema: u32,
    pub waves: BTreeMap<String, Wave>,
    #[serde(flatten)]
    unknown: UnknownFields,
    /// Lines for the log, one for each step not yet stored.
    #[serde(skip)]
    events: Vec<String>,
}

impl Waves {
    /// Where those of `scope` are stored.
    pub fn path(scope: &Scope) -> String {
        scope.path("dispatch.json")
    }

    pub fn read(project: &Project, scope: &Scope) -> Result<Self, Error> {
        let Some(bytes) = project.read_small_file(&Self::path(scope))? else {
            let (waves, unknown, events) = Default::default();
            return Ok(Self { schema: SCHEMA, waves, unknown, events });
        };
        Self::parse(&gates_core::text::decode(bytes)).map_err(|cause| {
            let fault = Diagnostic::error(format!("invalid dispatch state: {cause}"));
            let help =
                "restore the file, or move it aside and dispatch the unfinished leaves again";
            fault.in_file(Self::path(scope)).with_help(help).into()
        })
    }

    pub fn parse(text: &str) -> Result<Self, String> {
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
    pub fn awaited(&self) -> HashMap<&str, (&str, &Wave)> {
        let unfinished = self.waves.iter().filter(|(_, wave)| wave.is_unfinished());
        let leaves = unfinished.flat_map(|(id, wave)| {
            wave.unreturned().into_iter().map(move |leaf| (leaf, (id.as_str(), wave)))
        });
        leaves.collect()
    }

    pub fn unused_id(&self) -> String {
        let ids = (self.waves.len() + 1..).map(|number| format!("w{number}"));
        ids.into_iter().find(|id| !self.waves.contains_key(id)).unwrap_or_default()
    }

    /// Takes a step in memory, or says why it cannot be taken.
    pub fn take(&mut self, id: &str, step: &WaveStep) -> Result<Wave, String> {
        self.take_all(id, std::slice::from_ref(step))
    }

    /// Takes several steps in memory, all or none, in one pass over the wave.
    pub fn take_all(&mut self, id: &str, steps: &[WaveStep]) -> Result<Wave, String> {
        check_id("wave", id)?;
        let wave = Wave::after(self.waves.get(id), steps, time::now())
            .map_err(|cause| format!("wave {id}: {cause}"))?;
        self.events.extend(steps.iter().map(|step| match step {
            WaveStep::Open(leaves) => format!("wave {id} opened: {}", leaves.join(", ")),
            WaveStep::Start { leaf, handle } => format!("wave {id} started {leaf} as {handle}"),
            WaveStep::Seal => format!("wave {id} sealed"),
            WaveStep::Return(leaf) => format!("wave {id} returned {leaf}"),
            WaveStep::Abandon(reason) => format!("wave {id} abandoned: {reason}"),
        }));
        self.waves.insert(id.to_owned(), wave.clone());
        Ok(wave)
    }

    /// A line for the log for each step that has been taken since they were read.
    pub fn events(&self) -> &[String] {
        &self.events
    }
}
