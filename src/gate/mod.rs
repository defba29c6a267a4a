//! The safety gate: it stops a tool call that would lose something, and is silent otherwise.
//!
//! ```text
//! hook/     a host's payload            -> Request
//! syntax/   text                        -> tree
//! shell/    tree, with programs/        -> effects
//! recover/  effects, the disk and git   -> losses
//! verdict   losses, guard and policy/   -> Verdict     (changes nothing)
//! decide    Verdict and ledger/         -> Decision    (approvals, saved copies, audit log)
//! ```
//!
//! This code runs before every tool call and is hashed each time, so it uses no clap, network or regex code.
//!
//! # For `launch`
//!
//! 1. [`project_of`] a folder, then [`Policy::effective`] with the command line's [`Flags`].
//! 2. [`Frozen::new`] and [`Frozen::bytes`] give the content of the policy file to seal. It also carries the
//!    project, the home and mainframe's folders, so the gate needs no environment to find them.
//! 3. [`ledger::LaunchRecord::take`] notes what is unsaved, and [`Ledger::keep_launch`] stores that.
//! 4. The gate is `mainframe-gate --format HOST --policy FILE --launch ID`, which
//!    [`hook::Bindings::arguments`] spells. It reads the payload on stdin. It exits 0 in silence, or prints
//!    the host's denial, puts the reason on stderr and exits 2. Each argument is optional; a wrong one denies.
//! 5. [`hook::settings`] builds each host's registration around any hook command, and
//!    [`hook::Format::deny`] a denial.
//! 6. [`Ledger::launches`] gives each recent launch's call count.
//!    [`policy::Environment::keeps`] says which loader variables stay.
//!
//! # For `exec`, and for a sandbox
//!
//! [`Gate::open`], then [`Gate::decide`] on a [`Request`] with [`Action::Argv`]. After an approver program
//! ([`Policy::approver`]) has said yes to a denial, call [`Gate::overrule`]. [`Policy::workspaces`] and
//! [`policy::Environment::passes`] hold the rest. Inside a sandbox the gate needs to write only to
//! [`Ledger::writable_folder`]; approvals and launch records lie outside it, and should stay read-only.

mod decide;
mod edits;
mod effect;
mod git;
mod guard;
pub mod hook;
pub mod ledger;
mod limits;
mod names;
mod place;
pub mod policy;
mod programs;
mod recover;
mod refusal;
mod rule;
mod shell;
mod syntax;
mod value;
mod verdict;
pub mod wildcard;

pub use decide::{Caller, Decision};
pub use edits::Edit;
pub use git::{git_folder, shared_git_folder, worktrees};
pub use ledger::Ledger;
pub use names::home_caches;
pub use place::{Surroundings, TEMP_FOLDERS, project_of};
pub use policy::{Flags, Frozen, Policy, Profile};
pub use rule::{Class, Rule, Tier};
pub use value::from_path as text_of;
pub use verdict::{Action, Finding, Gate, Request, Verdict};
