//! What the other crates of gates need from this one. Any release may change it.

pub use crate::assessment::SETTINGS;
pub use crate::feedback::problem::{Problem, explanation, gate_count, problems};
pub use crate::feedback::summary::{closing_lines, counted, defused};
