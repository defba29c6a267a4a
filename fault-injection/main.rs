//! Breaks the real executable at every call that changes the disk, and judges what is left.
//! The method is in docs/crash-safety.md.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::disallowed_methods)]
#![allow(clippy::print_stdout)]

#[path = "../tests/support/mod.rs"]
mod support;

mod batches;
mod controls;
mod oracle;
mod rig;
mod scenarios;
mod stress;
mod sweeps;
mod tracer;
mod tree;
mod volume;
