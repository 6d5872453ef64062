//! One module for each subcommand: flags in, a library call, a report out.

pub(crate) mod amend;
pub(crate) mod approvals;
pub(crate) mod archive;
pub(crate) mod audit;
pub(crate) mod check;
pub(crate) mod ci;
pub(crate) mod completions;
mod desk;
pub(crate) mod diff;
pub(crate) mod dispatch;
pub(crate) mod edit;
pub(crate) mod fmt;
pub(crate) mod hook;
pub(crate) mod init;
pub(crate) mod integrity;
pub(crate) mod lint;
pub(crate) mod log;
pub(crate) mod man;
pub(crate) mod pause;
pub(crate) mod plan;
pub(crate) mod prove;
pub(crate) mod run;
pub(crate) mod schema;
pub(crate) mod scope;
pub(crate) mod setup;
pub(crate) mod skill;
pub(crate) mod status;
