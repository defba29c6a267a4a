//! The library behind the `mainframe` and `mainframe-gate` executables. It is not a stable API.
//!
//! Imports point one way: `cli` -> features -> `store` -> `archive`, `disk`.

#![cfg_attr(test, allow(clippy::disallowed_methods))]

pub mod activity;
pub mod archive;
pub mod cli;
pub mod config;
pub mod digest;
pub mod disk;
pub mod doctor;
pub mod error;
pub mod exec;
pub mod folders;
pub mod gate;
pub mod host;
pub mod interrupt;
pub mod launch;
pub mod memory;
pub mod net;
pub mod operation;
pub mod parallel;
pub mod platform;
pub mod project;
pub mod record;
pub mod release;
pub mod retention;
pub mod store;
pub mod text;
pub mod user_file;

pub use error::{Code, Error, Fault, Result};

/// This build's version.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
