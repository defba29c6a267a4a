//! Pending denials, and the approvals that let one of them through once.
//!
//! The gate only reads an approval. It spends one by creating a file named for the approval's nonce, which
//! just one of several racing calls can do.

use std::io::ErrorKind;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{DAY, Error, Ledger, now, read_all, sweep, write_fleeting};
use crate::Result;
use crate::digest::{Framed, is_lower_hex, random_hex};
use crate::disk::Optional;
use crate::gate::{Action, Caller, Request, Verdict};
use crate::record::{self, Record};

pub const APPROVAL_LIFE: Duration = Duration::from_secs(10 * 60);
const ID_DIGITS: usize = 10;
const NONCE_DIGITS: usize = 32;

#[derive(Debug, Serialize, Deserialize)]
pub struct Denial {
    pub time: u64,
    pub host: String,
    pub request: Request,
    pub reasons: Vec<String>,
}

impl Record for Denial {
    const FORMAT: u64 = 1;
}

#[derive(Serialize, Deserialize)]
struct Approval {
    digest: String,
    time: u64,
    nonce: String,
}

impl Record for Approval {
    const FORMAT: u64 = 1;
}

impl Request {
    /// Covers the folder and the whole call.
    pub fn digest(&self) -> String {
        let mut digest = Framed::new("gate call");
        digest.field(self.cwd.as_os_str().as_encoded_bytes());
        match &self.action {
            Action::Shell(text) => digest.field("shell").field(text).hex(),
            other => digest.field(serde_json::to_vec(other).unwrap_or_default()).hex(),
        }
    }
}

impl Denial {
    /// It comes from the call, so a record that was tampered with no longer answers to its ID.
    pub fn id(&self) -> String {
        self.request.digest()[..ID_DIGITS].into()
    }
}

impl Ledger {
    /// Stores a denial, and returns its ID.
    pub(in crate::gate) fn hold(
        &self,
        request: &Request,
        caller: Caller<'_>,
        verdict: &Verdict,
    ) -> Result<String> {
        let reasons = verdict.findings.iter().take(10).map(|finding| finding.sentence()).collect();
        let denial = Denial { time: now(), host: caller.host.into(), request: request.clone(), reasons };
        let (folder, id) = (self.own.ensure_dir("pending")?, denial.id());
        sweep(&folder, DAY)?;
        write_fleeting(&folder, &id, &denial)?;
        Ok(id)
    }

    /// The last day's denials, the oldest first. Older ones are deleted.
    pub fn pending(&self) -> Result<Vec<Denial>> {
        let Some(folder) = self.own.open_dir("pending").optional()? else { return Ok(Vec::new()) };
        sweep(&folder, DAY)?;
        let mut denials: Vec<Denial> = read_all(&folder)?;
        denials.sort_by_key(|denial| denial.time);
        Ok(denials)
    }

    pub fn denial(&self, id: &str) -> Result<Denial> {
        let found = self.pending()?.into_iter().find(|denial| denial.id().eq_ignore_ascii_case(id));
        Ok(found.ok_or_else(|| Error::NoDenial { id: id.into() })?)
    }

    /// The caller must have shown the denial to a person.
    pub fn approve(&self, denial: &Denial) -> Result<()> {
        let folder = self.state.ensure_dir("approvals")?;
        sweep(&folder, DAY)?;
        sweep(&self.own.ensure_dir("spent")?, DAY * 2)?;
        let approval =
            Approval { digest: denial.request.digest(), time: now(), nonce: random_hex(NONCE_DIGITS) };
        record::write(&folder, &denial.id(), &approval)?;
        Ok(self.own.ensure_dir("pending")?.remove_file(denial.id())?)
    }

    pub(in crate::gate) fn spend_approval(&self, request: &Request) -> Result<bool> {
        let Some(folder) = self.state.open_dir("approvals").optional()? else { return Ok(false) };
        let digest = request.digest();
        let is_valid = |approval: &Approval| {
            let is_fresh = now().checked_sub(approval.time).is_some_and(|age| age <= APPROVAL_LIFE.as_secs());
            is_fresh && approval.digest == digest && is_lower_hex(&approval.nonce, NONCE_DIGITS)
        };
        let Some(approval) = record::read(&folder, &digest[..ID_DIGITS])?.filter(is_valid) else {
            return Ok(false);
        };
        let spent = self.own.ensure_dir("spent")?;
        match spent.create_file(&approval.nonce) {
            Err(error) if error.is(ErrorKind::AlreadyExists) => return Ok(false),
            created => created?.sync()?,
        }
        spent.sync()?;
        self.own.sync()?;
        Ok(true)
    }
}
