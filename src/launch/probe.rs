//! Asks another program a question, within a time limit.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use semver::Version;

use super::Error;
use crate::{Result, parallel};

const PATIENCE: Duration = Duration::from_secs(60);
const MOST_BYTES: u64 = 16 << 20;

/// The first answer that `pick` finds in a line of stdout or stderr. `None` if the program ends without one.
/// Its stdin stays open after `input`, because a server stops at the end of its input.
pub fn ask<T>(mut command: Command, input: &str, pick: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
    let program = command.get_program().to_owned();
    let failed = |cause| Error::Start { program: program.clone().into(), cause };
    let (output, writer) = std::io::pipe().map_err(failed)?;
    command.stdin(Stdio::piped()).stderr(writer.try_clone().map_err(failed)?).stdout(writer);
    let mut child = command.process_group(0).spawn().map_err(failed)?;
    drop(command);
    // A program that has already ended shows in its output.
    let _ = child.stdin.as_mut().map(|stdin| stdin.write_all(input.as_bytes()));

    let (sender, lines) = mpsc::channel();
    let read = move || {
        BufReader::new(output.take(MOST_BYTES))
            .split(b'\n')
            .map_while(Result::ok)
            .try_for_each(|l| sender.send(l))
    };
    let (reader, start) = (std::thread::Builder::new().spawn(read), Instant::now());
    let answer = loop {
        match lines.recv_timeout(PATIENCE.saturating_sub(start.elapsed())) {
            Ok(line) => match pick(&String::from_utf8_lossy(&line)) {
                None => {}
                answer => break Ok(answer),
            },
            Err(RecvTimeoutError::Disconnected) => break Ok(None),
            Err(RecvTimeoutError::Timeout) => break Err(format!("nothing came within {PATIENCE:?}")),
        }
    };
    let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    let _ = child.wait();
    reader.map_err(parallel::NoThread)?;
    Ok(answer.map_err(|problem| Error::NoAnswer { program: program.into(), problem })?)
}

/// The first version number that `--version` prints.
pub fn version(mut command: Command) -> Result<Version> {
    let program = command.arg("--version").get_program().into();
    let pick = |line: &str| {
        line.split_whitespace()
            .find_map(|word| word.trim_start_matches('v').trim_end_matches('.').parse().ok())
    };
    let problem = "`--version` printed no version".into();
    Ok(ask(command, "", pick)?.ok_or(Error::NoAnswer { program, problem })?)
}
