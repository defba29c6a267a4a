//! What the test suites and the benchmarks share: a scratch home, a registry and packages to serve.

#![allow(dead_code, unused_imports, reason = "each suite uses a different part")]

pub mod model;
pub mod model_replies;
pub mod packages;
pub mod real;
pub mod registry;
pub mod releases;
pub mod sandbox;
pub mod system;
pub mod tarball;

pub use packages::Release;
pub use registry::{Fault, Registry};
pub use sandbox::{Run, Sandbox, wait_until, words};
pub use tarball::Tarball;
