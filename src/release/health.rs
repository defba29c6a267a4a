//! Asks a release's executable, in a separate process and with a deadline, whether it works.

use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use semver::Version;

use super::Error;
use crate::{Result, interrupt};

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const OUTPUT_KEPT: usize = 2048;

#[derive(Debug, thiserror::Error)]
pub enum Symptom {
    #[error("cannot start: {0}")]
    Start(#[from] io::Error),
    #[error("did not finish within {}", humantime::format_duration(*.0))]
    Hang(Duration),
    #[error("failed ({status}): {output}")]
    Exit { status: ExitStatus, output: String },
    #[error("printed `{0}`")]
    Answer(String),
}

pub(super) fn check(executable: &Path, version: &Version, timeout: Duration) -> Result<()> {
    let expected = format!("mainframe {version}");
    for (command, answer) in [("version", Some(expected.as_str())), ("doctor --self", None)] {
        let verdict = ask(executable, command, answer, timeout);
        interrupt::check()?;
        verdict.map_err(|symptom| Error::Unhealthy { version: version.clone(), command, symptom })?;
    }
    Ok(())
}

/// The gate that belongs with this executable must start, and be of its version.
pub fn check_gate(gate: &Path) -> Result<()> {
    let expected = format!("mainframe-gate {}", crate::VERSION);
    let verdict = ask(gate, "--version", Some(&expected), DEFAULT_TIMEOUT);
    interrupt::check()?;
    Ok(verdict.map_err(|symptom| Error::WrongGate { path: gate.into(), symptom })?)
}

fn ask(executable: &Path, command: &str, answer: Option<&str>, timeout: Duration) -> Result<(), Symptom> {
    let (reader, writer) = io::pipe()?;
    let mut child = Command::new(executable)
        .args(command.split(' '))
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .process_group(0)
        .spawn()?;
    let output = listen(&child, reader, timeout);
    // With everything that it started. It has not been reaped, so the ID is still its own.
    let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    let (status, output) = (child.wait()?, output?);
    let lines: Vec<&str> = output.lines().map(str::trim).collect();
    match answer {
        _ if !status.success() => Err(Symptom::Exit { status, output: lines.join(" ") }),
        // The loader may have added warnings of its own.
        Some(answer) if !lines.contains(&answer) => Err(Symptom::Answer(lines.join(" "))),
        _ => Ok(()),
    }
}

/// The start of what the child prints until it exits.
fn listen(child: &Child, mut reader: io::PipeReader, timeout: Duration) -> Result<String, Symptom> {
    let (start, mut output, mut buffer) = (Instant::now(), Vec::new(), [0; OUTPUT_KEPT]);
    let pause = Timespec::try_from(interrupt::POLL).unwrap_or_default();
    let without_reaping = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    while start.elapsed() < timeout && interrupt::check().is_ok() {
        let has_exited =
            waitid(WaitId::Pid(Pid::from_child(child)), without_reaping).map_err(io::Error::from)?.is_some();
        let is_readable = poll(&mut [PollFd::new(&reader, PollFlags::IN)], Some(&pause)) == Ok(1);
        let count = if is_readable { reader.read(&mut buffer)? } else { 0 };
        output.extend(buffer[..count].iter().take(OUTPUT_KEPT - output.len()));
        if has_exited {
            return Ok(String::from_utf8_lossy(&output).into());
        }
        if is_readable && count == 0 {
            // It has closed its output, and is most likely exiting.
            std::thread::sleep(Duration::from_micros(200));
        }
    }
    Err(Symptom::Hang(timeout))
}
