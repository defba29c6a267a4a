//! Removing and restoring. A slot is the generation's own folder under a new name, so each is one
//! rename, keeps the inode, and needs no free space.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::audit::authenticate;
use super::generation::open_generation;
use super::{
    Error, GENERATIONS, Generation, GenerationName, Lifecycle, QUARANTINE, RECEIPT, RESTORED, State, Store,
};
use crate::Result;
use crate::digest::{is_lower_hex, random_hex};
use crate::disk::{Dir, Identity, Optional};
use crate::record::{self, Record};

const PREFIX: &str = "removed.";
const DIGITS: usize = 18;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct QuarantineId(String);

#[derive(Debug, thiserror::Error)]
#[error("a quarantine ID is `removed.` and 18 lowercase hex digits, as `mainframe host list` shows it")]
pub struct BadQuarantineId;

impl QuarantineId {
    pub fn random() -> Self {
        Self(format!("{PREFIX}{}", random_hex(DIGITS)))
    }
}

impl FromStr for QuarantineId {
    type Err = BadQuarantineId;

    fn from_str(text: &str) -> Result<Self, BadQuarantineId> {
        let is_exact = text.strip_prefix(PREFIX).is_some_and(|digits| is_lower_hex(digits, DIGITS));
        if is_exact { Ok(Self(text.into())) } else { Err(BadQuarantineId) }
    }
}

impl fmt::Display for QuarantineId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl AsRef<std::ffi::OsStr> for QuarantineId {
    fn as_ref(&self) -> &std::ffi::OsStr {
        self.0.as_ref()
    }
}

/// Written before a restore, under the generation's name, so that a retry can prove that it happened.
#[derive(PartialEq, Serialize, Deserialize)]
struct Restoration {
    slot: String,
    /// The receipt's, because a rename leaves even its change time alone.
    receipt: Identity,
}

impl Record for Restoration {
    const FORMAT: u64 = 1;
}

impl Restoration {
    fn of(generation: &Dir, id: &QuarantineId) -> Result<Option<Self>> {
        Ok(generation.identity(RECEIPT).optional()?.map(|receipt| Self { slot: id.to_string(), receipt }))
    }
}

pub enum Restorable {
    Slot(Dir),
    AlreadyRestored,
}

impl Store {
    /// The quick part of what a restore requires: the slot is there and its place is free.
    pub fn find_restorable(&self, id: &QuarantineId, name: &GenerationName) -> Result<Restorable> {
        let quarantine = self.folder(QUARANTINE)?;
        let slot = quarantine.map(|folder| open_generation(&folder, id.as_ref()).optional()).transpose()?;
        Err(match slot.flatten() {
            None if self.was_restored(id, name)? => return Ok(Restorable::AlreadyRestored),
            None => Error::SlotNotFound { id: id.clone() },
            Some(_) if self.contains(name)? => Error::TargetPresent { name: name.clone() },
            Some(Err(problem)) => Error::SlotDamaged { id: id.clone(), problems: vec![problem] },
            Some(Ok(slot)) => return Ok(Restorable::Slot(slot)),
        }
        .into())
    }

    /// The slow part: the slot is intact, and is the generation `name`. Gives its bundle ID.
    pub fn authenticate_slot(slot: &Dir, id: &QuarantineId, name: &GenerationName) -> Result<String> {
        let receipt =
            authenticate(slot)?.map_err(|problems| Error::SlotDamaged { id: id.clone(), problems })?;
        match receipt.payload.generation_name() {
            held if held == *name => Ok(receipt.bundle_id),
            held => Err(Error::StalePin { id: id.clone(), held, wanted: name.clone() }.into()),
        }
    }

    fn was_restored(&self, id: &QuarantineId, name: &GenerationName) -> Result<bool> {
        let (Some(records), Some(generations)) = (self.folder(RESTORED)?, self.folder(GENERATIONS)?) else {
            return Ok(false);
        };
        let Some(Ok(present)) = open_generation(&generations, name.as_ref()).optional()? else {
            return Ok(false);
        };
        let recorded: Option<Restoration> = record::read(&records, name.as_str())?;
        Ok(recorded.is_some() && recorded == Restoration::of(&present, id)?)
    }
}

impl Lifecycle<'_> {
    /// Moves a generation, intact or not, to the slot `id`. `false` if there is none.
    pub fn remove(&self, name: &GenerationName, id: &QuarantineId) -> Result<bool> {
        if !self.generations.contains(name)? {
            self.store.settle()?;
            return Ok(false);
        }
        let _claim = self.claim(name)?;
        self.commit_move(&self.generations, name.as_ref(), &self.quarantine, id.as_ref())?;
        Ok(true)
    }

    /// Brings the slot back as `name`. The flag is `false` if an earlier run already had.
    pub fn restore(
        &self,
        id: &QuarantineId,
        name: &GenerationName,
        remedy: String,
    ) -> Result<(Generation, bool)> {
        let moved = match self.store.find_restorable(id, name)? {
            Restorable::Slot(slot) => {
                Store::authenticate_slot(&slot, id, name)?;
                if let Some(restoration) = Restoration::of(&slot, id)? {
                    record::write(&self.store.root.open_dir(RESTORED)?, name.as_str(), &restoration)?;
                }
                crate::interrupt::check()?;
                self.commit_move(&self.quarantine, id.as_ref(), &self.generations, name.as_ref())?;
                true
            }
            Restorable::AlreadyRestored => {
                self.store.settle()?;
                false
            }
        };
        match self.store.inspect(name)? {
            State::Ready(generation) => Ok((generation, moved)),
            State::Corrupt(problems) => Err(Error::Corrupt { name: name.clone(), problems, remedy }.into()),
            State::Absent => Err(Error::Displaced { path: self.generations.join(name) }.into()),
        }
    }
}
