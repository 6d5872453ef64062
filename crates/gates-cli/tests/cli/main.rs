//! Drives the real binaries in scratch projects. Modules whose checks need `sh` are Unix only.

#![cfg(test)]
#![cfg_attr(not(unix), allow(dead_code))]

#[cfg(unix)]
mod check;
mod sandbox;
