//! The arguments of `mainframe host`.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValue, TypedValueParser};
use clap::{Args, Subcommand};

use super::args::{Consent, Network};
use crate::config::parse_duration;
use crate::host::update::Options;
use crate::host::{Host, Request};
use crate::launch::Runtime;
use crate::platform::Platform;
use crate::store::QuarantineId;

#[derive(Subcommand)]
pub enum HostCommand {
    /// Install hosts at their pinned versions
    #[command(after_help = "Example:\n  mainframe host install codex --download --yes")]
    #[command(group(clap::ArgGroup::new("source").required(true).args(["download", "package_dir"])))]
    Install {
        /// Default: every host in the project's lock
        #[arg(value_name = "HOST", value_parser = HostName)]
        hosts: Vec<Host>,
        /// Get the archives from the registry
        #[arg(long)]
        download: bool,
        /// Take the archives from this folder, offline
        #[arg(long, value_name = "DIR")]
        package_dir: Option<PathBuf>,
        /// Replace a corrupt copy, and keep that in quarantine
        #[arg(long)]
        repair: bool,
        #[command(flatten)]
        consent: Consent,
        #[command(flatten)]
        network: Network,
    },
    /// Verify installed hosts, byte for byte
    #[command(after_help = "Example:\n  mainframe host status codex --check")]
    Status {
        /// Default: every host
        #[arg(value_name = "HOST", value_parser = HostName)]
        hosts: Vec<Host>,
        /// Which copy the exit status is about
        #[arg(long, value_enum, default_value_t)]
        runtime: Runtime,
        /// Exit 1 unless every named or locked host is ready
        #[arg(long)]
        check: bool,
    },
    /// Move a host to quarantine
    #[command(after_help = "Example:\n  mainframe host remove codex --yes")]
    Remove {
        #[arg(value_parser = HostName)]
        host: Host,
        #[command(flatten)]
        consent: Consent,
    },
    /// Bring a host back from quarantine
    #[command(
        after_help = "Example:\n  mainframe host restore codex --quarantine-id removed.0123456789abcdef01"
    )]
    Restore {
        #[arg(value_parser = HostName)]
        host: Host,
        /// The exact ID that `remove` printed
        #[arg(long, value_name = "ID")]
        quarantine_id: QuarantineId,
        #[command(flatten)]
        consent: Consent,
    },
    /// Show generations and quarantine slots, with sizes
    #[command(after_help = "Example:\n  mainframe host list")]
    List,
    /// Delete generations that nothing needs
    #[command(after_help = "Example:\n  mainframe host prune --quarantine --dry-run")]
    Prune {
        /// Empty the quarantine too
        #[arg(long)]
        quarantine: bool,
        #[command(flatten)]
        consent: Consent,
    },
    /// Download archives and their lock into a folder, for --package-dir
    #[command(
        after_help = "Example:\n  mainframe host fetch codex gemini --to packages --platform linux-arm64"
    )]
    Fetch {
        /// Default: every host in the project's lock, else in yours
        #[arg(value_name = "HOST", value_parser = HostName)]
        hosts: Vec<Host>,
        /// The folder to fill
        #[arg(long, value_name = "DIR")]
        to: PathBuf,
        /// The platform that will install them; default: this one
        #[arg(long, value_name = "PLATFORM")]
        platform: Option<Platform>,
        #[command(flatten)]
        network: Network,
    },
    /// Record a version and its SRIs in a lock, without installing
    #[command(after_help = "Example:\n  mainframe host pin claude-code@2.1.350 --project --yes")]
    Pin {
        /// Without a version, the newest eligible release
        #[arg(value_name = "HOST[@VERSION]", required = true)]
        requests: Vec<Request>,
        #[command(flatten)]
        pinning: Pinning,
    },
    /// Install another version, then pin it
    #[command(after_help = "Example:\n  mainframe host update codex --yes")]
    Update {
        /// Default: every host in the lock, or in the --package-dir folder
        #[arg(value_name = "HOST[@VERSION]")]
        requests: Vec<Request>,
        /// Adopt the pins and archives that `fetch` put in this folder, offline
        #[arg(long, value_name = "DIR")]
        package_dir: Option<PathBuf>,
        #[command(flatten)]
        pinning: Pinning,
    },
    /// Return to the previous pin, offline
    #[command(after_help = "Example:\n  mainframe host rollback codex --yes")]
    Rollback {
        #[arg(value_parser = HostName)]
        host: Host,
        /// Change the project's mainframe.lock instead of yours
        #[arg(long)]
        project: bool,
        #[command(flatten)]
        consent: Consent,
    },
    /// Show which hosts have a newer release
    #[command(after_help = "Example:\n  mainframe host outdated")]
    Outdated {
        /// Default: every host in a lock, or else all
        #[arg(value_name = "HOST", value_parser = HostName)]
        hosts: Vec<Host>,
        #[command(flatten)]
        age: MinAge,
        #[command(flatten)]
        network: Network,
    },
}

#[derive(Args)]
pub struct Pinning {
    /// Change the project's mainframe.lock instead of yours
    #[arg(long)]
    pub project: bool,
    /// Accept packages for which the registry gives no signature
    #[arg(long)]
    allow_unsigned: bool,
    #[command(flatten)]
    age: MinAge,
    #[command(flatten)]
    pub consent: Consent,
    #[command(flatten)]
    pub network: Network,
}

impl Pinning {
    pub fn options(&self) -> Options {
        Options { allow_unsigned: self.allow_unsigned, min_age: self.age.min_age }
    }
}

#[derive(Args)]
pub struct MinAge {
    /// Pass over releases younger than this, such as 0, 12h or 7d; default: 24h
    #[arg(long, value_name = "AGE", value_parser = parse_duration)]
    pub min_age: Option<Duration>,
}

/// Parses a host, and offers the names to help and completion.
#[derive(Clone)]
pub struct HostName;

impl TypedValueParser for HostName {
    type Value = Host;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<Host, clap::Error> {
        str::parse::<Host>.parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(Host::ALL.into_iter().map(|host| PossibleValue::new(host.name()))))
    }
}
