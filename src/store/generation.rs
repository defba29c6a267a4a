//! Finds out whether a generation is there and intact, and holds it so that it stays.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::PathBuf;

use super::audit::authenticate;
use super::{Drift, GENERATIONS, GenerationName, LEASE, PAYLOAD, Problem, RECEIPT, Receipt, Store};
use crate::Result;
use crate::disk::{self, Access, Dir, File, Optional};

/// A generation whose every byte has matched its receipt.
pub struct Generation {
    pub(super) path: PathBuf,
    pub(super) receipt: Receipt,
    /// Present when it is held: nothing moves or deletes it until this is dropped.
    pub(super) lease: Option<File>,
}

#[allow(clippy::large_enum_variant, reason = "one exists at a time")]
pub enum State {
    Absent,
    Ready(Generation),
    Corrupt(Vec<Problem>),
}

impl Generation {
    pub fn receipt(&self) -> &Receipt {
        &self.receipt
    }

    pub fn payload_path(&self) -> PathBuf {
        self.path.join(PAYLOAD)
    }

    pub fn executable(&self) -> PathBuf {
        self.payload_path().join(&self.receipt.payload.entry_point)
    }

    /// Passes the lease on to the program that this process becomes.
    pub fn hold_across_exec(&self) -> Result<()> {
        Ok(self.lease.as_ref().map_or(Ok(()), File::keep_across_exec)?)
    }
}

impl Store {
    /// Authenticates without holding, so that looking never gets in another command's way.
    /// A receipt in a newer format is an error with the code `format-newer`.
    pub fn inspect(&self, name: &GenerationName) -> Result<State> {
        self.examine(name, false)
    }

    /// As [`Store::inspect`], but a ready generation comes with its lease. Writes nothing.
    /// A process must not hold one generation twice: dropping either would release both.
    pub fn hold(&self, name: &GenerationName) -> Result<State> {
        self.examine(name, true)
    }

    /// Whether anything has this name, intact or not.
    pub fn contains(&self, name: &GenerationName) -> Result<bool> {
        let Some(generations) = self.folder(GENERATIONS)? else { return Ok(false) };
        Ok(generations.contains(name)?)
    }

    /// Where the payload folder is, or would be.
    pub fn payload_path(&self, name: &GenerationName) -> PathBuf {
        self.root.join(GENERATIONS).join(name.as_str()).join(PAYLOAD)
    }

    fn examine(&self, name: &GenerationName, hold: bool) -> Result<State> {
        let Some(generations) = self.folder(GENERATIONS)? else { return Ok(State::Absent) };
        loop {
            let folder = match open_generation(&generations, name.as_ref()).optional()? {
                None => return Ok(State::Absent),
                Some(Err(problem)) => return Ok(State::Corrupt(vec![problem])),
                Some(Ok(folder)) => folder,
            };
            let lease = if hold { open_lease(&folder, Dir::open_file)? } else { None };
            if let Some(lease) = &lease {
                disk::wait_for(|| lease.try_lease(Access::Shared), || ())?;
            }
            let verdict = authenticate(&folder);
            // If it was moved meanwhile, the verdict is about something that is no longer there.
            if !generations.leads_to(name, &folder)? {
                continue;
            }
            return Ok(match verdict? {
                Ok(receipt) if receipt.payload.generation_name() == *name => {
                    State::Ready(Generation { path: folder.path().into(), receipt, lease })
                }
                Ok(_) => State::Corrupt(vec![Problem::new(RECEIPT, Drift::Changed)]),
                Err(problems) => State::Corrupt(problems),
            });
        }
    }
}

/// The folder, or the damage that keeps it from opening.
pub(super) fn open_generation(parent: &Dir, name: &OsStr) -> disk::Result<Result<Dir, Problem>> {
    match parent.open_dir(name) {
        Ok(folder) => Ok(Ok(folder)),
        Err(disk::Error::NotAFolder { .. }) => Ok(Err(Problem::new(".", Drift::Changed))),
        Err(error) if error.is(ErrorKind::PermissionDenied) => Ok(Err(Problem::new(".", Drift::WrongMode))),
        Err(error) => Err(error),
    }
}

/// `None` where damage has taken the lease file; nobody can have held such a generation since.
pub(super) fn open_lease(
    generation: &Dir,
    open: impl FnOnce(&Dir, &'static str) -> disk::Result<File>,
) -> disk::Result<Option<File>> {
    match open(generation, LEASE) {
        Err(disk::Error::NotAFile { .. }) => Ok(None),
        Err(error) if error.is(ErrorKind::PermissionDenied) => Ok(None),
        opened => opened.optional(),
    }
}
