//! Reads, edits and assesses ledgers of acceptance criteria. Text goes in and typed answers come
//! out: this crate touches no file, process, clock or environment variable.
//!
//! - [`Ledger`] is a parsed ledger that keeps every byte, with its [`Gate`]s and [`Diagnostic`]s.
//! - [`Ledger::builder`] writes one, and [`Ledger::verify`] runs one through a function of yours.
//! - [`Gate::judge`] says whether a [`Run`] of its command passes, and if not, why.
//! - [`Ledger::edit`] records the [`Outcome`], changing only the bytes that it must.
//! - [`assess`] gives each gate's [`State`] and the [`Verdict`], given any [`Facts`] you have.
//! - A [`Baseline`](baseline::Baseline) says what the ledgers ask less than when their tasks began;
//!   [`compare`] does that for two versions of one ledger.
//!
//! ```
//! use gates_core::{Ending, Ledger, Run, Setting, Verdict};
//!
//! let ledger = Ledger::parse(
//!     "- [ ] G1: the parser's tests pass\n  CHECK: make test\n  EXPECT: /\\d+ passed/\n",
//! );
//! assert_eq!(ledger.assess().verdict(), Verdict::Unmet);
//!
//! // Run `gate.check` in any way you like, once its user has agreed to it.
//! let gate = &ledger.gates()[0];
//! let run = Run::new(Ending::Exited(0), "12 passed\n", "");
//!
//! let mut edit = ledger.edit();
//! edit.record(&gate.id, &gate.judge(&run, &Setting::default()))?;
//! let ledger = edit.finish()?;
//! assert!(ledger.text().starts_with("- [x] G1"));
//! assert_eq!(ledger.assess().verdict(), Verdict::AllMet);
//! # Ok::<(), gates_core::EditError>(())
//! ```

mod amendment;
mod assess;
mod assessment;
mod attestation;
pub mod baseline;
mod breaks;
mod builder;
mod by_products;
mod canonical;
mod caveat;
mod compare;
mod criteria;
pub mod decision;
mod diagnostic;
mod edit;
mod encoding;
mod evidence;
mod excerpt;
mod expect;
mod facts;
mod feedback;
mod gate;
mod glob;
#[doc(hidden)]
pub mod internal;
mod joining;
mod judge;
mod ledger;
mod lineage;
mod mask;
mod mentions;
pub mod observe;
mod parse;
mod policy;
mod run;
mod runners;
mod state;
pub mod template;
pub mod text;
mod verify;

pub use amendment::Amendment;
pub use assess::assess;
pub use assessment::{Assessment, GateStatus, History, Kind, Notice, NoticeKind, stem};
pub use attestation::{Citation, Pointers};
pub use breaks::{Break, BreakKind, BreakResult};
pub use builder::{BuildError, GateBuilder, LedgerBuilder};
pub use by_products::{ByProducts, Content, Round, Write};
pub use caveat::{Caveat, CaveatKind};
pub use compare::{Change, ChangeKind, Comparison, Past, Rewrite, compare};
pub use criteria::{Cover, Coverage, Coverer, Criterion, CriterionStatus, Roll};
pub use diagnostic::{Class, Diagnostic, Finding, Level, Span};
pub use edit::{EditError, Editor};
pub use evidence::{Automatic, Evidence};
pub use expect::{Expect, ExpectError};
pub use facts::{Facts, GateFacts, LastRun};
pub use feedback::feedback;
pub use gate::{Allow, Definition, Field, Gate};
pub use glob::{Glob, GlobError, GlobList, is_within};
pub use judge::{Cause, Failure, Outcome, Pass, Setting};
pub use ledger::Ledger;
pub use lineage::{Lineage, Outline};
pub use mask::Mask;
pub use mentions::Mentions;
pub use policy::Policy;
pub use run::{Ending, Run, TestCount};
pub use runners::{TestResult, TestStatus, TestSummary, test_results, test_summaries};
pub use state::{Proof, Reason, State, Verdict};
pub use verify::{VerifyError, shell_arguments};
