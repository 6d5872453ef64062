//! Splits one job among several agents, and keeps the books for their parent. It never runs a
//! CHECK, and no verdict passes through it.
//!
//! This crate is internal to gates, and any release may change it.
//!
//! - A [`PlanScope`] is one scope: its plan, its ledgers and the steps taken on them.
//! - A [`PlanStatus`] says where each [`Leaf`] stands, and what is wrong with the plan.
//! - A [`Lease`] keeps two leaves off one path; a wave records who was launched and who is back.
//!
//! ```
//! use gates_plan::{LeafState, PlanScope};
//! use gates_project::Project;
//!
//! let folder = tempfile::tempdir()?;
//! let ledgers = folder.path().join(".gates/shop/gates");
//! std::fs::create_dir_all(&ledgers)?;
//! std::fs::write(ledgers.join("leaf-1.md"), "OWNS: cart/**\n- [ ] G1: the cart adds up\n")?;
//!
//! let project = Project::open(folder.path())?;
//! let scope = PlanScope::open(&project, Some("shop"))?;
//! assert_eq!(scope.start(&["leaf-1"])?.briefs[0].owns, ["cart/**"]);
//! assert_eq!(scope.status()?.leaves()[0].state, LeafState::InFlight);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod accept;
mod dispatch;
mod error;
mod faults;
mod leaf_start;
mod lease;
mod needs;
mod overlap;
mod plan_scope;
mod retire;
mod start;
mod status;
mod store;
mod tree;
mod worktree;

pub use accept::{Acceptance, ReturnedLeaf};
pub use dispatch::{Dispatched, Launched};
pub use error::{Conflict, Error, Next};
pub use lease::{Lease, release_leases};
pub use plan_scope::PlanScope;
pub use start::{Brief, Started};
pub use status::{Leaf, LeafState, PlanStatus};
pub use tree::Node;
