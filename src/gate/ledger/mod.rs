//! What the gate keeps in the state folder.
//!
//! ```text
//! gate/              the only folder that the gate writes to
//!   audit.jsonl      and its five predecessors
//!   pending/ID       denials of the last day, with their commands
//!   spent/NONCE      approvals that were used
//!   copies/ID/       files saved before a loss
//!   calls/LAUNCH     one byte for each call
//! approvals/ID       written only by `gate approve`
//! launch-records/ID  written only by `launch`
//! ```

mod approvals;
mod audit;
mod copies;
mod error;
mod launches;

use std::path::PathBuf;
use std::time::Duration;

pub use approvals::{APPROVAL_LIFE, Denial};
pub use audit::{AuditEntry, Outcome};
pub use copies::{Copies, Restored};
pub use error::Error;
pub use launches::{LaunchRecord, LaunchSummary};

use crate::disk::{self, Dir, Optional};
use crate::folders::Folders;
use crate::record::{self, Record, now};
use crate::{Result, digest};

const OWN: &str = "gate";
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Ledger {
    state: Dir,
    own: Dir,
}

impl Ledger {
    /// Makes the folders if they are missing.
    pub fn open(folders: &Folders) -> Result<Self> {
        let state = Dir::create_root(&folders.state)?;
        Ok(Self { own: state.ensure_dir(OWN)?, state })
    }

    /// For commands that only read: `None` when the gate has never run.
    pub fn existing(folders: &Folders) -> Result<Option<Self>> {
        let Some(state) = Dir::open_root(&folders.state).optional()? else { return Ok(None) };
        Ok(state.open_dir(OWN).optional()?.map(|own| Self { state, own }))
    }

    /// The one folder that a sandbox must leave writable for the gate.
    pub fn writable_folder(&self) -> PathBuf {
        self.own.path().into()
    }
}

/// Deletes what has not changed for `life`.
fn sweep(folder: &Dir, life: Duration) -> Result<()> {
    let oldest = now().saturating_sub(life.as_secs()) as i64;
    for name in folder.list()? {
        if folder.stat(&name).optional()?.is_some_and(|stat| stat.modified.0 < oldest) {
            folder.remove_tree(&name)?;
        }
    }
    Ok(())
}

/// Atomic but not durable: for records that mean nothing once the machine has restarted.
fn write_fleeting(folder: &Dir, name: &str, record: &impl Record) -> disk::Result<()> {
    let draft = format!(".{}", digest::random_hex(16));
    folder.create_file(&draft)?.write_with(|out| record::encode(record, out))?;
    folder.rename(&draft, folder, name)
}

/// Every record in a folder that can be read. One that a power cut tore is passed over.
fn read_all<R: Record>(folder: &Dir) -> Result<Vec<R>> {
    let mut records = Vec::new();
    for name in folder.list()?.iter().filter_map(|name| name.to_str()).filter(|name| !name.starts_with('.')) {
        match record::read(folder, name) {
            Err(error) if error.code() == crate::Code::RecordDamaged => {}
            read => records.extend(read?),
        }
    }
    Ok(records)
}
