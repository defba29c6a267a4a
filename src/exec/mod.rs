//! Confined commands: one argument vector, judged by the gate and then bounded by the kernel.

pub mod confine;
mod error;

pub use error::Error;

/// Below the state folder.
const JOBS_FOLDER: &str = "jobs";
