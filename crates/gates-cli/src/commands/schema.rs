//! `gates schema`.

use gates_core::{Assessment, Diagnostic, GateStatus, Verdict};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;

use super::ci::Share;
use crate::console::Console;
use crate::exit::{CommandResult, Exit, Fault};

/// What `gates check`, `status`, `report` and `ci` print with `--json`, and what any command prints
/// when it fails with exit 2.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Result")]
struct Printed {
    /// The format's version. Within it, fields and values are only ever added.
    schema: u32,
    /// The answer for all the gates together.
    verdict: Verdict,
    #[serde(flatten)]
    assessment: Assessment,
    /// What stands in the way, as text to hand back to a model.
    feedback: String,
    /// Which share of which run this is, if it is a partition's.
    #[serde(skip_serializing_if = "Option::is_none")]
    share: Option<Share>,
}

/// A line that `--events` prints before the result.
#[derive(Serialize, JsonSchema)]
struct Event {
    /// The format's version.
    schema: u32,
    /// What has happened.
    #[schemars(extend("enum" = ["planned", "started", "finished", "warning"]))]
    event: String,
    /// How many gates are about to run, with `planned`.
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<usize>,
    /// The gate, with `started` and `finished`.
    #[serde(skip_serializing_if = "Option::is_none")]
    gate: Option<GateStatus>,
    /// What is amiss, with `warning`.
    #[serde(skip_serializing_if = "Option::is_none")]
    diagnostic: Option<Diagnostic>,
}

pub(crate) fn run() -> CommandResult {
    let mut generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    generator.subschema_for::<Event>();
    let schema = generator.into_root_schema_for::<Printed>();
    // It is JSON with or without `--json`.
    Console::new(false).out(&(serde_json::to_string_pretty(&schema).map_err(Fault::new)? + "\n"));
    Ok(Exit::Done)
}
