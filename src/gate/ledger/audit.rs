//! The audit log: one JSON line for each call, with a digest in place of the command.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{DAY, Ledger, now, sweep};
use crate::disk::{self, Access, Optional};
use crate::gate::{Caller, Request, Verdict};
use crate::{Result, record};

const LOG: &str = "audit.jsonl";
const ROTATE_AT: u64 = 10 << 20;
const KEPT: usize = 5;
const FORMAT: u64 = 1;
/// Expired records are looked for whenever the log passes a multiple of this, so about every 50 calls.
const SWEEP_EVERY: u64 = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Passed,
    /// Passed, after copies of the agent's own files were saved.
    Saved,
    Approved,
    Denied,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        ["passed", "saved", "approved", "denied"][self as usize]
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct AuditEntry {
    pub format: u64,
    /// Seconds since 1970.
    pub time: u64,
    pub host: String,
    pub launch: Option<String>,
    pub project: String,
    pub tool: String,
    pub rule: Option<String>,
    pub tier: String,
    pub decision: Outcome,
    pub digest: Option<String>,
}

fn log_name(age: usize) -> String {
    if age == 0 { LOG.into() } else { format!("{LOG}.{age}") }
}

impl Ledger {
    /// `request` is `None` for a payload that could not be read.
    pub(in crate::gate) fn record(
        &self,
        caller: Caller<'_>,
        project: &Path,
        request: Option<&Request>,
        verdict: &Verdict,
        decision: Outcome,
    ) -> Result<()> {
        let entry = AuditEntry {
            format: FORMAT,
            time: now(),
            host: caller.host.into(),
            launch: caller.launch.map(String::from),
            project: project.to_string_lossy().into(),
            tool: request.map_or(String::new(), |request| request.tool.chars().take(100).collect()),
            rule: verdict.findings.first().map(|finding| finding.rule.id().into()),
            tier: verdict.tier().name().into(),
            decision,
            digest: request.map(Request::digest),
        };
        let mut line = serde_json::to_vec(&entry)
            .map_err(|cause| disk::Error::io("write", self.own.join(LOG), cause))?;
        line.push(b'\n');
        // One write to a file opened for appending is never mixed with another process's.
        let log = self.own.append_file(LOG)?;
        log.write(&line)?;
        if let Some(launch) = caller.launch {
            self.count_call(launch)?;
        }
        let stat = log.stat()?;
        if stat.size % SWEEP_EVERY < line.len() as u64 {
            sweep(&self.own.ensure_dir("pending")?, DAY)?;
            self.sweep_copies()?;
        }
        // Whoever holds the lock on the full file, while it still has the name, rotates it.
        if stat.size >= ROTATE_AT && log.try_lock(Access::Exclusive)? && self.own.stat(LOG)?.same_file(&stat)
        {
            for age in (0..KEPT).rev() {
                self.own.rename(log_name(age), &self.own, log_name(age + 1)).optional()?;
            }
        }
        Ok(())
    }

    /// The last `count` entries that `wanted` accepts, the oldest first. A torn line is passed over.
    pub fn log(&self, count: usize, wanted: impl Fn(&AuditEntry) -> bool) -> Result<Vec<AuditEntry>> {
        let mut entries = Vec::new();
        for age in 0..=KEPT {
            if entries.len() == count {
                break;
            }
            let bytes = self.own.read(log_name(age), ROTATE_AT * 8).optional()?.unwrap_or_default();
            let lines = bytes
                .rsplit(|&byte| byte == b'\n')
                .filter_map(|line| serde_json::from_slice::<AuditEntry>(line).ok());
            for entry in lines.filter(&wanted).take(count - entries.len()) {
                record::check_format(&self.own.join(log_name(age)), entry.format, FORMAT)?;
                entries.push(entry);
            }
        }
        entries.reverse();
        Ok(entries)
    }
}
