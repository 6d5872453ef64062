//! Splits one job among several agents, and keeps the books for their parent. It never runs a
//! CHECK.
//!
//! - A [`Pipeline`] is one scope: its plan, its ledgers and the steps taken on them.
//! - A [`Survey`] says where each [`Leaf`] stands, and what is wrong with the plan.
//! - A [`Lease`] keeps two leaves off one path; a [`Wave`] records who was launched and who is back.
//! - [`add_facts`] makes unfinished waves and unobserved outcomes count in a verdict.
//!
//! ```
//! use gates_plan::{Pipeline, Standing};
//! use gates_project::Project;
//!
//! let folder = tempfile::tempdir()?;
//! let ledgers = folder.path().join(".gates/shop/gates");
//! std::fs::create_dir_all(&ledgers)?;
//! std::fs::write(ledgers.join("leaf-1.md"), "OWNS: cart/**\n- [ ] G1: the cart adds up\n")?;
//!
//! let project = Project::open(folder.path())?;
//! let pipeline = Pipeline::open(&project, Some("shop"))?;
//! assert_eq!(pipeline.start(&["leaf-1"])?.briefs[0].owns, ["cart/**"]);
//! assert_eq!(pipeline.survey()?.leaves()[0].state, Standing::InFlight);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod baseline;
mod dispatch;
mod error;
mod facts;
mod faults;
mod handback;
mod lease;
mod names;
mod needs;
mod overlap;
mod pipeline;
mod plan;
mod retire;
mod start;
mod store;
mod survey;
mod time;
mod tree;
mod wave;
mod worktree;

pub use dispatch::{Dispatched, Launched};
pub use error::{Conflict, Error, Next};
pub use facts::{add_facts, observe, read_items};
pub use handback::{Acceptance, Handback};
pub use lease::{Lease, release_leases};
pub use pipeline::Pipeline;
pub use start::{Brief, Started};
pub use survey::{Leaf, Standing, Survey};
pub use tree::Node;
pub use wave::{Step, Wave, WaveState};
