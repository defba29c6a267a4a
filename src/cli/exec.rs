//! `mainframe exec`: its arguments, and the three ways that a command runs.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use serde_json::json;

use super::output::Output;
use crate::Result;
use crate::activity::Facts;
use crate::exec::confine::Network;
use crate::exec::jobs::{self, Running};
use crate::exec::{self, Admitted, Cause, Error, Ready, Request, User};
use crate::folders::Folders;
use crate::gate::Profile;

#[derive(Args)]
pub struct ExecArgs {
    /// readonly, project or system, in place of the policy's
    #[arg(long, value_name = "P", value_parser = |name: &str| Profile::try_from(name.to_owned()))]
    profile: Option<Profile>,
    /// Run in this folder of a workspace
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// End the whole process group after this long, such as 30s or 5m, and exit 124
    #[arg(long, value_name = "TIME", value_parser = timeout)]
    timeout: Option<Duration>,
    /// `none` denies every network socket
    #[arg(long, value_enum, ignore_case = true, default_value = "all")]
    net: Network,
    /// Run as this user and group, with no other group; needs root
    #[arg(long, value_name = "UID:GID")]
    user: Option<User>,
    /// Refuse unless the kernel enforces all that is asked for
    #[arg(long)]
    strict: bool,
    /// Start it as a job, print the job's ID and return
    #[arg(long)]
    background: bool,
    /// This process is the job's supervisor, which `--background` started
    #[arg(long, hide = true, requires = "background")]
    supervisor: bool,
    /// The program and its arguments. No shell reads them
    #[arg(required = true, last = true, value_name = "PROGRAM")]
    argv: Vec<OsString>,
}

/// A bare number is seconds.
fn timeout(text: &str) -> Result<Duration, String> {
    let time = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).map_err(|cause| cause.to_string())?,
        Err(_) => humantime::parse_duration(text).map_err(|cause| cause.to_string())?,
    };
    if time.is_zero() { Err("it must be above zero".into()) } else { Ok(time) }
}

pub fn run(arguments: ExecArgs, output: &Output) -> Result<()> {
    let ExecArgs { profile, cwd, timeout, net, user, strict, background, supervisor, mut argv } = arguments;
    if background && !supervisor {
        let mut words: Vec<OsString> = std::env::args_os().skip(1).collect();
        words.insert(words.len().saturating_sub(argv.len() + 1), "--supervisor".into());
        output.set_exit_status(jobs::start_supervisor(&words)?);
        return Ok(());
    }
    let (folders, arguments) = (Folders::from_env()?, argv.split_off(1));
    let program = argv.pop().unwrap_or_default();
    let request = Request { program, arguments, cwd, profile, network: net, user, strict };
    let ran = exec::admit(request, &folders).and_then(|admitted| match background {
        true => run_job(admitted, &folders, timeout, output),
        false => run_in_front(admitted, timeout, output),
    });
    if let Err(error) = ran {
        refuse(&error, output);
    }
    Ok(())
}

/// The gate's reason has several lines, which a plain failure would run together.
fn refuse(error: &crate::Error, output: &Output) {
    if error.code() == crate::Code::CommandBlocked && !output.json {
        format!("error[{}]: {error}", error.code().name()).lines().for_each(|line| output.aside(line));
        return output.set_exit_status(1);
    }
    output.failure(None, &Facts::default(), error);
}

fn confine(admitted: Admitted, output: &Output) -> Result<Ready> {
    let ready = admitted.confine()?;
    ready.report.notes.iter().for_each(|note| output.aside(&format!("warning: {note}")));
    Ok(ready)
}

fn not_started(error: Error, output: &Output) -> crate::Error {
    output.set_exit_status(error.exit_status());
    error.into()
}

fn run_in_front(admitted: Admitted, timeout: Option<Duration>, output: &Output) -> Result<()> {
    let mut ready = confine(admitted, output)?;
    if output.json {
        ready.send_output_to_stderr();
    } else if timeout.is_none() {
        return Err(not_started(ready.replace_process(), output));
    }
    let group = ready.spawn(timeout).map_err(|error| not_started(error, output))?;
    let ending = group.wait(None).map_err(Error::Watch)?;
    if let (Cause::TimedOut, Some(timeout)) = (ending.cause, timeout) {
        output.aside(&format!("mainframe: timed out after {}", humantime::format_duration(timeout)));
    }
    let fields = json!({
        "result": ending.cause,
        "exit_code": ending.exit_code,
        "signal": ending.signal,
        "confinement": ready.report,
    });
    output.document(&fields, Vec::new);
    if let (Cause::Signalled, Some(signal)) = (ending.cause, ending.signal) {
        exec::die_by(signal);
    }
    output.set_exit_status(ending.exit_code);
    Ok(())
}

fn run_job(
    mut admitted: Admitted,
    folders: &Folders,
    timeout: Option<Duration>,
    output: &Output,
) -> Result<()> {
    let job = Running::register(folders, &mut admitted)?;
    let started = confine(admitted, output).and_then(|mut ready| {
        Ok((ready.spawn_job(&job, timeout).map_err(|error| not_started(error, output))?, ready.report))
    });
    match started {
        Ok((group, report)) => {
            let fields = json!({ "result": "started", "id": job.id, "confinement": report });
            output.document(&fields, || vec![job.id.clone()]);
            job.supervise(group)
        }
        Err(error) => job.abandon(&error, output.exit_status().max(1)).and(Err(error)),
    }
}
