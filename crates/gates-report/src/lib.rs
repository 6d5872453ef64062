//! Shows an [`Assessment`](gates_core::Assessment) to people and machines. Every function returns
//! a string, in which text from ledgers and commands is only ever text.
//!
//! This crate is internal to gates, and any release may change it.
//!
//! - [`Text`] is for terminals and agents, with [`Commands`] for what to type next.
//! - [`Digest`] is a pipeline's summary for a reviewer.
//! - [`json`], [`markdown`], [`junit`], [`sarif`] and [`github_annotations`] are for the rest.
//!
//! ```
//! use gates_core::Ledger;
//! use gates_report::Text;
//!
//! let assessment = Ledger::parse("- [ ] G1: it builds\n  CHECK: make\n").assess();
//! assert_eq!(
//!     Text::default().status(&assessment),
//!     "UNMET GATES:G1 it builds (unchecked)\nnext: gates check\nUNMET: 1 (0 met)\n",
//! );
//! ```

mod breaks;
mod commands;
mod criteria;
mod digest;

mod github;
mod json;
mod junit;
mod line;
mod markdown;

mod sarif;

mod test_changes;
mod text;

pub use commands::Commands;
pub use digest::Digest;

pub use github::github_annotations;
pub use json::{SCHEMA, json};
pub use junit::junit;
pub use line::line;
pub use markdown::markdown;
pub use sarif::sarif;
pub use test_changes::test_assessment;

pub use text::Text;
