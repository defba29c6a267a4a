//! The top of the command line, and the flags that several commands share.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use super::gate::{GateCommand, HookArgs};
use super::host_args::HostCommand;
use super::release::{ReleaseCommand, Uninstall, Upgrade};
use crate::config::Flags;
use crate::operation::Mode;

/// Installs AI coding agents at pinned, verified versions, and guards what they run.
#[derive(Parser)]
#[command(name = "mainframe", version, max_term_width = 100)]
#[command(after_help = "Example:\n  mainframe host install codex --download --yes")]
pub struct Cli {
    /// Print one JSON object per line, and never prompt
    #[arg(long, global = true, display_order = 900)]
    pub json: bool,
    #[command(subcommand)]
    pub(super) command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Install, inspect, update and remove agent CLIs
    #[command(subcommand, after_help = "Example:\n  mainframe host status")]
    Host(HostCommand),
    /// Run one program, judged by the gate and with its writes confined to the workspace
    #[command(after_help = "Example:\n  mainframe exec --net none --timeout 10m -- make test")]
    Exec(super::exec::ExecArgs),
    /// List, read and end the commands that `exec --background` started
    #[command(subcommand, after_help = "Example:\n  mainframe jobs list")]
    Jobs(super::jobs::JobsCommand),
    /// Agent working memory: private notes that outlive an agent's context
    #[command(
        after_help = "Example:\n  mainframe awm checkpoint plan 'Fix the parser'\n  mainframe awm context"
    )]
    Awm(super::memory_args::MemoryArgs),
    /// Ask the safety gate, read its records, and approve or undo a call
    #[command(subcommand, after_help = "Example:\n  mainframe gate check -- 'rm -rf src'")]
    Gate(GateCommand),
    /// Judge one tool call from stdin, as a hook that you registered yourself
    #[command(after_help = "Example:\n  mainframe agent-hook --format claude --print-config")]
    AgentHook(HookArgs),
    /// Switch mainframe itself to another release, or back
    #[command(after_help = "Example:\n  mainframe upgrade --version 1.2.3 --yes")]
    Upgrade(Upgrade),
    /// Delete mainframe and the hosts that it installed, and keep your data
    #[command(after_help = "Example:\n  mainframe uninstall --dry-run")]
    Uninstall(Uninstall),
    /// Check the installation, the store, the hosts and your settings
    #[command(after_help = "Example:\n  mainframe doctor")]
    Doctor {
        /// Check only this release's files, and that it can read what is stored
        #[arg(long = "self")]
        only_self: bool,
    },
    /// Make a release of mainframe itself
    #[command(subcommand, after_help = "Example:\n  mainframe release pack --out dist")]
    Release(ReleaseCommand),
    /// Run an agent CLI: pinned, verified, and with the gate before every tool call
    #[command(after_help = "Example:\n  mainframe launch codex -- exec 'fix the tests'")]
    Launch(super::launch::LaunchArgs),
    /// Print shell functions that make `claude`, `codex` and the others go through launch
    #[command(after_help = "Example:\n  eval \"$(mainframe shell-init bash)\"")]
    ShellInit(super::launch::ShellInitArgs),
    /// Print mainframe's version
    #[command(after_help = "Example:\n  mainframe version --json")]
    Version,
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  mainframe completions bash")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args, Clone, Copy)]
pub struct Consent {
    /// Go ahead without asking
    #[arg(long, short, conflicts_with = "dry_run")]
    yes: bool,
    /// Make every check, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Consent {
    pub fn mode(self, json: bool) -> Mode {
        match self {
            Self { yes: true, .. } => Mode::Yes,
            Self { dry_run: true, .. } => Mode::DryRun,
            _ if !json && std::io::stdin().is_terminal() && std::io::stderr().is_terminal() => Mode::Ask,
            _ => Mode::Unattended,
        }
    }
}

/// URLs are checked later, because clap would repeat a bad one, password and all.
#[derive(Args, Clone)]
#[command(next_help_heading = "Network")]
pub struct Network {
    /// Use this HTTPS mirror instead of the public npm registry
    #[arg(long, value_name = "URL")]
    registry: Option<String>,
    #[command(flatten)]
    route: Route,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Network")]
pub struct Route {
    /// Trust these certificate authorities as well as the system's
    #[arg(long, value_name = "PEM")]
    ca_file: Option<PathBuf>,
    /// Connect through this proxy
    #[arg(long, value_name = "URL")]
    proxy: Option<String>,
}

impl From<Route> for Flags {
    fn from(Route { ca_file, proxy }: Route) -> Self {
        Self { registry: None, ca_file, proxy }
    }
}

impl From<Network> for Flags {
    fn from(Network { registry, route }: Network) -> Self {
        Self { registry, ..route.into() }
    }
}
