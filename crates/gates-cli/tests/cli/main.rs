//! Drives the real binaries in scratch projects. Modules whose checks need `sh` are Unix only.

#![cfg(test)]
#![cfg_attr(not(unix), allow(dead_code))]

#[cfg(unix)]
mod check;
#[cfg(unix)]
mod hook;
#[cfg(unix)]
mod hook_agent;
#[cfg(unix)]
mod hook_clients;
#[cfg(unix)]
mod hook_sessions;
mod install;
mod sandbox;
mod skill;
