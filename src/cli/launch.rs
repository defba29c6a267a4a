//! Runs `launch` and `shell-init`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Args;

use super::gate::PolicyFlags;
use super::host_args::HostName;
use super::output::Output;
use super::progress::Progress;
use crate::Result;
use crate::gate::hook::settings::shell_line;
use crate::host::{Context, Host};
use crate::launch::shell_init::{self, Shell};
use crate::launch::{Launch, Options, Runtime, Summary};
use crate::operation::{Mode, Outcome};

#[derive(Args)]
pub struct LaunchArgs {
    #[arg(value_parser = HostName)]
    host: Host,
    /// Start in this folder
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    #[command(flatten)]
    policy: PolicyFlags,
    /// Which copy of the host to run
    #[arg(long, value_enum, default_value_t)]
    runtime: Runtime,
    /// Let the kernel confine writes to the project, temp folders, caches and the host's own folders
    #[arg(long)]
    sandbox: bool,
    /// Show what would run, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Passed to the host
    #[arg(last = true, value_name = "HOST_ARGS")]
    arguments: Vec<OsString>,
}

#[derive(Args)]
pub struct ShellInitArgs {
    shell: Shell,
    /// Which copy of each host the functions run
    #[arg(long, value_enum, default_value_t)]
    runtime: Runtime,
}

/// No signal is caught here: the host must inherit each one as the user's shell left it.
pub fn launch(arguments: LaunchArgs, output: &Output) -> Result<()> {
    let LaunchArgs { host, project, policy, runtime, sandbox, dry_run, arguments } = arguments;
    let context = Context::new(if dry_run { Mode::DryRun } else { Mode::Yes }, Default::default())?;
    let options = Options { host, runtime, flags: policy.into(), sandbox, folder: project, arguments };
    let activity = Progress::new().activity(Some(host.name()));
    let launched = Launch::prepare(context, &options, &activity).and_then(|launch| {
        if dry_run {
            output.success(Some(host.name()), &activity.facts(), rehearsal(host, &launch.summary));
            return Ok(());
        }
        activity.facts().notes.drain(..).for_each(|note| output.aside(&format!("mainframe: {note}")));
        launch.start().map(drop)
    });
    if let Err(error) = launched {
        output.failure(Some(host.name()), &activity.facts(), &error);
    }
    Ok(())
}

fn rehearsal(host: Host, summary: &Summary) -> Outcome<'static> {
    let mut outcome = Outcome::new("would-launch", format!("would launch {host} ({})", summary.runtime));
    outcome.lines.extend([
        format!("  project:     {}", summary.project),
        format!("  gate seal:   {}", summary.seal.gate),
        format!("  policy seal: {}", summary.seal.policy),
        format!("  command:     {}", shell_line(&summary.argv)),
    ]);
    if !summary.variables_set.is_empty() {
        outcome.lines.push(format!("  sets:        {}", summary.variables_set.join(", ")));
    }
    if let Ok(serde_json::Value::Object(fields)) = serde_json::to_value(summary) {
        outcome.details = fields;
    }
    outcome
}

pub fn shell_init(ShellInitArgs { shell, runtime }: ShellInitArgs, output: &Output) -> Result<()> {
    // As it was called, and not where its links lead: that changes with each upgrade.
    let called = std::env::args_os().next().map(PathBuf::from).filter(|path| path.iter().count() > 1);
    let called = called.and_then(|path| std::path::absolute(path).ok());
    let options: &[&str] = match runtime {
        Runtime::Managed => &[],
        Runtime::Auto => &["--runtime=auto"],
        Runtime::System => &["--runtime=system"],
    };
    let mainframe = called.as_deref().and_then(Path::to_str).unwrap_or("mainframe");
    output.script(&shell_init::script(shell, mainframe, options)?);
    Ok(())
}
