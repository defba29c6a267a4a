//! Asks the user's own program about a command that the gate has blocked.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::gate::{Action, Gate, Request, Rule, Verdict};
use crate::interrupt;

/// Long enough for it to ask a person.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Debug, thiserror::Error)]
#[error("The approver {path} gave no answer: {cause}")]
pub struct NoAnswer {
    path: PathBuf,
    cause: io::Error,
}

/// `false` also when there is no approver. It is part of a policy, so it cannot let the gate be weakened,
/// nor pass a command that was too large or too odd to be checked for that.
pub fn ask(gate: &Gate, call: &Request, verdict: &Verdict) -> Result<bool, NoAnswer> {
    let is_final = |rule: Rule| rule.id().starts_with("guard.") || rule.id().starts_with("gate.");
    let (Some(path), Action::Argv(argv)) = (&gate.policy.approver, &call.action) else { return Ok(false) };
    if verdict.findings.iter().any(|finding| is_final(finding.rule)) {
        return Ok(false);
    }
    let findings = verdict.findings.iter().map(|finding| {
        json!({ "rule": finding.rule.id(), "tier": finding.rule.tier().name(), "reason": finding.sentence() })
    });
    let question = json!({
        "schema_version": 1,
        "argv": argv,
        "cwd": call.cwd.to_string_lossy(),
        "project": gate.project.to_string_lossy(),
        "findings": findings.collect::<Vec<_>>(),
    });
    run(path, format!("{question}\n")).map_err(|cause| NoAnswer { path: path.clone(), cause })
}

fn run(path: &Path, question: String) -> io::Result<bool> {
    let mut child = Command::new(path).stdin(Stdio::piped()).stdout(io::stderr()).spawn()?;
    let stdin = child.stdin.take();
    // On a thread, as it may answer without reading, or never read.
    std::thread::Builder::new().spawn(move || stdin.map(|mut stdin| stdin.write_all(question.as_bytes())))?;
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Some(status) = child.try_wait()? {
            return Ok(status.success());
        }
        std::thread::sleep(interrupt::POLL);
    }
    child.kill()?;
    child.wait()?;
    Err(io::ErrorKind::TimedOut.into())
}
