//! `release`, `upgrade` and `uninstall`: their arguments, and the call that each makes.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args, Subcommand};

use super::args::{Consent, Route};
use super::driver::drive_release;
use super::output::Output;
use crate::config::parse_duration;
use crate::operation::{Mode, Step};
use crate::platform::Platform;
use crate::release::upgrade::{Bootstrap, Request};
use crate::release::{Context, health, pack, recover, rollback, stable_version, uninstall, upgrade};
use crate::{Result, interrupt};

#[derive(Subcommand)]
pub enum ReleaseCommand {
    /// Pack this build as an archive, its checksum and the bootstrap script
    #[command(after_help = "Example:\n  mainframe release pack --out dist")]
    Pack {
        /// The folder to write to
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// The platform that this build is for, if not this machine's
        #[arg(long)]
        platform: Option<Platform>,
    },
    /// What get-mainframe.sh hands over to
    #[command(
        hide = true,
        after_help = "Example:\n  mainframe release bootstrap --version 1.2.3 --from dist"
    )]
    Bootstrap {
        #[arg(long, value_name = "X.Y.Z")]
        version: String,
        #[arg(long, value_name = "DIR")]
        bin_dir: Option<PathBuf>,
        #[arg(long, value_name = "KEY")]
        public_key: Option<String>,
        #[arg(long, value_name = "DIR")]
        downloaded: Option<PathBuf>,
        #[command(flatten)]
        switching: Switching,
    },
}

#[derive(Args)]
#[command(group(ArgGroup::new("goal").required(true).args(["version", "rollback", "recover"])))]
pub struct Upgrade {
    /// The stable release to switch to
    #[arg(long, value_name = "X.Y.Z")]
    version: Option<String>,
    /// Return to the previous release, offline
    #[arg(long, conflicts_with_all = ["from", "allow_downgrade"])]
    rollback: bool,
    /// End an upgrade or rollback that was cut short
    #[arg(long, conflicts_with_all = ["from", "allow_downgrade"])]
    recover: bool,
    /// As --yes, but refuse while a launched agent runs
    #[arg(long)]
    confirm_agents_stopped: bool,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    switching: Switching,
}

#[derive(Args)]
pub struct Switching {
    /// A folder or HTTPS URL that has the release [default: the last one used]
    #[arg(long, value_name = "DIR|URL")]
    from: Option<String>,
    /// Accept a version below the installed one
    #[arg(long)]
    allow_downgrade: bool,
    /// How long each command of the health check may take [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    health_timeout: Option<Duration>,
    #[command(flatten)]
    route: Route,
}

#[derive(Args)]
pub struct Uninstall {
    /// Also delete your config, pins, policy, audit log, saved copies and quarantine
    #[arg(long)]
    purge: bool,
    #[command(flatten)]
    consent: Consent,
}

impl Switching {
    fn context(&self, mode: Mode) -> Result<Context> {
        let health_timeout = self.health_timeout.unwrap_or(health::DEFAULT_TIMEOUT);
        Ok(Context { flags: self.route.clone().into(), health_timeout, ..Context::new(mode)? })
    }

    fn run(
        self,
        context: &Context,
        version: &str,
        bootstrap: Option<Bootstrap>,
        output: &Output,
    ) -> Result<()> {
        let Self { from, allow_downgrade, .. } = self;
        let request = Request { version: stable_version(version)?, from, allow_downgrade, bootstrap };
        drive_release(output, context.mode, |activity| upgrade::upgrade(context, &request, activity));
        Ok(())
    }
}

impl ReleaseCommand {
    pub fn run(self, output: &Output) -> Result<()> {
        interrupt::catch();
        match self {
            Self::Pack { out, platform } => {
                drive_release(output, Mode::Yes, |activity| {
                    pack::pack(&out, platform, activity).map(Step::Done)
                });
                Ok(())
            }
            Self::Bootstrap { version, bin_dir, public_key, downloaded, switching } => {
                let context = switching.context(Mode::Yes)?;
                switching.run(&context, &version, Some(Bootstrap { bin_dir, public_key, downloaded }), output)
            }
        }
    }
}

impl Upgrade {
    pub fn run(self, output: &Output) -> Result<()> {
        interrupt::catch();
        let mode = match self.consent.mode(output.json) {
            Mode::Ask | Mode::Unattended if self.confirm_agents_stopped => Mode::Yes,
            mode => mode,
        };
        let context =
            Context { expects_no_agents: self.confirm_agents_stopped, ..self.switching.context(mode)? };
        match self.version {
            Some(version) => self.switching.run(&context, &version, None, output)?,
            None if self.rollback => {
                drive_release(output, mode, |activity| rollback::rollback(&context, activity))
            }
            None => drive_release(output, mode, |activity| recover::recover(&context, activity)),
        }
        Ok(())
    }
}

impl Uninstall {
    pub fn run(self, output: &Output) -> Result<()> {
        interrupt::catch();
        let context = Context::new(self.consent.mode(output.json))?;
        drive_release(output, context.mode, |_| uninstall::uninstall(&context, self.purge));
        if output.exit_status() == 0 && !context.is_dry_run() {
            crate::launch::sweep(&context.folders);
        }
        Ok(())
    }
}
