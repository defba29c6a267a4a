//! The gate, through its two executables. Destructive commands are data here: only `Project::shell` runs
//! anything, inside a scratch folder.

mod accuracy;
mod approvals;
mod bounds;
mod facts;
mod guard;
mod hooks;
mod own_work;
mod policy;
pub mod project;
