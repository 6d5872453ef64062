//! Keeps a coding agent from ending its turn while its gates are open. It never runs a CHECK.
//!
//! - [`Hook`] answers what a [`Client`] sends when a session starts or stops.
//! - [`Installer`] puts the hook into a client's settings, takes it out, and examines it.
//! - [`Installer::install_skill`] writes the skill that teaches the method.
//! - [`Installer::set_up`] does both, and adds a team's settings and pipeline.
//!
//! ```
//! use gates_hook::Hook;
//!
//! let folder = tempfile::tempdir()?;
//! let hook = Hook::new(folder.path());
//! let stop = br#"{"hook_event_name":"Stop","session_id":"s1"}"#;
//! assert_eq!(hook.respond(stop), None);
//!
//! std::fs::write(folder.path().join("GATES.md"), "- [ ] G1: it builds\n  CHECK: make\n")?;
//! assert!(hook.respond(stop).is_some_and(|reply| reply.contains(r#""decision":"block""#)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod client;
mod decision;
mod edits;
mod event;
mod history;
mod hook;
mod install;
mod mark;
mod payload;
mod reply;
mod session;
mod setup;
mod skill;
mod stop;
mod survey;
mod wording;
mod work;

pub use client::{Client, UnknownClient};
pub use hook::Hook;
pub use install::{Action, Change, Checkup, Error, Installer, Place};
pub use setup::{Forge, Pipeline, Setup};
