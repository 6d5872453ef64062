//! Drives the real binaries in scratch projects. Modules whose checks need `sh` are Unix only.

#![cfg(test)]
#![cfg_attr(not(unix), allow(dead_code))]

#[cfg(unix)]
mod check;
#[cfg(unix)]
mod children;
mod dispatch;
#[cfg(unix)]
mod plan;
#[cfg(unix)]
mod plan_accept;
mod sandbox;
mod scope;
#[cfg(unix)]
mod tree;
