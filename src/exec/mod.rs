//! Confined commands: one argument vector, judged by the gate and then bounded by the kernel.
//!
//! ```text
//! Request -> Admitted -> Ready -> this process is replaced, or a Group is watched until its Ending
//!       admit      confine
//! ```

mod admit;
mod approver;
pub mod confine;
mod error;
pub mod jobs;
mod process;
mod run;
mod supervise;

pub use admit::{Admitted, Request, admit};
pub use error::Error;
pub use process::{User, die_by};
pub use run::Ready;
pub use supervise::{Cause, Ending};

/// Below the state folder.
const JOBS_FOLDER: &str = "jobs";
