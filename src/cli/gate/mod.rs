//! `mainframe gate ...` and `mainframe agent-hook`.

mod check;
mod hook;
mod records;

use std::path::PathBuf;

use clap::{Args, Subcommand};
pub use hook::{HookArgs, agent_hook};

use super::output::Output;
use crate::Result;
use crate::folders::Folders;
use crate::gate::{Flags, Profile, Tier};

#[derive(Subcommand)]
pub enum GateCommand {
    /// Explain the verdict on a command, without running it. Exits 1 if it would be stopped
    #[command(after_help = "Example:\n  mainframe gate check -- 'git reset --hard'")]
    Check {
        /// Judge it as if it ran in this folder
        #[arg(long, value_name = "DIR")]
        cwd: Option<PathBuf>,
        #[command(flatten)]
        policy: PolicyFlags,
        /// One shell line in quotes, or a program and its arguments
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<String>,
    },
    #[command(flatten)]
    Payload(super::launch_gate::PayloadCommand),
    /// List the rules, and whether the policy enforces each one here
    #[command(after_help = "Example:\n  mainframe gate rules")]
    Rules,
    /// Show the end of the audit log
    #[command(after_help = "Example:\n  mainframe gate log --stopped -n 50")]
    Log {
        /// How many entries to show
        #[arg(long, short = 'n', default_value_t = 20, value_name = "COUNT")]
        limit: usize,
        /// Leave out the calls that simply passed
        #[arg(long)]
        stopped: bool,
    },
    /// List the last day's denials
    #[command(after_help = "Example:\n  mainframe gate pending")]
    Pending,
    /// Let one denied call through, once, in the next ten minutes. Needs a terminal
    #[command(after_help = "Example:\n  mainframe gate approve 3fa9c01b7e")]
    Approve { id: String },
    /// List the copies that were saved before a loss, or bring one set back
    #[command(after_help = "Example:\n  mainframe gate undo 5d41402abc --to /tmp/recovered")]
    Undo {
        id: Option<String>,
        /// Write the files below this folder, and not where they were
        #[arg(long, value_name = "DIR", requires = "id")]
        to: Option<PathBuf>,
    },
}

#[derive(Args, Clone, Copy)]
pub struct PolicyFlags {
    /// The lowest tier that stops: medium, high or critical
    #[arg(long, value_name = "TIER", value_parser = |name: &str| Tier::try_from(name.to_owned()))]
    policy: Option<Tier>,
    /// readonly, project or system
    #[arg(long, value_parser = |name: &str| Profile::try_from(name.to_owned()))]
    profile: Option<Profile>,
}

impl From<PolicyFlags> for Flags {
    fn from(PolicyFlags { policy, profile }: PolicyFlags) -> Self {
        Self { threshold: policy, profile }
    }
}

pub fn run(command: GateCommand, output: &Output) -> Result<()> {
    let folders = Folders::from_env()?;
    match command {
        GateCommand::Check { cwd, policy, command } => {
            check::check(folders, cwd, policy.into(), command, output)
        }
        GateCommand::Payload(command) => super::launch_gate::run(command, &folders, output),
        GateCommand::Rules => check::rules(folders, output),
        GateCommand::Log { limit, stopped } => records::log(&folders, limit, stopped, output),
        GateCommand::Pending => records::pending(&folders, output),
        GateCommand::Approve { id } => records::approve(&folders, &id, output),
        GateCommand::Undo { id: None, .. } => records::list_copies(&folders, output),
        GateCommand::Undo { id: Some(id), to } => records::undo(&folders, &id, to.as_deref(), output),
    }
}
