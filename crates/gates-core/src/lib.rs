//! Reads, edits and assesses ledgers of acceptance criteria.

mod runners;

pub use runners::{TestSummary, test_summaries};
