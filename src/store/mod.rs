//! The store of generations. It knows payloads, and nothing of hosts, releases or the gate.
//!
//! A name in `store/` only ever appears or disappears by one rename of a complete, synced folder,
//! made under the [`Lifecycle`] lock.

mod audit;
mod dismantle;
mod error;
mod generation;
mod hashing;
mod lifecycle;
mod payload;
mod prune;
mod publish;
mod quarantine;
mod receipt;
mod staging;

use std::path::Path;

pub use audit::{Drift, Problem};
pub use error::Error;
pub use generation::{Generation, State};
pub use lifecycle::Lifecycle;
pub use payload::{GenerationName, Package, Payload};
pub use prune::{Listed, Needs};
pub use publish::{OnDamage, Publication};
pub use quarantine::{QuarantineId, Restorable};
pub use receipt::Receipt;
pub use staging::{StagedTree, Staging};

use crate::Result;
use crate::disk::{Dir, Optional};

const GENERATIONS: &str = "store";
const QUARANTINE: &str = "quarantine";
const STAGING: &str = "staging";
const TRASH: &str = "trash";
const RESTORED: &str = "restored";
/// Where features record which generations they need.
pub const ROOTS: &str = "roots";
/// Made up front, so that removing and pruning need no new block on a full disk.
const FOLDERS: [&str; 6] = [GENERATIONS, QUARANTINE, STAGING, TRASH, RESTORED, ROOTS];

const RECEIPT: &str = "receipt.json";
const LEASE: &str = "lease";
const PAYLOAD: &str = "payload";

pub struct Store {
    root: Dir,
}

impl Store {
    /// Writes nothing. `None` when there is no store yet.
    pub fn open(data: &Path) -> Result<Option<Self>> {
        Ok(Dir::open_root(data).optional()?.map(|root| Self { root }))
    }

    pub fn create(data: &Path) -> Result<Self> {
        let store = Self { root: Dir::create_root(data)? };
        store.lay_out()?;
        Ok(store)
    }

    /// The data folder. Features keep their own records in it.
    pub fn root(&self) -> &Dir {
        &self.root
    }

    /// One of the store's own folders, if it exists.
    pub fn folder(&self, name: &str) -> Result<Option<Dir>> {
        let folder = self.root.open_dir(name).optional()?;
        folder.as_ref().map(Dir::require_private).transpose()?;
        Ok(folder)
    }

    /// Makes durable what an earlier, killed run may have moved. Every `already-...` result needs it.
    pub fn settle(&self) -> Result<()> {
        for name in [GENERATIONS, QUARANTINE, TRASH, ROOTS] {
            if let Some(folder) = self.folder(name)? {
                folder.settle()?;
            }
        }
        Ok(())
    }
}
