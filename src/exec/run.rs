//! Starts an admitted command inside its bounds.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use super::confine::Report;
use super::jobs::Running;
use super::supervise::{self, Group};
use super::{Admitted, Error, process};
use crate::Result;

/// A command whose bounds now hold for this thread.
pub struct Ready {
    pub report: Report,
    command: Command,
    program: String,
}

impl Admitted {
    pub fn confine(mut self) -> Result<Ready> {
        if let Some(user) = self.user {
            process::run_as(&mut self.command, user);
        }
        let program = self.argv.into_iter().next().unwrap_or_default();
        Ok(Ready { report: self.plan.enforce()?, command: self.command, program })
    }
}

impl Ready {
    /// Becomes the program, which then has this process's terminal, signals and exit status.
    pub fn replace_process(&mut self) -> Error {
        let cause = self.command.exec();
        self.not_started(cause)
    }

    /// Keeps stdout free for a report.
    pub fn send_output_to_stderr(&mut self) {
        self.command.stdout(io::stderr());
    }

    /// Starts the program as the leader of a new process group.
    pub fn spawn(&mut self, timeout: Option<Duration>) -> Result<Group, Error> {
        process::end_with_parent(&mut self.command);
        supervise::start(self.command.process_group(0), timeout).map_err(|cause| self.not_started(cause))
    }

    pub fn spawn_job(&mut self, job: &Running, timeout: Option<Duration>) -> Result<Group, Error> {
        let [stdout, stderr] = job.streams().map_err(|cause| self.not_started(cause))?;
        self.command.stdin(std::process::Stdio::null()).stdout(stdout).stderr(stderr);
        self.spawn(timeout)
    }

    fn not_started(&self, cause: io::Error) -> Error {
        Error::NotStarted { program: self.program.clone(), cause }
    }
}
