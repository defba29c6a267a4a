//! The first integrity check, and the second one that goes with every later read.

use super::integrity::Hasher;
use super::{Error, Flaw, Integrity, limits};
use crate::disk::{Dir, File, Kind};
use crate::{Result, interrupt};

/// Small enough to stay in a core's cache from one step to the next.
pub(super) const CHUNK_BYTES: usize = super::sha512::LEAP_BYTES;

/// Hashes a file from its start, as far as it has been written.
pub struct IntegrityCheck {
    hasher: Hasher,
    hashed: u64,
    buffer: Vec<u8>,
    expected: Integrity,
}

/// An open archive whose bytes had the expected digest.
pub struct VerifiedArchive {
    file: File,
    pub(super) name: String,
    size: u64,
    integrity: Integrity,
    first_pass: Hasher,
}

impl IntegrityCheck {
    pub fn new(expected: &Integrity) -> Self {
        Self {
            hasher: expected.hasher(),
            hashed: 0,
            buffer: vec![0; CHUNK_BYTES],
            expected: expected.clone(),
        }
    }

    /// Hashes up to offset `end`, or to the end of the file if that comes first.
    pub fn advance(&mut self, file: &File, end: u64) -> Result<()> {
        self.advance_with(file, end, |_| Ok(()))
    }

    fn advance_with(
        &mut self,
        file: &File,
        end: u64,
        mut consume: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        while self.hashed < end {
            interrupt::check()?;
            let wanted = (end - self.hashed).min(CHUNK_BYTES as u64) as usize;
            let count = file.read_at(&mut self.buffer[..wanted], self.hashed)?;
            if count == 0 {
                break;
            }
            consume(&self.buffer[..count])?;
            self.hasher.update(&self.buffer[..count]);
            self.hashed += count as u64;
        }
        Ok(())
    }

    /// Hashes the rest of the file and compares. `name` is for messages.
    pub fn finish(mut self, file: File, name: &str) -> Result<VerifiedArchive> {
        let size = file.stat()?.size;
        if size > limits::COMPRESSED_BYTES {
            let flaw =
                Flaw::OverLimit { what: "its compressed size in bytes", limit: limits::COMPRESSED_BYTES };
            return Err(Error::Refused { archive: name.into(), flaw }.into());
        }
        self.advance(&file, size)?;
        let actual = self.hasher.integrity();
        if actual != self.expected {
            return Err(Error::Mismatch { archive: name.into(), expected: self.expected, actual }.into());
        }
        Ok(VerifiedArchive {
            file,
            name: name.into(),
            size: self.hashed,
            integrity: actual,
            first_pass: self.hasher,
        })
    }
}

impl VerifiedArchive {
    /// Opens a local archive once; every check and read then uses that descriptor.
    pub fn open(folder: &Dir, name: &str, expected: &Integrity) -> Result<Self> {
        let path = folder.join(name);
        let named = folder.stat(name)?;
        if named.kind == Kind::File {
            let file = folder.open_file(name)?;
            if file.stat()?.links == 1 {
                return IntegrityCheck::new(expected).finish(file, &path.to_string_lossy());
            }
        }
        Err(Error::NotPlainFile { path }.into())
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn integrity(&self) -> &Integrity {
        &self.integrity
    }

    /// Hands every byte to `consume` and hashes those same bytes again. What `consume` made of them
    /// counts only if this returns `Ok`.
    pub fn read_verified(&self, consume: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut check =
            IntegrityCheck { hasher: self.first_pass.restarted(), ..IntegrityCheck::new(&self.integrity) };
        // One byte past the end, so that growth shows too.
        check.advance_with(&self.file, self.size + 1, consume)?;
        if check.hasher.integrity() == self.integrity {
            Ok(())
        } else {
            Err(Error::Changed { archive: self.name.clone() }.into())
        }
    }
}
