//! Runs `gate install` and `gate status`.

use std::time::{Duration, SystemTime};

use clap::Subcommand;

use super::driver::drive_one;
use super::output::{Output, table};
use crate::folders::Folders;
use crate::gate::Ledger;
use crate::gate::ledger::LaunchSummary;
use crate::host::status::ManagedState;
use crate::launch::gate_payload::{GatePin, GateStatus, REPAIR};
use crate::operation::{Mode, Step};
use crate::{Result, interrupt};

/// Text shows this many launches; JSON has them all.
const LAUNCHES_SHOWN: usize = 10;

#[derive(Subcommand)]
pub enum PayloadCommand {
    /// Verify the installed gate, and count the calls that recent launches sent to it
    #[command(after_help = "Example:\n  mainframe gate status")]
    Status,
    /// Put this mainframe's gate into the store, as the first launch does
    #[command(after_help = "Example:\n  mainframe gate install --repair")]
    Install {
        /// Replace a corrupt gate, even under running agents
        #[arg(long)]
        repair: bool,
        /// Make every check, and change nothing
        #[arg(long)]
        dry_run: bool,
        /// Accepted as other commands accept it; this one never asks
        #[arg(long, short, conflicts_with = "dry_run")]
        yes: bool,
    },
}

pub fn run(command: PayloadCommand, folders: &Folders, output: &Output) -> Result<()> {
    let pin = GatePin::current(folders)?;
    match command {
        PayloadCommand::Install { repair, dry_run, .. } => {
            interrupt::catch();
            drive_one(output, Mode::Yes, |activity| {
                pin.install(folders, repair, dry_run, activity).map(Step::Done)
            });
        }
        PayloadCommand::Status => {
            let gate = pin.status(folders)?;
            let launches = Ledger::existing(folders)?.map_or(Ok(Vec::new()), |ledger| ledger.launches())?;
            output.set_exit_status((gate.managed.state == ManagedState::Corrupt).into());
            let fields = serde_json::json!({ "gate": gate, "launches": launches });
            output.document(&fields, || [describe(&gate), describe_launches(&launches)].concat());
        }
    }
    Ok(())
}

fn describe(GateStatus { version, sha256, managed }: &GateStatus) -> Vec<String> {
    let (state, advice) = match managed.state {
        ManagedState::Ready => ("ready", None),
        ManagedState::Absent => {
            ("absent", Some("the first launch installs it, as does `mainframe gate install`".into()))
        }
        ManagedState::Corrupt => ("corrupt", Some(format!("to mend it: {REPAIR}"))),
        ManagedState::Unsupported => ("unsupported", managed.reason.clone()),
    };
    let details = (managed.executable.iter().cloned())
        .chain([format!("SHA-256    {sha256}")])
        .chain(managed.bundle_id.iter().map(|id| format!("bundle ID  {id}")))
        .chain(managed.problems.iter().map(ToString::to_string))
        .chain(advice);
    [format!("gate {version} {state}")].into_iter().chain(details.map(|line| format!("  {line}"))).collect()
}

fn describe_launches(launches: &[LaunchSummary]) -> Vec<String> {
    if launches.is_empty() {
        return vec!["no recent launches".into()];
    }
    let row = |launch: &LaunchSummary| {
        // The last second that can be written with a four-digit year.
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(launch.time.min(253_402_300_799));
        let time = humantime::format_rfc3339_seconds(time).to_string();
        vec![time, launch.host.clone(), launch.calls.to_string(), launch.project.display().to_string()]
    };
    let heading = ["launched", "host", "calls", "project"].map(String::from).into();
    table(&[heading].into_iter().chain(launches.iter().take(LAUNCHES_SHOWN).map(row)).collect::<Vec<_>>())
}
