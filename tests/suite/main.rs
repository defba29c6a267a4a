//! Drives the real executables. Tests that need root, npm or other tools are `#[ignore]`d with the
//! reason, and CI runs them with `--include-ignored`.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::disallowed_methods)]

#[path = "../support/mod.rs"]
mod support;

#[cfg(target_os = "linux")]
mod exec;
mod gate;
mod host;
mod launch;
mod manual;
mod memory;
mod recipes;
mod release;
