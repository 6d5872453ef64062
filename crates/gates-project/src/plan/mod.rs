//! Reads a scope's plan and its waves, and says what they add to a verdict. Handing leaves out and
//! taking them back is the job of `gates-plan`.

#![expect(missing_docs, reason = "the fields are named after the columns that they hold")]

mod document;
mod items;
mod markdown;
pub mod names;
mod needs_cell;
mod outcome;
mod state_cell;
pub mod time;
mod wave;
mod waves;

pub use self::document::{Plan, Row};
pub(crate) use self::items::{add_facts, read_items};
pub use self::outcome::{Disposition, NamedGates, PlanOutcome};
pub use self::state_cell::{RowState, with_states};
pub use self::wave::{Wave, WaveState, WaveStep, check_id, printable};
pub use self::waves::Waves;
